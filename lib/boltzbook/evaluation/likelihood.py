"""log Z and the log-likelihood, exactly where that is affordable and by AIS elsewhere."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any

import torch
from torch import Tensor

from boltzbook.data.rows import as_rows, base_rates
from boltzbook.errors import BoltzbookError, require_choice, require_count
from boltzbook.evaluation import exact
from boltzbook.evaluation.ais import AGREEMENT, ais, base_biases, schedule, with_mode
from boltzbook.evaluation.estimate import Estimate
from boltzbook.evaluation.marginal import mean_log_marginal
from boltzbook.evaluation.reverse import reverse_from
from boltzbook.kernels import Rng
from boltzbook.models import DBM, DRBN, Model
from boltzbook.sampling.modes import STRAY, Mode, heaviest_mode

#: With `steps=None`, AIS tries each of these until its two passes agree closely.
LADDER = (2_000, 8_000, 24_000)


def log_partition(
    model: Model,
    method: str = "auto",
    *,
    chains: int = 128,
    steps: int | None = 20_000,
    seed: int = 0,
    data: Any = None,
    reverse: bool = True,
    spacing: str = "late",
) -> Estimate:
    """log Z, by `method` "exact" or "ais"; "auto" is exact where that takes about a second.

    `data` sets the base rates that AIS starts from, and where its reverse chains begin; without
    it, a Gibbs run from noise does. `steps=None` anneals for longer and longer, up to `LADDER`'s
    end, until the two passes agree. `spacing="even"` spaces the temperatures as Cho et al. do.
    `reverse=False` leaves out both checks: the reverse pass, and the search for a missed mode.
    """
    model = _with_energy(model)
    require_choice("method", method, ("auto", "exact", "ais"))
    require_choice("spacing", spacing, ("late", "even"))
    require_count("chains", chains, least=2)
    require_count("steps", 1 if steps is None else steps)
    rows = None if data is None else as_rows(data, model.sizes[0])
    if method == "exact" or (method == "auto" and exact.partition_cost(model) <= exact.QUICK):
        value = exact.exact_log_partition(model)
        return Estimate(value, value, value, "exact", settled=True, reverse_value=value)
    rng, mode = Rng(seed, model.device), _search(model, rows, seed) if reverse else None
    for n in (steps,) if steps else LADDER if reverse else LADDER[-1:]:
        z = ais(model, rows, chains, schedule(n, spacing), reverse, rng)
        z = with_mode(model, z, mode, chains, rng) if mode else z
        if (z.settled and z.high - z.low <= AGREEMENT) or z.missed > STRAY:
            break
    return z


def log_likelihood(
    model: Model,
    x: Any,
    *,
    log_z: Estimate | float | None = None,
    draws: int = 0,
    seed: int = 0,
    **options: Any,
) -> Estimate:
    """The mean of log p(v) over the binary rows `x`, in nats.

    For a DBM too large to enumerate this is a lower bound, and `bound` says which: the variational
    one, or with `draws` the tighter one by importance sampling. log Z is `log_z`, or else comes
    from `log_partition` with these options, `steps=None` and `data=x`.
    """
    model = _with_energy(model)
    rows = as_rows(x, model.sizes[0], binary=True)
    require_count("draws", draws, least=0)
    if log_z is None:
        options = {"steps": None, "data": rows} | options
        log_z = log_partition(model, seed=seed, **options)
    elif options:
        raise BoltzbookError(f"log_z is given, so {', '.join(options)} would have no effect")
    z = _as_estimate(log_z)
    budget = exact.LIMIT if options.get("method") == "exact" else exact.QUICK
    small = exact.marginal_cost(model, len(rows)) <= budget
    if model.depth > 1 and small:
        mean = float(exact.exact_log_marginal(model, rows).mean())
    else:
        mean = mean_log_marginal(model, rows, draws, Rng(seed, model.device, stream=(4,)))
    is_bound = model.depth > 1 and not small
    return replace(
        z,
        value=mean - z.value,
        low=mean - z.high,
        high=mean - z.low,
        reverse_value=None if z.reverse_value is None else mean - z.reverse_value,
        is_bound=is_bound,
        bound=("importance-sampled" if draws else "variational") if is_bound else None,
    )


def raise_likelihood(
    model: Model,
    x: Any,
    *,
    images: int = 50,
    chains: int = 8,
    steps: int = 16_000,
    draws: int = 0,
    data: Any = None,
    seed: int = 0,
) -> Estimate:
    """The mean of log p(v) over the binary rows `x` by RAISE, which tends to fall short of it.

    `chains` anneal back from each of `images` rows, picked at random, and the mean of their log Z
    serves for all rows. `data`, by default `x`, sets the base rates. `draws` is `log_likelihood`'s.
    If a search finds a mode that outweighs that log Z, the result is by AIS from there instead.
    """
    model = _with_energy(model)
    rows = as_rows(x, model.sizes[0], binary=True)
    require_count("images", images, least=2)
    require_count("chains", chains)
    require_count("steps", steps)
    require_count("draws", draws, least=0)
    rng = Rng(seed, model.device)
    base = base_biases(model, rows if data is None else as_rows(data, model.sizes[0]))
    order = rng.permutation(len(rows)).to(rows.device)
    picked = rows[order[torch.arange(images, device=rows.device) % len(rows)]].to(model.device)
    log_z = reverse_from(model, base, picked, chains, schedule(steps, "late"), rng)[1]
    value, error = float(log_z.mean()), 3 * float(log_z.std()) / math.sqrt(images)
    z = Estimate(value, value - error, value + error, "raise", settled=False, steps=steps)
    z = with_mode(model, z, _search(model, rows, seed), images, rng)
    return log_likelihood(model, rows, log_z=z, draws=draws, seed=seed)


def independent_pixels(train: Any, test: Any) -> float:
    """The mean log-likelihood of `test` under pixels that are each on as often as in `train`."""
    p = base_rates(as_rows(train))
    rows = as_rows(test, len(p), binary=True)
    on = rows.sum(0, dtype=torch.float64) / len(rows)
    return float(on @ p.log() + (1 - on) @ (1 - p).log())


def _search(model: DBM, rows: Tensor | None, seed: int) -> Mode:
    return heaviest_mode(model, rows, Rng(seed, model.device, stream=(5,)))


def _as_estimate(log_z: Estimate | float) -> Estimate:
    if isinstance(log_z, Estimate):
        return log_z
    if not (isinstance(log_z, Real) and math.isfinite(log_z)):
        raise BoltzbookError(f"log_z must be a number or come from log_partition, not {log_z!r}")
    return Estimate(float(log_z), float(log_z), float(log_z), "given", settled=False)


def _with_energy(model: Model) -> DBM:
    if isinstance(model, DBM):
        return model
    if isinstance(model, DRBN):
        why = "a DRBN is a Markov chain through separate RBMs and has no joint energy"
    else:
        why = "only an RBM or a DBM has one energy for all its layers"
    raise BoltzbookError(
        f"{model} has no log Z or likelihood to estimate: {why}. Judge its samples with "
        "boltzbook.evaluation.quality.sample_quality, or its features with "
        "boltzbook.evaluation.probes.few_label_errors"
    )
