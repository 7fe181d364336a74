"""Image files and folders of them, as grey values."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from boltzbook.data.readers.raw import MAX_IMAGE_PIXELS, Raw, check_size, option
from boltzbook.errors import BoltzbookError

SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"}
SUFFIXES |= {".pbm", ".pgm", ".ppm", ".pnm"}
_FORMATS = ["PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "PPM"]

# What lies beside images and is surely not one. Any other file must open, so that none is lost.
_NOTES = {".txt", ".md", ".rst", ".csv", ".tsv", ".xlsx", ".json", ".xml", ".yaml", ".yml", ".log"}
_NOTES |= {".html", ".py", ".ipynb", ".db", ".ini", ".safetensors", ".lock"}
_NOTE_NAMES = {"readme", "license", "licence", "__macosx", "icon\r"}


def read_images(path: Path, size: tuple[int, int] | None, recursive: bool) -> Raw:
    """All frames of a file, or of a folder's files in name order, as (N, height, width)."""
    files = list(_image_files(path, recursive)) if path.is_dir() else [path]
    if not files:
        raise BoltzbookError("the folder holds no images")
    frames: list[Raw] = []
    for index, file in enumerate(files):
        name = repr(str(file.relative_to(path)) if path.is_dir() else file.name)
        for values, white in _frames(file, name):
            values = resize(values, size) if size else values
            if frames and values.shape != frames[0].values.shape:
                raise BoltzbookError(
                    f"the images differ in size: {files[0].name!r} is {frames[0].values.shape} "
                    f"and {name} is {values.shape}, as (height, width). "
                    f"Resize them all with {option('size', 32)}"
                )
            check_size((len(frames) + len(files) - index, *values.shape))
            frames.append(Raw(values, white))
    if len({frame.white for frame in frames}) > 1:  # mixed bit depths
        frames = [Raw(values.astype(np.float32) / (white or 1)) for values, white in frames]
    return Raw(np.stack([frame.values for frame in frames]), frames[0].white)


def resize(values: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Stretch one image to (height, width); each new pixel is the mean of the area it covers."""
    if values.shape == size:
        return values
    image = Image.fromarray(values.astype(np.float32))
    return np.asarray(image.resize(size[::-1], Image.Resampling.BOX))


def _image_files(folder: Path, recursive: bool) -> Iterator[Path]:
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name[0] == "." or path.name.lower() in _NOTE_NAMES:
            continue
        if not path.is_dir():
            if path.suffix.lower() not in _NOTES:
                yield path
        elif recursive:
            yield from _image_files(path, recursive)
        elif any(_image_files(path, recursive=True)):
            raise BoltzbookError(
                f"it has a subfolder, {path.name!r}, which could hold one class or a test set: "
                f"name one folder, or read them all with {option('recursive', True)}"
            )


def _frames(file: Path, name: str) -> Iterator[Raw]:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(file, formats=_FORMATS)
        with image:
            # The further frames of a camera's JPEG (MPO) are previews.
            for frame in [image] if image.format == "MPO" else ImageSequence.Iterator(image):
                if frame.width * frame.height > MAX_IMAGE_PIXELS:
                    raise Image.DecompressionBombError
                yield _grey(ImageOps.exif_transpose(frame), image.format)
    except Image.DecompressionBombError:
        raise BoltzbookError(f"{name} is past the limit of {MAX_IMAGE_PIXELS:,} pixels") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow raises all three for bad files
        raise BoltzbookError(
            f"{name} could not be read as an image ({error}): move it away, or save it as a PNG"
        ) from error


def _grey(image: Image.Image, file_format: str | None) -> Raw:
    if image.mode.startswith(("I", "F")):  # converting these would clip them at 255
        sixteen_bits = image.mode.startswith("I;16") or (image.mode, file_format) == ("I", "PPM")
        return Raw(np.asarray(image), 65535 if sixteen_bits else None)
    if not image.has_transparency_data:
        return Raw(np.asarray(image.convert("L")), 255)
    grey, alpha = map(np.asarray, image.convert("RGBA").convert("LA").split())
    if alpha.min() == 255:
        return Raw(grey, 255)
    # Transparent is background. A shape in one flat colour, black too, is drawn by alpha alone.
    flat = len(np.unique(grey[alpha > 0])) <= 1
    return Raw(alpha if flat else np.round(grey * (alpha / 255)).astype(np.uint8), 255)
