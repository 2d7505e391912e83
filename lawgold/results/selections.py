"""A run, or one cell of a scan as the run that it equals."""

import numpy as np
import xarray as xr

from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold._support.variables import BY_CONDITION
from lawgold.experiment import Experiment, to_toml
from lawgold.experiment.grid import Grid
from lawgold.experiment.identity import identity, origin
from lawgold.results.description import experiment_and_grid
from lawgold.results.labels import labels_of
from lawgold.results.layout import with_own_names
from lawgold.results.order import in_order

# What a cell keeps even if it has no value there.
ALWAYS = ("precision", "threshold", "pse", "sensitivity")
POOL_WEIGHTS = ("pool_weights", "pool_weights_curve")  # beside cells that have two choices


def as_run(result: xr.Dataset) -> xr.Dataset:
    """A run, or a cell with its own experiment and not padded to fit the others.

    It comes back with the dimension `replicate`, and in the order in which it was made.
    """
    experiment, grid = experiment_and_grid(result)
    if grid:
        _check_one_cell(result, grid)
    result = with_replicates(result)
    check_origin(result, origin(identity(experiment)))
    return _unpadded(result, experiment, grid) if grid else result


def with_replicates(result: xr.Dataset) -> xr.Dataset:
    """`in_order`, with the dimension `replicate` even if only one was selected."""
    if "replicate" in result.coords and "replicate" not in result.dims:
        result = result.expand_dims("replicate")
    return in_order(result)


def check_origin(result: xr.Dataset, expected: int | xr.DataArray) -> None:
    if "origin" in result and ((result.origin != expected) & result.origin.notnull()).any():
        raise InputError(
            "some of these learners are not of the experiment that this result carries, as when "
            "different results are joined or averaged. Pass each result on its own."
        )


def _check_one_cell(result: xr.Dataset, grid: Grid) -> None:
    for dim in grid.dims:
        if dim not in result.coords or result[dim].ndim:
            first = grid.coordinates[dim][1][0]
            raise InputError(f"this takes one cell of a scan, as in result.sel({dim}={first!r}).")


def _unpadded(result: xr.Dataset, experiment: Experiment, grid: Grid) -> xr.Dataset:
    labels = labels_of(experiment)
    labels.pop("condition", None)  # every cell has the same, and a selection may have sorted them
    sizes = {dim: len(own) for dim, own in labels.values()} | {"neuron": experiment.learner.size}
    result = result.drop_vars(grid.coordinates, errors="ignore")
    result = with_own_names(result, grid.coordinates)
    result = result.isel({dim: slice(size) for dim, size in sizes.items()}, missing_dims="ignore")
    foreign = [
        name
        for name, array in result.data_vars.items()
        if str(name).removesuffix("_curve") not in ALWAYS
        and array.isnull().all()
        and not _is_untested(result, str(name))
    ]
    whole = {n: (dim, own) for n, (dim, own) in labels.items() if result.sizes.get(dim) == len(own)}
    kind = "run" if result.attrs["kind"] == "scan" else result.attrs["kind"]
    result = result.drop_vars(foreign).assign_coords(whole)
    result = result.rename({n: n.removeprefix("pool_") for n in POOL_WEIGHTS if n in result})
    return result.assign_attrs(experiment=to_toml(experiment), kind=kind)


def _is_untested(result: xr.Dataset, name: str) -> bool:
    """Whether a variable may be empty only because of the conditions that were selected."""
    absent = "condition" in result.coords and np.all(result.get("status") == Status.NOT_TESTED)
    return bool(absent) or name.endswith(BY_CONDITION) or name == "condition_share"
