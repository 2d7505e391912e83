"""The schedule that knows the learner's skill."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold._support.variables import column
from lawgold.schedules.base import BoundedKernel, Setting
from lawgold.trial.loop import Stimulus


@struct
class OracleKernel(BoundedKernel):
    margin: np.ndarray

    state = ("level",)

    @classmethod
    def build(cls, specs: Sequence[Any], setting: Setting) -> Self:
        lowest, highest = column(specs, "min_level"), column(specs, "max_level")
        return cls(highest.copy(), lowest, highest, setting.margin(column(specs, "target")))

    def next(self, i: int, offer: Stimulus, learner: Any) -> tuple[float, int, float]:
        self.set_level(i, learner.level_for(i, self.margin[i], self.level[i]))
        return self.level[i], offer.side, offer.duration
