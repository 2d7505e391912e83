"""The table `[task]`."""

from itertools import pairwise
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from lawgold._support.errors import InputError
from lawgold.parameters.base import Parameters
from lawgold.parameters.fields import field
from lawgold.parameters.shares import Share, add_up_to_one, one_for_each

MAX_DURATION = 60  # seconds
MAX_DIRECTIONS = 360
MAX_REWARD = 1_000_000

Angle = Annotated[float, Field(ge=-360, le=360)]
Seconds = Annotated[float, Field(gt=0, le=MAX_DURATION)]
Amount = Annotated[float, Field(ge=0, le=MAX_REWARD)]


class Task(Parameters):
    """The stimuli to be told apart."""

    table: ClassVar[str] = "task"

    directions: tuple[Angle, ...] = field(
        (-90.0, 90.0),
        "Directions of motion, degrees, one for each choice. Two are the sides −1 and +1.",
        theory=True,
    )
    duration: Seconds | Annotated[tuple[Seconds, ...], Field(min_length=1, max_length=100)] = field(
        1.0, "Viewing time, seconds; or a list, from which each trial draws one.", theory=True
    )
    prior: Share | tuple[Share, ...] | Literal["equal"] = field(
        "equal",
        "How often the last direction is shown in training; or a list, one for each.",
        theory=True,
    )
    rewards: Amount | tuple[Amount, ...] = field(
        1.0, "What a correct choice earns; or a list, one for each direction.", theory=True
    )

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if not 2 <= len(self.directions) <= MAX_DIRECTIONS:
            raise ValueError(
                f"task.directions should list from 2 to {MAX_DIRECTIONS} directions, as "
                f"[-90, 90] does, but it has {len(self.directions):,}."
            )
        seen: dict[float, float] = {}
        for direction in self.directions:
            if direction % 360 in seen:
                pair = [seen[direction % 360], direction]
                raise ValueError(f"in task.directions, {pair} are the same direction.")
            seen[direction % 360] = direction
        return self

    @property
    def durations(self) -> tuple[float, ...]:
        return self.duration if isinstance(self.duration, tuple) else (self.duration,)

    @property
    def only_duration(self) -> float:
        """For what has no meaning with several."""
        if len(self.durations) > 1:
            raise InputError(
                f'this takes one viewing time, as in task={{"duration": {self.durations[0]:g}}}.'
            )
        return self.durations[0]

    def priors(self, choices: int) -> tuple[float, ...]:
        """
        >>> Task(prior=0.5).priors(3)
        (0.25, 0.25, 0.5)
        """
        if self.prior == "equal":
            return (1 / choices,) * choices
        if isinstance(self.prior, tuple):
            return add_up_to_one("task.prior", one_for_each("task.prior", self.prior, choices))
        return *((1 - self.prior) / (choices - 1),) * (choices - 1), self.prior

    def stakes(self, choices: int) -> tuple[float, ...]:
        """What each choice earns when it is correct."""
        return one_for_each("task.rewards", self.rewards, choices)

    def check_testable(self, trained: "Task") -> None:
        """Refuse a change to the `trained` task that a frozen learner would never meet."""
        for name in "prior", "rewards":
            if getattr(self, name) != getattr(trained, name):
                raise InputError(
                    f"task.{name} would have no effect on a frozen test, which shows the "
                    "directions equally often and pays nothing. It is for training."
                )

    @property
    def label(self) -> str:
        """
        >>> Task().label, Task(duration=0.5).label
        ('-90° v 90°', '-90° v 90° for 0.5 s')
        >>> Task(directions=range(0, 360, 30)).label
        '0° to 330° by 30°'
        """
        directions = " v ".join(f"{direction:g}°" for direction in self.directions)
        steps = {f"{b - a:g}" for a, b in pairwise(self.directions)}
        if len(self.directions) > 4 and len(steps) == 1:
            directions = f"{self.directions[0]:g}° to {self.directions[-1]:g}° by {steps.pop()}°"
        seconds = " or ".join(f"{duration:g}" for duration in self.durations)
        return directions if self.duration == 1 else f"{directions} for {seconds} s"
