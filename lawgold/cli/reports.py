"""What the commands print. This loads the heavy libraries, so they import it last."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

import lawgold as lg
from lawgold._support.errors import InputError
from lawgold._support.text import ONE_LEARNER, printable
from lawgold.experiment.grid import Grid
from lawgold.results.bias import is_biased
from lawgold.results.cells import (
    axes_of,
    by_replicate,
    label,
    mean_and_sem,
    mixed_axes,
    target_axis,
)
from lawgold.results.conditions import tested, unpooled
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
    result = tested(result)
    dims, replicates = axes_of(result), result.sizes["replicate"]
    rows = [
        ("cells", " × ".join(f"{result.sizes[dim]:,} {dim}" for dim in dims)),
        ("replicates", f"{replicates:,}"),
        ("precision", result.precision.attrs["definition"]),
    ]
    if replicates == 1:
        rows.append(("interval", ONE_LEARNER))
    if problems := status_counts(result.status):
        rows.append(("status", problems))
    text = aligned(rows + _optima(result, MOST_OPTIMA))
    if result.precision.size > MOST_ROWS * replicates:
        return text
    return f"{_means(result)}\n\n{text}"


def prediction_summary(result: xr.Dataset, grid: Grid) -> str:
    """The predicted values, the best error rate, and whatever the theory does not cover."""
    lines, curves = [], result
    if not grid.axes:
        lines.append(run_summary(result))
        if not grid.base.condition_names:  # each of which has a target of its own
            with suppress(InputError):  # a schedule without a target has no optimum
                curves = lg.predict(grid.base.replace({"record.checkpoints": 0}), TARGETS)
    elif len(grid.cells) <= MOST_ROWS:
        table = summary_table(result).rename(columns={"training_error_rate": "error_rate"})
        shown = table.filter(
            [*grid.coordinates, "condition", "error_rate", "precision", "threshold"]
        )
        text = shown.to_string(index=False, float_format="{:.4g}".format, na_rep="-")
        lines += [printable(text), ""]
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
        line = f"Predicted precision is off by {errors.min():+.1%} to {errors.max():+.1%}"
        noise = (comparison.precision_sem / comparison.precision).abs().max()
        line += f", from means whose SEM is up to {noise:.1%}. " if np.isfinite(noise) else ". "
    return f"{line}{why_not}".strip()


def _optima(result: xr.Dataset, most: int) -> list[tuple[str, str]]:
    dims = axes_of(result)
    dim = dims[0] if len(dims) == 1 else target_axis(result)
    if dim is None or dim in mixed_axes(result):
        return []
    curves = result.precision.size // (result.sizes["replicate"] * result.sizes[dim])
    if curves > most:
        return [("optimum", f"lg.optimum gives one for each of {curves:,} curves.")]
    return [("optimum", line) for line in str(lg.optimum(result)).splitlines()]


def _means(result: xr.Dataset) -> str:
    table = result.precision.isel(replicate=0, drop=True).to_dataframe().reset_index()
    table = table.drop(columns="precision").map(label)
    dims = [str(dim) for dim in result.precision.dims if dim != "replicate"]
    shown = {"error_rate": unpooled(result).training_error_rate, "precision": result.precision}
    if is_biased(result) and "pse" in result:
        shown["pse"] = result.pse
    for name, array in shown.items():
        means = mean_and_sem(by_replicate(array, *dims))
        table[name], table[f"{name}_sem"] = (values.ravel() for values in means)
    if not (known := np.isfinite(by_replicate(result.precision, *dims))).all():
        table["with_precision"] = known.sum(-1).ravel()
    return table.to_string(index=False, float_format="{:#.4g}".format, na_rep="-")
