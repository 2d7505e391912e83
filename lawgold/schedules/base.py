"""What the trial loop and its driver need from a kind of schedule."""

from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold.experiment import Scale, Schedule, Task
from lawgold.trial.loop import Stimulus


class Setting(NamedTuple):
    """What a schedule may depend on, besides its own parameters."""

    scale: Scale
    task: Task
    trials: int
    margin: Callable[[np.ndarray], np.ndarray]  # the learners' method of that name
    data: Any  # what the schedule's `source` loaded


@struct
class ScheduleKernel:
    """A batch of schedules inside the loop. Each array has a row for each learner."""

    state: ClassVar[tuple[str, ...]] = ()  # the arrays that a continued run needs

    @classmethod
    def build(cls, specs: Sequence[Any], setting: Setting) -> Self:
        raise NotImplementedError

    def next(self, i: int, offer: Stimulus, learner: Any) -> tuple[float, int, float]:
        """The level, side and duration of learner i's next trial."""
        raise NotImplementedError

    def at_bound(self, i: int) -> bool:
        """Whether that level was held at a bound."""
        return False

    def update(self, i: int, correct: bool) -> None:
        """Take note of the answer."""


@struct
class BoundedKernel(ScheduleKernel):
    level: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray

    def next(self, i: int, offer: Stimulus, learner: Any) -> tuple[float, int, float]:
        return self.level[i], offer.side, offer.duration

    def at_bound(self, i: int) -> bool:
        return self.level[i] <= self.lowest[i] or self.level[i] >= self.highest[i]

    def set_level(self, i: int, level: float) -> None:
        """Clipping the level itself means that it cannot wind up past a bound."""
        self.level[i] = min(max(level, self.lowest[i]), self.highest[i])


def build_schedule(specs: Sequence[Schedule], setting: Setting) -> ScheduleKernel:
    """The kernel for specs of one kind, which have been through `on_scale`."""
    return resolve_name(specs[0].implementation).build(specs, setting)


def schedule_state(schedule: ScheduleKernel) -> dict[str, np.ndarray]:
    return {name: getattr(schedule, name) for name in schedule.state}
