"""Test errors that others published. They never enter the metrics files."""

from typing import NamedTuple


class Published(NamedTuple):
    classifier: str
    error_pct: str  # as printed in the source
    source: str


_LECUN = "LeCun, Bottou, Bengio and Haffner 1998"
_COATES = "Coates, Lee and Ng 2011"

PUBLISHED = {
    "mnist": (
        Published("Linear classifier", "12.0", _LECUN),
        Published("kNN, Euclidean", "5.0", _LECUN),
        Published("Two-layer network, 300 hidden units", "4.7", _LECUN),
        Published("1000 RBF + linear", "3.6", _LECUN),
        Published("40 PCA + quadratic", "3.3", _LECUN),
        Published("kNN, tangent distance, 16×16", "1.1", _LECUN),
        Published("kNN, Euclidean", "3.09", "Wilder, on LeCun's MNIST page"),
        Published("SVM, Gaussian kernel", "1.4", "LeCun's MNIST page"),
        Published("kNN, non-linear deformation model", "0.52", "Keysers et al. 2007, on LeCun's MNIST page"),
        Published(
            "30-d nonlinear NCA + kNN, labels, no augmentation", "1.00", "Salakhutdinov and Hinton 2007"
        ),
        Published("30-d DNet-kNN, labels, no augmentation", "0.94", "Min et al. 2009"),
    ),
    "cifar10": (
        Published("1-NN, Euclidean, pixels", "64.6", "Stanford CS231n notes"),
        Published("Sparse RBM on patches + linear classifier", "27.6", _COATES),
        Published("k-means on patches, 4000 features + linear classifier", "20.4", _COATES),
    ),
}

PUBLISHED_RECONSTRUCTION = {
    "mnist": "Hinton and Salakhutdinov 2006 give a reconstruction error at 30 dimensions of 3.00 for the "
    "autoencoder and 13.87 for PCA."
}
