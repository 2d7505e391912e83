"""A result in brief: a tidy table, and a few lines of text."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import xarray as xr

from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold._support.text import ONE_LEARNER, counted, printable
from lawgold.results.cells import axes_of, is_prediction, mean_and_sem
from lawgold.results.description import experiment_of
from lawgold.results.order import need
from lawgold.results.selections import as_run, with_replicates

PSE_DECIMALS = 8  # beyond these, an unbiased learner's is rounding error


def summary_table(result: xr.Dataset) -> pd.DataFrame:
    """A row for each learner, and a column for each value of which a learner has just one."""
    result = with_replicates(result)
    need(result, "status")
    dims = (*axes_of(result), "replicate")
    names = [
        name
        for name, array in result.data_vars.items()
        if array.dims == dims and name != "origin" and not str(name).startswith("state_")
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


def estimate(array: xr.DataArray, form: str = ".4g", unit: str = "") -> str:
    """A value, or the mean and standard error of several, saying how many had none."""
    count = np.isfinite(array.values).sum()
    if count == 0:
        return "none"
    mean, sem = mean_and_sem(array.values.ravel())
    text = f"{mean:{form}}{unit}"
    if count > 1:
        text += f" ± {sem:.2g}{unit} (SEM)"
    return text if count == array.size else f"{text}, from {count} of {array.size}"


def aligned(rows: Iterable[tuple[str, str]]) -> str:
    """A line for each name and its text."""
    return printable("\n".join(f"{name:<10} {text}" for name, text in rows))


def run_summary(result: xr.Dataset, comparison: pd.DataFrame | None = None) -> str:
    """A run, or the prediction of one. `comparison` is what `lg.compare` makes of the run."""
    result = as_run(result)
    for name in "precision", "threshold", "status":
        need(result, name)
    learner, count = experiment_of(result).learner, result.sizes["replicate"]
    source = (
        "predicted by mean-field theory" if is_prediction(result) else counted(count, "replicate")
    )
    rows = [("learner", f"{learner.title}, {source}"), *_training(result)]
    rows.append(("precision", f"{estimate(result.precision)}, the {learner.precision_means}"))
    if (result.status != Status.NO_THRESHOLD).any():
        meaning = f"the {learner.scale.name} for 81.6% correct"
        rows.append(("threshold", f"{estimate(result.threshold)}, {meaning}"))
    if "pse" in result and result.pse.notnull().any():
        meaning = f"the signed {learner.scale.name} at which both choices are as likely"
        rows.append(("pse", f"{estimate(result.pse.round(PSE_DECIMALS) + 0, '.3g')}, {meaning}"))
    if count == 1 and not is_prediction(result):
        rows.append(("interval", ONE_LEARNER))
    if comparison is not None:
        row = comparison.iloc[0]
        miss = f" ({row.precision_error:+.1%})" if np.isfinite(row.precision_error) else ""
        text = f"predicts a mean precision of {row.predicted_precision:.4g}{miss}"
        rows.append(("theory", f"{text} and {1 - row.predicted_error_rate:.1%} correct"))
    if problems := status_counts(result.status):
        rows.append(("status", problems))
    return aligned(rows)


def _training(result: xr.Dataset) -> Iterator[tuple[str, str]]:
    """A row for each phase."""
    experiment = experiment_of(result)
    need(result, "phase_error_rate", "phase")
    if result.sizes["phase"] != len(experiment.stages):
        raise InputError("a summary needs every phase of the run.")
    for number, stage in enumerate(experiment.stages):
        phase = result.isel(phase=number)
        text = f"{counted(stage.trials, 'trial')}, {stage.schedule.kind}: "
        text += f"{estimate(100 * (1 - phase.phase_error_rate), '.1f', '%')} correct"
        if (target := stage.schedule.target) is not None:
            bounded = phase.phase_share_at_bound.values.mean()
            text += f" (target {target:.1%}; {bounded:.1%} of trials at a bound)"
        yield f"phase {number}" if experiment.phases else "training", text
