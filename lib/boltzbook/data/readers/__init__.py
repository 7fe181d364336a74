"""A user's own files as rows of values from 0 to 1.

A format's reader gives the file's numbers; `columns` and `values` then treat all formats alike.
Whatever could be read in two ways is an error that names the option that settles it.
"""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from boltzbook.data.readers import arrays, images
from boltzbook.data.readers.columns import check_values, kept_columns
from boltzbook.data.readers.raw import Raw, check_size, option
from boltzbook.data.readers.values import to_unit_range
from boltzbook.data.rows import image_shape
from boltzbook.errors import BoltzbookError

_TABLES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".amat"}


class Rows(NamedTuple):
    """Data in the least memory that `fit` can use as it is."""

    x: Tensor  # (N, D): bool if all values are 0 or 1, otherwise float32
    shape: tuple[int, ...] | None  # (height, width), if the rows are known to be images


def read_data(path: str | os.PathLike[str], **options: Any) -> Tensor:
    """A file, or a folder of images in name order, as (N, D) float32 values from 0 to 1.

    Reads .npy, .npz, .mat, idx, CSV, TSV and the usual image formats. The options are those of
    `read_rows`: `size`, `scale`, `threshold`, `invert`, `key`, `drop_columns`, `axis`, `recursive`.
    """
    return read_rows(path, **options).x.float()


def read_rows(
    path: str | os.PathLike[str],
    *,
    size: int | Sequence[int] | None = None,
    scale: float | None = None,
    threshold: float | None = None,
    invert: bool = False,
    key: str | None = None,
    drop_columns: Sequence[int | str] | int | str | None = None,
    axis: int | None = None,
    recursive: bool = False,
) -> Rows:
    """As `read_data`, but binary data take one byte a value, and the image shape is kept.

    Args:
        size: resize each image to a side, or to (height, width). For flat rows of just that
            many values, it says what their shape is.
        scale: the value that means 1, such as 255. Image and idx files know theirs.
        threshold: values above it become 1 and the rest 0. It runs from 0 to 1 when there is a
            scale, and is otherwise in the file's own units.
        invert: take 1 - x, last of all: for dark shapes on a light ground.
        key: which array of an .npz or .mat file.
        drop_columns: the names or positions of columns to leave out; [] keeps all, unchecked.
        axis: the axis of an array that counts the examples; -1 for MATLAB's (height, width, N).
        recursive: read a folder's subfolders too.
    """
    path = Path(path).expanduser()
    drop = [drop_columns] if isinstance(drop_columns, int | str) else drop_columns
    try:
        if scale is not None and not 0 < scale < math.inf:
            raise BoltzbookError(f"scale must be a positive number, not {scale}")
        shape = None if size is None else _height_and_width(size)
        values, white = _read(path, shape, key, drop, axis, recursive)
        if shape:
            values = _resized(values, shape)
        rows = to_unit_range(Raw(values.reshape(len(values), -1), white), scale, threshold, invert)
    except BoltzbookError as error:
        raise BoltzbookError(f"{path}: {error}") from None
    except MemoryError:
        raise BoltzbookError(f"{path}: it needs more memory than is free") from None
    return Rows(torch.from_numpy(rows), image_shape(values))


def _read(
    path: Path,
    size: tuple[int, int] | None,
    key: str | None,
    drop: Sequence[int | str] | None,
    axis: int | None,
    recursive: bool,
) -> Raw:
    """The file's examples as (N, D) or (N, height, width)."""
    if not path.exists():
        raise BoltzbookError("there is no such file or folder")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    raw: Raw | None
    try:
        if path.is_dir() or suffix in images.SUFFIXES:
            raw, axis = images.read_images(path, size, recursive), 0
        elif suffix == ".npy":
            raw = arrays.read_npy(path)
        elif suffix == ".npz":
            raw = arrays.read_npz(path, key)
        elif suffix == ".mat":
            raw = arrays.read_mat(path, key)
        elif suffix in _TABLES:
            from boltzbook.data.readers.tables import read_table  # pandas is slow to import

            raw, drop = read_table(path, drop), ()
        else:
            raw, axis = arrays.read_idx(path), axis or 0
    except (BoltzbookError, MemoryError):
        raise
    except Exception as error:  # the parsers raise a dozen kinds for a damaged file
        cause = " ".join(str(error).split())[:200]
        raise BoltzbookError(f"it could not be read, and may be damaged ({cause})") from error
    if raw is None:
        raise BoltzbookError(
            "it is not in a known format: give .npy, .npz, .mat, idx, .csv, .tsv, "
            "or a folder of images"
        )
    values = _examples(raw.values, axis, matlab=suffix == ".mat")
    if drop and values.ndim > 2:
        raise BoltzbookError("it holds images, which have no columns to drop")
    if drop:
        values = _examples(values[:, kept_columns(values.shape[1], drop)], 0, matlab=False)
    elif drop is None and values.ndim == 2:
        check_values(values)
    return Raw(values, raw.white)


def _examples(values: np.ndarray, axis: int | None, matlab: bool) -> np.ndarray:
    """Put the axis that counts examples first, and drop a channel axis of length one."""
    shape = values.shape
    if values.ndim < 2 or values.size == 0 or values.dtype.kind not in "biuf":
        raise BoltzbookError(f"it holds {values.dtype} of shape {shape}, not rows or images")
    if axis is None and values.ndim == 3:
        stacked_last = matlab and shape[0] == shape[1] != shape[2]
        if stacked_last or (min(shape[:2]) > 1 and shape[2] > 2 * max(shape[:2])):
            raise BoltzbookError(
                f"its shape, {shape}, may be (height, width, N): say which axis counts the "
                f"images, with {option('axis', -1)} or {option('axis', 0)}"
            )
    if not -values.ndim <= (axis or 0) < values.ndim:
        raise BoltzbookError(f"its shape, {shape}, has no axis {axis}")
    values = np.moveaxis(values, axis or 0, 0)
    if values.ndim == 2:
        return values
    if (image := image_shape(values)) is None:
        raise BoltzbookError(
            f"its shape, {shape}, is not that of one-channel images: average over the colour "
            f"axis and save it again, or give {option('axis', -1)} if the examples come last"
        )
    return values.reshape(len(values), *image)


def _height_and_width(size: int | Sequence[int]) -> tuple[int, int]:
    sides = np.atleast_1d(size)
    if sides.shape not in ((1,), (2,)) or sides.dtype.kind not in "iu" or sides.min() < 1:
        raise BoltzbookError(f"size must be a side or (height, width) in pixels, not {size}")
    shape = int(sides[0]), int(sides[-1])
    check_size(shape)
    return shape


def _resized(values: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    if values.ndim == 2:
        width = values.shape[1]
        side = math.isqrt(width)
        if width not in (math.prod(shape), side * side):
            raise BoltzbookError(
                f"its rows of {width} values are neither {shape} nor square images"
            )
        values = values.reshape(-1, *(shape if width == math.prod(shape) else (side, side)))
    if values.shape[1:] == shape:
        return values
    check_size((len(values), *shape))
    return np.stack([images.resize(image, shape) for image in values])
