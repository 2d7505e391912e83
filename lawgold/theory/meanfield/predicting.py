"""`predict`: the experiment and axes of a scan go in, and a Dataset like a scan's comes out."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import compress
from typing import cast

import numpy as np
import xarray as xr

from lawgold._support.inputs import Inputs
from lawgold._support.progress import ProgressBar
from lawgold._support.status import Status
from lawgold._support.variables import Labels, Variable
from lawgold.experiment import Experiment
from lawgold.experiment.axes import Axes
from lawgold.experiment.experiment import Described, as_values
from lawgold.experiment.grid import Grid
from lawgold.experiment.memory import check_memory, kept_bytes
from lawgold.learners.mt.parameters import MT
from lawgold.learners.mt.population import library_of
from lawgold.results.labels import labels_of
from lawgold.results.layout import Layout
from lawgold.simulation.training import load_inputs
from lawgold.theory.meanfield.coverage import (
    STAIRCASES,
    refuse_if_all,
    running_average,
    uncovered,
    why_not_with,
)
from lawgold.theory.meanfield.dynamics import MeanField
from lawgold.theory.meanfield.frozen import STALLED, UNALIKE, stalls
from lawgold.theory.meanfield.modes import PROFILE_DIRECTIONS, find_modes
from lawgold.theory.meanfield.outcomes import measure
from lawgold.theory.meanfield.steps import plan_steps

BATCH = 48  # learners at a time, so that their arrays stay in the processor's cache


def predict(
    experiment: Described = None,
    axes: Axes | None = None,
    *,
    progress: bool = True,
) -> xr.Dataset:
    """What a scan of the MT learner would find on average, from theory and with no trials.

    The result has one replicate, which stands for the mean of many. A cell that the theory does
    not cover is NaN, and the attribute `not_predicted` says why; if that is every cell, it raises
    `InputError`.

    `level` and `correct` are each trial's means, over all conditions. `weight_profile` is the mean
    weight by preferred `direction`. `share_at_bound` goes by the mean level, so it is only a rough
    guide. The seed and the number of replicates change nothing.

    Not modelled are other learners; `up-down`, `replay` and your own schedules; `hebbian` and your
    own rules; `bias_control`; more than two directions; interventions; `normalisation=subtractive`,
    `subtract_baseline` and an `initial_expectation` other than 0.5; steps that shrink; and the
    oracle with mixed viewing times. With over 60 blocks, or 50 conditions or viewing times, in a
    phase, simulating is faster.

    Its approximations fail with a tuning width below 1°, or over 2,000 correlated cells for each
    direction (the quadrature); in effect fewer than 50 neurons that tell the directions apart,
    which is about 200 default ones, or copies of fewer than 20 cells (too few to average over); one
    trial's α·|x| above 0.15·|w| (updates are not small); and a staircase's gain above 1, or gain ×
    window above 40, or above 20 for more than 40 windows (the level swings).

    Replicates differ too much with `expectation=none`; an `expectation_window` below 100;
    `sequential` with over 25 % false feedback; and under `reinforce`, a choice bias whose SD ever
    passes half of `decision_noise`. They also do so, at any checkpoint and in any condition, with a
    bias that takes over 88 % of the choices at zero coherence; biases that change the mean
    precision by over 10 %, or give it an SD above 40 % (18 % under `mean-reward` or `sequential`,
    10 % under `reinforce`); or a signal whose SD over replicates is above a tenth of its mean and,
    unless some feedback is false, above 0.3 of the noise's SD. A condition that has feedback and
    fails these takes the others with it.

    A few thousand quadrature points stand for the neurons. The weights can only move among the mean
    responses and their products with the covariance, which span about ten dimensions, so a step
    costs the same for any number of neurons. A step is a sixteenth of the trials so far in the
    phase or block, and shorter while a staircase swings. Steps three times finer, with more
    dimensions, change the presets' precision by under 0.5 %.

    Args:
        experiment: An `Experiment`, or its values as a mapping. By default, the default one.
        axes: The values to go through for each dotted key, as for `scan`. Without any, one run.
        progress: Whether to show a progress bar.

    Returns:
        A Dataset with a scan's variables, and `weight_profile`.

    >>> prediction = predict({"trials": 1000}, {"schedule.target_accuracy": [0.6, 0.8]})
    >>> prediction.precision.round().values.tolist()
    [[7.0], [8.0]]
    """
    return predict_grid(Grid(as_values(experiment), axes or {}), progress)


def predict_grid(grid: Grid, progress: bool = True) -> xr.Dataset:
    reasons, batches = uncovered(grid.cells), defaultdict(list)
    for numbers in grid.batches:
        for number in numbers:
            if number not in reasons:
                batches[numbers[0], _key(grid.cells[number])].append(number)
    covered = [grid.cells[number] for numbers in batches.values() for number in numbers]
    check_memory(sum(kept_bytes(_without_neurons(cell)) for cell in covered), 0)
    inputs, layout = load_inputs(covered), Layout(grid, replicates=1)
    with ProgressBar("predicting", len(covered), progress) as bar:
        for numbers in batches.values():
            for first in range(0, len(numbers), BATCH):
                reasons |= _predict_batch(layout, numbers[first : first + BATCH], inputs)
                bar(len(numbers[first : first + BATCH]))
    refuse_if_all(grid.cells, reasons)
    partly = _partly_predicted(layout)
    names = grid.cells[0].condition_names
    dims, shape = (("condition",), (len(names),)) if names else ((), ())
    status = np.full((len(reasons), *shape), Status.NOT_PREDICTED, np.int8)
    layout.put(list(reasons), {"status": Variable(dims, status)})
    result = layout.dataset("prediction", _labels)
    result.weight_profile.attrs["long_name"] = "mean weight of the neurons that prefer a direction"
    if explained := _explain(grid, reasons) + partly:
        result.attrs["not_predicted"] = " ".join(explained)
    return result


def _key(cell: Experiment) -> Hashable:
    """Cells of a batch that agree in this can take their steps together."""
    shapes = [
        running_average(spec)[1:] if spec.kind in STAIRCASES else len(getattr(spec, "levels", ()))
        for spec in cell.schedules
    ]
    learners = [cast(MT, stage.learner) for stage in cell.stages]
    rules = [(spec.rule, spec.multiplicative_noise > 0) for spec in learners]
    return plan_steps(cell), *shapes, *rules


def _without_neurons(cell: Experiment) -> Experiment:
    """For counting memory: a weight profile takes the place of the weights."""
    return cell.replace({"record.weights": False}) if cell.record.weights else cell


def _predict_batch(layout: Layout, numbers: Sequence[int], inputs: Inputs) -> dict[int, str]:
    """Put cells in the layout, and return the reason for each that was left out."""
    cells = layout.grid.cells
    first = cells[numbers[0]]
    spec = cast(MT, first.learner)
    modes = find_modes(spec, first.outline.tasks, library_of(spec, inputs))
    reasons = {}
    for n in numbers:
        for stage in cells[n].stages:
            moments = [modes.moments[track.task] for track in stage.tracks]
            fewest, longest = min(m.informative for m in moments), max(m.length for m in moments)
            if reason := why_not_with(cast(MT, stage.learner), fewest, longest):
                reasons[n] = reason
    if not (left := np.array([n for n in numbers if n not in reasons])).size:
        return reasons
    theory = MeanField(spec, modes, left.size)
    phases = zip(*(cells[n].stages for n in left), strict=True)
    courses = list(map(theory.train, phases, plan_steps(first)))
    variables = measure(first, modes, courses)
    missing = np.isin(variables["status"].values, (Status.NOT_PREDICTED, Status.NOT_TESTED))
    unalike, stalled = missing.reshape(left.size, -1).all(1), stalls(modes, first.stages, courses)
    kept = ~(unalike | stalled)
    layout.put(left[kept].tolist(), {n: Variable(d, v[kept]) for n, (d, v) in variables.items()})
    reasons |= dict.fromkeys(left[unalike].tolist(), UNALIKE)
    return reasons | dict.fromkeys(left[stalled].tolist(), STALLED)


def _labels(cell: Experiment) -> Labels:
    return labels_of(cell) | {"direction": ("direction", PROFILE_DIRECTIONS)}


def _explain(grid: Grid, reasons: Mapping[int, str]) -> list[str]:
    cells = defaultdict(list)
    for number, reason in sorted(reasons.items()):
        cells[reason].append(number)
    return [
        f"The mean-field theory does not apply to {grid.label(grid.places[first])}"
        + (f" and {len(others):,} more cell{'s' * (len(others) > 1)}" if others else "")
        + f": {reason}."
        for reason, (first, *others) in cells.items()
    ]


def _partly_predicted(layout: Layout) -> list[str]:
    """Why a condition is left out of a cell whose others are predicted."""
    left_out = (layout.arrays["status"] == Status.NOT_PREDICTED).any((0, 1))
    return [
        f"The mean-field theory leaves out values of the condition {name}, where {UNALIKE}."
        for name in compress(layout.grid.cells[0].condition_names, np.ravel(left_out))
    ]
