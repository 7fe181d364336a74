"""Other libraries' RBMs, given the same weights. Each returns None for work that it lacks.

Updates are their own training steps without their data loaders, progress bars and metrics.
"""

import torch
from torch import Tensor

from benchmarks.cases import BATCH, RATE, Case, Timed
from benchmarks.plain import batches
from boltzbook.models import DBM

STEPS = 25  # in a call


def scikit_learn(case: Case, model: DBM, x: Tensor) -> Timed | None:
    from sklearn.neural_network import BernoulliRBM

    rbm = BernoulliRBM(model.sizes[1], learning_rate=RATE, batch_size=BATCH, n_iter=1)
    if case.work == "update" and case.sweeps == 1:  # fit starts from its own first weights
        return lambda: rbm.fit(x[: STEPS * BATCH].numpy()), STEPS
    if case.work != "gibbs":
        return None
    rbm.components_ = model.weights[0].T.contiguous().numpy()
    rbm.intercept_visible_, rbm.intercept_hidden_ = (b.numpy() for b in model.biases)

    def gibbs() -> None:
        v = x[: case.size].numpy()
        for _ in range(STEPS):
            v = rbm.gibbs(v).astype("float32")

    return gibbs, STEPS


def rbms(case: Case, model: DBM, x: Tensor) -> Timed | None:
    from rbms.bernoulli_bernoulli.classes import BBRBM
    from rbms.partition_function.ais import compute_partition_function_ais
    from rbms.sampler import PCD

    rbm = BBRBM(*(p.clone() for p in model.parameters().values()))
    if case.work == "gibbs":
        chains = rbm.init_chains(case.size)
        return lambda: rbm.sample_state(chains, STEPS), STEPS
    if case.work == "ais":
        return lambda: compute_partition_function_ais(case.size, STEPS + 1, rbm), STEPS
    sampler, shares = PCD(rbm, rbm.init_chains(BATCH), case.sweeps), torch.ones(BATCH)
    optimiser = torch.optim.SGD(rbm.parameters(), lr=RATE, maximize=True)

    def update() -> None:
        for v in batches(x, 10):
            optimiser.zero_grad(set_to_none=False)
            data = rbm.init_chains(BATCH, weights=shares, start_v=v)
            rbm.compute_gradient(data=data, chains=sampler.get_conf_grad(v), centered=False)
            optimiser.step()

    return update, 10


def learnergy(case: Case, model: DBM, x: Tensor) -> Timed | None:
    """It has no persistent chains, so its updates are CD-k: the same products and draws."""
    from learnergy.models.bernoulli import RBM

    if case.work == "ais":
        return None
    rbm = RBM(
        *model.sizes, steps=STEPS if case.work == "gibbs" else case.sweeps, learning_rate=RATE
    )
    for theirs, ours in zip((rbm.W, rbm.a, rbm.b), model.parameters().values(), strict=True):
        theirs.data.copy_(ours)
    if case.work == "gibbs":
        return torch.no_grad()(lambda: rbm.gibbs_sampling(x[: case.size])), STEPS

    def update() -> None:
        for v in batches(x, 10):
            with torch.no_grad():
                chains = rbm.gibbs_sampling(v)[4]
            rbm.optimizer.zero_grad()
            (rbm.energy(v).mean() - rbm.energy(chains).mean()).backward()
            rbm.optimizer.step()

    return update, 10


def jaxbm(case: Case, model: DBM, x: Tensor) -> Timed | None:
    """Compiled by jit and vmap, before the clock starts."""
    import jax
    from jaxbm import RBM_chain

    if case.work != "gibbs":
        return None

    def chain(*given: jax.Array) -> jax.Array:
        return RBM_chain(*given, None, steps=case.count, spin=False, in_jit=True)

    run = jax.jit(jax.vmap(chain, in_axes=(0, 0, 0, None, None, None)))
    tensors = x[: case.size], torch.zeros(case.size, model.sizes[1]), *model.parameters().values()
    keys = jax.random.split(jax.random.key(0), case.size)
    arrays = [jax.numpy.asarray(t.numpy()) for t in tensors]
    return lambda: jax.block_until_ready(run(keys, *arrays)), case.count


PEERS = {"scikit-learn": scikit_learn, "rbms": rbms, "learnergy": learnergy, "jaxbm": jaxbm}
