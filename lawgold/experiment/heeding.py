"""Refusing a parameter that would be ignored.

This is asked when an experiment is run, and not when it is made, because an axis of a scan may
yet give a parameter its effect.
"""

import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lawgold._support.errors import InputError
from lawgold._support.text import normal_key
from lawgold.experiment.experiment import Experiment
from lawgold.experiment.identity import changed
from lawgold.experiment.layers import leaves, phases_in
from lawgold.parameters.base import plain
from lawgold.parameters.fields import When

PRESETS = Path(__file__).with_name("presets")


class Idle(NamedTuple):
    key: str
    unmet: When | None  # None where every phase has a value of its own

    def __str__(self) -> str:
        if self.unmet:
            return f"{self.key} would have no effect. It needs {self.unmet}."
        return (
            f"{self.key} would have no effect, because every phase sets its own. "
            f"Change it in a phase, as in phases.0.{self.key}."
        )


def idle(experiment: Experiment) -> dict[str, Idle]:
    """The values that were asked for, and that reach no phase."""
    in_phases, found = list(changed(experiment)), {}
    for one in (*changed(_without_phases(experiment)), *in_phases):
        uses = [other for other in in_phases if other.key == one.key and other.value == one.value]
        if all(use.unmet for use in uses) and not _comes_unasked(experiment, one.key, one.value):
            found[one.key] = Idle(one.key, uses[0].unmet if uses else None)
    return found


def check_heeded(cells: Iterable[Experiment]) -> None:
    """Refuse a value that has an effect in none of the cells."""
    everywhere: dict[str, Idle] | None = None
    for cell in cells:
        here = idle(cell)
        everywhere = {key: here[key] for key in here if everywhere is None or key in everywhere}
        if not everywhere:
            return
    if everywhere:
        raise InputError(str(next(iter(everywhere.values()))))


def check_reaches_a_phase(values: Mapping[str, object], keys: Iterable[str]) -> None:
    """Refuse a change to a value that every phase replaces, whatever the new value is."""
    phases = [dict(leaves(phase)) | phase for phase in phases_in(values)]
    for key in map(normal_key, keys):
        whole_table = isinstance(values.get(key), dict)
        if phases and not whole_table and all(phase.get(key) is not None for phase in phases):
            raise InputError(str(Idle(key, None)))


def _without_phases(experiment: Experiment) -> Experiment:
    """The top of the file. It is not validated, since it need not be one that could run."""
    top = {name: getattr(experiment, name) for name in Experiment.model_fields}
    return (
        Experiment.model_construct(None, **top | {"phases": ()})
        if experiment.phases
        else experiment
    )


def _comes_unasked(experiment: Experiment, key: str, value: object) -> bool:
    """Whether a value is the learner's default or a preset's, which a saved file spells out."""
    learner, schedule = experiment.learner, experiment.schedule
    unasked = [("schedule.kind", schedule.default_kind), *leaves(learner.defaults), *_in_presets()]
    unasked += [(f"schedule.{name}", level) for name, level in learner.scale._asdict().items()]
    unasked.append(("schedule.level", learner.scale.start_level))
    return (key, plain(value)) in unasked


@cache
def _in_presets() -> list[tuple[str, object]]:
    tables = (tomllib.loads(path.read_text("utf-8")) for path in PRESETS.glob("*.toml"))
    return [leaf for table in tables for leaf in leaves(table)]
