"""A run's trials as plain tables, which `fit`, the replay schedule, R and psignifit read."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from lawgold._support.errors import InputError
from lawgold.experiment import Experiment
from lawgold.experiment.stages import UNNAMED
from lawgold.parameters.task import Task
from lawgold.results.description import experiment_of, grid_of
from lawgold.results.layout import with_own_names
from lawgold.results.selections import as_run, with_replicates

__all__ = ["counts", "csv_text", "trials"]

RECORDED = (
    *("trial_condition", "level", "side", "answer", "duration", "choice", "correct", "reward"),
    *("reaction_time", "timed_out"),
)
WHOLE_NUMBERS = {"side": np.int8, "answer": np.int16, "choice": np.int16, "correct": np.int8}
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def trials(result: xr.Dataset) -> pd.DataFrame:
    """A run's or a scan's training trials as a table.

    Args:
        result: One that recorded its trials.

    Returns:
        A row for each trial, replicate by replicate. `correct` is 1 or 0, and `reward` is empty
        without feedback. With phases there is a column `phase`, with conditions a column
        `condition`, and if their tasks differ a column `task`. Only selected conditions are given.
    """
    experiment, selected = experiment_of(result), _selected_conditions(result)
    result = _checked(result)
    names = [name for name in RECORDED if name in result and "trial" in result[name].dims]
    if not {"level", "correct"} <= {*names}:
        raise InputError("this result has no recorded trials. Run it again and record them.")
    if len(experiment.stages) > 1:
        names.insert(0, "trial_phase")
        result = result.assign(trial_phase=_phases(result))
    rows = _rows(result, names, "trial")
    rows = rows.rename(columns={"trial_phase": "phase", "trial_condition": "condition"})
    rows = rows.dropna(subset="correct")  # a scan pads its shorter cells
    if not rows.correct.isin([0, 1]).all():
        raise InputError("`correct` is no longer 1 or 0. Pass the result before it is averaged.")
    if len(set(experiment.outline.tasks)) > 1 and "task" not in rows and not _has_axes(result):
        rows.insert(rows.columns.get_loc("level"), "task", _task_labels(experiment, rows))
    if experiment.condition_names:
        labels = np.array(experiment.condition_names, object)[rows.condition.astype(int)]
        rows = rows.assign(condition=labels)[np.isin(labels, selected)].reset_index(drop=True)
    # Of a scan's cells, some may have sides and others answers.
    rows = rows.drop(columns=[n for n in ("side", "answer") if n in rows and rows[n].isna().all()])
    whole = {n: kind for n, kind in WHOLE_NUMBERS.items() if n in rows and rows[n].notna().all()}
    return rows.astype(whole)


def _selected_conditions(result: xr.Dataset) -> list[str]:
    return np.ravel(result.coords.get("condition", [])).tolist()


def _task_labels(experiment: Experiment, rows: pd.DataFrame) -> np.ndarray:
    names = experiment.condition_names or (UNNAMED,)
    labels = np.empty((len(experiment.stages), len(names)), object)
    for phase, stage in enumerate(experiment.stages):
        for name, task in stage.tasks.items():
            labels[phase, names.index(name)] = task.label
    return labels[tuple(np.asarray(rows.get(name, 0), int) for name in ("phase", "condition"))]


def counts(result: xr.Dataset, test: bool = False) -> pd.DataFrame:
    """Counts at each level, over all replicates, as psignifit takes them.

    Args:
        result: A run, or one cell of a scan.
        test: Whether to count the last frozen test, and not the training trials. Its expected
            counts are rounded.

    Returns:
        The columns `level`, `n_correct` and `n_total`.
    """
    check_unmixed(result, "test_correct" if test else "correct")
    run = as_run(result)
    if not test:
        rows = trials(result).rename(columns={"correct": "n_correct"}).assign(n_total=1)
    elif "test_correct" in run and "test_level" in run.dims:
        names = {"test_level": "level", "test_correct": "n_correct", "test_trials": "n_total"}
        rows = _rows(run, ["test_correct", "test_trials"], "test_level").rename(columns=names)
        rows = rows.dropna(subset="n_correct")
    else:
        raise InputError("this result has no psychometric test.")
    table = rows.groupby("level", as_index=False)[["n_correct", "n_total"]].sum()
    return table.round({"n_correct": 0}).astype({"n_correct": np.int64, "n_total": np.int64})


def csv_text(frame: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes no label for a formula: a ' goes before any such label.

    Args:
        frame: Any table.

    Returns:
        Its text, without the index.
    """

    def inert(cell: object) -> object:
        risky = isinstance(cell, str) and cell.startswith(FORMULA_STARTS)
        return f"'{cell}" if risky and np.isnan(pd.to_numeric(cell, errors="coerce")) else cell

    text = {name: frame[name].map(inert) for name in frame if frame[name].dtype.kind == "O"}
    return frame.assign(**text).rename(columns=inert).to_csv(index=False, lineterminator="\n")


def check_unmixed(result: xr.Dataset, name: str, apart: Iterable[object] = ()) -> None:
    """Refuse to pool a variable over a scan's cells or over tasks, unless they are kept `apart`."""
    apart = list(apart)
    dims = result[name].dims if name in result else ()
    if mixed := [dim for dim in dims if dim not in ("replicate", "trial", "test_level", *apart)]:
        parts = "conditions" if mixed[0] == "condition" else "cells of a scan"
        raise InputError(f"this would mix the {parts}: select one {mixed[0]} first.")
    if "trial" not in dims or "task" in apart:
        return
    selected, grid = _selected_conditions(result) or [UNNAMED], grid_of(result)
    for experiment in grid.cells if grid else [experiment_of(result)]:
        if len(set(experiment.outline.tasks)) == 1:
            continue
        span = _span(_phases(_checked(result)))
        tasks: dict[tuple[object, object], Task] = {}
        for phase, stage in enumerate(experiment.stages[span]):
            for name in stage.tasks.keys() & selected:
                group = "phase" in apart and phase, "condition" in apart and name
                if tasks.setdefault(group, stage.tasks[name]) != stage.tasks[name]:
                    part = "condition" if len(selected) > 1 else "phase"
                    raise InputError(
                        f"this would mix {part}s with different tasks. Fit them by {part}, or "
                        f"export the trials, which have a column for the {part}."
                    )


def _span(phases: xr.DataArray) -> slice:
    return slice(phases.min().item(), phases.max().item() + 1)


def _has_axes(result: xr.Dataset) -> bool:
    return bool(set(result.correct.dims) - {"replicate", "trial"})


def _checked(result: xr.Dataset) -> xr.Dataset:
    """One run, or else several cells of a scan, each variable under its own name."""
    grid = grid_of(result)
    if grid and set(grid.dims) & set(result.dims):
        return with_own_names(with_replicates(result), grid.coordinates)
    return as_run(result)


def _phases(result: xr.Dataset) -> xr.DataArray:
    """The phase of each trial."""
    if result.sizes.get("phase") != len(experiment_of(result).stages):
        raise InputError("pass the result with every phase, and select trials instead.")
    return (result.trial > result.phase_trials.cumsum("phase")).sum("phase")


def _rows(result: xr.Dataset, names: list[str], last: str) -> pd.DataFrame:
    data = result.reset_coords()[names]
    order = sorted(data.dims, key=lambda dim: (dim == last, dim == "replicate"))
    return data.to_dataframe(order).reset_index()
