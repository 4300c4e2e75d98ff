"""A data set without `labels_per_class` is its labelled rows."""

import sys
from collections.abc import Mapping
from typing import Any

from sae_fknn.data.dataset import Dataset


def prepared(dataset: Dataset, entry: Mapping[str, Any]) -> Dataset:
    if count := len(dataset.unlabelled.values):
        print(
            f"Left out {count:,} rows that have no label. Set labels_per_class to use them.", file=sys.stderr
        )
    return dataset
