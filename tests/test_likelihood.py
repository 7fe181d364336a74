"""Exact sums, AIS and the variational bound, against enumeration and a published model."""

import os

import numpy as np
import oracle
import pytest
import torch
from oracle import DEPTHS, Table, assert_close, assert_mean, bits, follows, small_dbm
from scipy.io import loadmat
from scipy.special import entr, expit, logsumexp

import boltzbook as bb
from boltzbook.data.download import fetch
from boltzbook.evaluation import independent_pixels, variational_bound
from boltzbook.evaluation.ais import ais, anneal, schedule
from boltzbook.evaluation.exact import exact_distribution, exact_log_marginal

PUBLISHED_LOG_Z, PUBLISHED_LIKELIHOOD = 451.28, -86.34  # Salakhutdinov and Murray, 2008


@pytest.mark.parametrize("depth", DEPTHS)
def test_exact_sums_match_enumeration(depth):
    model, v = small_dbm(depth, scale=2), oracle.states(3)
    table, z = Table(model), bb.log_partition(model)
    assert (z.estimator, z.settled, z.low, z.high) == ("exact", True, z.value, z.value)
    assert z.value == pytest.approx(table.log_z(), abs=1e-7)
    assert_close(exact_distribution(model), table.marginal(0), 1e-7)
    score = bb.log_likelihood(model, v)
    assert score.value == pytest.approx(table.log_p(v).mean(), abs=1e-5) and not score.is_bound


def test_exact_sums_in_many_batches_match_a_model_that_factorises():
    """Sixteen separate 1-1-1 machines side by side."""
    parts = [oracle.randomised(bb.DBM([1, 1, 1]), seed) for seed in range(16)]
    model = bb.DBM.from_arrays(
        [torch.block_diag(*(part.weights[l] for part in parts)) for l in range(2)],
        [torch.cat([part.biases[l] for part in parts]) for l in range(3)],
    )
    tables, v = [Table(part) for part in parts], np.eye(16)[:2]
    log_z = sum(table.log_z() for table in tables)
    assert bb.log_partition(model, "exact").value == pytest.approx(log_z, abs=1e-6)
    log_p = sum(table.log_p(v[:, [i]]) for i, table in enumerate(tables))
    assert_close(exact_log_marginal(model, bits(v)), log_p + log_z, 1e-6)


@pytest.mark.parametrize("steps", [1, 4])
@pytest.mark.parametrize("depth", DEPTHS)
def test_annealing_weights_are_unbiased_both_ways_however_few_the_steps(depth, steps):
    model, rng, n = small_dbm(depth, scale=0.6), bb.Rng(0), 20_000
    table, base = Table(model), [0.5 * rng.normal(size) for size in model.sizes]
    log_ratio = table.log_z() - np.logaddexp(0, oracle.array(torch.cat(base))).sum()
    betas = np.linspace(0, 1, steps + 1).tolist()
    x = [rng.uniform(n, len(b)) < b.sigmoid() for b in base]
    assert_mean((anneal(model, base, x, betas, rng)[0] - log_ratio).exp(), 1)
    assert_mean((anneal(model, base, table.draw(n), betas[::-1], rng)[0] + log_ratio).exp(), 1)


def test_slow_annealing_ends_in_the_model():
    model = small_dbm(3)
    base, table = [torch.zeros(n) for n in model.sizes], Table(model)
    betas = [*np.linspace(0, 1, 10).tolist(), *[1.0] * 15]
    assert follows(anneal(model, base, table.least_likely(10_000), betas, bb.Rng(0))[1], table.p())


@pytest.mark.parametrize("base", ["gibbs", "data", "wrong data"])
@pytest.mark.parametrize("depth", DEPTHS)
@pytest.mark.parametrize("spacing", ["late", "even"])
def test_ais_finds_log_z_within_its_interval_from_any_base(depth, base, spacing):
    model = small_dbm(depth, scale=1.5)
    table = Table(model)
    data = {"data": table.draw(200)[0], "wrong data": table.least_likely(200)[0]}.get(base)
    z = bb.log_partition(model, "ais", chains=400, steps=150, data=data, spacing=spacing)
    assert z.settled and z.estimator == "ais" and z.steps == 150 and 100 < z.ess <= 400
    assert z.low < min(z.value, z.reverse_value) and max(z.value, z.reverse_value) < z.high
    assert z.high - z.low < 0.4
    for value in (z.value, z.reverse_value):  # the interval is at least six standard errors wide
        assert abs(value - table.log_z()) < oracle.ERRORS * (z.high - z.low) / 6


