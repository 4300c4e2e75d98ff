"""What classifies a code without any neighbours, to show what the vote adds."""

import warnings

import numpy as np
lazy from sklearn.exceptions import ConvergenceWarning
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import StandardScaler

from sae_fknn.data.dataset import Dataset


def head_answers(head: str, dataset: Dataset, codes: np.ndarray) -> np.ndarray:
    """For the validation and test rows: the network's own `softmax`, or a `linear` classifier."""
    fit, held_out = dataset.split.fit, slice(dataset.split.n_fit, None)
    if head == "softmax":
        return codes[held_out].argmax(1)
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=300))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(codes[fit], dataset.labels[fit]).predict(codes[held_out])
