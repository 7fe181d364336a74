"""`boltzbook run` on a real job notebook, killed at random moments of its training.

BOLTZBOOK_TEST_KILLS sets how many times; the default is 3.
"""

import os
import random
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
import torch

import boltzbook as bb
from boltzbook.results import read_results

KILLS = int(os.environ.get("BOLTZBOOK_TEST_KILLS", 3))
UPDATES = 300 + 100 * KILLS
PROFILE = f"""
hu:
  - dataset: mnist5k
    sample_steps: 5
    models:
      tiny:
        kind: drbn
        hidden: [20, 10]
        training: {{updates: {UPDATES}, batch_size: 20, rate: 5e-2, save_every: 0}}
"""


def saved_updates(folder):
    paths = folder.glob("checkpoints/*/training.safetensors")
    return sum(bb.load(path).history[-1]["updates"] for path in paths)


@pytest.mark.slow
def test_a_killed_pipeline_ends_with_the_weights_and_rows_of_an_undisturbed_one(tmp_path):
    (tmp_path / "tiny.yaml").write_text(PROFILE)
    command = [sys.executable, "-m", "boltzbook", "run", "--profile", tmp_path / "tiny.yaml"]
    command += ["--only", "hu-*", "--run-dir"]
    killed, calm, moments = tmp_path / "killed", tmp_path / "calm", random.Random(0)
    for _ in range(KILLS):
        before = saved_updates(killed)
        target = before + moments.randint(1, 20)
        with subprocess.Popen([*command, killed]) as process:
            try:
                while (now := saved_updates(killed)) < target:
                    assert process.poll() is None and now >= before  # it never starts again
                    time.sleep(0.1)
            finally:
                process.kill()
        assert process.returncode == -signal.SIGKILL and saved_updates(killed) < UPDATES
    for folder in (killed, calm):
        subprocess.run([*command, folder], check=True)

    models = [bb.load(*folder.glob("tasks/*/model.safetensors")) for folder in (killed, calm)]
    torch.testing.assert_close(*(model.parameters() for model in models), rtol=0, atol=0)
    rows = [read_results(folder).drop(columns=["seconds", "commit"]) for folder in (killed, calm)]
    assert len(rows[0]) == 3
    pd.testing.assert_frame_equal(*rows)
