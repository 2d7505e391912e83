"""Specificity: how much of what was learned is left when the axis of motion turns."""

from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from lawgold._numerics.angles import wrap
from lawgold._support.checks import checked
from lawgold._support.progress import ProgressBar
from lawgold._support.variables import Variable, Variables
from lawgold.analysis.snapshots import (
    At,
    Readouts,
    Snapshots,
    TaskChanges,
    labelled,
)
from lawgold.learners.frozen import test_labels
from lawgold.parameters.evaluation import Evaluation
from lawgold.parameters.task import Task

LONG_NAMES = {
    "rotation": "degrees added to both directions",
    "transfer": "precision, over that without rotation",
}


def specificity(
    result: xr.Dataset,
    *,
    rotations: Sequence[float] = range(-80, 81, 10),
    at: At = None,
    task: TaskChanges = None,
    evaluation: Evaluation | Mapping[str, object] | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """The frozen test, with both directions turned by each of `rotations`, and by 0.

    The readout has no bias term to adjust, so in a fine task a small rotation already makes it
    choose one side.

    Args:
        result: A run, or one cell of a scan that kept its weights.
        rotations: In degrees.
        at: Trials that have a checkpoint, or "all". By default the end of training.
        task: Changes to the task of each checkpoint's phase.
        evaluation: Changes to the frozen test.
        workers: Cores to use. By default all that are allowed.
        progress: Whether to show a progress bar.

    Returns:
        The test's variables along `rotation`, and `transfer`: the precision over that at 0. It is
        negative where the readout gives the opposite answer, and NaN unless that at 0 is positive.
    """
    listed = [
        checked("a rotation", r, float, ge=-360, le=360) for r in np.ravel(rotations).tolist()
    ]
    angles, readouts = np.union1d(listed, 0.0), Readouts(result, at, task)
    tested = readouts.experiment.replace({} if evaluation is None else {"evaluation": evaluation})

    def turn(snapshots: Snapshots) -> Variables:
        trained, tests = snapshots.stage.task, []
        with snapshots.learners() as learners:
            for angle in angles:
                directions = wrap(np.add(trained.directions, angle)).tolist()
                turned = Task(directions=directions, duration=trained.duration)
                learners.begin(
                    [snapshots.spec] * learners.size,
                    snapshots.stage.scene._replace(tasks=(turned,)),
                )
                tests.append(learners.test(tested.evaluation, snapshots.seeds, 0))
                bar(learners.size)
        return {
            name: Variable(("rotation", *dims), np.stack([t[name].values for t in tests], 1))
            for name, (dims, _) in tests[0].items()
        }

    tests = readouts.weights[..., 0].size * angles.size * result.sizes.get("condition", 1)
    with ProgressBar("testing", tests, progress) as bar:
        found = readouts.measure(
            turn,
            workers,
            rotation=angles,
            **test_labels(tested.evaluation),
        )
    unturned = found.precision.sel(rotation=0, drop=True)
    found["transfer"] = found.precision / unturned.where(unturned > 0)
    return labelled(found, result, tested, "specificity", LONG_NAMES)
