"""The parameters of a replay."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, Self

from lawgold._support.inputs import InputFile, Inputs
from lawgold.learners.parameters import Learner
from lawgold.parameters.fields import field, required
from lawgold.parameters.task import Task
from lawgold.schedules.parameters import Schedule, Setting

if TYPE_CHECKING:
    from lawgold.trial.players import ScheduleKernel


class Replay(Schedule):
    """The trials of a real session, in their order."""

    kind: Literal["replay"] = "replay"
    file: InputFile = required("A table with a row for each trial.")
    level_column: str | None = field(None, "The column of levels, if its name is unusual.")
    direction_column: str | None = field(None, "The column of directions, likewise.")
    duration_column: str | None = field(None, "The column of viewing times, likewise.")
    sheet: str | None = field(None, "The sheet, if a workbook has several tables.")

    def prepare(self, inputs: Inputs, learner: Learner, task: Task, trials: int) -> None:
        from lawgold.schedules.replay.session import read_session

        inputs.get(read_session, self).check(learner, task, trials)

    def build(self, specs: Sequence[Self], setting: Setting) -> "ScheduleKernel":
        from lawgold.schedules.replay.kernel import ReplayKernel

        return ReplayKernel.of(specs, setting)
