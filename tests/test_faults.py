"""Real kills, interrupts, failed writes and bad files: no good checkpoint is ever lost.

BOLTZBOOK_TEST_KILLS sets how many times each training run is killed; the default is 3.
"""

import itertools
import json
import os
import random
import signal
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

import boltzbook as bb
from boltzbook.training.optimiser import Optimiser

resource = pytest.importorskip("resource", reason="needs Unix signals and limits")

FIXTURES = Path(__file__).parent / "fixtures"
KILLS = int(os.environ.get("BOLTZBOOK_TEST_KILLS", 3))
ROWS = np.random.default_rng(0).random((300, 64)) < 0.3
PATIENCE = 300  # seconds, only so that a hang ends


def updates_in(path):
    return bb.load(path).history[-1]["updates"] if path.exists() else 0


def same_parameters(a, b):
    return all(torch.equal(p, b.parameters()[name]) for name, p in a.parameters().items())


class Training:
    """One `boltzbook train` command, which saves after every update and so is often mid-write."""

    def __init__(self, folder):
        self.data, self.out, self.processes = folder / "x.npy", folder / "m.safetensors", []
        np.save(self.data, ROWS)

    def start(self, updates, model="dbm", save_every=0, largest_file=None):
        def prepare():
            if largest_file:
                resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

        hidden = ["32"] if model == "rbm" else ["32", "16"]
        command = [sys.executable, "-B", "-m", "boltzbook", "train", self.data, "--out", self.out]
        command += ["--model", model, "--hidden", *hidden, f"--updates={updates}"]
        command += [f"--save-every={save_every}"]
        process = subprocess.Popen(
            command,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=prepare,
        )
        self.processes.append(process)
        return process

    def finish(self, process):
        """Its exit status, and its error message, which is never more than a line."""
        errors = process.communicate(timeout=PATIENCE)[1]
        assert len(errors.splitlines()) <= 1, errors
        return process.returncode, errors

    def wait_for(self, process, updates):
        deadline = time.monotonic() + PATIENCE
        while updates_in(self.out) < updates:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.005)

    def assert_ends_as_if_undisturbed(self, updates, model="dbm"):
        assert self.finish(self.start(updates, model, save_every=30)) == (0, "")
        resumed = bb.load(self.out)
        self.out.unlink()
        assert self.finish(self.start(updates, model, save_every=30)) == (0, "")
        assert same_parameters(resumed, bb.load(self.out))


@pytest.fixture
def training(tmp_path):
    training = Training(tmp_path)
    yield training
    for process in training.processes:
        process.kill()
        process.communicate()


@pytest.mark.slow
@pytest.mark.parametrize("model", ["rbm", "dbm", "drbn"])
def test_a_run_killed_at_random_moments_ends_with_the_same_weights(training, model):
    moments, updates = random.Random(model), 500 + 100 * KILLS
    for _ in range(KILLS):
        target = updates_in(training.out) + moments.randint(1, 20)
        process = training.start(updates, model)
        training.wait_for(process, target)
        time.sleep(moments.uniform(0, 0.02))
        process.kill()
        assert training.finish(process) == (-signal.SIGKILL, "")
        assert target <= updates_in(training.out) < updates
    training.assert_ends_as_if_undisturbed(updates, model)


@pytest.mark.slow
def test_ctrl_c_is_one_line_and_the_run_can_go_on(training):
    process = training.start(600)
    training.wait_for(process, 5)
    process.send_signal(signal.SIGINT)
    status, message = training.finish(process)
    assert status == 130 and "interrupted" in message
    assert 5 <= updates_in(training.out) < 600
    training.assert_ends_as_if_undisturbed(600)


def test_a_checkpoint_that_is_replaced_while_it_is_read_comes_back_whole(tmp_path):
    path, models = tmp_path / "m.safetensors", [bb.RBM(64, 32, seed=seed) for seed in (0, 1)]
    models[1].history = [{"stage": "one with a longer header"}]
    files = [tmp_path / "0", tmp_path / "1"]
    for model, file in zip(models, files, strict=True):
        bb.save(model, file)
    os.link(files[1], path)
    replace = (
        "import itertools, os\n"
        "print(flush=True)\n"
        "for name in itertools.cycle('01'):\n"
        "    os.link(name, 'draft')\n"
        "    os.replace('draft', 'm.safetensors')"
    )
    command = [sys.executable, "-c", replace]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            seen, deadline = [], time.monotonic() + PATIENCE
            while len(seen) < 500 or len(set(seen)) < 2:
                assert writer.poll() is None and time.monotonic() < deadline
                model = bb.load(path)
                seen.append(len(model.history))
                assert same_parameters(model, models[seen[-1]])
        finally:
            writer.kill()


