"""Where images come from. Each source gives images and labels, and then any test set."""

import gzip
import math
import re
import zlib
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, is_zipfile

import numpy as np

from lawgold._support.errors import InputError
from lawgold.learners.mlp import arrays
from lawgold.learners.mlp.images import MNIST_SHAPE

MNIST_TRAINING = 60_000  # OpenML has the test images after these
GZIP_START = b"\x1f\x8b"
IDX_START = b"\x00\x00\x08"  # for unsigned bytes; the number of axes follows


class IdxFile(NamedTuple):
    name: str  # in MNIST
    pattern: str  # of the part that tells it from the others
    axes: int


IDX_FILES = (
    IdxFile("train-images-idx3-ubyte", "train.images", 3),
    IdxFile("train-labels-idx1-ubyte", "train.labels", 1),
    IdxFile("t10k-images-idx3-ubyte", "(t10k|test).images", 3),
    IdxFile("t10k-labels-idx1-ubyte", "(t10k|test).labels", 1),
)


def read(data: str | Path) -> list[np.ndarray]:
    if data == "digits":
        return _digits()
    if data == "mnist":
        return _mnist()
    if isinstance(data, str):
        return arrays.held(data)
    try:
        if data.suffix.lower() == ".npz":
            return _npz(data)
        if data.is_file():
            raise InputError(
                f"learner.data is {data}, but it should be an .npz file or a folder of IDX files."
            )
        return [_idx(_find(data, file), file.axes) for file in IDX_FILES]
    except OSError as error:
        raise InputError(f"cannot read {error.filename or data}: {error.strerror}.") from None


def _digits() -> list[np.ndarray]:
    from sklearn.datasets import load_digits

    digits = load_digits()
    return [digits.images, digits.target]


def _mnist() -> list[np.ndarray]:
    from sklearn.datasets import fetch_openml

    try:
        pixels, labels = fetch_openml(
            "mnist_784",
            version=1,
            return_X_y=True,
            as_frame=False,
            parser="pandas",
            read_csv_kwargs={"dtype": "uint8"},  # some releases of pandas fail without it
        )
    except (OSError, HTTPException, EOFError, ValueError) as error:
        raise InputError(
            f"cannot download MNIST from OpenML ({error}). Without a network, use "
            "learner.data=digits, or give the path of a folder of MNIST's IDX files, as in "
            "learner.data=./mnist."
        ) from None
    images, labels = pixels.astype(np.uint8).reshape(-1, *MNIST_SHAPE), labels.astype(int)
    parts = slice(MNIST_TRAINING), slice(MNIST_TRAINING, None)
    return [array[part] for part in parts for array in (images, labels)]


def _npz(path: Path) -> list[np.ndarray]:
    with path.open("rb") as file:
        if not is_zipfile(file):
            raise InputError(f"{path} is truncated, or is not an .npz file from numpy.savez.")
    try:
        with np.load(path, allow_pickle=False) as named:
            return [np.asarray(array) for array in arrays.in_order(named, str(path))]
    except InputError:
        raise
    except (ValueError, BadZipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} must hold intact arrays of numbers or text: {error}.") from None


def _find(folder: Path, file: IdxFile) -> Path:
    """A file under any of the names by which MNIST and its relatives are distributed."""
    pattern = re.compile(rf"(.*[-_])?{file.pattern}.idx\d.ubyte(\.gz)?", re.IGNORECASE)
    found = sorted(p for p in folder.iterdir() if p.is_file() and pattern.fullmatch(p.name))
    if not found:
        raise InputError(f"{folder} holds no file {file.name} or {file.name}.gz.")
    if len({path.name.lower().removesuffix(".gz").replace(".", "-") for path in found}) > 1:
        raise InputError(f"{folder} holds both {found[0].name} and {found[-1].name}. Keep one.")
    return found[0]


def _idx(path: Path, axes: int) -> np.ndarray:
    raw = path.read_bytes()
    try:
        # By content, because browsers unzip these files and leave their names.
        raw = gzip.decompress(raw) if raw.startswith(GZIP_START) else raw
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is truncated or damaged: {error}.") from None
    start = IDX_START + bytes([axes])
    header = len(start) + 4 * axes  # each axis's length takes four bytes
    if not raw.startswith(start) or len(raw) < header:
        raise InputError(f"{path} is not an IDX file of {'images' if axes == 3 else 'labels'}.")
    shape = np.frombuffer(raw, ">u4", count=axes, offset=len(start)).tolist()
    if (size := len(raw) - header) != (promised := math.prod(shape)):
        raise InputError(
            f"{path} is {'truncated' if size < promised else 'too long'}: its header promises "
            f"{promised:,} bytes of data, but it has {size:,}."
        )
    return np.frombuffer(raw, np.uint8, offset=header).reshape(shape)
