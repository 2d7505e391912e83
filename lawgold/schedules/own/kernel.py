"""A user's own schedule, as a batch of plain Python objects."""

import math
from collections.abc import Sequence
from numbers import Real

import numpy as np

from lawgold._support.errors import InputError
from lawgold.parameters.own import optional_method
from lawgold.parameters.task import MAX_DURATION
from lawgold.schedules.own.parameters import OwnSchedule
from lawgold.schedules.parameters import Setting
from lawgold.trial.own import tell
from lawgold.trial.players import LearnerKernel, ScheduleKernel
from lawgold.trial.records import Offer, Outcome, Response, Trial


class OwnKernel(ScheduleKernel):
    def __init__(self, specs: Sequence[OwnSchedule], setting: Setting) -> None:
        self.name, self.learners, self.wanted = (
            specs[0].name,
            setting.learners,
            specs[0].wants("update"),
        )
        choices = setting.learners.choices
        self.sides = [-1, 1] if choices == 2 else list(range(choices))
        schedules = [spec.fresh() for spec in specs]
        self.starts = [optional_method(schedule, "start") for schedule in schedules]
        self.nexts, self.updates = (
            [getattr(schedule, name) for schedule in schedules] for name in ("next", "update")
        )

    def next(self, i: int, offer: Offer, learner: LearnerKernel) -> Trial:
        if start := self.starts[i]:  # seeded by its first trial, so cells share their numbers
            self.starts[i] = None
            start(np.random.default_rng(int(offer.chance * 2**52)))
        returned = self.nexts[i]()
        given = returned if isinstance(returned, tuple) else (returned,)
        offered = None, self.sides[offer.answer], offer.duration
        level, side, duration, *extra = given + offered[len(given) :]
        numbers = all(isinstance(value, Real) for value in (level, side, duration)) and not extra
        if not (
            numbers and math.isfinite(level) and side in self.sides and 0 < duration <= MAX_DURATION
        ):
            raise InputError(
                f"{self.name}.next() returned {returned!r}, but it should return a finite level, "
                f"or (level, side), or (level, side, duration), with a side among {self.sides} and "
                f"up to {MAX_DURATION} s."
            )
        self.learners.scale.check(f"the level from {self.name}.next()", float(level))
        if duration != offer.duration:
            self.learners.spec.check_duration(duration)
        return Trial(offer.condition, self.sides.index(side), float(level), float(duration))

    def update(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        tell(self.updates[i], self.wanted, trial, response, outcome, bool(outcome.correct))
