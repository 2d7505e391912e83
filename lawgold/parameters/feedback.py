"""The table `[feedback]`."""

from typing import ClassVar, Literal

from lawgold.parameters.base import Parameters
from lawgold.parameters.fields import Unless, field
from lawgold.parameters.shares import Share, one_for_each

GIVEN = Unless("feedback.share", 0)


class Feedback(Parameters):
    """What the learner is told. Staircases and error rates go by what was really correct."""

    table: ClassVar[str] = "feedback"

    share: float = field(1.0, "The share of trials that have feedback.", theory=True, ge=0, le=1)
    false_share: Share | tuple[Share, ...] = field(
        0.0,
        "The share of it that says the opposite of the truth; or a list, one for each direction.",
        GIVEN,
        theory=True,
    )
    kind: Literal["reward", "answer"] = field(
        "reward",
        "Whether an error is only not rewarded, or also corrected. With two choices these are one.",
        GIVEN,
        theory=True,
    )

    def false_shares(self, choices: int) -> tuple[float, ...]:
        return one_for_each("feedback.false_share", self.false_share, choices)
