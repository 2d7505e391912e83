"""A real session, as the table of it says."""

import sys
import warnings
from typing import NamedTuple

import numpy as np

from lawgold._numerics.angles import wrap
from lawgold._support.errors import InputError
from lawgold._support.text import printable
from lawgold.learners.parameters import Learner
from lawgold.parameters.scale import Scale
from lawgold.schedules.replay.parameters import Replay
from lawgold.tables.trials import Trials, read_trials

SAME_DIRECTION = 1e-6  # degrees


class Session(NamedTuple):
    name: str
    level: np.ndarray
    side: np.ndarray  # 0 leaves it to chance
    duration: np.ndarray  # empty leaves it to the task

    def check(self, learner: Learner, trials: int) -> None:
        if trials > self.level.size:
            raise InputError(
                f"{self.name} has {self.level.size:,} trials, but the experiment needs "
                f"{trials:,}. Set trials, so that they add up to {self.level.size} at most."
            )
        if (seconds := self.duration[:trials]).size:
            for extreme in seconds.min(), seconds.max():
                learner.check_duration(float(extreme))


def read_session(spec: Replay, scale: Scale, directions: tuple[float, ...]) -> Session:
    """The table's trials, for a learner with this scale of levels and a task with these sides."""
    trials = read_trials(spec.file, spec)
    table, name = trials.table, trials.table.sheet.name
    if trials.counted:
        raise InputError(f"{name} holds counts, but a replay needs a row for each trial.")
    coherence = scale.steps != "linear"
    if not coherence and not trials.looks_signed():  # such a learner's levels may be negative
        trials.options = spec.model_copy(update={"signed": False})
    level = np.array(trials.level(coherence))
    for i in (level.argmax(), level.argmin()):
        try:
            scale.check(f"{table.sheet.where(table.rows[i])}: the {scale.name}", level[i])
        except InputError as error:
            hint = " For percentages, set `units=percent`." if level[i] > 1 else ""
            raise InputError(f"{error}{hint}") from None
    side = trials.side(coherence, _sides_in_degrees(trials, directions))
    duration = np.array(trials.duration()) if "duration" in table else np.zeros(0)

    report = f"{name} is replayed{'' if side.any() else ', with random sides'}.\n{table.report()}"
    if table.skipped:
        warnings.warn(printable(report), stacklevel=1)
    else:
        print(printable(report), file=sys.stderr)
    return Session(name, level, side, duration)


def _sides_in_degrees(trials: Trials, directions: tuple[float, ...]) -> np.ndarray | None:
    """The sides, if the table gives them as the task's directions and not as codes."""
    table = trials.table
    if "side" not in table or trials.options.left_code:
        return None
    column, given = table.use("side"), ~table.lacks("side")
    first, second = (np.abs(wrap(column.floats - each)) < SAME_DIRECTION for each in directions)
    if (first | second)[given].all():
        return np.where(given, np.where(second, 1, -1), 0)
    if np.isfinite(column.floats[given]).all() and np.abs(column.floats[given]).max() > 2:
        raise InputError(
            f"{table.sheet.name} has the directions {column.listed()}, but task.directions is "
            f"{list(directions)}. Set task.directions to the table's two directions, or give "
            "them as `left_code` and `right_code`."
        )
    return None
