"""A result in brief: a tidy table, and a few lines of text."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from lawgold._support.status import Status
from lawgold.results.files import experiment_of


def summary_table(result: xr.Dataset) -> pd.DataFrame:
    """A row for each learner, and a column for each value of which a learner has just one."""
    dims = result.precision.dims
    names = [
        name
        for name, array in result.data_vars.items()
        if array.dims == dims and not str(name).startswith("state_")
    ]
    table = result[names].to_dataframe(dims).reset_index()
    table["status"] = table["status"].map({status.value: status.label for status in Status})
    return table


def status_counts(status: xr.DataArray) -> str:
    """The statuses that call for care, such as "2 of 50 all correct"; empty if there are none."""
    values, counts = np.unique(status, return_counts=True)
    return ", ".join(
        f"{count:,} of {status.size:,} {Status(value).label}"
        for value, count in zip(values, counts, strict=True)
        if value not in (Status.OK, Status.NO_THRESHOLD)
    )


def estimate(array: xr.DataArray) -> str:
    """A value, or the mean and standard error of several, saying how many had none."""
    values = array.values[np.isfinite(array.values)]
    if values.size == 0:
        return "none"
    text = f"{values.mean():.4g}"
    if values.size > 1:
        text += f" ± {values.std(ddof=1) / np.sqrt(values.size):.2g} (SEM)"
    return text if values.size == array.size else f"{text}, from {values.size} of {array.size}"


def aligned(rows: Iterable[tuple[str, str]]) -> str:
    """A line for each name and its text."""
    return "\n".join(f"{name:<10} {text}" for name, text in rows)


def run_summary(result: xr.Dataset, comparison: pd.DataFrame | None = None) -> str:
    """A run, or the prediction of one. `comparison` is what `lg.compare` makes of the run."""
    experiment = experiment_of(result)
    learner, count = experiment.learner, result.sizes["replicate"]
    rows = [("learner", f"{learner.title}, {count:,} replicate{'s' * (count > 1)}")]
    if result.attrs["kind"] == "prediction":
        rows = [("learner", f"{learner.title}, predicted by mean-field theory")]
    for number, stage in enumerate(experiment.stages):
        phase = result.isel(phase=number)
        text = f"{stage.trials:,} trial{'s' * (stage.trials > 1)}, {stage.schedule.kind}: "
        text += f"{1 - phase.phase_error_rate.values.mean():.1%} correct"
        if (target := stage.schedule.target) is not None:
            bounded = phase.phase_share_at_bound.values.mean()
            text += f" (target {target:.1%}; {bounded:.1%} of trials at a bound)"
        rows.append((f"phase {number}" if experiment.phases else "training", text))
    rows.append(("precision", f"{estimate(result.precision)}, the {learner.precision_means}"))
    if (result.status != Status.NO_THRESHOLD).any():
        meaning = f"the {learner.scale.name} for 81.6% correct"
        rows.append(("threshold", f"{estimate(result.threshold)}, {meaning}"))
    if comparison is not None:
        row = comparison.iloc[0]
        miss = f" ({row.precision_error:+.1%})" if np.isfinite(row.precision_error) else ""
        text = f"predicts a mean precision of {row.predicted_precision:.4g}{miss}"
        rows.append(("theory", f"{text} and {1 - row.predicted_error_rate:.1%} correct"))
    if problems := status_counts(result.status):
        rows.append(("status", problems))
    return aligned(rows)
