"""Schedules that take no notice of the learner's answers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold._support.variables import column
from lawgold.schedules.base import ScheduleKernel, Setting
from lawgold.trial.loop import Stimulus


@struct
class StimuliKernel(ScheduleKernel):
    """Constant stimuli. A fixed level is a list of one."""

    levels: np.ndarray
    choices: np.ndarray

    @classmethod
    def build(cls, specs: Sequence[Any], setting: Setting) -> Self:
        choices = np.array([len(spec.levels) for spec in specs])
        levels = np.zeros((len(specs), choices.max()))
        for row, spec in zip(levels, specs, strict=True):
            row[: len(spec.levels)] = spec.levels
        return cls(levels, choices)

    def next(self, i: int, offer: Stimulus, learner: Any) -> tuple[float, int, float]:
        return self.levels[i, int(offer.chance * self.choices[i])], offer.side, offer.duration


@struct
class RampKernel(ScheduleKernel):
    first: np.ndarray
    last: np.ndarray
    geometric: np.ndarray
    trials: int
    seen: np.ndarray

    @classmethod
    def build(cls, specs: Sequence[Any], setting: Setting) -> Self:
        first, last = column(specs, "start_level"), column(specs, "end_level")
        geometric = np.array([spec.spacing == "log" for spec in specs])
        return cls(first, last, geometric, setting.trials, np.zeros(len(specs), int))

    def next(self, i: int, offer: Stimulus, learner: Any) -> tuple[float, int, float]:
        done = min(self.seen[i] / max(self.trials - 1, 1), 1.0)
        first, last = self.first[i], self.last[i]
        if self.geometric[i]:
            return first ** (1 - done) * last**done, offer.side, offer.duration
        return first * (1 - done) + last * done, offer.side, offer.duration

    def update(self, i: int, correct: bool) -> None:
        self.seen[i] += 1
