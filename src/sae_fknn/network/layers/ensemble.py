"""Several small networks side by side, whose codes are joined into one.

Each member scales its inputs, and adds a rectified path to a linear one. It starts as the principal
components of its inputs, stretched along those that tell its rows' classes apart. So it starts from kNN.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from sae_fknn.network.epochs import Run
from sae_fknn.network.layer import Below, Layer, Pretrained, Role, Trainable
from sae_fknn.network.randomness import Randomness
from sae_fknn.spec.layers import EnsembleSettings

Path = list[tuple[Tensor, Tensor]]  # weights (members, below, above) and biases (members, 1, above)

_FIRST_SPREAD = 7.0  # of the codes; wide, so that at first only near rows vote
_TELLING_WEIGHT = 0.5  # of the inputs that tell the classes apart, together, against all inputs
_TELLING_POWER, _MERIT_POWER = 0.75, 0.4  # below 1, so that the best input does not drown the next best
_DOUBT = 10  # evidence that sums to less than this earns under half of that weight
_FIRST_SHARE = 0.4  # the rectified path's size against the linear one's
# How far the learning rate moves each kind of parameter, against its size at the start.
_GAIN_PACE, _WEIGHT_PACE, _SPREAD_PACE = 15.0, 8.0, 3.0


@dataclass(frozen=True)
class Ensemble(Layer):
    kind = "ensemble"
    sizes: tuple[int, ...]  # of the rectified path: the first inputs, each hidden layer, and the code
    linear: Tensor  # (members, inputs, code)
    rectified: Tensor  # (members, values), as `path` reads them
    join: Tensor  # (members × code, code)

    @classmethod
    def pretrain(cls, inputs: Tensor, below: Below, settings: EnsembleSettings, run: Run) -> Pretrained:
        """Only draws random weights. The rest of the start needs the labels, so it is left to `trainable`."""
        members, code, normal = settings.members, settings.code, run.randomness(0, 1).normal
        # Through hidden units, ramps would let a member learn a small table by heart.
        sizes = (inputs.shape[1] - below.ramps, *settings.hidden, code)
        linear = normal(members, inputs.shape[1], code)
        rectified = normal(members, sum((lower + 1) * upper for lower, upper in pairwise(sizes)))
        return Pretrained(cls("gaussian", sizes, linear, rectified, normal(members * code, code)), None, [])

    def __call__(self, values: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
        # The last bit of a float32 product depends on the row's place in the batch, and on addresses.
        return (_side_by_side(self.member_codes(values.double())) @ self.join.double()).float()

    def member_codes(self, values: Tensor) -> Tensor:
        return _member_codes(values, self.linear, self.path())

    def path(self) -> Path:
        shapes = [(lower + 1, upper) for lower, upper in pairwise(self.sizes)]
        parts = self.rectified.split([math.prod(shape) for shape in shapes], 1)
        blocks = [part.unflatten(1, shape) for part, shape in zip(parts, shapes, strict=True)]
        return [(block[:, :-1], block[:, -1:]) for block in blocks]

    @property
    def widths(self) -> tuple[int, ...]:
        return self.linear.shape[1], *self.sizes[1:]

    @property
    def members(self) -> int:
        return len(self.linear)

    def trainable(self, sample: Tensor, role: Role) -> Trainable:
        return _PacedEnsemble(self, sample, role)


class _PacedEnsemble(Trainable):
    """Takes (members, rows, inputs), and gives each member's own codes.

    A parameter is kept divided by its pace, so that one learning rate suits them all.
    """

    def __init__(self, start: Ensemble, sample: Tensor, role: Role) -> None:
        assert role.lesson
        self._start, self._sample, self._role = start, sample, role
        mean, path, (n_inputs, code) = sample.mean(0), start.path(), start.linear.shape[1:]
        centered = sample - mean
        scales = torch.stack(
            [_emphasis(centered[own], role.lesson.labels[own]) for own in role.lesson.trains]
        )
        scales /= (scales.square() * centered.square().mean(0)).mean(1, keepdim=True).sqrt().clamp(min=1e-6)
        self._scales = scales[..., None] * _GAIN_PACE
        self._gains = torch.full_like(self._scales, 1 / _GAIN_PACE)
        self._log_spread = torch.zeros_like(self._scales[:, :1])

        self._linear_pace = _WEIGHT_PACE / math.sqrt(n_inputs * code)
        self._linear = _principal(centered[:1000] * scales[:, None], start.linear) / self._linear_pace
        self._paces = [_WEIGHT_PACE / math.sqrt(size) for size in start.sizes[:-1]]
        self._paces[-1] /= math.sqrt(code)
        self._weights = [weight.contiguous() / _WEIGHT_PACE for weight, _ in path]
        self._weights[-1] *= _FIRST_SHARE
        self._biases = [0.3 * bias.contiguous() for _, bias in path[:-1]]
        # Distances do not depend on the code's bias, so it only centres the first codes.
        self._shift = -(mean * scales)[:, None] @ self._linear * self._linear_pace

        self.weights = [self._linear, *self._weights]
        self.offsets = [self._gains, self._log_spread, *self._biases]
        self.statistics = []

    def __call__(self, values: Tensor, randomness: Randomness) -> Tensor:
        def dropped(values: Tensor, rate: float = self._role.inner_dropout) -> Tensor:
            return values * randomness.dropout_like(values, rate) if rate else values

        return _member_codes(dropped(values, self._role.dropout), *self._maps(), dropped)

    def plain(self, values: Tensor) -> Tensor:
        return _member_codes(values, *self._maps())

    def folded(self) -> Ensemble:
        linear, path = self._maps()
        codes = _side_by_side(_member_codes(self._sample, linear, path)).double()
        codes -= codes.mean(0)
        axes = torch.linalg.eigh(codes.T @ codes).eigenvectors.flip(1)[:, : linear.shape[2]]
        # Joined distances are then about as long as a member's, on which the vote is chosen.
        join = (axes / math.sqrt(len(linear))).float().contiguous()
        rectified = torch.cat([part.flatten(1) for pair in path for part in pair], 1)
        return replace(self._start, linear=linear.contiguous(), rectified=rectified, join=join)

    def _maps(self) -> tuple[Tensor, Path]:
        scales, spread = self._gains * self._scales, (self._log_spread * _SPREAD_PACE).exp() * _FIRST_SPREAD
        factors: list[Tensor | float] = list(self._paces)
        factors[0] = scales[:, : self._start.sizes[0]] * factors[0]
        factors[-1] = spread * factors[-1]
        weights = [weight * factor for weight, factor in zip(self._weights, factors, strict=True)]
        path = list(zip(weights, [*self._biases, self._shift * spread], strict=True))
        return self._linear * (scales * (spread * self._linear_pace)), path


def _member_codes(
    values: Tensor, linear: Tensor, path: Path, dropped: Callable[[Tensor], Tensor] = lambda hidden: hidden
) -> Tensor:
    """(members, rows, code), in the precision of `values`. These are shared rows, or each member's own."""
    values = values.expand(len(linear), -1, -1)
    hidden = values[..., : path[0][0].shape[1]]
    for depth, (weight, bias) in enumerate(path):
        hidden = torch.baddbmm(
            bias.to(values), dropped(hidden.relu_()) if depth else hidden, weight.to(values)
        )
    return torch.baddbmm(hidden, values, linear.to(values))


