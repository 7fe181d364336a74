"""Numbers for how real, how varied and how new a model's samples are."""

from typing import Any

import torch
from torch import Tensor

from boltzbook.data.rows import as_rows
from boltzbook.errors import BoltzbookError
from boltzbook.kernels import as_float

NEIGHBOURS = 3


def distances(a: Any, b: Any) -> Tensor:
    """The number of pixels that differ between each pair of images, once cut at one half."""
    x = _binary(a)
    y = _binary(b, x.shape[1])
    return x.sum(1)[:, None] + y.sum(1) - 2 * x @ y.T


def nearest(images: Any, pool: Any) -> tuple[Tensor, Tensor]:
    """For each image, its distance to the nearest image in `pool`, and that image's row."""
    others = _binary(pool).bool()
    found = [distances(part, others).min(1) for part in _binary(images).split(256)]
    return torch.cat([f.values for f in found]), torch.cat([f.indices for f in found])


def sample_quality(samples: Any, held_out: Any, train: Any) -> dict[str, float]:
    """Precision and recall (Kynkaanniemi et al., 2019), and the mean distance to `train`.

    An image is covered by a set if it is as close to some member as that member's third nearest
    neighbour is. Precision is the share of samples covered by the held-out images; recall the
    share of those covered by the samples. Both depend on the sets' sizes, so compare them with
    the same call on real images in place of samples. Samples much nearer to the training images
    than real held-out images are have been copied.
    """
    across = distances(samples, held_out)
    if min(across.shape) <= NEIGHBOURS:
        raise BoltzbookError(f"sample quality needs more than {NEIGHBOURS} images of each kind")
    return {
        "precision": float((across <= _reach(held_out)).any(1).double().mean()),
        "recall": float((across <= _reach(samples)[:, None]).any(0).double().mean()),
        "nearest_train_pixels": float(nearest(samples, train)[0].mean()),
    }


def _reach(images: Any) -> Tensor:
    return distances(images, images).kthvalue(NEIGHBOURS + 1, dim=1).values


def _binary(x: Any, width: int | None = None) -> Tensor:
    rows = as_rows(x, width).cpu()
    return as_float(rows > 0.5 if rows.is_floating_point() else rows)
