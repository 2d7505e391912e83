"""The experiment: the complete, validated description of a simulation."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar, cast

from lawgold._support.errors import InputError
from lawgold._support.inputs import InputFile
from lawgold.experiment.layers import merge, phases_in, table_in
from lawgold.learners.parameters import Learner, Outline
from lawgold.parameters.base import Parameters, Values
from lawgold.parameters.evaluation import Evaluation
from lawgold.parameters.fields import Affects, field
from lawgold.parameters.kinds import Kind
from lawgold.parameters.record import Record
from lawgold.parameters.task import Task
from lawgold.schedules.parameters import Schedule

Table = TypeVar("Table", bound=Parameters)

MAX_TRIALS = 1_000_000_000
SCAN_REPLICATES = 50


class Phase(Parameters):
    """A stretch of training. Whatever it leaves out comes from the rest of the experiment."""

    trials: int | None = field(None, "Trials in this phase.", ge=1, le=MAX_TRIALS)
    task: object = field(None, "Changes to `[task]`.")
    schedule: object = field(None, "Changes to `[schedule]`, or another schedule.")
    learner: object = field(None, "Changes to the learner's adjustable parameters.")


class Stage(NamedTuple):
    """A phase with nothing left out."""

    trials: int
    task: Task
    schedule: Schedule
    learner: Learner
    continues: bool  # its schedule goes on from the stage before

    def to_dict(self) -> Values:
        table: Values = {"trials": self.trials, "schedule": self.schedule.to_dict()}
        if self.learner.psychometric:
            table["task"] = self.task.to_dict()
        if adjustable := self.learner.adjustable():
            table["learner"] = {name: getattr(self.learner, name) for name in adjustable}
        return table


class Experiment(Parameters):
    """A learner, a schedule, and how they are run and measured.

    Each table may be given as its class or as a dict.

    >>> Experiment(schedule={"target_accuracy": 0.8}).replace({"trials": 500}).total_trials
    500
    """

    name: str = field(
        "", "A label for folders and figures. By default the learner's kind.", affects=Affects.LABEL
    )
    seed: int = field(
        0, "With a replicate's index, fixes every random number.", theory=True, ge=0, lt=2**63
    )
    trials: int = field(
        3000, "Training trials; with phases, in each.", theory=True, ge=1, le=MAX_TRIALS
    )
    replicates: int | None = field(
        None,
        f"Independent learners. 1 in a run, and {SCAN_REPLICATES} in a scan.",
        affects=Affects.LABEL,  # each is the same, however many there are
        ge=1,
        le=1_000_000,
    )
    learner: Learner
    schedule: Schedule
    task: Task
    evaluation: Evaluation
    record: Record
    phases: tuple[Phase, ...] = ()

    def __init__(self, /, **values: object) -> None:
        given = merge({}, values)
        kind = table_in(given, "learner").get("kind", Learner.default_kind)
        kinds = {"learner": {"kind": kind}, "schedule": {"kind": Schedule.default_kind}}
        values = merge(merge(kinds, Learner.of_kind(kind).defaults), given)
        learner = _build(Learner, values)
        tables = {cls.table: _build(cls, values) for cls in (Task, Evaluation, Record)}
        tables |= {"learner": learner, "schedule": _build(Schedule, values).on_scale(learner.scale)}
        phases = []
        for number, phase in enumerate(phases_in(values)):
            with _within(number):
                phases.append(Phase.of(phase))
        super().__init__(**{**values, **tables, "phases": phases})
        vars(self).update(_given=given, _values=values)
        self._check()

    def _check(self) -> None:
        if self.learner.psychometric:
            self.learner.scale.check("evaluation.max_level", self.evaluation.max_level)
        elif self.evaluation != Evaluation():
            raise InputError(
                f"[evaluation] does not apply to the learner {self.learner.kind}, "
                f"whose precision is the {self.learner.precision_means}."
            )
        if self.total_trials > MAX_TRIALS:
            raise InputError(f"the phases add up to more than {MAX_TRIALS:,} trials.")
        for stage in self.stages:
            stage.schedule.check(stage.learner)
            stage.learner.check_task(stage.task)

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        """The phases, each in full. An experiment without phases is one stage."""
        if not self.phases:
            return (Stage(self.trials, self.task, self.schedule, self.learner, False),)
        stages: list[Stage] = []
        for number, phase in enumerate(self.phases):
            changes = {name: value for name, value in phase.given().items() if value is not None}
            with _within(number):
                values = merge(vars(self)["_values"], changes)
                task, learner = _build(Task, values), _build(Learner, values)
                schedule = _build(Schedule, values).on_scale(learner.scale)
                check_adjustable(self.learner, learner)
            same = number > 0 and stages[-1].task == task and stages[-1].schedule.same_as(schedule)
            trials = phase.trials or self.trials
            stages.append(Stage(trials, task, schedule, learner, same and schedule.continues))
        return tuple(stages)

    @property
    def outline(self) -> Outline:
        tasks = tuple(stage.task for stage in self.stages)
        return Outline(self.total_trials, tasks, self.evaluation, self.record)

    @property
    def total_trials(self) -> int:
        return sum(stage.trials for stage in self.stages)

    @property
    def total_checkpoints(self) -> int:
        return sum(min(self.record.checkpoints, stage.trials) + 1 for stage in self.stages)

    @property
    def test_work(self) -> int:
        """A frozen test, in trials. It is next to nothing for a learner that is compiled."""
        if self.learner.compiled:
            return 0
        return self.evaluation.levels * self.evaluation.trials_per_level

    @property
    def work(self) -> int:
        """The trials that one learner reports as progress."""
        return self.total_trials + self.total_checkpoints * self.test_work

    @property
    def label(self) -> str:
        return self.name or self.learner.kind

    @property
    def compiled(self) -> bool:
        return all(stage.learner.compiled and stage.schedule.compiled for stage in self.stages)

    def files(self) -> list[InputFile]:
        kinds = [self.learner, self.schedule, *(stage.schedule for stage in self.stages)]
        return list({file.saved_as: file for kind in kinds for file in kind.files()}.values())

    def given(self) -> Values:
        return dict(vars(self)["_given"])

    def replace(self, changes: Mapping[str, object]) -> "Experiment":
        """A copy with changes, whose keys may be dotted: `{"schedule.window": 50}`."""
        return Experiment(**merge(self.given(), changes))

    def resolved(self, scan: bool = False) -> "Experiment":
        """A copy with the defaults that differ between a run and a scan filled in."""
        changes: Values = {"replicates": self.replicates or (SCAN_REPLICATES if scan else 1)}
        for name in ("trials", "weights"):
            if getattr(self.record, name) is None:
                changes[f"record.{name}"] = not scan
        if scan:
            changes["record.state"] = False
        return self.replace(changes)

    def to_dict(self) -> Values:
        values = super().to_dict()
        values["phases"] = [stage.to_dict() for stage in self.stages] if self.phases else []
        unused = () if self.learner.psychometric else ("task", "evaluation")
        return {k: v for k, v in values.items() if v not in ("", []) and k not in unused}

    def __repr__(self) -> str:
        return f"Experiment({', '.join(f'{k}={v!r}' for k, v in self.to_dict().items())})"

    __str__ = __repr__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Experiment) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(repr(self.to_dict()))


Described = Experiment | Mapping[str, object] | None  # what a function takes as its experiment


def as_values(experiment: Described) -> Values:
    """What was asked for."""
    if isinstance(experiment, Experiment):
        return experiment.given()
    if experiment is not None and not isinstance(experiment, Mapping):
        raise InputError(
            f"{experiment!r} is not an experiment. Use lg.Experiment(...), lg.preset(name) or "
            "lg.read_experiment(path)."
        )
    return dict(experiment or {})


def check_adjustable(before: Learner, after: Learner) -> None:
    """Refuse a change that would make a trained learner a different one."""
    adjustable = before.adjustable()
    for name in type(before).model_fields:
        if name not in adjustable and getattr(before, name) != getattr(after, name, None):
            allowed = f" Only {', '.join(adjustable)} can." if adjustable else ""
            raise InputError(f"learner.{name} cannot change once training has begun.{allowed}")


def _build(family: type[Table], values: Values) -> Table:
    table = table_in(values, family.table)
    cls = family.of_kind(table["kind"]) if issubclass(family, Kind) else family
    if all(type(value) in (bool, int, float, str, type(None)) for value in table.values()):
        return cast(Table, _shared(cls, **table) or cls.of(table))
    return cast(Table, cls.of(table))


@lru_cache(maxsize=1024, typed=True)
def _shared(cls: type[Parameters], /, **table: object) -> Parameters | None:
    """Tables are immutable, so a grid's cells can hold the same one, unless it names a file."""
    built = cls.of(table)
    return None if built.files() else built


@contextmanager
def _within(phase: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"in phases.{phase}, {error}") from None
