"""A finished scan as files, and as a few lines of text."""

import tomllib
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lawgold.analysis.cells import axes_of, mean_and_sem, target_axis, theory_for, where
from lawgold.analysis.optimum import optimum
from lawgold.errors import InputError
from lawgold.files import write_text

if TYPE_CHECKING:
    import xarray as xr

FIGURE_MODULES = "netCDF4", "lawgold.plot.scans", "matplotlib.backends.backend_agg"
MOST_ROWS = 60
MOST_LINES = 12


def write_scan(result: "xr.Dataset", folder: Path) -> None:
    """Write `result.nc`, `experiment.toml` and `summary.csv` into the scan's own folder.

    An earlier result with anything that this one lacks is kept, as `result-1.nc`.
    """
    from lawgold.export import csv_text
    from lawgold.results import load, save
    from lawgold.summaries import summary_table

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


def write_comparison(result: "xr.Dataset", folder: Path) -> tuple[list[str], str]:
    """Write `comparison.csv` if the theory applies. Gives the file's name, and a line about it."""
    from lawgold.export import csv_text

    prediction, why_not = theory_for(result)
    if prediction is None:
        (folder / "comparison.csv").unlink(missing_ok=True)  # it would be of an earlier grid
        return [], f"No prediction. {why_not}"
    from lawgold.meanfield import compare

    table = compare(result, prediction)
    write_text(folder / "comparison.csv", csv_text(table))
    errors, line = table.precision_error.dropna(), ""
    if errors.size:
        line = f"Predicted precision is off by {errors.min():+.1%} to {errors.max():+.1%}. "
    return ["comparison.csv"], f"{line}{why_not}".strip()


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


def scan_summary(result: "xr.Dataset") -> str:
    """The means of a small grid, the statuses that call for care, and the optimum."""
    from lawgold.summaries import status_counts

    dims, replicates = axes_of(result), result.sizes["replicate"]
    cells = result.precision.size // replicates
    rows = [
        ("cells", f"{' × '.join(f'{result.sizes[dim]:,} {dim}' for dim in dims)}"),
        ("replicates", f"{replicates:,}"),
        ("precision", result.precision.attrs["definition"]),
    ]
    if problems := status_counts(result.status):
        rows.append(("status", problems))
    if (dim := target_axis(result)) and cells <= MOST_LINES * result.sizes[dim]:
        rows += [("optimum", line) for line in str(optimum(result)).splitlines()]
    elif dim:
        rows.append(("optimum", f"lg.optimum gives one for each of {cells // result.sizes[dim]:,}"))
    text = "\n".join(f"{name:<10} {value}" for name, value in rows)
    return f"{_means(result)}\n\n{text}" if cells <= MOST_ROWS else text


def _means(result: "xr.Dataset") -> str:
    table = result.precision.isel(replicate=0, drop=True).to_dataframe().reset_index()
    table = table.drop(columns="precision").map(lambda v: f"{v:g}" if isinstance(v, float) else v)
    table["error_rate"] = mean_and_sem(result.training_error_rate.values)[0].ravel()
    table["precision"], table["sem"] = (a.ravel() for a in mean_and_sem(result.precision.values))
    if not (known := np.isfinite(result.precision.values)).all():
        table["with_precision"] = known.sum(-1).ravel()
    return table.to_string(index=False, float_format="{:#.4g}".format, na_rep="-")
