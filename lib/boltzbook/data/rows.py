"""The one gate through which arrays enter the library."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from boltzbook.errors import BoltzbookError
from boltzbook.kernels import as_float

_CHUNK = 1 << 22  # values checked at a time, so that checking costs no copy of the data


def as_rows(x: Any, width: int | None = None, *, binary: bool = False) -> Tensor:
    """Rows or images as an (N, D) tensor: bool if all values are 0 or 1, otherwise float32.

    `width` is the number of values that a row must have; `binary` refuses grey values.
    """
    array = flatten(x, width)
    if _is_binary(array):
        one_byte = array.dtype.itemsize == 1
        array = array.view(bool) if one_byte else array.astype(bool)
    elif binary:
        raise BoltzbookError(
            "a likelihood needs binary data, but these rows have grey values: binarise them, "
            "as in x > 0.5, and say how when you quote the result"
        )
    else:
        array = array.astype(np.float32, copy=False)
    rows = torch.from_numpy(np.require(array, requirements=["C", "W"]))
    return rows.to(x.device) if isinstance(x, Tensor) else rows


def flatten(x: Any, width: int | None = None, what: str = "visible units") -> np.ndarray:
    """Rows or images as an (N, D) array, with its shape checked but not its values."""
    array = as_array(x)
    if array.size == width:  # one row or one image, with or without a leading axis
        array = array.reshape(1, -1)
    if array.ndim < 2 or array.size == 0:
        raise BoltzbookError(f"expected one or more rows or images, but got shape {array.shape}")
    shape, array = array.shape, array.reshape(len(array), -1)
    if width is not None and array.shape[1] != width:
        raise BoltzbookError(
            f"the model has {width} {what}, but each row has {array.shape[1]} values "
            f"(data of shape {shape})"
        )
    return array


def image_shape(x: Any) -> tuple[int, ...] | None:
    """(height, width) if `x` is a stack of one-channel images, otherwise None."""
    shape = tuple(np.shape(x))[1:]
    if len(shape) == 3 and 1 in (shape[0], shape[2]):
        shape = shape[1:] if shape[0] == 1 else shape[:2]
    return shape if len(shape) == 2 else None


def as_array(x: Any) -> np.ndarray:
    """Any array of numbers as a NumPy array, without a copy where that is possible."""
    if isinstance(x, Tensor):
        x = x.detach().cpu().to_dense()
        x = (x.float() if x.dtype == torch.bfloat16 else x).numpy()
    try:
        array = np.asarray(x)
    except ValueError as error:
        raise BoltzbookError(f"the rows do not all have the same length ({error})") from error
    if array.dtype.kind not in "biuf":
        raise BoltzbookError(
            f"expected an array of numbers, but got {type(x).__name__} holding {array.dtype}; "
            "for a file use read_data(path), and for a data set its .train or .test"
        )
    return array


def _is_binary(array: np.ndarray) -> bool:
    """Whether all values are 0 or 1; values that are not even from 0 to 1 are an error."""
    if array.dtype == bool:
        return True
    low, high = array.min(), array.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        row = np.flatnonzero(~np.isfinite(array).all(axis=1))[0]
        raise BoltzbookError(f"row {row} (counting from 0) holds NaN or infinity")
    if low < 0 or high > 1:
        if low >= 0 and 16 < high <= 255:
            fix = "x / 255"
        elif low >= -1 and high <= 1:
            fix = "(x + 1) / 2"
        else:
            fix = "(x - x.min()) / (x.max() - x.min())"
        raise BoltzbookError(
            f"values must lie from 0 to 1, but these run from {low:g} to {high:g}: use {fix}"
        )
    if array.dtype.kind != "f":
        return True
    step = max(1, _CHUNK // array.shape[1])
    parts = (array[start : start + step] for start in range(0, len(array), step))
    return all(((part == 0) | (part == 1)).all() for part in parts)


def base_rates(rows: Tensor) -> Tensor:
    """How often each unit is on, (D,) float64, with add-one smoothing."""
    parts = rows.split(max(1, _CHUNK // rows.shape[1]))
    on = torch.stack([as_float(part).sum(0).double() for part in parts]).sum(0)
    return (on + 1) / (len(rows) + 2)
