"""Reading a result's conditions: all of them, some in any order, or one.

A condition is always found by its name, and never by its place in a selection.
"""

import numpy as np
import xarray as xr

from lawgold._support.errors import InputError, nearest
from lawgold._support.status import Status
from lawgold._support.variables import BY_CONDITION
from lawgold.experiment.stages import Stage, Track
from lawgold.results.description import experiment_of
from lawgold.results.order import need

MOST_SHOWN = 12  # in a summary or a figure


def names_in(result: xr.Dataset) -> list[str]:
    """The conditions that a result holds, in its own order."""
    if "condition" in result.coords:
        return np.ravel(result.condition).tolist()
    if any(str(name).endswith(BY_CONDITION) for name in result.data_vars):
        raise InputError(
            "this result has lost its conditions, as an average over them does. Select from it "
            "with .sel()."
        )
    return []


def name_of(result: xr.Dataset) -> str:
    """The condition of a result that has just one; "" if it has none."""
    first, *others = names_in(result) or [""]
    if others:
        raise InputError(f"this takes one condition, as in result.sel(condition={first!r}).")
    return first


def unpooled(result: xr.Dataset) -> xr.Dataset:
    """With each condition's own error rates and levels in place of those over all trials."""
    if not names_in(result):
        return result
    own = [str(name) for name in result.data_vars if str(name).endswith(BY_CONDITION)]
    return result.assign({name.removesuffix(BY_CONDITION): result[name] for name in own})


def each_condition(result: xr.Dataset, most: int | None = None) -> dict[str, xr.Dataset]:
    """Each condition `unpooled`, in the experiment's order. Without any, the result is under ""."""
    if not (held := names_in(result)):
        return {"": result}
    known = experiment_of(result).condition_names
    if foreign := [str(name) for name in held if name not in known]:
        raise InputError(
            f"this result's experiment has no condition {foreign[0]}. {nearest(foreign[0], known)}"
        )
    result = unpooled(result)
    if "condition" not in result.dims:
        return {held[0]: result}
    return {name: result.sel(condition=name) for name in sorted(held, key=known.index)[:most]}


def tested(result: xr.Dataset) -> xr.Dataset:
    """Without the conditions that the last phase lacks, unless it has none of them."""
    if "status" not in result or "condition" not in result.status.dims:
        return result
    status = result.status
    kept = (status != Status.NOT_TESTED).any([dim for dim in status.dims if dim != "condition"])
    return result.isel(condition=kept.values) if kept.any() else result


def track_in(stage: Stage, name: str) -> Track | None:
    """A phase's condition of this name, if it has one."""
    if not name:
        return stage.only_track
    return next((track for track in stage.tracks if track.name == name), None)


def own_trials(result: xr.Dataset) -> np.ndarray:
    """Whether each recorded trial, as (replicate, trial), is of the result's one condition."""
    if not (name := name_of(result)):
        return np.ones((result.sizes["replicate"], result.sizes["trial"]), bool)
    need(result, "trial_condition", "trial")
    return result.trial_condition.values == experiment_of(result).condition_names.index(name)
