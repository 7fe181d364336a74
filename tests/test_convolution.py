"""Convolutional connections: equal to torch's, and usable wherever dense ones are."""

import numpy as np
import oracle
import pytest
import torch
from oracle import PLAIN_STEP, Table, assert_close, change, follows, randomised
from torch.nn.functional import conv2d, softplus

import boltzbook as bb
from boltzbook.models.connections import with_weight
from boltzbook.sampling import gibbs, mean_field
from boltzbook.training import gradient, pretrain_salakhutdinov, stage_two

TINY = [(2, 3), bb.Conv(1, (1, 2)), bb.Conv(2, (2, 1), (1, 2)), 2]  # 6-4-2-2 units
BIASES = [{}, {"pixel_bias": True}, {"unit_bias": True}]


def dense_twin(model):
    return bb.DBM.from_arrays(*oracle.arrays(model))


def torch_up(connection, x, weight):
    filters = weight.view(*connection.size, connection.below[2], -1).permute(3, 2, 0, 1)
    images = x.view(len(x), *connection.below).permute(0, 3, 1, 2)
    return conv2d(images, filters, stride=connection.stride).permute(0, 2, 3, 1).flatten(1)


def squares(n, side, seed=0):
    """Images of a 6x6 square, somewhere near the middle."""
    corner = np.random.default_rng(seed).integers(3, side - 8, size=(2, n, 1))
    rows, columns = (np.arange(side) >= corner) & (np.arange(side) < corner + 6)
    return rows[:, :, None] & columns[:, None, :]


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(
    ("image", "layer"),
    [
        ((28, 28), bb.Conv(64, 12, 2)),
        ((29, 29), bb.Conv(3, 12, 2)),
        ((28, 33), bb.Conv(3, 12, 2)),
        ((9, 9, 64), bb.Conv(128, 5, 2)),
        ((32, 32), bb.Conv(5, 18, 14)),
        ((7, 9, 3), bb.Conv(2, (2, 4), (3, 1))),
    ],
    ids=str,
)
def test_up_down_and_statistics_match_torch(image, layer, binary):
    model, rng = bb.RBM(image, layer, scale=0.1), bb.Rng(0)
    (connection,) = model.connections
    v, h = (rng.uniform(10, n) < 0.1 if binary else rng.uniform(10, n) for n in model.sizes)
    x, weight = v.double().requires_grad_(), connection.weight.double().requires_grad_()
    up = torch_up(connection, x, weight)
    down, statistics = torch.autograd.grad((up * h).sum(), [x, weight])
    assert connection.down(h).shape == (10, np.prod(image))
    assert_close(connection.up(v), up, 1e-4)
    assert_close(connection.down(h), down, 1e-4)
    assert_close(connection.statistics(v, h.float()), statistics, 1e-3)


@pytest.mark.parametrize("kind", ["plain", "centred"])
def test_a_filter_as_large_as_the_image_is_a_dense_rbm(kind):
    model = randomised(bb.RBM((3, 4), bb.Conv(5, (3, 4)), pixel_bias=True))
    dense = bb.RBM.from_arrays(model.weights, model.biases)
    x = np.random.default_rng(0).random((9, 3, 4)) < 0.5
    assert_close(model.free_energy(x), dense.free_energy(x))
    options = PLAIN_STEP | {"gradient": kind}
    steps = [change(m, lambda m: bb.fit(m, x, **options)) for m in (model, dense)]
    assert_close(*steps)


@pytest.mark.parametrize("biases", BIASES, ids=str)
def test_a_convolutional_dbm_is_scored_and_sampled_as_enumeration_says(biases):
    model = randomised(bb.DBM(TINY, **biases))
    table, v = Table(model), oracle.states(6)
    assert_close(model.energy([oracle.bits(x) for x in table.x]), -table.score)
    assert bb.log_likelihood(model, v).value == pytest.approx(table.log_p(v).mean(), abs=1e-5)
    z = bb.log_partition(model, "ais", steps=200)
    assert z.settled and z.value == pytest.approx(table.log_z(), abs=0.15)
    x = gibbs(model, table.least_likely(10_000), bb.Rng(0), 25).states
    assert follows(x[:2], table.marginal(0, 1)) and follows(x[1:], table.marginal(1, 2, 3))


