"""Phases and conditions: as they are given, and with nothing left out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple, TypeVar, cast

from lawgold._support.errors import InputError, nearest
from lawgold._support.text import normal_key
from lawgold.experiment.layers import label_of, merge, table_in, tables_in
from lawgold.learners.parameters import Learner, Scene
from lawgold.parameters.base import Parameters, Values, plain
from lawgold.parameters.feedback import Feedback
from lawgold.parameters.fields import field
from lawgold.parameters.interventions import Intervention
from lawgold.parameters.kinds import Kind
from lawgold.parameters.shares import add_up_to_one
from lawgold.parameters.task import Task
from lawgold.schedules.parameters import Schedule

Table = TypeVar("Table", bound=Parameters)

MAX_TRIALS = 1_000_000_000
MAX_CONDITIONS = 1000
UNNAMED = "main"  # what a phase without conditions is called, beside phases with them
TRACK_TABLES = ("task", "feedback", "schedule")


class Phase(Parameters):
    """A stretch of training. Whatever it leaves out comes from the rest of the experiment."""

    trials: int | None = field(None, "Trials in this phase.", ge=1, le=MAX_TRIALS)
    task: object = field(None, "Changes to `[task]`.")
    feedback: object = field(None, "Changes to `[feedback]`.")
    schedule: object = field(None, "Changes to `[schedule]`, or another schedule.")
    learner: object = field(None, "Changes to the learner's adjustable parameters.")
    conditions: object = field(None, "Changes to conditions by their names, or another list.")
    block_trials: int | None = field(None, "Another `block_trials`.", ge=0, le=MAX_TRIALS)
    interventions: object = field(None, "A list of what is done to the learner at its start.")


class Condition(Parameters):
    """One of several interleaved tasks. Whatever it leaves out comes from the rest."""

    offered = False

    name: str = field(
        "", "Its label in results. By default its number, from 0.", theory=True, max_length=100
    )
    share: float | None = field(
        None,
        "Its share of the trials. Those without one divide the rest equally.",
        theory=True,
        ge=0,
        le=1,
    )
    task: object = field(None, "Changes to `[task]`.")
    feedback: object = field(None, "Changes to `[feedback]`.")
    schedule: object = field(None, "Changes to `[schedule]`, or another schedule.")

    @classmethod
    def _unknown(cls, name: str) -> str:
        if name not in Phase.model_fields:
            return super()._unknown(name)
        return (
            f"{name} cannot differ between conditions, as only share, task, feedback and schedule "
            "can. Give it for a phase, or for the whole experiment, above the first [table]."
        )


class Track(NamedTuple):
    """A condition with nothing left out."""

    task: Task
    feedback: Feedback
    schedule: Schedule
    name: str = UNNAMED
    share: float = 1.0
    given: Condition | None = None

    def goes_on_from(self, before: "Track") -> bool:
        same = (self.name, self.task) == (before.name, before.task)
        return same and self.schedule.continues and self.schedule.same_as(before.schedule)

    def changes_to(self, base: "Track") -> Values:
        """The condition, with only what it was given or must have, so that the rest follows."""
        given = self.given.given() if self.given else {}
        changes: Values = {"name": self.name, "share": given.get("share")}
        for name in TRACK_TABLES:
            own, inherited = getattr(self, name), getattr(base, name)
            if given.get(name) is None:
                continue
            if type(own) is not type(inherited) or not getattr(own, "saves_state", True):
                changes[name] = _in_full(own)
            else:
                asked = table_in(given, name)
                changes[name] = {k: v for k, v in own if k in asked or v != getattr(inherited, k)}
        return changes


class Stage(NamedTuple):
    """A phase with nothing left out."""

    trials: int
    learner: Learner
    base: Track  # what its conditions start from
    tracks: tuple[Track, ...]  # without conditions, the base alone
    block_trials: int = 0
    interventions: tuple[Intervention, ...] = ()
    earlier_interventions: tuple[Intervention, ...] = ()
    since: int = 0  # the trials for which its schedules have already run

    @property
    def continues(self) -> bool:
        """Whether its schedules go on from the stage before."""
        return self.since > 0

    @property
    def has_conditions(self) -> bool:
        return self.tracks[0].given is not None

    @property
    def only_track(self) -> Track:
        """For what has no meaning with several conditions."""
        if len(self.tracks) > 1:
            raise InputError(
                f"this takes one condition, as in result.sel(condition={self.tracks[0].name!r})."
            )
        return self.tracks[0]

    @property
    def task(self) -> Task:
        return self.only_track.task

    @property
    def schedule(self) -> Schedule:
        return self.only_track.schedule

    @property
    def tasks(self) -> dict[str, Task]:
        return {track.name: track.task for track in self.tracks}

    @property
    def choices(self) -> int:
        return self.learner.choices_in(self.tracks[0].task)

    @property
    def pools(self) -> int:
        return self.learner.pools_for(self.choices)

    @property
    def trial_cost(self) -> int:
        return self.pools * self.learner.trial_cost

    @property
    def scene(self) -> Scene:
        every = enumerate((*self.earlier_interventions, *self.interventions))
        first_own = len(self.earlier_interventions)
        in_force = {number: one for number, one in every if one.lasts or number >= first_own}
        feedbacks = tuple(track.feedback for track in self.tracks)
        return Scene(tuple(self.tasks.values()), in_force, feedbacks)

    def after(self, before: "Stage") -> "Stage":
        """This stage, with what carries over from the one before."""
        pairs = zip(self.tracks, before.tracks, strict=True)
        goes_on = len(self.tracks) == len(before.tracks) and all(
            a.goes_on_from(b) for a, b in pairs
        )
        return self._replace(
            earlier_interventions=before.earlier_interventions + before.interventions,
            since=before.since + before.trials if goes_on else 0,
        )

    def to_dict(self) -> Values:
        return cast(Values, plain(self.spelt_out()))

    def spelt_out(self) -> Values:
        """A phase that takes nothing from the top of the file, and keeps its files and objects."""
        learner, base = self.learner, self.base
        values: Values = {"trials": self.trials, "schedule": _in_full(base.schedule)}
        for table in (base.task, base.feedback):
            if heeded := {name: value for name, value in table if learner.heeds(table.key(name))}:
                values[table.table] = heeded
        if adjustable := learner.adjustable():
            values["learner"] = {name: getattr(learner, name) for name in adjustable}
        return values | {
            "conditions": [track.changes_to(base) for track in self.tracks if track.given],
            "block_trials": self.block_trials,
            "interventions": [dict(one) for one in self.interventions],
        }

    def check(self) -> None:
        if self.block_trials and not self.has_conditions:
            raise InputError("block_trials would have no effect. It needs [[conditions]].")
        first = self.tracks[0].schedule
        for track in self.tracks:
            with within(f"the condition {track.name}" if track.given else ""):
                self.learner.check_design(track.task, track.feedback)
                choices = self.learner.choices_in(track.task)
                track.task.priors(choices)
                track.task.stakes(choices)
                track.feedback.false_shares(choices)
                track.schedule.check(self.learner, choices)
            if (first.leads or track.schedule.leads) and not track.schedule.same_as(first):
                raise InputError(
                    "a replay sets the order of all trials, so every condition must have the same "
                    "one. Give it as [schedule], and name each trial's condition in its table."
                )
        for intervention in self.interventions:
            self.learner.check_intervention(intervention)


def base_track(values: Values, learner: Learner) -> Track:
    schedule = build(Schedule, values).on_scale(learner.scale)
    return Track(build(Task, values), build(Feedback, values), schedule)


def tracks_of(values: Values, learner: Learner, base: Track) -> tuple[Track, ...]:
    conditions = conditions_in(values)
    if not conditions:
        return (base,)
    given = [one.share for one in conditions if one.share is not None]
    rest = max(1 - sum(given), 0) / max(len(conditions) - len(given), 1)
    shares = [rest if one.share is None else one.share for one in conditions]
    tracks = []
    for one, share in zip(conditions, add_up_to_one("the conditions' shares", shares), strict=True):
        changes = {name: getattr(one, name) for name in TRACK_TABLES if getattr(one, name)}
        with within(f"the condition {one.name}"):
            track = base_track(merge(values, changes), learner)
        tracks.append(track._replace(name=one.name, share=share, given=one))
    return tuple(tracks)


def conditions_in(values: Mapping[str, object]) -> tuple[Condition, ...]:
    tables = tables_in(values, "conditions")
    if len(tables) > MAX_CONDITIONS:
        raise InputError(
            f"there are {len(tables):,} conditions, but the limit is {MAX_CONDITIONS:,}."
        )
    by_name: dict[str, Condition] = {}
    for number, table in enumerate(tables):
        with within(f"conditions.{number}"):
            one = Condition.of(table | {"name": label_of(table, number)})
        if by_name.setdefault(normal_key(one.name), one) is not one:
            raise InputError(f"two conditions have the name {one.name}. Give each its own.")
    return tuple(by_name.values())


def interventions_in(values: Mapping[str, object]) -> tuple[Intervention, ...]:
    tables = tables_in(values, "interventions")
    if not all("kind" in table for table in tables):
        raise InputError(f"an intervention needs a kind. {nearest('', Intervention.kinds)}")
    return tuple(Intervention.of_kind(table["kind"]).of(table) for table in tables)


def check_adjustable(before: Learner, after: Learner) -> None:
    """Refuse a change that would make a trained learner a different one."""
    adjustable = before.adjustable()
    for name in type(before).model_fields:
        if name not in adjustable and getattr(before, name) != getattr(after, name, None):
            allowed = f" Only {', '.join(adjustable)} can." if adjustable else ""
            raise InputError(f"learner.{name} cannot change once training has begun.{allowed}")


def build(family: type[Table], values: Values) -> Table:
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


def _in_full(table: Parameters) -> object:
    return dict(table) if getattr(table, "saves_state", True) else table


@contextmanager
def within(place: str) -> Iterator[None]:
    """Say where a refusal comes from, unless `place` is empty."""
    try:
        yield
    except InputError as error:
        if not place:
            raise
        raise InputError(f"in {place}, {error}") from None
