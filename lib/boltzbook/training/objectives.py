"""What each kind of model does with a batch: where its positive and negative states come from."""

import copy
from abc import ABC, abstractmethod

from torch import Tensor

from boltzbook.kernels import Rng, as_float
from boltzbook.models import DBM, DRBN, RBM, States
from boltzbook.sampling import mean_field, upward
from boltzbook.training.gradients import centred_offsets, enhanced_offsets, gradient, tie
from boltzbook.training.settings import Settings

#: The rows of one batch, for each layer that the data clamp.
Batch = dict[int, Tensor]


class Objective(ABC):
    """Turns batches into directions of ascent. All that it remembers is in `state`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.sampler = copy.deepcopy(settings.sampler)
        self.state = self.sampler.state

    @abstractmethod
    def __call__(self, batch: Batch, rng: Rng) -> dict[str, Tensor]:
        """The direction for each of the model's parameters."""

    @abstractmethod
    def reconstruct(self, batch: Batch) -> Tensor:
        """The visible means after going up from the batch and down again."""

    def _gradient(
        self, machine: DBM, positive: States, negative: States, name: str = ""
    ) -> dict[str, Tensor]:
        offsets = None
        if self.settings.gradient == "enhanced":
            offsets = enhanced_offsets(positive, negative)
        elif self.settings.gradient == "centred":
            keys = [f"offsets{name}.{l}" for l in range(len(positive))]
            previous = [self.state[k] for k in keys] if keys[0] in self.state else None
            offsets = centred_offsets(previous, positive)
            self.state.update(zip(keys, offsets, strict=True))
        return gradient(machine, positive, negative, offsets, self.settings.dense_share)


class Boltzmann(Objective):
    """An RBM or a DBM. Clamping the even layers makes this stage 2; clamping all, the FVBM."""

    def __init__(self, model: DBM, settings: Settings) -> None:
        super().__init__(settings)
        self.model = model

    def __call__(self, batch: Batch, rng: Rng) -> dict[str, Tensor]:
        model, settings = self.model, self.settings
        clamped = {l: rng.bernoulli(x) for l, x in batch.items()}
        start = rng if settings.mean_field_start == "random" else None
        positive = mean_field(model, clamped, settings.mean_field_sweeps, rng=start)
        chains = self.sampler(model, positive, rng)
        # The odd layers were drawn last, so their means can stand in for them, with less noise.
        negative = [chains.means[l] if l % 2 else x for l, x in enumerate(chains.states)]
        return self._gradient(model, positive, negative)

    def reconstruct(self, batch: Batch) -> Tensor:
        return self.model.conditional(mean_field(self.model, batch), 0)


class Joint(Objective):
    """A DRBN: one chain through all its RBMs, and each RBM's own gradient. Hu et al., Eq. 24."""

    def __init__(self, model: DRBN, settings: Settings) -> None:
        super().__init__(settings)
        self.model = model

    def __call__(self, batch: Batch, rng: Rng) -> dict[str, Tensor]:
        data = upward(self.model, rng.bernoulli(batch[0]), rng)
        particles = self.sampler(self.model, data.states, rng).states  # the last downward pass
        directions = []
        for l, rbm in enumerate(self.model.rbms):
            positive = [data.states[l], data.means[l + 1]]
            negative = [particles[l], rbm.hidden(particles[l])]
            directions.append(self._gradient(rbm, positive, negative, str(l)))
        return self.model.join(directions)

    def reconstruct(self, batch: Batch) -> Tensor:
        x = self.model.encode(batch[0])[-1]
        for rbm in reversed(self.model.rbms):
            x = rbm.visible(x)
        return x


class Denoising(Objective):
    """One denoising autoencoder (Cho et al., Eq. 6), with cross-entropy for binary inputs."""

    def __init__(self, level: RBM, settings: Settings) -> None:
        super().__init__(settings)
        self.level = level

    def __call__(self, batch: Batch, rng: Rng) -> dict[str, Tensor]:
        v, s = batch[0], self.settings
        seen = rng.uniform(*v.shape) >= s.masking
        kept = rng.uniform(len(v), self.level.sizes[1]) >= s.dropout
        return self.direction(v, v * seen, as_float(kept) / (1 - s.dropout))

    def direction(self, v: Tensor, noisy: Tensor, kept: Tensor) -> dict[str, Tensor]:
        """Backpropagation by hand, of minus the mean of: the cross-entropy of the reconstruction,
        plus `sparsity_cost` times that between the target `sparsity` and each hidden unit."""
        level, connection, s = self.level, self.level.connections[0], self.settings
        h = level.hidden(noisy)
        code = h * kept
        dv = (as_float(v, h.dtype) - level.visible(code)) / len(v)
        dh = connection.up(dv) * code * (1 - h) - s.sparsity_cost / len(v) * (h - s.sparsity)
        return {
            "weights.0": connection.statistics(noisy, dh) + connection.statistics(dv, code),
            "biases.0": tie(dv.sum(0), level.biases[0]),
            "biases.1": tie(dh.sum(0), level.biases[1]),
        }

    def reconstruct(self, batch: Batch) -> Tensor:
        return self.level.visible(self.level.hidden(batch[0]))
