"""Read a data set, split it and learn its scaling."""

from sae_fknn.data.dataset import save_dataset
from sae_fknn.data.prepare import prepare_dataset
from sae_fknn.errors import UserError
from sae_fknn.spec.data import DataSettings
from study import paths
from study.params import read_params, settings_in
from study.running import run_stage


def main(name: str) -> None:
    params = read_params()
    settings = DataSettings.parse(*settings_in(params, "datasets", name))
    folder = paths.downloads(name) if (paths.source(name) / "manifest.yaml").exists() else paths.source(name)
    dataset = prepare_dataset(folder, settings, params["datasets"][name].get("split_seed", 0))
    if not (dataset.split.n_val and dataset.split.n_test):
        raise UserError(
            f"datasets.{name}: there are too few rows to hold some out for validation and testing."
        )
    save_dataset(paths.stack(name), dataset)


if __name__ == "__main__":
    run_stage(main)