@pytest.fixture
def press_ctrl_c(monkeypatch):
    """Sends this process SIGINT in the middle of an update: after sampling, before the step."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)

    def press(update, times=1):
        step, count = Optimiser.step, itertools.count(1)

        def interrupted_step(*arguments):
            for _ in range(times if next(count) == update else 0):
                signal.raise_signal(signal.SIGINT)
            step(*arguments)

        monkeypatch.setattr(Optimiser, "step", interrupted_step)

    yield press
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.parametrize("kind", [bb.DBM, bb.DRBN, bb.DBN])
@pytest.mark.parametrize(("times", "saved"), [(1, 7), (2, 0)])
def test_ctrl_c_loses_no_update_unless_pressed_twice(tmp_path, press_ctrl_c, kind, times, saved):
    path, expected = tmp_path / "m.safetensors", bb.fit(kind([64, 8, 4]), ROWS, updates=20)
    press_ctrl_c(7, times)
    with pytest.raises(KeyboardInterrupt):
        bb.fit(model := kind([64, 8, 4]), ROWS, updates=20, checkpoint=path)
    assert sum(map(updates_in, tmp_path.glob("*.safetensors"))) == saved
    model = model if saved else kind([64, 8, 4])
    for _ in range(2):  # as a notebook's cell is run again, and then once too often
        bb.fit(model, ROWS, updates=20, checkpoint=path)
        assert same_parameters(model, expected) and same_parameters(bb.load(path), expected)
        assert len(model.history) == len(bb.load(path).history) == len(expected.history)


def test_training_works_off_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        model = pool.submit(bb.fit, bb.RBM(64, 4), ROWS, updates=3).result()
    assert model.history[-1]["updates"] == 3


def test_a_stack_trained_level_by_level_replaces_no_other_model(tmp_path):
    path = tmp_path / "m.safetensors"
    stack = bb.fit(bb.DBN([64, 8, 4]), ROWS, updates=2, checkpoint=path)

    def assert_refused(model):
        before = path.read_bytes()
        with pytest.raises(bb.BoltzbookError, match="did not train"):
            bb.fit(model, ROWS, updates=2, checkpoint=path)
        assert path.read_bytes() == before

    assert_refused(bb.DBN([64, 8]))
    assert_refused(bb.DBN([64, 8, 4, 2]))
    bb.save(bb.fit(stack, ROWS, updates=3), path)
    assert_refused(bb.DBN([64, 8, 4]))


@pytest.mark.slow
def test_a_write_that_fails_half_way_leaves_the_last_checkpoint(training):
    bb.fit(bb.DBM([64, 32, 16]), ROWS, updates=40, stop_after=20, checkpoint=training.out)
    before = training.out.read_bytes()
    status, message = training.finish(training.start(40, largest_file=len(before) // 2))
    assert status == 1 and str(training.out) in message
    assert training.out.read_bytes() == before
    assert not list(training.out.parent.glob("*.part"))
    training.assert_ends_as_if_undisturbed(40)


@pytest.mark.slow
def test_a_second_run_on_the_same_file_is_turned_away(training):
    first = training.start(600)
    training.wait_for(first, 1)
    first.send_signal(signal.SIGSTOP)  # so that it is surely still there
    status, message = training.finish(training.start(600))
    assert status == 1 and "another run is writing" in message
    first.send_signal(signal.SIGCONT)
    assert training.finish(first) == (0, "")
    assert same_parameters(bb.load(training.out), bb.fit(bb.DBM([64, 32, 16]), ROWS, updates=600))


def bad_checkpoints(folder):
    """Files that must not load, each with words that its error should have."""
    good = FIXTURES / "format1-dbm.safetensors"
    content, tensors = good.read_bytes(), load_file(good)
    with safe_open(good, "pt") as file:
        metadata = file.metadata()

    def claiming(shape):
        entry = {"dtype": "F32", "shape": shape, "data_offsets": [0, 4 * shape[0] * shape[1]]}
        header = json.dumps({"__metadata__": metadata, "weights.0": entry}).encode()
        return struct.pack("<Q", len(header)) + header + bytes(24)

    raw = {
        "empty": b"",
        "cut-in-header": content[:40],
        "cut-in-tensors": content[:-5],
        "page": b"<!DOCTYPE html><html>Not found</html>",
        "huge-header": struct.pack("<Q", 1 << 60) + content[8:],
        "huge-tensor": claiming([100_000, 100_000]),
    }
    for name, data in raw.items():
        (folder / name).write_bytes(data)
    torch.save(tensors, folder / "pickle")
    causes = dict.fromkeys([*raw, "pickle"], "not a checkpoint")

    def saved(name, cause, new_tensors=(), **new_metadata):
        save_file(tensors | dict(new_tensors), folder / name, metadata | new_metadata)
        causes[name] = cause

    saved("foreign", "not a Boltzbook checkpoint", format="pt")
    saved("newer", "upgrade", format="2")
    saved("unknown-kind", "damaged", kind="gan")
    saved("large-architecture", "damaged", architecture="[[30000], 30000, 30000]")
    saved("huge-architecture", "damaged", architecture="[[1000000000], 1000000000, 2]")
    saved("huge-shape", "damaged", shape="[100000, 100000]")
    saved("odd-history", "damaged", history="[3]")
    saved("half-a-record", "damaged", history='[{"settings": {}}]')
    saved("short-bias", "damaged", {"biases.0": torch.zeros(2)})
    saved("nan", "NaN", {"biases.0": torch.full((3,), torch.nan)})
    return {folder / name: cause for name, cause in causes.items()}


def test_a_bad_checkpoint_is_neither_loaded_nor_trained_over(tmp_path):
    for path, cause in bad_checkpoints(tmp_path).items():
        before = path.read_bytes()
        with pytest.raises(bb.BoltzbookError, match=f"{path.name}.*{cause}"):
            bb.load(path)
        with pytest.raises(bb.BoltzbookError, match=cause):
            bb.fit(bb.DBM([3, 2, 2]), ROWS[:, :3], updates=1, checkpoint=path)
        assert path.read_bytes() == before


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_files_that_lie_about_their_size_are_refused_under_a_memory_cap(tmp_path):
    commands = {
        f"sample {path.name} --out s.png": c for path, c in bad_checkpoints(tmp_path).items()
    }
    for n_rows, cause in [(4_000_000_000, "past the limit"), (2_000_000, "more memory")]:
        (tmp_path / f"{n_rows}.idx").write_bytes(struct.pack(">4B3I", 0, 0, 8, 3, n_rows, 28, 28))
        commands[f"train {n_rows}.idx --out m.safetensors"] = cause
    code = f"""
