"""The report: a run's executed notebooks and the manual as one site, made by Sphinx."""

import html
import io
import json
import os
import shutil
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import pandas as pd

from boltzbook import results
from boltzbook.errors import BoltzbookError
from boltzbook.files import write_atomically
from boltzbook.workflow.jobs import Job, digest, files_in
from boltzbook.workflow.profiles import Profile

SITE = Path(__file__).with_name("site")  # Sphinx's settings and the style sheet
HEADLINE_MODELS = 6

CHAPTERS = {
    "1_foundations": "Foundations",
    "2_two_stage": "Two-stage pretraining",
    "3_drbn": "Deep restricted Boltzmann networks",
    "4_results": "Results",
    "5_explore": "Explore",
}
RESULTS_ORDER = ("mnist", "caltech101", "weizmann_horses", "scorecard")  # others go by name
SCALES = {
    "quick": "It trains small models for seconds each, to show that every step works. Its figures "
    "are not comparable with the papers'.",
    "reduced": "It trains the papers' architectures on the full data, with shortened schedules.",
    "paper": "It follows the papers' protocols.",
}
METRICS = {
    "test_bound_nats": "Test bound on log p (nats)",
    "test_accuracy_pct": "Test accuracy (%)",
    "test_error_pct": "Test error (%)",
}


def how_to_get(dataset: str) -> str:
    return (
        f"the data set {dataset} is not on this machine and could not be downloaded. Run again "
        "online, without BOLTZBOOK_OFFLINE, or set BOLTZBOOK_DATA to a folder that holds it "
        "(see docs/data.md)."
    )


def build(
    profile: Profile,
    run_dir: Path,
    book: Path,
    reading: Sequence[Job],
    training: Sequence[Job],
    left_out: Sequence[str],
) -> bool:
    """Make `run_dir/report/` from the finished jobs. False if it was up to date already."""
    everything = [*sorted(reading, key=_place), *training]
    finished = [job for job in everything if job.finished()]
    unfinished = [job.name for job in everything if job not in finished]
    manual = files_in(book / "docs") + sorted((book / "figures").glob("*.png"))
    front, pictures = _front_page(profile, run_dir, unfinished, left_out)
    front += _contents(finished, [path.relative_to(book) for path in manual])

    site, mark = run_dir / "report", run_dir / "workflow" / "reported"
    inputs = [*(job.notebook for job in finished), *manual, *pictures.values(), *files_in(SITE)]
    key = digest(front, Path(__file__), *inputs)
    if (site / "index.html").exists() and mark.exists() and mark.read_text() == key:
        return False

    print("Building the report.", flush=True)
    scratch = run_dir / "workflow" / "report"
    shutil.rmtree(scratch, ignore_errors=True)
    pages = {Path("index.md"): front.encode()}
    pages |= {path.relative_to(book): path.read_bytes() for path in manual}
    pages |= {Path(name): path.read_bytes() for name, path in pictures.items()}
    pages |= {job.notebook.relative_to(run_dir): _page(job) for job in finished}
    for place, content in pages.items():
        (scratch / "source" / place).parent.mkdir(parents=True, exist_ok=True)
        (scratch / "source" / place).write_bytes(content)
    _sphinx(scratch, mark.with_name("report.log"))
    shutil.rmtree(site, ignore_errors=True)
    os.replace(scratch / "html", site)
    shutil.rmtree(scratch)
    write_atomically(mark, key.encode())
    return True


def _place(job: Job) -> tuple[str, int, str]:
    chapter, _, name = job.name.rpartition("/")
    return chapter, (*RESULTS_ORDER, name).index(name), name


def _sphinx(scratch: Path, log: Path) -> None:
    from sphinx.application import Sphinx
    from sphinx.errors import SphinxError
    from sphinx.util.docutils import docutils_namespace, patch_docutils

    warnings = io.StringIO()
    folders = scratch / "source", SITE, scratch / "html", scratch / "doctrees"
    try:
        with patch_docutils(SITE), docutils_namespace():
            Sphinx(*folders, "html", status=None, warning=warnings).build()
    except SphinxError as error:
        raise BoltzbookError(f"Sphinx could not build the report: {error}\n  See {log}") from error
    finally:
        write_atomically(log, warnings.getvalue().encode())


