"""The experiment: the complete, validated description of a simulation."""

from collections.abc import Mapping
from functools import cached_property
from itertools import groupby
from typing import ClassVar

from lawgold._support.errors import InputError
from lawgold._support.inputs import InputFile
from lawgold.experiment.layers import merge, table_in, tables_in
from lawgold.experiment.stages import (
    MAX_TRIALS,
    Condition,
    Phase,
    Stage,
    Track,
    base_track,
    build,
    check_adjustable,
    conditions_in,
    interventions_in,
    tracks_of,
    within,
)
from lawgold.learners.parameters import Learner, Outline
from lawgold.parameters.base import Parameters, Values
from lawgold.parameters.evaluation import Evaluation
from lawgold.parameters.feedback import Feedback
from lawgold.parameters.fields import Affects, field
from lawgold.parameters.interventions import Intervention
from lawgold.parameters.record import Record
from lawgold.parameters.task import Task
from lawgold.schedules.parameters import Schedule

SCAN_REPLICATES = 50


class Experiment(Parameters):
    """A learner, a schedule, and how they are run and measured.

    Each table may be given as its class or as a dict.

    >>> Experiment(schedule={"target_accuracy": 0.8}).replace({"trials": 500}).total_trials
    500
    """

    for_users: ClassVar[tuple[str, ...]] = ("replace", "to_dict", "total_trials", "condition_names")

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
    block_trials: int = field(
        0,
        "Trials in a row of each condition, on average. With 0, each trial draws its condition.",
        theory=True,
        ge=0,
        le=MAX_TRIALS,
    )
    learner: Learner
    schedule: Schedule
    task: Task
    feedback: Feedback
    evaluation: Evaluation
    record: Record
    conditions: tuple[Condition, ...] = ()
    interventions: tuple[Intervention, ...] = ()
    phases: tuple[Phase, ...] = ()

    def __init__(self, /, **values: object) -> None:
        given = merge({}, values)
        kind = table_in(given, "learner").get("kind", Learner.default_kind)
        kinds = {"learner": {"kind": kind}, "schedule": {"kind": Schedule.default_kind}}
        values = merge(merge(kinds, Learner.of_kind(kind).defaults), given)
        learner = build(Learner, values)
        base = base_track(values, learner)
        tables: tuple[Parameters, ...] = learner, base.task, base.feedback, base.schedule
        tables += build(Evaluation, values), build(Record, values)
        phases = []
        for number, phase in enumerate(tables_in(values, "phases")):
            with within(f"phases.{number}"):
                phases.append(Phase.of(phase))
        lists = {"conditions": conditions_in(values), "interventions": interventions_in(values)}
        built = {table.table: table for table in tables} | lists | {"phases": phases}
        super().__init__(**values | built)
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
        if self.phases and self.interventions:
            raise InputError(
                "with phases, an intervention belongs to the phase at whose start it is made. "
                "Head it [[phases.interventions]], below that phase."
            )
        for stage in self.stages:
            stage.check()
        tasks = (track.task for stage in self.stages for track in stage.tracks)
        if len(counts := set(map(self.learner.choices_in, tasks))) > 1:
            raise InputError(
                "every phase and condition needs the same number of task.directions, but they "
                f"have {' and '.join(map(str, sorted(counts)))}."
            )
        if self.evaluation.solver != "newton" and self.choices > 2:
            raise InputError(
                f"evaluation.solver={self.evaluation.solver} fits two choices only, but "
                f"task.directions has {self.choices}."
            )

    @cached_property
    def top(self) -> Stage:
        """The experiment without its phases."""
        base = Track(self.task, self.feedback, self.schedule)
        tracks = tracks_of(vars(self)["_values"], self.learner, base)
        return Stage(self.trials, self.learner, base, tracks, self.block_trials, self.interventions)

    @cached_property
    def stages(self) -> tuple[Stage, ...]:
        """The phases, each in full. An experiment without phases is one stage."""
        stages: list[Stage] = []
        for number, phase in enumerate(self.phases):
            with within(f"phases.{number}"):
                stage = self._stage(phase)
            stages.append(stage.after(stages[-1]) if stages else stage)
        return tuple(stages) or (self.top,)

    def _stage(self, phase: Phase) -> Stage:
        changes = {name: value for name, value in phase.given().items() if value is not None}
        values = merge(vars(self)["_values"], changes)
        learner = build(Learner, values)
        check_adjustable(self.learner, learner)
        base = base_track(values, learner)
        tracks = tracks_of(values, learner, base)
        blocks = phase.block_trials
        if blocks is None:
            blocks = self.block_trials if tracks[0].given else 0
        trials = phase.trials or self.trials
        return Stage(trials, learner, base, tracks, blocks, interventions_in(values))

    @cached_property
    def condition_names(self) -> tuple[str, ...]:
        """The labels of the dimension `condition`, in the order in which they first come."""
        if not any(stage.has_conditions for stage in self.stages):
            return ()
        return tuple(dict.fromkeys(track.name for stage in self.stages for track in stage.tracks))

    @property
    def choices(self) -> int:
        return self.stages[0].choices

    @cached_property
    def outline(self) -> Outline:
        tasks = tuple(track.task for stage in self.stages for track in stage.tracks)
        interventions = tuple(one for stage in self.stages for one in stage.interventions)
        return Outline(
            self.total_trials, self.choices, tasks, interventions, self.evaluation, self.record
        )

    @property
    def schedules(self) -> list[Schedule]:
        """That of each condition of each phase."""
        return [track.schedule for stage in self.stages for track in stage.tracks]

    @property
    def total_trials(self) -> int:
        """The training trials of all phases."""
        return sum(stage.trials for stage in self.stages)

    @property
    def total_checkpoints(self) -> int:
        return sum(min(self.record.checkpoints, stage.trials) + 1 for stage in self.stages)

    @property
    def test_work(self) -> int:
        """A frozen test, in trials. It is next to nothing for a learner that is compiled."""
        if self.learner.compiled:
            return 0
        conditions = max(len(stage.tracks) for stage in self.stages)
        return conditions * self.evaluation.levels * self.evaluation.trials_per_level

    @property
    def work(self) -> int:
        """The trials that one learner reports as progress."""
        return self.total_trials + self.total_checkpoints * self.test_work

    @property
    def title(self) -> str:
        """Its learner in words, through any change that they show, such as that of a rule."""
        titles = groupby(stage.learner.title for stage in self.stages)
        return ", then ".join(title for title, _ in titles)

    @property
    def label(self) -> str:
        return self.name or self.learner.kind

    @property
    def compiled(self) -> bool:
        learners = all(stage.learner.trains_compiled for stage in self.stages)
        return learners and all(schedule.compiled for schedule in self.schedules)

    def files(self) -> list[InputFile]:
        kinds = [self.learner, self.schedule, *self.schedules]
        return list({file.saved_as: file for kind in kinds for file in kind.files()}.values())

    def given(self) -> Values:
        return dict(vars(self)["_given"])

    def replace(self, changes: Mapping[str, object]) -> "Experiment":
        """Change some values.

        Args:
            changes: New values by the keys of `--set`, as in `{"schedule.window": 50}`.

        Returns:
            A copy with those changes.
        """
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
        """The experiment as `experiment.toml` holds it.

        Returns:
            Every value, defaults included, in nested dicts.
        """
        values, top = super().to_dict(), self.top.to_dict()
        values |= {name: top.get(name) for name in ("task", "feedback", "conditions")}
        values["phases"] = [stage.to_dict() for stage in self.stages] if self.phases else []
        values["block_trials"] = self.block_trials or None
        if not self.learner.psychometric:
            del values["evaluation"]
        return {name: value for name, value in values.items() if value not in ("", [], None)}

    def __repr__(self) -> str:
        return f"Experiment({', '.join(f'{k}={v!r}' for k, v in self.to_dict().items())})"

    __str__ = __repr__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Experiment) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(repr(self.to_dict()))


ACROSS_PHASES = [n for n in Experiment.model_fields if n not in ("phases", *Phase.model_fields)]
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
