"""A user's own schedule, as a batch of plain Python objects."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

from lawgold.errors import InputError
from lawgold.experiment import Scale
from lawgold.loop import Stimulus
from lawgold.schedules.base import Setting


class OwnKernel:
    state = ()

    def __init__(self, schedules: list[Any], scale: Scale) -> None:
        self.schedules, self.scale = schedules, scale

    @classmethod
    def build(cls, specs: Sequence[Any], setting: Setting) -> Self:
        return cls([spec.fresh() for spec in specs], setting.scale)

    def next(self, i: int, offer: Stimulus, learner: Any) -> tuple[float, int, float]:
        level = self.schedules[i].next()
        source = f"the level from {type(self.schedules[i]).__name__}.next()"
        if not isinstance(level, Real) or not math.isfinite(level):
            raise InputError(f"{source} is {level!r}, but it should be a finite number.")
        self.scale.check(source, float(level))
        return float(level), offer.side, offer.duration

    def at_bound(self, i: int) -> bool:
        return False

    def update(self, i: int, correct: bool) -> None:
        self.schedules[i].update(bool(correct))
