"""Laying one set of values over another: defaults, a preset, a file, then single changes."""

from collections.abc import Iterator, Mapping

from lawgold._support.errors import InputError
from lawgold._support.text import normal_key, normal_word
from lawgold.learners.parameters import Learner
from lawgold.parameters.base import Parameters, Values
from lawgold.parameters.kinds import OWN, Kind
from lawgold.schedules.parameters import Schedule

KINDS: dict[str, type[Kind]] = {"learner": Learner, "schedule": Schedule}
LISTS = ("phases", "conditions", "interventions")
Learner.find_kinds()
Schedule.find_kinds()


def as_table(name: str, value: object) -> Values | None:
    """A table as a dict, whether it came as a dict, as parameters, or as a user's own object.

    A value that is no table gives None.
    """
    if isinstance(value, Mapping):
        return {normal_key(key): item for key, item in value.items()}
    if isinstance(value, Parameters):
        return value.given()
    if name not in KINDS:
        return None
    return {"kind": value} if isinstance(value, str) else {"kind": OWN, "instance": value}


def table_in(values: Mapping[str, object], name: str) -> Values:
    """One table of merged values, which is empty if it was left out."""
    table = values.get(name, {})
    if not isinstance(table, dict):
        raise InputError(f"{name} is {table!r}, but it should be a table, headed [{name}].")
    return table


def tables_in(values: Mapping[str, object], name: str) -> list[Values]:
    """One of the `LISTS`, which is empty if it was left out."""
    items = values.get(name, [])
    if isinstance(items, list | tuple):
        tables = [table for item in items if (table := as_table("", item)) is not None]
        if len(tables) == len(items):
            return tables
    raise InputError(f"{name} should be a list of tables, each headed [[{name}]].")


def label_of(table: Mapping[str, object], number: int) -> object:
    """Its name, which may be 0, or else its place in its list."""
    return number if table.get("name") in (None, "") else table["name"]


def leaves(values: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """Each of merged values with its dotted key, apart from the `LISTS`."""
    for name, value in values.items():
        if name in LISTS:
            continue
        if isinstance(value, dict):
            yield from ((f"{name}.{key}", item) for key, item in value.items())
        else:
            yield name, value


def merge(base: Mapping[str, object], changes: Mapping[str, object]) -> Values:
    """`base` with `changes`, whose keys may be dotted, as in `phases.0.schedule.gain`."""
    merged = dict(base)
    # A change of kind goes first, because it drops the old kind's parameters.
    for key, value in sorted(changes.items(), key=lambda change: _is_detail(change[0])):
        name, _, rest = normal_key(key).partition(".")
        if name in LISTS:
            merged[name] = _merge_list(merged, name, rest, value)
        elif (new := {rest: value} if rest else as_table(name, value)) is not None:
            old = as_table(name, merged[name]) if name in merged else None
            merged[name] = _kept(name, old or {}, new) | new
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


def _merge_list(values: Values, name: str, key: str, value: object) -> list[Values] | Values:
    """A list replaces a list. Anything else changes the tables that it names or numbers."""
    if name == "interventions" and not key and as_table("", value) is not None:
        value = [value]
    if not key and not isinstance(value, Mapping):
        return [merge({}, table) for table in tables_in({name: value or []}, name)]
    changes = {key: value} if key else as_table("", value) or {}
    waiting = values.get(name, {})
    if name == "conditions" and isinstance(waiting, dict):  # for a list in a layer below
        return waiting | changes
    tables = tables_in(values, name)
    labels = [str(label_of(table, number)) for number, table in enumerate(tables)]
    places = {str(number): number for number in range(len(tables))}
    places |= {normal_key(label): number for number, label in enumerate(labels)}
    for key, value in changes.items():
        # A name may have dots of its own, as a coherence does.
        fitting = [place for place in places if f"{key}.".startswith(f"{place}.")]
        which = max(fitting, key=len, default="")
        rest = key[len(which) + 1 :]
        change = {rest: value} if rest else as_table("", value)
        if not fitting or change is None:
            known = f"the {name} are {', '.join(labels)}" if tables else f"there are no [[{name}]]"
            raise InputError(f"{name}.{key} does not exist: {known}.")
        tables[places[which]] = merge(tables[places[which]], change)
    return tables
