"""A finished scan as files, and what failed in it."""

import tomllib
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lawgold._support.errors import InputError
from lawgold._support.files import write_text
from lawgold.results.cells import axes_of, where

if TYPE_CHECKING:
    import xarray as xr

FIGURE_MODULES = "netCDF4", "lawgold.plot.scans", "matplotlib.backends.backend_agg"
MOST_LINES = 12


def write_scan(result: "xr.Dataset", folder: Path) -> None:
    """Write `result.nc`, `experiment.toml` and `summary.csv` into the scan's own folder.

    An earlier result with anything that this one lacks is kept, as `result-1.nc`.
    """
    from lawgold.results.export import csv_text
    from lawgold.results.files import load, save
    from lawgold.results.summaries import summary_table

    path, text = folder / "result.nc", result.attrs["experiment"]
    with suppress(InputError):  # there is none, or it is damaged
        if not _covers(result, load(path)):
            names = (folder / f"result-{number}.nc" for number in count(1))
            path.rename(next(name for name in names if not name.exists()))
    save(result, path, overwrite=True)
    write_text(folder / "summary.csv", csv_text(summary_table(result)))
    with suppress(OSError, ValueError):  # a file that says the same may have the user's comments
        if tomllib.loads((folder / "experiment.toml").read_text("utf-8")) == tomllib.loads(text):
            text = ""
    if text:
        write_text(folder / "experiment.toml", text)


def _covers(new: "xr.Dataset", old: "xr.Dataset") -> bool:
    """Whether a result has every learner and variable of an earlier one."""
    dims = old.precision.dims
    if set(old.data_vars) - {"failure"} - set(new.data_vars) or set(dims) - set(new.dims):
        return False
    return all(set(_steps(old, dim)) <= set(_steps(new, dim)) for dim in dims)


def _steps(result: "xr.Dataset", dim: Any) -> zip:
    tied = sorted(str(name) for name, labels in result.coords.items() if labels.dims == (dim,))
    return zip(*(result[name].values.tolist() for name in tied), strict=True)


def failures(result: "xr.Dataset") -> list[str]:
    """A line for each reason why learners failed, with one cell where it happened."""
    if "failure" not in result:
        return []
    reasons, lines = result.failure.values, []
    counts = Counter(reason for reason in reasons.flat if reason)
    for reason, number in counts.most_common(MOST_LINES):
        first = np.argwhere(reasons == reason)[0]
        cell = where(result, dict(zip(axes_of(result), first, strict=False)))
        lines.append(f"{number:,} of {reasons.size:,} learners failed, first at {cell}: {reason}")
    if len(counts) > MOST_LINES:
        lines.append(f"summary.csv has {len(counts) - MOST_LINES:,} more reasons.")
    return lines
