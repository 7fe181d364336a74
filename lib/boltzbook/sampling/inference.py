"""What users ask of a trained model: samples, completions and features."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from boltzbook.data.rows import as_array, as_rows, flatten
from boltzbook.errors import BoltzbookError, require_count
from boltzbook.kernels import Rng, fixed_weights
from boltzbook.models import DBM, DBN, Model, Stack
from boltzbook.sampling.gibbs import gibbs, noise, start
from boltzbook.sampling.mean_field import mean_field

CHUNK = 512  # rows at a time: enough to fill the processor, few enough to stay in its cache


def sample(model: Model, n: int = 100, *, steps: int = 1000, seed: int = 0) -> Tensor:
    """(n, D) visible probabilities, after n independent chains have run `steps` from noise."""
    require_count("n", n)
    require_count("steps", steps)
    rng = Rng(seed, model.device)
    counts = [min(CHUNK, n - done) for done in range(0, n, CHUNK)]
    return torch.cat([gibbs(model, noise(model, k, rng), rng, steps).means[0] for k in counts])


def inpaint(model: Model, x: Any, known: Any, *, steps: int = 200, seed: int = 0) -> Tensor:
    """(N, D): `x` where the mask `known` is true, and elsewhere the probabilities of one sample.

    `known` is one mask for all rows or one for each. What `x` holds elsewhere is ignored, and may
    be NaN.
    """
    require_count("steps", steps)
    if isinstance(model, DBN) and model.depth > 1:
        raise BoltzbookError("a DBN's chain never looks at the image; inpaint with a DBM or a DRBN")
    D, rng = model.sizes[0], Rng(seed, model.device)
    x, known = _masked(x, known, D)
    x, known = x.to(model.device), known.to(model.device)
    completed = []
    for rows, held in zip(x.split(CHUNK), known.split(CHUNK), strict=True):
        v = rng.bernoulli(rows)  # the unknown pixels start off
        chains = gibbs(model, start(model, v, rng), rng, steps, clamp={0: (held, v)})
        completed.append(torch.where(held, rows.to(model.dtype), chains.means[0]))
    return torch.cat(completed)


def features(model: Model, x: Any, *, sweeps: int = 30) -> list[Tensor]:
    """The means of each hidden layer, (N, n_l): by mean field in a DBM, else by an upward pass."""
    require_count("sweeps", sweeps, least=0)
    rows = as_rows(x, model.sizes[0])
    out = [
        torch.empty(len(rows), n, dtype=model.dtype, device=model.device) for n in model.sizes[1:]
    ]
    with fixed_weights(uses=len(rows) // CHUNK):
        for first in range(0, len(rows), CHUNK):
            v = rows[first : first + CHUNK].to(model.device)
            assert isinstance(model, DBM | Stack)
            means = mean_field(model, v, sweeps) if isinstance(model, DBM) else model.encode(v)
            for layer, mean in zip(out, means[1:], strict=True):
                layer[first : first + CHUNK] = mean
    return out


def _masked(x: Any, known: Any, width: int) -> tuple[Tensor, Tensor]:
    """Rows of `x` with the unknown pixels zeroed, and a mask of the same shape."""
    pixels, mask = flatten(x, width), as_array(known)
    one_each = mask.size == pixels.size and mask.shape[:1] == pixels.shape[:1]
    if not (mask.size == width or one_each) or not np.isin(mask, (0, 1)).all():
        raise BoltzbookError(
            f"known must be a boolean mask of {width} pixels, or one for each of the "
            f"{len(pixels)} rows, not {mask.dtype} of shape {mask.shape}"
        )
    mask = np.broadcast_to(mask.reshape(-1, width), pixels.shape).astype(bool)
    return as_rows(np.where(mask, pixels, 0)), torch.from_numpy(mask)
