"""States times weights, by whichever route is fastest.

Small products, autograd, float64, GPUs and processors other than x86 use torch's own. Large ones
use oneDNN, which ships inside torch and has full-width kernels for every make of x86. Binary
states often need no multiplication at all: see `sums`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from boltzbook.kernels import sums

T = TypeVar("T")

_TUNED = torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()
_SMALL = 2_000_000  # multiplications, below which the cost of a call outweighs any saving
TABLED = 12_000  # weights whose table of sums, 32 times their size, stays in cache
_PACK = 16  # uses that repay putting a matrix in oneDNN's own order
# Measured costs, in units of one row of a dense product:
_SUMMED_ROW = 2.8  # a row of all ones, by summing
_FIND = 45  # finding a row's ones, times the matrix's columns
_COPY, _TRANSPOSED_COPY = 12, 35  # cutting the weights into blocks
_TABLE = 2000  # making a table of sums


@dataclass
class _Scope:
    uses: int
    copies: dict[tuple, tuple] = field(default_factory=dict)

    def once(self, rearrange: Callable[[Tensor], T], matrix: Tensor) -> T:
        key = (rearrange, matrix.data_ptr(), matrix.shape, matrix.stride())
        if key not in self.copies:  # keeping the matrix keeps its address from being reused
            self.copies[key] = matrix, rearrange(matrix)
        return self.copies[key][1]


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
    rows = x.shape[0]
    tuned = (
        rows * matrix.numel() > _SMALL
        and _TUNED
        and matrix.is_cpu
        and matrix.dtype == torch.float32
        and not (matrix.requires_grad or x.requires_grad)
        and not (bias is not None and bias.requires_grad)
    )
    if tuned and x.dtype == torch.bool and (a := _by_summing(x.numpy(), matrix)) is not None:
        return a if bias is None else a.add_(bias)
    x = as_float(x, matrix.dtype)
    if tuned and rows > 2 and (matrix.is_contiguous() or matrix.T.is_contiguous()):
        bias = None if bias is None else bias.contiguous()
        scope = _scope.get()
        weights = scope.once(_pack, matrix) if scope and scope.uses >= _PACK else matrix.T
        return torch.ops.mkldnn._linear_pointwise(x, weights, bias, "none", [], "")
    return x @ matrix if bias is None else torch.addmm(bias, x, matrix)


def _pack(matrix: Tensor) -> Tensor:
    """The matrix in the order in which oneDNN reads it."""
    return torch.ops.mkldnn._reorder_linear_weight(matrix.T, 128)


def _by_summing(x: np.ndarray, matrix: Tensor) -> Tensor | None:
    """x @ matrix without multiplying, or None where that would not pay."""
    scope = _scope.get() or _Scope(uses=1)
    rows, width = x.shape
    if matrix.numel() <= TABLED and rows * scope.uses >= _TABLE:
        return sums.look_up(x, scope.once(sums.table, matrix))
    ones = np.count_nonzero(x)
    copy = _COPY * (not sums.is_one_block(matrix)) if matrix.is_contiguous() else _TRANSPOSED_COPY
    if _SUMMED_ROW * ones / width + _FIND * rows / matrix.shape[1] + copy / scope.uses > rows:
        return None
    return sums.add_rows(x, ones, scope.once(sums.blocks, matrix))
