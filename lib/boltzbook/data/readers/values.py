"""From a file's own units to values from 0 to 1, a block of rows at a time."""

import numpy as np

from boltzbook.data.readers.raw import Raw, option
from boltzbook.errors import BoltzbookError

_BLOCK = 1 << 22  # values converted at a time, so that binary data never exist as float32


def to_unit_range(
    raw: Raw, scale: float | None, threshold: float | None, invert: bool
) -> np.ndarray:
    """The (N, D) values from 0 to 1: bool if all are 0 or 1, otherwise float32."""
    rows = raw.values
    low, high = float(rows.min()), float(rows.max())
    if not np.isfinite([low, high]).all():
        row = np.isfinite(rows).all(axis=1).argmin()
        raise BoltzbookError(f"row {row} (counting from 0) holds NaN or infinity")
    scale = scale or _known_scale(raw.white, high)
    _check_range(low, high, scale, threshold)

    def convert(block: np.ndarray) -> np.ndarray:
        if scale:
            block = block.astype(np.float32) / np.float32(scale)
        if threshold is not None:
            return (block > threshold) != invert
        return 1 - block.astype(np.float32) if invert else block

    step = max(1, _BLOCK // rows.shape[1])
    blocks = [slice(start, start + step) for start in range(0, len(rows), step)]
    result = np.empty(rows.shape, bool)
    for block in blocks:
        result[block] = values = convert(rows[block])
        if (result[block] != values).any():
            break
    else:
        return result
    result = np.empty(rows.shape, np.float32)
    for block in blocks:
        result[block] = convert(rows[block])
    return result


def _known_scale(white: float | None, high: float) -> float | None:
    """The format's white, unless the file plainly does not use it."""
    if white is None:
        return None
    if high <= 1:  # a mask stored as 0 and 1
        return 1
    if high < white / 16:
        raise BoltzbookError(
            f"its brightest value is {high:g} out of {white}, which is nearly black: "
            f"say which value is white, as in {option('scale', round(high))}"
        )
    return white


def _check_range(low: float, high: float, scale: float | None, threshold: float | None) -> None:
    seen = f"its values run from {low:g} to {high:g}"
    if scale and (low < 0 or high > scale):
        raise BoltzbookError(f"{seen}, but with that scale they must lie from 0 to {scale:g}")
    if scale or (low >= 0 and high <= 1):
        if threshold is not None and not 0 <= threshold < 1:
            raise BoltzbookError(
                f"its values are read as 0 to 1, so a threshold of {threshold:g} would make them "
                f"all the same: try {option('threshold', 0.5)}"
            )
    # In the file's own units. For values up to 255, 0.5 could mean "half way" or "not zero".
    elif threshold is None or not low <= threshold < high or (0 < threshold < 1 < high):
        top = 255 if 16 < high <= 255 and low >= 0 else high
        middle = float(f"{(min(low, 0) + top) / 2:g}")
        fixes = [f"divide them with {option('scale', float(f'{top:.9g}'))}"] if low >= 0 else []
        fixes.append(f"binarise them with {option('threshold', middle)}")
        raise BoltzbookError(f"{seen}, not from 0 to 1: {' or '.join(fixes)}")
