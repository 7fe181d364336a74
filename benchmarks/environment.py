"""Where the timing runs: the peers' own environment, with a fixed number of threads and cores."""

import os
import platform
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import version
from pathlib import Path

PINS = Path(__file__).with_name("peers.txt")


def peers_python(folder: Path) -> Path:
    """The Python of an environment that adds the peers to this one's packages, and so its torch."""
    python, installed = folder / "bin" / "python", folder / PINS.name
    if not installed.exists() or installed.read_text() != PINS.read_text():
        venv.create(folder, clear=True, symlinks=True)
        install = ["install", "--quiet", "--no-deps", "--ignore-requires-python", "-r", PINS]
        if subprocess.run([sys.executable, "-m", "pip", "--python", python, *install]).returncode:
            raise SystemExit("The peers could not be installed; --no-peers runs without them.")
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
        ours = sysconfig.get_path("purelib")
        (packages / "boltzbook.pth").write_text(f"import site; site.addsitedir({ours!r})\n")
        installed.write_text(PINS.read_text())
    return python


def with_threads(threads: int) -> dict[str, str]:
    """Environment variables for this many threads, leaving OpenBLAS to pick its own kernels."""
    dropped = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    kept = {name: value for name, value in os.environ.items() if name not in dropped}
    counts = {f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "MKL", "OPENBLAS")}
    return kept | counts | {"JAX_PLATFORMS": "cpu"}


def keep_to_cores(threads: int) -> None:
    """Confine this process, since JAX has no setting for its number of threads. Linux only."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])


def describe() -> str:
    """The processor, its load and the versions that matter."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    packages = ", ".join(f"{name} {version(name)}" for name in ("torch", "numpy", "scikit-learn"))
    return (
        f"{names[0] if names else platform.machine()}, {os.cpu_count()} cores, load "
        f"{os.getloadavg()[0]:.2f}; Python {platform.python_version()}, {packages}"
    )
