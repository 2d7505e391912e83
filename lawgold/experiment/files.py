"""The files that an experiment's values name: finding them, and fixing what they hold."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from lawgold._support.inputs import InputFile
from lawgold._support.text import normal_key
from lawgold.experiment.layers import KINDS, LISTS
from lawgold.parameters.base import Parameters, Values
from lawgold.parameters.kinds import OWN

Finder = Callable[[type[InputFile], str | Path | InputFile], object]


@cache
def file_class(key: str) -> type[InputFile] | None:
    """The class of file that a parameter of this name takes, if it takes one."""
    name = normal_key(key).rpartition(".")[2]
    for cls in (cls for family in KINDS.values() for cls in family.kinds.values()):
        for accepted in cls.accepts(name) if name in cls.model_fields else ():
            if isinstance(accepted, type) and issubclass(accepted, InputFile):
                return accepted
    return None


def with_files(values: Mapping[str, object], find: Finder) -> Values:
    """Values, or the axes of a scan, with every file as `find` gives it."""
    return {key: _found(key, value, find) for key, value in values.items()}


def _found(key: str, value: object, find: Finder) -> object:
    keys = list(key) if isinstance(key, tuple) else str(key).split(",")
    if isinstance(value, Parameters) and value.files():
        value = value.given()
    if len(keys) > 1:  # a tied axis, with a row of values for each step
        rows = value if isinstance(value, list | tuple) else ()
        return [_found_in_row(keys, row, find) for row in rows] or value
    cls = file_class(keys[0])
    if isinstance(value, Mapping) and value.get("kind") != OWN:
        return {name: _found(key if cls else name, item, find) for name, item in value.items()}
    if isinstance(value, list | tuple) and (cls or keys[0].endswith((*KINDS, *LISTS))):
        return [_found(key, item, find) for item in value]
    return find(cls, value) if cls and isinstance(value, str | Path | InputFile) else value


def _found_in_row(keys: list[str], row: object, find: Finder) -> object:
    if not isinstance(row, list | tuple) or len(row) != len(keys):
        return row
    return [_found(key, item, find) for key, item in zip(keys, row, strict=True)]


def pinned(values: Mapping[str, object]) -> Values:
    """Values whose files will each be read once more, for all that use them from here on."""
    files: dict[tuple[Path, str], InputFile] = {}

    def find(cls: type[InputFile], given: str | Path | InputFile) -> object:
        file = cls.of(given)
        if file.fixed:
            return file
        if isinstance(given, str) and not cls.travels and re.fullmatch(r"[\w:]+", given):
            return given  # it may be a word that the parameter knows, such as `mnist`
        return files.setdefault((file.path, file.label), cls(file.path, label=file.label))

    return with_files(values, find)
