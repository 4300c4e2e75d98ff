"""The default for pictures: a small convolutional stack, trained for as long as a few minutes allow."""

import math
from typing import Any

from sae_fknn.spec.defaults.facts import CODE_WIDTH, DataFacts, clamp, rows_that_train
from sae_fknn.spec.finetune import AugmentSettings, FinetuneSettings
from sae_fknn.spec.layers import ConvSettings, DenseSettings, side_after
from sae_fknn.spec.options import Options
from sae_fknn.spec.vote import VoteSettings

Shape = tuple[int, int, int]

# Work is counted in the multiplications of forward passes. This much takes two cores about 140 seconds.
_WORK, _SLOW_WORK = 8e12, 4e12
_WORK_OF_A_VIEW, _WORK_OF_A_VALUE = 8e6, 150  # what a picture costs beside its multiplications
_LARGEST_SIDE = 40  # the first layer strides over larger pictures
_FEWEST_EPOCHS_FOR_WARPS = 20  # in fewer, warps slow the learning by more than they help
_FEWEST_ROWS_FOR_DEPTH = 5000
_DOUBT_ALLOWED, _TIMES_THE_USUAL_DOUBT, _SURE = 6.0, 4.0, 0.97


def conv_stack(options: Options, facts: DataFacts) -> dict[str, Any]:
    assert facts.image_shape
    n_rows = rows_that_train(facts.n_rows, facts.n_inputs)
    is_deep = n_rows * options.effort >= _FEWEST_ROWS_FOR_DEPTH
    # Effort goes in equal parts to the work of a step, and to the number of steps.
    convs = _conv_layers(facts.image_shape, options.effort**0.25, is_deep)
    *hidden, code = options.layers or (CODE_WIDTH,)
    dense = [DenseSettings(hidden=width, hidden_units="rectified", epochs=0) for width in hidden]
    dense += [DenseSettings(hidden=code, hidden_units="gaussian", epochs=0)]

    # On small data, `fit` trains again to measure its error.
    work_of_an_epoch = _work(convs, facts.image_shape) * (
        n_rows + min(4 * n_rows, clamp(0.8 * n_rows, 1600, 4000))
    )
    affordable = (_SLOW_WORK if facts.is_slow else _WORK) * options.effort / work_of_an_epoch
    useful = clamp(30_000 / n_rows, 80, 300) * math.sqrt(options.effort)
    given = options.given_finetuning
    finetuning = {
        "epochs": max(1, round(min(affordable, useful))),
        # A row learns only from others of its class in its batch.
        "batch_size": max(clamp(n_rows / 40, 100, 250), min(4 * facts.n_classes, 1000)),
        "learning_rate": 0.01,
        "batch_norm": True,
        "reconstruction": 0.0,
        "neighborhood": 1.0,
        "temperature": 0.3,
        "unit_length": True,
    }
    finetuning |= {"kernel_rate": 0.07} if "batch_norm" not in given else {}
    finetuning |= {"smoothing": 0.2} if "distance" not in given else {}
    return {
        "layers": (*convs, *dense),
        "finetune": FinetuneSettings.parse(finetuning | given, "finetune"),
        "pretraining_rows": 1000 if n_rows > 1000 else None,
        "finetuning_rows": n_rows if n_rows < facts.n_rows else None,
    }


def vote_without_validation(vote: VoteSettings, class_size: float, n_rows: int) -> VoteSettings:
    """Training draws each class to a point, so the training rows cannot choose `k` and `p`.

    The vote reaches past the nearest class, to show doubt, and is sharp, so that no large class outvotes it.
    """
    usual = {"k": min(clamp(2.5 * class_size, 1, 200), n_rows), "p": 1.35}
    return vote.model_copy(update={key: usual[key] for key in usual if getattr(vote, key) == "auto"})


def least_trusted(class_size: float, mean_membership: float) -> float:
    """The membership that an inferred label needs, given this many labels in a class.

    With more labels, convolutions outgrow the features on which labels spread, and doubtful ones harm them.
    Where nearly all are sure, the few others hold most of the errors, and cost little to lose.
    """
    return min(1 - min(_DOUBT_ALLOWED / class_size, _TIMES_THE_USUAL_DOUBT * (1 - mean_membership)), _SURE)


def mild_changes(shape: Shape, epochs: int) -> dict[str, AugmentSettings]:
    """Kinds of augmentation that seldom change a class. Held-out pictures may still refuse each."""
    # Blending blurs a picture, which costs more than the jagged edges of whole pixels.
    changes = {"shift": AugmentSettings(shift=0.07, whole_pixels=True)}
    if epochs >= _FEWEST_EPOCHS_FOR_WARPS:
        changes["warp"] = AugmentSettings(rotation=10, stretch=0.12, shear=0.1, whole_pixels=True)
        if shape[0] == 3:
            changes |= {"color": AugmentSettings(color=0.3), "light": AugmentSettings(light=0.2)}
    return changes


def _conv_layers(shape: Shape, scale: float, is_deep: bool) -> list[ConvSettings]:
    channels, *sides = shape
    stride = min(math.ceil(math.sqrt(math.prod(sides)) / _LARGEST_SIDE), min(sides) // 8)
    size = 2 * stride + (channels == 1)
    whitened = min(24 if stride == 1 else 32, 2 * channels * size**2)
    layers = [ConvSettings(hidden=whitened, size=size, stride=stride, pretraining="whitening", fixed=True)]
    side = side_after(min(sides), size, stride, 1)
    lower = [(32, 2), (32, 1), (64, 2), (64, 1)] if is_deep else [(32, 2), (64, 2)]
    for width, pool in [*lower, (128, 2), (128, 1)]:
        layers.append(ConvSettings(hidden=16 * max(1, round(width * scale / 16)), pool=min(pool, side)))
        side //= layers[-1].pool
    return layers


def _work(layers: list[ConvSettings], shape: Shape) -> float:
    """Of one picture."""
    channels, *sides = shape
    work = _WORK_OF_A_VIEW + _WORK_OF_A_VALUE * math.prod(shape)
    for layer in layers:
        sides = [side_after(side, layer.size, layer.stride, 1) for side in sides]
        work += math.prod(sides) * layer.size**2 * channels * layer.hidden
        channels, sides = layer.hidden, [side // layer.pool for side in sides]
    return work
