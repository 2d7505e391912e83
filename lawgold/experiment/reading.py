"""Experiments as text: TOML files, presets and `KEY=VALUE` settings."""

import os
import re
import tomllib
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

import tomli_w

from lawgold._support.errors import InputError, nearest
from lawgold._support.files import expanded
from lawgold._support.inputs import InputFile
from lawgold._support.text import normal_key, normal_word
from lawgold.experiment.experiment import Experiment
from lawgold.experiment.files import with_files
from lawgold.experiment.format_1 import HEADER, upgrade
from lawgold.experiment.heeding import PRESETS, check_reaches
from lawgold.experiment.layers import merge, table_in, tables_in
from lawgold.parameters.base import Values

DEEPEST = 20  # tables within tables


def presets() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def preset(name: str) -> Experiment:
    """A ready-made experiment.

    Args:
        name: `wilson2019`, `lawgold2009`, `lawgold2009-fine` or `spiking`.

    Returns:
        The experiment. Its `replace` changes it.
    """
    return Experiment(**read_layers(preset=name)[0])


def read_experiment(path: str | Path) -> Experiment:
    """Read an experiment.

    Args:
        path: A TOML file.

    Returns:
        The experiment, without any `[scan]` table.
    """
    return Experiment(**read_layers(expanded(path))[0])


def read_layers(
    file: Path | None = None, preset: str | None = None, settings: Iterable[str] | None = None
) -> tuple[Values, Values]:
    """The values of a preset, under a file's, under the settings; and the `[scan]` table."""
    files = [] if file is None else [file]
    if preset is not None:
        if normal_word(preset) not in presets():
            raise InputError(f"there is no preset {preset}. {nearest(preset, presets())}")
        files.insert(0, PRESETS / f"{normal_word(preset)}.toml")
    values: Values = {}
    axes: Values = {}
    for layer, own_axes in map(_read, files):
        values, axes = merge(values, layer), own_axes or axes
    changes = parse_settings(settings)
    values = merge(values, changes)
    check_reaches(values, changes)
    return values, axes


def _read(file: Path) -> tuple[Values, Values]:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        hint = f" Did you mean --preset {file}?" if normal_word(file) in presets() else ""
        raise InputError(f"cannot read {file}: {error.strerror}.{hint}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8 text, which TOML must be.") from None
    if not text.strip():
        raise InputError(f"{file} is empty.")

    def beside_the_file(cls: type[InputFile], given: object) -> object:
        place = file.parent / str(given)  # unlike pathlib's, this test bears any name
        return cls(place.absolute(), label=str(given)) if os.path.exists(place) else given  # noqa: PTH110

    values, axes = split_axes(with_files(_parsed(text, file), beside_the_file))
    for reason in upgrade(text, values, axes):
        warnings.warn(f"{file}: {reason}", stacklevel=1)
    return values, axes


def _parsed(text: str, file: Path) -> Values:
    try:
        return _loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        shown = ": " + text.split("\n")[int(line[1]) - 1].strip()[:100] if line else "."
        raise InputError(f"{file} is not valid TOML: {error}{shown}") from None


def _loads(text: str) -> Values:
    try:
        table = tomllib.loads(text)
        if _depth(table) <= DEEPEST:
            repr(table)  # which refuses a number that is too long for any message
            return table
    except RecursionError:
        pass
    except tomllib.TOMLDecodeError:
        raise
    except ValueError:
        raise InputError("a whole number has too many digits.") from None
    raise InputError(f"tables or lists are nested more than {DEEPEST} deep.")


def _depth(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


def split_axes(table: Mapping[str, object]) -> tuple[Values, Values]:
    """A file's experiment, and its `[scan]` table."""
    values = {normal_key(key): value for key, value in table.items()}
    axes = table_in(values, "scan")
    return {key: value for key, value in values.items() if key != "scan"}, axes


def parse_settings(settings: Iterable[str] | None) -> Values:
    """`KEY=VALUE` strings as changes.

    >>> parse_settings(["trials=500", "learner.kind=mlp", "task.directions=-10,10"])
    {'trials': 500, 'learner.kind': 'mlp', 'task.directions': [-10, 10]}
    """
    changes = {}
    for setting in settings or ():
        key, equals, text = setting.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{setting!r} should be KEY=VALUE, as in trials=500.")
        changes[normal_key(key)] = text if normal_key(key) == "name" else parse_value(text)
    return changes


def parse_value(text: str) -> object:
    """A TOML value, a list without its brackets, or else the text itself."""
    for attempt in (text, f"[{text}]" if "," in text else text.lower()):
        try:
            return _loads(f"value = {attempt}")["value"]
        except tomllib.TOMLDecodeError:
            continue
    return text.strip()


def to_toml(experiment: Experiment) -> str:
    """The experiment with every value written out."""
    values = experiment.to_dict()
    if experiment.phases:
        pairs = zip(experiment.phases, tables_in(values, "phases"), strict=True)
        values["phases"] = [_brief(phase.given(), full, values) for phase, full in pairs]
    return saved_text(values)


def saved_text(values: Mapping[str, object]) -> str:
    return HEADER + tomli_w.dumps(values)


def _brief(given: Values, full: Values, top: Values) -> Values:
    """A phase without what it takes from the top of the file, so that a change there reaches it."""
    brief: Values = {}
    for name, value in full.items():
        if given.get(name) is None:
            continue
        if isinstance(value, dict):
            asked, inherited = table_in(given, name), table_in(top, name)
            value = {k: v for k, v in value.items() if k in asked or v != inherited.get(k)}
        brief[name] = value
    return brief
