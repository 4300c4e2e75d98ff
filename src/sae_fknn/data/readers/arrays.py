"""Checks and conversions shared by the formats that hold whole arrays."""

import math
from pathlib import Path

import numpy as np

from sae_fknn.data.dataset import ImageShape, Schema
from sae_fknn.data.readers.limits import check_size
from sae_fknn.data.readers.samples import Request, Samples
from sae_fknn.errors import UserError
lazy from sae_fknn.data.readers.pixels import resize_array


def samples_from_arrays(
    source: Path, values: np.ndarray, labels: np.ndarray | None, request: Request
) -> Samples:
    """`values` is (rows, features), or pictures in any usual layout."""
    values = _channels_first(source, values)
    check_size(source, len(values), math.prod(values.shape[1:]))
    if labels is not None and len(labels) != len(values):
        raise UserError(f"{source} has {len(values):,} rows but {len(labels):,} labels.")
    originals = values
    if values.ndim == 4:
        values = _resized(source, values, request)
    flat = values.reshape(len(values), -1)
    own_shape = values.shape[1:] if values.ndim == 4 else request.options.image_shape
    schema = request.schema or Schema(flat.shape[1], image_shape=row_shape(source, own_shape, flat.shape[1]))
    if flat.shape[1] != schema.n_features:
        raise UserError(
            f"{source} has {flat.shape[1]:,} values a row; the training data has {schema.n_features:,}."
        )
    if set(schema.kinds or ()) - {"number"}:
        raise UserError(
            f"{source} holds only numbers, but the training data has words or dates. Give a table."
        )
    if flat.dtype.kind == "f" and not np.isfinite(flat).all():
        if request.options.fill_empty is not None:
            flat = np.where(np.isnan(flat), request.options.fill_empty, flat)
        # NaN is a gap in a table, and has no meaning in a picture.
        if (wrong := ~np.isfinite(flat) if schema.image_shape else np.isinf(flat)).any():
            row, column = np.unravel_index(wrong.argmax(), flat.shape)
            advice = ", or set the `fill_empty` option" if np.isnan(flat[row, column]) else ""
            raise UserError(
                f"{source}, row {row + 1}, column {column + 1}: {flat[row, column]} is not a finite number. "
                f"Correct it{advice}."
            )
    return Samples(
        compact(flat, schema), labels, None, schema, originals=None if values is originals else originals
    )


def _channels_first(source: Path, values: np.ndarray) -> np.ndarray:
    """Rows as they are, and pictures as (rows, channels, height, width)."""
    if values.dtype.kind not in "biuf":
        raise UserError(f"{source}: the values must be real numbers, not {values.dtype}.")
    if values.ndim == 3:
        return values[:, None]
    if values.ndim == 4 and values.shape[3] in (1, 3):
        return values.transpose(0, 3, 1, 2)
    if values.ndim == 2 or (values.ndim == 4 and values.shape[1] in (1, 3)):
        return values
    raise UserError(
        f"{source}: the values have the shape {values.shape}. It must be (rows, features), "
        "(rows, height, width) or (rows, height, width, channels) with 1 or 3 channels."
    )


def row_shape(source: Path, shape: tuple[int, ...] | None, n_features: int) -> ImageShape | None:
    """The picture that a row of `n_features` values holds, if `shape` says that it holds one."""
    if shape is None:
        return None
    channels, height, width = (1, *shape)[-3:]
    if channels * height * width != n_features:
        raise UserError(
            f"{source} has {n_features:,} features, but the `image_shape` option, "
            f"{channels}x{height}x{width}, needs {channels * height * width:,}."
        )
    return channels, height, width


def compact(values: np.ndarray, schema: Schema) -> np.ndarray:
    """The same numbers in the smallest type that loses nothing: uint8 (pictures only), float32 or float64."""
    for dtype in (np.uint8, np.float32) if schema.image_shape else (np.float32,):
        with np.errstate(over="ignore", invalid="ignore"):
            narrow = values.astype(dtype, order="C", copy=False)
        if narrow is values or ((narrow == values) | (narrow != narrow)).all():
            return narrow
    return values.astype(np.float64, order="C", copy=False)


def _resized(source: Path, pictures: np.ndarray, request: Request) -> np.ndarray:
    wanted = request.schema.image_shape if request.schema else request.options.image_shape
    shape = (pictures.shape[1], *(wanted or pictures.shape[2:]))[-3:]
    if shape == pictures.shape[1:]:
        return pictures
    if pictures.dtype != np.uint8 or not {shape[0], pictures.shape[1]} <= {1, 3}:
        found, needed = ("x".join(map(str, sides)) for sides in (pictures.shape[1:], shape))
        raise UserError(f"{source} holds {found} pictures, not {needed}, and only uint8 ones can be resized.")
    check_size(source, len(pictures), math.prod(shape))
    return np.stack([resize_array(picture, (shape[0], shape[1], shape[2])) for picture in pictures])
