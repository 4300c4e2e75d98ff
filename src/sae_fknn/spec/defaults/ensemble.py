"""The default for tables, and for small pictures."""

import math
from typing import Any

from sae_fknn.spec.defaults.facts import CODE_WIDTH, MOST_PRETRAINING_ROWS, DataFacts, clamp, rows_that_train
from sae_fknn.spec.finetune import FOR_ENSEMBLES, FinetuneSettings
from sae_fknn.spec.layers import BinsSettings, EnsembleSettings
from sae_fknn.spec.options import Options

_DISTANCE_FLOOR = 4.0  # an ensemble learns codes in which a neighbour's weight falls by e with each unit
_MOST_MEMBER_WEIGHTS = 1 << 18  # in its first hidden layer


def ensemble(options: Options, facts: DataFacts) -> dict[str, Any]:
    *hidden, code = options.layers or (
        clamp(_MOST_MEMBER_WEIGHTS / facts.n_inputs, 16, 128),
        128,
        CODE_WIDTH,
    )
    n_rows = rows_that_train(facts.n_rows, facts.n_inputs)
    # More members each hold out fewer rows, which pays where rows are few and training is cheap.
    members = clamp((10 if n_rows < 1000 and facts.n_inputs < 1000 else 5) * options.effort, 2, 64)
    # A row learns only from others of its class in its batch.
    batch_size = options.batch_size or max(128 if n_rows < 4000 else 256, min(4 * facts.n_classes, 512))
    steps = 150 * (max(n_rows, 500) / 1000) ** 0.6
    finetuning = FOR_ENSEMBLES | {
        "epochs": math.ceil(steps / max(1, round((1 - 1 / members) * n_rows / batch_size))),
        "batch_size": batch_size,
        "learning_rate": 0.006,
        "weight_decay": 0.05,
        "neighborhood": 1.0,
        "dropout": 0.15 if hidden else 0.0,
    }
    top = EnsembleSettings.parse({"members": members, "hidden": hidden, "code": code}, "layers")
    return {
        "layers": (BinsSettings(), top),
        "finetune": FinetuneSettings.parse(finetuning | options.given_finetuning, "finetune"),
        "vote": {"distance_floor": _DISTANCE_FLOOR},
        "pretraining_rows": MOST_PRETRAINING_ROWS if n_rows > MOST_PRETRAINING_ROWS else None,
        "finetuning_rows": n_rows if n_rows < facts.n_rows else None,
    }
