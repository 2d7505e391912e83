"""The parameters of a replay."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from lawgold._support.errors import InputError
from lawgold._support.inputs import InputFile, Inputs
from lawgold._support.text import normal_key
from lawgold.learners.parameters import Learner
from lawgold.parameters.fields import field, required
from lawgold.parameters.scale import Scale
from lawgold.parameters.task import Task
from lawgold.schedules.parameters import Schedule, Setting
from lawgold.tables.options import TableOptions

if TYPE_CHECKING:
    from lawgold.schedules.replay.session import Session
    from lawgold.trial.players import ScheduleKernel

# Saved experiment files hold these.
OTHER_NAMES = {"level_column": "level", "direction_column": "side", "duration_column": "duration"}


class Replay(Schedule, TableOptions):
    """The trials of a real session, in their order."""

    leads: ClassVar[bool] = True

    kind: Literal["replay"] = "replay"
    file: InputFile | tuple[InputFile, ...] = required(
        "A table with a row for each trial, or a list of them. In Python, also DataFrames."
    )
    condition: str | None = field(None, "The column that names each trial's condition.")
    reward: str | None = field(None, "The column of rewards. An empty cell means no feedback.")

    def __init__(self, /, **values: object) -> None:
        super().__init__(**{OTHER_NAMES.get(normal_key(k), k): v for k, v in values.items()})  # type: ignore[arg-type]

    @classmethod
    def _clean(cls, name: str, value: object) -> object:
        if name != "file":
            return super()._clean(name, value)
        if not isinstance(value, list | tuple):
            return _as_file(value, "table")
        if not value:
            raise InputError("schedule.file is an empty list. Give it at least one table.")
        return [_as_file(each, f"table {i}") for i, each in enumerate(value, 1)]

    def prepare(
        self, inputs: Inputs, learner: Learner, tasks: Mapping[str, Task], trials: int
    ) -> dict[str, str]:
        session = self._session(inputs, learner.scale, learner, tasks)
        session.check(learner, tasks.values(), trials)
        return {
            key: f"{session.name} gives each trial's {role}. Remove it, or set schedule.{role}=none"
            for key, role in session.decides().items()
        }

    def build(self, specs: Sequence[Self], setting: Setting) -> "ScheduleKernel":
        from lawgold.schedules.replay.kernel import ReplayKernel

        learners = setting.learners
        session = self._session(setting.inputs, learners.scale, learners.spec, setting.tasks)
        return ReplayKernel.of(session, len(specs))

    def _session(
        self, inputs: Inputs, scale: Scale, learner: Learner, tasks: Mapping[str, Task]
    ) -> "Session":
        from lawgold.schedules.replay.session import read_session

        choices = learner.choices_in(next(iter(tasks.values())))
        directions = tuple((name, task.directions) for name, task in tasks.items())
        return inputs.get(read_session, self, scale, choices, directions)


def _as_file(table: object, name: str) -> object:
    """A table in memory as a CSV file, which can travel with the result."""
    if not (isinstance(table, Mapping) or hasattr(table, "to_csv")):
        return table
    from lawgold.tables.sources import as_frame

    text = as_frame(table).to_csv(index=False, lineterminator="\n")
    return InputFile(Path(f"{name}.csv"), text.encode(errors="backslashreplace"))
