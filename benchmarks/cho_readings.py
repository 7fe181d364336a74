"""How much the scores of Cho et al.'s L2s depend on what the paper leaves unsaid.

    python benchmarks/cho_readings.py pretrained|unpretrained [--device cuda]

Each line is one reading, at the `reduced` profile's length. It learns from 50,000 digits and is
scored on the 10,000 validation digits. A dagger marks an estimate that did not settle.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd
from torch import Tensor

import boltzbook as bb
from boltzbook.data.datasets import Dataset
from boltzbook.evaluation.probes import layer_accuracies
from boltzbook.experiments import plan
from boltzbook.tables.cells import UNSETTLED
from boltzbook.training import compose, pretrain_salakhutdinov, stage_two
from boltzbook.workflow import profiles

LAYERS = [784, 400, 100]
SPECS = {t.name: t.settings["model"] for t in plan.tasks(profiles.load("reduced").content)}


def with_momentum(layers: list[int], x: Tensor, **options: Any) -> bb.DBM:
    """The momentum of Salakhutdinov's own code, which makes the steps about ten times as long."""
    return pretrain_salakhutdinov(layers, x, **options | {"momentum": 0.9})


def undoubled(layers: list[int], x: Tensor, share: float, **options: Any) -> bb.DBM:
    """Two ordinary RBMs. The DBM takes `share` of their weights and of the middle layer's bias."""
    model = compose(bb.fit(bb.DBN(layers).to(x.device), x, **options))
    for parameter in [*model.weights, model.biases[1]]:
        parameter.mul_(share)
    return model


STARTS: dict[str, Callable[..., bb.DBM]] = {
    "ours": pretrain_salakhutdinov,
    "with a momentum of 0.9": with_momentum,
    "ordinary RBMs, as they are": partial(undoubled, share=1),
    "ordinary RBMs, halved": partial(undoubled, share=0.5),
}


def bound(model: bb.DBM, data: Dataset) -> str:
    score = bb.log_likelihood(model, data.valid, data=data.train, chains=64, steps=6000)
    return f"{score.value:.1f}{'' if score.settled else UNSETTLED}"


def measure(model: bb.DBM, data: Dataset, phases: dict[str, Any]) -> dict[str, Any]:
    """A pretrained model's bounds along both ways on, and what its first layer knows."""
    direct = bb.fit(model.copy(), data.train, **phases["finetuning"])
    posterior = partial(bb.features, model)
    staged = stage_two(model.copy(), data.train, posterior, **phases["stage_two"])
    bb.fit(staged, data.train, **phases["finetuning"])
    labelled = (data.train, data.train_labels), (data.valid, data.valid_labels)
    return {
        "S&H, pretrained": bound(model, data),
        "S&H, finetuned": bound(direct, data),
        "its first layer's accuracy, %": layer_accuracies(direct, *labelled)["mu1"],
        "S&H and FVBM, finetuned": bound(staged, data),
    }


def pretrained(data: Dataset, device: str) -> Iterator[dict[str, Any]]:
    pretraining = SPECS["cho-mnist-L2s-stage1-sh-seed0"]["training"]
    for name, start in STARTS.items():
        model = start(LAYERS, data.train.to(device), **pretraining)
        yield {"RBMs": name} | measure(model, data, SPECS["cho-mnist-L2s-sh_fvbm-seed0"])


def unpretrained(data: Dataset, device: str) -> Iterator[dict[str, Any]]:
    """At a rate of 0.0039, this run's rates add up to those of the paper's."""
    options = SPECS["cho-mnist-L2s-none-seed0"]["finetuning"] | {"rate": 0.0039}
    for name, scale, bias in [
        ("ours", "fan", 0.0),  # `fit` moves biases of exactly zero to the data's log-odds
        ("visible biases of zero", "fan", 1e-9),
        ("first weights of 0.01", 0.01, 0.0),
    ]:
        model = bb.DBM(LAYERS, scale=scale).to(device)
        model.biases[0].fill_(bias)
        yield {"start": name, "bound": bound(bb.fit(model, data.train, **options), data)}


if __name__ == "__main__":
    tables = {"pretrained": pretrained, "unpretrained": unpretrained}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--device", default="cpu")
    args, lines = parser.parse_args(), []
    for line in tables[args.table](bb.load_dataset("mnist"), args.device):
        print(line, flush=True)
        lines.append(line)
    print(pd.DataFrame(lines).to_markdown(index=False, floatfmt=".1f"))
