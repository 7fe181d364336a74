"""States times weights, by whichever of three routes is fastest.

Small products, autograd, float64 and GPUs use torch's own. Large ones on a CPU use oneDNN, which
ships inside torch and has full-width kernels for every make of x86 processor. Binary states with
few ones need no multiplication at all: the product is a sum of rows of the weights.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

_ONEDNN = torch.backends.mkldnn.is_available()
_SMALL = 2_000_000  # multiplications, below which the cost of a call outweighs any saving
_CACHED = 150_000  # weights that stay in a core's own cache
_BLOCK = 128  # columns of a larger matrix that are summed at a time
# Measured costs, in units of one row of a dense product:
_SUMMED_ROW = 3.2  # a row of all ones, by summing
_COPY, _TRANSPOSED_COPY = 12, 45  # cutting the weights into blocks


@dataclass
class _Scope:
    uses: int
    blocks: dict[tuple, tuple[Tensor, list[Tensor]]] = field(default_factory=dict)


_scope: ContextVar[_Scope | None] = ContextVar("fixed_weights", default=None)


@contextmanager
def fixed_weights(uses: int) -> Iterator[None]:
    """Promise that no weights change inside this block, and that each serves about `uses` times.

    Their rearranged copies are then made once. Outside such a block nothing is remembered.
    """
    token = _scope.set(_Scope(max(uses, 1)))
    try:
        yield
    finally:
        _scope.reset(token)


def as_float(x: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """`x.to(dtype)`; torch converts bytes several times faster than bools."""
    return (x.view(torch.uint8) if x.dtype == torch.bool else x).to(dtype)


def product(x: Tensor, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
    """x @ matrix + bias, for (N, n) states or means, an (n, m) matrix and an (m,) bias."""
    tuned = (
        len(x) * matrix.numel() > _SMALL
        and len(x) > 2
        and matrix.is_cpu
        and matrix.dtype == torch.float32
        and not (matrix.requires_grad or x.requires_grad)
        and not (bias is not None and bias.requires_grad)
    )
    if tuned and x.dtype == torch.bool and (sums := _sum_rows(x, matrix)) is not None:
        return sums if bias is None else sums.add_(bias)
    x = as_float(x, matrix.dtype)
    if tuned and _ONEDNN and (matrix.is_contiguous() or matrix.T.is_contiguous()):
        bias = None if bias is None else bias.contiguous()
        return torch.ops.mkldnn._linear_pointwise(x, matrix.T, bias, "none", [], "")
    return x @ matrix if bias is None else torch.addmm(bias, x, matrix)


def _sum_rows(x: Tensor, matrix: Tensor) -> Tensor | None:
    """x @ matrix as sums of rows, or None if x has too many ones for that to pay."""
    scope = _scope.get() or _Scope(uses=1)
    rows, width = x.shape
    ones = np.count_nonzero(x.numpy())
    whole = matrix.is_contiguous() and matrix.numel() <= _CACHED
    copy = 0 if whole else _COPY if matrix.is_contiguous() else _TRANSPOSED_COPY
    if _SUMMED_ROW * ones / width + copy / scope.uses > rows:
        return None
    key = (matrix.data_ptr(), matrix.shape, matrix.stride())
    if key not in scope.blocks:  # keeping the matrix keeps its address from being reused
        parts = [matrix] if matrix.numel() <= _CACHED else matrix.split(_BLOCK, dim=1)
        scope.blocks[key] = matrix, [part.contiguous() for part in parts]
    columns, starts = _find_ones(x, ones)
    sums = [torch.embedding_bag(block, columns, starts)[0] for block in scope.blocks[key][1]]
    return sums[0] if len(sums) == 1 else torch.cat(sums, dim=1)


def _find_ones(x: Tensor, ones: int) -> tuple[Tensor, Tensor]:
    """The column of every one, row after row, and where each row starts in that list."""
    rows, width = x.shape
    flat = x.numpy().reshape(-1)
    if flat.size / 64 < ones <= flat.size / 10:
        # At up to a tenth ones NumPy takes a branching loop, four times slower: pad past that.
        flat = np.concatenate([flat, np.ones(flat.size // 8 - ones + 1, dtype=bool)])
    places = np.flatnonzero(flat)[:ones]
    starts = places.searchsorted(np.arange(0, rows * width, width))
    places -= places // width * width
    return torch.from_numpy(places), torch.from_numpy(starts)
