"""The table `[task]`."""

from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from lawgold.parameters.base import Parameters
from lawgold.parameters.fields import field

Angle = Annotated[float, Field(ge=-360, le=360)]
MAX_DURATION = 60  # seconds


class Task(Parameters):
    """The two stimuli to be told apart."""

    table: ClassVar[str] = "task"

    directions: tuple[Angle, Angle] = field(
        (-90.0, 90.0), "Directions of motion on sides −1 and +1, degrees.", theory=True
    )
    duration: float = field(1.0, "Viewing time, seconds.", theory=True, gt=0, le=MAX_DURATION)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if (self.directions[0] - self.directions[1]) % 360 == 0:
            raise ValueError(f"task.directions, {list(self.directions)}, are the same direction.")
        return self

    @property
    def label(self) -> str:
        """
        >>> Task().label, Task(duration=0.5).label
        ('-90° v 90°', '-90° v 90° for 0.5 s')
        """
        directions = " v ".join(f"{direction:g}°" for direction in self.directions)
        return directions if self.duration == 1 else f"{directions} for {self.duration:g} s"
