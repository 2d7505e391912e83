"""The error rate that goes with an axis of a scan: that of the training which the axis changes."""

from functools import lru_cache

import numpy as np
import xarray as xr

from lawgold._support.errors import InputError
from lawgold.experiment import Experiment
from lawgold.results.cells import check_variable
from lawgold.results.conditions import names_in
from lawgold.results.description import Description, description_of, grid_of


def achieved(result: xr.Dataset, dim: str, of: str = "precision") -> xr.DataArray:
    """The error rate over the phases and conditions that the axis `dim` changes, for each `of`.

    A condition that the axis changes goes by its own trials, and any other by all that it
    changes. It is NaN if those were in conditions that a selection has left out.
    """
    check_variable(result, "training_error_rate")
    names, rate = names_in(result), result.training_error_rate
    changed = _changed(description_of(result), dim) if "experiment" in result.attrs else None
    if changed is not None:
        changed = changed.sel({axis: result[axis].values for axis in changed.dims[:-2]})
        if not changed.all():
            rate = _pooled(result, dim, changed)
        if names and "condition" in result[of].coords:
            own = _over(result, changed.sel(condition=result.condition.values), "phase")
            rate = own.where(own.notnull().any(dim), rate)
    return rate.broadcast_like(result[of]).transpose(*result[of].dims)


def _pooled(result: xr.Dataset, dim: str, changed: xr.DataArray) -> xr.DataArray:
    if "phase_error_rate" not in result or result.sizes.get("phase") != changed.sizes["phase"]:
        raise InputError(f"{dim} changes only some training, so this needs every phase of it.")
    whole_phases = changed.any("condition")
    if (changed == whole_phases).all():
        trials = (result.phase_trials * whole_phases).fillna(0)
        return result.phase_error_rate.weighted(trials).mean("phase")
    held = changed.condition.isin(names_in(result))
    summed = ["phase", "condition"] if "condition" in result.dims else ["phase"]
    rate = _over(result, changed.sel(condition=result.condition.values), *summed)
    return rate.where(~(changed & ~held).any(["phase", "condition"]))


def _over(result: xr.Dataset, chosen: xr.DataArray, *dims: str) -> xr.DataArray:
    """The error rate of the trials in some phases of some conditions."""
    if "condition_share" not in result or result.sizes.get("phase") != chosen.sizes["phase"]:
        raise InputError("this needs every phase of the result, for each condition's error rate.")
    trials = (result.phase_trials * result.condition_share * chosen).fillna(0)
    return result.phase_error_rate_by_condition.weighted(trials).mean(dims)


@lru_cache(maxsize=4)  # every curve of a figure asks
def _changed(description: Description, dim: str) -> xr.DataArray | None:
    """Whether `dim` changes each phase of each condition, for each place on the other axes.

    What is not trained goes with the rest of its phase. It is None if there is just one of each.
    """
    if (grid := grid_of(xr.Dataset(attrs=dict(description)))) is None:
        return None
    labels = {axis: grid.coordinates[axis][1] for axis in grid.dims}
    along = labels.pop(dim)
    if len(grid.axes[grid.dims.index(dim)].keys) == 1 and not isinstance(along[0], str):
        along = along[:2]  # any two numbers of one key change the same things
    first = grid.at({dim: along[0]} | {axis: values[0] for axis, values in labels.items()})
    names = list(first.condition_names) or [first.stages[0].only_track.name]
    if len(first.stages) == 1 and not first.condition_names:
        return None
    places = []
    for steps in np.ndindex(*map(len, labels.values())):
        place = {axis: labels[axis][step] for axis, step in zip(labels, steps, strict=True)}
        places.append(_differing([grid.at(place | {dim: value}) for value in along], names))
    changed = np.zeros((len(places), max(map(len, places)), len(names)), bool)
    for row, one in zip(changed, places, strict=True):
        row[: len(one)] = one
    changed = changed.reshape(*map(len, labels.values()), *changed.shape[1:])
    return xr.DataArray(changed, labels | {"condition": names}, (*labels, "phase", "condition"))


def _differing(cells: list[Experiment], names: list[str]) -> np.ndarray:
    """Where some cells' training differs, as (phase, condition)."""
    found: dict[tuple[int, int], list[str]] = {}
    for cell in cells:
        for phase, stage in enumerate(cell.stages):
            shared = stage.trials, stage.learner, stage.block_trials, stage.scene.interventions
            for track in stage.tracks:
                if track.share:
                    settings = repr((shared, track._replace(given=None)))
                    found.setdefault((phase, names.index(track.name)), []).append(settings)
    changed, trained = np.zeros((2, max(len(cell.stages) for cell in cells), len(names)), bool)
    for place, each in found.items():
        trained[place], changed[place] = True, each != [each[0]] * len(cells)
    if not changed.any():  # an axis such as the seed bears on all of the training
        changed = trained
    return changed | (~trained & (changed == trained).all(1, keepdims=True))