@pytest.mark.parametrize("clamped", [[0], [0, 2], [0, 3]], ids=str)
def test_mean_field_is_that_of_the_same_model_written_out_densely(clamped):
    model = randomised(bb.DBM([(4, 4), "2f2s1", "3f2s1", 2]), scale=0.5)
    given = {l: bb.Rng(l).uniform(5, model.sizes[l]) < 0.5 for l in clamped}
    for mu, wanted in zip(
        *(mean_field(m, given, 5, 0) for m in (model, dense_twin(model))), strict=True
    ):
        assert_close(mu, wanted)


def test_a_convolutional_drbn_reaches_its_stationary_distribution():
    model = randomised(bb.DRBN(TINY))
    ups, downs = oracle.passes(model)
    start = [torch.zeros(10_000, n, dtype=torch.bool) for n in model.sizes]
    x = gibbs(model, start, bb.Rng(0), 20).states
    assert follows(x[:1], oracle.stationary(np.linalg.multi_dot(ups + downs[::-1])))


def test_the_gradient_is_autograds_and_a_step_takes_its_mean_over_positions():
    model, (sampler, calls) = randomised(bb.RBM((5, 6, 2), "3f3s2")), oracle.spy(bb.PCD, 1, 7)
    x = bb.Rng(0).uniform(9, 60) < 0.5
    moved = change(model, lambda m: bb.fit(m, x, sampler=sampler, **PLAIN_STEP))
    chains = calls[0][2].states[0]

    def minus_free_energy(p, v):  # Hu et al., Eq. 22
        a = torch_up(model.connections[0], v.double(), p["weights.0"]).view(len(v), -1, 3)
        visible = (v.view(len(v), -1, 2) * p["biases.0"]).sum()
        return (visible + softplus(a + p["biases.1"]).sum()) / len(v)

    wanted = oracle.autograd(
        model, lambda p: minus_free_energy(p, x) - minus_free_energy(p, chains)
    )
    assert_close(gradient(model, [x, model.hidden(x)], [chains, model.hidden(chains)]), wanted)
    places = {"weights.0": 4, "biases.0": 30, "biases.1": 4}
    assert_close(moved, {name: g / places[name] for name, g in wanted.items()})


def test_centring_cancels_the_new_weights_effect_on_each_channels_mean_input():
    model, (sampler, calls) = (
        randomised(bb.RBM((6, 6), "3f3s1"), scale=0.3),
        oracle.spy(bb.PCD, 1, 7),
    )
    x = bb.Rng(0).uniform(9, 36) < 0.5
    after = bb.fit(model.copy(), x, sampler=sampler, **PLAIN_STEP | {"gradient": "centred"})
    ((_, positive, chains),) = calls
    offsets = [layer.float().mean(0, keepdim=True) for layer in positive]
    negative = [chains.states[0].float(), chains.means[1]]
    for l, channels in enumerate([1, 3]):
        shift = after.input(offsets, l) - model.input(offsets, l)
        wanted = offsets[l] - negative[l].mean(0)  # the plain gradient of a bias
        assert_close(shift.view(-1, channels).mean(0), wanted.view(-1, channels).mean(0))


@pytest.mark.parametrize("biases", BIASES, ids=str)
def test_the_centred_gradient_is_autograds_whichever_biases_are_shared(biases):
    model, rng = randomised(bb.DBM([(5, 5), "2f2s1", "3f2s2", 2], **biases)), bb.Rng(0)
    offsets = [rng.uniform(n) for n in model.sizes]
    phases = [[rng.uniform(rows, n) for n in model.sizes] for rows in (9, 7)]

    def minus_energy(p, x):
        """That of a model whose biases are p's, less the mean input that the offsets send them."""
        links = [with_weight(c, p[f"weights.{l}"]) for l, c in enumerate(model.connections)]
        x, o = [layer.double() for layer in x], [layer.double()[None] for layer in offsets]
        total = sum((c.up(x[l]) * x[l + 1]).sum(1) for l, c in enumerate(links))
        for l in range(len(x)):
            sent = links[l - 1].up(o[l - 1]) if l else 0
            sent = sent + (links[l].down(o[l + 1]) if l < model.depth else 0)
            bias = p[f"biases.{l}"] - sent.view(-1, len(model.biases[l])).mean(0)
            total = total + (x[l].view(len(x[l]), -1, len(bias)) * bias).sum((1, 2))
        return total.mean()

    wanted = oracle.autograd(
        model, lambda p: minus_energy(p, phases[0]) - minus_energy(p, phases[1])
    )
    found = gradient(model, *phases, offsets)
    for l in range(model.depth):
        assert_close(found[f"weights.{l}"], wanted[f"weights.{l}"])


