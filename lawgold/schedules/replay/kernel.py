"""A replay inside the loop."""

import math
from typing import Self

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold.schedules.replay.session import Session
from lawgold.trial.feedback import Terms
from lawgold.trial.players import LearnerKernel, ScheduleKernel
from lawgold.trial.records import UNKNOWN, Offer, Outcome, Response, Trial


@struct
class ReplayKernel(ScheduleKernel):
    """It has the arrays of a `Session`."""

    conditions: np.ndarray
    level: np.ndarray
    answer: np.ndarray
    duration: np.ndarray
    reward: np.ndarray
    false: np.ndarray
    seen: np.ndarray

    state = ("seen",)

    @classmethod
    def of(cls, session: Session, size: int) -> Self:
        return cls(*session[1:], seen=np.zeros(size, int))  # type: ignore[misc]

    def condition(self, drawn: int) -> int:
        return self.conditions[self.seen[0]] if self.conditions.size else drawn

    def next(self, i: int, offer: Offer, learner: LearnerKernel) -> Trial:
        row = self.seen[i]
        answer = offer.answer if self.answer[row] == UNKNOWN else self.answer[row]
        duration = self.duration[row] if self.duration.size else offer.duration
        return Trial(offer.condition, answer, self.level[row], duration)

    def terms(self, i: int, usual: Terms) -> Terms:
        """The learner makes its own choice, on the terms that the observer had."""
        if not self.reward.size:
            return usual
        row = self.seen[i]
        stake = self.reward[row] if self.reward[row] > 0 else usual.stake
        return Terms(not math.isnan(self.reward[row]), self.false[row], stake, usual.correction)

    def update(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        self.seen[i] += 1
