"""The wheel carries the whole book. `.ci/run` also runs the quick profile from one."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from boltzbook.workflow.jobs import files_in

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
def test_the_wheel_works_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    for path in files_in(ROOT / "lib"):
        assert (site / path.relative_to(ROOT / "lib")).exists()
    for path in files_in(ROOT / "notebooks") + files_in(ROOT / "data") + files_in(ROOT / "docs"):
        assert (site / "boltzbook" / "book" / path.relative_to(ROOT)).exists()

    def boltzbook(*arguments):
        command = [sys.executable, "-m", "boltzbook", *arguments]
        env = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert "installed wheel" in boltzbook("publish", "--run-dir", "nowhere").stderr
    assert "00_start_here" in boltzbook("run", "--dry-run").stdout
    assert boltzbook("copy-notebooks", "mine").returncode == 0
    assert (tmp_path / "mine" / "notebooks" / "00_start_here.ipynb").exists()
