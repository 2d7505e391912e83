"""Laying one set of values over another: defaults, a preset, a file, then single changes."""

from collections.abc import Iterable, Mapping
from typing import Any

from lawgold._support.errors import InputError
from lawgold._support.text import normal_key, normal_word
from lawgold.parameters.base import Parameters
from lawgold.parameters.kinds import Learner, Part, Schedule

PARTS: dict[str, type[Part]] = {"learner": Learner, "schedule": Schedule}
DEFAULTS = {"learner": "mt", "schedule": "running-average"}


def as_table(name: str, value: Any) -> Any:
    """A table as a dict, whether it came as a dict, as parameters, or as a user's own part."""
    if isinstance(value, Parameters):
        return value.given()
    if isinstance(value, Mapping):
        return {normal_key(key): item for key, item in value.items()}
    if name in PARTS:
        return {"kind": value} if isinstance(value, str) else {"kind": "own", "instance": value}
    return value


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes`, whose keys may be dotted, as in `phases.0.schedule.gain`."""
    merged = dict(base)
    # A change of kind goes first, because it drops the old kind's parameters.
    for key, value in sorted(changes.items(), key=lambda change: _is_detail(change[0])):
        name, _, rest = normal_key(key).partition(".")
        if name == "phases":
            merged[name] = _merge_phases(merged.get(name, ()), rest, value)
            continue
        new = {rest: value} if rest else as_table(name, value)
        if isinstance(new, dict):
            old = as_table(name, merged.get(name, {}))
            new = (_kept(name, old, new) if isinstance(old, dict) else {}) | new
        merged[name] = new
    return merged


def check_heeded(values: Mapping[str, Any], keys: Iterable[str]) -> None:
    """Refuse a change to a value that every phase replaces, as it would do nothing."""
    phases = values.get("phases", ())
    for key in keys:
        name, _, rest = normal_key(key).partition(".")
        own = [phase.get(name) for phase in phases]
        if own and all(rest in v if isinstance(v, dict) else v is not None for v in own):
            raise InputError(
                f"{key} would have no effect, because every phase sets its own. "
                f"Change it in a phase, as in phases.{len(phases) - 1}.{key}."
            )


def _is_detail(key: str) -> bool:
    return "." in str(key) and not normal_key(key).endswith(".kind")


def _kept(name: str, old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """What survives a change of kind: the parameters that mean the same in both."""
    if name not in PARTS or "kind" not in new:
        return old
    if "kind" not in old:  # so each value was meant either for the default kind or for this one
        default, after = (PARTS[name].of_kind(kind) for kind in (DEFAULTS[name], new["kind"]))
        lost = default.model_fields.keys() - {*after.model_fields, *after.unsupported}
        return {key: value for key, value in old.items() if key not in lost}
    if normal_word(new["kind"]) == normal_word(old["kind"]):
        return {} if "instance" in new or "code" in new else old  # another class of the user's
    before, after = (PARTS[name].of_kind(table["kind"]) for table in (old, new))
    shared = [c for c in before.__mro__ if issubclass(c, Part) and issubclass(after, c)]
    names = {*after.unsupported, *(key for cls in shared for key in cls.model_fields)}
    return {key: value for key, value in old.items() if key in names}


def _merge_phases(phases: Any, key: str, value: Any) -> list[dict[str, Any]]:
    if not key:
        listed = isinstance(value, list | tuple)
        if not listed or not all(isinstance(phase, Mapping | Parameters) for phase in value):
            raise InputError("phases should be a list of tables, each headed [[phases]].")
        return [merge({}, as_table("", phase)) for phase in value]
    index, _, rest = key.partition(".")
    if not (rest and index.isdecimal() and int(index) < len(phases)):
        raise InputError(
            f"phases.{key} does not exist: there are {len(phases)} phases, numbered from 0, "
            "as in phases.0.trials."
        )
    return [merge(p, {rest: value}) if i == int(index) else p for i, p in enumerate(phases)]
