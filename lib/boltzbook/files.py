"""Where the book's own files are, and how to write a file without ever leaving half of it."""

import os
from pathlib import Path
from uuid import uuid4

_PACKAGE = Path(__file__).resolve().parent

#: The folder that holds `notebooks/` and `data/`: inside an installed wheel, or the checkout.
BOOK = _PACKAGE / "book" if (_PACKAGE / "book").is_dir() else _PACKAGE.parents[1]


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Give `path` this content; after a crash or a full disk it has its old content, whole."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
