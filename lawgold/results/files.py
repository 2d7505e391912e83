"""Loading and saving results."""

from pathlib import Path

import xarray as xr

from lawgold._support.errors import InputError
from lawgold._support.files import atomic, check_exists, check_writable, expanded
from lawgold.results import netcdf
from lawgold.results.description import FORMAT_VERSION


def load(path: str | Path) -> xr.Dataset:
    """Read a saved result. No handle stays open.

    Args:
        path: A `.nc` file, or a folder that holds `result.nc`.

    Returns:
        The whole result, in memory.
    """
    path = expanded(path)
    if path.is_dir():
        path /= "result.nc"
    check_exists(path)
    result = netcdf.read(path)
    if "format_version" not in result.attrs:
        raise InputError(f"{path} is not a lawgold result.")
    if (found := result.attrs["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {found}, but this lawgold reads up to "
            f"{FORMAT_VERSION}. Upgrade lawgold."
        )
    return result


def save(result: xr.Dataset, path: str | Path, overwrite: bool = False) -> Path:
    """Write a result to a netCDF file, which appears whole or not at all.

    Args:
        result: What `run`, `scan`, `predict` or an analysis returned.
        path: A name that ends in `.nc`, or a folder for `result.nc`.
        overwrite: Whether to replace a different result.

    Returns:
        The file's path.
    """
    if not isinstance(result, xr.Dataset) or "format_version" not in result.attrs:
        raise InputError("this is not a lawgold result. Save other data with its own to_netcdf.")
    path = expanded(path)
    if path.suffix.lower() != ".nc" or path.is_dir():
        path /= "result.nc"
    check_writable(path.parent)
    with netcdf.LOCK:  # so that of two threads with one path, the second sees the first's file
        if path.exists() and not overwrite:
            saved = load(path)
            same_experiment = saved.attrs.get("fingerprint") == result.attrs.get("fingerprint")
            if same_experiment and saved.equals(result):
                return path
            raise InputError(f"{path} holds a different result. Replace it with overwrite=True.")
        with atomic(path) as partial:
            netcdf.write(result, partial)
    return path
