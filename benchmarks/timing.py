"""Times one section's cases, with every contender in this one process taking turns."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch

import boltzbook as bb
from benchmarks import weights
from benchmarks.cases import Case, Timed
from benchmarks.floors import floor
from benchmarks.ours import boltzbook
from benchmarks.peers import PEERS
from benchmarks.plain import plain_torch
from boltzbook.models import Model
from boltzbook.sampling import gibbs, noise

Row = dict[str, Any]
ROUNDS = 5
LONG = 3.0  # seconds: a single piece of work that takes longer is timed once


def race(contenders: dict[str, Timed], rounds: int, clock: Callable[[], float]) -> dict[str, float]:
    """Each contender's median milliseconds for a unit of work, after a call to warm up."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, (call, count) in contenders.items():
            if count > 1 or not times[name] or times[name][0] < LONG:
                began = clock()
                call()
                times[name].append(clock() - began)
                if torch.get_num_threads() > 1:
                    time.sleep(0.1)  # until its idle threads stop spinning
    return {
        name: 1000 * statistics.median(seconds[1:] or seconds) / contenders[name][1]
        for name, seconds in times.items()
    }


def measure(cases: list[Case], brief: bool, peers: bool, cpu_time: bool) -> Iterator[Row]:
    """A row of a table for each case."""
    for case, model, x in _prepared(cases, brief):
        if case.work in ("features", "bound"):
            x = x[torch.arange(case.size) % len(x)]
        makers: dict[str, Callable] = {"Boltzbook": boltzbook, "plain torch": plain_torch}
        makers |= PEERS if peers and case.peers else {}
        entered = {name: timed for name, make in makers.items() if (timed := make(case, model, x))}
        clock = time.process_time if cpu_time else time.perf_counter
        ms = race(entered, 0 if brief else ROUNDS, clock)
        row: Row = {"work": case.title, "weights": case.weights, **ms}
        if theirs := [ms[name] for name in PEERS if name in ms]:
            row["x best peer"] = min(theirs) / ms["Boltzbook"]
        row["x plain"] = ms["plain torch"] / ms["Boltzbook"]
        if case.target:
            call, count = entered["Boltzbook"]
            row["target"] = case.target
            row["met"] = "yes" if row.get("x best peer", row["x plain"]) >= case.target else "no"
            row["floor"] = 1000 * floor(call) / count
            row["x floor"] = ms["Boltzbook"] / row["floor"]
        yield row


def trained(cases: list[Case], brief: bool) -> Iterator[Row]:
    """A row for each model that the cases use, once it has been trained."""
    distinct = {(case.model, case.weights): case for case in cases}
    for case, model, _ in _prepared(list(distinct.values()), brief):
        yield {
            "model": str(model),
            "data": weights.RECIPES[case.model].data,
            "weights": case.weights,
            "updates": f"{sum(record['updates'] for record in model.history):,}",
            "% on in each layer": _activity(model),
        }


def _prepared(cases: list[Case], brief: bool) -> Iterator[tuple[Case, Model, torch.Tensor]]:
    """Each case whose data set can be had, with its model and rows."""
    for case in cases:
        try:
            x = weights.rows(case.model)
        except bb.BoltzbookError as error:
            print(f"Left out {case.title}: {error}", file=sys.stderr)
        else:
            yield case, weights.model(case.model, case.weights, 2 if brief else None), x


def _activity(model: Model) -> str:
    """The share of each layer's units that are on, in chains that have run for a while."""
    rng = bb.Rng(0)
    states = gibbs(model, noise(model, 16, rng), rng, 50).states
    return "-".join(f"{100 * x.float().mean():.0f}" for x in states)
