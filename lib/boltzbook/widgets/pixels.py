"""From a layer's values to coloured pixels. A layout says which unit each pixel shows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps

GAP = -1  # in a layout, a pixel that shows no unit
_GAP_COLOUR = (110, 140, 175)  # not a grey, which would read as a value
_RAMP = np.linspace(0, 1, 256)
GREY = np.outer(range(256), (1, 1, 1))
SIGNED = colormaps["RdBu_r"](_RAMP, bytes=True)[:, :3]
#: For pixels that are not given: from dark blue (off) to amber (on).
GUESSED = np.outer(1 - _RAMP, (14, 52, 96)) + np.outer(_RAMP, (255, 196, 64))


def layout(shape: Sequence[int]) -> np.ndarray:
    """An image as it is, feature maps as tiles, and any other layer folded into a square."""
    units = np.arange(math.prod(shape))
    if len(shape) == 2:
        return units.reshape(shape)
    if len(shape) == 3:
        return tile(units.reshape(shape).transpose(2, 0, 1), _side(shape[2]), GAP)
    width = _side(len(units))
    return np.pad(units, (0, -len(units) % width), constant_values=GAP).reshape(-1, width)


def paint(values: Any, places: np.ndarray, palette: np.ndarray = GREY) -> np.ndarray:
    """(..., n) values from 0 to 1 as (..., height, width, 3) bytes, in the layout `places`."""
    shades = np.rint(255 * np.asarray(values, np.float32).clip(0, 1)).astype(np.uint8)
    rgb = palette.astype(np.uint8)[shades[..., places]]
    rgb[..., places == GAP, :] = _GAP_COLOUR
    return rgb


def paint_signed(values: Any, places: np.ndarray) -> np.ndarray:
    """Blue below zero and red above, on the scale of the largest value."""
    values = np.asarray(values)
    return paint(0.5 + values / (2 * np.abs(values).max().clip(1e-12)), places, SIGNED)


def tile(images: np.ndarray, columns: int, gap: int = 150) -> np.ndarray:
    """(N, height, width, ...) images as one, in reading order, with a line between them."""
    columns = min(columns, len(images))
    padding = [(0, -len(images) % columns), (0, 1), (0, 1)] + [(0, 0)] * (images.ndim - 3)
    framed = np.pad(images, padding, constant_values=gap)
    lines = framed.reshape(-1, columns, *framed.shape[1:])
    return np.vstack([np.hstack(line) for line in lines])[:-1, :-1]


def _side(n: int) -> int:
    return math.isqrt(n - 1) + 1
