"""CPU time to build each widget, and to answer its controls with a frame, on one thread.

    python benchmarks/widget_latency.py [CHECKPOINT ...]

Each widget gets the shipped models, any checkpoints named here, and the papers' largest dense
and convolutional architectures with random weights.
"""

import statistics
import sys
import time
from functools import partial
from types import SimpleNamespace

import torch

import boltzbook as bb
from boltzbook import widgets
from boltzbook.models import pretrained_names
from boltzbook.widgets import scene, subjects

# Slices of work are cut by CPU time too, so that a busy machine measures what an idle one does.
scene.time = SimpleNamespace(monotonic=time.process_time)
torch.set_num_threads(1)


def milliseconds(action):
    began = time.process_time()
    action()
    return 1000 * (time.process_time() - began)


def moves(app):
    """Change every control, take a step, and fetch the frames that follow; for each model."""
    menu = app.controls.get("model") or app.controls.get("arch")
    for index in range(len(menu.options) if menu else 1):
        if menu:
            yield partial(setattr, menu, "index", index)
        for name, control in app.controls.items():
            for _ in range(200 if name == "seed" else 2):
                if app.scene.busy:
                    yield partial(app.next_frame, app.screen.frame["number"])
            if name == "drawing":
                yield partial(setattr, control, "value", control.value.replace("?", "1", 9))
            elif hasattr(control, "max"):
                yield partial(setattr, control, "value", control.max - (control.value > 1))
            elif name not in ("model", "arch", "data") and len(control.options) > 1:
                yield partial(setattr, control, "index", (control.index - 1) % len(control.options))
        if "arch" not in app.controls:
            yield app.step


def main():
    models = [*map(bb.load, sys.argv[1:]), *pretrained_names()]
    models.append(bb.DBM([(28, 28), 500, 500, 500, 1000], scale=0.05))
    models.append(bb.DRBN([(28, 28), "64f12s2", "128f5s2", 512]))
    found = [subjects.Subject(model) for model in models]
    dbms = [s for s in found if isinstance(s.model, bb.DBM)]
    cases = {
        widgets.live_chain: found,
        widgets.side_by_side: found[-4:],
        widgets.completion: found,
        widgets.unit_explorer: found,
        widgets.mean_field_steps: dbms,
        widgets.cast_walk: dbms,
        widgets.results_explorer: None,
    }
    print("| widget | build, ms | answers | median, ms | slowest, ms |\n|---|--:|--:|--:|--:|")
    for widget, given in cases.items():
        build = milliseconds(widget)
        times = [milliseconds(move) for move in moves(widget(given))]
        figures = (build, len(times), statistics.median(times), max(times))
        print(f"| `{widget.__name__}` | {' | '.join(f'{x:.0f}' for x in figures)} |", flush=True)


if __name__ == "__main__":
    main()
