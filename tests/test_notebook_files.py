"""The committed notebooks agree with their sources, and nbval really compares them."""

import os
import subprocess
import sys

import nbformat
import pytest

from boltzbook.files import BOOK
from boltzbook.workflow import notebooks
from boltzbook.workflow.jobs import files_in

FOLDER = BOOK / "notebooks"
NAMES = sorted(
    {
        path.relative_to(FOLDER).with_suffix("").as_posix()
        for path in files_in(FOLDER)
        if path.suffix in (".py", ".ipynb")
    }
)


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_is_its_source_executed(name):
    advice = f"run: boltzbook refresh notebooks/{name}.py"
    assert (FOLDER / f"{name}.ipynb").exists(), advice
    committed = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    source = notebooks.read_source(FOLDER / f"{name}.py")

    def content(notebook):
        return [(cell.cell_type, cell.source, cell.metadata) for cell in notebook.cells]

    assert content(committed) == content(source), advice
    assert committed.metadata == notebooks.METADATA, advice
    # nbval passes a cell that was never executed without comparing anything.
    counts = [c.execution_count for c in committed.cells if c.cell_type == "code" and c.source]
    in_order = list(range(1, len(counts) + 1))
    assert counts == ([None] * len(counts) if name.startswith("jobs/") else in_order), advice


def test_a_mistyped_parameter_is_an_error(tmp_path):
    (source := tmp_path / "job.py").write_text('# %% tags=["parameters"]\nseed: int = 0\n')
    with pytest.raises(notebooks.NotebookError, match=r"sets sead$"):
        notebooks.execute(source, {"seed": 1, "sead": 1}, tmp_path / "draft.ipynb")


@pytest.mark.slow
def test_parameters_arrive_with_their_types(tmp_path):
    (source := tmp_path / "job.py").write_text('# %% tags=["parameters"]\nx = 0\n# %%\nprint(x)')
    value = [{"on": False, "sizes": [5, 6], "rate": 1e-05, "no": None, "text": "\"é' \\n {x}\n"}]
    executed = notebooks.execute(source, {"x": value}, tmp_path / "draft.ipynb")
    assert executed.cells[-1].outputs[0].text == f"{value}\n"


@pytest.mark.slow
def test_refreshing_is_repeatable_and_keeps_local_paths_out(tmp_path):
    source = tmp_path / "lesson.py"
    source.write_text("# %%\nimport ipywidgets\nipywidgets.IntSlider()\n# %%\n1\n# %%\n1\n")
    first = notebooks.refresh(source).read_bytes()
    assert notebooks.refresh(source).read_bytes() == first
    source.write_text("# %%\nimport os\nprint('saved to', os.getcwd())\n")
    with pytest.raises(notebooks.NotebookError, match="shows a path of this machine"):
        notebooks.refresh(source)
    assert source.with_suffix(".ipynb").read_bytes() == first


@pytest.mark.slow
def test_nbval_masks_monte_carlo_numbers_and_nothing_else(tmp_path, monkeypatch):
    source = tmp_path / "lesson.py"
    lines = ["log Z ≈ {}", "error ≈ {}% of 10", "exact log Z = {}", "≈ 3 in {} steps"]
    cells = [f"# %%\nimport os\nprint({line!r}.format(os.environ['NUMBER']))\n" for line in lines]
    source.write_text("".join(cells), encoding="utf-8")
    monkeypatch.setenv("NUMBER", "-87.3")
    command = [sys.executable, "-m", "pytest", "-c", BOOK / "pyproject.toml", "-p", "conftest"]
    report = subprocess.run(
        [*command, notebooks.refresh(source)],
        env=os.environ | {"NUMBER": "1,204.55"},
        cwd=BOOK,
        capture_output=True,
        text=True,
    ).stdout
    assert "..FF" in report, report
