"""A run's trials as plain tables, which `fit`, the replay schedule, R and psignifit read."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr

from lawgold._support.errors import InputError
from lawgold.results.description import experiment_of, grid_of
from lawgold.results.layout import with_own_names
from lawgold.results.selections import as_run, with_replicates

RECORDED = ("level", "side", "duration", "choice", "correct", "reaction_time", "timed_out")
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def trials(result: xr.Dataset) -> pd.DataFrame:
    """A run's or a scan's training trials as a table.

    Args:
        result: One that recorded its trials.

    Returns:
        A row for each trial, replicate by replicate. `correct` is 1 or 0. With phases there is a
        column `phase`, and if their tasks differ a column `task`.
    """
    result = _checked(result)
    names = [name for name in RECORDED if name in result and "trial" in result[name].dims]
    if not {"level", "correct"} <= {*names}:
        raise InputError("this result has no recorded trials. Run it again and record them.")
    stages = experiment_of(result).stages
    if len(stages) > 1:
        names.insert(0, "trial_phase")
        result = result.assign(trial_phase=_phases(result))
    rows = _rows(result, names, "trial").rename(columns={"trial_phase": "phase"})
    rows = rows.dropna(subset="correct")  # a scan pads its shorter cells
    if not rows.correct.isin([0, 1]).all():
        raise InputError("`correct` is no longer 1 or 0. Pass the result before it is averaged.")
    if len({stage.task for stage in stages}) > 1 and "task" not in rows and not _has_axes(result):
        tasks = np.array([stage.task.label for stage in stages], object)
        rows.insert(rows.columns.get_loc("phase") + 1, "task", tasks[rows.phase])
    return rows.astype({name: np.int8 for name in ("side", "choice", "correct") if name in rows})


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
    result = as_run(result)
    if not test:
        rows = trials(result).rename(columns={"correct": "n_correct"}).assign(n_total=1)
    elif "test_correct" in result and "test_level" in result.dims:
        names = {"test_level": "level", "test_correct": "n_correct", "test_trials": "n_total"}
        rows = _rows(result, ["test_correct", "test_trials"], "test_level").rename(columns=names)
        rows = rows.dropna(subset="n_correct")
    else:
        raise InputError("this result has no psychometric test.")
    table = rows.groupby("level", as_index=False)[["n_correct", "n_total"]].sum()
    return table.round({"n_correct": 0}).astype({"n_correct": np.int64, "n_total": np.int64})


def csv_text(frame: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes no label for a formula: a ' goes before any such label."""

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
        raise InputError(f"this would mix the cells of a scan: select one {mixed[0]} first.")
    if "trial" not in dims or "phase" in apart or "task" in apart:
        return
    result = _checked(result)
    grid = grid_of(result)
    for experiment in grid.cells if grid else [experiment_of(result)]:
        tasks = [stage.task for stage in experiment.stages]
        if len(set(tasks)) > 1 and len(set(tasks[_span(_phases(result))])) > 1:
            raise InputError(
                "this would mix phases with different tasks. Fit them by phase, or "
                "export the trials, which have a column for the phase."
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
