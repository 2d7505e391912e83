"""A run's trials as plain tables, which `fit`, the replay schedule, R and psignifit read."""

import tomllib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lawgold._support.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

RECORDED = ("level", "side", "duration", "choice", "correct", "reaction_time", "timed_out")


def trials(result: "xr.Dataset") -> pd.DataFrame:
    """One row for each training trial, replicate by replicate. `correct` is 1 or 0."""
    # Beside an axis named `level`, each trial's is `trial_level`.
    clashing = [name for name in RECORDED if f"trial_{name}" in result]
    result = result.rename({name: f"scanned_{name}" for name in clashing})
    result = result.rename({f"trial_{name}": name for name in clashing})
    names = [name for name in RECORDED if name in result and "trial" in result[name].dims]
    if not {"level", "correct"} <= {*names}:
        raise InputError("this result has no recorded trials. Run it again and record them.")
    if result.sizes.get("phase", 1) > 1:
        names.insert(0, "trial_phase")
        result = result.assign(trial_phase=_phases(result))
    rows = _rows(result, names, "trial").rename(columns={"trial_phase": "phase"})
    rows = rows.dropna(subset="correct")  # a scan pads its shorter cells
    return rows.astype({name: np.int8 for name in ("side", "choice", "correct") if name in rows})


def counts(result: "xr.Dataset", test: bool = False) -> pd.DataFrame:
    """Level, number correct and number of trials, as psignifit takes them, over all replicates.

    They are of the training trials, or of the frozen test.
    """
    check_unmixed(result, "test_correct" if test else "correct")
    if not test:
        rows = trials(result).rename(columns={"correct": "n_correct"}).assign(n_total=1)
    elif "test_correct" in result and result.test_correct.notnull().any():
        rows = _rows(result, ["test_correct", "test_trials"], "test_level")
        if "test_level_value" in result.coords:  # where a scan's cells differ in their levels
            rows["test_level"] = result.test_level_value.values[rows["test_level"]]
        names = {"test_level": "level", "test_correct": "n_correct", "test_trials": "n_total"}
        rows = rows.rename(columns=names).dropna(subset="n_correct")
    else:
        raise InputError("this result has no psychometric test.")
    # The expected counts of `evaluation.method=expected` are not whole.
    rows = rows.round({"n_correct": 0}).astype({"n_correct": np.int64, "n_total": np.int64})
    return rows.groupby("level", as_index=False)[["n_correct", "n_total"]].sum()


def csv_text(frame: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes no label for a formula: a ' goes before any such label."""

    def inert(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if risky and np.isnan(pd.to_numeric(cell, errors="coerce")) else cell

    text = {name: frame[name].map(inert) for name in frame if frame[name].dtype.kind == "O"}
    return frame.assign(**text).rename(columns=inert).to_csv(index=False, lineterminator="\n")


def check_unmixed(result: "xr.Dataset", name: str, apart: Iterable[Any] = ()) -> None:
    """Refuse to pool a variable over a scan's cells or over tasks, unless they are kept `apart`."""
    dims = result[name].dims if name in result else ()
    for dim in dims:
        if dim not in ("replicate", "trial", "test_level", *apart):
            raise InputError(f"this would mix the cells of a scan: select one {dim} first.")
    if "trial" in dims and "phase" not in apart and result.sizes.get("phase", 1) > 1:
        experiment = tomllib.loads(result.attrs["experiment"])
        phases = np.unique(_phases(result))
        tasks = [experiment.get("task", {}) | p.get("task", {}) for p in experiment["phases"]]
        if any(task != tasks[phases[0]] for task in tasks[phases[0] : phases[-1] + 1]):
            raise InputError(
                "this would mix phases with different tasks. Fit them by phase or in blocks, or "
                "export the trials, which have a column for the phase."
            )


def _phases(result: "xr.Dataset") -> "xr.DataArray":
    """The phase of each trial."""
    return (result.trial > result.phase_trials.cumsum("phase")).sum("phase")


def _rows(result: "xr.Dataset", names: list[str], last: str) -> pd.DataFrame:
    data = result.reset_coords()[names]
    order = sorted(data.dims, key=lambda dim: (dim == last, dim == "replicate"))
    return data.to_dataframe(order).reset_index()
