"""The results notebooks run on any mix of results, and write the same files each time."""

import runpy

import matplotlib.pyplot as plt
import pytest
from made_up_results import bound, error, judged, the_papers, write

from boltzbook.files import BOOK
from boltzbook.plots import results as draw
from boltzbook.results import picture_path

NOTEBOOKS = ["mnist", "caltech101", "weizmann_horses", "scorecard"]
QUICK = {"profile": "quick", "dataset": "mnist5k"}
MIXES = {
    "nothing": [],
    "a yardstick alone": judged("real_images", 0.9),
    "a few rows": [bound("sh", -90, arch="mine", **QUICK), error("rbm", 5), *judged("rbm", 0.5)],
    "the papers and a trial": [*the_papers(), bound("centred", -99, settled=False, **QUICK)],
}


def run(name, folder, figures):
    """Execute a notebook's source in this process, with its parameters set."""
    source = (BOOK / "notebooks" / "4_results" / f"{name}.py").read_text(encoding="utf-8")
    for parameter in ("results_dir", "figures_dir"):
        source = source.replace(f"\n{parameter} = None", "\n")
    (script := folder / "notebook.py").write_text(source, encoding="utf-8")
    with plt.rc_context():
        runpy.run_path(str(script), {"results_dir": folder, "figures_dir": figures})
    return {path.name: path.read_bytes() for path in figures.iterdir()}


@pytest.mark.slow
@pytest.mark.parametrize("mix", MIXES)
def test_every_notebook_runs_on_partial_results(tmp_path, mix, capsys):
    write(tmp_path, MIXES[mix])
    for name in NOTEBOOKS:
        files = run(name, tmp_path, tmp_path / "figures")
    wanted = ["mnist-cho-table2.md", "caltech101-cho-table4.tex", "scorecard-hu.md"]
    assert set(wanted) <= set(files)
    assert "Weizmann horses was left out" in capsys.readouterr().out


@pytest.mark.slow
def test_the_same_results_give_the_same_files(tmp_path):
    write(tmp_path, MIXES["a few rows"])
    first = run("mnist", tmp_path, tmp_path / "first")
    assert "mnist-bounds.png" in first
    assert run("mnist", tmp_path, tmp_path / "second") == first


def test_a_picture_comes_from_the_largest_run_that_has_one(tmp_path):
    made_up = judged("rbm", 0.5, task="large") + judged("rbm", 0.5, task="trial", **QUICK)
    rows = write(tmp_path, made_up)
    for profile, task in {"quick": "trial", "reduced": "large"}.items():
        path = picture_path(profile, task, "samples", tmp_path)
        path.parent.mkdir(parents=True)
        plt.imsave(path, [[0, 1]])
        figure, summary = draw.pictures(rows, "samples", tmp_path, order=["rbm", "conv_drbn"])
        plt.close(figure)
        assert f"profile {profile}" in figure.texts[1].get_text()
        assert summary == "1 of 2 pictures. Not run: conv DRBN."
