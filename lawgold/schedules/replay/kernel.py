"""A replay inside the loop."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold.schedules.parameters import Setting
from lawgold.schedules.replay.parameters import Replay
from lawgold.schedules.replay.session import read_session
from lawgold.trial.players import LearnerKernel, ScheduleKernel
from lawgold.trial.records import Offer, Outcome, Response, Trial


@struct
class ReplayKernel(ScheduleKernel):
    level: np.ndarray
    side: np.ndarray  # 0 leaves it to chance
    duration: np.ndarray  # empty leaves it to the task
    seen: np.ndarray

    state = ("seen",)

    @classmethod
    def of(cls, specs: Sequence[Replay], setting: Setting) -> Self:
        scale, directions = setting.learners.scale, next(iter(setting.tasks.values())).directions
        session = setting.inputs.get(read_session, specs[0], scale, directions)
        return cls(session.level, session.side, session.duration, np.zeros(len(specs), int))

    def next(self, i: int, offer: Offer, learner: LearnerKernel) -> Trial:
        row = self.seen[i]
        answer = int(self.side[row] > 0) if self.side[row] else offer.answer
        duration = self.duration[row] if self.duration.size else offer.duration
        return Trial(offer.condition, answer, self.level[row], duration)

    def update(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        self.seen[i] += 1
