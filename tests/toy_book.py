"""A book of tiny notebooks and tasks, on which the real pipeline runs in seconds.

As a script it is `boltzbook run` for that book: python toy_book.py BOOK RUN_DIR
"""

import json
import sys
from pathlib import Path

from boltzbook.experiments.task import Task
from boltzbook.workflow.profiles import Profile
from boltzbook.workflow.run import Run

JOB = """
# %% [markdown]
# # Counting

# %% tags=["parameters"]
tasks = []
run_dir = None
profile = None
commit = None
device = None

# %%
import json, os, time
from pathlib import Path
from PIL import Image
from boltzbook.files import write_atomically

for task in tasks:
    folder = Path(run_dir, "tasks", task["id"])
    if (folder / "result.json").exists():
        continue
    if task.get("fail"):
        raise ArithmeticError("the weights are not finite")
    total = sum(int((folder.parent / n / "model.safetensors").read_text()) for n in task["from"])
    checkpoint = Path(run_dir, "checkpoints", task["id"])
    step, total = json.loads(checkpoint.read_text()) if checkpoint.exists() else (0, total)
    with Path(run_dir, "starts").open("a") as starts:
        print(task["name"], step, os.getpid(), file=starts)
    while step < task["steps"]:
        time.sleep(task.get("pause", 0))
        step, total = step + 1, total + step + 1
        write_atomically(checkpoint, json.dumps([step, total]).encode())
    write_atomically(folder / "model.safetensors", str(total).encode())
    write_atomically(folder / "curves.csv", b"stage,update,seconds,metric,value\\nfit,1,.5,m,2")
    Image.radial_gradient("L").save(folder / "samples.png")
    rows = [
        {"phase": phase, "metric": "test_bound_nats", "value": total, "commit": commit}
        for phase in ("after_pretraining", "after_finetuning")
    ]
    result = {"name": task["name"], "settings": task, "rows": rows}
    write_atomically(folder / "result.json", json.dumps(result).encode())
"""

LESSON = r"""
# %% [markdown]
# # A lesson
#
# See [the scores](../4_results/scores.ipynb) and [the manual](../../docs/manual.md). Let $\beta=1$:
#
# $$\log Z = \log \sum_{\mathbf{v}} e^{-\beta \mathcal{F}(\mathbf{v})} \tag{1}$$

# %%
print("two is", 1 + 1)

# %% tags=["nbval-ignore-output"]
import ipywidgets

ipywidgets.IntSlider()
"""

SCORES = """
# %% [markdown]
# # Scores

# %% tags=["parameters"]
results_dir = None
figures_dir = None

# %%
import csv
from pathlib import Path

with Path(results_dir or "../../data/results", "results.csv").open() as file:
    values = sorted({row["value"] for row in csv.DictReader(file)})
print("values:", *values)
if figures_dir:
    Path(figures_dir, "values.txt").write_text(" ".join(values))
"""

PROFILE = Profile("toy", {"publish": {"toy-model": "second"}, "optional_datasets": ["horses"]})


def write_book(book):
    files = {
        "notebooks/jobs/count.py": JOB,
        "notebooks/1_foundations/lesson.py": LESSON,
        "notebooks/4_results/scores.py": SCORES,
        "docs/manual.md": "# The manual\n\n[Back](../notebooks/1_foundations/lesson.ipynb).",
    }
    for name, text in files.items():
        (book / name).parent.mkdir(parents=True, exist_ok=True)
        (book / name).write_text(text.lstrip(), encoding="utf-8")
    return book


def task(name, steps, needs=(), dataset="mnist5k", job=None, seconds=1.0, **settings):
    """A task whose result is 1 + 2 + ... + steps, plus the results of those that it needs."""
    settings |= {"steps": steps, "from": [need.id for need in needs]}
    return Task("count", name, job or name, dataset, settings, seconds, tuple(needs))


def chain(steps=3, **settings):
    first = task("first", steps, **settings)
    return [first, task("second", steps + 1, [first], **settings)]


def finish(run_dir, task, value):
    """Write what the job notebook would, without a kernel."""
    folder = run_dir / "tasks" / task.id
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.safetensors").write_text(str(value))
    (folder / "samples.png").write_text(str(value))
    (folder / "curves.csv").write_text(f"stage,update,seconds,metric,value\nfit,1,1,m,{value}\n")
    rows = [{"phase": phase, "value": value} for phase in ("after_pretraining", "after_finetuning")]
    result = {"name": task.name, "settings": task.settings, "rows": rows}
    (folder / "result.json").write_text(json.dumps(result))


if __name__ == "__main__":
    book, folder = map(Path, sys.argv[1:3])
    tasks = chain(int((book / "steps").read_text()), pause=0.05)
    Run(PROFILE, tasks, folder, only=["second"], cores=2, book=book).execute()
