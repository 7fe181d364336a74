"""The importance-sampled bound and RAISE, against enumeration."""

import numpy as np
import oracle
import pytest
import torch
from oracle import DEPTHS, Table, assert_mean, bits, small_dbm
from scipy.special import logsumexp

import boltzbook as bb
from boltzbook.evaluation import raise_likelihood, variational_bound
from boltzbook.evaluation.marginal import sampled_bound
from boltzbook.evaluation.reverse import reverse_from
from boltzbook.sampling import mean_field


@pytest.mark.parametrize("draws", [1, 3])
@pytest.mark.parametrize("depth", DEPTHS)
def test_the_sampled_bound_is_the_log_of_an_unbiased_estimate(depth, draws):
    model, v = small_dbm(depth), [[1, 0, 1]]
    table, mu = Table(model), mean_field(model, bits(v * 20_000))
    log_p_star = table.log_p(v)[0] + table.log_z()
    assert_mean((sampled_bound(model, mu, draws, bb.Rng(0)).double() - log_p_star).exp(), 1)


def test_the_sampled_bound_rises_from_the_variational_one_to_the_truth():
    model, v = small_dbm(4, scale=2), bits(oracle.states(3).repeat(50, 0))
    table, mu = Table(model), mean_field(model, v)
    truth = table.log_p(v).mean() + table.log_z()
    bounds = [
        variational_bound(model, mu),
        *(sampled_bound(model, mu, k, bb.Rng(0)) for k in (3, 1000)),
    ]
    gaps = [truth - float(bound.mean()) for bound in bounds]
    assert gaps[0] > gaps[1] > abs(gaps[2]) and abs(gaps[2]) < gaps[0] / 5


def test_a_large_dbm_says_which_bound_it_got():
    model = oracle.randomised(bb.DBM([8, 6, 40]), scale=0.5)
    x = np.random.default_rng(0).random((300, 8)) < 0.5
    (w1, w2), (b, c1, c2) = oracle.arrays(model)
    h = oracle.states(6)
    above = h @ c1 + np.logaddexp(0, h @ w2 + c2).sum(1)
    truth = (logsumexp(x @ w1 @ h.T + above, axis=1) + x @ b).mean()
    plain, sampled = (bb.log_likelihood(model, x, log_z=0.0, draws=k) for k in (0, 200))
    assert (plain.bound, sampled.bound) == ("variational", "importance-sampled")
    assert sampled.is_bound and "importance-sampled bound" in str(sampled)
    assert 0 < truth - sampled.value < (truth - plain.value) / 2
    assert bb.log_likelihood(small_dbm(1), x[:, :3], draws=5).bound is None


def annealing_model(model, base, betas):
    """p(v) after exact draws of the odd layers from the base, a sweep at each inner beta, and then
    a draw of the even layers from the model."""
    table = Table(model)
    parity = [oracle.number(*table.x[first::2]) for first in (0, 1)]
    independent = np.hstack(table.x) @ oracle.array(torch.cat(base))

    def redraw(p, beta, given):
        joint = np.exp(beta * table.score + (1 - beta) * independent)
        held = parity[given]
        return joint * (np.bincount(held, p) / np.bincount(held, joint))[held]

    p = np.exp(independent - logsumexp(independent))
    for beta in betas[1:-1]:
        p = redraw(redraw(p, beta, given=1), beta, given=0)
    # Reversed, a sweep draws in the same order, since it starts and ends on the odd layers.
    return np.bincount(oracle.number(table.x[0]), redraw(p, 1.0, given=1))


@pytest.mark.parametrize("betas", [[0, 1], [0, 0.4, 0.9, 1]])
@pytest.mark.parametrize("depth", DEPTHS)
def test_raise_is_unbiased_for_the_annealing_model(depth, betas):
    model, rng, v = small_dbm(depth, scale=0.8), bb.Rng(0), [[1, 0, 1]]
    base = [0.5 * rng.normal(size) for size in model.sizes]
    log_p_star, log_z = reverse_from(model, base, bits(v * 4000), 2, betas, rng)
    assert_mean((log_p_star - log_z).exp(), annealing_model(model, base, betas)[oracle.number(v)])


@pytest.mark.parametrize("depth", DEPTHS)
def test_raise_closes_in_on_the_likelihood_from_below(depth):
    model = small_dbm(depth, scale=2)
    table = Table(model)
    x = table.draw(500)[0]
    truth, noise = table.log_p(x).mean(), table.least_likely(200)[0]
    hasty = raise_likelihood(model, x, images=500, chains=1, steps=2, data=noise)
    slow = raise_likelihood(model, x, steps=300)
    assert hasty.value < truth - 0.03 and slow.low < truth < slow.high < slow.low + 0.3
    assert slow.estimator == "raise" and not slow.settled and "RAISE" in str(slow)


def test_raise_is_not_flattered_by_a_mode_that_forward_ais_misses():
    patterns = np.eye(2).repeat(50, 1)
    model = bb.RBM.from_arrays([8 * patterns.T - 4], [np.zeros(100), np.full(2, -122.0)])
    x = patterns.repeat(100, 0)
    truth = bb.log_likelihood(model, x, method="exact").value
    assert bb.log_likelihood(model, x, method="ais", steps=100, reverse=False).value > truth + 5
    assert raise_likelihood(model, x, steps=100).value < truth


@pytest.mark.parametrize("option", [{"images": 1}, {"chains": 0}, {"steps": 0.5}, {"draws": -1}])
def test_raise_refuses_bad_counts(option):
    with pytest.raises(bb.BoltzbookError, match=next(iter(option))):
        raise_likelihood(small_dbm(1), [[1, 0, 1]], **option)
