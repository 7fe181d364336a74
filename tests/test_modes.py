"""Modes far from the data: finding them, scoring them and training them away."""

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boltzbook as bb
from boltzbook.evaluation import independent_pixels, raise_likelihood
from boltzbook.evaluation.ais import ais, schedule
from boltzbook.sampling.modes import heaviest_mode, stray_mode

DATA = bb.Rng(0).uniform(400, 20) < 0.2


def with_a_stray_mode():
    """The data switch layer 1 on, which holds the top off. But a free top weighs 2^100."""
    weights = [np.zeros((20, 10)), np.full((10, 100), -1.0)]
    return bb.DBM.from_arrays(weights, [np.full(20, -1.4), np.full(10, 4.0), np.zeros(100)])


def exact(model):
    return bb.log_partition(model, "exact").value


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(st.lists(st.integers(1, 5), min_size=2, max_size=5), st.floats(0.1, 6), st.integers(0, 99))
def test_no_mode_outweighs_the_whole(sizes, scale, seed):
    model = oracle.randomised(bb.DBM(sizes), scale=scale)
    rows = bb.Rng(seed).uniform(5, sizes[0]) < 0.5
    assert heaviest_mode(model, rows, bb.Rng(seed)).log_mass <= exact(model) + 1e-3


def test_annealing_alone_misses_the_mode_and_calls_that_settled():
    model = with_a_stray_mode()
    z = ais(model, DATA, 64, schedule(300, "late"), True, bb.Rng(0))
    assert z.settled and z.high < exact(model) - 25


@pytest.mark.parametrize("data", [DATA, None], ids=["data", "no data"])
@pytest.mark.parametrize("steps", [300, None])
def test_log_z_counts_a_mode_that_annealing_misses(data, steps):
    model = with_a_stray_mode()
    z = bb.log_partition(model, "ais", chains=64, steps=steps, data=data)
    assert z.value == pytest.approx(exact(model), abs=0.05)
    assert z.missed > 25 and z.steps <= 2000
    assert not z.settled and "annealing had missed" in str(z)


def test_raise_counts_it_too():
    model = with_a_stray_mode()
    score = raise_likelihood(model, DATA, images=16, chains=2, steps=200)
    truth = bb.log_likelihood(model, DATA, log_z=exact(model))
    assert score.value == pytest.approx(truth.value, abs=0.05) and score.missed > 25


def test_the_search_leaves_a_sound_estimate_as_it_is():
    model = oracle.randomised(bb.DBM([20, 10, 6]), scale=0.3)
    alone = ais(model, DATA, 32, schedule(100, "late"), True, bb.Rng(3))
    assert bb.log_partition(model, "ais", chains=32, steps=100, data=DATA, seed=3) == alone
    assert stray_mode(model, DATA, bb.Rng(0)) is None


@pytest.mark.parametrize("sampler", [bb.PCD(1, 32), bb.PCD(1, 4), bb.CAST(1, 32)], ids=repr)
def test_training_wears_a_stray_mode_down(sampler):
    model, best = with_a_stray_mode(), independent_pixels(DATA, DATA)
    assert bb.log_likelihood(model, DATA, method="exact").value < best - 25
    bb.fit(model, DATA, updates=400, rate=0.1, gradient="plain", sampler=sampler)
    assert bb.log_likelihood(model, DATA, method="exact").value > best - 1


def test_such_a_run_resumes_exactly(tmp_path):
    whole = bb.fit(with_a_stray_mode(), DATA, updates=20)
    options = {"updates": 20, "checkpoint": tmp_path / "run.safetensors"}
    bb.fit(with_a_stray_mode(), DATA, stop_after=7, **options)
    resumed = bb.fit(with_a_stray_mode(), DATA, **options)
    assert all(a.equal(b) for a, b in zip(whole.weights, resumed.weights, strict=True))
