"""The staircases inside the loop."""

import math
from collections.abc import Sequence
from typing import Self, get_args

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold._support.variables import column
from lawgold.parameters.scale import Scale, Steps
from lawgold.schedules.bounded import BoundedKernel
from lawgold.schedules.staircase.parameters import RunningAverage, Staircase, Stepping
from lawgold.trial.records import Outcome, Response, Trial

LINEAR, LOG, LOGIT = range(3)
LONGEST_STEP = 300.0  # its exponential is still finite


@struct
class StaircaseKernel(BoundedKernel):
    axis: int

    def move(self, i: int, step: float) -> None:
        """Step along the learner's axis."""
        level = self.level[i]
        if self.axis == LINEAR:
            level += step
        elif self.axis == LOG:
            level *= math.exp(min(step, LONGEST_STEP))
        else:
            level /= level + (1 - level) * math.exp(min(-step, LONGEST_STEP))
        self.set_level(i, level)


def _start(
    specs: Sequence[Staircase], scale: Scale
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """The fields of `StaircaseKernel`."""
    level, lowest, highest = (column(specs, f"{end}_level") for end in ("start", "min", "max"))
    return level, lowest, highest, get_args(Steps).index(scale.steps)


@struct
class RunningAverageKernel(StaircaseKernel):
    target: np.ndarray
    gain: np.ndarray
    window: np.ndarray
    warmup: np.ndarray
    outcomes: np.ndarray  # a ring
    rewards: np.ndarray  # its sum
    seen: np.ndarray

    state = ("level", "outcomes", "rewards", "seen")

    @classmethod
    def of(cls, specs: Sequence[RunningAverage], scale: Scale) -> Self:
        window, size = column(specs, "window", int), len(specs)
        return cls(
            *_start(specs, scale),
            target=column(specs, "target"),
            gain=column(specs, "gain"),
            window=window,
            warmup=column(specs, "warmup", int),
            outcomes=np.zeros((size, window.max()), np.int8),
            rewards=np.zeros(size, int),
            seen=np.zeros(size, int),
        )

    def update(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        slot = self.seen[i] % self.window[i]
        self.rewards[i] += int(outcome.correct) - int(self.outcomes[i, slot])
        self.outcomes[i, slot] = outcome.correct
        self.seen[i] += 1
        if self.seen[i] > self.warmup[i]:
            accuracy = self.rewards[i] / min(self.seen[i], self.window[i])
            self.move(i, self.gain[i] * (self.target[i] - accuracy))


@struct
class UpDownKernel(StaircaseKernel):
    rule: np.ndarray  # (learner, [down, up, step down over step up])
    steps: np.ndarray  # (learner, reversals so far); the last column goes on for ever
    streak: np.ndarray  # correct trials in a row, or minus the errors in a row
    heading: np.ndarray  # the sign of the last move, or 0 before the first
    reversals: np.ndarray

    state = ("level", "streak", "heading", "reversals")

    @classmethod
    def of(cls, specs: Sequence[Stepping], scale: Scale) -> Self:
        steps = np.empty((len(specs), max(len(spec.steps) for spec in specs)))
        for row, spec in zip(steps, specs, strict=True):
            row[:] = spec.steps[-1]
            row[: len(spec.steps)] = spec.steps
        streak, heading, reversals = np.zeros((3, len(specs)), int)
        return cls(*_start(specs, scale), column(specs, "rule"), steps, streak, heading, reversals)

    def update(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        down, up, ratio = self.rule[i]
        if outcome.correct:
            self.streak[i] = max(self.streak[i], 0) + 1
        else:
            self.streak[i] = min(self.streak[i], 0) - 1
        if self.streak[i] not in (down, -up):
            return
        self.streak[i] = 0
        heading, before = -1 if outcome.correct else 1, self.level[i]
        self.reversals[i] += heading == -self.heading[i]
        step = self.steps[i, min(self.reversals[i], self.steps.shape[1] - 1)]
        self.move(i, -step * ratio if outcome.correct else step)
        if self.level[i] != before:  # pressing against the bound at which it starts is no move
            self.heading[i] = heading
