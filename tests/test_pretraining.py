"""Salakhutdinov and Hinton's doubling and halving, and the two stages of Cho et al."""

import numpy as np
import oracle
import pytest
import torch
from oracle import PLAIN_STEP, SIZES, assert_close, assert_mean, bars, bits
from scipy.special import expit

import boltzbook as bb
from boltzbook.evaluation import independent_pixels
from boltzbook.sampling import sweep
from boltzbook.training import compose, pretrain_salakhutdinov, stage_two

TRAIN, TEST = bars(256)[0], bars(64, seed=1)[0]


def factors(l, depth):
    """How many times RBM l counts its input going up, and going down."""
    return 2 if l == 0 else 1, 2 if l == depth - 1 else 1


@pytest.mark.parametrize(
    "layers", [SIZES[:3], SIZES[:4], SIZES, [(4, 4), "2f2s1", "3f2s1", 2]], ids=str
)
def test_a_composed_layer_gets_half_its_input_from_each_rbm_beside_it(layers):
    stack = oracle.randomised(bb.DBN(layers))
    model, depth = compose(stack), stack.depth
    x = [np.random.default_rng(l).random((6, n)) < 0.5 for l, n in enumerate(stack.sizes)]
    inputs = [[] for _ in x]
    for l, rbm in enumerate(stack.rbms):
        ((w,), (b, c)), (up, down) = oracle.arrays(rbm), factors(l, depth)
        inputs[l].append(down * (x[l + 1] @ w.T + b))
        inputs[l + 1].append(up * (x[l] @ w + c))
    for l in range(depth + 1):
        assert_close(model.conditional([bits(y) for y in x], l), expit(np.mean(inputs[l], 0)))


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_the_end_rbms_really_train_doubled(depth):
    sampler, calls = oracle.spy(bb.CD, 1)
    options = PLAIN_STEP | {"rate": 1e-9, "batch_size": 4000, "sampler": sampler}
    pretrain_salakhutdinov(SIZES[: depth + 1], np.ones((4000, 3)), scale=1.0, **options)
    assert len(calls) == depth
    handed_up = np.ones(3)
    for l, (level, positive, chains) in enumerate(calls):
        ((w,), (b, c)), (up, down) = oracle.arrays(level), factors(l, depth)
        assert_mean(positive[0], handed_up)
        assert_close(positive[1], expit(up * (oracle.array(positive[0]) @ w + c)))
        assert_close(chains.means[1], expit(up * (oracle.array(chains.states[0]) @ w + c)))
        again = sweep(level, chains.states, bb.Rng(0)).means[0]
        assert_close(again, expit(down * (oracle.array(chains.states[1]) @ w.T + b)))
        if l:  # doubled or not, each level starts at its data's base rates
            assert_close(expit(down * b), handed_up.clip(expit(-4), expit(4)), 2e-3)
        handed_up = expit(up * (handed_up @ w + c))


def test_pretraining_gives_the_composition_of_the_rbms_that_it_trained():
    sampler, calls = oracle.spy(bb.CD, 1)
    options = PLAIN_STEP | {"rate": 1e-9, "sampler": sampler}
    model = pretrain_salakhutdinov(SIZES[:4], np.eye(3), scale=1.0, **options)
    for share, weight, (level, _, _) in zip([1, 0.5, 1], model.weights, calls, strict=True):
        assert_close(weight, share * level.weights[0])


@pytest.mark.parametrize(
    ("first", "layers"),
    [
        (bb.DAE([3, 3, 2]), {2: 0, 4: 1}),
        (bb.DBN([3, 3, 2]), {2: 0, 4: 1}),
        (bb.DBM(SIZES), {2: 1, 4: 3}),
        (bb.RBM(3, 3), {2: 0}),
    ],
    ids=str,
)
def test_stage_two_samples_the_even_layers_from_stage_ones_means(first, layers):
    first, (sampler, calls) = oracle.randomised(first), oracle.spy(bb.PCD, 1, 8)
    model, x = bb.DBM(SIZES[: max(layers) + 1]), np.tile([1, 0, 1], (4000, 1))
    stage_two(model, x, first, updates=2, batch_size=4000, sampler=sampler)
    (_, earlier, _), (_, positive, _) = calls
    for l, source in layers.items():
        assert positive[l].dtype == torch.bool and not torch.equal(positive[l], earlier[l])
        assert_mean(positive[l], oracle.array(bb.features(first, x[:1])[source][0]))


