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
from lawgold.experiment.layers import leaves, tables_in
from lawgold.experiment.stages import TRACK_TABLES, Stage
from lawgold.parameters.base import plain
from lawgold.parameters.fields import When

PRESETS = Path(__file__).with_name("presets")


class Idle(NamedTuple):
    key: str
    unmet: When | None  # None where every `part` has a value of its own
    part: str = "phase"

    def __str__(self) -> str:
        if self.unmet:
            return f"{self.key} would have no effect. It needs {self.unmet}."
        return (
            f"{self.key} would have no effect, because every {self.part} sets its own. "
            f"Change it in a {self.part}, as in {self.part}s.0.{self.key}."
        )


def idle(experiment: Experiment) -> dict[str, Idle]:
    """The values that were asked for, and that reach no trial."""
    in_phases, found = list(changed(experiment)), {}
    layers = [experiment.top] if experiment.phases else []
    for stage in (experiment.top, *experiment.stages):
        if stage.has_conditions:
            layers.append(stage._replace(tracks=(stage.base,)))
    for one in (*changed(experiment, layers), *in_phases) if layers else in_phases:
        uses = [other for other in in_phases if other.key == one.key and other.value == one.value]
        if all(use.unmet for use in uses) and not _comes_unasked(experiment, one.key, one.value):
            by_condition = one.key.startswith(TRACK_TABLES) and experiment.condition_names
            part = "condition" if by_condition else "phase"
            found[one.key] = Idle(one.key, uses[0].unmet if uses else None, part)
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


def check_reaches(values: Mapping[str, object], keys: Iterable[str]) -> None:
    """Refuse a change to a value that every phase or condition replaces, whatever the new value."""
    for part in ("phase", "condition"):
        listed = values.get(f"{part}s")
        tables = tables_in(values, f"{part}s") if isinstance(listed, list) else []
        own = [dict(leaves(table)) | table for table in tables]
        for key in map(normal_key, keys):
            whole_table = isinstance(values.get(key), dict) or key == "name"
            if own and not whole_table and all(one.get(key) is not None for one in own):
                raise InputError(str(Idle(key, None, part)))


def check_not_overruled(experiment: Experiment, stage: Stage, reasons: Mapping[str, str]) -> None:
    """Refuse a value that a stage's schedule overrules, unless it is meant for other stages too."""
    if len({other.tracks[0].schedule.leads for other in experiment.stages}) > 1:
        return
    for one in changed(experiment, [stage]):
        if one.key in reasons:
            raise InputError(f"{one.key} would have no effect, because {reasons[one.key]}.")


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
