"""The one source of randomness."""

import math

import numpy as np
import torch
from torch import Tensor

from boltzbook.errors import require_count

_FEW = 8192  # below this many units, the simplest draw is also the fastest


class Rng:
    """A seeded generator, passed as an argument; the global generators are never touched.

    Generators with the same seed and different `stream`s are independent.
    """

    def __init__(
        self, seed: int = 0, device: torch.device | str = "cpu", stream: tuple[int, ...] = ()
    ) -> None:
        require_count("seed", seed, least=0)
        self.device = torch.device(device)
        self._bits = np.random.SFC64(np.random.SeedSequence(int(seed), spawn_key=stream))
        self._numpy = np.random.Generator(self._bits)
        self._torch: torch.Generator | None = None
        if self.device.type != "cpu":
            self._reseed_device()

    def _reseed_device(self) -> None:
        self._torch = torch.Generator(self.device).manual_seed(self._bits.random_raw() >> 1)

    def uniform(self, *shape: int) -> Tensor:
        """Float32 values from [0, 1)."""
        if self._torch is not None:
            return torch.rand(shape, generator=self._torch, device=self.device)
        return torch.from_numpy(self._numpy.random(shape, dtype=np.float32))

    def normal(self, *shape: int) -> Tensor:
        """Float32 values from N(0, 1)."""
        values = self._numpy.standard_normal(shape, dtype=np.float32)
        return torch.from_numpy(values).to(self.device)

    def permutation(self, n: int) -> Tensor:
        """0 to n - 1 in random order."""
        if self._torch is not None:
            return torch.randperm(n, generator=self._torch, device=self.device)
        return torch.from_numpy(self._numpy.permutation(n))

    def bernoulli(self, p: Tensor) -> Tensor:
        """Bool states, each true with probability `p`. States that are bool already stay."""
        if p.dtype == torch.bool:
            return p
        if self._torch is not None or p.numel() < _FEW:
            return self.uniform(*p.shape) < p
        return torch.from_numpy(self._bernoulli_by_bytes(p.detach().reshape(-1))).view(p.shape)

    def _bernoulli_by_bytes(self, p: Tensor) -> np.ndarray:
        """u < p, looking at the first byte of u, and at 24 more bits only if that ties."""
        scaled = p * 256
        first = scaled.clamp(max=255).to(torch.uint8).numpy()
        drawn = self._bits.random_raw(math.ceil(len(p) / 8)).view(np.uint8)[: len(p)]
        states = drawn < first
        ties = np.flatnonzero(drawn == first)
        rest = self._numpy.random(len(ties), dtype=np.float32)
        states[ties] = rest < scaled.numpy()[ties] - first[ties]
        return states

    @property
    def state(self) -> dict[str, Tensor]:
        """All that a checkpoint needs to carry on with the same numbers."""
        bits = self._bits.state
        words = np.array([*bits["state"]["state"], bits["has_uint32"], bits["uinteger"]], "uint64")
        state = {"host": torch.from_numpy(words.view(np.int64))}
        return state if self._torch is None else state | {"device": self._torch.get_state()}

    @state.setter
    def state(self, state: dict[str, Tensor]) -> None:
        words = state["host"].cpu().numpy().view(np.uint64)
        self._bits.state = {
            "bit_generator": "SFC64",
            "state": {"state": words[:4]},
            "has_uint32": int(words[4]),
            "uinteger": int(words[5]),
        }
        if self._torch is not None:
            if "device" in state:
                self._torch.set_state(state["device"].cpu())
            else:  # begun on a CPU: carry on with fresh numbers
                self._reseed_device()
