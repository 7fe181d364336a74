"""Time Boltzbook beside its peers and plain torch, and print the tables in Markdown."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import environment
from benchmarks.cases import SECTIONS, shortened

ROOT = Path(__file__).resolve().parents[1]
NAMES = ["weights", *SECTIONS, "start-up", "scale"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES, help="these sections")
    parser.add_argument("--match", default="", metavar="TEXT", help="cases with this in the title")
    parser.add_argument("--no-peers", action="store_true", help="install nothing")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--brief", action="store_true", help="only check that everything runs")
    parser.add_argument("--section", help=argparse.SUPPRESS)  # run this one, in this process
    options = parser.parse_args()
    if options.section:
        return section(options.section, options)
    began, python = time.monotonic(), Path(sys.executable)
    print("A BRIEF RUN: THESE ARE NOT TIMINGS" if options.brief else environment.describe())
    if not options.no_peers:
        python = environment.peers_python(ROOT / "runs" / "benchmarks" / "peers")
    for name in options.only:
        print(f"\n## {name}\n", flush=True)
        command = [str(python if name in SECTIONS else sys.executable), "-m", "benchmarks"]
        command += [*sys.argv[1:], "--section", name]
        if subprocess.run(
            command, cwd=ROOT, env=environment.with_threads(_threads(name))
        ).returncode:
            raise SystemExit(f"The section {name} failed.")
    print(f"\nIn all, {time.monotonic() - began:.0f} s.")


def section(name: str, options: argparse.Namespace) -> None:
    """Print one table. Times are milliseconds unless a column says otherwise."""
    if name in SECTIONS:
        environment.keep_to_cores(_threads(name))  # before any library counts them
    import pandas as pd

    from benchmarks import floors, processes, timing

    if name == "start-up":
        rows = list(processes.start_up(options.brief))
    elif name == "scale":
        rows = list(processes.scale(options.brief))
    else:
        cases = SECTIONS.get(name) or [case for group in SECTIONS.values() for case in group]
        cases = [shortened(c) if options.brief else c for c in cases if options.match in c.title]
        if name == "weights":
            rows = list(timing.trained(cases, options.brief))
        else:
            rows = list(
                timing.measure(cases, options.brief, not options.no_peers, options.cpu_time)
            )
    table = pd.DataFrame(rows).map(_cell)
    print(table.to_markdown(index=False, disable_numparse=True))
    if name == "targets":
        rates = (f"{rate / 1e9:.1f} billion {what}" for what, rate in floors.rates().items())
        print(f"\nRates a second behind the floors: {', '.join(rates)}.")


def _threads(name: str) -> int:
    return SECTIONS[name][0].threads if name in SECTIONS else 1


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return value
    return "" if value != value else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


if __name__ == "__main__":
    main()
