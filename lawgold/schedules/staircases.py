"""Schedules that follow the learner's answers."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold._support.variables import column
from lawgold.schedules.base import BoundedKernel, Setting

LINEAR, LOG, LOGIT = range(3)


@struct
class StaircaseKernel(BoundedKernel):
    axis: int

    def move(self, i: int, step: float) -> None:
        """Step along the learner's axis."""
        level = self.level[i]
        if self.axis == LINEAR:
            level += step
        elif self.axis == LOG:
            level *= math.exp(min(step, 300.0))
        else:
            level /= level + (1 - level) * math.exp(min(-step, 300.0))
        self.set_level(i, level)


def _start(specs: Sequence[Any], setting: Setting) -> dict[str, Any]:
    return {
        "level": column(specs, "start_level"),
        "lowest": column(specs, "min_level"),
        "highest": column(specs, "max_level"),
        "axis": ("linear", "log", "logit").index(setting.scale.steps),
    }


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
    def build(cls, specs: Sequence[Any], setting: Setting) -> Self:
        window, size = column(specs, "window", int), len(specs)
        return cls(
            target=column(specs, "target"),
            gain=column(specs, "gain"),
            window=window,
            warmup=column(specs, "warmup", int),
            outcomes=np.zeros((size, window.max()), np.int8),
            rewards=np.zeros(size, int),
            seen=np.zeros(size, int),
            **_start(specs, setting),
        )

    def update(self, i: int, correct: bool) -> None:
        slot = self.seen[i] % self.window[i]
        self.rewards[i] += int(correct) - int(self.outcomes[i, slot])
        self.outcomes[i, slot] = correct
        self.seen[i] += 1
        if self.seen[i] > self.warmup[i]:
            accuracy = self.rewards[i] / min(self.seen[i], self.window[i])
            self.move(i, self.gain[i] * (self.target[i] - accuracy))


@struct
class UpDownKernel(StaircaseKernel):
    rule: np.ndarray  # (learner, [down, up, step down, step up])
    streak: np.ndarray  # correct trials in a row, or minus the errors in a row

    state = ("level", "streak")

    @classmethod
    def build(cls, specs: Sequence[Any], setting: Setting) -> Self:
        streak = np.zeros(len(specs), int)
        return cls(rule=column(specs, "rule"), streak=streak, **_start(specs, setting))

    def update(self, i: int, correct: bool) -> None:
        streak = max(self.streak[i], 0) + 1 if correct else min(self.streak[i], 0) - 1
        if streak == self.rule[i, 0] or -streak == self.rule[i, 1]:
            self.move(i, -self.rule[i, 2] if correct else self.rule[i, 3])
            streak = 0
        self.streak[i] = streak
