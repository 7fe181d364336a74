"""`fit`: training for every model, with good defaults."""

import math
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from torch import Tensor

from boltzbook.data.rows import as_array, as_rows, base_rates, image_shape
from boltzbook.errors import BoltzbookError
from boltzbook.kernels import Rng
from boltzbook.models import DAE, DBM, DRBN, RBM, Model, Stack, load, save
from boltzbook.models.connections import Convolution
from boltzbook.sampling import CD, PCD, features
from boltzbook.sampling.modes import stray_mode
from boltzbook.training.loop import Watch, train
from boltzbook.training.objectives import Boltzmann, Denoising, Joint
from boltzbook.training.resume import same_record
from boltzbook.training.settings import Settings


def default_settings(model: Model, n_rows: int | None = None) -> Settings:
    """What `fit` uses for this model and this many rows (by default, plenty) unless told otherwise.

    The constants suit MNIST. Small weight matrices need a higher rate, and few rows more decay.
    """
    if isinstance(model, DAE):
        return Settings(optimiser="adam", rate=2e-3)
    pace = _pace(model.weights) if isinstance(model, DBM) or not model.convolutional else 1.0
    decay = 0.0
    if n_rows and not model.convolutional:
        # A fixed prior on the weights counts for 1 / N beside a mean log-likelihood.
        decay = round(4 / max(n_rows, 200) * min(1.0, math.sqrt(model.sizes[0] / 784)), 4)
    if isinstance(model, DRBN):
        rate = 0.1 if model.convolutional else pace / 20
        return Settings(rate=rate, weight_decay=decay / 2, sampler=PCD(5, 100))
    centred = Settings(
        rate=pace / 10, gradient="centred", weight_decay=max(decay, 1e-4), sampler=PCD(3, 128)
    )
    if isinstance(model, Stack):
        return centred.but(gradient="enhanced", sampler=CD(1))
    if model.convolutional:  # a large dense layer on top must not hold the filters back
        own = _pace([c.weight for c in model.connections if isinstance(c, Convolution)])
        return centred.but(rate=own / 10, dense_share=round(pace / own, 2))
    if model.depth == 1:
        return centred.but(optimiser="adam", rate=round(3e-3 * pace, 4), schedule="linear")
    return centred


def _pace(weights: list[Tensor]) -> float:
    longest = max(side for weight in weights for side in weight.shape)
    return round(min(5.0, max(1.0, math.sqrt(784 / longest))), 1)


def fit[M: Model](model: M, x: Any, **options: Any) -> M:
    """Train `model` in place on the rows or images `x`, and return it.

    Grey values are probabilities, sampled afresh for each batch. The options are the fields of
    `Settings` (`updates`, `batch_size`, `seed`, `rate`, `sampler`, ...) and of `Watch`
    (`checkpoint`, `progress`, `monitor`, ...). A DBN or an autoencoder trains level by level, for
    `updates` each. The learning curve is `model.history[-1]["curve"]`.
    """
    rows = visible_rows(model, x)
    settings, watch = split_options(default_settings(model, len(rows)), options)
    if isinstance(model, DBM):
        start_at_base_rates(model, rows)
        objective = Boltzmann(model, settings)
        if model.history and model.depth > 1:
            rng = Rng(settings.seed, model.device, stream=(5,))
            objective.sampler.stray = stray_mode(model, rows, rng)
        train(model, objective, {0: rows}, watch)
    elif isinstance(model, DRBN):
        train(model, Joint(model, settings), {0: rows}, watch)
    else:
        assert isinstance(model, Stack)
        fit_greedily(model, model.rbms, rows, settings, watch)
    return model


def fit_clamped(model: DBM, x: Any, hidden: dict[int, Any], **options: Any) -> DBM:
    """`fit`, with some hidden layers drawn from given means: one row for each row of `x`.

    If all its biases are zero, those of the clamped layers start at their data's log-odds.
    Otherwise the first large steps can herd every chain into one mode, and the enhanced gradient
    then grows the weights without end.
    """
    data = {0: visible_rows(model, x)}
    settings, watch = split_options(default_settings(model, len(data[0])), options)
    for l, means in hidden.items():
        if not 1 <= l <= model.depth:
            raise BoltzbookError(f"{model} has hidden layers 1 to {model.depth}, and no layer {l}")
        wanted, shape = (len(data[0]), model.sizes[l]), as_array(means).shape
        if shape != wanted:
            raise BoltzbookError(f"layer {l} needs means of shape {wanted}, not {shape}")
        data[l] = as_rows(means).to(model.device)
    if not any(bias.any() for bias in model.biases):
        for l, rows in data.items():
            model.biases[l].copy_(_log_odds(rows, model.biases[l]))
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
    if path and path.exists():
        _require_same_stack(path, stack, [file for file in files if file])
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
    records = [level.history[-1] for level in levels]
    if not (path and _ends_with(stack, records)):  # or else it had finished before
        stack.history += records
    if path:
        save(stack, path)


def _require_same_stack(path: Path, stack: Stack, level_files: list[Path]) -> None:
    """Refuse to replace anything but the stack that these levels' checkpoints make up."""
    stored = load(path)
    records = [r for file in level_files if file.exists() for r in load(file).history[-1:]]
    alike = stored.kind == stack.kind and stored.depth == stack.depth == len(records)
    if not (alike and _ends_with(stored, records)):
        raise BoltzbookError(
            f"{path} holds a model that this run did not train: choose another file"
        )


def _ends_with(model: Model, records: list[dict[str, Any]]) -> bool:
    last = model.history[-len(records) :]
    return len(last) == len(records) and all(map(same_record, last, records))


def split_options(defaults: Settings, options: dict[str, Any]) -> tuple[Settings, Watch]:
    """Keyword arguments as settings and as the ways of watching a run."""
    if "rate" in options:  # then it is every weight's, unless a share is given too
        defaults = defaults.but(dense_share=1)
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
        model.set_visible_log_odds(_log_odds(rows, bias))


def _log_odds(rows: Tensor, bias: Tensor) -> Tensor:
    """Those of the units that share each entry of `bias`, kept within 4 of zero."""
    return base_rates(rows).view(-1, len(bias)).mean(0).logit().clamp(-4, 4)
