"""Read a data set, split it and learn its scaling."""

from importlib import import_module

from sae_fknn.data.dataset import save_dataset
from sae_fknn.data.prepare import dataset_from_samples
from sae_fknn.errors import UserError
from study import paths
from study.params import labelling_of, read_params
from study.running import run_stage
from study.source import read_source


def main(name: str) -> None:
    params = read_params()
    entry = params["datasets"][name]
    dataset = dataset_from_samples(*read_source(params, name), entry.get("split_seed", 0))
    if not (dataset.split.n_val and dataset.split.n_test):
        raise UserError(
            f"datasets.{name}: there are too few rows to hold some out for validation and testing."
        )
    step = import_module(f"study.steps.{labelling_of(params, name)}")
    save_dataset(paths.stack(name), step.prepared(dataset, entry))


if __name__ == "__main__":
    run_stage(main)
