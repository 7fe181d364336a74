"""`boltzbook train`, `evaluate` and `sample`, from a user's files to a score and a picture."""

import itertools
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import boltzbook as bb
from boltzbook.cli import main
from boltzbook.evaluation import raise_likelihood

#: Every 4x4 image of upright bars: log p can reach -log 16, and independent pixels get -16 log 2.
BARS = np.array([[row] * 4 for row in itertools.product([0, 1], repeat=4)], np.uint8)
TRAIN = "train bars.npy --hidden 8 4 --updates 20 --out m.safetensors"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder with bars.npy, and gives its output or its one-line error."""
    monkeypatch.chdir(tmp_path)
    np.save("bars.npy", BARS)

    def run(command, status=0):
        assert main(shlex.split(command)) == status
        out, err = capsys.readouterr()
        assert len(err.splitlines()) == status
        return err or out

    return run


def files():
    return {path: path.read_bytes() for path in Path().rglob("[!.]*") if path.is_file()}


def test_a_trained_model_scores_well_and_the_score_says_what_it_is(run):
    run("train bars.npy --model rbm --hidden 8 --updates 1500 --out m.safetensors")
    report = json.loads(run("evaluate m.safetensors bars.npy --json"))
    assert -6 < report["value"] <= -np.log(16)
    assert report["value"] == bb.log_likelihood(bb.load("m.safetensors"), BARS).value
    assert report["independent_pixels"] == pytest.approx(-16 * np.log(2))
    facts = {"split": "all", "binarize": "none", "estimator": "exact", "is_bound": False}
    assert report.items() >= (facts | {"training_rows": True, "ess": None}).items()
    assert "not a held-out score" in run("evaluate m.safetensors bars.npy")
    np.save("other.npy", BARS.transpose(0, 2, 1))
    assert "held-out" not in run("evaluate m.safetensors other.npy")


def test_a_bound_by_ais_names_its_split_binarisation_and_both_directions(run):
    run("train mnist5k --binarize sample --hidden 40 40 --updates 100 --out m.safetensors")
    text = run("evaluate m.safetensors mnist5k --split valid --binarize sample --steps 2")
    source = {"data": "mnist5k", "split": "train", "binarize": "sample"}
    assert bb.load("m.safetensors").history[-1]["source"] == source
    assert "--binarize sample" in run("evaluate m.safetensors mnist5k --steps 2")
    assert "500 rows of mnist5k (split: valid; binarisation: sample)" in text
    assert re.search(r"at least -\d.*variational.*AIS, 2 steps.*reverse -\d.*(?i:settled)", text)


def test_raise_and_the_sampled_bound_say_what_they_are(run):
    run("train mnist5k --hidden 40 40 --updates 100 --out m.safetensors")
    command = "evaluate m.safetensors mnist5k --method raise --steps 20 --chains 2 --draws 5"
    assert re.search(r"importance-sampled bound \(RAISE, 20 steps", run(command))
    report, digits = json.loads(run(f"{command} --json")), bb.load_dataset("mnist5k")
    options = {"steps": 20, "chains": 2, "draws": 5, "data": digits.train}
    expected = raise_likelihood(bb.load("m.safetensors"), digits.test, **options)
    assert (report["value"], report["estimator"]) == (expected.value, "raise")


def test_a_drbn_gets_sample_quality_and_no_likelihood(run):
    run("train bars.npy --model drbn --hidden 3f2s2 4 --updates 5 --out m.safetensors")
    assert bb.load("m.safetensors").sizes == [16, 12, 4]
    assert "no joint energy" in run("evaluate m.safetensors bars.npy")
    report = json.loads(run("evaluate m.safetensors bars.npy --json"))
    assert (report["value"], report["samples"], report["real_precision"]) == (None, 8, 1.0)


def test_the_same_rows_in_any_file_give_the_same_weights(run):
    Path("dark shapes").mkdir()
    for n, image in enumerate(BARS):
        Image.fromarray(255 - 255 * image).resize((8, 8), 0).save(f"dark shapes/{n:02}.png")
    table = np.column_stack([255 * BARS.reshape(16, 16), np.arange(16)])
    np.savetxt("$(bars).csv", table, "%d", ";")
    sources = ["'dark shapes' --size 4 --invert", "'$(bars).csv' --scale 255 --drop-columns -1"]
    expected = bb.fit(bb.DBM([16, 8, 4], seed=3), BARS, updates=20, seed=3).weights[0]
    for n, source in enumerate(sources):
        run(f"train {source} --hidden 8 4 --updates 20 --seed 3 --out {n}.safetensors")
        assert torch.equal(bb.load(f"{n}.safetensors").weights[0], expected)
    assert sources[0] in run("evaluate 0.safetensors bars.npy")  # how it was read is on record


def test_the_same_command_goes_on_from_an_unfinished_run(run):
    run(TRAIN)
    model = bb.DBM([(4, 4), 8, 4])
    bb.fit(model, BARS, updates=20, stop_after=10, checkpoint="half.safetensors")
    assert "unfinished 10 of 20" in run("evaluate half.safetensors bars.npy")
    run(TRAIN.replace("m.safetensors", "half.safetensors"))
    assert torch.equal(*(bb.load(f"{name}.safetensors").weights[1] for name in ("m", "half")))


@pytest.mark.parametrize("shape", [(2, 3), (6,), (4,)])
def test_a_sheet_shows_the_samples_and_says_what_they_are(run, shape):
    model = bb.RBM(shape, 2, scale=0.0)
    model.biases[0][:] = torch.tensor([-1.0, 1.0]).repeat(model.sizes[0] // 2)
    bb.save(model, "m.safetensors")
    run("sample m.safetensors --out s.png")
    run("sample m.safetensors --out s.png -n 7 --steps 12")  # a sheet may replace a sheet
    with Image.open("s.png") as sheet:
        assert re.search(
            "probabilities.* 7 .*from noise.* 12 Gibbs steps", sheet.info["Description"]
        )
        counts = sheet.histogram()
    assert counts[69] == pytest.approx(counts[186], rel=0.01)  # 255 sigmoid(-1) and 255 sigmoid(1)
    assert counts[69] > 50_000


def test_a_shipped_model_goes_by_its_name(run, monkeypatch, tmp_path):
    monkeypatch.setattr("boltzbook.models.checkpoint._SHIPPED", tmp_path / "shipped")
    bb.save(bb.RBM(16, 3), "shipped/bars-rbm.safetensors")
    assert "RBM(16-3)" in run("evaluate bars-rbm bars.npy")
    assert "(bars-rbm)" in run("sample bars-dbm --out s.png", 1)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{TRAIN} --seed 1", "other settings"),
        (f"{TRAIN} --invert", "other data"),
        (f"{TRAIN} --out bars.npy", "not a checkpoint"),
        (f"{TRAIN} --out .", "is a folder"),
        (f"{TRAIN} --out bars.npy/m.safetensors", "bars.npy"),
        (f"{TRAIN} --model rbm", "one hidden layer"),
        (f"{TRAIN} --hidden 0", "layer"),
        (f"{TRAIN} --hidden 8,4", "'8,4'"),
        (f"{TRAIN} --hidden 99999999999", "limit|at most|more than"),
        (f"{TRAIN} --updates -5", "updates"),
        (f"{TRAIN} --rate nan", "rate"),
        (f"{TRAIN} --rate 1e38 --out new.safetensors", "learning rate"),
        (f"{TRAIN} --binarize sample", "--threshold"),
        ("train minst --out new.safetensors", "not a file.*mnist"),
        ("train horses --out new.safetensors", r"\./horses"),
        ("train mnist5k --invert --out new.safetensors", "built-in"),
        ("evaluate m.safetensors mnist5k", "4x4 values.* 28x28"),
        ("evaluate m.safetensors bars.npy --size 2 8", "4x4 values.* 2x8"),
        ("evaluate m.safetensors bars.npy --scale 2", "--threshold 0.5"),
        ("evaluate bars.npy m.safetensors", "not a checkpoint"),
        ("sample m.safetensors --out m.safetensors", r"\.png"),
        ("sample m.safetensors --out horses/mine.png", "exists"),
        ("sample m.safetensors --out s.png -n 1000000000", "1 to 10,000"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(run, command, message):
    run(TRAIN)
    Path("horses").mkdir()
    Image.new("L", (4, 4)).save("horses/mine.png")
    before = files()
    assert re.search(message, run(command, 1))
    assert files() == before


def test_an_exact_sum_that_would_not_finish_is_refused(run):
    bb.save(bb.DBM([16, 60, 60]), "big.safetensors")
    assert "too many states" in run("evaluate big.safetensors bars.npy --method exact", 1)


def imported_by(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "boltzbook", *command.split()]
    errors = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in errors.splitlines()}


def test_help_needs_no_numerical_library():
    assert imported_by("train --help") & {"boltzbook", "torch", "numpy"} == {"boltzbook"}


@pytest.mark.slow
def test_training_needs_no_notebook_or_table_library(run):
    heavy = {"IPython", "ipywidgets", "matplotlib", "pandas", "scipy", "sklearn", "pooch"}
    assert imported_by(TRAIN) & {"torch", *heavy} == {"torch"}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_600_000_images_train_in_under_2_gb(run):
    images = np.lib.format.open_memmap("many.npy", "w+", np.uint8, (600_000, 28, 28))
    images[::2, 10:20] = 255
    images.flush()
    command = "train many.npy --scale 255 --updates 20 --out m.safetensors"
    code = (
        f"from boltzbook.cli import main; assert not main({command.split()});"
        "print(open('/proc/self/status').read())"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    Path("many.npy").unlink()
    assert int(re.search(r"VmHWM:\s*(\d+) kB", output)[1]) < 2e9 / 1024
