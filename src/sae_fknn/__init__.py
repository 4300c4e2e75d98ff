"""Fuzzy kNN on the codes of a stacked autoencoder."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sae_fknn.estimators.autoencoder import StackedAutoencoder
    from sae_fknn.estimators.fuzzy_knn import FuzzyKNNClassifier
    from sae_fknn.estimators.perceptron import Perceptron
    from sae_fknn.estimators.rbm import RBM
    from sae_fknn.estimators.sae_fknn import SAEFKNNClassifier
    from sae_fknn.estimators.tangent_knn import TangentKNNClassifier

__all__ = [
    "RBM",
    "FuzzyKNNClassifier",
    "Perceptron",
    "SAEFKNNClassifier",
    "StackedAutoencoder",
    "TangentKNNClassifier",
]

# Imported on first use: torch and scikit-learn take seconds, and most stages need neither.
_MODULES = {
    "SAEFKNNClassifier": "sae_fknn",
    "RBM": "rbm",
    "StackedAutoencoder": "autoencoder",
    "FuzzyKNNClassifier": "fuzzy_knn",
    "TangentKNNClassifier": "tangent_knn",
    "Perceptron": "perceptron",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"sae_fknn.estimators.{_MODULES[name]}"), name)
