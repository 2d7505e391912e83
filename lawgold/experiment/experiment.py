"""The experiment: the complete, validated description of a simulation."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from lawgold._support.errors import InputError
from lawgold.experiment.layers import DEFAULTS, PARTS, merge
from lawgold.parameters.base import Parameters, field
from lawgold.parameters.kinds import Learner, Schedule
from lawgold.parameters.protocol import Evaluation, Record, Task

TABLES: dict[str, type[Parameters]] = {"task": Task, "evaluation": Evaluation, "record": Record}
MAX_TRIALS = 1_000_000_000


class Phase(Parameters):
    """A stretch of training. Whatever it leaves out comes from the rest of the experiment."""

    trials: int | None = field(None, "Trials in this phase.", ge=1, le=MAX_TRIALS)
    task: Any = field(None, "Changes to `[task]`.")
    schedule: Any = field(None, "Changes to `[schedule]`, or another schedule.")
    learner: Any = field(None, "Changes to the learner's adjustable parameters.")


class Stage(NamedTuple):
    """A phase with nothing left out."""

    trials: int
    task: Task
    schedule: Schedule
    learner: Learner
    continues: bool  # its schedule goes on from the stage before

    def to_dict(self) -> dict[str, Any]:
        table: dict[str, Any] = {"trials": self.trials, "schedule": self.schedule.to_dict()}
        if self.learner.psychometric:
            table["task"] = self.task.to_dict()
        if self.learner.adjustable:
            table["learner"] = {n: getattr(self.learner, n) for n in self.learner.adjustable}
        return table


class Experiment(Parameters):
    """A learner, a schedule, and how they are run and measured.

    Each table may be given as its class or as a dict.

    >>> Experiment(schedule={"target_accuracy": 0.8}).replace({"trials": 500}).total_trials
    500
    """

    name: str = field("", "A label for folders and figures. By default the learner's kind.")
    seed: int = field(0, "With a replicate's index, fixes every random number.", ge=0, lt=2**63)
    trials: int = field(3000, "Training trials; with phases, in each.", ge=1, le=MAX_TRIALS)
    replicates: int | None = field(
        None, "Independent learners. 1 in a run, and 50 in a scan.", ge=1, le=1_000_000
    )
    learner: Learner
    schedule: Schedule
    task: Task
    evaluation: Evaluation
    record: Record
    phases: tuple[Phase, ...] = ()

    def __init__(self, /, **values: Any) -> None:
        given = merge({}, values)
        kind = given.get("learner", {}).get("kind", DEFAULTS["learner"])
        defaults = {"learner": {"kind": kind}, "schedule": {"kind": DEFAULTS["schedule"]}}
        values = merge(merge(defaults, Learner.of_kind(kind).defaults), given)
        tables = {name: _build(name, values.get(name, {})) for name in (*PARTS, *TABLES)}
        tables["schedule"] = tables["schedule"].on_scale(tables["learner"].scale)
        phases = []
        for number, phase in enumerate(values.get("phases", ())):
            with _within(number):
                phases.append(Phase(**phase))
        super().__init__(**{**values, **tables, "phases": phases})
        vars(self).update(_given=given, _values=values)
        self._check()

    def _check(self) -> None:
        if self.learner.psychometric:
            self.learner.scale.check("evaluation.max_level", self.evaluation.max_level)
        elif self.evaluation != Evaluation() or any(s.task != Task() for s in self.stages):
            raise InputError(
                f"[task] and [evaluation] do not apply to the learner {self.learner.kind}, "
                f"whose precision is the {self.learner.precision_means}."
            )
        if self.total_trials > MAX_TRIALS:
            raise InputError(f"the phases add up to more than {MAX_TRIALS:,} trials.")
        for stage in self.stages:
            stage.schedule.check(stage.learner)
            stage.learner.check_duration(stage.task.duration)
        self.learner.check(self)

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        """The phases, each in full. An experiment without phases is one stage."""
        stages: list[Stage] = []
        for number, phase in enumerate(self.phases or [Phase()]):
            with _within(number):
                task, schedule, learner = (
                    self._in_phase(phase, name) for name in ("task", "schedule", "learner")
                )
                if phase.schedule is not None:
                    schedule = schedule.on_scale(learner.scale)
                if phase.learner is not None:
                    check_adjustable(self.learner, learner)
            same = bool(stages) and stages[-1].task == task
            same = same and stages[-1].schedule.to_dict() == schedule.to_dict()
            trials = phase.trials or self.trials
            stages.append(Stage(trials, task, schedule, learner, same and schedule.continues))
        return tuple(stages)

    def _in_phase(self, phase: Phase, name: str) -> Any:
        if (changes := getattr(phase, name)) is None:
            return getattr(self, name)
        return _build(name, merge(vars(self)["_values"], {name: changes})[name])

    @property
    def total_trials(self) -> int:
        return sum(stage.trials for stage in self.stages)

    @property
    def total_checkpoints(self) -> int:
        return sum(min(self.record.checkpoints, stage.trials) + 1 for stage in self.stages)

    @property
    def work(self) -> int:
        """The trials that one learner reports as progress."""
        if not self.learner.slow_test:
            return self.total_trials
        each = self.evaluation.levels * self.evaluation.trials_per_level
        return self.total_trials + self.total_checkpoints * each

    @property
    def label(self) -> str:
        return self.name or self.learner.kind

    @property
    def compiled(self) -> bool:
        return all(stage.learner.compiled and stage.schedule.compiled for stage in self.stages)

    def paths(self) -> list[Path]:
        parts = (part for stage in self.stages for part in (stage.learner, stage.schedule))
        return sorted({path for part in parts for path in part.paths()})

    def given(self) -> dict[str, Any]:
        return dict(vars(self)["_given"])

    def replace(self, changes: Mapping[str, Any]) -> "Experiment":
        """A copy with changes, whose keys may be dotted: `{"schedule.window": 50}`."""
        return Experiment(**merge(self.given(), changes))

    def resolved(self, scan: bool = False) -> "Experiment":
        """A copy with the defaults that differ between a run and a scan filled in."""
        changes: dict[str, Any] = {"replicates": self.replicates or (50 if scan else 1)}
        for name in ("trials", "weights"):
            if getattr(self.record, name) is None:
                changes[f"record.{name}"] = not scan
        return self.replace(changes | {"record.state": False} if scan else changes)

    def to_dict(self) -> dict[str, Any]:
        values = super().to_dict()
        values["phases"] = [stage.to_dict() for stage in self.stages] if self.phases else []
        unused = () if self.learner.psychometric else ("task", "evaluation")
        return {k: v for k, v in values.items() if v not in ("", []) and k not in unused}

    def brief_phases(self) -> list[dict[str, Any]]:
        """The phases without what they take from the rest, so that a change there reaches them."""
        whole, phases = self.to_dict(), []
        for phase, full in zip(self.phases, whole.get("phases", ()), strict=True):
            named = {name: value for name, value in phase.given().items() if value is not None}
            brief = {name: value for name, value in full.items() if name in named}
            for name in brief.keys() - {"trials"}:
                kept = (
                    k for k, v in full[name].items() if k in named[name] or v != whole[name].get(k)
                )
                brief[name] = {key: full[name][key] for key in kept}
            phases.append(brief)
        return phases

    def __repr__(self) -> str:
        return f"Experiment({', '.join(f'{k}={v!r}' for k, v in self.to_dict().items())})"

    __str__ = __repr__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Experiment) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(repr(self.to_dict()))


def as_values(experiment: Experiment | Mapping[str, Any] | None) -> dict[str, Any]:
    """What was asked for, from whatever a function may be given as its experiment."""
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
    old, new = before.to_dict(), after.to_dict()
    for name in old | new:
        if old.get(name) != new.get(name) and name not in before.adjustable:
            allowed = f" Only {', '.join(before.adjustable)} can." if before.adjustable else ""
            raise InputError(f"learner.{name} cannot change once training has begun.{allowed}")


def _build(name: str, table: Any) -> Any:
    if not isinstance(table, dict):
        raise InputError(f"{name} is {table!r}, but it should be a table, headed [{name}].")
    cls = PARTS[name].of_kind(table["kind"]) if name in PARTS else TABLES[name]
    if all(type(value) in (bool, int, float, str, type(None)) for value in table.values()):
        shared = _shared(cls, **table)
        if not shared.paths():  # what a relative path means depends on the working folder
            return shared
    return cls(**table)


@lru_cache(maxsize=1024, typed=True)
def _shared(cls: type[Parameters], /, **table: Any) -> Parameters:
    """Tables are immutable, so a grid's cells can hold the same one."""
    return cls(**table)


@contextmanager
def _within(phase: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"in phases.{phase}, {error}") from None
