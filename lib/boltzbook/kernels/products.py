"""States times weights, by whichever route is fastest.

Small products, autograd, float64, GPUs and processors other than x86 use torch's own. Large ones
use oneDNN, which ships inside torch and has full-width kernels for every make of x86. Binary
states often need no multiplication at all (see `sums`), or only that of bytes (see `rounded`).
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from boltzbook.kernels import rounded, sums

_TUNED = torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()
_SMALL = 2_000_000  # multiplications, below which the cost of a call outweighs any saving
_LONE = 16  # a lone row counts as this many, since it waits for the whole matrix to be read
TABLED = 12_000  # weights whose table of sums, 32 times their size, stays in cache
_PACK = 16  # uses that repay putting a matrix in oneDNN's own order
# Measured costs, in units of one row of a dense product:
_DENSE_ROW = 1.2  # with converting the states and ordering the matrix
_SUMMED_ROW = 3.5  # a row of all ones, by summing
_FIND = 45  # finding a row's ones, times the matrix's columns
_COPY, _TRANSPOSED_COPY = 12, 35  # cutting the weights into blocks
_TABLE = 2000  # making a table of sums
_ROUNDED_ROW, _ROUNDED_CALL = 0.5, 8  # a product of bytes
_UNROUND = 45  # turning its row into floats, times the matrix's rows
_ROUND = 55  # half of rounding the weights, which serves both directions


@dataclass
class _Scope:
    uses: int
    rounding: bool = False
    copies: dict[tuple, tuple] = field(default_factory=dict)

    def once[T](self, rearrange: Callable[[Tensor], T], matrix: Tensor) -> T:
        key = (rearrange, matrix.data_ptr(), matrix.shape, matrix.stride())
        if key not in self.copies:  # keeping the matrix keeps its address from being reused
            self.copies[key] = matrix, rearrange(matrix)
        return self.copies[key][1]


_scope: ContextVar[_Scope | None] = ContextVar("fixed_weights", default=None)


@contextmanager
def fixed_weights(uses: int, rounding: bool = False) -> Iterator[None]:
    """Promise that no weights change inside this block, and that each serves about `uses` times.

    Their rearranged copies are then made once. Outside such a block nothing is remembered.
    Samplers allow `rounding` of the weights to 16 bits, which Monte Carlo error far outweighs.
    """
    token = _scope.set(_Scope(max(uses, 1), rounding and rounded.AVAILABLE))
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
        (rows if rows != 1 else _LONE) * matrix.numel() > _SMALL
        and _TUNED
        and matrix.is_cpu
        and matrix.dtype == torch.float32
        and not (matrix.requires_grad or x.requires_grad)
        and not (bias is not None and bias.requires_grad)
    )
    if tuned and x.dtype == torch.bool and (a := _binary(x, matrix, bias)) is not None:
        return a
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


def _binary(x: Tensor, matrix: Tensor, bias: Tensor | None) -> Tensor | None:
    """The product by the cheapest route for bool states, or None if that is the dense one."""
    scope = _scope.get() or _Scope(uses=1)
    (rows, width), states = x.shape, x.numpy()
    if matrix.numel() <= TABLED and rows * scope.uses >= _TABLE:
        return _plus(sums.look_up(states, scope.once(sums.table, matrix)), bias)
    if rows == 1 and scope.uses >= _PACK:
        return _plus(sums.add_lone_row(states[0], scope.once(Tensor.contiguous, matrix)), bias)
    ones = int(np.count_nonzero(states))
    copy = _COPY * (not sums.is_one_block(matrix)) if matrix.is_contiguous() else _TRANSPOSED_COPY
    summing = _SUMMED_ROW * ones / width + _FIND * rows / matrix.shape[1] + copy / scope.uses
    dense = _DENSE_ROW * rows
    if scope.rounding and width <= rounded.WIDEST:
        cost = rows * (_ROUNDED_ROW + _UNROUND / width) + _ROUNDED_CALL + _ROUND / scope.uses
        if cost < min(summing, dense) and (stacked := scope.once(_stack_digits, matrix)):
            return rounded.multiply(x, *stacked, bias)
    if summing > dense:
        return None
    return _plus(sums.add_rows(states, ones, scope.once(sums.blocks, matrix)), bias)


def _plus(a: Tensor, bias: Tensor | None) -> Tensor:
    return a if bias is None else a.add_(bias)


def _stack_digits(matrix: Tensor) -> tuple[Tensor, float] | None:
    """High digits above low ones, and their step. A matrix and its transpose round alike."""
    scope, upright = _scope.get(), matrix.is_contiguous()
    assert scope is not None
    if (digits := scope.once(rounded.digits, matrix if upright else matrix.T)) is None:
        return None
    return (torch.cat(digits[:2]) if upright else torch.cat(digits[:2], dim=1).T), digits[2]