def _page(job: Job) -> bytes:
    """The notebook for a reader without a kernel: no progress bars, parameters folded away."""
    from boltzbook.workflow.notebooks import WIDGET_NOTE

    notebook = json.loads(job.notebook.read_bytes())
    for cell in notebook["cells"]:
        if "injected-parameters" in (tags := cell["metadata"].get("tags", [])):
            tags.append("hide-input")
            cell["metadata"]["mystnb"] = {"code_prompt_show": "Show this run's parameters"}
        for output in list(cell.get("outputs", [])):
            if (widget := output.get("metadata", {}).get("widget")) == "progress":
                cell["outputs"].remove(output)
            elif widget:
                output["data"] = {"text/html": f'<p class="widget-note">{WIDGET_NOTE}</p>'}
    return json.dumps(notebook).encode()


def _front_page(
    profile: Profile, run_dir: Path, unfinished: Sequence[str], left_out: Sequence[str]
) -> tuple[str, dict[str, Path]]:
    """The page as Markdown, and the pictures that it shows."""
    rows = results.read_results(run_dir)
    settings = results.read_settings(profile.name, run_dir)
    parts = [
        "# Boltzbook",
        "Deep Boltzmann machines with two-stage pretraining (Cho, Raiko, Ilin and Karhunen) and "
        "deep restricted Boltzmann networks (Hu, Gao and Ma), in notebooks that run.",
        f"<p>This is a run of the profile <strong>{_text(profile.name)}</strong>: {len(settings)} "
        f"finished tasks and {len(rows)} measurements. {SCALES.get(profile.name, '')}</p>",
    ]
    notices = [f"Left out: {how_to_get(name)}" for name in left_out]
    if unfinished:
        names = ", ".join(unfinished[:8]) + (" and others" if unfinished[8:] else "")
        notices.append(f"Jobs that have not finished, and are missing here: {names}.")
    parts += [f":::{{warning}}\n<p>{_text(notice)}</p>\n:::" for notice in notices]

    shown = [(name, task) for name, task in profile.publish.items() if task in settings]
    pictures: dict[str, Path] = {}
    cards = []
    for name, task in shown[:HEADLINE_MODELS]:
        card = [f"<p><strong>{_text(name)}</strong> <small>{_text(task)}</small></p>"]
        for file in [f for f in settings[task]["pictures"] if f.startswith(f"{task}-samples")][:1]:
            pictures[place := f"samples{len(pictures)}.png"] = (
                run_dir / "pictures" / profile.name / file
            )
            card.append(f"![Samples from this model]({place})")
        card.append(_scores(rows[rows.task == task]))
        cards.append(":::{container} card\n" + "\n\n".join(card) + "\n:::")
    if cards:
        parts.append("## What this run trained")
        parts.append("::::{container} cards\n" + "\n\n".join(cards) + "\n::::")
    return "\n\n".join(parts), pictures


def _scores(rows: pd.DataFrame) -> str:
    """A model's final test scores, as a table."""
    lines = []
    final = rows[rows.metric.isin(METRICS) & ~rows.phase.isin(["after_pretraining"])]
    for row in final.itertuples():
        details = [
            "" if pd.isna(row.n_labels) else f"{row.n_labels} labels",
            "" if pd.isna(row.features) else f"on {row.features}",
            "finetuned" if row.phase == "finetuned" else "",
            "AIS not settled" if pd.notna(row.settled) and not row.settled else "",
        ]
        label = ", ".join([METRICS[row.metric], *filter(None, details)])
        lines.append(f"<tr><td>{_text(label)}</td><td>{row.value:.1f}</td></tr>")
    return f"<table>{''.join(lines)}</table>" if lines else ""


def _contents(finished: Sequence[Job], manual: Sequence[Path]) -> str:
    def toctree(caption: str, entries: Sequence[str], hidden: bool = False) -> str:
        options = f":caption: {caption}\n:maxdepth: 1\n" + (":hidden:\n" if hidden else "")
        return f"\n\n```{{toctree}}\n{options}\n" + "\n".join(entries) + "\n```" if entries else ""

    text = "\n\n## Contents"
    reading = [job.name for job in finished if not job.tasks]
    for chapter, names in groupby(reading, key=lambda name: name.rpartition("/")[0]):
        caption = CHAPTERS.get(chapter, chapter) or "Start"
        text += toctree(caption, [f"notebooks/{name}" for name in names])
    text += toctree("Manual", [path.as_posix() for path in manual if path.suffix == ".md"])
    trained = [f"{job.name} <notebooks/jobs/{job.name}>" for job in finished if job.tasks]
    return text + toctree("Training jobs", trained, hidden=True) + "\n"


def _text(value: str) -> str:
    return html.escape(" ".join(str(value).split()))
