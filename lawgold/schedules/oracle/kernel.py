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

    state = ("level",)

    @classmethod
    def of(cls, specs: Sequence[Oracle], setting: Setting) -> Self:
        lowest, highest = column(specs, "min_level"), column(specs, "max_level")
        margin = setting.learners.margin(column(specs, "target"))
        return cls(highest.copy(), lowest, highest, margin)

    def next(self, i: int, offer: Offer, learner: LearnerKernel) -> Trial:
        self.set_level(i, learner.level_for(i, self.margin[i], self.level[i]))
        return trial_at(offer, self.level[i])
