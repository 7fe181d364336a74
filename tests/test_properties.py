"""Identities that hold for every model, tried on architectures that Hypothesis makes up."""

import numpy as np
import oracle
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Table, assert_close

import boltzbook as bb
from boltzbook.evaluation import variational_bound
from boltzbook.sampling import mean_field
from boltzbook.training import gradient
from boltzbook.training.gradients import enhanced_offsets

seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)
dbms = st.builds(
    lambda sizes, seed, scale: oracle.randomised(bb.DBM(sizes), seed, scale),
    st.lists(st.integers(1, 3), min_size=2, max_size=5).filter(lambda sizes: sum(sizes) <= 11),
    seeds,
    st.sampled_from([0.0, 0.1, 1.0, 5.0]),
)


@st.composite
def convolutions(draw):
    image = (draw(st.integers(1, 7)), draw(st.integers(1, 7)), draw(st.integers(1, 3)))
    size = tuple(draw(st.integers(1, side)) for side in image[:2])
    stride = draw(st.tuples(st.integers(1, 4), st.integers(1, 4)))
    return bb.RBM(image, bb.Conv(draw(st.integers(1, 3)), size, stride), seed=draw(seeds), scale=1)


def flipped(weights, biases, l):
    """The same machine with 0 and 1 exchanged in layer l."""
    weights, biases = list(weights), list(biases)
    if l > 0:
        biases[l - 1], weights[l - 1] = biases[l - 1] + weights[l - 1].sum(1), -weights[l - 1]
    if l < len(weights):
        biases[l + 1], weights[l] = biases[l + 1] + weights[l].sum(0), -weights[l]
    biases[l] = -biases[l]
    return weights, biases


@seeded
@given(dbms)
def test_exact_log_z_matches_enumeration_from_either_end(model):
    weights, biases = oracle.arrays(model)
    upside_down = bb.DBM.from_arrays([w.T for w in weights[::-1]], biases[::-1])
    for same in (model, upside_down):
        assert bb.log_partition(same).value == pytest.approx(Table(model).log_z(), abs=1e-6)


@seeded
@given(dbms)
def test_likelihoods_sum_to_one(model):
    scores = [bb.log_likelihood(model, v).value for v in oracle.states(model.sizes[0])]
    assert np.exp(scores).sum() == pytest.approx(1, abs=1e-4)


@seeded
@given(dbms, seeds, st.integers(1, 5))
def test_the_bound_never_exceeds_the_likelihood(model, seed, sweeps):
    table, v = Table(model), oracle.bits(oracle.states(model.sizes[0]))
    bound = variational_bound(model, mean_field(model, v, sweeps, rng=bb.Rng(seed)))
    assert (bound.numpy() - table.log_z() <= table.log_p(v) + 1e-4).all()


@seeded
@given(dbms, seeds, st.integers(0, 4))
def test_the_enhanced_gradient_does_not_care_which_state_is_called_one(model, seed, l):
    l, rng = l % len(model.sizes), bb.Rng(seed)
    phases = [[rng.uniform(n, size) for size in model.sizes] for n in (3, 4)]

    def step(phases):
        direction = gradient(model, *phases, enhanced_offsets(*phases))
        return oracle.listed(direction, "weights"), oracle.listed(direction, "biases")

    other = step([[1 - x if k == l else x for k, x in enumerate(phase)] for phase in phases])
    for got, wanted in zip(other, flipped(*step(phases), l), strict=True):
        assert_close(dict(enumerate(got)), dict(enumerate(wanted)))


@seeded
@given(convolutions(), seeds)
def test_a_convolution_is_its_dense_matrix_and_down_is_the_adjoint_of_up(model, seed):
    (connection,), rng = model.connections, bb.Rng(seed)
    v, h = rng.uniform(3, model.sizes[0]) < 0.5, rng.uniform(3, model.sizes[1])
    assert_close(connection.up(v), oracle.array(v) @ oracle.matrix(connection), 1e-4)
    coupling = (connection.up(v) * h).sum()
    assert_close((v * connection.down(h)).sum(), coupling, 1e-3)
    assert_close((connection.statistics(v, h) * connection.weight).sum(), coupling, 1e-3)


@seeded
@given(dbms | convolutions(), seeds)
def test_a_units_input_is_the_energy_gained_by_turning_it_on(model, seed):
    rng = bb.Rng(seed)
    x = [rng.uniform(2, n) < 0.5 for n in model.sizes]
    for l, n in enumerate(model.sizes):
        unit = torch.arange(n) == seed % n
        off, on = (model.energy([*x[:l], y, *x[l + 1 :]]) for y in (x[l] & ~unit, x[l] | unit))
        assert_close(model.input(x, l)[:, seed % n], off - on, 1e-3)
