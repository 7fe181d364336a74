"""The sum at the heart of annealed importance sampling."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus


def softplus_gain(new: Tensor, old: Tensor) -> Tensor:
    """Row sums of softplus(new) - softplus(old).

    As softplus(a) = -log sigmoid(-a), one logarithm serves for both, unless a sigmoid underflows.
    """
    if new.is_cpu and not (new.requires_grad or old.requires_grad):
        ratio = old.neg().sigmoid_().div_(new.neg().sigmoid_()).numpy()
        with np.errstate(divide="ignore", invalid="ignore"):
            gain = torch.from_numpy(np.log(ratio, out=ratio)).sum(1)
        if np.isfinite(gain.numpy()).all():
            return gain
    return (softplus(new) - softplus(old)).sum(1)
