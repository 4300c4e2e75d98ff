"""A data set's own files."""

from sae_fknn.data.readers.read import Samples, read_labelled
from sae_fknn.spec.data import DataSettings
from study import paths
from study.params import Params, settings_in


def read_source(params: Params, name: str) -> tuple[Samples, Samples | None, DataSettings]:
    settings = DataSettings.parse(*settings_in(params, "datasets", name))
    folder = paths.downloads(name) if (paths.source(name) / "manifest.yaml").exists() else paths.source(name)
    return *read_labelled(folder, settings), settings
