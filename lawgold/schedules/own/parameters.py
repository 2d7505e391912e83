"""A user's own schedule, as parameters."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from lawgold.parameters.own import RECORDS, Own
from lawgold.schedules.parameters import Schedule, Setting

if TYPE_CHECKING:
    from lawgold.trial.players import ScheduleKernel


class OwnSchedule(Own, Schedule):
    """An object with `next()` and `update(correct)`."""

    methods: ClassVar = {"next": ((), ()), "update": (("correct",), RECORDS)}

    kind: Literal["own"] = "own"

    @property
    def target(self) -> float | None:
        target = self.parameters.get("target_accuracy")
        return target if isinstance(target, int | float) else None

    def build(self, specs: Sequence[Self], setting: Setting) -> "ScheduleKernel":
        from lawgold.schedules.own.kernel import OwnKernel

        return OwnKernel(specs, setting)
