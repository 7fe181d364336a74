"""Binary states times a matrix that is rounded to 16 bits, by the processor's products of bytes.

Each weight is rounded up or down at random, by a fixed table, so that the errors of even equal
weights cancel and never add up. They move the energy of a full-size model by about 0.01 nats.
"""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

#: Elsewhere, torch's product of bytes is a slow loop or takes only signed ones.
AVAILABLE = torch.__version__ >= "2.13" and torch.cpu._is_vnni_supported()
LARGEST = 8.0  # a matrix with a larger weight would be rounded too coarsely
_BASE = 255  # a weight is (_BASE * high + low) steps, with both digits from -127 to 127
_STEPS = 127 * _BASE
WIDEST = 2**31 // (_STEPS + 127)  # units whose sum fits in 32 bits

#: The high digits, the low digits and the size of a step.
Digits = tuple[Tensor, Tensor, float]


def digits(matrix: Tensor) -> Digits | None:
    """The rounded matrix, or None if it has a weight beyond `LARGEST`."""
    largest = float(torch.stack(matrix.aminmax()).abs().max())
    if not largest <= LARGEST:
        return None
    step = max(largest, 1e-20) / _STEPS
    steps = torch.add(_dither(matrix.shape), matrix, alpha=1 / step).floor_()
    high = steps.mul(1 / _BASE).round_()
    return high.to(torch.int8), steps.sub_(high, alpha=_BASE).to(torch.int8), step


def multiply(x: Tensor, stacked: Tensor, step: float, bias: Tensor | None) -> Tensor:
    """x @ matrix + bias, for bool states and the matrix's high digits above its low ones."""
    x = x.view(torch.uint8)
    steps = torch._int_mm(torch.cat([x * _BASE, x], dim=1), stacked)
    return steps * step if bias is None else torch.add(bias, steps, alpha=step)


@lru_cache(maxsize=8)
def _dither(shape: tuple[int, ...]) -> Tensor:
    """Evenly spread in (0, 1), and far enough from the ends for float32 to keep them apart."""
    values = np.random.default_rng(0).integers(128, size=shape, dtype=np.uint8)
    return (torch.from_numpy(values) + 0.5) / 128
