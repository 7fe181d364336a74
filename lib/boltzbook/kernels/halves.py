"""Binary states times a matrix, by a GPU's tensor cores.

States are exact in bfloat16. A weight is the sum of two bfloat16 numbers, which keeps its first 16
bits, and the products are added up in float32.
"""

from functools import cache

import torch
from torch import Tensor

_SMALL = 100_000_000  # multiplications, below which float32 is as fast


def suit(x: Tensor, matrix: Tensor) -> bool:
    """Whether this product, on CUDA, is one for `multiply`."""
    plain = x.dtype == torch.bool and matrix.dtype == torch.float32 and not matrix.requires_grad
    return plain and len(x) * matrix.numel() > _SMALL and _has_bfloat16(matrix.device)


def split(matrix: Tensor) -> Tensor:
    """The matrix's leading halves above what they leave over."""
    high = matrix.bfloat16()
    low = (matrix - high).bfloat16()
    return torch.cat([high, low]) if matrix.is_contiguous() else torch.cat([high.T, low.T], 1).T


def multiply(x: Tensor, stacked: Tensor) -> Tensor:
    """x @ matrix, for bool states and a `split` matrix."""
    twice = x[:, None].expand(-1, 2, -1).to(torch.bfloat16, memory_format=torch.contiguous_format)
    return torch.mm(twice.view(len(x), -1), stacked, out_dtype=torch.float32)


@cache
def _has_bfloat16(device: torch.device) -> bool:
    return torch.cuda.get_device_capability(device) >= (8, 0)
