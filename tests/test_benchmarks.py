"""The benchmark's plain-torch baseline does the same work as the library, so times compare."""

import importlib
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

import boltzbook as bb
from boltzbook.evaluation import variational_bound
from boltzbook.sampling import mean_field, noise
from boltzbook.training.gradients import gradient


@pytest.fixture
def plain(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield importlib.import_module("benchmarks.plain")


def with_biases(model):
    for seed, p in enumerate(model.parameters().values()):
        p.copy_(0.4 * bb.Rng(seed).normal(*p.shape))
    return model


@pytest.mark.parametrize("layers", [[9, 7], [9, 7, 6], [9, 7, 6, 5, 4]])
def test_the_baseline_dbm_has_the_same_means_bound_gradient_and_log_z(plain, layers):
    model = with_biases(bb.DBM(layers))
    machine, x = plain.DBM(model), [s.float() for s in noise(model, 20, bb.Rng(0))]
    v = (bb.Rng(1).uniform(20, 9) < 0.5).float()
    mu = mean_field(model, v)
    assert_close(machine.mean_field(v), mu, rtol=0, atol=2e-3)
    assert_close(machine.bound(v), variational_bound(model, mu), rtol=0, atol=1e-3)
    exact = bb.log_partition(model, "exact").value
    assert float(machine.log_partition(200, 100)) == pytest.approx(exact, abs=0.1)
    machine.update(v, x, sweeps=0, rate=1)
    negative = mean_field(model, x[0]) if model.depth == 1 else x
    direction = gradient(model, mu, negative)
    for moved, (name, p) in zip(machine.W + machine.b, model.parameters().items(), strict=True):
        assert_close(moved.detach() - p, direction[name], rtol=0, atol=2e-3)


def test_the_baseline_drbn_has_the_same_inputs_and_free_energies(plain):
    model = with_biases(bb.DRBN([(13, 13), "4f4s2", "3f3s2", 5]))
    x = [s.float() for s in noise(model, 6, bb.Rng(0))]
    for rbm, level, v, h in zip(model.rbms, plain.DRBN(model).levels, x, x[1:], strict=False):
        assert_close(level.up(v), rbm.input([v, h], 1))
        assert_close(level.down(h), rbm.input([v, h], 0))
        assert_close(level.free_energy(v), rbm.free_energy(v), rtol=1e-5, atol=1e-4)
