"""MNIST and its codes, as the pipeline made them."""

from functools import cache

from sae_fknn.data.dataset import Dataset, load_dataset
from stages import paths
from stages.encoded import load_encoded


@cache
def mnist() -> Dataset:
    return load_dataset(paths.prepared("mnist"))[0]


@cache
def mnist_codes() -> Dataset:
    return load_encoded(paths.codes("mnist")).dataset
