"""The commands that train, score and draw one model."""

from __future__ import annotations

import argparse
import json
import math
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import boltzbook as bb
from boltzbook.cli.inputs import (
    Data,
    add_data,
    add_model,
    describe_source,
    get_data,
    get_device,
    get_model,
)
from boltzbook.errors import BoltzbookError, require_count

if TYPE_CHECKING:
    from boltzbook.models import Model

MAX_SAMPLES = 10_000
_QUALITY_SAMPLES, _GIBBS_STEPS = 500, 1000


def register(commands: argparse._SubParsersAction) -> None:
    train = commands.add_parser("train", help="train a model; the same command resumes")
    add_data(train, split="train")
    add = train.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="the checkpoint, a .safetensors")
    add("--model", choices=["rbm", "dbm", "drbn"], default="dbm", help="default: dbm")
    add(
        "--hidden",
        type=lambda text: int(text) if text.isdecimal() else text,
        nargs="+",
        metavar="LAYER",
        help="the units in each hidden layer, or 64f12s2 for 64 filters of 12x12 at stride 2 "
        "(default: to suit the data's size)",
    )
    add("--updates", type=int, metavar="N", help="default: 5000")
    add("--batch-size", type=int, metavar="N", help="default: 128")
    add("--rate", type=float, metavar="X", help="the learning rate (default: to suit the model)")
    add("--weight-decay", type=float, metavar="X", help="default: to suit the number of rows")
    add("--save-every", type=float, metavar="SECONDS", help="default: 30")
    train.set_defaults(handler=_train)

    evaluate = commands.add_parser("evaluate", help="score a model on data")
    add_model(evaluate)
    add_data(evaluate, split="test")
    add = evaluate.add_argument
    add("--json", action="store_true", help="print one JSON object")
    methods = ["auto", "exact", "ais", "raise"]
    add("--method", choices=methods, default="auto", help="how to find log Z")
    add("--steps", type=int, metavar="N", help="of AIS (default: more until both directions agree)")
    add(
        "--chains",
        type=int,
        metavar="N",
        help="of AIS (default: 128), or of RAISE for an image (8)",
    )
    add("--draws", type=int, default=0, metavar="N", help="for a DBM's importance-sampled bound")
    evaluate.set_defaults(handler=_evaluate)

    sample = commands.add_parser("sample", help="draw a model's samples into a PNG")
    add_model(sample)
    add = sample.add_argument
    add("--out", type=Path, required=True, metavar="PNG", help="the picture to write")
    add("-n", "--count", type=int, default=100, metavar="N", help="samples (default: 100)")
    add("--steps", type=int, default=_GIBBS_STEPS, metavar="N", help="of Gibbs (default: 1000)")
    sample.set_defaults(handler=_sample)

    for parser in (train, evaluate, sample):
        parser.add_argument("--seed", type=int, default=0, help="default: 0")
        parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="default: cpu")


def _train(arguments: argparse.Namespace) -> None:
    data = get_data(arguments)
    n_rows, width = data.rows.shape
    hidden = arguments.hidden or _default_hidden(arguments.model, n_rows, width)
    if arguments.model == "rbm" and len(hidden) > 1:
        raise BoltzbookError("an RBM has one hidden layer; for more, use --model dbm or drbn")
    layers = [data.shape or width, *hidden]
    if arguments.model == "rbm":
        model = bb.RBM(*layers, seed=arguments.seed)
    else:
        model = getattr(bb, arguments.model.upper())(layers, seed=arguments.seed)
    model = model.to(get_device(arguments))

    names = ("updates", "batch_size", "rate", "weight_decay", "save_every", "seed")
    options = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    size = "x".join(map(str, data.shape or [width]))
    print(f"Training {model} on {n_rows:,} rows of {size} from {data}", flush=True)
    bb.fit(model, data.rows, checkpoint=arguments.out, source=data.source, **options)
    record, out = model.history[-1], shlex.quote(str(arguments.out))
    print(f"{out} holds the model after {record['updates']:,} updates ({record['seconds']:.1f} s)")


