"""What grows with training: a value for each trial, block, checkpoint or phase."""

from collections.abc import Sequence

import numpy as np

from lawgold._numerics.noise import Seeds
from lawgold._support.status import Status
from lawgold._support.variables import BY_CONDITION, Variable, Variables, joined
from lawgold.experiment import Stage
from lawgold.learners.batch import LearnerBatch
from lawgold.learners.parameters import Learner
from lawgold.parameters.evaluation import Evaluation
from lawgold.trial.log import Log

SIDES = np.array([-1, 1], np.int8)


class History:
    """Chunks that never change once they are made. `saved` is a run that they go on from."""

    def __init__(self, conditions: Sequence[str], saved: Variables | None) -> None:
        self.conditions, self.saved = conditions, saved
        self.chunks: dict[str, list[Variable]] = {}

    def add(self, dim: str, name: str, steps: Sequence[Variable]) -> None:
        """More steps along `dim`."""
        values = np.array([step.values for step in steps]).swapaxes(0, 1)
        self.extend(name, Variable((dim, *steps[0].dims), values))

    def add_means(
        self, dim: str, name: str, stage: Stage, sums: np.ndarray, counts: np.ndarray
    ) -> None:
        """Means over trials, and in each condition. `sums` are as (step, condition, learner)."""
        self.extend(name, Variable((dim,), sums.sum(1).T / counts.sum(1)))
        if self.conditions:
            means = sums / np.where(counts, counts, np.nan)[..., None]
            each = [[Variable((), row) for row in step] for step in means]
            steps = [by_condition(name, step, stage, self.conditions) for step in each]
            self.add(dim, name + BY_CONDITION, steps)

    def add_shares(self, stage: Stage, counts: np.ndarray, learners: int) -> None:
        """How much of a phase each condition had."""
        if self.conditions:
            shares = [Variable((), np.full(learners, n / counts.sum())) for n in counts]
            name = "condition_share"
            self.add("phase", name, [by_condition(name, shares, stage, self.conditions)])

    def extend(self, name: str, chunk: Variable) -> None:
        if name not in self.chunks:
            self.chunks[name] = [self._before(self.saved, name, chunk)] if self.saved else []
        self.chunks[name].append(chunk)

    def _before(self, saved: Variables, name: str, chunk: Variable) -> Variable:
        """The saved run's values. Its conditions are the first of these, or it had none."""
        if name == "trial_condition" and name not in saved:
            trials = max(v.values.shape[1] for v in saved.values() if v.dims == ("trial",))
            return Variable(chunk.dims, np.zeros((1, trials), chunk.values.dtype))
        if name == "condition_share" and name not in saved:
            saved = {name: Variable(("phase",), np.ones_like(saved["phase_error_rate"].values))}
        dims, values = saved[name if name in saved else name.removesuffix(BY_CONDITION)]
        if "condition" in chunk.dims:
            known = values if "condition" in dims else values[:, :, None]
            values = _untested(name, known, 2, len(self.conditions))
            values[:, :, : known.shape[2]] = known
        return Variable(chunk.dims, values)

    def variables(self) -> Variables:
        """By dimension, since when a name first came depends on when there was a pause."""
        in_order = sorted(self.chunks.items(), key=lambda item: item[1][0].dims[0])
        return {name: joined(chunks) for name, chunks in in_order}


def frozen_tests(
    learners: LearnerBatch[Learner],
    stage: Stage,
    conditions: Sequence[str],
    evaluation: Evaluation,
    seeds: Seeds,
) -> Variables:
    """The test of each of a stage's conditions, along the experiment's if it has any."""
    tests = [learners.test(evaluation, seeds, k) for k in range(len(stage.tracks))]
    if not conditions:
        return tests[0]
    return {
        name: by_condition(name, [test[name] for test in tests], stage, conditions)
        for name in tests[0]
    }


def by_condition(
    name: str, each: Sequence[Variable], stage: Stage, conditions: Sequence[str]
) -> Variable:
    """A variable of each of a stage's conditions, placed among all of the experiment's."""
    known = np.stack([one.values for one in each], 1)
    values = _untested(name, known, 1, len(conditions))
    values[:, [conditions.index(track.name) for track in stage.tracks]] = known
    return Variable(("condition", *each[0].dims), values)


def over_phases(variables: Variables, name: str, trials: np.ndarray) -> Variable:
    """Each condition's mean over all its trials, from those in phases of so many `trials`."""
    shown = variables["condition_share"].values * trials[:, None]
    sums = np.nansum(variables[name + BY_CONDITION].values * shown, 1)
    with np.errstate(invalid="ignore"):  # a condition may never be trained
        return Variable(("condition",), sums / np.nansum(shown, 1))


def _untested(name: str, like: np.ndarray, axis: int, size: int) -> np.ndarray:
    shape = *like.shape[:axis], size, *like.shape[axis + 1 :]
    return np.full(shape, Status.NOT_TESTED if name.startswith("status") else np.nan, like.dtype)


def trial_variables(
    log: Log, stage: Stage, conditions: Sequence[str], trials: slice
) -> dict[str, np.ndarray]:
    """What a result says of some trials."""
    names = "level", "answer", "duration", "choice", "correct", "reward", "decision"
    variables = {name: getattr(log, name)[:, trials] for name in names}
    if stage.choices == 2:
        variables["side"] = SIDES[variables.pop("answer")]
        variables["choice"] = SIDES[variables["choice"]]
    if not stage.learner.heeds("task.duration"):
        del variables["duration"]
    if conditions:
        places = np.array([conditions.index(track.name) for track in stage.tracks], np.int16)
        variables["trial_condition"] = places[log.condition[:, trials]]
    for column, (name, dtype) in enumerate(stage.learner.trial_variables.items()):
        variables[name] = log.notes[:, trials, column].astype(dtype, copy=False)
    return variables