def test_stage_two_keeps_each_images_means_with_that_image():
    sampler, calls = oracle.spy(bb.PCD, 1, 8)
    stage_two(bb.DBM([16, 4, 5]), TRAIN, lambda v: [v[:, :5]], updates=3, sampler=sampler)
    assert len(calls) == 3 and all(torch.equal(x[2], x[0][:, :5]) for _, x, _ in calls)


@pytest.mark.parametrize(
    ("model", "first", "message"),
    [
        (bb.DBM([16, 4, 5]), lambda v: v[:, :5], "list with the means of layers"),
        (bb.DBM([16, 4, 5]), lambda v: None, "list with the means of layers"),
        (bb.DBM([16, 4, 5]), lambda v: [v[:, :4]], r"layer 2 needs .*\(256, 5\)"),
        (bb.DBM([16, 4, 5]), lambda v: [v[:, :5] * 3], "from 0 to 1"),
        (bb.DBM([16, 4, 5, 4, 3]), bb.DAE([16, 5]), r"layers \[2, 4\]"),
        (bb.RBM(16, 5), bb.DAE([16, 5]), "two or more hidden layers"),
        (bb.DRBN([16, 4, 5]), bb.DAE([16, 5]), "needs a DBM"),
    ],
)
def test_a_stage_one_that_does_not_fit_is_refused(model, first, message):
    with pytest.raises(bb.BoltzbookError, match=message):
        stage_two(model, TRAIN, first, updates=1)


def test_layer_wise_pretraining_needs_two_layers():
    with pytest.raises(bb.BoltzbookError, match="two or more"):
        pretrain_salakhutdinov([16, 4], TRAIN)
    with pytest.raises(bb.BoltzbookError, match="two or more"):
        compose(bb.DBN([16, 4]))


@pytest.mark.parametrize("method", ["sdae_rbm", "dbn_rbm", "sh", "sh_rbm", "sh_fvbm"])
def test_every_pretraining_of_table_5_beats_independent_pixels(method):
    options = {"updates": 400, "batch_size": 32, "rate": 0.5, "weight_decay": 2e-3}
    if method.startswith("sh"):
        model = pretrain_salakhutdinov([16, 10, 6], TRAIN, **options)
        first = model.copy()
    else:
        model = bb.DBM([16, 10, 6], scale="fan")
        first = bb.fit((bb.DAE if method == "sdae_rbm" else bb.DBN)([16, 6]), TRAIN, **options)
    if method != "sh":
        source = (lambda v: bb.features(first, v)) if method == "sh_fvbm" else first
        stage_two(model, TRAIN, source, sampler=bb.PCD(3, 64), **options)
    assert bb.log_likelihood(model, TEST).value > independent_pixels(TRAIN, TEST) + 2


def test_stage_two_starts_a_fresh_models_clamped_layers_at_their_log_odds():
    x = torch.tensor([[1.0, 0, 1], [1, 0, 0], [1, 0, 0], [0, 0, 0]]).repeat(500, 1)
    fresh, begun = bb.DBM([3, 4, 2]), bb.DBM([3, 4, 2])
    begun.biases[1] += 1
    for model in (fresh, begun):
        stage_two(model, x, lambda v: [v[:, ::2]], updates=1, rate=0)
    odds = float(torch.tensor(3.0).log())
    assert fresh.biases[0].tolist() == pytest.approx([odds, -4, -odds], abs=0.01)
    assert fresh.biases[2].tolist() == pytest.approx([odds, -odds], abs=0.01)
    assert not (fresh.biases[1].any() or begun.biases[0].any() or begun.biases[2].any())
