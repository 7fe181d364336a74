"""Brute force in NumPy float64, sharing no arithmetic with the library, and tests against it."""

import itertools
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit, logsumexp
from scipy.stats import chi2

import boltzbook as bb

DEPTHS = [1, 2, 3, 4]
SIZES = [3, 2, 3, 1, 2]  # neighbours differ, so that a transposed matrix cannot pass
ERRORS = 5  # standard errors that a Monte Carlo mean may be off by
PLAIN_STEP = {
    "updates": 1,
    "optimiser": "sgd",
    "rate": 1.0,
    "schedule": "constant",
    "momentum": 0.0,
    "weight_decay": 0.0,
    "gradient": "plain",
}


def array(x):
    return np.array(x.detach().numpy() if isinstance(x, torch.Tensor) else x, dtype=float)


def bits(x):
    return torch.from_numpy(np.array(x, dtype=bool))


def states(n):
    """All 2^n states, in counting order."""
    return np.array(list(itertools.product([0.0, 1.0], repeat=n)))


def number(*layers):
    """The row of `states` that each chain is in."""
    x = np.hstack([array(layer) for layer in layers])
    return (x @ 2.0 ** np.arange(x.shape[1])[::-1]).astype(int)


def randomised(model, seed=0, scale=1.0):
    """`model`, with every parameter drawn from N(0, scale^2)."""
    rng = np.random.default_rng(seed)
    for p in model.parameters().values():
        p.copy_(torch.from_numpy(rng.normal(0, scale, tuple(p.shape))))
    return model


def small_dbm(depth, seed=0, scale=1.0):
    return randomised(bb.DBM(SIZES[: depth + 1]), seed, scale)


def matrix(connection):
    """A connection as one dense matrix; a convolution is written out by Hu et al.'s Eq. 18."""
    if not hasattr(connection, "filters"):
        return array(connection.weight)
    filters, (down, across) = array(connection.filters), connection.stride
    dense = np.zeros((*connection.below, *connection.above))
    for i, j, k in np.ndindex(*connection.above):
        for c, r, s in np.ndindex(*filters.shape[1:]):
            dense[i * down + r, j * across + s, c, i, j, k] = filters[k, c, r, s]
    return dense.reshape(np.prod(connection.below), -1)


def arrays(model):
    """The dense weights and per-unit biases of an RBM or a DBM."""
    biases = [np.resize(array(b), n) for b, n in zip(model.biases, model.sizes, strict=True)]
    return [matrix(c) for c in model.connections], biases


def minus_energy(weights, biases, x):
    """-E for NumPy arrays or for tensors."""
    coupling = sum(((x[l] @ w) * x[l + 1]).sum(1) for l, w in enumerate(weights))
    return coupling + sum(layer @ b for layer, b in zip(x, biases, strict=True))


class Table:
    """Every joint state of a DBM, with its probability."""

    def __init__(self, model):
        self.sizes = model.sizes
        self.x = np.hsplit(states(sum(self.sizes)), np.cumsum(self.sizes)[:-1])
        self.score = minus_energy(*arrays(model), self.x)

    def log_z(self, beta=1.0):
        return logsumexp(beta * self.score)

    def p(self, beta=1.0):
        return np.exp(beta * self.score - self.log_z(beta))

    def marginal(self, *layers):
        """The probability of each joint state of these layers."""
        return np.bincount(number(*(self.x[l] for l in layers)), self.p())

    def log_p(self, v):
        return np.log(self.marginal(0))[number(v)]

    def given(self, holds):
        """p(x | the states where `holds` is true)."""
        return self.p() * holds / (self.p() @ holds)

    def draw(self, n, seed=0):
        """Exact samples, as the library's states."""
        rows = np.random.default_rng(seed).choice(len(self.score), n, p=self.p())
        return [bits(layer[rows]) for layer in self.x]

    def least_likely(self, n):
        """n chains in the worst possible start."""
        return [bits(layer[[self.score.argmin()] * n]) for layer in self.x]


def transition(weights, bias):
    """p(y | x) = the product of Bernoullis with means sigmoid(x W + b), for every x and y."""
    on, y = expit(states(len(weights)) @ weights + bias)[:, None], states(len(bias))
    return np.where(y == 1, on, 1 - on).prod(2)


def passes(stack):
    """The transition matrix of each RBM in a stack, going up and going down."""
    parts = [arrays(rbm) for rbm in stack.rbms]
    return (
        [transition(w, c) for (w,), (_, c) in parts],
        [transition(w.T, b) for (w,), (b, _) in parts],
    )


def stationary(chain):
    return np.linalg.matrix_power(chain, 1 << 16)[0]


def follows(layers, p):
    """Whether independent chains pass a chi-squared test for `p`; true ones fail once in 10^6."""
    seen, expected = np.bincount(number(*layers), minlength=len(p)), p * len(layers[0])
    rare = expected < 10
    seen = np.append(seen[~rare], seen[rare].sum())
    expected = np.append(expected[~rare], expected[rare].sum())
    statistic = ((seen - expected) ** 2 / np.maximum(expected, 5)).sum()
    return chi2.sf(statistic, len(seen) - 1) > 1e-6


def assert_mean(values, expected):
    """The mean of independent rows is within `ERRORS` standard errors of `expected`."""
    values = array(values)
    limit = ERRORS * values.std(0) / np.sqrt(len(values)) + 1e-6
    assert (abs(values.mean(0) - expected) <= limit).all(), (values.mean(0), expected, limit)


def assert_close(got, wanted, tolerance=1e-5):
    """For arrays, tensors, or dicts of them."""
    if isinstance(wanted, dict):
        assert got.keys() == wanted.keys()
        for name in wanted:
            np.testing.assert_allclose(
                array(got[name]), array(wanted[name]), 0, tolerance, True, name
            )
    else:
        np.testing.assert_allclose(array(got), array(wanted), 0, tolerance, equal_nan=False)


def identical(a, b):
    return all(torch.equal(p, b.parameters()[name]) for name, p in a.parameters().items())


def change(model, train):
    """How far `train` moves each parameter of a copy of `model`."""
    trained = model.copy()
    train(trained)
    return {name: p - model.parameters()[name] for name, p in trained.parameters().items()}


def autograd(model, objective):
    """The gradient of a function of the model's named parameters, in float64."""
    leaves = {name: p.double().clone().requires_grad_() for name, p in model.parameters().items()}
    return dict(
        zip(leaves, torch.autograd.grad(objective(leaves), [*leaves.values()]), strict=True)
    )


def listed(named, prefix):
    """ "weights.0", "weights.1", ... as a list."""
    return [named[name] for name in sorted(named) if name.startswith(prefix)]


def spy(kind, *settings):
    """A sampler of this kind, and its list of (model, positive, chains) for each call."""
    calls = []

    @dataclass
    class Spy(kind):
        def __call__(self, model, positive, rng):
            chains = super().__call__(model, positive, rng)
            calls.append((model.copy(), [x.clone() for x in positive], chains))
            return chains

    return Spy(*settings), calls


def bars(n, side=4, seed=0):
    """Images that are one whole row or column, and which of the 2 * side bars each is."""
    lines = np.eye(side, dtype=bool)
    patterns = np.vstack([lines.repeat(side, 1), np.tile(lines, side)])
    labels = np.random.default_rng(seed).integers(2 * side, size=n)
    return patterns[labels], labels
