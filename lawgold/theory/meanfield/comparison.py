"""A simulation beside its prediction."""

import math
import tomllib
from functools import lru_cache

import numpy as np
import pandas as pd
import xarray as xr

from lawgold._support.errors import InputError
from lawgold.experiment import fingerprint
from lawgold.experiment.grid import Grid
from lawgold.results.files import experiment_of
from lawgold.theory.meanfield.coverage import concerns, uncovered

MOST_PREDICTED = 200  # cells


def theory_for(result: xr.Dataset) -> tuple[xr.Dataset | None, str]:
    """The prediction to set beside a simulation unasked, and in words what it leaves out."""
    if result.attrs.get("kind") not in ("run", "scan") or "experiment" not in result.attrs:
        return None, ""
    axes = tomllib.loads(result.attrs["experiment"]).get("scan", {})
    if math.prod(map(len, axes.values())) > MOST_PREDICTED:
        return None, f"Beyond {MOST_PREDICTED} cells, ask for it with lawgold predict."
    return prediction_for(result)


def prediction_for(result: xr.Dataset) -> tuple[xr.Dataset | None, str]:
    """The prediction for a run or a scan, and in words whatever of it is not covered."""
    experiment_of(result)  # refuses what is no result
    if result.attrs["kind"] not in ("run", "scan"):
        return None, "Only a run or a scan has a prediction."
    try:
        _check_cells(result)
        prediction = _predicted(result.attrs["experiment"], result.attrs["fingerprint"])
    except InputError as error:
        return None, str(error)[0].upper() + str(error)[1:]
    dims = prediction.precision.dims[:-1]
    if lost := [dim for dim in dims if dim not in result.coords]:
        return None, f"The result no longer has its axis {lost[0]}."
    selected = prediction.sel({dim: result[dim].values for dim in dims})
    return selected.copy(deep=True), prediction.attrs.get("not_predicted", "")


def _check_cells(result: xr.Dataset) -> None:
    """Refuse to predict from another library of cells than the one that was simulated."""
    experiment = experiment_of(result)
    paths = experiment.learner.paths() if concerns(experiment) else []
    if paths and fingerprint(experiment) != result.attrs["fingerprint"]:
        raise InputError(f"the file {paths[0]} has changed since this simulation.")


@lru_cache(maxsize=1)  # a command asks twice: for its figure and for its table
def _predicted(toml: str, _fingerprint: str) -> xr.Dataset:
    values = tomllib.loads(toml)
    axes = values.pop("scan", {})
    grid = Grid(values, axes)
    uncovered(grid.cells)

    from lawgold.theory.meanfield.predicting import (
        predict_grid,  # loads Numba, so not before it must
    )

    return predict_grid(grid, progress=False)


def compare(result: xr.Dataset, prediction: xr.Dataset | None = None) -> pd.DataFrame:
    """A row for each cell of a scan, or one for a run: the simulated means and the predicted.

    `precision_error` is predicted / simulated − 1.
    """
    if prediction is None:
        prediction, reason = prediction_for(result)
        if prediction is None:
            raise InputError(reason)
    if "replicate" not in result.dims:
        result = result.expand_dims("replicate")
    theory, precision = prediction.isel(replicate=0, drop=True), result.precision
    count, mean = precision.count("replicate"), precision.mean("replicate")
    variance = ((precision - mean) ** 2).sum("replicate") / (count - 1).where(count > 1)
    columns = {
        "precision": mean,
        "precision_sem": np.sqrt(variance / count),
        "without_precision": result.sizes["replicate"] - count,
        "predicted_precision": theory.precision,
        "precision_error": theory.precision / mean - 1,
        "error_rate": result.training_error_rate.mean("replicate"),
        "predicted_error_rate": theory.training_error_rate,
    }
    table = xr.Dataset(columns)
    if not table.dims:
        return pd.DataFrame({name: [table[name].item()] for name in columns})
    return table.to_dataframe(mean.dims).reset_index()
