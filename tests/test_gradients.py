"""The hand-written gradients, and the steps that `fit` takes with them, against autograd."""

import numpy as np
import oracle
import pytest
import torch
from oracle import (
    DEPTHS,
    PLAIN_STEP,
    SIZES,
    Table,
    assert_close,
    autograd,
    change,
    listed,
    minus_energy,
    small_dbm,
)
from torch.nn.functional import binary_cross_entropy, softplus

import boltzbook as bb
from boltzbook.training import gradient, stage_two

N = 30_000
NOISE = oracle.ERRORS * 0.5 / N**0.5  # for the mean of N values from 0 to 1
GRADIENTS = ["plain", "enhanced", "centred"]


def phases(model):
    """Made-up phases of different lengths, with states in the even layers and means in the odd."""
    rng = bb.Rng(5)
    return [
        [
            rng.uniform(n, size) if l % 2 else rng.uniform(n, size) < 0.4
            for l, size in enumerate(model.sizes)
        ]
        for n in (7, 11)
    ]


def minus_energies(p, x):
    x = [torch.as_tensor(layer).double() for layer in x]
    return minus_energy(listed(p, "weights"), listed(p, "biases"), x)


def centred_step(model, positive, negative, offsets):
    """The gradient of a model of the units x - o, carried over to the uncentred parameters."""
    o = [x.double() for x in offsets]
    data, chains = (
        [x - o[l] for l, x in enumerate(phase)] for phase in as_doubles(positive, negative)
    )
    step = autograd(
        model, lambda p: minus_energies(p, data).mean() - minus_energies(p, chains).mean()
    )
    for l, w in enumerate(listed(step, "weights")):
        step[f"biases.{l}"] = step[f"biases.{l}"] - w @ o[l + 1]
        step[f"biases.{l + 1}"] = step[f"biases.{l + 1}"] - o[l] @ w
    return step


def as_doubles(*phases):
    return [[x.double() for x in phase] for phase in phases]


@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("depth", DEPTHS)
def test_the_gradient_matches_autograd_for_any_offsets(depth, centred):
    model = small_dbm(depth)
    offsets = [bb.Rng(l).uniform(n) * centred for l, n in enumerate(model.sizes)]
    by_hand = gradient(model, *phases(model), offsets if centred else None)
    assert_close(by_hand, centred_step(model, *phases(model), offsets))


@pytest.mark.parametrize("centred", [False, True])
def test_repeating_every_row_or_every_chain_leaves_the_gradient_as_it_is(centred):
    model = small_dbm(2)
    positive, negative = phases(model)
    offsets = [torch.full((n,), 0.3) for n in model.sizes] if centred else None
    once = gradient(model, positive, negative, offsets)
    assert_close(gradient(model, [x.repeat(10, 1) for x in positive], negative, offsets), once)
    assert_close(gradient(model, positive, [x.repeat(10, 1) for x in negative], offsets), once)


@pytest.mark.parametrize("kind", GRADIENTS)
@pytest.mark.parametrize("depth", DEPTHS)
def test_fit_steps_along_the_gradient_that_it_is_asked_for(depth, kind):
    model, (sampler, calls) = small_dbm(depth), oracle.spy(bb.PCD, 2, 9)
    x = np.random.default_rng(0).random((13, 3)) < 0.4
    options = PLAIN_STEP | {"gradient": kind, "sampler": sampler, "updates": 3, "batch_size": 5}
    after = bb.fit(model, x, **options).parameters()
    running = None
    for _, positive, _ in calls:
        now = [x.double().mean(0) for x in positive]
        running = [0.99 * old + 0.01 * new for old, new in zip(running or now, now, strict=True)]
    before, positive, chains = calls[-1]
    negative = [
        before.conditional(chains.states, l) if l % 2 else x for l, x in enumerate(chains.states)
    ]
    offsets = {
        "plain": [0 * x for x in now],
        "enhanced": [(d + m.double().mean(0)) / 2 for d, m in zip(now, negative, strict=True)],
        "centred": running,
    }[kind]
    moved = {name: after[name] - p for name, p in before.parameters().items()}
    assert_close(moved, centred_step(before, positive, negative, offsets))
    if kind == "enhanced":  # for the weights it is a difference of covariances
        d, m = (
            np.cov(oracle.array(x[0]).T, oracle.array(x[1]).T, bias=True)
            for x in (positive, negative)
        )
        assert_close(moved["weights.0"], (d - m)[:3, 3:])


