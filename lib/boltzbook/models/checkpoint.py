"""Checkpoints: one safetensors file, laid out as docs/formats.md describes."""

import json
import math
import os
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save as serialise
from torch import Tensor

from boltzbook.errors import BoltzbookError
from boltzbook.files import BOOK, write_atomically
from boltzbook.models.connections import Conv, connect, describe
from boltzbook.models.dbm import DBM, RBM
from boltzbook.models.model import Model
from boltzbook.models.stacks import DAE, DBN, DRBN, Stack

FORMAT = 1
PathLike = str | os.PathLike[str]
_KINDS: dict[str, type[Model]] = {cls.kind: cls for cls in (RBM, DBM, DBN, DRBN, DAE)}
_TRAINING = "training."  # the prefix of tensors that only an unfinished run needs
_RUN_RECORD = {"stage": str, "settings": dict, "data": list, "start": list, "updates": int}
_SHIPPED = BOOK / "data" / "models"


def save(
    model: Model,
    path: PathLike,
    *,
    dtype: torch.dtype = torch.float32,
    training: dict[str, Tensor] | None = None,
) -> None:
    """Write `model` to `path`, atomically. `dtype=torch.float16` halves the file."""
    tensors = {name: p.detach().to(dtype) for name, p in model.parameters().items()}
    if not all(p.isfinite().all() for p in tensors.values()):
        raise BoltzbookError(f"{path} was not written: some parameters are not finite in {dtype}")
    tensors |= {_TRAINING + name: x for name, x in (training or {}).items()}
    metadata = {
        "format": str(FORMAT),
        "kind": model.kind,
        "architecture": json.dumps(describe(model.connections)),
        "shape": json.dumps(model.shape),
        "history": json.dumps(model.history),
    }
    stored = {name: x.cpu().contiguous().clone() for name, x in tensors.items()}
    write_atomically(path, serialise(stored, metadata))


def load(path: PathLike, device: torch.device | str = "cpu") -> Any:
    """The model in a checkpoint, in float32."""
    return read_checkpoint(path, device)[0]


def read_checkpoint(
    path: PathLike, device: torch.device | str = "cpu"
) -> tuple[Model, dict[str, Tensor]]:
    """The model in a checkpoint, and the state of its training if that is unfinished."""
    if not Path(path).is_file():
        raise BoltzbookError(f"there is no checkpoint file at {path}")
    try:
        # The default backend opens the path twice, and a run may replace the file in between.
        with safe_open(path, "pt", backend="pread") as file:
            metadata = file.metadata() or {}
            _check_format(path, metadata)
            tensors = {name: file.get_tensor(name).to(device, copy=True) for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise BoltzbookError(f"{path} is cut short or is not a checkpoint ({error})") from error
    training = {
        name.removeprefix(_TRAINING): tensors.pop(name)
        for name in list(tensors)
        if name.startswith(_TRAINING)
    }
    try:
        return _build(metadata, {name: x.float() for name, x in tensors.items()}), training
    except (KeyError, IndexError, TypeError, ValueError, RecursionError) as error:
        raise BoltzbookError(f"{path} is a damaged checkpoint: {error}") from error


def pretrained_names() -> list[str]:
    """The names that `pretrained` takes."""
    return sorted(path.stem for path in _SHIPPED.glob("*.safetensors"))


def pretrained(name: str, device: torch.device | str = "cpu") -> Any:
    """A model that ships with the book, such as "mnist-dbm"; its `history` says how it was made."""
    if name not in pretrained_names():
        raise BoltzbookError(
            f"no model is named {name!r}; there are: {', '.join(pretrained_names())}"
        )
    return load(_SHIPPED / f"{name}.safetensors", device)


def _check_format(path: PathLike, metadata: dict[str, str]) -> None:
    version = metadata.get("format", "")
    if not version.isdecimal() or "kind" not in metadata:
        raise BoltzbookError(f"{path} is a safetensors file, but not a Boltzbook checkpoint")
    if int(version) > FORMAT:
        raise BoltzbookError(
            f"{path} has checkpoint format {version}, and this Boltzbook reads up to {FORMAT}: "
            "upgrade Boltzbook"
        )


def _build(metadata: dict[str, str], tensors: dict[str, Tensor]) -> Model:
    layers = json.loads(metadata["architecture"])
    connections = connect([Conv(**x) if isinstance(x, dict) else x for x in layers])
    model = _KINDS[metadata["kind"]].assemble(connections, tensors)
    if [c.weight.shape for c in connections] != [w.shape for w in model.weights]:
        raise ValueError(f"its weights do not have the shapes of its architecture, {layers}")
    for machine in model.rbms if isinstance(model, Stack) else [model]:
        assert isinstance(machine, DBM)
        shapes = [machine.connections[0].below, *(c.above for c in machine.connections)]
        for bias, shape, size in zip(machine.biases, shapes, machine.sizes, strict=True):
            if bias.shape not in ((shape[-1],), (size,)):
                raise ValueError(f"a layer of {size} units has biases of {tuple(bias.shape)}")
    if not all(p.isfinite().all() for p in tensors.values()):
        raise ValueError("it holds NaN or infinity")
    shape = tuple(json.loads(metadata["shape"]) or ())
    whole = all(type(side) is int and side > 0 for side in shape)
    if shape and not (whole and math.prod(shape) == model.sizes[0]):
        raise ValueError(f"its {model.sizes[0]} visible units do not make an image of {shape}")
    model.shape, model.history = shape or None, json.loads(metadata["history"])
    if not isinstance(model.history, list) or not all(map(_is_record, model.history)):
        raise ValueError("its history is not a list of training records")
    return model


def _is_record(entry: Any) -> bool:
    """Any object will do, but one that has settings is a run's, and has all that a run writes."""
    return isinstance(entry, dict) and (
        "settings" not in entry
        or all(isinstance(entry.get(key), kind) for key, kind in _RUN_RECORD.items())
    )
