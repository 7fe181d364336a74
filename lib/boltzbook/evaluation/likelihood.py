"""log Z and the log-likelihood, exactly where that is affordable and by AIS elsewhere."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any

import torch
from torch import Tensor
from torch.special import entr

from boltzbook.data.rows import as_rows, base_rates
from boltzbook.errors import BoltzbookError, require_choice, require_count
from boltzbook.evaluation import exact
from boltzbook.evaluation.ais import AGREEMENT, ais, schedule
from boltzbook.evaluation.estimate import Estimate
from boltzbook.kernels import Rng, as_float, fixed_weights
from boltzbook.models import DBM, DRBN, Model, States
from boltzbook.sampling import mean_field
from boltzbook.sampling.inference import CHUNK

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
    rng = Rng(seed, model.device)
    for n in (steps,) if steps else LADDER if reverse else LADDER[-1:]:
        z = ais(model, rows, chains, schedule(n, spacing), reverse, rng)
        if z.settled and z.high - z.low <= AGREEMENT:
            break
    return z


def log_likelihood(
    model: Model, x: Any, *, log_z: Estimate | float | None = None, seed: int = 0, **options: Any
) -> Estimate:
    """The mean of log p(v) over the binary rows `x`, in nats.

    For a DBM too large to enumerate this is the variational bound, and `is_bound` says so. log Z
    is `log_z`, or else comes from `log_partition` with these options, `steps=None` and `data=x`.
    """
    model = _with_energy(model)
    rows = as_rows(x, model.sizes[0], binary=True)
    if log_z is None:
        options = {"steps": None, "data": rows} | options
        log_z = log_partition(model, seed=seed, **options)
    elif options:
        raise BoltzbookError(f"log_z is given, so {', '.join(options)} would have no effect")
    z = _as_estimate(log_z)
    budget = exact.LIMIT if options.get("method") == "exact" else exact.QUICK
    small = exact.marginal_cost(model, len(rows)) <= budget
    if model.depth > 1 and small:
        total = float(exact.exact_log_marginal(model, rows).sum())
    else:
        with fixed_weights(uses=len(rows) // CHUNK):
            total = sum(_log_marginal(model, v.to(model.device)) for v in rows.split(CHUNK))
    mean = total / len(rows)
    return replace(
        z,
        value=mean - z.value,
        low=mean - z.high,
        high=mean - z.low,
        reverse_value=None if z.reverse_value is None else mean - z.reverse_value,
        is_bound=model.depth > 1 and not small,
    )


def variational_bound(model: DBM, mu: States) -> Tensor:
    """-E(v, mu) + H(mu), (N,), with v = mu[0]: at most log p(v) + log Z. Cho et al., Eq. 4."""
    hidden = [as_float(m, model.dtype) for m in mu[1:]]
    entropy = sum((entr(m) + entr(1 - m)).sum(1) for m in hidden)
    return entropy - model.energy(mu)


def independent_pixels(train: Any, test: Any) -> float:
    """The mean log-likelihood of `test` under pixels that are each on as often as in `train`."""
    p = base_rates(as_rows(train))
    rows = as_rows(test, len(p), binary=True)
    on = rows.sum(0, dtype=torch.float64) / len(rows)
    return float(on @ p.log() + (1 - on) @ (1 - p).log())


def _as_estimate(log_z: Estimate | float) -> Estimate:
    if isinstance(log_z, Estimate):
        return log_z
    if not (isinstance(log_z, Real) and math.isfinite(log_z)):
        raise BoltzbookError(f"log_z must be a number or come from log_partition, not {log_z!r}")
    return Estimate(float(log_z), float(log_z), float(log_z), "given", settled=False)


def _log_marginal(model: DBM, v: Tensor) -> float:
    """The sum over rows of log p*(v), or of its bound."""
    if model.depth == 1:
        return -float(model.free_energy(v).double().sum())
    return float(variational_bound(model, mean_field(model, v)).double().sum())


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
