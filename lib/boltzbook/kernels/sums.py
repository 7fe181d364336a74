"""Binary states times a matrix, on a CPU, as sums of the matrix's rows.

`add_rows` adds one row for each unit that is on, and suits sparse states. `look_up` adds one
ready-made sum for each eight units, and suits a small matrix that many rows meet, such as filters.
"""

import numpy as np
import torch
from torch import Tensor

_CACHED = 210_000  # weights that stay in a core's own cache
_BLOCK = 128  # columns of a larger matrix that are summed at a time
_ONE_BAG = torch.zeros(1, dtype=torch.long, device="cpu")
_BIT_VALUES = (1 << np.arange(8)).astype(np.uint8)
_BITS = torch.from_numpy(np.arange(256)[:, None] & _BIT_VALUES > 0).float()  # of each byte


def is_one_block(matrix: Tensor) -> bool:
    """Whether `blocks` leaves the matrix whole."""
    return matrix.numel() <= _CACHED or matrix.shape[1] <= _BLOCK


def blocks(matrix: Tensor) -> list[Tensor]:
    """The matrix as contiguous blocks of columns, each of which stays in cache."""
    whole = matrix.numpy()  # NumPy copies a transposed matrix sooner
    step = whole.shape[1] if is_one_block(matrix) else _BLOCK
    parts = (whole[:, first : first + step] for first in range(0, whole.shape[1], step))
    return [torch.from_numpy(np.ascontiguousarray(part)) for part in parts]


def add_rows(x: np.ndarray, ones: int, matrix: list[Tensor]) -> Tensor:
    """x @ matrix, for bool states with this many ones and a matrix in `blocks`."""
    width = x.shape[1]
    flat = _flatten(x)
    if flat.size / 64 < ones <= flat.size / 10:
        # At up to a tenth ones NumPy takes a branching loop, four times slower: pad past that.
        flat = np.concatenate([flat, np.ones(flat.size // 8 - ones + 1, dtype=bool)])
    places: np.ndarray = flat.nonzero()[0][:ones].astype(np.int32 if x.size < 2**31 else np.int64)
    starts = places.searchsorted(np.arange(0, x.size, width, dtype=places.dtype))
    places -= places // width * width
    columns, bags = torch.from_numpy(places), torch.from_numpy(starts.astype(places.dtype))
    parts = [torch.embedding_bag(block, columns, bags)[0] for block in matrix]
    return parts[0] if len(parts) == 1 else torch.cat(parts, dim=1)


def add_lone_row(x: np.ndarray, matrix: Tensor) -> Tensor:
    """x[None] @ matrix, for one row of bool states and a contiguous matrix."""
    return torch.embedding_bag(matrix, torch.from_numpy(x.nonzero()[0]), _ONE_BAG)[0]


def table(matrix: Tensor) -> Tensor:
    """For each eight rows of the matrix, the sums of all their 256 subsets."""
    padded = torch.nn.functional.pad(matrix, (0, 0, 0, -len(matrix) % 8))
    return (_BITS @ padded.reshape(-1, 8, matrix.shape[1])).flatten(0, 1)


def look_up(x: np.ndarray, matrix: Tensor) -> Tensor:
    """x @ matrix, for bool states and a matrix's `table`."""
    subsets = np.packbits(_in_eights(x, axis=1).reshape(-1), bitorder="little").reshape(len(x), -1)
    entries = subsets + np.arange(0, len(matrix), 256, dtype=np.int32)
    return torch.nn.functional.embedding_bag(torch.from_numpy(entries), matrix, mode="sum")


def _flatten(x: np.ndarray) -> np.ndarray:
    """x.reshape(-1). Large transposed states are turned round as bits, an eighth of the bytes."""
    if x.flags.c_contiguous or not x.flags.f_contiguous or x.size < 100_000:
        return x.reshape(-1)
    rows, width = x.shape
    eights = _in_eights(x.T, axis=0).view(np.uint8).reshape(-1, 8, rows)
    packed = np.ascontiguousarray(np.einsum("gbr,b->gr", eights, _BIT_VALUES).T)
    return np.unpackbits(packed, axis=1, count=width, bitorder="little").view(bool).reshape(-1)


def _in_eights(x: np.ndarray, axis: int) -> np.ndarray:
    """x, with zeros added to make this axis a multiple of eight."""
    extra = -x.shape[axis] % 8
    return np.pad(x, [(0, extra * (a == axis)) for a in (0, 1)]) if extra else x