def _default_hidden(kind: str, n_rows: int, width: int) -> list[int]:
    """The papers' sizes for MNIST, and fewer units for narrow or scarce data."""
    first = max(16, min(500, 4 * width, n_rows // 4))
    return [first] if kind == "rbm" else [first, 2 * first]


def _evaluate(arguments: argparse.Namespace) -> None:
    from boltzbook.training.resume import fingerprint

    model, data = get_model(arguments), get_data(arguments)
    _require_scorable(model, data)
    rows = fingerprint([data.rows])
    report = {
        "model": repr(model),
        "training": _training(model),
        **data.source,
        "rows": len(data.rows),
        "training_rows": any(record.get("data") == rows for record in model.history),
    }
    lines = {
        "model": f"{model}, {report['training']}",
        "data": f"{len(data.rows):,} rows of {data}",
    }
    if report["training_rows"]:
        lines["note"] = "the model was trained on these rows, so this is not a held-out score"
    elif data.name == "mnist5k" and _source(model).get("data", "mnist") == "mnist":
        lines["note"] = "mnist5k is not held out for a model trained on all of MNIST"
    trained_as = _source(model).get("binarize")
    if {trained_as, data.binarize} == {"threshold", "sample"}:
        lines["mismatch"] = f"the model was trained with --binarize {trained_as}"
    score = _likelihood if isinstance(model, bb.DBM) else _sample_quality
    numbers, words = score(model, data, arguments)
    if arguments.json:
        print(json.dumps(report | numbers))
    else:
        print("\n".join(f"{name + ':':20}{text}" for name, text in (lines | words).items()))


def _require_scorable(model: Model, data: Data) -> None:
    ours, theirs = model.shape or (), data.shape or ()
    if data.rows.shape[1] != model.sizes[0] or (len(ours) == len(theirs) == 2 and ours != theirs):
        raise BoltzbookError(
            f"{model} takes {'x'.join(map(str, ours or model.sizes[:1]))} values, but {data.name} "
            f"has {'x'.join(map(str, theirs or data.rows.shape[1:]))}: read it as in training"
        )
    if data.rows.is_floating_point():
        fix = "--threshold 0.5" if data.train is None else "--binarize threshold"
        raise BoltzbookError(f"a score needs binary data, but these rows are grey: give {fix}")


def _likelihood(
    model: Model, data: Data, arguments: argparse.Namespace
) -> tuple[dict[str, Any], dict[str, str]]:
    from boltzbook.evaluation import independent_pixels, raise_likelihood

    require_count("--draws", arguments.draws, least=0)  # before the long wait for log Z
    typical = data.rows if data.train is None else data.train
    shared = {"draws": arguments.draws, "seed": arguments.seed}
    given = {name: n for name in ("steps", "chains") if (n := getattr(arguments, name)) is not None}
    if arguments.method == "raise":
        z, estimate = None, raise_likelihood(model, data.rows, data=typical, **given, **shared)
    else:
        options = {"steps": None, "seed": arguments.seed} | given
        z = bb.log_partition(model, arguments.method, data=typical, **options)
        estimate = bb.log_likelihood(model, data.rows, log_z=z, **shared)
    baseline = independent_pixels(typical, data.rows)
    fitted_to = "these rows" if data.train is None else "the training split"
    numbers = asdict(estimate) | {
        "ess": estimate.ess if math.isfinite(estimate.ess) else None,
        "log_z": z and z.value,
        "independent_pixels": baseline,
    }
    return numbers, {
        "log-likelihood": f"{estimate}, per row",
        "independent pixels": f"{baseline:.2f} nats (fitted to {fitted_to})",
    }


def _sample_quality(
    model: Model, data: Data, arguments: argparse.Namespace
) -> tuple[dict[str, Any], dict[str, str]]:
    """Samples against half of the rows, with the other half to show what real rows score."""
    from boltzbook.evaluation.quality import sample_quality

    n = min(_QUALITY_SAMPLES, max(1, len(data.rows) // 2))
    order = bb.Rng(arguments.seed).permutation(len(data.rows))
    held_out, real = data.rows[order[:n]], data.rows[order[-n:]]
    samples = bb.sample(model, n, steps=_GIBBS_STEPS, seed=arguments.seed)
    ours, best = (sample_quality(x, held_out, held_out) for x in (samples, real))
    numbers: dict[str, Any] = {"value": None, "samples": n}
    words = {
        "log-likelihood": f"none, as a {type(model).__name__} has no joint energy",
        "samples": f"{n}, after {_GIBBS_STEPS:,} Gibbs steps from noise, against {n} of the rows",
    }
    for name in ("precision", "recall"):
        numbers |= {name: ours[name], f"real_{name}": best[name]}
        words[name] = f"{ours[name]:.2f} (other real rows score {best[name]:.2f})"
    return numbers, words


def _training(model: Model) -> str:
    """How far the model's last run got, and on what."""
    record = model.history[-1] if model.history else {}
    if "settings" not in record:
        return "with no record of training"
    done, planned = record["updates"], record["settings"].get("updates")
    updates = f"{done:,}" if done == planned else f"an unfinished {done:,} of {planned}"
    on = f" on {describe_source(source)}" if (source := _source(model)) else ""
    return f"after {updates} updates of {record['stage']}{on}"


def _source(model: Model) -> dict[str, str]:
    source = model.history[-1].get("source") if model.history else None
    return source if isinstance(source, dict) else {}


def _sample(arguments: argparse.Namespace) -> None:
    from boltzbook.cli.sheet import require_free, write_sheet

    n, steps, seed = arguments.count, arguments.steps, arguments.seed
    if not 1 <= n <= MAX_SAMPLES:
        raise BoltzbookError(f"a sheet holds 1 to {MAX_SAMPLES:,} samples, not {n:,}")
    require_free(arguments.out)
    model = get_model(arguments)
    caption = (
        f"{model}: visible probabilities (white is 1) of {n:,} independent chains, each started "
        f"from noise and run for {steps:,} Gibbs steps, with seed {seed}."
    )
    rows = bb.sample(model, n, steps=steps, seed=seed).cpu().numpy()
    write_sheet(arguments.out, rows, model.shape, caption)
    print(f"{shlex.quote(str(arguments.out))} shows {caption}")
