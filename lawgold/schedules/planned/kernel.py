"""The planned schedules inside the loop."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold._support.variables import column
from lawgold.schedules.planned.parameters import ConstantStimuli, Fixed, Ramp
from lawgold.trial.players import LearnerKernel, ScheduleKernel
from lawgold.trial.records import Offer, Outcome, Response, Trial, trial_at


@struct
class StimuliKernel(ScheduleKernel):
    """Constant stimuli. A fixed level is a list of one."""

    levels: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, specs: Sequence[ConstantStimuli | Fixed]) -> Self:
        counts = np.array([len(spec.levels) for spec in specs])
        levels = np.zeros((len(specs), counts.max()))
        for row, spec in zip(levels, specs, strict=True):
            row[: len(spec.levels)] = spec.levels
        return cls(levels, counts)

    def next(self, i: int, offer: Offer, learner: LearnerKernel) -> Trial:
        return trial_at(offer, self.levels[i, int(offer.chance * self.counts[i])])


@struct
class RampKernel(ScheduleKernel):
    first: np.ndarray
    last: np.ndarray
    geometric: np.ndarray
    trials: np.ndarray
    seen: np.ndarray

    state = ("seen",)

    @classmethod
    def of(cls, specs: Sequence[Ramp], trials: Sequence[int]) -> Self:
        first, last = column(specs, "start_level"), column(specs, "end_level")
        geometric = np.array([spec.spacing == "log" for spec in specs])
        return cls(first, last, geometric, np.resize(trials, len(specs)), np.zeros(len(specs), int))

    def next(self, i: int, offer: Offer, learner: LearnerKernel) -> Trial:
        done = min(self.seen[i] / max(self.trials[i] - 1, 1), 1.0)
        first, last = self.first[i], self.last[i]
        if self.geometric[i]:
            return trial_at(offer, first ** (1 - done) * last**done)
        return trial_at(offer, first * (1 - done) + last * done)

    def update(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        self.seen[i] += 1
