"""Read a data set, split it and learn its scaling."""

from sae_fknn.data.dataset import save_dataset
from sae_fknn.data.prepare import prepare_dataset
from sae_fknn.spec.data import DataSettings
from stages import paths
from stages.wiring import read_params, run_stage, settings_in


def main(name: str) -> None:
    params = read_params()
    settings = DataSettings.parse(*settings_in(params, "datasets", name))
    folder = paths.downloads(name) if (paths.source(name) / "manifest.yaml").exists() else paths.source(name)
    dataset = prepare_dataset(folder, settings, params["datasets"][name].get("split_seed", 0))
    save_dataset(paths.prepared(name), dataset)


if __name__ == "__main__":
    run_stage(main)
