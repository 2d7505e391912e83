"""The axes of a grid, as they come from `--over`, a `[scan]` table or Python."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple, TypeGuard

from lawgold._support.errors import InputError
from lawgold._support.inputs import InputFile
from lawgold._support.text import normal_key, percentage
from lawgold.experiment.files import file_class, pinned
from lawgold.experiment.layers import KINDS, LISTS, as_table
from lawgold.experiment.reading import parse_value
from lawgold.parameters.base import Parameters, Values, from_numpy, plain
from lawgold.parameters.function import OwnFunction, is_description
from lawgold.parameters.kinds import OWN

Axes = (
    Mapping[str, object] | Mapping[tuple[str, ...], object] | Mapping[str | tuple[str, ...], object]
)
Label = float | str

MAX_CELLS = 100_000
WHOLE = ("learner", "schedule", "task", "feedback", "evaluation")  # tables as an axis's values
FUNCTIONS = ("rule",)  # the parameters that may be a user's function
NOT_AXES = {
    "name": "it is only a label",
    "replicates": "every cell has the same replicates. Set it once",
    "record.state": "scans never keep it",
}


class Axis(NamedTuple):
    """Keys that change together, and a row of values for each step."""

    keys: tuple[str, ...]
    rows: list[tuple[object, ...]]
    names: list[str] | None = None  # the user's own labels, for whole tables or for files

    @property
    def key(self) -> str:
        return ",".join(self.keys)

    def labels(self, column: int) -> list[Label]:
        """One key's values if they are all numbers, and otherwise a text for each."""
        values = [row[column] for row in self.rows]
        numbers: list[Label] = [value for value in values if isinstance(value, int | float)]
        if len(numbers) == len(values):
            return numbers
        return list(self.names or (_text(storable(self.keys[column], v)) for v in values))

    def to_toml(self) -> object:
        rows = [list(map(storable, self.keys, row)) for row in self.rows]
        values = rows if len(self.keys) > 1 else [row[0] for row in rows]
        return dict(zip(self.names, values, strict=True)) if self.names else values


def with_overs(axes: Axes, overs: Iterable[str] | None) -> Values:
    """A `[scan]` table with `KEY=VALUES` strings laid over it.

    >>> with_overs({"trials": [5], "seed": [1]}, ["Trials=10:10:30"])
    {'trials': '10:10:30', 'seed': [1]}
    """
    typed: dict[str, str] = {}
    for over in overs or ():
        key, equals, text = over.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{over!r} should be KEY=VALUES, as in trials=500,1000.")
        if (key := ",".join(_keys(key))) in typed:
            raise InputError(f"{key} is scanned twice. Give all of its values in one --over.")
        typed[key] = text
    return dict(_flattened(axes)) | typed


def read_axes(axes: Axes) -> list[Axis]:
    read = [_axis(key, values) for key, values in _flattened(axes)]
    for key, count in Counter(key for axis in read for key in axis.keys).items():
        if count > 1:
            raise InputError(f"{key} is scanned twice.")
        if key in NOT_AXES:
            raise InputError(f"{key} cannot be scanned: {NOT_AXES[key]}.")
    return read


def parse_values(key: str, text: str) -> Sequence[object]:
    """A list, or an inclusive `start:step:stop` in decimal arithmetic.

    >>> parse_values("x", "0.7:0.05:0.85"), parse_values("x", "oracle, up-down")
    ([0.7, 0.75, 0.8, 0.85], ['oracle', 'up-down'])
    """
    if re.fullmatch(r"[-+\d.eE\s]*(:[-+\d.eE\s]*)+", text):
        return _range(key, text)
    value = parse_value(text)
    if isinstance(value, str):
        return [_number(word) for word in value.split(",") if word.strip()]
    return value if isinstance(value, list) else [value]


def storable(key: str, value: object) -> object:
    """A value as it was given, in types that TOML holds."""
    name = key.rpartition(".")[2]
    if not isinstance(value, str) and (table := as_table(name, value)) is not None:
        if "instance" in table:
            return KINDS[name].of_kind(OWN).of(table).to_dict()
        return {k: storable(k, v) for k, v in sorted(table.items()) if v is not None}
    if name in FUNCTIONS and callable(value):
        return OwnFunction.of(value).to_dict()
    if isinstance(value, list | tuple):
        return [storable("", item) for item in value]
    value = str(value) if isinstance(value, Path) else plain(from_numpy(value))
    if isinstance(value, str | int | float | list | dict):
        return value
    return getattr(value, "__qualname__", repr(value))


