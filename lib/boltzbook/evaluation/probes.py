"""What a model's hidden layers know about the labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from boltzbook.data.rows import as_array, as_rows
from boltzbook.errors import BoltzbookError
from boltzbook.kernels import Rng, as_float
from boltzbook.models import Model, Stack
from boltzbook.sampling import features
from boltzbook.training.loop import batches

#: Images and their labels, numbered from 0.
Labelled = tuple[Any, Any]


def layer_accuracies(model: Model, train: Labelled, test: Labelled) -> dict[str, float]:
    """Test accuracy, in percent, of a logistic regression on each layer's means and on all of them.

    Cho et al., Table 6. The regression has scikit-learn's default penalty, C = 1.
    """
    from sklearn.linear_model import LogisticRegression

    def named(x: Any) -> dict[str, Tensor]:
        layers = [mu.cpu() for mu in features(model, x)]
        return {f"mu{l + 1}": mu for l, mu in enumerate(layers)} | {"all": torch.cat(layers, 1)}

    train, test = _checked(train, model), _checked(test, model)
    seen, unseen, accuracies = named(train[0]), named(test[0]), {}
    for name, x in seen.items():
        centre = x.mean(0)  # leaves the optimum where it is, and reaches it sooner
        classifier = LogisticRegression(max_iter=2000).fit((x - centre).numpy(), train[1].numpy())
        accuracies[name] = 100 * classifier.score((unseen[name] - centre).numpy(), test[1].numpy())
    return accuracies


@dataclass(frozen=True)
class FewLabels:
    """How long Adam runs on batches of 100. The paper gives only the first phase's rate."""

    softmax_updates: int = 6000
    softmax_rate: float = 1e-3
    finetune_updates: int = 0
    finetune_rate: float = 1e-4
    finetune_sampled: bool = False  # hidden units are drawn while finetuning, which acts as dropout


def few_label_errors(
    model: Model | None,
    train: Labelled,
    test: Labelled,
    n_labels: int,
    *,
    seeds: Sequence[int] = (0,),
    **options: Any,
) -> dict[str, list[float]]:
    """Test errors, in percent, with `n_labels` training images drawn at random by each seed.

    "frozen_features" trains a softmax on the top layer's means, or on the pixels if `model` is
    None (Hu et al., Table 1). "finetuned", if the options (see `FewLabels`) ask for it, then
    trains a copy of the whole stack (Table 2).
    """
    train, test = _checked(train, model), _checked(test, model)
    protocol, rows, unseen = FewLabels(**options), train[0], test[0]
    if not 1 <= n_labels <= len(rows):
        raise BoltzbookError(f"cannot draw {n_labels} labelled images from {len(rows)}")
    if protocol.finetune_updates and not isinstance(model, Stack):
        raise BoltzbookError("finetuning needs a stack, such as a DRBN")
    device = rows.device if model is None else model.device
    n_classes, truth = int(train[1].max()) + 1, test[1].to(device)

    def top(model: Model | None, x: Tensor) -> Tensor:
        return as_float(x) if model is None else features(model, x)[-1]

    def error(h: Tensor, head: list[Tensor]) -> float:
        return 100 * float(((h @ head[0] + head[1]).argmax(1) != truth).double().mean())

    frozen, errors = top(model, unseen), dict[str, list[float]]()
    for seed in seeds:
        chosen = Rng(seed, stream=(3,)).permutation(len(rows))[:n_labels]
        x, y = rows[chosen].to(device), train[1][chosen].to(device)
        head = [frozen.new_zeros(frozen.shape[1], n_classes), frozen.new_zeros(n_classes)]
        _classify(
            lambda h: h, [], head, top(model, x), y,
            protocol.softmax_updates, protocol.softmax_rate, seed,
        )  # fmt: skip
        errors.setdefault("frozen_features", []).append(error(frozen, head))
        if protocol.finetune_updates and isinstance(model, Stack):
            tuned = model.copy()
            rng = Rng(seed, device, stream=(6,)) if protocol.finetune_sampled else None
            _classify(
                partial(_top_layer, tuned, rng), list(tuned.parameters().values()),
                head, x, y, protocol.finetune_updates, protocol.finetune_rate, seed,
            )  # fmt: skip
            errors.setdefault("finetuned", []).append(error(top(tuned, unseen), head))
    return errors


def _top_layer(stack: Stack, rng: Rng | None, x: Tensor) -> Tensor:
    """An upward pass of means, or with `rng` of states that have their means' derivatives."""
    for rbm in stack.rbms:
        x = rbm.hidden(x)
        if rng is not None:
            mean = x.detach()
            x = as_float(rng.bernoulli(mean), x.dtype) + (x - mean)
    return x


def _checked(labelled: Labelled, model: Model | None) -> tuple[Tensor, Tensor]:
    rows, labels = as_rows(labelled[0], model.sizes[0] if model else None), as_array(labelled[1])
    if labels.shape != (len(rows),) or (labels < 0).any() or (labels % 1).any():
        raise BoltzbookError(
            f"{len(rows)} images need as many labels, numbered from 0, "
            f"not {labels.dtype} of shape {labels.shape} from {labels.min()} to {labels.max()}"
        )
    return rows, torch.from_numpy(labels.astype("int64"))


def _classify(
    body: Callable[[Tensor], Tensor],
    body_parameters: list[Tensor],
    head: list[Tensor],
    x: Tensor,
    y: Tensor,
    updates: int,
    rate: float,
    seed: int,
) -> None:
    """Train a softmax `head` (weights, biases) and the `body` under it, in place, by Adam."""
    parameters = [p.requires_grad_() for p in head + body_parameters]
    optimiser = torch.optim.Adam(parameters, lr=rate, fused=True)
    for _, rows in zip(range(updates), batches(len(x), 100, seed, x.device, 0), strict=False):
        optimiser.zero_grad()
        logits = torch.addmm(head[1], body(x.index_select(0, rows)), head[0])
        cross_entropy(logits, y[rows]).backward()
        optimiser.step()
    for p in parameters:
        p.requires_grad_(False)
