"""What the commands print. This loads the heavy libraries, so they import it last."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import lawgold as lg
from lawgold._support.errors import InputError
from lawgold.experiment.grid import Grid
from lawgold.results.cells import axes_of, mean_and_sem, target_axis
from lawgold.results.summaries import aligned, run_summary, status_counts, summary_table

MOST_ROWS = 60
MOST_OPTIMA = 12
# Where a predicted run's optimum is sought. Nearer to chance, the choice bias is too large.
TARGETS = {"schedule.target_accuracy": "0.6:0.025:0.975"}


def print_row(name: str, text: str) -> None:
    print(aligned([(name, text)]))


def print_files(folder: Path, names: Iterable[str]) -> None:
    print_row("files", f"{folder}: {', '.join(names)}")


def scan_summary(result: xr.Dataset) -> str:
    """The means of a small grid, the statuses that call for care, and the optimum."""
    dims, replicates = axes_of(result), result.sizes["replicate"]
    rows = [
        ("cells", " × ".join(f"{result.sizes[dim]:,} {dim}" for dim in dims)),
        ("replicates", f"{replicates:,}"),
        ("precision", result.precision.attrs["definition"]),
    ]
    if problems := status_counts(result.status):
        rows.append(("status", problems))
    text = aligned(rows + _optima(result, MOST_OPTIMA))
    return (
        f"{_means(result)}\n\n{text}" if result.precision.size <= MOST_ROWS * replicates else text
    )


def prediction_summary(result: xr.Dataset, grid: Grid) -> str:
    """The predicted values, the best error rate, and whatever the theory does not cover."""
    lines, curves = [], result
    if not grid.axes:
        lines.append(run_summary(result))
        with suppress(InputError):  # a schedule without a target has no optimum
            curves = lg.predict(grid.base.replace({"record.checkpoints": 0}), TARGETS)
    elif len(grid.cells) <= MOST_ROWS:
        table = summary_table(result).rename(columns={"training_error_rate": "error_rate"})
        shown = table[[*grid.coordinates, "error_rate", "precision", "threshold"]]
        lines += [shown.to_string(index=False, float_format="{:.4g}".format, na_rep="-"), ""]
    rows = _optima(curves, MOST_ROWS)
    if reason := result.attrs.get("not_predicted"):
        rows.append(("left out", reason))
    return "\n".join(lines + aligned(rows).splitlines())


def agreement(comparison: pd.DataFrame | None, why_not: str) -> str:
    """How near a scan's prediction came, from what `outputs.write_comparison` gives."""
    if comparison is None:
        return f"No prediction. {why_not}"
    errors, line = comparison.precision_error.dropna(), ""
    if errors.size:
        line = f"Predicted precision is off by {errors.min():+.1%} to {errors.max():+.1%}. "
    return f"{line}{why_not}".strip()


def _optima(result: xr.Dataset, most: int) -> list[tuple[str, str]]:
    if not (dim := target_axis(result)):
        return []
    curves = result.precision.size // (result.sizes["replicate"] * result.sizes[dim])
    if curves > most:
        return [("optimum", f"lg.optimum gives one for each of {curves:,} curves.")]
    return [("optimum", line) for line in str(lg.optimum(result)).splitlines()]


def _means(result: xr.Dataset) -> str:
    table = result.precision.isel(replicate=0, drop=True).to_dataframe().reset_index()
    table = table.drop(columns="precision").map(lambda v: f"{v:g}" if isinstance(v, float) else v)
    table["error_rate"] = mean_and_sem(result.training_error_rate.values)[0].ravel()
    table["precision"], table["sem"] = (a.ravel() for a in mean_and_sem(result.precision.values))
    if not (known := np.isfinite(result.precision.values)).all():
        table["with_precision"] = known.sum(-1).ravel()
    return table.to_string(index=False, float_format="{:#.4g}".format, na_rep="-")