@pytest.mark.parametrize("clamped", ["visible", "even", "all"])
@pytest.mark.parametrize("depth", DEPTHS)
def test_one_update_follows_the_enumerated_objective(depth, clamped):
    """The likelihood or its bound; stage 2, where the odd layers are summed out; and the FVBM."""
    model, v = small_dbm(depth), np.array([1.0, 0.0, 1.0])
    table, rows = Table(model), np.tile(v, (N, 1))
    options = PLAIN_STEP | {"sampler": bb.PCD(20, N), "batch_size": N}
    if clamped == "visible" or depth == 1:
        means = [oracle.array(mu[0]) for mu in bb.features(model, v)]
        layers = range(depth + 1)
        moved = change(model, lambda m: bb.fit(m, rows, **options))
    else:
        means = [np.linspace(0.2, 0.7, n) for n in model.sizes[1:]]
        layers = model.even if clamped == "even" else range(depth + 1)
        given = [np.tile(means[l - 1], (N, 1)) for l in layers[1:]]
        moved = change(model, lambda m: stage_two(m, rows, lambda _: given, **options))
    x, mu = np.hstack([table.x[l] for l in layers]), np.hstack([[v, *means][l] for l in layers])
    q = np.where(oracle.states(len(mu)) == 1, mu, 1 - mu).prod(1)
    belongs = torch.from_numpy(oracle.number(x))

    def objective(p):  # E_Q[log p(the clamped layers)]
        joint = minus_energies(p, table.x).softmax(0)
        return torch.from_numpy(q) @ joint.new_zeros(len(q)).index_add(0, belongs, joint).log()

    assert_close(moved, autograd(model, objective), 2**0.5 * NOISE)


@pytest.mark.parametrize("depth", DEPTHS)
def test_a_drbn_steps_down_the_loss_of_equation_24(depth):
    model, (sampler, calls) = (
        oracle.randomised(bb.DRBN(SIZES[: depth + 1])),
        oracle.spy(bb.PCD, 5, 9),
    )
    x = np.random.default_rng(0).random((13, 3)) < 0.4
    moved = change(model, lambda m: bb.fit(m, x, sampler=sampler, **PLAIN_STEP))
    ((_, data, chains),) = calls
    assert all(layer.dtype == torch.bool for layer in data + chains.states)

    def minus_loss(p):
        def free_energy(x, l):
            a = x[l].double() @ p[f"weights.{l}"] + p[f"hidden_biases.{l}"]
            return (-x[l].double() @ p[f"visible_biases.{l}"] - softplus(a).sum(1)).mean()

        return sum(free_energy(chains.states, l) - free_energy(data, l) for l in range(depth))

    assert_close(moved, autograd(model, minus_loss))


def test_a_one_layer_drbn_learns_as_an_rbm_does():
    drbn, rows = oracle.randomised(bb.DRBN([3, 2])), np.tile([1, 1, 0], (N, 1))
    options = PLAIN_STEP | {"sampler": bb.PCD(20, N), "batch_size": N}
    moved = change(drbn.rbms[0], lambda m: bb.fit(m, rows, **options))
    assert_close(change(drbn, lambda m: bb.fit(m, rows, **options)), drbn.join([moved]), 2 * NOISE)


@pytest.mark.parametrize(("masking", "dropout"), [(0, 0), (0.4, 0), (0.2, 0.3)])
def test_an_autoencoder_steps_down_its_loss_averaged_over_all_noise(masking, dropout):
    model, v = oracle.randomised(bb.DAE([3, 2])), torch.tensor([1.0, 0.3, 1.0]).double()
    options = {"masking": masking, "dropout": dropout, "sparsity": 0.1, "sparsity_cost": 0.5}
    rows = v.repeat(N, 1)
    moved = change(model, lambda m: bb.fit(m, rows, batch_size=N, **PLAIN_STEP, **options))
    noise = torch.from_numpy(oracle.states(5))
    lost = torch.tensor([masking] * 3 + [dropout] * 2).double()
    chance = torch.where(noise == 1, 1 - lost, lost).prod(1)

    def cross_entropy(means, target):
        return binary_cross_entropy(means, target.expand_as(means), reduction="none").sum(1)

    def minus_loss(p):
        h = torch.sigmoid((v * noise[:, :3]) @ p["weights.0"] + p["hidden_biases.0"])
        code = h * noise[:, 3:] / (1 - dropout)
        again = torch.sigmoid(code @ p["weights.0"].T + p["visible_biases.0"])
        return -chance @ (cross_entropy(again, v) + 0.5 * cross_entropy(h, v.new_tensor(0.1)))

    assert_close(moved, autograd(model, minus_loss), NOISE if masking else 2e-4)
