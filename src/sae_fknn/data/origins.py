"""Where rows came from, so that a neighbour can be looked up in the user's own files."""

import re
from dataclasses import dataclass

import numpy as np

from sae_fknn.storage import pack_texts, unpack_texts

_ROW = re.compile(r"row \d+")


@dataclass(frozen=True)
class Origins:
    """Numbers or names, spelt only when asked for."""

    places: np.ndarray  # (rows,) each row's number in its source, counted from 0, or else its name

    @classmethod
    def of(cls, n_rows: int, names: list[str] | None = None) -> Origins:
        return cls(np.array(names, object) if names else np.arange(n_rows, dtype=np.int32))

    def __getitem__(self, rows: slice | np.ndarray) -> Origins:
        return Origins(self.places[rows])

    def __add__(self, other: Origins) -> Origins:
        return Origins(np.concatenate([self.places, other.places]))

    def texts(self) -> list[str]:
        return [place if isinstance(place, str) else f"row {place + 1}" for place in self.places.tolist()]

    def numbers(self) -> np.ndarray:
        """Each row's own number. Rows that have only a name count on from the highest."""
        if self.places.dtype != object:
            return self.places.astype(np.intp)
        numbers = np.array([int(text[4:]) - 1 if _ROW.fullmatch(text) else -1 for text in self.texts()])
        numbers[numbers < 0] = numbers.max() + 1 + np.arange(np.count_nonzero(numbers < 0))
        return numbers

    def to_array(self) -> np.ndarray:
        return pack_texts(self.texts()) if self.places.dtype == object else self.places

    @classmethod
    def from_array(cls, array: np.ndarray) -> Origins:
        return cls(np.array(unpack_texts(array), object) if array.dtype == np.uint8 else array)