def test_the_interval_is_three_of_the_standard_errors_seen_between_seeds():
    model = small_dbm(2, scale=1.5)
    data = Table(model).draw(200)[0]
    options = {"chains": 200, "steps": 5, "data": data, "reverse": False}
    runs = [bb.log_partition(model, "ais", seed=seed, **options) for seed in range(100)]
    claimed = np.mean([(z.high - z.low) / 6 for z in runs])
    assert claimed == pytest.approx(np.std([z.value for z in runs]), rel=0.3)
    assert runs[0] == bb.log_partition(model, "ais", seed=0, **options)
    assert not runs[0].settled and runs[0].reverse_value is None and "not checked" in str(runs[0])


def test_ais_on_a_model_of_full_width():
    model = oracle.randomised(bb.RBM(784, 10), scale=0.1)
    (w,), (b, c) = oracle.arrays(model)
    h = oracle.states(10)
    log_z = logsumexp(h @ c + np.logaddexp(0, h @ w.T + b).sum(1))
    z = bb.log_partition(model, "ais", chains=64, steps=300)
    assert z.settled and z.low < log_z < z.high < z.low + 1


def test_the_reverse_pass_exposes_a_mode_that_the_forward_pass_misses():
    """The data are two narrow modes with nearly all the mass; their base rates are a wide third."""
    patterns = np.eye(2).repeat(50, 1)
    model = bb.RBM.from_arrays([8 * patterns.T - 4], [np.zeros(100), np.full(2, -122.0)])
    z = ais(model, bits(patterns.repeat(100, 0)), 64, schedule(100, "late"), True, bb.Rng(0))
    truth = bb.log_partition(model, "exact").value
    assert z.value < truth - 5 and z.low < truth < z.high
    assert not z.settled and "NOT SETTLED" in str(z)


def test_a_missed_mode_is_exposed_even_if_few_of_the_reverse_chains_start_in_it():
    """A fifth of the data are one narrow mode with nearly all the mass, and the rest are noise."""
    rng = np.random.default_rng(0)
    needle = rng.random(100) < 0.5
    model = bb.RBM.from_arrays([16 * needle[:, None] - 8], [np.zeros(100), [78 - 8 * needle.sum()]])
    data = np.vstack([np.tile(needle, (100, 1)), rng.random((400, 100)) < 0.5])
    z = ais(model, bits(data), 128, schedule(200, "late"), True, bb.Rng(0))
    truth = bb.log_partition(model, "exact").value
    assert abs(z.value - z.reverse_value) < 1 and z.reverse_value < truth - 5
    assert not z.settled and z.high > z.value + 3


@pytest.mark.parametrize("depth", DEPTHS)
def test_the_bound_is_equation_4_for_any_means(depth):
    model = small_dbm(depth)
    table, v = Table(model), [1, 0, 1]
    mu = [bits([v]), *(bb.Rng(l).uniform(1, n) for l, n in enumerate(model.sizes[1:]))]
    on = np.hstack([oracle.array(x) for x in mu])
    q = np.where(np.hstack(table.x) == 1, on, 1 - on).prod(1)
    assert_close(variational_bound(model, mu), [q @ table.score + entr(q).sum()])


def test_a_large_dbm_gets_a_bound_that_says_so():
    model = oracle.randomised(bb.DBM([8, 6, 40]), scale=0.3)
    x = np.random.default_rng(0).random((600, 8)) < 0.5
    (w1, w2), (b, c1, c2) = oracle.arrays(model)
    h, v = oracle.states(6), oracle.states(8)
    above = h @ c1 + np.logaddexp(0, h @ w2 + c2).sum(1)
    log_p = logsumexp(v @ w1 @ h.T + above, axis=1) + v @ b
    truth = (log_p - logsumexp(log_p))[oracle.number(x)].mean()
    score = bb.log_likelihood(model, x)
    assert score.is_bound and str(score).startswith("at least")
    assert truth - 1 < score.value < truth


