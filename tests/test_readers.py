"""Array files, and the options that all formats share."""

import gzip
import io
import struct
import zipfile

import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.io import savemat

from boltzbook.data.readers import read_data, read_rows
from boltzbook.errors import BoltzbookError

GREY = np.random.default_rng(0).integers(0, 256, (12, 4, 6), np.uint8)
BINARY = GREY > 127
ROWS = BINARY.reshape(12, 24)


def idx(array, shape=None):
    shape = shape or array.shape
    return struct.pack(f">4B{len(shape)}I", 0, 0, 8, len(shape), *shape) + array.tobytes()


def npy_claiming(shape):
    file = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue() + bytes(100)


@pytest.fixture
def npy(tmp_path):
    def save(array):
        np.save(tmp_path / "mes données.npy", array)
        return tmp_path / "mes données.npy"

    return save


@pytest.mark.parametrize("dtype", [bool, "u1", "i8", ">i2", "f2", "f4", ">f8"])
@pytest.mark.parametrize("shape", [(12, 24), (12, 4, 6), (12, 1, 4, 6), (12, 4, 6, 1)])
@pytest.mark.parametrize("order", "CF")
def test_every_dtype_and_layout_gives_the_same_compact_rows(npy, dtype, shape, order):
    rows = read_rows(npy(BINARY.reshape(shape).astype(dtype, order=order)))
    assert rows.x.dtype == torch.bool
    assert np.array_equal(rows.x, ROWS)
    assert rows.shape == (None if len(shape) == 2 else (4, 6))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("x.NPY", lambda file: np.save(file, BINARY)),
        ("x.npz", lambda file: np.savez_compressed(file, BINARY)),
        ("x.mat", lambda file: savemat(file, {"x": BINARY}, do_compression=True)),
        ("x.MAT", lambda file: savemat(file, {"x": ROWS * 1.0}, format="4")),
        ("x.mat", lambda file: savemat(file, {"x": sparse.csc_array(ROWS * 1.0)})),
        ("images-idx3-ubyte", lambda file: file.write(idx(BINARY * np.uint8(255)))),
        ("images.idx3-ubyte.GZ", lambda file: file.write(gzip.compress(idx(BINARY)))),
    ],
)
def test_every_format_gives_the_same_rows_and_half_a_file_is_an_error(tmp_path, name, write):
    path = tmp_path / name
    with path.open("wb") as file:
        write(file)
    x = read_data(path)
    assert x.dtype == torch.float32
    assert np.array_equal(x, ROWS)
    for length in (path.stat().st_size * 3 // 4, 5, 0):
        path.write_bytes(path.read_bytes()[:length])
        with pytest.raises(BoltzbookError, match=name):
            read_data(path)


def test_idx_knows_its_scale_and_an_array_must_be_told(tmp_path, npy):
    (tmp_path / "x.idx").write_bytes(idx(GREY))
    expected = read_data(tmp_path / "x.idx")
    assert np.allclose(expected, GREY.reshape(12, 24) / 255)
    with pytest.raises(BoltzbookError, match=r"from 0 to 255.*--scale 255.*--threshold 127\.5"):
        read_data(npy(GREY))
    assert torch.equal(read_data(npy(GREY), scale=255), expected)
    assert torch.equal(read_data(npy(GREY), scale=255, invert=True), 1 - expected)
    assert np.array_equal(read_data(npy(GREY), threshold=127.5), ROWS)
    assert np.array_equal(read_data(npy(GREY), scale=255, threshold=0.5, invert=True), ~ROWS)


def test_spins_are_refused_with_a_threshold_that_mends_them(npy):
    with pytest.raises(BoltzbookError, match=r"from -1 to 1.*--threshold 0"):
        read_data(npy(2 * ROWS - 1))
    assert np.array_equal(read_data(npy(2 * ROWS - 1), threshold=0), ROWS)


def test_grey_values_far_down_a_file_are_not_rounded(npy, monkeypatch):
    monkeypatch.setattr("boltzbook.data.readers.values._BLOCK", 48)
    x = ROWS.astype(np.float32)
    x[-1, -1] = 0.25
    assert np.array_equal(read_data(npy(x)), x)


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (np.where(np.arange(12)[:, None] == 7, np.nan, ROWS), {}, "row 7 .* NaN"),
        (np.arange(10), {}, r"shape \(10,\), not rows"),
        (np.zeros((0, 4)), {}, "not rows"),
        (np.zeros((5, 8, 8, 3)), {}, "colour"),
        (np.array([["a", "b"]]), {}, "not plain numbers"),
        (GREY, {"threshold": 0.5}, "--threshold 127.5"),
        (GREY, {"scale": 255, "threshold": 127}, "all the same"),
        (GREY, {"scale": 16}, "must lie from 0 to 16"),
        (GREY, {"scale": 0}, "positive"),
        (BINARY, {"threshold": float("nan")}, "all the same"),
        (BINARY, {"size": 0}, "size must be"),
        (BINARY, {"size": 30_000}, "limit"),
        (BINARY, {"axis": 3}, "no axis 3"),
        (BINARY, {"drop_columns": 0}, "no columns"),
        (ROWS, {"drop_columns": 24}, "no column 24"),
        (ROWS, {"size": 5}, "24 values"),
    ],
)
def test_bad_input_names_its_cause(npy, array, options, message):
    with pytest.raises(BoltzbookError, match=message):
        read_data(npy(array), **options)


