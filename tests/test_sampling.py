"""Gibbs chains, mean field and inpainting against enumeration."""

from functools import reduce
from itertools import pairwise

import numpy as np
import oracle
import pytest
import torch
from oracle import DEPTHS, SIZES, Table, assert_close, assert_mean, bits, follows, small_dbm
from scipy.special import expit

import boltzbook as bb
from boltzbook.evaluation import variational_bound
from boltzbook.sampling import gibbs, mean_field, sweep, upward

N = 20_000


def small_stack(kind, depth):
    return oracle.randomised(kind(SIZES[: depth + 1]), seed=1, scale=1.5)


def all_off(model):
    return [torch.zeros(N, n, dtype=torch.bool) for n in model.sizes]


def up_and_down(model):
    ups, downs = oracle.passes(model)
    return reduce(np.matmul, ups + downs[::-1])


@pytest.mark.parametrize("beta", [1.0, 0.4])
@pytest.mark.parametrize("depth", DEPTHS)
def test_gibbs_reaches_the_distribution_from_the_worst_start(depth, beta):
    model = small_dbm(depth)
    table = Table(model)
    x = gibbs(model, table.least_likely(N), bb.Rng(0), 25, beta).states
    assert follows(x, table.p(beta))
    assert not follows(x, table.p(0.8 * beta))  # the test has the power to tell


