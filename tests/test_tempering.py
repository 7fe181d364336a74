"""CAST and parallel tempering against enumeration, also where Gibbs sampling is stuck."""

import numpy as np
import pytest
import torch
from oracle import DEPTHS, Table, array, assert_close, follows, small_dbm

import boltzbook as bb

HOT = {"temperatures": 6, "hottest": 0.2}


def two_modes():
    """An RBM with 82% of its mass near all-on and the rest near all-off."""
    return bb.RBM.from_arrays([np.full((5, 4), 5.0)], [np.full(5, -10 + 0.3), np.full(4, -12.5)])


def run(sampler, model, start, updates):
    rng = bb.Rng(0)
    for _ in range(updates):
        chains = sampler(model, start, rng)
    assert_close(chains.means[1], model.conditional(chains.states, 1))  # the gradient uses these
    return chains.states


def from_the_lesser_mode(sampler, updates):
    return run(sampler, two_modes(), [torch.zeros(1, n) for n in (5, 4)], updates)


@pytest.mark.parametrize("kind", [bb.CAST, bb.ParallelTempering])
@pytest.mark.parametrize("depth", DEPTHS)
def test_tempering_reaches_the_distribution_from_the_worst_start(depth, kind):
    model = small_dbm(depth)
    table, options = Table(model), {"gamma": 1e-4, "lag": 1} if kind is bb.CAST else {}
    sampler = kind(chains=4000, temperatures=3, hottest=0.2, **options)
    x = run(sampler, model, table.least_likely(1), 30)
    assert len(x[0]) == 4000 and follows(x, table.p())


def test_gibbs_stays_in_the_mode_where_it_began():
    table = Table(two_modes())
    assert table.p() @ table.x[0].mean(1) == pytest.approx(0.82, abs=0.01)
    assert from_the_lesser_mode(bb.PCD(1, 500), 600)[0].float().mean() < 0.02


def test_parallel_tempering_crosses_between_modes():
    x = from_the_lesser_mode(bb.ParallelTempering(chains=500, **HOT), 300)
    assert follows(x, Table(two_modes()).p())


def test_cast_crosses_between_modes_and_its_weights_approach_log_z():
    table, sampler = Table(two_modes()), bb.CAST(chains=500, gamma=5e-4, lag=3, **HOT)
    assert follows(from_the_lesser_mode(sampler, 1200), table.p())
    log_z = [table.log_z(beta) for beta in np.linspace(1, 0.2, 6)]
    assert np.ptp(log_z) > 1
    assert np.ptp(array(sampler.state["log_weights"]) - log_z) < 0.15
    assert follows_evenly(sampler.state["level"], 6)


def follows_evenly(levels, count):
    share = np.bincount(levels.numpy(), minlength=count) / len(levels)
    return (abs(share - 1 / count) < 5 * np.sqrt(1 / count / len(levels))).all()


def test_cast_with_its_default_gamma_comes_close():
    """A large constant gamma leaves no distribution exactly invariant, hence the loose limit."""
    x = from_the_lesser_mode(bb.CAST(chains=500, lag=3, **HOT), 1000)
    assert x[0].float().mean() == pytest.approx(0.82, abs=0.1)


def test_slow_chains_hear_from_fast_ones_only_every_lag_updates():
    sampler = bb.CAST(chains=500, gamma=5e-4, lag=150, **HOT)
    assert from_the_lesser_mode(sampler, 149)[0].float().mean() < 0.02
    assert from_the_lesser_mode(sampler, 1)[0].float().mean() > 0.04


def test_the_default_ladder_is_the_papers():
    cast = bb.CAST()
    assert array(cast.beta(torch.arange(cast.temperatures))) == pytest.approx(
        np.linspace(1, 0.9, 21)
    )


@pytest.mark.parametrize("kind", [bb.CAST, bb.ParallelTempering])
def test_a_drbn_cannot_be_tempered(kind):
    with pytest.raises(bb.BoltzbookError, match="joint energy"):
        bb.fit(bb.DRBN([3, 2, 2]), np.eye(3), sampler=kind(), updates=1)


@pytest.mark.parametrize(
    "bad",
    [
        {"temperatures": 1},
        {"hottest": 1},
        {"hottest": "0.9"},
        {"gamma": -1},
        {"gamma": np.nan},
        {"lag": 0},
    ],
    ids=str,
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(bb.BoltzbookError, match=next(iter(bad))):
        bb.CAST(**bad)
