"""What the encode stage hands on: every row's code, and the held-out rows' neighbours."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sae_fknn.data.dataset import Dataset
from sae_fknn.storage import save_bundle, under_prefix, with_prefix
from study.prepared import Pin, load_with_data
from study.split_votes import SplitPolls, search_split


class Encoded(NamedTuple):
    dataset: Dataset
    coded: Dataset  # with the codes as its values
    polls: SplitPolls  # stored, so that a change of k or p only votes again
    errors: dict[str, float]  # of reconstruction, if the network has a decoder


def save_encoded(path: Path, dataset: Dataset, pin: Pin, codes: np.ndarray, errors: dict[str, float]) -> None:
    polls = with_prefix("polls", search_split(replace(dataset, values=codes)).to_arrays())
    save_bundle(path, {"codes": codes} | polls, {"data": pin, "errors": errors})


def load_encoded(path: Path) -> Encoded:
    (arrays, meta, _), dataset = load_with_data(path)
    polls = SplitPolls.from_arrays(under_prefix("polls", arrays), dataset)
    return Encoded(dataset, replace(dataset, values=arrays["codes"]), polls, meta["errors"])