def test_size_resizes_images_and_shapes_flat_rows(npy):
    assert np.array_equal(read_data(npy(BINARY.repeat(2, 1).repeat(3, 2)), size=(4, 6)), ROWS)
    assert read_rows(npy(ROWS), size=(4, 6)).shape == (4, 6)
    assert read_data(npy([[1, 0, 0, 0]]), size=1).item() == 0.25


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_several_arrays_need_a_key(tmp_path, suffix):
    path, arrays = tmp_path / f"x{suffix}", {"labels": np.arange(12), "images": ROWS}
    savemat(path, arrays) if suffix == ".mat" else np.savez(path, **arrays)
    with pytest.raises(BoltzbookError, match=r"several arrays.*'labels'.*--key images"):
        read_data(path)
    with pytest.raises(BoltzbookError, match="no array 'x'"):
        read_data(path, key="x")
    assert np.array_equal(read_data(path, key="images"), ROWS)


def test_images_stacked_on_the_last_axis_need_saying_so(tmp_path):
    square = BINARY[:6, :, :4]
    savemat(tmp_path / "x.mat", {"x": square.transpose(1, 2, 0)})
    with pytest.raises(BoltzbookError, match="--axis -1"):
        read_data(tmp_path / "x.mat")
    assert np.array_equal(read_data(tmp_path / "x.mat", axis=-1), square.reshape(6, 16))


def test_a_label_column_in_an_array_is_asked_about(npy):
    path = npy(np.column_stack([ROWS, np.arange(12) % 4]))
    with pytest.raises(BoltzbookError, match="--drop-columns 24"):
        read_data(path)
    assert np.array_equal(read_data(path, drop_columns=-1), ROWS)


class Witness:
    """Makes a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize(("name", "save"), [("x.npy", np.save), ("x.npz", np.savez)])
def test_nothing_is_unpickled(tmp_path, name, save):
    save(tmp_path / name, np.array([[Witness(tmp_path / "unpickled")]]))
    with pytest.raises(BoltzbookError, match="pickled"):
        read_data(tmp_path / name)
    assert not (tmp_path / "unpickled").exists()


def test_a_header_past_the_limit_is_refused_unread(tmp_path):
    shape = (1_000_000_000, 784)
    (tmp_path / "x.npy").write_bytes(npy_claiming(shape))
    (tmp_path / "x.idx").write_bytes(idx(GREY, shape))
    with zipfile.ZipFile(tmp_path / "x.npz", "w") as archive:
        archive.writestr("x.npy", npy_claiming(shape))
    savemat(file := io.BytesIO(), {"x": ROWS * 1.0})
    sizes = [struct.pack("=2i", *size) for size in (ROWS.shape, shape)]
    (tmp_path / "x.mat").write_bytes(file.getvalue().replace(*sizes))
    for path in tmp_path.iterdir():
        with pytest.raises(BoltzbookError, match="past the limit of 2,000,000,000 values"):
            read_data(path)


def test_other_files_are_named_for_what_they_are(tmp_path):
    savemat(tmp_path / "struct.mat", {"s": {"x": ROWS}})
    (tmp_path / "new.mat").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    (tmp_path / "x.xlsx").write_bytes(b"PK\3\4")
    causes = {"struct.mat": "is a struct", "new.mat": "-v7", "x.xlsx": "known format"}
    for name, cause in {**causes, "absent.npy": "no such file"}.items():
        with pytest.raises(BoltzbookError, match=cause):
            read_data(tmp_path / name)
