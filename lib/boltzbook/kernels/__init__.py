"""The few tuned primitives. Each gives what its one-line torch form gives, sooner.

Throughout the library, binary states are bool tensors and means are floating point.
"""

import numpy as np

from boltzbook.kernels.fixed_point import settle
from boltzbook.kernels.patches import cut_patches, paste_patches, patch_index
from boltzbook.kernels.products import as_float, fixed_weights, product
from boltzbook.kernels.random import Rng
from boltzbook.kernels.softplus import softplus_gain

__all__ = [
    "Rng",
    "as_float",
    "cut_patches",
    "fixed_weights",
    "paste_patches",
    "patch_index",
    "product",
    "settle",
    "softplus_gain",
]

# Until a large block has once been freed, glibc hands temporaries of a few megabytes back to the
# system, and every update pays for their pages again. This one is never touched, so costs nothing.
np.empty(31 << 20, np.uint8)
