"""Laying one set of values over another: defaults, a preset, a file, then single changes."""

from collections.abc import Iterator, Mapping

from lawgold._support.errors import InputError
from lawgold._support.text import normal_key, normal_word
from lawgold.learners.parameters import Learner
from lawgold.parameters.base import Parameters, Values
from lawgold.parameters.kinds import OWN, Kind
from lawgold.schedules.parameters import Schedule

KINDS: dict[str, type[Kind]] = {"learner": Learner, "schedule": Schedule}
Learner.find_kinds()
Schedule.find_kinds()


def as_table(name: str, value: object) -> Values | None:
    """A table as a dict, whether it came as a dict, as parameters, or as a user's own object.

    A value that is no table gives None.
    """
    if isinstance(value, Parameters):
        return value.given()
    if isinstance(value, Mapping):
        return {normal_key(key): item for key, item in value.items()}
    if name not in KINDS:
        return None
    return {"kind": value} if isinstance(value, str) else {"kind": OWN, "instance": value}


def table_in(values: Mapping[str, object], name: str) -> Values:
    """One table of merged values, which is empty if it was left out."""
    table = values.get(name, {})
    if not isinstance(table, dict):
        raise InputError(f"{name} is {table!r}, but it should be a table, headed [{name}].")
    return table


def phases_in(values: Mapping[str, object]) -> list[Values]:
    phases = values.get("phases", [])
    if isinstance(phases, list | tuple):
        tables = [table for phase in phases if (table := as_table("", phase)) is not None]
        if len(tables) == len(phases):
            return tables
    raise InputError("phases should be a list of tables, each headed [[phases]].")


def leaves(values: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """Each of merged values with its dotted key, apart from the phases."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from ((f"{name}.{key}", item) for key, item in value.items())
        elif name != "phases":
            yield name, value


def merge(base: Mapping[str, object], changes: Mapping[str, object]) -> Values:
    """`base` with `changes`, whose keys may be dotted, as in `phases.0.schedule.gain`."""
    merged = dict(base)
    # A change of kind goes first, because it drops the old kind's parameters.
    for key, value in sorted(changes.items(), key=lambda change: _is_detail(change[0])):
        name, _, rest = normal_key(key).partition(".")
        if name == "phases":
            merged[name] = _merge_phases(merged, rest, value)
        elif (new := {rest: value} if rest else as_table(name, value)) is not None:
            merged[name] = _kept(name, as_table(name, merged.get(name, {})) or {}, new) | new
        else:
            merged[name] = value
    return merged


def _is_detail(key: str) -> bool:
    return "." in str(key) and not normal_key(key).endswith(".kind")


def _kept(name: str, old: Values, new: Values) -> Values:
    """What survives a change of kind: the parameters that mean the same in both."""
    if name not in KINDS or "kind" not in new:
        return old
    family = KINDS[name]
    after = family.of_kind(new["kind"])
    if "kind" not in old:  # so each value was meant either for the default kind or for this one
        lost = family.of_kind(family.default_kind).model_fields.keys() - after.model_fields.keys()
        return {key: value for key, value in old.items() if key not in lost}
    if normal_word(new["kind"]) == normal_word(old["kind"]):
        return {} if "instance" in new or "code" in new else old  # another class of the user's
    parents = [cls for cls in family.of_kind(old["kind"]).__mro__ if issubclass(after, cls)]
    shared = {key for cls in parents if issubclass(cls, Kind) for key in cls.model_fields}
    return {key: value for key, value in old.items() if key in shared}


def _merge_phases(values: Values, key: str, value: object) -> list[Values]:
    if not key:
        return [merge({}, phase) for phase in phases_in({"phases": value})]
    phases, (index, _, rest) = phases_in(values), key.partition(".")
    if not (rest and index in map(str, range(len(phases)))):
        raise InputError(
            f"phases.{key} does not exist: there are {len(phases)} phases, numbered from 0, "
            "as in phases.0.trials."
        )
    phases[int(index)] = merge(phases[int(index)], {rest: value})
    return phases
