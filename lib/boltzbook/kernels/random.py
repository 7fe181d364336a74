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
        if self._torch is not None:
            return self.uniform(*p.shape) < p
        values = (p if p.element_size() >= 4 else p.float()).numpy(force=True)
        if values.size < _FEW:
            return torch.from_numpy(np.asarray(self._numpy.random(p.shape, np.float32) < values))
        return torch.from_numpy(self._bernoulli_by_bytes(values.reshape(-1)).reshape(p.shape))

    def _bernoulli_by_bytes(self, p: np.ndarray) -> np.ndarray:
        """u < p, looking at the first byte of u, and at 24 more bits only if that ties."""
        # p's first byte is the largest whole number below 256 p, so that p = 1 has one too.
        first, almost_256 = np.empty(len(p), np.uint8), np.nextafter(p.dtype.type(256), 0)
        with np.errstate(invalid="ignore"):  # training reports NaN itself
            np.multiply(p, almost_256, out=first, casting="unsafe")
        drawn = self._bits.random_raw(math.ceil(len(p) / 8)).view(np.uint8)[: len(p)]
        states = drawn < first
        ties = (drawn == first).nonzero()[0]
        states[ties] = self._numpy.random(len(ties), np.float32) < 256 * p[ties] - first[ties]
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
