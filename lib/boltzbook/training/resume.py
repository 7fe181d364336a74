"""Deciding whether a checkpoint belongs to the run that is about to start."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout
from torch import Tensor

from boltzbook.errors import BoltzbookError
from boltzbook.models import Model
from boltzbook.models.connections import describe


def fingerprint(tensors: Iterable[Tensor]) -> list[Any]:
    """A summary of each tensor: a checksum of binary values, and weighted sums of the rest.

    Means computed on another processor differ in their last bits, and must still match.
    """
    prints: list[Any] = []
    for x in tensors:
        x = x.cpu().reshape(len(x), -1)
        prints.append("x".join(map(str, x.shape)))
        if x.dtype == torch.bool:
            prints[-1] += f":{zlib.crc32(x.contiguous().numpy().data):08x}"
        else:
            for axis in (0, 1):
                sums = x.sum(axis).double()
                prints.append(float(sums @ torch.arange(len(sums)).double().cos()))
    return prints


def require_same_run(path: Path, stored: Model, model: Model, record: dict[str, Any]) -> None:
    """Refuse a checkpoint that another model, other data or other settings gave."""
    theirs = stored.history[-1] if stored.history else {}
    # After an interruption the model in memory has moved on, but remembers where it began.
    starts = [record["start"], *(r.get("start") for r in model.history[-1:])]
    if stored.kind != model.kind or describe(stored.connections) != describe(model.connections):
        why = f"holds a {stored}, not a {model}"
    elif "settings" not in theirs:
        why = "holds a model that this run did not train"
    elif theirs["settings"] != record["settings"]:
        old, new = theirs["settings"], record["settings"]
        changes = [f"{k}={old.get(k)}, not {v}" for k, v in new.items() if old.get(k) != v]
        why = f"was trained with other settings ({'; '.join(changes)})"
    elif not _alike(theirs["data"], record["data"]):
        why = "was trained on other data"
    elif not any(_alike(theirs["start"], start) for start in starts if start):
        why = "was trained from other starting weights"
    else:
        return
    raise BoltzbookError(f"{path} {why}. It is untouched: choose another file, or delete it")


def same_record(a: dict[str, Any], b: dict[str, Any]) -> bool:
    """Whether two entries of a history describe the same run, at whatever point."""
    if "settings" not in a or a["settings"] != b.get("settings"):
        return False
    return _alike(a["data"], b["data"]) and _alike(a["start"], b["start"])


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Hold a lock beside `path`, which the system frees if the process dies."""
    if path.is_dir():
        raise BoltzbookError(f"{path} is a folder: name a file, such as {path / 'm.safetensors'}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path.with_name(f".{path.name}.lock"), timeout=0).acquire()
    except Timeout:
        raise BoltzbookError(
            f"another run is writing {path}: wait, or choose another file"
        ) from None
    with lock:
        yield


def _alike(a: list[Any], b: list[Any]) -> bool:
    return len(a) == len(b) and all(
        x == y if isinstance(x, str) or isinstance(y, str) else np.isclose(x, y, 1e-4, 1e-3)
        for x, y in zip(a, b, strict=True)
    )
