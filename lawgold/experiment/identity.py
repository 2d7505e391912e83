"""What counts as the same experiment. Each parameter says what it affects, and this adds that up.

Batches, fingerprints, resuming, continuing and the theory all ask here.
"""

import hashlib
import json
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from lawgold._support.inputs import InputFile
from lawgold.experiment.experiment import Experiment, Stage
from lawgold.parameters.base import Parameters, Values, plain
from lawgold.parameters.fields import Affects, Effect, When

ORIGIN_DIGITS = 12  # hexadecimal; as a number, they fit a float exactly


class Setting(NamedTuple):
    """A parameter that is not at its default."""

    key: str  # as for `--set`, without any phase
    value: object
    effect: Effect
    phase: int | None  # None for what no phase can change
    unmet: When | None  # what it would take for it to have an effect, if it has none


def changed(experiment: Experiment) -> Iterator[Setting]:
    """Every parameter of every phase that is not at its default, and each `kind`."""
    for name, effect in Experiment.effects().items():
        if name == "phases":
            continue
        for phase, stage in enumerate(experiment.stages):
            by_phase = name in Stage._fields
            value = getattr(stage if by_phase else experiment, name)
            where = phase if by_phase else None
            if isinstance(value, Parameters):
                for key, item, own in value.departures():
                    yield Setting(key, item, own, where, _unmet(own, experiment, stage))
            elif value != Experiment.field_defaults()[name]:
                yield Setting(name, value, effect, where, None)
            if not by_phase:
                break


def _unmet(effect: Effect, experiment: Experiment, stage: Stage) -> When | None:
    for need in effect.needs:
        table, name = need.key.split(".")
        if not need.holds(getattr(getattr(stage, table, None) or getattr(experiment, table), name)):
            return need
    return None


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
            in_a_phase = phased and one.phase is not None
            yield (f"phases.{one.phase}.{one.key}" if in_a_phase else one.key), one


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
        (one.key, one.phase, repr(_comparable(one.value)))
        for one in changed(experiment)
        if one.effect.affects in (Affects.BATCH, Affects.RECORD)
    )
    return *shared, *(stage.continues for stage in experiment.stages)


def _is_file(value: object) -> bool:
    return isinstance(value[0] if isinstance(value, tuple) and value else value, InputFile)


def _comparable(value: object) -> object:
    if isinstance(value, tuple):
        return list(map(_comparable, value))
    return value.digest if isinstance(value, InputFile) else plain(value)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
