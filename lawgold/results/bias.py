"""Whether a result has a bias towards one of two sides that is worth showing."""

import numpy as np
import xarray as xr

from lawgold.experiment import Stage
from lawgold.results.cells import axes_of, by_replicate, mean_and_margin, mean_and_sem
from lawgold.results.description import experiment_of

# Departures of P(choice +1) from a half: one that the replicates must bear out, and one that is
# more than a learner's random first weights give it.
SLIGHT, PLAIN = 0.03, 0.25
ALIKE = 0.005  # probabilities this close would be drawn over each other


def has_sides(result: xr.Dataset) -> bool:
    names = [name for name in ("p_plus", "p_plus_curve") if name in result]
    return "p_plus" in names and any(result[name].notnull().any() for name in names)


def leaning(p_plus: xr.DataArray) -> xr.DataArray:
    """P(choice +1) at the weakest level tested, over both sides: a half without a bias."""
    size = abs(p_plus.signed_level.values)
    return p_plus.isel(signed_level=size == np.nanmin(size)).mean("signed_level")


def is_shared(lean: xr.DataArray) -> bool:
    """With hardly any signal, conditions of one viewing time give the readout the same input."""
    return "condition" in lean.dims and bool((abs(lean - lean.mean("condition")) < ALIKE).all())


def is_biased(result: xr.Dataset) -> bool:
    """Whether its design favours a side (in a scan, at the first or last cell), or its learners."""
    if "signed_level" not in result.indexes or not has_sides(result):
        return False
    for end in 0, -1:
        cell = result.isel(dict.fromkeys(axes_of(result), end))
        if any(map(_is_lopsided, experiment_of(cell).stages)):
            return True
    lean = leaning(result.p_plus)
    dims = [str(dim) for dim in lean.dims if dim != "replicate"]
    mean, margin = mean_and_margin(by_replicate(lean, *dims))
    size = mean_and_sem(abs(by_replicate(lean, *dims) - 0.5))[0]  # they may lean opposite ways
    return bool((abs(mean - 0.5) > np.maximum(2 * margin, SLIGHT)).any() or (size > PLAIN).any())


def _is_lopsided(stage: Stage) -> bool:
    if any(one.direction is not None for one in stage.interventions):
        return True
    count = stage.choices
    return any(
        len(set(values)) > 1
        for task, feedback, *_ in stage.tracks
        for values in (task.priors(count), task.stakes(count), feedback.false_shares(count))
    )
