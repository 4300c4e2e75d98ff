"""Several small networks side by side, whose codes are joined into one.

Each member scales its inputs, and adds a rectified path to a linear one. It starts as the principal
components of the inputs that tell its rows' classes apart, so training starts from kNN.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import torch
from torch import Tensor

from sae_fknn.network.epochs import Run
from sae_fknn.network.layer import Below, Layer, Pretrained, Role, Trainable
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.layers import EnsembleSettings

_FIRST_SPREAD = 7.0  # of the codes; wide, so that at first only near rows vote
_RELEVANCE_POWER = 0.375
# How far a step of 1 moves each kind of parameter, against its size at the start.
_GAIN_PACE, _WEIGHT_PACE, _SPREAD_PACE = 10.0, 8.0, 3.0


@dataclass(frozen=True)
class Ensemble(Layer):
    kind = "ensemble"
    sizes: tuple[int, ...]  # of the input, of each hidden layer, and of the code
    columns: Tensor  # (members, read) the inputs that each member reads
    linear: Tensor  # (members, read, code)
    dense: Tensor  # (members, values) the rectified path, as `_unpacked` reads it
    join: Tensor  # (members × code, code)

    @classmethod
    def pretrain(cls, inputs: Tensor, below: Below, settings: EnsembleSettings, run: Run) -> Pretrained:
        """Only draws random weights. The rest of the start needs the labels, so it is left to `trainable`."""
        members, code, read = settings.members, settings.code, min(inputs.shape[1], settings.most_inputs)
        normal = run.randomness(0, 1).normal
        n_values = sum((below + 1) * above for below, above in pairwise((read, *settings.hidden, code)))
        layer = cls(
            "gaussian",
            (inputs.shape[1], *settings.hidden, code),
            torch.arange(read, device=run.compute.device).repeat(members, 1),
            normal(members, read, code),
            normal(members, n_values),
            normal(members * code, code),
        )
        return Pretrained(layer, None, [])

    def __call__(self, values: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        # The last bit of a float32 product depends on the row's place in the batch, and on addresses.
        return (_side_by_side(self.member_codes(values.double())) @ self.join.double()).float()

    def member_codes(self, values: Tensor) -> Tensor:
        """(members, rows, code)"""
        values = hidden = _read(values, self.columns, self.sizes[0])
        for depth, (weight, bias) in enumerate(self.unpacked()):
            hidden = torch.baddbmm(bias.to(values), hidden.relu_() if depth else hidden, weight.to(values))
        return hidden.baddbmm_(values, self.linear.to(values))

    def unpacked(self) -> list[tuple[Tensor, Tensor]]:
        """The weights and biases of the rectified path: (members, below, above) and (members, 1, above)."""
        shapes = [(below + 1, above) for below, above in pairwise((self.columns.shape[1], *self.sizes[1:]))]
        parts = self.dense.split([rows * above for rows, above in shapes], 1)
        blocks = [part.unflatten(1, shape) for part, shape in zip(parts, shapes, strict=True)]
        return [(block[:, :-1], block[:, -1:]) for block in blocks]

    @property
    def widths(self) -> tuple[int, ...]:
        return self.sizes

    @property
    def members(self) -> int:
        return len(self.columns)

    def trainable(self, sample: Tensor, role: Role) -> Trainable:
        return _Members(self, sample, role)


class _Members(Trainable):
    """Takes (members, rows, inputs), and gives each member's own codes.

    A parameter is kept divided by its pace, so that one learning rate suits them all.
    """

    def __init__(self, start: Ensemble, sample: Tensor, role: Role) -> None:
        assert role.lesson
        self._start, self._sample, self._dropouts = start, sample, (role.dropout, role.inner_dropout)
        center = sample.mean(0)
        centered = sample - center
        variances = centered.square().mean(0)
        scales = _relevance(centered, *role.lesson) ** _RELEVANCE_POWER
        read, code = start.linear.shape[1:]
        self._columns = start.columns if read == len(center) else scales.topk(read).indices.sort().values
        scales = scales.gather(1, self._columns)
        scales *= (scales.square() * variances[self._columns]).mean(1, keepdim=True).clamp(min=1e-12).rsqrt()
        self._center, self._scales = center[self._columns][:, None], scales[:, None]
        linear = _principal(self._read(centered[:1000]) * self._scales, start.linear)

        path = start.unpacked()
        self._gains = torch.full_like(self._scales, 1 / _GAIN_PACE)
        self._linear = linear * (math.sqrt(read * code) / _WEIGHT_PACE)
        self._weights = [weight.contiguous() / _WEIGHT_PACE for weight, _ in path]
        self._weights[-1] *= 0.1
        self._biases = [bias.contiguous() * 0.3 for _, bias in path[:-1]]
        self._sharpness = torch.zeros_like(self._scales[..., :1])
        self._paces = [_WEIGHT_PACE / math.sqrt(weight.shape[1]) for weight in self._weights]
        self._paces[-1] /= math.sqrt(code)
        self._linear_pace = _WEIGHT_PACE / math.sqrt(read * code)
        self.weights, self.offsets = (
            [self._linear, *self._weights],
            [self._gains, self._sharpness, *self._biases],
        )
        self.statistics = []

    def __call__(self, values: Tensor, randomness: Randomness | None) -> Tensor:
        def dropped(values: Tensor, rate: float) -> Tensor:
            return values * randomness.dropout_like(values, rate) if randomness and rate else values

        dtype = values.dtype
        values = dropped(self._read(values) - self._center.to(dtype), self._dropouts[0])
        values = hidden = values * self._input_scales().to(dtype)
        for weight, bias, pace in zip(self._weights, self._biases, self._paces, strict=False):
            hidden = torch.baddbmm(bias.to(dtype), hidden, weight.to(dtype), alpha=pace).relu_()
            hidden = dropped(hidden, self._dropouts[1])
        codes = torch.bmm(values, self._linear.to(dtype))
        codes = torch.baddbmm(
            codes, hidden, self._weights[-1].to(dtype), beta=self._linear_pace, alpha=self._paces[-1]
        )
        return codes.float() * self._length()

    def plain(self, values: Tensor) -> Tensor:
        return self(values, None)

    def folded(self) -> Ensemble:
        scales = self._input_scales().mT
        linear = self._linear * scales * self._linear_pace * self._length()
        weights = [weight * pace for weight, pace in zip(self._weights, self._paces, strict=True)]
        weights[0] = weights[0] * scales
        weights[-1] = weights[-1] * self._length()
        biases = [*self._biases, -self._center @ linear]
        biases[0] = biases[0] - self._center @ weights[0]
        dense = torch.cat([part.flatten(1) for pair in zip(weights, biases, strict=True) for part in pair], 1)
        layer = replace(self._start, columns=self._columns, linear=linear, dense=dense)
        codes = _side_by_side(layer.member_codes(self._sample)).double()
        codes -= codes.mean(0)
        axes = torch.linalg.eigh(codes.T @ codes).eigenvectors.flip(1)[:, : layer.sizes[-1]]
        # Joined distances are then about as long as a member's, on which the vote is chosen.
        return replace(layer, join=(axes / math.sqrt(layer.members)).float().contiguous())

    def _read(self, values: Tensor) -> Tensor:
        return _read(values, self._columns, self._start.sizes[0])

    def _input_scales(self) -> Tensor:
        return self._gains * self._scales * _GAIN_PACE

    def _length(self) -> Tensor:
        return (self._sharpness * _SPREAD_PACE).exp() * _FIRST_SPREAD


def _read(values: Tensor, columns: Tensor, n_inputs: int) -> Tensor:
    """(members, rows, read), from rows that the members share or from each one's own."""
    values = values.expand(len(columns), -1, -1)
    if columns.shape[1] == n_inputs:
        return values
    return values.gather(2, columns[:, None].expand(-1, values.shape[1], -1))


