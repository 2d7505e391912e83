"""Datasets as netCDF-4 files that MATLAB, Octave and R read too, on any filesystem and thread."""

import os
import re
import tempfile
import threading
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import xarray as xr

from lawgold._support.errors import InputError

LOCK = threading.RLock()  # the netCDF library crashes if two threads are inside it
FILE_LOCKING = "HDF5_USE_FILE_LOCKING"
# In a path, netCDF takes a backslash for a separator, and refuses bytes that are not UTF-8.
MISREAD = re.compile(r"[\\\ud800-\udfff]")


def read(path: Path) -> xr.Dataset:
    """The whole of a file, in memory."""
    try:
        with _library(path) as name, xr.open_dataset(name, engine="netcdf4") as file:
            dataset = file.load()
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
        with (
            _library(path) as name,
            xr.backends.NetCDF4DataStore.open(name, "w", lock=False) as store,
        ):
            dataset.dump_to_store(store)
    except RuntimeError as error:  # how netCDF reports a full disk
        raise OSError(f"cannot write to {path.parent} ({error}). Is the disk full?") from None


@contextmanager
def _library(path: Path) -> Iterator[Path]:
    """Have the netCDF library to ourselves, and give a name by which it can open `path`."""
    with LOCK:
        _load_library()
        path = path.absolute()
        if not MISREAD.search(path.as_posix()):
            yield path
            return
        with tempfile.TemporaryDirectory() as folder:
            link = Path(folder, "link.nc")
            link.symlink_to(path)
            yield link


def _load_library() -> None:
    """Load it without HDF5's file locks, which fail on many clusters' disks.

    Our files never change in place, and so need none. HDF5 reads the setting as it loads.
    """
    if FILE_LOCKING in os.environ:
        return
    os.environ[FILE_LOCKING] = "FALSE"
    try:
        import_module("netCDF4")
    finally:
        del os.environ[FILE_LOCKING]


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
