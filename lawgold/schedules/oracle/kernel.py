"""The oracle inside the loop."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold._support.variables import column
from lawgold.schedules.bounded import BoundedKernel
from lawgold.schedules.oracle.parameters import Oracle
from lawgold.schedules.parameters import Setting
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import Offer, Trial, trial_at


@struct
class OracleKernel(BoundedKernel):
    margin: np.ndarray
    owner: np.ndarray  # the learner of each row, who has one for each condition

    state = ("level",)

    @classmethod
    def of(cls, specs: Sequence[Oracle], setting: Setting) -> Self:
        lowest, highest = column(specs, "min_level"), column(specs, "max_level")
        margin = setting.learners.margin(column(specs, "target"))
        owner = np.arange(len(specs), dtype=np.uint32) // len(setting.trials)
        return cls(highest.copy(), lowest, highest, margin, owner)

    def next(self, i: int, offer: Offer, learner: LearnerKernel) -> Trial:
        level = learner.level_for(self.owner[i], offer, self.margin[i], self.level[i])
        self.set_level(i, level)
        return trial_at(offer, self.level[i])