def shown(key: str, value: object) -> object:
    """A value for a message."""
    stored = storable(key, value)
    return _text(stored) if is_description(stored) else stored


def _number(word: str) -> object:
    try:
        return float(word) if "." in word else parse_value(word.strip())  # TOML refuses .5
    except ValueError:
        return word.strip()


def _range(key: str, text: str) -> Sequence[object]:
    try:
        start, step, stop = map(Decimal, text.split(":"))
        if not all(map(math.isfinite, (start, step, stop))):
            raise OverflowError
        steps = (stop - start) / step if step else -1
    except (ValueError, ArithmeticError):
        raise InputError(f"{key}={text} should be start:step:stop, as in 0.5:0.05:1.") from None
    if steps < 0:
        raise InputError(f"{key}={text} is an empty range. The order is start:step:stop.")
    if steps >= MAX_CELLS:
        raise InputError(f"{key}={text} has more values than the limit of {MAX_CELLS:,} cells.")
    if 0 < steps < 1:
        raise InputError(f"{key}={text} steps past its end at once. The order is start:step:stop.")
    kind = int if float(start).is_integer() and float(step).is_integer() else float
    return [kind(start + step * i) for i in range(int(steps) + 1)]


def _keys(key: object) -> tuple[str, ...]:
    return tuple(map(normal_key, key if isinstance(key, tuple) else str(key).split(",")))


def _flattened(axes: object, prefix: str = "") -> Iterator[tuple[str, object]]:
    """TOML reads a dotted key without quotes as nested tables."""
    if not isinstance(axes, Mapping):
        raise InputError(
            f'the axes are {axes!r}, but they should be a table, such as {{"trials": [500, 1000]}}.'
        )
    for name, values in axes.items():
        key = prefix + ",".join(_keys(name))
        if isinstance(values, Mapping) and not _are_named_tables(key, values):
            yield from _flattened(values, f"{key}.")
        else:
            yield key, values


def _are_named_tables(key: str, values: Mapping[str, object]) -> bool:
    if file_class(key):
        return all(isinstance(value, str | Path | InputFile) for value in values.values())
    if key.rpartition(".")[2] in FUNCTIONS:
        return True
    if key.endswith(LISTS):
        return all(isinstance(value, list | tuple) for value in values.values())
    tables = (isinstance(v, Mapping | Parameters) or not _is_listed(v) for v in values.values())
    return key.rpartition(".")[2] in WHOLE and all(tables)


def _is_listed(values: object) -> TypeGuard[Iterable[object]]:
    return isinstance(values, Iterable) and not isinstance(values, Parameters | Mapping)


def _axis(key: str, values: object) -> Axis:
    keys, names = _keys(key), None
    if isinstance(values, str):
        values = parse_values(key, values)
    elif isinstance(values, Mapping):
        names, values = list(map(str, values)), values.values()
    rows = []
    for value in values if _is_listed(values) else [values]:
        row = tuple(value) if len(keys) > 1 and _is_listed(value) else (value,)
        if len(row) != len(keys):
            raise InputError(
                f"{key} ties {len(keys)} keys, so each step is a list of {len(keys)} values, "
                f"but one is {value!r}."
            )
        rows.append(tuple(map(_python, keys, row)))
        if len(rows) > MAX_CELLS:
            raise InputError(f"{key} has more values than the limit of {MAX_CELLS:,} cells.")
    if not rows:
        raise InputError(f"{key} has no values to scan.")
    if not names and len(keys) == 1 and any(isinstance(row[0], InputFile) for row in rows):
        names = [getattr(file, "label", str(file)) for (file,) in rows]
    return Axis(keys, rows, names)


def _python(key: str, value: object) -> object:
    value = from_numpy(value)
    if isinstance(value, str) and percentage(value) is not None:
        return percentage(value)
    return pinned({key: value})[key]


def _text(value: object) -> str:
    """A value as a label: `up-down(down=2)` for a table."""
    if isinstance(value, str):
        return value
    if not isinstance(value, dict):
        return json.dumps(value)
    if is_description(value):
        return value["function"]
    if value.get("kind") == OWN:
        value = {**value["parameters"], "kind": value["name"]}
    details = ", ".join(f"{key}={_text(item)}" for key, item in value.items() if key != "kind")
    if "kind" not in value:
        return details or "default"
    return f"{value['kind']}({details})" if details else value["kind"]