def _side_by_side(codes: Tensor) -> Tensor:
    return codes.transpose(0, 1).flatten(1)


def _relevance(centered: Tensor, labels: Tensor, trains: Tensor) -> Tensor:
    """(members, inputs): how much of an input the classes explain beyond chance, plus that figure's noise.

    A member sees only the labels of the rows that it `trains` on, so its held-out answers stay honest.
    """
    relevances = []
    for own in trains:
        rows, classes = centered[own], labels[own].unique(return_inverse=True)[1]
        rows -= rows.mean(0)
        belongs = torch.nn.functional.one_hot(classes).T.float()
        between = ((belongs @ rows).square() / belongs.sum(1, keepdim=True)).sum(0)
        explained, freedom = len(rows) * between / (rows.square().sum(0) + 1e-6), max(len(belongs) - 1, 1)
        relevances.append((explained - freedom).clamp(min=0) + math.sqrt(freedom))
    return torch.stack(relevances)


def _principal(rows: Tensor, random: Tensor) -> Tensor:
    """Maps like `random` onto about the leading components of `rows`, with a total variance of 1."""
    axes = random[..., : rows.shape[2]]
    for _ in range(2):
        axes = torch.linalg.qr(rows.mT @ (rows @ axes)).Q
    # A little of the random map wakes the code numbers for which there is no component.
    axes = torch.nn.functional.pad(axes, (0, random.shape[2] - axes.shape[2])) + random * (
        0.01 / math.sqrt(rows.shape[2])
    )
    return axes * (rows @ axes).square().mean(1).sum(1).clamp(min=1e-12).rsqrt()[:, None, None]


KIND = Ensemble
