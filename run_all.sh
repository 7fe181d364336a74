#!/usr/bin/env bash
# ./run_all.sh [--profile quick|reduced|paper] [...]   run the pipeline: `boltzbook run`
# ./run_all.sh test [...]                              run the tests and check the notebooks: pytest
# ./run_all.sh lab [...]                               open the first notebook in JupyterLab
#
# Each first sets up .venv, unless the active environment has the package. Needs Python 3.14+.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd -P)
venv=$root/.venv

# Does this Python have the package, other than from another checkout, and what the command needs?
has_package() {
    "$1" - "$root" "$2" >/dev/null 2>&1 <<'PYTHON'
import sys
from importlib.util import find_spec
from pathlib import Path

from boltzbook.files import BOOK

is_ours = BOOK == Path(sys.argv[1]) or not (BOOK / "pyproject.toml").exists()
sys.exit(not (is_ours and find_spec(sys.argv[2])))
PYTHON
}

is_recent() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null
}

create_venv() {
    # 3.14 first: the pinned torch has no build for a later Python.
    for candidate in python3.14 python3 python python3.15; do
        if is_recent "$candidate"; then
            "$candidate" -m venv "$venv"
            return
        fi
    done
    echo "run_all.sh: Python 3.14 or later is needed, and none is on the PATH." >&2
    exit 1
}

set_up() {
    wanted="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"
    # Start afresh after an interrupted first set-up, or if its Python is too old or has gone.
    if [ -e "$venv/.unfinished" ] || ! is_recent "$python"; then
        rm -rf "$venv"
        mkdir "$venv"
        touch "$venv/.unfinished"
    elif [ "$(cat "$venv/.installed" 2>/dev/null)" = "$wanted" ]; then
        return
    fi
    echo "Setting up $venv. The first time, this takes a few minutes."
    "$python" -m pip --version >/dev/null 2>&1 || create_venv
    # From inside the folder, since pip would misread a path with brackets or spaces.
    (cd "$root" && "$python" -m pip install --quiet --disable-pip-version-check \
        --constraint constraints.txt --editable '.[dev]')
    printf '%s\n' "$wanted" >"$venv/.installed"
    rm -f "$venv/.unfinished"
}

case "${1:-}" in
    test) module=nbval ;;
    lab) module=jupyterlab ;;
    *) module=snakemake ;;
esac

if has_package python "$module"; then
    python=python
elif has_package python3 "$module"; then
    python=python3
else
    python=$venv/bin/python
    set_up
    export PATH="$venv/bin:$PATH"
fi

case "$module" in
    nbval)
        shift
        cd "$root"
        exec "$python" -m pytest "$@"
        ;;
    jupyterlab)
        shift
        exec "$python" -m jupyterlab --ServerApp.root_dir="$root" \
            "$root/notebooks/00_start_here.ipynb" "$@"
        ;;
    *) exec "$python" -m boltzbook run "$@" ;;
esac
