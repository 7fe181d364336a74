"""Gradient ascent. torch.optim's classes would add a second to every start, by their imports."""

import torch
from torch import Tensor
from torch.optim.adam import adam

from boltzbook.models import Model
from boltzbook.models.connections import Dense
from boltzbook.training.settings import Settings


class Optimiser:
    """SGD or Adam on a model's parameters. All that it remembers is in `state`."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.parameters, self.uses, self.settings = model.parameters(), model.uses(), settings
        self.dense = {
            f"weights.{l}" for l, c in enumerate(model.connections) if isinstance(c, Dense)
        }
        self.state: dict[str, Tensor] = {}

    def step(self, directions: dict[str, Tensor], rate: float) -> None:
        """Move along `directions`, which are used up. A shared parameter takes their mean."""
        s = self.settings
        for name, p in self.parameters.items():
            g, uses = directions[name], self.uses[name]
            own = rate * s.dense_share if name in self.dense else rate
            if s.weight_decay and name.startswith("weights"):
                g.add_(p, alpha=-s.weight_decay * uses)
            if s.optimiser == "adam":
                self._adam(name, p, g, own)
                continue
            if s.momentum:
                g = self._memory(f"velocity.{name}", p).mul_(s.momentum).add_(g)
            p.add_(g, alpha=min(own / uses, 3e38))  # a larger alpha is no float32

    def average(self, n: int) -> None:
        """Count update n toward the mean of the last ones. After the very last, take that mean."""
        s = self.settings
        count = n - (s.updates - round(s.averaging * s.updates))
        if count > 0:
            for name, p in self.parameters.items():
                mean = self._memory(f"mean.{name}", p).lerp_(p, 1 / count)
                if n == s.updates:
                    p.copy_(mean)

    def _adam(self, name: str, p: Tensor, g: Tensor, rate: float) -> None:
        first, second = self._memory(f"first.{name}", p), self._memory(f"second.{name}", p)
        count = self._memory(f"count.{name}", p.view(-1)[0].float())
        adam(
            [p], [g.contiguous()], [first], [second], [], [count],
            fused=True, maximize=True, lr=rate, beta1=0.9, beta2=0.999, eps=1e-8,
            amsgrad=False, weight_decay=0.0,
        )  # fmt: skip

    def _memory(self, key: str, like: Tensor) -> Tensor:
        if key not in self.state:
            self.state[key] = torch.zeros_like(like)
        return self.state[key]
