"""Files that hold arrays: .npy, .npz, .mat and idx. Headers are read first, and pickles never."""

import struct
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from boltzbook.data.readers.raw import Raw, check_size, open_bytes, option
from boltzbook.errors import BoltzbookError

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_npy(path: Path) -> Raw:
    with path.open("rb") as file:
        _check_array(*_npy_header(file))
    return Raw(np.load(path, mmap_mode="r", allow_pickle=False))


def read_npz(path: Path, key: str | None) -> Raw:
    with ZipFile(path) as archive:
        headers = {}
        for member in archive.namelist():
            with archive.open(member) as file:
                headers[member.removesuffix(".npy")] = _npy_header(file)
        key = _choose({name: shape for name, (shape, _) in headers.items()}, key)
        _check_array(*headers[key])
        with archive.open(f"{key}.npy") as file:
            return Raw(npy.read_array(file, allow_pickle=False))


def read_mat(path: Path, key: str | None) -> Raw:
    from scipy import io, sparse

    if io.matlab.matfile_version(str(path))[0] == 2:
        raise BoltzbookError("MATLAB 7.3 files are not read: save it again with save(..., '-v7')")
    headers = {name: (shape, kind) for name, shape, kind in io.whosmat(str(path))}
    key = _choose({name: shape for name, (shape, _) in headers.items()}, key)
    shape, kind = headers[key]
    if not kind.startswith(("double", "single", "logical", "sparse", "int", "uint")):
        raise BoltzbookError(f"{key!r} is a {kind}: save the numbers as a plain matrix")
    check_size(shape)
    values = io.loadmat(str(path), variable_names=[key], spmatrix=False)[key]
    return Raw(values.toarray() if sparse.issparse(values) else values)


def read_idx(path: Path) -> Raw | None:
    """MNIST's format. Its files have no fixed extension, so this gives None for anything else."""
    with open_bytes(path) as file:
        magic = file.read(4)
        if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _IDX_TYPES:
            return None
        shape = struct.unpack(f">{magic[3]}I", file.read(4 * magic[3]))
        check_size(shape)
        values = np.empty(shape, _IDX_TYPES[magic[2]])
        buffer, step = values.reshape(-1).view(np.uint8).data, 1 << 24  # gzip copies each step
        found = sum(file.readinto(buffer[at : at + step]) for at in range(0, len(buffer), step))
        if found != values.nbytes or file.read(1):
            raise BoltzbookError(f"its length does not fit the shape in its header, {shape}")
    return Raw(values, 255 if values.dtype == np.uint8 else None)


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    first_version = npy.read_magic(file) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(
        file
    )
    return shape, dtype


def _check_array(shape: tuple[int, ...], dtype: np.dtype) -> None:
    if dtype.kind not in "biuf":
        raise BoltzbookError(
            f"it holds {dtype} items, not plain numbers, and pickled objects are never loaded: "
            "save one numeric array, as in np.save(file, np.stack(images))"
        )
    check_size(shape)


def _choose(shapes: dict[str, tuple[int, ...]], key: str | None) -> str:
    """The name of the array to read."""
    if not shapes:
        raise BoltzbookError("it holds no arrays")
    if key is None and len(shapes) == 1:
        (key,) = shapes
    if key is None or key not in shapes:
        listing = ", ".join(f"{name!r} {shape}" for name, shape in shapes.items())
        largest = max(shapes, key=lambda name: np.prod(shapes[name], dtype=float))
        fault = "it holds several arrays" if key is None else f"it has no array {key!r}"
        raise BoltzbookError(f"{fault}: choose from {listing}, as in {option('key', largest)}")
    return key