def test_unit_biases_are_learnt_one_by_one_and_saved(tmp_path):
    model = bb.fit(bb.RBM((18, 18), "3f6s4", unit_bias=True), squares(20, 18), updates=5)
    bb.save(model, tmp_path / "m.safetensors")
    stored = bb.load(tmp_path / "m.safetensors")
    assert [len(b) for b in stored.biases] == [324, 48] and len(stored.biases[1].unique()) > 3
    assert_close(stored.parameters(), model.parameters())


@pytest.mark.parametrize("kind", ["rbm", "drbn"])
@pytest.mark.parametrize("size", [5, 8, 12])
def test_filters_of_every_size_train_with_default_settings(size, kind):
    x, layer = squares(128, 18), bb.Conv(12, size, 2)
    model = bb.RBM((18, 18), layer) if kind == "rbm" else bb.DRBN([(18, 18), layer])
    bb.fit(model, x, updates=4000 // size, batch_size=16, sampler=bb.PCD(1, 16))
    rbm = model if kind == "rbm" else model.rbms[0]
    error = (rbm.visible(rbm.hidden(x)).numpy() - x.reshape(128, -1)) ** 2
    assert error.mean() < 0.8 * x.var()


@pytest.mark.parametrize("kind", [bb.DBM, bb.DBN, bb.DRBN, bb.DAE])
def test_every_model_takes_convolutions(kind, tmp_path):
    x, start = squares(20, 13), kind([(13, 13), "3f4s2", "4f3s2", 5])
    model = bb.fit(start.copy(), x, updates=3)
    assert not any(torch.equal(p, start.parameters()[n]) for n, p in model.parameters().items())
    assert [mu.shape[1] for mu in bb.features(model, x)] == [75, 16, 5]
    bb.save(model, tmp_path / "m.safetensors")
    assert torch.equal(
        bb.features(bb.load(tmp_path / "m.safetensors"), x)[-1], bb.features(model, x)[-1]
    )
    if kind is not bb.DAE:
        assert bb.sample(model, 2, steps=2).shape == (2, 169)
    if kind in (bb.DBM, bb.DRBN):
        assert bb.inpaint(model, x, np.eye(13), steps=2).shape == (20, 169)


@pytest.mark.parametrize("sampler", ["cast", "pt"])
def test_a_shapebm_is_pretrained_tempered_and_saved_as_any_dbm_is(sampler, tmp_path):
    x, few = squares(20, 13), {"name": sampler, "chains": 4}
    model = pretrain_salakhutdinov([(13, 13), "6f8s5", 4], x, pixel_bias=True, updates=3)
    stage_two(model, x, model.copy(), updates=2, sampler=few)
    bb.save(bb.fit(model, x, updates=2, sampler=few), tmp_path / "m.safetensors")
    score = bb.log_likelihood(bb.load(tmp_path / "m.safetensors"), x, steps=20)
    dense = bb.log_likelihood(dense_twin(model), x, log_z=bb.log_partition(model, steps=20, data=x))
    assert score.value == pytest.approx(dense.value, abs=1e-3)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: bb.RBM(784, bb.Conv(4, 12)), "as a shape"),
        (lambda: bb.DRBN([(28, 28), 100, "4f5s1"]), "dense layers last"),
        (lambda: bb.RBM((8, 20), bb.Conv(4, 12)), "12x12 filters do not fit in a layer of 8x20"),
        (lambda: bb.RBM((8, 8), bb.Conv(4, 3, 0)), "stride"),
        (lambda: bb.RBM((8, 8), "4 filters"), "64f12s2"),
        (lambda: bb.fit(bb.RBM((4, 6), "2f3s1"), np.ones((5, 6, 4))), r"\(6, 4\).*\(4, 6\)"),
    ],
)
def test_convolutions_that_cannot_work_are_refused(build, message):
    with pytest.raises(bb.BoltzbookError, match=message):
        build()
