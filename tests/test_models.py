"""Energies and conditionals against known values and enumeration, and building models."""

import numpy as np
import pytest
import torch
from oracle import DEPTHS, Table, assert_close, bits, identical, number, randomised, small_dbm

import boltzbook as bb
from boltzbook.evaluation.exact import all_states, exact_distribution
from boltzbook.training import gradient

WEIGHTS = [[[2, -1], [-3, 1], [1, 4]], [[1, -2], [3, 0.5]]]
BIASES = [[0.5, -0.5, 0], [-1, 1], [-0.5, 0.25]]


@pytest.mark.parametrize(
    ("depth", "log_z", "log_p"), [(1, 7.350167, -0.705089), (2, 11.088460, -0.686151)]
)
def test_known_values(depth, log_z, log_p):
    model = bb.DBM.from_arrays(WEIGHTS[:depth], BIASES[: depth + 1])
    assert Table(model).log_z() == pytest.approx(log_z, abs=1e-6)  # the oracle's own check
    assert bb.log_partition(model).value == pytest.approx(log_z, abs=1e-6)
    assert bb.log_likelihood(model, [[1, 0, 1]]).value == pytest.approx(log_p, abs=2e-6)


def test_known_visible_means():
    model = bb.RBM.from_arrays(WEIGHTS[:1], BIASES[:2])
    means = exact_distribution(model) @ all_states(3).double()
    assert_close(means, [0.635965, 0.302799, 0.982814], 1e-6)


@pytest.mark.parametrize("depth", DEPTHS)
def test_energy_and_conditionals_match_enumeration(depth):
    model = small_dbm(depth)
    table = Table(model)
    x = [bits(layer) for layer in table.x]
    assert_close(model.energy(x), -table.score)
    for l in range(depth + 1):
        rest = number(*x[:l], *x[l + 1 :])
        on = np.stack([np.bincount(rest, table.p() * unit) for unit in table.x[l].T], axis=1)
        assert_close(model.conditional(x, l), (on / np.bincount(rest, table.p())[:, None])[rest])


@pytest.mark.parametrize("depth", DEPTHS)
def test_summing_out_either_parity_matches_enumeration(depth):
    model = small_dbm(depth)
    table = Table(model)

    def log_p_star(layers):
        return (
            np.log(table.marginal(*layers))[number(*(table.x[l] for l in layers))] + table.log_z()
        )

    assert_close(model.free_energy(*table.x[::2]), -log_p_star(model.even))
    assert_close(
        model.log_marginal({l: bits(table.x[l]) for l in model.odd}), log_p_star(model.odd)
    )


def test_a_weight_of_200_overflows_nothing():
    model, v = bb.RBM.from_arrays([[[200]]], [[0], [0]]), torch.ones(1, 1)
    assert model.dtype == torch.float32 and model.free_energy(v).item() == -200
    by_hand = gradient(model, [v, model.hidden(v)], [0 * v, model.hidden(0 * v)])
    assert_close(by_hand, {"weights.0": [[1]], "biases.0": [1], "biases.1": [0.5]})
    weight = model.weights[0].requires_grad_()
    assert torch.autograd.grad(model.free_energy(v).sum(), weight)[0].item() == -1


def test_the_free_energy_of_a_deep_model_asks_for_the_even_layers():
    with pytest.raises(bb.BoltzbookError, match="log_likelihood"):
        small_dbm(2).free_energy(torch.ones(1, 3))
    with pytest.raises(bb.BoltzbookError, match=r"3 units in hidden layer 2.* 4 values"):
        small_dbm(2).free_energy(torch.ones(1, 3), torch.ones(1, 4))


@pytest.mark.parametrize("kind", [bb.DBM, bb.DBN, bb.DRBN, bb.DAE])
def test_the_seed_decides_the_first_weights_and_a_copy_is_independent(kind):
    model = kind([6, 5, 4], seed=1)
    assert identical(model, kind([6, 5, 4], seed=1))
    assert not identical(model, kind([6, 5, 4], seed=2))
    randomised(model.copy())
    assert identical(model, kind([6, 5, 4], seed=1))


@pytest.mark.parametrize(
    ("scale", "wanted"), [(0.5, [0.5, 0.5]), ([0.1, 2], [0.1, 2]), ("fan", [300**-0.5, 150**-0.5])]
)
def test_scale_is_the_deviation_of_the_first_weights(scale, wanted):
    model = bb.DBM([200, 100, 50], scale=scale)
    assert [w.std().item() for w in model.weights] == pytest.approx(wanted, rel=0.05)


@pytest.mark.parametrize(
    ("layers", "weights"),
    [
        ([784, 500, 1000], 892_000),
        ([784, 500, 500, 1000], 1_142_000),
        ([(28, 28), "64f12s2", "128f5s2", 512], 803_840),
        ([(32, 32), "64f12s2", "128f5s2", 512], 1_262_592),
    ],
)
def test_the_sizes_of_the_published_drbns(layers, weights):
    assert sum(w.numel() for w in bb.DRBN(layers).weights) == weights


def test_from_arrays_copies_what_it_is_given():
    weight, bias = np.ones((3, 2), "f4"), torch.zeros(3)
    randomised(bb.RBM.from_arrays([weight], [bias, np.zeros(2)]))
    assert (weight == 1).all() and not bias.any()


def test_a_shape_in_numpy_integers_can_be_saved(tmp_path):
    bb.save(bb.RBM(tuple(np.array([4, 5])), np.int64(3)), tmp_path / "m.safetensors")
    assert bb.load(tmp_path / "m.safetensors").shape == (4, 5)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: bb.DBM([784]), "one or more hidden"),
        (lambda: bb.DBM([784, 0]), "positive whole"),
        (lambda: bb.DRBN([784, 2.5]), "positive whole"),
        (lambda: bb.RBM(10**6, 10**6), "limit"),
        (lambda: bb.RBM(4, 3, scale="xavier"), "scale"),
        (lambda: bb.RBM(4, 3, scale=float("nan")), "scale"),
        (lambda: bb.DBM([4, 3], scale=[]), "scale"),
        (lambda: bb.DRBN([4, 3], bias=float("inf")), "bias"),
        (lambda: bb.DBM.from_arrays([np.ones((2, 3))], BIASES[:2]), "do not join"),
        (lambda: bb.DBM.from_arrays([[[1, 2], [3]]], [[0, 0], [0, 0]]), "same length"),
        (lambda: bb.DBM.from_arrays([[[np.nan]]], [[0], [0]]), "NaN"),
        (lambda: bb.RBM.from_arrays(WEIGHTS, BIASES), "use a DBM"),
    ],
)
def test_impossible_models_are_refused(build, message):
    with pytest.raises(bb.BoltzbookError, match=message):
        build()