def _side_by_side(codes: Tensor) -> Tensor:
    return codes.transpose(0, 1).flatten(1)


def _emphasis(rows: Tensor, labels: Tensor) -> Tensor:
    """A scale for each input. However many say nothing, the few that tell get a set share of the weight."""
    rows, belongs = rows - rows.mean(0), one_hot(labels.unique(return_inverse=True)[1]).T.float()
    between = ((belongs @ rows).square() / belongs.sum(1, keepdim=True)).sum(0)
    explained = len(rows) * between / (rows.square().sum(0) + 1e-6)  # χ²-distributed for a useless input
    freedom, surprise = len(belongs) - 1, math.log(len(explained))
    # About the most that any one of so many useless inputs explains.
    by_chance = freedom + math.sqrt(2 * freedom * surprise) + surprise
    evidence = (explained - by_chance).clamp(min=0) ** _TELLING_POWER
    merit = ((explained - freedom).clamp(min=0) + math.sqrt(max(freedom, 1))) ** _MERIT_POWER
    return (merit / merit.sum() + _TELLING_WEIGHT * evidence / (evidence.sum() + _DOUBT)).sqrt()


def _principal(rows: Tensor, random: Tensor) -> Tensor:
    """Maps like `random` onto about the leading components of `rows`, with a total variance of 1."""
    n_inputs, code = random.shape[1:]
    axes = random[..., :n_inputs]
    for _ in range(2):
        axes = torch.linalg.qr(rows.mT @ (rows @ axes)).Q
    # A little of the random map wakes the code numbers for which there is no component.
    axes = pad(axes, (0, code - axes.shape[2])) + random * (0.01 / math.sqrt(n_inputs))
    return (axes / (rows @ axes).square().mean(1).sum(1).sqrt().clamp(min=1e-6)[:, None, None]).contiguous()


KIND = Ensemble
