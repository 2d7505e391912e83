"""A result in brief: a tidy table, and a few lines of text."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import xarray as xr

from lawgold._support.errors import InputError
from lawgold._support.status import Status, threshold_accuracy
from lawgold._support.text import ONE_LEARNER, counted, printable
from lawgold._support.variables import BY_CONDITION
from lawgold.experiment.stages import Stage, Track
from lawgold.results.cells import is_prediction, learner_values, mean_and_sem
from lawgold.results.conditions import MOST_SHOWN, each_condition, names_in, track_in, unpooled
from lawgold.results.description import experiment_of
from lawgold.results.order import need
from lawgold.results.selections import as_run, with_replicates

PSE_DECIMALS = 8  # beyond these, an unbiased learner's is rounding error


def summary_table(result: xr.Dataset) -> pd.DataFrame:
    """A row for each learner in each condition, and a column for each value that it has one of."""
    result = unpooled(with_replicates(result))
    for name in "precision", "status":
        need(result, name)
    names = [
        name
        for name in learner_values(result)
        if name != "origin" and not name.startswith("state_") and not name.endswith(BY_CONDITION)
    ]
    table = result[names].to_dataframe(result.precision.dims).reset_index()
    table["status"] = table["status"].map({status.value: status.label for status in Status})
    return table


def status_counts(status: xr.DataArray) -> str:
    """The statuses that call for care, such as "2 of 50 all correct"; empty if there are none."""
    tested = status.values[status.values != Status.NOT_TESTED]
    values, counts = np.unique(tested, return_counts=True)
    return ", ".join(
        f"{count:,} of {tested.size:,} {Status(value).label}"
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
    experiment, count = experiment_of(result), result.sizes["replicate"]
    learner, choices = experiment.learner, experiment.choices
    source = (
        "predicted by mean-field theory" if is_prediction(result) else counted(count, "replicate")
    )
    rows = [("learner", f"{experiment_of(result).title}, {source}")]
    if choices > 2:
        rows.append(("choices", f"{choices}, so chance is {1 / choices:.1%}"))
    rows += _training(result)
    parts, level = each_condition(result, MOST_SHOWN), learner.scale.name
    rows += _measure(parts, "precision", f"the {learner.precision_means}")
    if not result.status.isin([Status.NO_THRESHOLD, Status.NOT_TESTED]).all():
        accuracy = threshold_accuracy(choices)
        rows += _measure(parts, "threshold", f"the {level} for {accuracy:.1%} correct")
    if "pse" in result and result.pse.notnull().any():
        rows += _measure(parts, "pse", f"the signed {level} at which both choices are as likely")
    if (left_out := len(names_in(result)) - MOST_SHOWN) > 0:
        rows.append(("left out", f"{counted(left_out, 'more condition')}; see summary.csv"))
    if count == 1 and not is_prediction(result):
        rows.append(("interval", ONE_LEARNER))
    if comparison is not None:
        rows += _theory(comparison, list(parts))
    if problems := status_counts(result.status):
        rows.append(("status", problems))
    return aligned(rows)


def _measure(parts: dict[str, xr.Dataset], name: str, meaning: str) -> Iterator[tuple[str, str]]:
    """A row for one of the test's variables, and one below it for each condition."""

    def value(part: xr.Dataset) -> str:
        if (part.status == Status.NOT_TESTED).all():
            return "not in the last phase"
        if name == "pse":
            return estimate(part.pse.round(PSE_DECIMALS) + 0, ".3g")
        return estimate(part[name])

    if "" in parts:
        yield name, f"{value(parts[''])}, {meaning}"
        return
    yield name, meaning
    for condition, part in parts.items():
        yield "", f"{condition}: {value(part)}"


def _theory(comparison: pd.DataFrame, conditions: list[str]) -> Iterator[tuple[str, str]]:
    heading = "theory"
    for row in comparison.to_dict("records"):
        name, predicted = row.get("condition", conditions[0]), row["predicted_precision"]
        if name not in conditions or (name and np.isnan(predicted)):
            continue
        text = f"predicts a mean precision of {predicted:.4g}"
        if np.isfinite(miss := row["precision_error"]):
            text += f" ({miss:+.1%})"
        if np.isfinite(errors := row["predicted_error_rate"]):
            text += f" and {1 - errors:.1%} correct"
        yield heading, f"{name}: {text}" if name else text
        heading = ""


def _training(result: xr.Dataset) -> Iterator[tuple[str, str]]:
    """A row for each phase, and below it one for each intervention and each condition."""
    experiment = experiment_of(result)
    need(result, "phase_error_rate", "phase")
    if result.sizes["phase"] != len(experiment.stages):
        raise InputError("a summary needs every phase of the run.")
    parts = each_condition(result, MOST_SHOWN)
    for number, stage in enumerate(experiment.stages):
        heading = f"phase {number}" if experiment.phases else "training"
        text = counted(stage.trials, "trial")
        if "" in parts:
            text += f", {_schedule(stage.only_track, result.isel(phase=number))}"
        elif stage.block_trials:
            text += f", in blocks of {stage.block_trials:,} on average"
        yield heading, text
        for intervention in stage.interventions:
            yield "", intervention.label
        for name, part in parts.items():
            if name and (track := track_in(stage, name)):
                yield "", f"{name}: {_condition(stage, track, part.isel(phase=number))}"


def _condition(stage: Stage, track: Track, phase: xr.Dataset) -> str:
    task = f"{track.task.label}, " if stage.learner.heeds("task.directions") else ""
    if not track.share:
        return f"{task}tested but not trained"
    return f"{task}{track.share:.0%} of trials, {_schedule(track, phase)}"


def _schedule(track: Track, phase: xr.Dataset) -> str:
    text = (
        f"{track.schedule.kind}: {estimate(100 * (1 - phase.phase_error_rate), '.1f', '%')} correct"
    )
    if (target := track.schedule.target) is not None:
        bounded = mean_and_sem(phase.phase_share_at_bound.values)[0]
        text += f" (target {target:.1%}; {bounded:.1%} of trials at a bound)"
    return text
