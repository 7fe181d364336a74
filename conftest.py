"""How pytest runs the committed notebooks through nbval."""

import os
import signal

import pytest

# Job notebooks need their parameters, and a notebook's .py is its source, not a test module.
collect_ignore_glob = ["notebooks/jobs", "notebooks/*.py"]

# As when the notebooks were executed. A backend chosen in the shell would hide their figures.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
os.environ.update(BOLTZBOOK_OFFLINE="1")
os.environ.pop("MPLBACKEND", None)
if data := os.environ.get("BOLTZBOOK_DATA"):  # notebooks run in their own folders
    os.environ["BOLTZBOOK_DATA"] = os.path.abspath(os.path.expanduser(data))
# A run in the background ignores Ctrl-C, and so would every process that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure(config):
    config.option.nbval_sanitize_with = str(config.rootpath / "tests" / "nbval_sanitize.cfg")


def pytest_collection_finish(session: pytest.Session):
    if any(item.path.suffix == ".ipynb" for item in session.items):
        # On a new machine, the first notebook would otherwise print that it builds the font cache.
        import matplotlib.font_manager  # noqa: F401
