"""Folders of images, as drawing programs, cameras and labelling tools leave them."""

import struct

import numpy as np
import pytest
from PIL import Image

from boltzbook.data.readers import read_data, read_rows
from boltzbook.errors import BoltzbookError

MASKS = np.random.default_rng(0).random((3, 4, 6)) > 0.5
ROWS = MASKS.reshape(3, 24)


def grey(mask):
    return Image.fromarray(mask * np.uint8(255))


def palette(mask):
    image = Image.fromarray((~mask).astype(np.uint8))
    image.putpalette([255, 255, 255, 0, 0, 0])  # index 0 is white
    return image


def on_transparent(colour):
    def draw(mask):
        image = Image.new("RGB", mask.shape[::-1], colour)
        image.putalpha(grey(mask))
        return image

    return draw


def fill(folder, draw=grey, suffix=".png"):
    folder.mkdir(exist_ok=True)
    for n in (2, 0, 1):
        draw(MASKS[n]).save(folder / f"forme é {n}{suffix}")
    return folder


@pytest.mark.parametrize(
    ("draw", "suffix"),
    [
        *[(grey, suffix) for suffix in (".PNG", ".bmp", ".gif", ".Tif", ".pgm")],
        (Image.fromarray, ".png"),  # 1-bit
        (palette, ".png"),
        (lambda mask: Image.fromarray(mask.astype(np.uint8)), ".png"),  # a mask of 0 and 1
        (lambda mask: Image.fromarray(mask * np.uint16(65535)), ".png"),
        (lambda mask: Image.fromarray(mask * np.uint16(65535)), ".pgm"),
        (lambda mask: Image.fromarray(mask.astype(np.float32)), ".tiff"),
        (lambda mask: grey(mask).convert("RGB"), ".png"),
        (lambda mask: grey(mask).convert("RGBA"), ".png"),
        (lambda mask: grey(mask).convert("CMYK"), ".tiff"),
        (on_transparent("white"), ".png"),
        (on_transparent("black"), ".png"),
    ],
)
def test_every_kind_of_image_gives_the_same_rows_in_name_order(tmp_path, draw, suffix):
    rows = read_rows(fill(tmp_path / "mes formes", draw, suffix))
    assert np.array_equal(rows.x, ROWS)
    assert rows.shape == (4, 6)


def test_grey_levels_agree_across_bit_depths_in_one_folder(tmp_path):
    levels = np.array([[0, 51], [128, 255]], np.uint8)
    Image.fromarray(levels).save(tmp_path / "a.png")
    Image.fromarray(levels * np.uint16(257)).save(tmp_path / "b.png")
    see_through = np.dstack([levels | np.uint8(200) * (levels == 0), np.uint8(255) * (levels > 0)])
    Image.fromarray(see_through).save(tmp_path / "c.png")
    assert np.allclose(read_data(tmp_path), [levels.ravel() / 255] * 3)


def test_twelve_bits_in_a_sixteen_bit_file_are_not_read_as_black(tmp_path):
    fill(tmp_path, lambda mask: Image.fromarray(mask * np.uint16(4095)))
    with pytest.raises(BoltzbookError, match="--scale 4095"):
        read_data(tmp_path)
    assert np.array_equal(read_data(tmp_path, scale=4095), ROWS)


def test_clutter_is_skipped_but_a_file_that_may_be_an_image_is_not(tmp_path):
    fill(tmp_path)
    for name in (".DS_Store", "._forme.png", "Thumbs.db", "README", "labels.csv"):
        (tmp_path / name).write_bytes(b"\0\1")
    fill(tmp_path / ".ipynb_checkpoints")
    assert np.array_equal(read_data(tmp_path), ROWS)
    half = (tmp_path / "forme é 0.png").read_bytes()[:45]
    for name in ("photo.heic", "cut.png"):
        (tmp_path / name).write_bytes(half if name == "cut.png" else b"\0\1")
        with pytest.raises(BoltzbookError, match=f"'{name}' could not be read"):
            read_data(tmp_path)


def test_mixed_sizes_need_a_size(tmp_path):
    grey(MASKS[2].repeat(3, 0).repeat(2, 1)).save(fill(tmp_path) / "forme é 2.png")
    with pytest.raises(BoltzbookError, match=r"'forme é 2.png' is \(12, 12\).*--size"):
        read_data(tmp_path)
    assert np.array_equal(read_data(tmp_path, size=(4, 6)), ROWS)


def test_subfolders_are_read_only_on_request(tmp_path):
    with pytest.raises(BoltzbookError, match="no images"):
        read_data(tmp_path)
    fill(tmp_path / "train", lambda mask: grey(~mask))
    fill(tmp_path / "test")
    with pytest.raises(BoltzbookError, match=r"'test'.*--recursive"):
        read_data(tmp_path)
    assert np.array_equal(read_data(tmp_path, recursive=True), [*ROWS, *~ROWS])


def test_every_page_of_a_stack_is_read(tmp_path):
    first, *rest = map(grey, MASKS)
    first.save(tmp_path / "stack.tif", save_all=True, append_images=rest)
    assert np.array_equal(read_data(tmp_path / "stack.tif"), ROWS)


def test_a_photograph_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[274] = 6  # orientation: turn clockwise to view
    grey(np.rot90(~MASKS[0])).save(tmp_path / "photo.JPG", exif=exif, quality=100)
    assert np.array_equal(read_data(tmp_path, threshold=0.5, invert=True), ROWS[:1])


@pytest.mark.parametrize("side", [10_000, 60_000])
def test_a_header_past_the_limit_is_refused_unread(tmp_path, side):
    grey(MASKS[0]).save(path := tmp_path / "huge.bmp")
    path.write_bytes(
        path.read_bytes().replace(*(struct.pack("<2i", *s) for s in [(6, 4), [side] * 2]))
    )
    with pytest.raises(BoltzbookError, match="past the limit of 80,000,000 pixels"):
        read_data(tmp_path, size=32)
