"""A data set with `labels_per_class`: all other training rows get labels that are inferred from those."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sae_fknn.data.dataset import Dataset
from sae_fknn.model.spreading import inferred_memberships
from sae_fknn.spec.options import Options
from study.hidden_labels import with_few_labels


def prepared(dataset: Dataset, entry: Mapping[str, Any]) -> Dataset:
    count, seed = entry["labels_per_class"], entry.get("split_seed", 0)
    scaling = entry.get("scaling", "auto")
    few = with_few_labels(dataset, count, max(1, count // 5), scaling, seed).rescaled(scaling)
    if not len(few.unlabelled.values):
        return few
    rows, memberships = inferred_memberships(few, Options(seed=seed, precision="float32", device="cpu"))
    # Crisp, since the tables compare votes on crisp labels.
    return few.with_inferred(rows, memberships.argmax(1)[:, None] == np.arange(len(few.classes)))
