"""What needs a fresh process: start-up times, and training on many rows."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

_NOTEBOOK = "# %%\nimport boltzbook.evaluation, boltzbook.training\n"
_JOB = """
from pathlib import Path
from boltzbook.workflow.notebooks import execute
execute(Path("job.py").absolute(), {}, Path("job.ipynb"))
"""
_TRAIN = """
import resource, sys
import numpy as np
import boltzbook as bb

rows, updates = map(int, sys.argv[1:])
digits = bb.load_dataset("mnist5k").train.byte().numpy()
x = digits[np.arange(rows) % len(digits)]
model = bb.fit(bb.RBM(784, 500), x, updates=updates, progress=False)
unit = 1 if sys.platform == "darwin" else 1024
peak = unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(1000 * model.history[-1]["seconds"] / updates, peak / 1e9)
"""


def start_up(brief: bool) -> Iterator[dict[str, Any]]:
    """The time of each command when it is given next to no work."""
    command, model = ["-m", "boltzbook"], "model.safetensors"
    commands = {
        "`import torch`, for comparison": ["-c", "import torch"],
        "`import boltzbook`": ["-c", "import boltzbook"],
        "the same, up to the first `bb.fit`": ["-c", "import boltzbook as bb; bb.fit"],
        "`boltzbook --help`": [*command, "--help"],
        "`boltzbook train`": [
            *command,
            *f"train x.npy --model rbm --hidden 4 --updates 1 --out {model}".split(),
        ],
        "`boltzbook evaluate`": [*command, "evaluate", model, "x.npy"],
        "`boltzbook sample`": [*command, "sample", model, "--steps", "1", "--out", "x.png"],
        "`boltzbook run --dry-run`": [*command, "run", "--dry-run"],
        "a papermill job that only imports the library": ["-c", _JOB],
    }
    seconds: dict[str, list[float]] = {title: [] for title in commands}
    for _ in range(1 if brief else 3):
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder, "x.npy"), np.eye(16, dtype=bool))
            Path(folder, "job.py").write_text(_NOTEBOOK)
            for title, arguments in commands.items():
                began = time.perf_counter()
                _python(arguments, folder)
                seconds[title].append(time.perf_counter() - began)
    for title, times in seconds.items():
        yield {"start-up": title, "seconds": statistics.median(times)}


def scale(brief: bool) -> Iterator[dict[str, Any]]:
    """`fit` with its defaults on an RBM, on uint8 rows that repeat mnist5k's."""
    for rows in (600, 6_000) if brief else (60_000, 600_000):
        ms, peak = _python(["-c", _TRAIN, str(rows), "2" if brief else "1000"]).split()
        yield {"images": f"{rows:,}", "ms an update": float(ms), "peak memory, GB": float(peak)}


def _python(arguments: list[str], folder: str | None = None) -> str:
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"python {' '.join(arguments)} failed:\n{done.stderr}")
    return done.stdout
