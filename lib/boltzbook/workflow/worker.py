"""What Snakemake starts for each job: `python -m boltzbook.workflow.worker JOB_FOLDER`.

It carries out the folder's `order.json` and leaves one of three marks: `done`, `error` (the
notebook is at fault, so another try is pointless) or neither (it was killed, and may resume).
"""

import json
import sys
from pathlib import Path

from filelock import FileLock

from boltzbook.files import write_atomically


def work(folder: Path) -> int:
    if (folder / "error").exists():
        return 1
    from boltzbook.workflow import notebooks

    order = json.loads((folder / "order.json").read_bytes())
    target = Path(order["notebook"])
    (folder / "started").touch()
    try:
        executed = notebooks.execute(Path(order["source"]), order["parameters"], target)
        if missing := [path for path in order["results"] if not Path(path).exists()]:
            raise notebooks.NotebookError(f"it ended without writing {missing[0]}")
    except notebooks.NotebookError as error:
        write_atomically(folder / "error", str(error).encode())
        return 1
    notebooks.write(executed, target)
    write_atomically(folder / "done", order["key"].encode())
    return 0


if __name__ == "__main__":
    # On a cluster, the same job of a killed run may still be going.
    with FileLock(Path(sys.argv[1], "lock")):
        sys.exit(work(Path(sys.argv[1])))
