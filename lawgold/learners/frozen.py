"""The frozen test: a learner's psychometric function, with learning switched off.

It has its own random numbers, so it cannot disturb training. They are the same each time it is
given, so a difference between checkpoints or conditions is a difference in the learner.
"""

from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold._numerics.noise import Noise, Purpose, Seeds
from lawgold._numerics.slope import fit_slopes
from lawgold._support.status import Status, threshold_accuracy
from lawgold._support.variables import Labels, Variable, Variables
from lawgold.learners.batch import LearnerBatch, Spec
from lawgold.learners.curve import Curve, choices, precisions_among, right_in, signed, thresholds
from lawgold.parameters.evaluation import Evaluation
from lawgold.parameters.feedback import Feedback
from lawgold.parameters.task import Task
from lawgold.trial.design import Design, design_of
from lawgold.trial.log import Log
from lawgold.trial.loop import advance
from lawgold.trial.players import LearnerKernel, ScheduleKernel
from lawgold.trial.records import Offer, Trial

OUT_OF_RANGE = np.int8(Status.THRESHOLD_OUT_OF_RANGE)  # NumPy is slow to convert an enum
EITHER = -1  # in place of an answer, which is then left to chance


class Viewing(NamedTuple):
    """What a psychometric curve is of."""

    condition: int
    duration: float


class PsychometricBatch(LearnerBatch[Spec]):
    """`begin` must set `kernel` and `tasks`."""

    kernel: LearnerKernel
    tasks: tuple[Task, ...]

    def test(self, evaluation: Evaluation, seeds: Seeds, condition: int) -> Variables:
        """The answers come equally often, and the viewing times as they do in training."""
        levels, trials = levels_of(evaluation), evaluation.trials_per_level
        durations = self.tasks[condition].durations
        viewings = [Viewing(condition, duration) for duration in durations]
        trials_each = -(-trials // (self.choices * len(viewings)))

        def curve(levels: np.ndarray) -> np.ndarray:
            curves = (self.curve(viewing, levels, trials_each, seeds) for viewing in viewings)
            return reduce(np.add, curves) / len(viewings)

        chances = curve(levels)
        accuracy = right_in(chances).mean(2)
        if evaluation.method == "expected":
            correct = trials * accuracy
        elif evaluation.method == "auto" and all(self.is_known(one, levels) for one in viewings):
            correct = _binomial_draws(accuracy, trials, seeds)
        else:
            noise, design = Noise.of(seeds, test=True), self.frozen_design(condition, durations)
            correct = np.column_stack(
                [self.count(design, x, EITHER, trials, noise) for x in levels]
            )
        easiest = 1 if self.scale.steps == "logit" else self.scale.max_level or 0
        return summarise(curve, chances, correct.astype(float), evaluation, easiest)

    def is_known(self, viewing: Viewing, levels: np.ndarray) -> bool:
        """Whether `curve` needs no simulated trials."""
        return False

    def curve(self, viewing: Viewing, levels: np.ndarray, trials: int, seeds: Seeds) -> np.ndarray:
        """The learners' `Curve` at some levels. Any that is simulated has `trials` for each answer.

        Counting answers is the last resort: a learner that can, gives probabilities instead.
        """
        noise = Noise.of(seeds, test=True)
        design = self.frozen_design(viewing.condition, (viewing.duration,))
        counts = [[self.count(design, x, k, trials, noise) for k in (0, 1)] for x in levels]
        return np.moveaxis(np.array(counts), 2, 0) / trials

    def frozen_design(self, condition: int, durations: tuple[float, ...]) -> Design:
        """That of trials in one condition alone."""
        rest = Task(duration=durations), Feedback()
        return design_of(self.choices, tuple((k == condition, *rest) for k in range(condition + 1)))

    def count(
        self, design: Design, level: float, answer: int, trials: int, noise: Noise
    ) -> np.ndarray:
        """Each learner's correct answers in some frozen trials."""
        log, schedule = Log.empty(self.size, design.shares.size), OneStimulus(level, answer)
        advance(self.kernel, schedule, noise, log, range(trials), design, False)
        return trials - log.errors.sum(0)


@struct
class OneStimulus(ScheduleKernel):
    level: float
    answer: int

    def next(self, i: int, offer: Offer, learner: LearnerKernel) -> Trial:
        answer = offer.answer if self.answer == EITHER else self.answer
        return Trial(offer.condition, answer, self.level, offer.duration)


def summarise(
    curve: Curve, chances: np.ndarray, correct: np.ndarray, evaluation: Evaluation, easiest: float
) -> Variables:
    """The test's variables. `chances` is the curve at its levels, and `correct` its counts."""
    levels = levels_of(evaluation)
    total = np.full(levels.size, evaluation.trials_per_level)
    count = max(chances.shape[2], 2)
    if count == 2:
        precision, status = fit_slopes(levels, correct, total, evaluation.solver)
        details = choices(levels, chances)
    else:
        precision, status = precisions_among(count, levels, correct / total)
        details = {"confusion": Variable(("test_level", "shown", "chosen"), chances.astype("f4"))}
    threshold = thresholds(curve, levels, chances, easiest, threshold_accuracy(count))
    status[np.isfinite(precision) & np.isnan(threshold)] = OUT_OF_RANGE
    return {
        "precision": Variable((), precision),
        "threshold": Variable((), threshold),
        "status": Variable((), status),
        "test_correct": Variable(("test_level",), correct),
        **details,
    }


@lru_cache(maxsize=16)
def levels_of(evaluation: Evaluation) -> np.ndarray:
    """The levels of a test. The array is shared, so leave it as it is."""
    return np.geomspace(evaluation.min_level, evaluation.max_level, evaluation.levels)


def test_labels(evaluation: Evaluation, choices: int = 2) -> Labels:
    levels = levels_of(evaluation).copy()
    labels: Labels = {
        "test_level": ("test_level", levels),
        "test_trials": ("test_level", np.full(levels.size, evaluation.trials_per_level)),
    }
    if choices == 2:
        return labels | {"signed_level": ("signed_level", signed(levels))}
    return labels | {name: (name, np.arange(choices)) for name in ("shown", "chosen")}


def _binomial_draws(accuracy: np.ndarray, trials: int, seeds: Seeds) -> np.ndarray:
    """Counts as (learner, level), from one uniform value for each trial that all learners share."""
    offset = np.arange(accuracy.shape[1])  # it keeps the levels apart, for one binary search
    chances = _sorted_chances(seeds, offset.size, trials)
    return np.searchsorted(chances, accuracy + offset) - trials * offset


@lru_cache(maxsize=4)  # every checkpoint asks again
def _sorted_chances(seeds: Seeds, levels: int, trials: int) -> np.ndarray:
    chances = np.sort(seeds.generator(Purpose.TEST_COUNTS).random((levels, trials)))
    return (chances + np.arange(levels)[:, None]).ravel()
