"""Tables that are already in memory."""

from typing import Any

import numpy as np
import pandas as pd

from sae_fknn.data.dataset import Schema
from sae_fknn.data.readers.samples import Request, Samples
from sae_fknn.data.readers.tables.cells import Cells
from sae_fknn.data.readers.tables.rows import samples_from_cells
from sae_fknn.errors import UserError
from sae_fknn.spec.data import ReadOptions


def samples_from_frame(table: Any, schema: Schema | None, options: ReadOptions | None = None) -> Samples:
    """The rows of a DataFrame or a 2-D array, by the rules of a file. No option is ever asked for."""
    if not isinstance(table, pd.DataFrame):
        array = table if isinstance(table, np.ndarray) else np.array(table, object)
        if array.ndim != 2:
            raise UserError(f"X must have rows and columns, not the shape {array.shape}.")
        table = pd.DataFrame(array, dtype=object if array.dtype.kind in "OSUT" else None, copy=False)
    if any(dtype.kind == "c" for dtype in {*table.dtypes}):
        raise UserError("Complex data not supported.")
    names = table.columns.tolist()
    header = [name.strip() for name in names] if all(isinstance(name, str) for name in names) else None
    header = header if header and len(set(header)) == len(header) else None
    options = options or ReadOptions()
    frame = table.infer_objects() if np.dtype(object) in {*table.dtypes} else table
    return samples_from_cells(
        Cells("X", frame, header, options, lenient=True), Request(options, schema, False)
    )
