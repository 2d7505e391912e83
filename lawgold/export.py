"""A run's trials as plain tables, which `fit`, the replay schedule, R and psignifit read."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lawgold.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

RECORDED = (
    "phase",
    "level",
    "side",
    "direction",
    "duration",
    "choice",
    "correct",
    "reaction_time",
    "timed_out",
)


def trials(result: "xr.Dataset") -> pd.DataFrame:
    """One row for each training trial, replicate by replicate. `correct` is 1 or 0."""
    names = [name for name in RECORDED if name in result and "trial" in result[name].dims]
    if not {"level", "correct"} <= {*names}:
        raise InputError("this result has no recorded trials. Run it again and record them.")
    return _rows(result, names, "trial").astype({"correct": np.int8})


def counts(result: "xr.Dataset", test: bool = False) -> pd.DataFrame:
    """Level, number correct and number of trials, as psignifit takes them, over all replicates.

    They are of the training trials, or of the frozen test.
    """
    check_unmixed(result, "test_correct" if test else "correct")
    if not test:
        rows = trials(result).rename(columns={"correct": "n_correct"}).assign(n_total=1)
    elif "test_correct" in result:
        rows = _rows(result, ["test_correct", "test_trials"], "test_level").rename(
            columns={"test_level": "level", "test_correct": "n_correct", "test_trials": "n_total"}
        )
    else:
        raise InputError("this result has no psychometric test.")
    rows = rows.astype({"n_correct": np.int64, "n_total": np.int64})
    return rows.groupby("level", as_index=False)[["n_correct", "n_total"]].sum()


def csv_text(frame: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes no label for a formula: a ' goes before any such label."""

    def inert(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if risky and np.isnan(pd.to_numeric(cell, errors="coerce")) else cell

    text = {name: frame[name].map(inert) for name in frame if frame[name].dtype.kind == "O"}
    return frame.assign(**text).rename(columns=inert).to_csv(index=False, lineterminator="\n")


def holds(path: Path, text: str) -> bool:
    """Whether a file already has this text, so that writing it again loses nothing."""
    return path.is_file() and path.read_text(encoding="utf-8", errors="replace") == text


def check_unmixed(result: "xr.Dataset", name: str, apart: Iterable[Any] = ()) -> None:
    """Refuse to pool a variable over the cells of a scan, unless their keys are kept `apart`."""
    for dim in result[name].dims if name in result else ():
        if dim not in ("replicate", "trial", "test_level", *apart):
            raise InputError(f"this would mix the cells of a scan: select one {dim} first.")


def _rows(result: "xr.Dataset", names: list[str], last: str) -> pd.DataFrame:
    data = result.reset_coords()[names]
    order = sorted(data.dims, key=lambda dim: (dim == last, dim == "replicate"))
    return data.to_dataframe(order).reset_index()
