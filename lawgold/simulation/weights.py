"""Weights that a user gives a run to start from."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from lawgold._support.errors import InputError
from lawgold.experiment import Experiment
from lawgold.experiment.identity import settings
from lawgold.simulation.saved import SavedRun


def given_weights(weights: ArrayLike, experiment: Experiment, saved: SavedRun | None) -> np.ndarray:
    """With the replicate first. The learner checks the rest of their shape."""
    if saved is None and "learner.initial_alignment" in settings(experiment):
        raise InputError("learner.initial_alignment would have no effect beside given weights.")
    replicates = saved.replicates if saved else list(range(experiment.replicates or 1))
    dimensions = 1 if experiment.choices == 2 else 2  # of one replicate's
    if isinstance(weights, xr.DataArray):
        own = [dim for dim in weights.dims if dim != "replicate"]
        if "neuron" in own and len(own) > dimensions:
            own.remove("neuron")
            raise InputError(f"the weights have too many dimensions: select one {own[0]}.")
        if "replicate" in weights.indexes and set(replicates) <= set(weights.replicate.values):
            weights = weights.sel(replicate=replicates)
        weights = weights.transpose("replicate", ..., "neuron", missing_dims="ignore")
    try:
        values = np.array(weights, np.float32)
    except (TypeError, ValueError):
        raise InputError("the weights should be an array of numbers.") from None
    if not np.isfinite(values).all():
        raise InputError("some of the weights are missing or infinite.")
    if values.ndim <= dimensions:
        return np.broadcast_to(values, (len(replicates), *values.shape))
    if len(values) != len(replicates):
        raise InputError(
            f"the weights are for {len(values):,} replicates, but the run has {len(replicates):,}."
        )
    return values
