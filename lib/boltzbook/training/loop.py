"""The one training loop: batches, the rate, learning curves, checkpoints and resuming."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

import torch
from torch import Tensor

from boltzbook.errors import BoltzbookError
from boltzbook.kernels import Rng, as_float
from boltzbook.models import Model, save
from boltzbook.models.checkpoint import PathLike, read_checkpoint
from boltzbook.progress import Progress
from boltzbook.training.interrupts import deferred_interrupt
from boltzbook.training.objectives import Batch, Objective
from boltzbook.training.optimiser import Optimiser
from boltzbook.training.resume import fingerprint, require_same_run, sole_writer

CURVE_POINTS = 25


@dataclass(frozen=True)
class Watch:
    """The keyword arguments of `fit` that leave its result as it is."""

    checkpoint: PathLike | None = None  # saved to as the run goes, and resumed from
    save_every: float = 30.0  # seconds
    progress: bool | None = None  # a progress bar; by default, in terminals and notebooks
    monitor: Callable[[Any], dict[str, float]] | None = None  # more curves, from the model
    stop_after: int | None = None  # pause once this many updates are done
    stage: str = "training"  # the run's name in the model's history
    source: dict[str, str] | None = None  # where the rows came from, for the same record


def train(model: Model, objective: Objective, data: Batch, watch: Watch) -> None:
    """Train `model` in place on the rows of `data`, and add a record of it to `model.history`."""
    path = None if watch.checkpoint is None else Path(watch.checkpoint)
    with torch.no_grad(), sole_writer(path) if path else nullcontext():
        run = _Run(model, objective, data, watch)
        if path and path.exists():
            run.resume(path)
        else:
            model.history.append(run.record)
        with deferred_interrupt() as interrupted:
            run.advance(path, interrupted)


def batches(
    n_rows: int, size: int, seed: int, device: torch.device, first: int
) -> Iterator[Tensor]:
    """Row numbers for each update from `first` on. An epoch's order follows from its number."""
    epoch, skip = divmod(first, math.ceil(n_rows / size))
    while True:
        order = Rng(seed, device, stream=(2, epoch)).permutation(n_rows)
        if n_rows > size:  # fill up the last batch, as a nearly empty one gives a wild gradient
            order = torch.cat([order, order[: -n_rows % size]])
        yield from order.split(size)[skip:]
        epoch, skip = epoch + 1, 0


class _Run:
    def __init__(self, model: Model, objective: Objective, data: Batch, watch: Watch) -> None:
        self.model, self.objective, self.data, self.watch = model, objective, data, watch
        self.settings = objective.settings
        self.optimiser = Optimiser(model, self.settings)
        self.rng = Rng(self.settings.seed, model.device, stream=(1,))
        self.record: dict[str, Any] = {
            "stage": watch.stage,
            "settings": self.settings.record(),
            "data": fingerprint(data.values()),
            "start": fingerprint(model.parameters().values()),
            "updates": 0,
            "seconds": 0.0,
            "curve": [],
        } | ({"source": watch.source} if watch.source else {})

    def advance(self, path: Path | None, interrupted: Event) -> None:
        s, record, watch = self.settings, self.record, self.watch
        done, last = record["updates"], min(s.updates, watch.stop_after or s.updates)
        rows = batches(len(self.data[0]), s.batch_size, s.seed, self.model.device, done)
        every = max(25, math.ceil(s.updates / CURVE_POINTS))
        saved = time.monotonic()
        began = saved - record["seconds"]
        self.good = self.model.copy()
        hide = None if watch.progress is None else not watch.progress
        updates = range(done + 1, last + 1)
        for n in Progress(updates, watch.stage, s.updates, initial=done, leave=False, disable=hide):
            index = next(rows)
            batch = {l: x.index_select(0, index) for l, x in self.data.items()}
            self.optimiser.step(self.objective(batch, self.rng), s.rate_at(n - 1))
            self.optimiser.average(n)
            now = time.monotonic()
            record.update(updates=n, seconds=now - began)
            measure = n % every == 0 or n == s.updates
            stop = n == last or interrupted.is_set()
            store = path and (stop or now - saved >= watch.save_every)
            if measure or store or self.model.device.type == "cpu":  # looking would stall a GPU
                self._require_finite()
            if measure:
                self._measure()
            if path and store:
                save(self.model, path, training=self._state() if n < s.updates else None)
                saved = time.monotonic()
            if stop:
                break

    def resume(self, path: Path) -> None:
        stored, state = read_checkpoint(path, self.model.device)
        require_same_run(path, stored, self.model, self.record)
        record = stored.history[-1]
        if record["updates"] < self.settings.updates:
            parts: dict[str, dict[str, Tensor]] = {"rng": {}, "objective": {}, "optimiser": {}}
            if "rng.host" not in state or any(k.split(".")[0] not in parts for k in state):
                raise BoltzbookError(f"{path} was saved without the state that resuming needs")
            for name, x in state.items():
                part, _, key = name.partition(".")
                parts[part][key] = x
            self.rng.state = parts["rng"]
            self.objective.state.update(parts["objective"])
            self.optimiser.state.update(parts["optimiser"])
        self._become(stored)
        self.record = record

    def _state(self) -> dict[str, Tensor]:
        parts = {
            "rng": self.rng.state,
            "objective": self.objective.state,
            "optimiser": self.optimiser.state,
        }
        return {f"{name}.{k}": x for name, state in parts.items() for k, x in state.items()}

    def _become(self, other: Model) -> None:
        for name, p in self.model.parameters().items():
            p.copy_(other.parameters()[name])
        self.model.history = other.history

    def _measure(self) -> None:
        """Add a point to the learning curve. It draws no random numbers from the run."""
        stride = max(1, len(self.data[0]) // 128)
        batch = {l: x[::stride][:128].contiguous() for l, x in self.data.items()}
        error = (self.objective.reconstruct(batch) - as_float(batch[0])).square().sum(1).mean()
        point = {"update": self.record["updates"], "seconds": round(self.record["seconds"], 3)}
        extra = self.watch.monitor(self.model) if self.watch.monitor else {}
        metrics = {"reconstruction_error": error} | extra
        self.record["curve"].append(point | {k: float(x) for k, x in metrics.items()})
        self.good = self.model.copy()

    def _require_finite(self) -> None:
        flat = [p.view(-1) for p in self.model.parameters().values()]
        if all(math.isfinite(p @ p) for p in flat):  # squares, so that inputs cannot overflow
            return
        update = self.record["updates"]
        self._become(self.good)
        raise BoltzbookError(
            f"the parameters overflowed by update {update}: the learning rate, "
            f"{self.settings.rate:g}, is probably too high. The model is back as it was at update "
            f"{self.model.history[-1]['updates']}, and any checkpoint is as last saved"
        )
