"""Columns that are not data, such as labels and row numbers: found, and left out on request.

A suspect column is never dropped on a guess, and never trained on without being asked about.
"""

import math
import re
from collections.abc import Sequence

import numpy as np

from boltzbook.data.readers.raw import option
from boltzbook.errors import BoltzbookError

_SUSPECT_NAME = re.compile(r"|unnamed: \d+|id|index|(label|target|class)(e?s)?|digit|category")
_USUAL_SIDES = (16, 28, 32, 64)


def kept_columns(width: int, drop: Sequence[int | str], names: Sequence[str] = ()) -> list[int]:
    """The positions that remain without `drop`, which holds names or positions."""
    dropped = set()
    for column in drop:
        if isinstance(column, str) and column in names:
            dropped.add(names.index(column))
        elif not isinstance(column, str) and -width <= column < width:
            dropped.add(column % width)
        else:
            raise BoltzbookError(
                f"it has no column {column!r}: give a column's name, "
                f"or its position from 0 to {width - 1} (-1 is the last)"
            )
    return [at for at in range(width) if at not in dropped]


def check_names(names: Sequence[str]) -> None:
    """Refuse columns that are named as labels are, or unlike the rest, as in y, x0, x1, x2."""
    stems = [re.sub(r"\d+", "0", name) for name in names]
    inner = set(stems[1:-1])
    numbered = len(names) > 3 and len(inner) == 1
    suspects = [
        at
        for at, name in enumerate(names)
        if _SUSPECT_NAME.fullmatch(name.lower()) or (numbered and stems[at] not in inner)
    ]
    if suspects:
        columns = [at if re.fullmatch(r"[-\d]*", names[at]) else names[at] for at in suspects]
        raise _refusal(columns, "by name")


def check_values(rows: np.ndarray) -> None:
    """Refuse a first or last column, or a lone one, that holds another kind of value."""
    width = rows.shape[1]
    if width < 3:
        return
    tops = rows.max(axis=0).astype(float)
    beyond = np.flatnonzero(tops > 1)
    if 0 < len(beyond) <= min(2, width // 3):
        if all((rows[:, at] % 1 == 0).all() for at in beyond):
            raise _refusal(beyond.tolist(), f"with whole numbers up to {tops.max():g}")
    elif len(beyond):
        # Among values such as 0 to 255, labels count 0, 1, 2, ... to a top of their own.
        counters = [at for at in (0, width - 1) if _counts(rows[:, at], tops[1:-1].max())]
        if counters:
            raise _refusal(counters, "counting in steps of one")
    side = math.isqrt(width - 1)
    if side * side == width - 1 and (side in _USUAL_SIDES or (len(beyond) and side >= 8)):
        raise BoltzbookError(
            f"its {width} columns are one more than a {side}x{side} image has, so the first or the "
            f"last may be a label: leave it out with {option('drop_columns', [0])} or "
            f"{option('drop_columns', [-1])}, or keep all with {option('drop_columns', [])}"
        )


def _counts(column: np.ndarray, others_top: float) -> bool:
    levels = np.unique(column).astype(float)
    consecutive = len(levels) > 2 and levels[0] in (0, 1) and (np.diff(levels) == 1).all()
    return bool(consecutive and levels[-1] != others_top)


def _refusal(columns: Sequence[int | str], evidence: str) -> BoltzbookError:
    listing = " and ".join(f"column {column!r}" for column in columns[:5])
    return BoltzbookError(
        f"{listing} may hold labels or an index, not data ({evidence}): leave out with "
        f"{option('drop_columns', list(columns[:5]))}, or keep with {option('drop_columns', [])}"
    )
