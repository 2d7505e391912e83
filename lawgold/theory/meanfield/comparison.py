"""A simulation beside its prediction."""

import math
import tomllib
from functools import lru_cache

import numpy as np
import pandas as pd
import xarray as xr

from lawgold._support.errors import InputError
from lawgold.experiment.grid import Grid
from lawgold.results.conditions import unpooled
from lawgold.results.description import (
    Description,
    check_is_result,
    description_of,
    experiment_of,
    grid_of,
)
from lawgold.results.selections import check_origin, with_replicates
from lawgold.theory.meanfield.coverage import uncovered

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
    check_is_result(result)
    if result.attrs["kind"] not in ("run", "scan"):
        return None, "Only a run or a scan has a prediction."
    try:
        prediction = _predicted(description_of(result))
        axes = {
            dim: result.coords.get(dim) for dim in prediction.precision.dims if dim != "replicate"
        }
        for dim, labels in axes.items():
            if labels is None or not np.isin(labels, prediction[dim]).all():
                raise InputError(f"the result no longer has the axis {dim} as it was scanned.")
        selected = prediction.sel({dim: result[dim].values for dim in axes})
        check_origin(result, selected.origin.isel(replicate=0, drop=True))
    except InputError as error:
        return None, str(error)[0].upper() + str(error)[1:]
    return selected.copy(deep=True), prediction.attrs.get("not_predicted", "")


@lru_cache(maxsize=1)  # a command asks twice: for its figure and for its table
def _predicted(attributes: Description) -> xr.Dataset:
    described = xr.Dataset(attrs=dict(attributes))
    grid = grid_of(described) or Grid(experiment_of(described).given(), {}, saved=True)
    uncovered(grid.cells)

    from lawgold.theory.meanfield.predicting import predict_grid  # loads Numba, so only now

    return predict_grid(grid, progress=False)


def compare(result: xr.Dataset, prediction: xr.Dataset | None = None) -> pd.DataFrame:
    """A row for each cell of a scan, or one for a run, in each condition: simulated and predicted.

    Args:
        result: A run or a scan of the MT learner, or a selection from one.
        prediction: Its prediction, if that is at hand.

    Returns:
        Mean precisions and error rates. `precision_error` is predicted / simulated − 1.

    >>> import lawgold as lg
    >>> table = compare(lg.run({"trials": 300, "replicates": 5}, progress=False))
    >>> bool(abs(table.precision_error.item()) < 0.1)
    True
    """
    check_is_result(result)
    result = unpooled(with_replicates(result))
    if prediction is None:
        prediction, reason = prediction_for(result)
        if prediction is None:
            raise InputError(reason)
    theory, precision = unpooled(prediction).isel(replicate=0, drop=True), result.precision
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
