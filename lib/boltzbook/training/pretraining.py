"""Ways to start a DBM: the two stages of Cho et al., and Salakhutdinov and Hinton's stack."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import torch
from torch import Tensor

from boltzbook.errors import BoltzbookError
from boltzbook.models import DBM, DBN, RBM, Model
from boltzbook.models.connections import Layer
from boltzbook.models.dbm import Known
from boltzbook.sampling import features
from boltzbook.training.fit import (
    default_settings,
    fit_clamped,
    fit_greedily,
    split_options,
    visible_rows,
)

#: Stage 1: a trained model, or any function from (N, D) images to the means of layers 2, 4, ...
Posteriors = Model | Callable[[Tensor], Sequence[Any]]


def stage_two(model: DBM, x: Any, stage_one: Posteriors, **options: Any) -> DBM:
    """Fit `model` as an RBM whose visible side is v and the even layers. Cho et al., section 5.2.

    `stage_one` gives the even layers' means: a DAE, a DBN or an RBM with just those layers, a DBM
    like `model`, or a function. It may instead give every hidden layer, which makes the model a
    fully visible Boltzmann machine (section 5.3). The options are those of `fit`.
    """
    if not isinstance(model, DBM) or model.depth < 2:
        raise BoltzbookError(f"stage 2 needs a DBM with two or more hidden layers, not {model}")
    rows = visible_rows(model, x)
    if isinstance(stage_one, Model):
        means: Sequence[Any] = features(stage_one, rows)
        means = means[1::2] if isinstance(stage_one, DBM) and len(means) > 1 else means
    else:
        means = stage_one(rows.float())
    count = len(means) if isinstance(means, Sequence) else 0
    layers = range(1, model.depth + 1) if count == model.depth else model.even[1:]
    if count != len(layers):
        raise BoltzbookError(
            f"stage 1 must give a list with the means of layers {list(layers)} of {model}"
        )
    options = {"gradient": "enhanced", "stage": "stage 2"} | options
    return fit_clamped(model, rows, dict(zip(layers, means, strict=True)), **options)


class DoubledRBM(RBM):
    """An RBM in which one layer counts its input twice, standing in for a missing neighbour."""

    doubled: int

    def input(self, x: Known, l: int) -> Tensor:
        a = super().input(x, l)
        return a.mul_(2) if l == self.doubled else a

    def set_visible_log_odds(self, log_odds: Tensor) -> None:
        super().set_visible_log_odds(log_odds / 2 if self.doubled == 0 else log_odds)

    def to(self, target: torch.device | torch.dtype | str) -> Self:
        model = super().to(target)
        model.doubled = self.doubled
        return model


def doubled_levels(stack: DBN) -> list[RBM]:
    """The stack's RBMs, with input doubled going up out of the bottom and down out of the top."""
    _require_deep(stack)
    levels = list(stack.rbms)
    for l, side in ((0, 1), (-1, 0)):
        level = DoubledRBM.assemble(levels[l].connections, levels[l].parameters())
        level.doubled, levels[l] = side, level
    return levels


def compose(stack: DBN) -> DBM:
    """The DBM in which each middle layer gets half its input from each of the two RBMs beside it.

    The end RBMs were trained doubled, so their parameters go in as they are; the rest are halved.
    """
    _require_deep(stack)
    share = [1.0, *[0.5] * (stack.depth - 2), 1.0]
    tensors = {f"weights.{l}": share[l] * w for l, w in enumerate(stack.weights)}
    tensors["biases.0"] = stack.rbms[0].biases[0].clone()
    tensors[f"biases.{stack.depth}"] = stack.rbms[-1].biases[1].clone()
    for l in range(1, stack.depth):
        from_below = share[l - 1] * stack.rbms[l - 1].biases[1]
        from_above = share[l] * stack.rbms[l].biases[0]
        # Under a dense layer a feature map has a bias for each unit, and from below one a channel.
        tensors[f"biases.{l}"] = (from_above.view(-1, len(from_below)) + from_below).view(-1)
    model = DBM.assemble(stack.connections, tensors)
    model.shape, model.history = stack.shape, list(stack.history)
    return model


def pretrain_salakhutdinov(
    layers: Sequence[Layer],
    x: Any,
    *,
    scale: float = 0.01,
    pixel_bias: bool = False,
    **options: Any,
) -> DBM:
    """A DBM pretrained layer by layer (Salakhutdinov and Hinton, 2009), with `fit`'s options."""
    stack = DBN(layers, seed=options.get("seed", 0), scale=scale, pixel_bias=pixel_bias)
    settings, watch = split_options(default_settings(stack), {"stage": "S&H"} | options)
    fit_greedily(stack, doubled_levels(stack), visible_rows(stack, x), settings, watch)
    return compose(stack)


def _require_deep(stack: DBN) -> None:
    if stack.depth < 2:
        raise BoltzbookError("layer-wise pretraining needs two or more hidden layers")
