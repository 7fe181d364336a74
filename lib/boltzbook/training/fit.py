"""`fit`: training for every model, with good defaults."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor

from boltzbook.data.rows import as_rows, base_rates, image_shape
from boltzbook.errors import BoltzbookError
from boltzbook.models import DAE, DBM, DRBN, RBM, Model, Stack, save
from boltzbook.sampling import CD, PCD, features
from boltzbook.training.loop import Watch, train
from boltzbook.training.objectives import Boltzmann, Denoising, Joint
from boltzbook.training.settings import Settings

M = TypeVar("M", bound=Model)


def default_settings(model: Model) -> Settings:
    """What `fit` uses for this model unless told otherwise."""
    if isinstance(model, DAE):
        return Settings(optimiser="adam", rate=2e-3)
    if isinstance(model, DRBN):
        return Settings(rate=0.1 if model.convolutional else 0.05, sampler=PCD(5, 100))
    centred = Settings(gradient="centred", weight_decay=1e-4, sampler=PCD(3, 128))
    if isinstance(model, Stack):
        return centred.but(rate=0.1, gradient="enhanced", sampler=CD(1))
    if model.depth == 1 and not model.convolutional:
        return centred.but(optimiser="adam", rate=3e-3, schedule="linear")
    return centred.but(rate=0.1)


def fit(model: M, x: Any, **options: Any) -> M:
    """Train `model` in place on the rows or images `x`, and return it.

    Grey values are probabilities, sampled afresh for each batch. The options are the fields of
    `Settings` (`updates`, `batch_size`, `seed`, `rate`, `sampler`, ...) and of `Watch`
    (`checkpoint`, `progress`, `monitor`, ...). A DBN or an autoencoder trains level by level, for
    `updates` each. The learning curve is `model.history[-1]["curve"]`.
    """
    settings, watch = split_options(default_settings(model), options)
    rows = visible_rows(model, x)
    if isinstance(model, DBM):
        start_at_base_rates(model, rows)
        train(model, Boltzmann(model, settings), {0: rows}, watch)
    elif isinstance(model, DRBN):
        train(model, Joint(model, settings), {0: rows}, watch)
    else:
        assert isinstance(model, Stack)
        fit_greedily(model, model.rbms, rows, settings, watch)
    return model


def fit_clamped(model: DBM, x: Any, hidden: dict[int, Any], **options: Any) -> DBM:
    """`fit`, with some hidden layers drawn from given means: one row for each row of `x`."""
    settings, watch = split_options(default_settings(model), options)
    data = {0: visible_rows(model, x)}
    for l, means in hidden.items():
        if not 1 <= l <= model.depth:
            raise BoltzbookError(f"{model} has hidden layers 1 to {model.depth}, and no layer {l}")
        if tuple(means.shape) != (len(data[0]), model.sizes[l]):
            wanted = (len(data[0]), model.sizes[l])
            raise BoltzbookError(
                f"layer {l} needs means of shape {wanted}, not {tuple(means.shape)}"
            )
        data[l] = as_rows(means).to(model.device)
    train(model, Boltzmann(model, settings), data, watch)
    return model


def fit_greedily(
    stack: Stack, levels: list[RBM], rows: Tensor, settings: Settings, watch: Watch
) -> None:
    """Train each level on the means of the one below. Each has a checkpoint beside the stack's."""
    path = None if watch.checkpoint is None else Path(watch.checkpoint)
    files = [
        path and path.with_name(f"{path.stem}.level{l + 1}{path.suffix}")
        for l in range(len(levels))
    ]
    if path and path.exists() and not all(file and file.exists() for file in files):
        raise BoltzbookError(
            f"{path} holds a model that this run did not train: choose another file"
        )
    for l, level in enumerate(levels):
        rows = as_rows(features(levels[l - 1], rows)[0]) if l else rows
        own = settings.but(seed=settings.seed + 1000 * l)
        if isinstance(stack, DAE):
            objective: Denoising | Boltzmann = Denoising(level, own)
        else:
            objective = Boltzmann(level, own)
            if not stack.history:
                start_at_base_rates(level, rows)
        stage = f"{watch.stage}, level {l + 1}"
        train(level, objective, {0: rows}, replace(watch, checkpoint=files[l], stage=stage))
        if level.history[-1]["updates"] < settings.updates:
            return  # paused
    stack.history += [level.history[-1] for level in levels]
    if path:
        save(stack, path)


def split_options(defaults: Settings, options: dict[str, Any]) -> tuple[Settings, Watch]:
    """Keyword arguments as settings and as the ways of watching a run."""
    names = {f.name for f in fields(Watch)}
    settings = defaults.but(**{k: v for k, v in options.items() if k not in names})
    return settings, Watch(**{k: v for k, v in options.items() if k in names})


def visible_rows(model: Model, x: Any) -> Tensor:
    """Checked rows on the model's device. The model learns the images' shape, if they have one."""
    rows, shape = as_rows(x, model.sizes[0]).to(model.device), image_shape(x)
    if shape and len(rows) == len(x):
        if model.convolutional and shape != model.connections[0].below[:2]:
            raise BoltzbookError(f"the images are {shape}, but the model's are {model.shape}")
        model.shape = model.shape or shape
    return rows


def start_at_base_rates(model: DBM, rows: Tensor) -> None:
    """Give a model that has never been trained the visible biases of independent pixels."""
    bias = model.biases[0]
    if not model.history and not bias.any():
        rates = base_rates(rows).view(-1, len(bias)).mean(0)
        doubled = getattr(model, "doubled", None) == 0
        bias.copy_(torch.logit(rates).clamp(-4, 4) / (2 if doubled else 1))
