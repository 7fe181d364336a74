"""Samplers may round the weights to 16 bits. These tests bound what that changes."""

import pytest
import torch

import boltzbook as bb
from boltzbook.kernels import Rng, fixed_weights, product, products, rounded

pytestmark = pytest.mark.skipif(
    not (rounded.AVAILABLE and products._TUNED), reason="weights are never rounded here"
)
EXTREME = rounded.LARGEST


def with_an_extreme(matrix):
    """The largest weight sets the size of a step, so this is the coarsest rounding."""
    matrix[0, :2] = torch.tensor([EXTREME, -EXTREME])
    return matrix


def sampled(x, matrix, bias=None):
    with fixed_weights(uses=100, rounding=True):
        return product(x, matrix, bias)


def coins(*shape, seed=0):
    return Rng(seed).uniform(*shape) < 0.5


def as_sampled(matrix):
    high, low, step = rounded.digits(matrix)
    return (255 * high.double() + low) * step


@pytest.mark.parametrize("transposed", [False, True])
def test_both_directions_use_one_matrix_that_is_within_a_step_of_the_weights(transposed):
    W = with_an_extreme(Rng(0).normal(784, 500))
    near = as_sampled(W)
    assert 0 < (near - W).abs().max() < 2.5e-4
    W, near = (W.T, near.T) if transposed else (W, near)
    x, bias = coins(128, len(W)), Rng(1).normal(W.shape[1])
    assert (sampled(x, W, bias) - x.double() @ near - bias).abs().max() < 2e-5
    assert (sampled(x, W) - x.double() @ near).abs().max() < 2e-5


@pytest.mark.parametrize(
    "matrix",
    [
        Rng(0).normal(784, 500),
        torch.full((784, 500), 1e-4),  # rounding to the nearest step would drop all of these
        torch.full((784, 500), -0.1234),
    ],
)
def test_rounding_moves_energies_far_less_than_ais_scatters(matrix):
    """log Z moves by a mean of these changes; AIS's own error is about 0.1 nats at this size."""
    error = as_sampled(with_an_extreme(matrix)) - matrix
    v, h = Rng(0).uniform(2000, 784) < 0.2, coins(2000, 500, seed=1)
    change = (v.double() @ error * h).sum(1)
    assert change.mean().abs() < 0.02 and change.std() < 0.025


def test_rounding_moves_an_exact_log_z_by_under_a_hundredth_of_a_nat():
    W, biases = with_an_extreme(0.3 * Rng(0).normal(784, 14)), [torch.zeros(784), torch.zeros(14)]
    first, second = (
        bb.log_partition(bb.RBM.from_arrays([w], biases), "exact").value for w in (W, as_sampled(W))
    )
    assert 0 < abs(first - second) < 0.01


@pytest.mark.parametrize("weight", [EXTREME + 0.01, -200.0])
def test_larger_weights_are_not_rounded(weight):
    x, W = coins(128, 784), Rng(0).normal(784, 500)
    W[3, 4] = weight
    assert (sampled(x, W) - x.double() @ W.double()).abs().max() < 3e-4


def test_zero_weights_and_the_widest_sum_come_out_right():
    assert not sampled(coins(128, 784), torch.zeros(784, 500)).any()
    for width in (rounded.WIDEST, 70_000):
        total = sampled(torch.ones(64, width, dtype=torch.bool), torch.ones(width, 8))
        assert (total / width - 1).abs().max() < 1e-6


def test_features_and_free_energies_are_never_rounded(monkeypatch):
    monkeypatch.setattr(rounded, "multiply", None)
    model, x = bb.RBM(784, 500), coins(10_000, 784)
    bb.features(model, x)
    bb.log_likelihood(model, x, log_z=0.0)
    with pytest.raises(TypeError):
        bb.sample(model, 128, steps=20)
