"""The same code on other devices, never waiting for them inside an update or an AIS step.

Meta tensors have shapes but no values, so reading a value on the host raises, as does any
operation whose shape depends on values. Those are the things that make a GPU wait.
"""

from contextlib import contextmanager

import pytest
import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import boltzbook as bb
from boltzbook.evaluation.ais import anneal
from boltzbook.kernels import Rng
from boltzbook.sampling import noise
from boltzbook.training import default_settings
from boltzbook.training.objectives import Boltzmann, Denoising, Joint
from boltzbook.training.optimiser import Optimiser

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
DEVICES = ["meta", pytest.param("cuda", marks=cuda)]
CONV = [(28, 28), "64f12s2", "128f5s2", 64]
# Large enough that a CPU would take its fast paths, which do look at values.
UPDATES = {
    "rbm": (bb.DBM, [784, 500], {"optimiser": "adam"}),
    "cd": (bb.DBM, [784, 500], {"sampler": bb.CD(1), "optimiser": "sgd", "momentum": 0.5}),
    "dbm": (bb.DBM, [784, 200, 100, 50], {"mean_field_sweeps": 2, "gradient": "enhanced"}),
    "cast": (bb.DBM, [784, 200, 100], {"mean_field_sweeps": 2, "sampler": bb.CAST()}),
    "pt": (bb.DBM, [784, 200], {"sampler": bb.ParallelTempering()}),
    "conv-dbm": (bb.DBM, CONV, {"mean_field_sweeps": 2, "mean_field_start": "random"}),
    "drbn": (bb.DRBN, [784, 500, 100], {}),
    "conv-drbn": (bb.DRBN, CONV, {}),
    "dae": (bb.DAE, [784, 500], {}),
}


class NoHostTensors(TorchDispatchMode):
    """Refuses tensors on the host, other than scalars: copying one over also makes a GPU wait."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        for x in tree_leaves((args, kwargs)):
            if isinstance(x, torch.Tensor) and x.is_cpu and x.ndim:
                raise RuntimeError(f"{func} was given a tensor on the host")
        return func(*args, **(kwargs or {}))


@contextmanager
def no_waiting(device):
    if device == "cuda":
        torch.cuda.set_sync_debug_mode("error")
    try:
        with NoHostTensors():
            yield
    finally:
        if device == "cuda":
            torch.cuda.set_sync_debug_mode("default")


def generator(device):
    if device != "meta":
        return Rng(0, device)
    rng = Rng(0)  # the meta device has no generator of its own, and takes any
    rng.device, rng._torch = torch.device(device), torch.Generator()
    return rng


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "wait", [lambda x: float(x.sum()), torch.nonzero, lambda x: torch.ones(4).to(x.device)]
)
def test_waiting_is_noticed(wait, device):
    x = torch.ones(4, device=device)
    with pytest.raises(RuntimeError), no_waiting(device):
        wait(x)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", UPDATES)
def test_an_update_never_waits(name, device):
    kind, layers, options = UPDATES[name]
    model, rng = kind(layers).to(device), generator(device)
    settings = default_settings(model).but(**{"sampler": bb.PCD(1, 128)} | options)
    model = model.rbms[0] if kind is bb.DAE else model
    objective = {bb.DBM: Boltzmann, bb.DRBN: Joint, bb.DAE: Denoising}[kind](model, settings)
    optimiser, batch = Optimiser(model, settings), {0: rng.uniform(128, 784)}
    optimiser.step(objective(batch, rng), 0.01)  # the first sets things up
    with no_waiting(device):
        directions = objective(batch, rng)
        optimiser.step(directions, 0.01)
    for key, p in model.parameters().items():
        assert (directions[key].shape, directions[key].device) == (p.shape, p.device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("layers", [[784, 500], [784, 200, 100], CONV])
def test_an_ais_step_never_waits(layers, device):
    model, rng = bb.DBM(layers).to(device), generator(device)
    base = [model.bias(l) for l in range(model.depth + 1)]
    x = [rng.uniform(128, n) < 0.5 for n in model.sizes]
    model.energy(x)  # sets up the convolutions
    with no_waiting(device):
        log_w, _ = anneal(model, base, x, [0, 0.5, 1], rng)
    assert (log_w.shape, log_w.device) == ((128,), model.device)


@cuda
@pytest.mark.parametrize("layers", [[784, 500, 100], CONV])
def test_cuda_gives_the_cpus_energies(layers):
    model = bb.DBM(layers)
    x = noise(model, 64, Rng(0))
    energies = model.to("cuda").energy([layer.cuda() for layer in x])
    assert_close(energies.cpu(), model.energy(x), rtol=1e-4, atol=1e-3)


@cuda
def test_cuda_trains_and_scores():
    x = torch.eye(4).repeat_interleave(3, dim=1).repeat(50, 1)
    model = bb.fit(bb.RBM(12, 6).to("cuda"), x, updates=1500, progress=False)
    exact = bb.log_partition(model.to("cpu"), "exact")
    assert bb.log_partition(model, "ais", steps=2000).value == pytest.approx(exact.value, abs=0.2)
    assert bb.log_likelihood(model, x, log_z=exact).value > -4  # independent pixels give -6.7
