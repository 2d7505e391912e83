"""A user's own schedule, as a batch of plain Python objects."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np

from lawgold._support.errors import InputError
from lawgold.experiment import Scale
from lawgold.schedules.base import Setting
from lawgold.trial.loop import Stimulus


class OwnKernel:
    state = ()

    def __init__(self, schedules: list[Any], scale: Scale) -> None:
        self.schedules, self.scale = schedules, scale
        self.waiting = [hasattr(schedule, "start") for schedule in schedules]

    @classmethod
    def build(cls, specs: Sequence[Any], setting: Setting) -> Self:
        return cls([spec.fresh() for spec in specs], setting.scale)

    def next(self, i: int, offer: Stimulus, learner: Any) -> tuple[float, int, float]:
        schedule = self.schedules[i]
        if self.waiting[i]:  # seeded by its first trial, so conditions share their random numbers
            self.waiting[i] = False
            if callable(schedule.start):
                schedule.start(np.random.default_rng(int(offer.chance * 2**52)))
        answer = schedule.next()
        given = answer if isinstance(answer, tuple) else (answer,)
        level, side, duration, *extra = given + (None, offer.side, offer.duration)[len(given) :]
        source = f"{type(schedule).__name__}.next()"
        numbers = all(isinstance(value, Real) for value in (level, side, duration))
        if extra or not (
            numbers and math.isfinite(level) and abs(side) == 1 and 0 < duration <= 60
        ):
            raise InputError(
                f"{source} returned {answer!r}, but it should return a finite level, or (level, "
                "side), or (level, side, duration), with a side of -1 or +1 and up to 60 s."
            )
        self.scale.check(f"the level from {source}", float(level))
        return float(level), int(side), float(duration)

    def at_bound(self, i: int) -> bool:
        return False

    def update(self, i: int, correct: bool) -> None:
        self.schedules[i].update(bool(correct))
