"""The perceptron: one threshold unit for each output, corrected after every sample."""

from typing import NamedTuple

import numpy as np

from sae_fknn.compiling import compiled
from sae_fknn.errors import UserError
from sae_fknn.spec.classifiers import PerceptronSettings


class ThresholdUnits(NamedTuple):
    weights: np.ndarray  # (outputs, features)
    biases: np.ndarray  # (outputs,)
    epochs: int  # how many were run

    def activations(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights.T + self.biases


def fires(activations: np.ndarray, step: str) -> np.ndarray:
    """Where the step gives 1. At zero, Heaviside's does and the sign does not."""
    return activations >= 0 if step == "heaviside" else activations > 0


def train_perceptron(
    inputs: np.ndarray, wanted: np.ndarray, settings: PerceptronSettings, rng: np.random.Generator | None
) -> ThresholdUnits:
    """`wanted` (rows, outputs) says which units should fire. Without `rng`, rows come in their own order."""
    inputs, n_rows = np.ascontiguousarray(inputs), len(inputs)
    use_sign = settings.step == "sign"
    targets = np.ascontiguousarray(np.where(wanted, 1, -1 if use_sign else 0), np.int8)
    weights = np.zeros((targets.shape[1], inputs.shape[1] + 1), inputs.dtype)  # the bias comes last
    # Each change times the samples that came before it: all that the mean of the weights needs.
    lateness = np.zeros(weights.shape if settings.average else (0, 0))
    for epoch in range(settings.epochs):
        order = np.arange(n_rows) if rng is None else rng.permutation(n_rows)
        if not _epoch(
            inputs, targets, order, use_sign, settings.learning_rate, weights, lateness, epoch * n_rows
        ):
            break
    if settings.average:
        weights = (weights - lateness / (settings.epochs * n_rows)).astype(inputs.dtype)
    if not np.isfinite(weights).all():
        raise UserError("The perceptron's weights overflowed. Scale the input, or lower learning_rate.")
    return ThresholdUnits(weights[:, :-1].copy(), weights[:, -1].copy(), epoch + 1)


@compiled("reassoc", "contract")
def _epoch(
    inputs: np.ndarray,
    targets: np.ndarray,
    order: np.ndarray,
    use_sign: bool,
    rate: float,
    weights: np.ndarray,
    lateness: np.ndarray,
    seen: int,
) -> int:
    """Apply the rule to each row in `order`, and count the wrong outputs."""
    n_features, mistakes = inputs.shape[1], 0
    for row in order:
        for unit in range(len(weights)):
            activation = weights[unit, n_features]
            for feature in range(n_features):
                activation += weights[unit, feature] * inputs[row, feature]
            output = int(activation > 0) - int(activation < 0) if use_sign else int(activation >= 0)
            if output != targets[row, unit]:
                mistakes += 1
                change = rate * (targets[row, unit] - output)
                _add_input(weights[unit], inputs[row], change)
                if len(lateness):
                    _add_input(lateness[unit], inputs[row], change * seen)
        seen += 1
    return mistakes


@compiled()
def _add_input(weights: np.ndarray, values: np.ndarray, factor: float) -> None:
    for feature in range(len(values)):
        weights[feature] += factor * values[feature]
    weights[-1] += factor
