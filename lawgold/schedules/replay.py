"""The schedule that repeats a real session, trial by trial."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from lawgold.compiled import part
from lawgold.errors import InputError
from lawgold.experiment import Stage, Task
from lawgold.experiment.base import not_a_proportion
from lawgold.loop import Stimulus
from lawgold.schedules.base import ScheduleKernel, Setting
from lawgold.tables import read_table

HEADINGS = {
    "level": "level coherence coh motion_coherence",
    "direction": "direction dir motion_direction dot_direction",
    "side": "side",
    "duration": "duration dur viewing_time view_time viewing_duration",
}


class Session(NamedTuple):
    """The table's columns. Those that it lacks are empty, and come from the task instead."""

    file: Path
    level: np.ndarray
    direction: np.ndarray
    side: np.ndarray
    duration: np.ndarray

    def check(self, stage: Stage, trials: int) -> None:
        if trials > self.level.size:
            raise InputError(
                f"{self.file} has {self.level.size:,} trials, but the experiment needs "
                f"{trials:,}. Set trials={self.level.size}."
            )
        if stage.learner.scale.steps == "logit" and self.level.max() > 1:
            reason = not_a_proportion(f"a coherence in {self.file}", self.level.max())
            raise InputError(f"{reason} For percentages, end the column's heading with (%).")
        stage.learner.scale.check(f"a level in {self.file}", self.level.min())
        self.sides(stage.task)

    def sides(self, task: Task) -> np.ndarray:
        if not self.direction.size:
            return self.side
        minus, plus = (
            np.abs((self.direction - d + 180) % 360 - 180) < 1e-6 for d in task.directions
        )
        if not (minus | plus).all():
            found = ", ".join(f"{d:g}" for d in np.unique(self.direction)[:8])
            raise InputError(
                f"{self.file} has the directions {found}, but task.directions is "
                f"{list(task.directions)}. Set task.directions to the table's two directions."
            )
        return np.where(plus, 1, -1)


def read_session(
    file: Path, level: str | None, direction: str | None, duration: str | None
) -> Session:
    table = read_table(
        file, HEADINGS, {"level": level, "direction": direction, "duration": duration}
    )
    sides = next(([role] for role in ("direction", "side") if role in table), [])
    table = table.select("level", *sides, *(["duration"] if "duration" in table else []))
    used, none = table.columns, np.zeros(0)
    seconds = table.seconds("duration") if "duration" in used else none
    if seconds.size:
        reason = "is not a viewing time of up to 60 s. For milliseconds, end the heading with (ms)."
        table.refuse("duration", (seconds <= 0) | (seconds > 60), reason)
    return Session(
        file,
        np.array(table.numbers("level")),
        table.numbers("direction") if "direction" in used else none,
        table.sides("side") if "side" in used else none.astype(int),
        np.array(seconds),
    )


@part
class ReplayKernel(ScheduleKernel):
    level: np.ndarray
    side: np.ndarray
    duration: np.ndarray
    seen: np.ndarray

    state = ("seen",)

    @classmethod
    def build(cls, specs: Sequence[Any], setting: Setting) -> Self:
        session, seen = setting.data, np.zeros(len(specs), int)
        return cls(session.level, session.sides(setting.task), session.duration, seen)

    def next(self, i: int, offer: Stimulus, learner: Any) -> tuple[float, int, float]:
        row = self.seen[i]
        side = self.side[row] if self.side.size else offer.side
        return self.level[row], side, self.duration[row] if self.duration.size else offer.duration

    def update(self, i: int, correct: bool) -> None:
        self.seen[i] += 1
