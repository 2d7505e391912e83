"""Datasets as netCDF-4 files that MATLAB, Octave and R read too, on any filesystem and thread."""

import os
import re
import threading
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import xarray as xr

from lawgold._support.errors import InputError

if TYPE_CHECKING:
    from netCDF4 import Dataset

LOCK = threading.RLock()  # the netCDF library crashes if two threads are inside it
FILE_LOCKING = "HDF5_USE_FILE_LOCKING"
# In a path, netCDF takes a backslash for a separator, and refuses bytes that are not UTF-8. On
# Windows it may fail on any letter beyond ASCII. Such a file passes through memory.
MISREAD = re.compile(r"[^ -~]" if os.name == "nt" else r"[\\\ud800-\udfff]")


def read(path: Path) -> xr.Dataset:
    """The whole of a file, in memory."""
    try:
        with _opened(path, "r") as store:
            dataset = xr.open_dataset(store).load()
            dataset.set_close(None)
    except (OSError, RuntimeError, AttributeError, ValueError) as error:
        _check_readable(path)
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path} is damaged, or is not a result file ({reason}).") from None
    for key, variable in list(dataset.variables.items()):
        if _is_text(variable):
            dataset[key] = variable.dims, variable.values.astype(str), variable.attrs
    return dataset


def write(dataset: xr.Dataset, path: Path) -> None:
    """Write text as arrays of UTF-8 characters, since Octave cannot read netCDF's strings."""
    dataset = dataset.copy()
    dataset.attrs = _with_bytes(dataset.attrs)
    for variable in dataset.variables.values():
        variable.attrs = _with_bytes(variable.attrs)
        if _is_text(variable):
            variable.encoding = {"dtype": "S1"}
    try:
        # As `to_netcdf`, which would spend half a second importing Dask to ask it for a lock.
        with _opened(path, "w") as store:
            dataset.dump_to_store(store)
    except RuntimeError as error:  # how netCDF reports a full disk
        raise OSError(f"cannot write to {path.parent} ({error}). Is the disk full?") from None


@contextmanager
def _opened(path: Path, mode: Literal["r", "w"]) -> Iterator[xr.backends.NetCDF4DataStore]:
    """A file, with the netCDF library to ourselves."""
    with LOCK:
        in_memory = MISREAD.search(path.absolute().as_posix())
        if in_memory:
            file = _library()("memory", mode, memory=path.read_bytes() if mode == "r" else 0)
        else:
            file = _library()(path.absolute(), mode)
        try:
            yield xr.backends.NetCDF4DataStore(file, mode=mode, lock=False)
        finally:
            contents = file.close()
        if in_memory and mode == "w":
            path.write_bytes(contents)


@cache
def _library() -> type["Dataset"]:
    """Its class of files, loaded without HDF5's file locks, which fail on many clusters' disks.

    Our files never change in place, and so need none. HDF5 reads the setting as it loads.
    """
    chosen = FILE_LOCKING in os.environ
    os.environ.setdefault(FILE_LOCKING, "FALSE")
    try:
        from netCDF4 import Dataset
    finally:
        if not chosen:
            del os.environ[FILE_LOCKING]
    return Dataset


def _check_readable(path: Path) -> None:
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from None


def _is_text(variable: xr.Variable) -> bool:
    if variable.dtype.kind == "O":
        return all(isinstance(value, str) for value in variable.values.flat)
    return variable.dtype.kind == "U"


def _with_bytes(attributes: Mapping[Hashable, object]) -> dict[Hashable, object]:
    return {
        name: value.encode(errors="backslashreplace") if isinstance(value, str) else value
        for name, value in attributes.items()
    }
