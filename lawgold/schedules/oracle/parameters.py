"""The parameters of the oracle."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Self

from lawgold._support.errors import InputError
from lawgold.learners.parameters import Learner
from lawgold.schedules.parameters import Setting, Targeted

if TYPE_CHECKING:
    from lawgold.trial.players import ScheduleKernel


class Oracle(Targeted):
    """Knows the learner's skill, and sets the level at which it meets the target exactly."""

    kind: Literal["oracle"] = "oracle"

    def check(self, learner: Learner, choices: int) -> None:
        super().check(learner, choices)
        if reason := learner.why_no_oracle(choices):
            raise InputError(
                f"the oracle schedule cannot drive the learner {learner.kind}: {reason}. "
                "Use schedule.kind=running-average."
            )

    def build(self, specs: Sequence[Self], setting: Setting) -> "ScheduleKernel":
        from lawgold.schedules.oracle.kernel import OracleKernel

        return OracleKernel.of(specs, setting)