import re, resource, torch
from boltzbook.cli import main
cap = 1024 * int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1]) + 500_000_000
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
assert all(main(command.split()) == 1 for command in {list(commands)})
"""
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    for line, cause in zip(result.stderr.splitlines(), commands.values(), strict=True):
        assert cause in line


def test_the_format_1_dbm_still_opens_with_its_known_values():
    model = bb.load(FIXTURES / "format1-dbm.safetensors")
    assert (repr(model), model.shape) == ("DBM(3-2-2)", (1, 3))
    assert bb.log_partition(model).value == pytest.approx(11.088460, abs=1e-6)
    assert bb.log_likelihood(model, [[1, 0, 1]]).value == pytest.approx(-0.686151, abs=1e-6)


def test_the_format_1_convolutional_drbn_still_means_what_its_tensors_say():
    path = FIXTURES / "format1-drbn.safetensors"
    model, stored = bb.load(path), load_file(path)
    assert (repr(model), model.history[-1]["updates"]) == ("DRBN(16-2x2x2-3)", 10)
    image = torch.arange(16.0).view(4, 4) / 15
    patches = image.unfold(0, 2, 2).unfold(1, 2, 2).reshape(4, 4)
    first = (patches @ stored["weights.0"] + stored["hidden_biases.0"]).sigmoid().view(1, 8)
    second = (first @ stored["weights.1"] + stored["hidden_biases.1"]).sigmoid()
    torch.testing.assert_close(bb.features(model, image[None]), [first, second])
