"""Single neurons: their sensitivity, and maps of any value by direction and sensitivity."""

from statistics import NormalDist, fmean

import numpy as np
import xarray as xr

from lawgold._numerics.angles import wrap
from lawgold._support.errors import InputError
from lawgold._support.roots import boundary
from lawgold._support.status import THRESHOLD_ACCURACY, Status
from lawgold._support.variables import Variable, Variables
from lawgold.analysis.snapshots import Readouts, Snapshots, TaskChanges, labelled
from lawgold.learners.mt.population import neurometric_threshold
from lawgold.parameters.task import Task

RANK_BINS = 10


def neurometric_thresholds(result: xr.Dataset, *, task: TaskChanges = None) -> xr.Dataset:
    """The coherence at which an ideal observer of one neuron is 81.6 % correct.

    The observer compares a count from each of two directions: the neuron's preferred and null
    directions for `threshold`, and those of the task for `task_threshold`. Counts are taken as
    Gaussian, and accuracy is the mean over the viewing times. The neurons are as they were at the
    end, so a silenced one has an infinite threshold.

    Args:
        result: A run, or one cell of a scan that kept its weights.
        task: Changes to the last phase's task.

    Returns:
        Both thresholds of each neuron. One above 1 is an extrapolation, and has the status
        THRESHOLD_OUT_OF_RANGE.
    """

    def thresholds(snapshots: Snapshots) -> Variables:
        best = neurometric_threshold(snapshots.cells, _equivalent_duration(snapshots.stage.task))
        found = {}
        for prefix, threshold in (("", best[None]), ("task_", task_threshold(snapshots)[None])):
            status = np.where(threshold <= 1, Status.OK, Status.THRESHOLD_OUT_OF_RANGE)
            found[f"{prefix}threshold"] = Variable(("neuron",), threshold)
            found[f"{prefix}status"] = Variable(("neuron",), status.astype(np.int8))
        return found

    readouts = Readouts(result, task=task)
    names = {
        "threshold": "coherence at 81.6 % correct, for preferred against null motion",
        "task_threshold": "coherence at 81.6 % correct, for the task's two directions",
        "status": "whether the threshold is a possible coherence",
    }
    found = readouts.measure(thresholds)
    return labelled(found, result, readouts.experiment, "neurometric_thresholds", names)


def task_threshold(snapshots: Snapshots) -> np.ndarray:
    minus, plus = snapshots.gains
    pair = snapshots.cells | {"preferred_gain": plus, "null_gain": minus}
    return neurometric_threshold(pair, _equivalent_duration(snapshots.stage.task))


def _equivalent_duration(task: Task) -> float:
    """The one viewing time that gives every neuron the threshold that a mixture of them does.

    A neuron's d′ grows as the root of the time, so this does not depend on the neuron.
    """
    durations, normal = task.durations, NormalDist()
    z = normal.inv_cdf(THRESHOLD_ACCURACY)

    def is_too_short(time: float) -> bool:
        return fmean(normal.cdf(z * (one / time) ** 0.5) for one in durations) > THRESHOLD_ACCURACY

    return boundary(is_too_short, min(durations), max(durations))


def neuron_map(values: xr.DataArray) -> xr.DataArray:
    """Lay out a variable of an analysis by preferred direction and sensitivity.

    Copied cells lie on that grid already. Other neurons are averaged in up to 36 bins of direction
    and 10 of rank; a bin without a neuron is NaN.

    Args:
        values: One with the dimension `neuron`.

    Returns:
        The same, with `direction` and `sensitivity_rank` in the place of `neuron`.
    """
    if not isinstance(values, xr.DataArray) or not (
        "neuron" in values.dims and {"preferred_direction", "sensitivity_rank"} <= {*values.coords}
    ):
        raise InputError(
            "neuron_map takes one variable of an analysis, with a value for each neuron, such as "
            "lg.choice_probability(result).choice_probability."
        )
    direction, rank = wrap(values.preferred_direction), values.sensitivity_rank
    directions, ranks = np.unique(direction), np.unique(rank)
    if directions.size * ranks.size <= values.sizes["neuron"]:
        column, row = np.searchsorted(directions, direction), np.searchsorted(ranks, rank)
    else:
        count = 4 * int(np.clip(values.sizes["neuron"] // 400, 1, 9))
        directions = np.linspace(-180, 180, count, endpoint=False)
        column = np.rint((direction + 180) * count / 360).astype(int) % count
        bins, cells = min(RANK_BINS, ranks[-1] + 1), ranks[-1] + 1
        row, ranks = rank.values * bins // cells, (np.arange(bins) + 0.5) * cells / bins - 0.5
    size = directions.size * ranks.size

    def means(value: np.ndarray, place: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            mean = np.bincount(place, value, size) / np.bincount(place, minlength=size)
        return mean.reshape(directions.size, ranks.size)

    mapped = xr.apply_ufunc(
        means,
        values.drop_vars(["preferred_direction", "sensitivity_rank"]),
        xr.Variable(rank.dims, column * ranks.size + row),
        input_core_dims=[["neuron"], ["neuron"]],
        output_core_dims=[["direction", "sensitivity_rank"]],
        vectorize=True,
        keep_attrs=True,
    )
    return mapped.assign_coords(direction=directions, sensitivity_rank=ranks)