def test_each_chain_may_have_its_own_temperature():
    model = small_dbm(2)
    table, beta = Table(model), torch.tensor([1.0, 0.3]).repeat(N // 2)[:, None]
    x = gibbs(model, table.least_likely(N), bb.Rng(0), 25, beta).states
    assert follows([layer[::2] for layer in x], table.p())
    assert follows([layer[1::2] for layer in x], table.p(0.3))


@pytest.mark.parametrize("depth", DEPTHS)
def test_clamped_gibbs_reaches_the_conditional_distribution(depth):
    model = small_dbm(depth)
    table = Table(model)
    clamp = {0: (bits([1, 0, 1]), bits([1, 1, 0])), 1: (bits([0, 1]), bits([1, 1]))}
    x = gibbs(model, table.least_likely(N), bb.Rng(0), 25, clamp=clamp).states
    assert x[0][:, 0].all() and not x[0][:, 2].any() and x[1][:, 1].all()
    v, h = table.x[:2]
    assert follows(x, table.given(v[:, 0] * (1 - v[:, 2]) * h[:, 1]))


@pytest.mark.parametrize("depth", DEPTHS)
def test_pcd_carries_its_chains_on_and_cd_starts_again(depth):
    model = small_dbm(depth)
    table, rng = Table(model), bb.Rng(0)
    wrong, pcd, cd = table.least_likely(N), bb.PCD(1, N), bb.CD(1)
    for _ in range(25):
        carried = pcd(model, wrong, rng)
    assert follows(carried.states, table.p())
    assert follows(bb.CD(25)(model, wrong, rng).states, table.p())
    assert follows(cd(model, table.draw(N), rng).states, table.p())
    assert not follows(cd(model, wrong, rng).states, table.p())


def test_cd_1_is_one_reconstruction():
    model = oracle.randomised(bb.RBM(3, 2))
    (w,), (b, c) = oracle.arrays(model)
    v = bits([[1, 0, 1]] * N)
    x = bb.CD(1)(model, [v, model.hidden(v)], bb.Rng(0)).states
    assert follows(x[:1], (oracle.transition(w, c) @ oracle.transition(w.T, b))[0b101])


def test_a_sampler_refuses_to_carry_chains_into_another_model():
    sampler = bb.PCD(1, 4)
    sampler(small_dbm(2), Table(small_dbm(2)).draw(4), bb.Rng(0))
    for other in (small_dbm(1), small_dbm(3), bb.DBM([3, 4, 3])):
        with pytest.raises(bb.BoltzbookError, match="another model"):
            sampler(other, Table(other).draw(4), bb.Rng(0))


@pytest.mark.parametrize("depth", DEPTHS)
def test_sample_gives_probabilities_with_the_models_means(depth):
    model = small_dbm(depth)
    table, p = Table(model), bb.sample(model, 3000, steps=25)
    assert p.shape == (3000, 3) and ((p > 0) & (p < 1)).all()
    assert_mean(p, table.p() @ table.x[0])


def test_samples_follow_the_seed_and_all_differ():
    model = bb.RBM(20, 60, scale=0.3)
    p = bb.sample(model, 1100, steps=2, seed=1)
    assert torch.equal(p, bb.sample(model, 1100, steps=2, seed=1))
    assert len(torch.cat([p, bb.sample(model, 1100, steps=2, seed=2)]).unique(dim=0)) == 2200


def test_consecutive_sweeps_use_different_noise_and_leave_their_input_alone():
    model, rng = bb.RBM(64, 64), bb.Rng(0)
    x = [torch.zeros(200, 64, dtype=torch.bool) for _ in range(2)]
    first, second = sweep(model, x, rng).states, sweep(model, x, rng).states
    assert 0.47 < (first[0] == second[0]).float().mean() < 0.53
    assert not x[0].any() and not x[1].any()


@pytest.mark.parametrize("depth", DEPTHS)
def test_a_drbn_reaches_the_stationary_distribution_of_its_transition_matrix(depth):
    model = small_stack(bb.DRBN, depth)
    p = oracle.stationary(up_and_down(model))
    assert_mean(bb.sample(model, 3000, steps=25), p @ oracle.states(3))
    x = gibbs(model, all_off(model), bb.Rng(0), 25).states
    assert follows(x[:1], p)
    # Together, the states are those of the last downward pass, which training needs.
    ups, downs = oracle.passes(model)
    joint = reduce(np.matmul, ups, p)
    for down in downs[::-1]:
        joint = down.T[:, :, None] * joint.reshape(len(down), -1)
    assert follows(x, joint.ravel())


def test_a_drbns_upward_pass_samples_every_layer():
    model = small_stack(bb.DRBN, 2)
    ups, _ = oracle.passes(model)
    x = upward(model, bits([[0, 1, 1]] * N), bb.Rng(0)).states
    assert follows(x[1:], (ups[0][0b011][:, None] * ups[1]).ravel())


def test_a_one_layer_drbn_is_an_rbm():
    model = small_stack(bb.DRBN, 1)
    (rbm,) = model.rbms
    assert follows(gibbs(model, all_off(model), bb.Rng(0), 25).states, Table(rbm).p())
    assert_close(bb.features(model, oracle.states(3))[0], bb.features(rbm, oracle.states(3))[0])


@pytest.mark.parametrize("depth", DEPTHS)
def test_a_dbn_samples_its_top_rbm_and_passes_down(depth):
    model = small_stack(bb.DBN, depth)
    p = reduce(np.matmul, oracle.passes(model)[1][::-1], Table(model.rbms[-1]).marginal(1))
    assert follows(gibbs(model, all_off(model), bb.Rng(0), 25).states[:1], p)


def test_what_has_no_chain_says_so():
    with pytest.raises(bb.BoltzbookError, match="no distribution"):
        bb.sample(bb.DAE([3, 2]))
    with pytest.raises(bb.BoltzbookError, match="DBM or a DRBN"):
        bb.inpaint(bb.DBN([3, 2, 2]), [[1, 0, 1]], [1, 0, 0])


@pytest.mark.parametrize("random_start", [False, True])
@pytest.mark.parametrize("depth", DEPTHS)
def test_mean_field_reaches_a_fixed_point_of_equation_3(depth, random_start):
    model = small_dbm(depth)
    weights, biases = oracle.arrays(model)
    rng = bb.Rng(0) if random_start else None
    v = bits(oracle.states(3).repeat(5, 0))
    mu = [oracle.array(x) for x in mean_field(model, v, 200, 1e-6, rng)]
    for l in range(1, depth + 1):
        above = mu[l + 1] @ weights[l].T if l < depth else 0
        assert_close(mu[l], expit(mu[l - 1] @ weights[l - 1] + above + biases[l]))


@pytest.mark.parametrize("depth", DEPTHS)
def test_the_bound_rises_with_each_sweep_and_stays_under_the_truth(depth):
    model, v = small_dbm(depth, scale=1.5), bits(oracle.states(3))
    table = Table(model)
    truth = table.log_p(v) + table.log_z()
    means = [mean_field(model, v, sweeps, 0, bb.Rng(0)) for sweeps in range(1, 8)]
    bounds = np.array([oracle.array(variational_bound(model, mu)) for mu in means])
    assert (np.diff(bounds, axis=0) > -1e-5).all() and (bounds < truth + 1e-5).all()
    if depth == 1:
        assert_close(bounds[0], truth)
    else:
        assert bounds[-1].mean() > bounds[0].mean() + 1e-3


@pytest.mark.parametrize("depth", DEPTHS)
def test_given_the_even_layers_mean_field_is_the_exact_posterior(depth):
    model = small_dbm(depth)
    table = Table(model)
    mu = mean_field(model, {l: bits(table.x[l][-1:]) for l in model.even})
    p = table.given(np.hstack(table.x[::2]).all(1))
    for l in model.odd:
        assert_close(mu[l][0], p @ table.x[l])
    log_p_star = np.log(table.marginal(*model.even)[-1]) + table.log_z()
    assert_close(variational_bound(model, mu), [log_p_star])


def test_a_rows_features_do_not_depend_on_its_company():
    model = oracle.randomised(bb.DBM([12, 9, 7, 5]), scale=0.7)
    x = np.random.default_rng(0).random((1100, 12))
    together = bb.features(model, x)
    assert [mu.shape for mu in together] == [(1100, 9), (1100, 7), (1100, 5)]
    for row in (0, 511, 512, 1099):
        for mu, alone in zip(together, bb.features(model, x[row]), strict=True):
            assert_close(mu[row], alone[0], 5e-3)


@pytest.mark.parametrize("kind", [bb.DBN, bb.DRBN, bb.DAE])
def test_a_stacks_features_are_one_upward_pass(kind):
    model, x = small_stack(kind, 3), np.random.default_rng(0).random((5, 3))
    for rbm, mu in zip(model.rbms, bb.features(model, x), strict=True):
        (w,), (_, c) = oracle.arrays(rbm)
        x = expit(x @ w + c)
        assert_close(mu, x)


@pytest.mark.parametrize("depth", DEPTHS)
def test_inpainting_gives_the_conditional_means_under_each_rows_own_mask(depth):
    model = small_dbm(depth, scale=1.5)
    table = Table(model)
    v = table.x[0]
    x = np.tile([[1, np.nan, np.nan], [np.nan, 0, 1]], (1500, 1))
    done = bb.inpaint(model, x, ~np.isnan(x), steps=40)
    assert_mean(done[::2], table.given(v[:, 0]) @ v)
    assert_mean(done[1::2], table.given((1 - v[:, 1]) * v[:, 2]) @ v)


def test_a_drbn_inpaints_by_its_own_chain_with_the_known_pixels_put_back():
    model, v = small_stack(bb.DRBN, 2), oracle.states(3)
    put_back = np.eye(8)[oracle.number(np.maximum(v, [1, 0, 0]))]
    done = bb.inpaint(model, np.ones((3000, 3)), [True, False, False], steps=25)
    assert_mean(done, oracle.stationary(up_and_down(model) @ put_back) @ v)


def test_inpainting_keeps_known_pixels_and_never_looks_at_the_rest():
    model, known = oracle.randomised(bb.DBM([(2, 3), 4, 3])), np.array([[1, 1, 0], [0, 1, 0]]) == 1
    x = np.random.default_rng(0).random((5, 2, 3), dtype=np.float32)
    done = bb.inpaint(model, x, known, steps=3)
    assert np.array_equal(done.numpy()[:, known.ravel()], x[:, known])
    assert torch.equal(done, bb.inpaint(model, np.where(known, x, 255), known, steps=3))


@pytest.mark.parametrize("known", [np.ones(4), np.full(3, 0.5), np.ones((3, 5)), np.ones((2, 3))])
def test_a_mask_that_does_not_fit_is_refused(known):
    with pytest.raises(bb.BoltzbookError, match="boolean mask of 3 pixels"):
        bb.inpaint(small_dbm(1), np.ones((5, 3)), known)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda model: bb.sample(model, 0), "n"),
        (lambda model: bb.sample(model, steps=1.5), "steps"),
        (lambda model: bb.sample(model, seed=-1), "seed"),
        (lambda model: bb.inpaint(model, [1, 0, 1], [1, 0, 0], steps=0), "steps"),
        (lambda model: bb.features(model, [1, 0, 1], sweeps=-1), "sweeps"),
        (lambda model: bb.PCD(1, 0), "chains"),
        (lambda model: bb.CD(0), "steps"),
    ],
)
def test_bad_counts_are_refused_by_name(call, name):
    with pytest.raises(bb.BoltzbookError, match=f"^{name} must be a whole number"):
        call(small_dbm(2))


@pytest.mark.parametrize("lower", [[], [3], [3, 3]])
def test_a_random_start_does_not_let_a_wide_top_layer_silence_the_one_below(lower):
    """The top two layers inhibit each other. With the top half on, the bound is 50 nats lower."""
    sizes = [2, *lower, 20, 100]
    weights = [np.zeros(shape) for shape in pairwise(sizes)]
    biases = [np.zeros(n) for n in sizes]
    weights[-1], biases[-2] = weights[-1] - 0.3, biases[-2] + 6
    mu = mean_field(bb.DBM.from_arrays(weights, biases), bits([[1, 0]] * 50), rng=bb.Rng(0))
    assert mu[-2].min() > 0.99 and mu[-1].max() < 0.01


def test_given_the_odd_layers_mean_field_gives_the_visible_means_too():
    model, h = small_dbm(2), bits([[1, 0]])
    (w, _), (b, _, _) = oracle.arrays(model)
    assert_close(mean_field(model, {1: h})[0], expit(oracle.array(h) @ w.T + b))
