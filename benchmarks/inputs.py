"""MNIST and its codes, as the pipeline made them."""

from functools import cache

from sae_fknn.data.dataset import Dataset
from study import paths
from study.encoded import load_encoded
from study.prepared import load_prepared


@cache
def mnist() -> Dataset:
    return load_prepared("mnist")[0]


@cache
def mnist_codes() -> Dataset:
    return load_encoded(paths.codes("mnist")).coded
