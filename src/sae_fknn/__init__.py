"""Fuzzy kNN on the codes of a stacked autoencoder."""

# torch and scikit-learn take seconds to import, and most stages need neither.
lazy from sae_fknn.estimators.autoencoder import StackedAutoencoder
lazy from sae_fknn.estimators.fuzzy_knn import FuzzyKNNClassifier
lazy from sae_fknn.estimators.perceptron import Perceptron
lazy from sae_fknn.estimators.rbm import RBM
lazy from sae_fknn.estimators.sae_fknn import SAEFKNNClassifier
lazy from sae_fknn.estimators.tangent_knn import TangentKNNClassifier

__all__ = [
    "RBM",
    "FuzzyKNNClassifier",
    "Perceptron",
    "SAEFKNNClassifier",
    "StackedAutoencoder",
    "TangentKNNClassifier",
]
