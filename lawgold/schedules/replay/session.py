"""A real session, as the table of it says."""

import warnings
from contextlib import nullcontext, suppress
from typing import NamedTuple

import numpy as np

from lawgold._numerics.angles import wrap
from lawgold._support.errors import InputError
from lawgold._support.inputs import InputFile
from lawgold.learners.parameters import Learner
from lawgold.parameters.scale import Scale
from lawgold.parameters.task import Task
from lawgold.schedules.replay.parameters import Replay
from lawgold.tables import read_table

HEADINGS = {
    "level": "level coherence coh motion_coherence signed_coherence signed_coh",
    "direction": "direction dir motion_direction dot_direction",
    "side": "side",
    "duration": "duration dur viewing_time view_time viewing_duration",
}


class Session(NamedTuple):
    """The table's columns. Those that it lacks are empty, and come from the task instead."""

    file: InputFile
    row: np.ndarray  # as a spreadsheet numbers them
    level: np.ndarray
    direction: np.ndarray
    side: np.ndarray
    duration: np.ndarray

    def check(self, learner: Learner, task: Task, trials: int) -> None:
        scale = learner.scale
        levels, _ = self.stimuli(scale, task)
        for i in (levels.argmax(), levels.argmin()):
            try:
                scale.check(f"{self.file}, row {self.row[i]}: the {scale.name}", levels[i])
            except InputError as error:
                hint = " For percentages, end the heading with (%)." * bool(levels[i] > 1)
                raise InputError(f"{error}{hint}") from None
        if trials > self.level.size:
            raise InputError(
                f"{self.file} has {self.level.size:,} trials, but the experiment needs "
                f"{trials:,}. Set trials, so that they add up to {self.level.size} at most."
            )
        if (seconds := self.duration[:trials]).size:
            for extreme in seconds.min(), seconds.max():
                learner.check_task(task.model_copy(update={"duration": float(extreme)}))

    def stimuli(self, scale: Scale, task: Task) -> tuple[np.ndarray, np.ndarray]:
        """Each trial's level and side. A side of 0 is left to chance."""
        sides = self._sides(task)
        if scale.steps == "linear" or self.level.min() >= 0:
            return self.level, sides
        signs = np.sign(self.level).astype(int)  # a signed coherence names its side
        if (against := signs * sides < 0).any():
            raise InputError(
                f"{self.file}, row {self.row[against][0]}: the sign of the {scale.name} "
                "contradicts the side or direction. Negative means the first of task.directions."
            )
        return np.abs(self.level), np.where(signs, signs, sides)

    def _sides(self, task: Task) -> np.ndarray:
        if self.direction.size:
            minus, plus = (np.abs(wrap(self.direction - d)) < 1e-6 for d in task.directions)
            if (minus | plus).all():
                return np.where(plus, 1, -1)
            if not self.side.size:
                found = ", ".join(f"{d:g}" for d in np.unique(self.direction)[:8])
                raise InputError(
                    f"{self.file} has the directions {found}, but task.directions is "
                    f"{list(task.directions)}. Set task.directions to the table's two directions."
                )
        return self.side if self.side.size else np.zeros(self.level.size, int)


def read_session(spec: Replay) -> Session:
    file, sheet = spec.file, spec.sheet
    given = {role: getattr(spec, f"{role}_column") for role in ("level", "direction", "duration")}
    table = read_table(file, HEADINGS, given, sheet=sheet)
    sided = [role for role in ("direction", "side") if role in table][:1]
    table = table.select("level", *sided, *(["duration"] if "duration" in table else []))
    if table.skipped:
        needed = " or ".join(table.columns.values())
        warnings.warn(
            f"{file}: rows skipped for lack of {needed}: {table.skipped:,}.", stacklevel=1
        )
    angles = sides = seconds = np.zeros(0)
    if sided == ["direction"]:  # in degrees, or else coded as sides are
        with suppress(InputError):
            sides = table.sides("direction")
        with suppress(InputError) if sides.size else nullcontext():
            angles = table.numbers("direction")
    elif sided:
        sides = table.sides("side")
    if "duration" in table:
        seconds = np.array(table.seconds("duration"))
        reason = "is not a viewing time of up to 60 s. For milliseconds, end the heading with (ms)."
        table.refuse("duration", (seconds <= 0) | (seconds > 60), reason)
    rows = table.sheet.cells.index.to_numpy()
    return Session(file, rows, np.array(table.numbers("level")), angles, sides, seconds)
