"""What counts as the same experiment. Each parameter says what it affects, and this adds that up.

Batches, fingerprints, resuming, continuing and the theory all ask here.
"""

import hashlib
import json
import math
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from lawgold._support.inputs import InputFile
from lawgold.experiment.experiment import ACROSS_PHASES, Experiment
from lawgold.experiment.stages import TRACK_TABLES, Condition, Stage, Track
from lawgold.parameters.base import Parameters, Values, plain
from lawgold.parameters.fields import Affects, Effect, When
from lawgold.parameters.function import OwnFunction

ORIGIN_DIGITS = 12  # hexadecimal; as a number, they fit a float exactly


class Setting(NamedTuple):
    """A parameter that is not at its default."""

    key: str  # as for `--set`, without any phase
    value: object
    effect: Effect
    phase: int | None  # None for what no phase can change
    condition: int | None  # None without conditions, and for what none can change
    unmet: When | None  # what it would take for it to have an effect, if it has none


def changed(experiment: Experiment, stages: Sequence[Stage] = ()) -> Iterator[Setting]:
    """Every parameter that is not at its default, and each `kind`: of its stages, or of these."""
    stages = stages or experiment.stages
    first = stages[0]
    for name in ACROSS_PHASES:
        for key, value, effect in _departures(name, getattr(experiment, name)):
            yield Setting(key, value, effect, None, None, _unmet(effect, first, experiment))
    for phase, stage in enumerate(stages):
        for name in ("trials", "block_trials", "learner"):
            for key, value, effect in _departures(name, getattr(stage, name)):
                yield Setting(key, value, effect, phase, None, _unmet(effect, stage, experiment))
        for number, intervention in enumerate(stage.interventions):
            for key, value, effect in intervention.departures():
                key = key.replace(".", f".{number}.")
                yield Setting(key, value, effect, phase, None, _unmet(effect, intervention))
        for number, track in enumerate(stage.tracks):
            condition = number if track.given else None
            for key, value, effect in _track_departures(track, len(stage.tracks)):
                unmet = _unmet(effect, track, stage, experiment)
                yield Setting(key, value, effect, phase, condition, unmet)


def _departures(name: str, value: object) -> Iterator[tuple[str, object, Effect]]:
    if isinstance(value, Parameters):
        yield from value.departures()
    elif value != Experiment.field_defaults()[name]:
        yield name, value, Experiment.effects()[name]


def _track_departures(track: Track, count: int) -> Iterator[tuple[str, object, Effect]]:
    if track.given:
        yield "conditions.name", track.name, Condition.effects()["name"]
    if not math.isclose(track.share, 1 / count):
        yield "conditions.share", track.share, Condition.effects()["share"]
    for name in TRACK_TABLES:
        yield from getattr(track, name).departures()


def _unmet(effect: Effect, *holders: Track | Stage | Parameters) -> When | None:
    """The first of `holders` that has a table, or is it, is asked."""
    for need in effect.needs:
        table, name = need.key.split(".")
        found = next(one for holder in holders if (one := _table(holder, table)) is not None)
        if not need.holds(getattr(found, name)):
            return need
    return None


def _table(holder: Track | Stage | Parameters, table: str) -> object:
    if isinstance(holder, Parameters):
        return holder if holder.table == table else getattr(holder, table)
    return getattr(holder, table) if table in holder._fields else None


def settings(experiment: Experiment) -> Values:
    """All that decides what one replicate returns, by dotted key. A file is its digest.

    >>> settings(Experiment(name="label", trials=10, learner={"initial_slope": 2}))["trials"]
    10
    """
    return {key: _comparable(one.value) for key, one in _counted(experiment)}


def _counted(experiment: Experiment) -> Iterator[tuple[str, Setting]]:
    phased = len(experiment.stages) > 1
    for one in changed(experiment):
        if one.unmet is None and one.effect.affects != Affects.LABEL:
            key = one.key
            if one.condition is not None:
                key = f"conditions.{one.condition}.{key.removeprefix('conditions.')}"
            if phased and one.phase is not None:
                key = f"phases.{one.phase}.{key}"
            yield key, one


def identity(experiment: Experiment) -> str:
    """A digest of `settings`. Its first digits cover only the parameters behind the numbers."""
    numbers: Values = {}
    rest: Values = {}
    for key, one in _counted(experiment):
        behind_numbers = one.effect.affects != Affects.RECORD and not _is_file(one.value)
        (numbers if behind_numbers else rest)[key] = _comparable(one.value)
    return _digest(numbers)[:ORIGIN_DIGITS] + _digest(rest)[:8]


def origin(identity: str) -> int:
    """The number by which each learner of a result shows what experiment it comes from."""
    return int(identity[:ORIGIN_DIGITS], 16)


def fingerprint(experiment: Experiment, *more: object) -> str:
    """A digest of a whole experiment, with its name and its replicates, and of anything `more`."""
    return _digest([identity(experiment), experiment.name, experiment.replicates, *more])[:16]


def batch_key(experiment: Experiment) -> Hashable:
    """Experiments with the same key can be trained together, on the same random numbers."""
    shared = (
        (one.key, one.phase, one.condition, repr(_comparable(one.value)))
        for one in changed(experiment)
        if one.effect.affects in (Affects.BATCH, Affects.RECORD)
    )
    return *shared, *(stage.continues for stage in experiment.stages)


def _is_file(value: object) -> bool:
    return isinstance(value[0] if isinstance(value, tuple) and value else value, InputFile)


def _comparable(value: object) -> object:
    if isinstance(value, tuple):
        return list(map(_comparable, value))
    return value.digest if isinstance(value, InputFile | OwnFunction) else plain(value)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