def test_a_likelihood_carries_log_zs_uncertainty_over():
    model, v = small_dbm(2), oracle.states(3)
    table, z = Table(model), bb.log_partition(model, "ais", steps=10)
    score, log_p_star = bb.log_likelihood(model, v, log_z=z), table.log_p(v).mean() + table.log_z()
    got = [score.value, score.low, score.high, score.reverse_value]
    assert_close(got, log_p_star - np.array([z.value, z.high, z.low, z.reverse_value]))
    assert (score.ess, score.settled, float(score)) == (z.ess, z.settled, score.value)
    given = bb.log_likelihood(model, v, log_z=0.0)
    assert given.value == pytest.approx(log_p_star) and "given log Z" in str(given)


def test_independent_pixels_are_smoothed_by_one():
    train, test = [[1, 0], [1, 0], [1, 1]], [[0, 1], [1, 1]]
    assert independent_pixels(train, test) == pytest.approx(np.log([0.2 * 0.4, 0.8 * 0.4]).mean())
    model = bb.RBM.from_arrays([np.zeros((2, 1))], [np.log([4, 2 / 3]), [0]])
    assert_close(expit(oracle.array(model.biases[0])), [0.8, 0.4])
    assert bb.log_likelihood(model, test).value == pytest.approx(independent_pixels(train, test))


@pytest.mark.parametrize("ask", [bb.log_partition, lambda m: bb.log_likelihood(m, [[1, 0, 1]])])
def test_a_drbn_has_no_log_z_and_the_error_says_what_to_use(ask):
    with pytest.raises(bb.BoltzbookError, match=r"no joint energy.*sample_quality.*few_label"):
        ask(bb.DRBN([3, 2, 2]))
    with pytest.raises(bb.BoltzbookError, match="only an RBM or a DBM"):
        ask(bb.DAE([3, 2]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: bb.log_likelihood(m, [[0.5, 0, 1]]), "binarise"),
        (lambda m: bb.log_likelihood(m, [[1, 0, 1]], log_z=np.nan), "log_z"),
        (lambda m: bb.log_likelihood(m, [[1, 0, 1]], log_z=1.0, steps=9), "steps would have no"),
        (lambda m: bb.log_partition(m, "guess"), "method"),
        (lambda m: bb.log_partition(m, chains=1), "chains"),
        (lambda m: bb.log_partition(m, steps=0), "steps"),
        (lambda m: bb.log_partition(m, spacing="odd"), "spacing"),
        (lambda m: bb.log_partition(bb.RBM(784, 500), "exact"), 'method="ais"'),
    ],
)
def test_what_cannot_be_scored_is_refused(call, message):
    with pytest.raises(bb.BoltzbookError, match=message):
        call(small_dbm(1))


@pytest.fixture(scope="module")
def published():
    """Salakhutdinov and Murray's 784x500 RBM and their test images, if they are on this machine."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOLTZBOOK_OFFLINE", "1")
        try:
            paths = fetch("reference_rbm")
        except bb.BoltzbookError:
            pytest.skip("the published RBM is neither under BOLTZBOOK_DATA nor in the cache")
    rbm, images = (
        loadmat(paths["mnistvh_CD25.mat"]),
        loadmat(paths["testdata.mat"])["testbatchdata"],
    )
    model = bb.RBM.from_arrays([rbm["vishid"]], [rbm["visbiases"][0], rbm["hidbiases"][0]])
    return model, images.transpose(0, 2, 1).reshape(-1, 784)


def test_the_published_rbm_has_its_published_likelihood(published):
    score = bb.log_likelihood(*published, log_z=PUBLISHED_LOG_Z)
    assert score.value == pytest.approx(PUBLISHED_LIKELIHOOD, abs=0.02)


def test_five_steps_on_the_published_rbm_are_marked_unreliable(published):
    z = bb.log_partition(published[0], steps=5)
    assert not z.settled and "NOT SETTLED" in str(z)


@pytest.mark.slow
def test_shortened_ais_on_the_published_rbm(published):
    z = bb.log_partition(published[0], steps=5000)
    assert z.low < PUBLISHED_LOG_Z < z.high
    assert z.value == pytest.approx(PUBLISHED_LOG_Z, abs=1.5)


@pytest.mark.slow
@pytest.mark.skipif(
    not os.environ.get("BOLTZBOOK_TEST_FULL_AIS"),
    reason="a minute for each seed: set BOLTZBOOK_TEST_FULL_AIS=1",
)
@pytest.mark.parametrize("seed", range(5))
def test_default_ais_on_the_published_rbm(published, seed):
    z = bb.log_partition(published[0], seed=seed)
    print(z)
    assert z.value == pytest.approx(PUBLISHED_LOG_Z, abs=0.7)
