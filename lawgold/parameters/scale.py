"""What a learner's level is."""

import math
from typing import Literal, NamedTuple

from lawgold._support.checks import not_a_proportion
from lawgold._support.errors import InputError

Steps = Literal["linear", "log", "logit"]
ENDS = {"linear": (-math.inf, math.inf), "log": (0, math.inf), "logit": (0, 1)}


class Scale(NamedTuple):
    """A level's name, its axis, and its default bounds and start. A higher level is easier.

    Attributes:
        name: What figures call the level.
        steps: The axis along which a staircase moves: `linear`, `log` or `logit`.
        min_level: The hardest level, unless the schedule has its own.
        max_level: Likewise the easiest.
        start_level: Likewise the first.
    """

    name: str
    steps: Steps  # the axis along which a staircase moves
    min_level: float | None  # these three are None where they depend on data
    max_level: float | None
    start_level: float | None

    @property
    def easiest(self) -> float:
        """The highest level that can exist."""
        return ENDS[self.steps][1]

    def check(self, key: str, level: float, moves: bool = False) -> None:
        """Refuse an impossible level.

        Args:
            key: Its name in the message.
            level: The level.
            moves: Whether a staircase moves it, so that it must also be off the ends of its axis.
        """
        low, high = ENDS[self.steps]
        if level > high:
            raise InputError(not_a_proportion(key, level))
        if level < low:
            raise InputError(f"{key} is {level:g}, but the {self.name} cannot be negative.")
        if moves and level in (low, high):
            side, example = ("above", 0.001) if level == low else ("below", 0.999)
            raise InputError(
                f"{key} is {level:g}, but a staircase moves along the {self.steps} of the "
                f"{self.name}, so it must be {side} {level:g}, as {example} is."
            )


COHERENCE = Scale("coherence", "logit", 0.001, 0.999, 0.9)
