"""What the kernels of schedules with bounds share."""

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold.trial.players import LearnerKernel, ScheduleKernel
from lawgold.trial.records import Offer, Trial, trial_at


@struct
class BoundedKernel(ScheduleKernel):
    level: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray

    def next(self, i: int, offer: Offer, learner: LearnerKernel) -> Trial:
        return trial_at(offer, self.level[i])

    def at_bound(self, i: int, trial: Trial) -> bool:
        return (self.level[i] <= self.lowest[i]) | (self.level[i] >= self.highest[i])

    def set_level(self, i: int, level: float) -> None:
        """Clipping the level itself means that it cannot wind up past a bound."""
        self.level[i] = min(max(level, self.lowest[i]), self.highest[i])
