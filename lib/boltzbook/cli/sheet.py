"""Samples as a captioned PNG, drawn with Pillow so that the command needs no plotting library."""

import io
import math
import textwrap
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from PIL.PngImagePlugin import PngInfo

from boltzbook.errors import BoltzbookError
from boltzbook.files import write_atomically

_SOFTWARE = "boltzbook sample"
_WIDTH, _MARGIN, _LINE = 900, 12, 22  # pixels


def require_free(path: Path) -> None:
    """A sheet may replace an earlier sheet, and nothing else."""
    if path.suffix.lower() != ".png":
        raise BoltzbookError(f"--out must name a .png file, not {path}")
    if path.exists() and path.stat().st_size and not _is_sheet(path):
        raise BoltzbookError(f"{path} exists and is not a sheet of samples: choose another file")


def write_sheet(path: Path, rows: np.ndarray, shape: tuple[int, ...] | None, caption: str) -> None:
    """Draw (N, D) values from 0 to 1 as a grid of images, or as N lines if they are not images."""
    side = math.isqrt(rows.shape[1])
    if shape and math.prod(shape[2:]) == 1 and len(shape) > 1:
        pixels = _grid(rows.reshape(-1, *shape[:2]))
    elif side * side == rows.shape[1]:
        pixels = _grid(rows.reshape(-1, side, side))
        caption += f" Rows are drawn as {side}x{side} images."
    else:
        pixels = rows
        caption += " Each line is one sample."
    picture = Image.fromarray(np.round(255 * pixels).astype(np.uint8))
    zoom = max(1, _WIDTH // max(picture.size))
    picture = ImageOps.scale(picture, zoom, Image.Resampling.NEAREST)

    width = max(picture.width, _WIDTH * 2 // 3)
    lines = textwrap.wrap(caption, width // 8)
    top = picture.height + 2 * _MARGIN
    sheet = Image.new("L", (width + 2 * _MARGIN, top + _LINE * len(lines) + _MARGIN), "white")
    sheet.paste(picture, ((sheet.width - picture.width) // 2, _MARGIN))
    for n, line in enumerate(lines):
        font = ImageFont.load_default(15)
        ImageDraw.Draw(sheet).text((_MARGIN, top + n * _LINE), line, "black", font)
    info = PngInfo()
    info.add_text("Software", _SOFTWARE)
    info.add_text("Description", caption)
    sheet.save(file := io.BytesIO(), "PNG", pnginfo=info)
    write_atomically(path, file.getvalue())


def _grid(images: np.ndarray) -> np.ndarray:
    """Images in reading order, with a grey line between them."""
    columns = math.ceil(math.sqrt(len(images)))
    framed = np.pad(images, [(0, 0), (0, 1), (0, 1)], constant_values=0.5)
    framed = np.pad(framed, [(0, -len(images) % columns), (0, 0), (0, 0)], constant_values=1)
    return np.vstack([np.hstack(row) for row in framed.reshape(-1, columns, *framed.shape[1:])])[
        :-1, :-1
    ]


def _is_sheet(path: Path) -> bool:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return image.info.get("Software") == _SOFTWARE
    except (OSError, Image.DecompressionBombError):
        return False
