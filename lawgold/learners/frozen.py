"""The frozen evaluation: a learner's psychometric function, with learning switched off."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from lawgold._numerics.noise import Noise, Purpose, Seeds
from lawgold._numerics.slope import fit_slopes
from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold._support.variables import Variable, Variables
from lawgold.experiment import Evaluation, Task
from lawgold.observers.psychometrics.options import THRESHOLD_ACCURACY
from lawgold.schedules.planned import StimuliKernel
from lawgold.trial.loop import Log, loop_for

THRESHOLD_LOGIT = math.log(THRESHOLD_ACCURACY / (1 - THRESHOLD_ACCURACY))
OUT_OF_RANGE = np.int8(Status.THRESHOLD_OUT_OF_RANGE)  # NumPy is slow to convert an enum


@lru_cache(maxsize=16)
def _geomspace(low: float, high: float, count: int) -> np.ndarray:
    return np.geomspace(low, high, count)


def evaluation_levels(evaluation: Evaluation) -> np.ndarray:
    return _geomspace(evaluation.min_level, evaluation.max_level, evaluation.levels).copy()


def threshold_of(precision: np.ndarray) -> np.ndarray:
    """The level at which a logistic of this slope reaches 81.6 %; NaN if it does not rise."""
    return THRESHOLD_LOGIT / np.where(precision > 0, precision, np.nan)


def frozen_trials(
    learners: Any, level: float, noise: Noise, log: Log, trials: int, task: Task
) -> None:
    """Run trials at one level, on random sides, without learning."""
    schedule = StimuliKernel(np.full((learners.size, 1), level), np.ones(learners.size, int))
    advance = loop_for(learners.kernel)
    advance(learners.kernel, schedule, noise, log, 0, trials, task.duration, False)


class FrozenTest:
    """One replicate's test.

    It has its own random numbers, so it cannot disturb training. They are the same each time it
    is given, so a difference between checkpoints or conditions is a difference in the learner.
    """

    def __init__(self, evaluation: Evaluation, task: Task, seeds: Seeds) -> None:
        self.evaluation, self.task, self.seeds = evaluation, task, seeds
        self.progress: Callable[[int], None] = lambda _: None  # told of simulated trials

    @cached_property
    def levels(self) -> np.ndarray:
        return evaluation_levels(self.evaluation)

    @cached_property
    def _chances(self) -> np.ndarray:
        """A uniform value for each trial, sorted and offset by level for one binary search."""
        shape = self.evaluation.levels, self.evaluation.trials_per_level
        chances = np.sort(self.seeds.generator(Purpose.TEST_COUNTS).random(shape))
        return (chances + np.arange(shape[0])[:, None]).ravel()

    def counts(self, learners: Any) -> np.ndarray:
        """Correct trials, as (learner, level)."""
        method, trials = self.evaluation.method, self.evaluation.trials_per_level
        accuracy = None if method == "simulate" else learners.accuracy(self.levels)
        if accuracy is None and method == "expected":
            raise InputError(
                "evaluation.method is expected, but this learner's accuracy is known only by "
                "simulating trials. Use evaluation.method=auto."
            )
        if accuracy is None:
            return self._simulate(learners)
        if method == "expected":
            return trials * accuracy
        offset = np.arange(self.levels.size)
        return np.searchsorted(self._chances, accuracy + offset) - trials * offset

    def _simulate(self, learners: Any) -> np.ndarray:
        noise, trials = Noise.of(self.seeds, test=True), self.evaluation.trials_per_level
        correct = np.empty((learners.size, self.levels.size))
        for k, level in enumerate(self.levels):
            log = Log.empty(learners.size)
            frozen_trials(learners, level, noise, log, trials, self.task)
            correct[:, k] = trials - log.errors
            self.progress(learners.size * trials)
        return correct

    def psychometric(self, learners: Any) -> Variables:
        """The counts, and the logistic function fitted to them."""
        correct = self.counts(learners).astype(float)
        total = np.full(self.levels.size, self.evaluation.trials_per_level)
        precision, status = fit_slopes(self.levels, correct, total, self.evaluation.solver)
        threshold = threshold_of(precision)
        easiest = 1 if learners.scale.steps == "logit" else np.inf
        status[np.isfinite(precision) & ~(threshold <= easiest)] = OUT_OF_RANGE
        return {
            "precision": Variable((), precision),
            "threshold": Variable((), threshold),
            "status": Variable((), status),
            "test_correct": Variable(("test_level",), correct),
        }
