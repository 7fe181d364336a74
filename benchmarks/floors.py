"""The least time that a call's arithmetic could take, at this machine's measured rates.

A product costs its multiplications at the best dense rate or, for binary states, its additions at
the rate of summing rows in cache, or twice its multiplications at the rate for bytes, whichever is
least. A draw costs a sigmoid and a random byte. Nothing else counts: not Python, finding the ones,
rounding, moving patches or waiting for memory.
"""

import timeit
from collections.abc import Callable
from functools import cache
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor

from boltzbook.kernels import Rng, fixed_weights, product, rounded
from boltzbook.kernels.products import TABLED
from boltzbook.models import connections


@cache
def rates() -> dict[str, float]:
    """Operations a second, on one thread."""

    def rate(operations: int, call: Callable[[], object]) -> float:
        return operations / min(timeit.repeat(call, number=1, repeat=100))

    x, block, bits = torch.rand(512, 512), torch.rand(512, 128), np.random.SFC64(0)
    rows, a = torch.randint(512, (128, 256)), torch.randn(65536)
    with fixed_weights(uses=100):
        dense = max(rate(512**3, lambda: product(x, x)), rate(512**3, lambda: x @ x))
    bag = torch.nn.functional.embedding_bag
    digits = torch.ones(512, 512, dtype=torch.int8)
    of_bytes = rate(512**3, lambda: torch._int_mm(digits, digits)) if rounded.AVAILABLE else dense
    return {
        "multiply-adds": dense,
        "multiply-adds of bytes": of_bytes,
        "additions of rows": rate(rows.numel() * 128, lambda: bag(rows, block, mode="sum")),
        "draws": rate(len(a), lambda: (a.sigmoid(), bits.random_raw(len(a) // 8))),
    }


def floor(call: Callable[[], object]) -> float:
    """Seconds, from counting the products and draws of one call."""
    speed, bernoulli, seconds = rates(), Rng.bernoulli, []

    def counted_product(x: Tensor, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
        cost = x.numel() / speed["multiply-adds"]
        if x.dtype == torch.bool:
            ones = min(int(x.count_nonzero()), x.numel() / (8 if matrix.numel() <= TABLED else 1))
            by_bytes = 2 * x.numel() / speed["multiply-adds of bytes"]
            cost = min(cost, by_bytes, ones / speed["additions of rows"])
        seconds.append(cost * matrix.shape[1])
        return product(x, matrix, bias)

    def counted_draw(rng: Rng, p: Tensor) -> Tensor:
        seconds.append(p.is_floating_point() * p.numel() / speed["draws"])
        return bernoulli(rng, p)

    with (
        patch.object(connections, "product", counted_product),
        patch.object(Rng, "bernoulli", counted_draw),
    ):
        call()
    return sum(seconds)
