"""One way only: from a notebook's py:percent source to a clean, executed .ipynb."""

import hashlib
import json
import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from papermill.exceptions import PapermillExecutionError

from boltzbook.errors import BoltzbookError
from boltzbook.files import BOOK, write_atomically

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
WIDGET_NOTE = "This is a widget: run the notebook in JupyterLab to use it."
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"},
}


class NotebookError(BoltzbookError):
    """A cell raised an exception, or the notebook lacks a parameter that it was given."""


class _Kernels(AsyncKernelManager):
    """Starts this very Python on one thread, on socket files: parallel kernels race for ports."""

    def __init__(self, **options: Any) -> None:
        self._sockets = tempfile.TemporaryDirectory(prefix="boltzbook-")
        super().__init__(
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            transport="ipc",
            ip=f"{self._sockets.name}/kernel",
            **options,
        )

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        env = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
        env.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
        env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
        # Or a kernel logs an error if the interrupt that precedes its shutdown finds it idle.
        quiet = "--IPKernelApp.log_level=CRITICAL"
        options["extra_arguments"] = [*options.get("extra_arguments", []), quiet]
        await super().start_kernel(env=env, **options)


def read_source(source: Path) -> NotebookNode:
    """The unexecuted notebook that a .py file describes."""
    return clean(jupytext.read(source, fmt="py:percent"))


def execute(source: Path, parameters: dict[str, Any], draft: Path) -> NotebookNode:
    """Run `source` in its own folder. `draft` follows its progress, and stays if it fails."""
    notebook = read_source(source)
    # papermill itself would only warn, and run with the default.
    declared = "\n".join(
        cell.source for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])
    )
    if unknown := parameters.keys() - set(re.findall(r"^(\w+) *[:=]", declared, re.MULTILINE)):
        raise NotebookError(f"no cell tagged `parameters` sets {', '.join(sorted(unknown))}")
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        executed = papermill.execute_notebook(
            notebook,
            str(draft.absolute()).replace("{", "{{").replace("}", "}}"),  # a format string to it
            parameters,
            cwd=source.parent,
            kernel_manager_class=_Kernels,
            progress_bar=False,
            request_save_on_cell_execute=False,
            start_timeout=300,
        )
    except PapermillExecutionError as error:
        raise NotebookError(f"cell {error.exec_count}: {error.ename}: {error.evalue}") from error
    draft.unlink()
    return clean(executed)


def clean(notebook: NotebookNode) -> NotebookNode:
    """Drop what differs between two executions: timings, random ids, versions, widget state."""
    notebook.metadata = nbformat.from_dict(METADATA)
    notebook.nbformat_minor = 5
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        seen[cell.source] += 1
        cell.id = hashlib.sha256(f"{seen[cell.source]}{cell.source}".encode()).hexdigest()[:8]
        tags = cell.metadata.get("tags", [])
        cell.metadata = nbformat.from_dict({"tags": tags} if tags else {})
        if cell.cell_type == "code":
            cell.outputs = _clean_outputs(cell.outputs, compared="nbval-ignore-output" not in tags)
    return notebook


def _clean_outputs(outputs: list[NotebookNode], compared: bool) -> list[NotebookNode]:
    kept: list[NotebookNode] = []
    for output in outputs:
        if output.output_type == "stream" and kept and kept[-1].get("name") == output.name:
            kept[-1].text += output.text  # where the kernel flushed is a matter of timing
            continue
        if output.get("data", {}).pop(WIDGET_VIEW, None):
            is_progress_bar = "%|" in output.data.get("text/plain", "")
            output.metadata["widget"] = "progress" if is_progress_bar else "controls"
            if not compared:
                if is_progress_bar:
                    continue
                output.data = {"text/plain": WIDGET_NOTE}
        kept.append(output)
    return kept


def write(notebook: NotebookNode, path: Path) -> None:
    write_atomically(path, (nbformat.writes(notebook) + "\n").encode())


def refresh(source: Path) -> Path:
    """Rewrite the .ipynb beside `source`: executed, unless it is a job notebook."""
    if source.parent.name == "jobs":
        notebook = read_source(source)
    else:
        with tempfile.TemporaryDirectory() as folder:
            try:
                notebook = execute(source, {}, Path(folder, "draft.ipynb"))
            except NotebookError as error:
                raise NotebookError(f"{source} failed: {error}") from error
        _refuse_local_paths(notebook, source)
    write(notebook, source.with_suffix(".ipynb"))
    return source.with_suffix(".ipynb")


def _refuse_local_paths(notebook: NotebookNode, source: Path) -> None:
    folders = {str(BOOK), sys.prefix, str(Path.home()), tempfile.gettempdir()} - {"/"}
    local = re.compile("|".join(rf"(?<![\w+/]){re.escape(folder)}/\S*" for folder in folders))
    for cell in notebook.cells:
        text = json.dumps(cell.get("outputs", []), ensure_ascii=False).replace("\\n", " ")
        if found := local.search(text):
            raise NotebookError(
                f"{source}: cell {cell.execution_count} shows a path of this machine "
                f"({found[0][:80]}). Print the file's name alone, or mend the warning's cause."
            )
