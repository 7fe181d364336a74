"""The sum at the heart of annealed importance sampling."""

import torch
from torch import Tensor


def softplus_gain(new: Tensor, old: Tensor) -> Tensor:
    """Row sums of softplus(new) - softplus(old), with one logarithm for every two units' worth.

    softplus(a) = max(a, 0) - log sigmoid(|a|). The ratio of two such sigmoids lies between 1/2
    and 2, so nothing overflows however far apart the inputs are.
    """
    ratio = old.abs().sigmoid_().div_(new.abs().sigmoid_())
    half = ratio.shape[1] // 2
    logs = (ratio[:, :half] * ratio[:, half : 2 * half]).log_().sum(1)
    if ratio.shape[1] % 2:
        logs += ratio[:, -1].log()
    return logs + torch.relu(new).sub_(torch.relu(old)).sum(1)
