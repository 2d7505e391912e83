"""What all tables of parameters share: validation, and errors that say what to change."""

import os
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from lawgold._support.checks import refusal
from lawgold._support.errors import InputError, nearest
from lawgold._support.text import normal_key, normal_word, percentage

TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def field(default: Any, description: str, **limits: Any) -> Any:
    """A documented parameter. The description goes into the parameter reference."""
    return Field(default, description=description, **limits)


def within(low: float, high: float) -> AfterValidator:
    """Marks a pair as a range, whose ends are in order and within limits."""

    def check(pair: tuple[float, float]) -> tuple[float, float]:
        if not low <= pair[0] <= pair[1] <= high:
            raise ValueError(f"it should be a range [low, high] between {low:g} and {high:g}")
        return pair

    return AfterValidator(check)


def _absolute(path: Path) -> Path:
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (pathlib's can raise)


# A file or folder of the user's. Its contents count as part of the experiment.
InputPath = Annotated[Path, AfterValidator(_absolute)]


class Parameters(BaseModel):
    """An immutable, validated table of an experiment."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    table: ClassVar[str] = ""  # its name in an experiment file

    def __init__(self, /, **values: Any) -> None:
        cleaned = {}
        for key, value in values.items():
            if (name := normal_key(key)) not in type(self).model_fields:
                raise InputError(self._unknown(name))
            if type(value) is int and _accepted(type(self), name)[0] & {str, Path}:
                value = str(value)  # such as a sheet named 2024
            name, cleaned[name] = self._clean(name, value)
        try:
            super().__init__(**cleaned)
        except ValidationError as error:
            raise InputError(self._explain(error.errors(), cleaned)) from None

    @classmethod
    def key(cls, name: str) -> str:
        return f"{cls.table}.{name}" if cls.table else name

    @classmethod
    def _clean(cls, name: str, value: Any) -> tuple[str, Any]:
        """Accept a value as people type it, or as NumPy holds it."""
        types, listed = _accepted(cls, name)
        value = cls._typed(name, value, types)
        if listed and not isinstance(value, list | bool | None):
            items = value.split(",") if isinstance(value, str) else [value]
            return name, cls._typed(name, items, types)
        return name, value

    @classmethod
    def _typed(cls, name: str, value: Any, types: frozenset[Any]) -> Any:
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, list | tuple | range):
            return [cls._typed(name, item, types) for item in value]
        if isinstance(value, bool):
            if bool not in types and Any not in types:
                raise InputError(f"{cls.key(name)} cannot be {str(value).lower()}.")
        elif isinstance(value, str):
            if normal_word(value) in types or normal_key(value) in types:
                return normal_word(value) if normal_word(value) in types else normal_key(value)
            if bool in types and normal_key(value) in TRUTHS:
                return TRUTHS[normal_key(value)]
            if float in types and percentage(value) is not None:
                return percentage(value)
        return value

    @classmethod
    def _unknown(cls, name: str) -> str:
        """Offer the same name in another table, or else the likeliest name here or there."""
        keys = {n: home.key(n) for home in (*_tables(Parameters), cls) for n in home.model_fields}
        here, refusal = list(cls.model_fields), f"{cls.key(name)} is not a parameter."
        if name in keys and "." not in keys[name]:
            return f"{refusal} Did you mean {name}? In a file it goes above the first [table]."
        guesses = [name] if name in keys else _similar(name, here) or _similar(name, list(keys))
        if not guesses:
            return f"{refusal} {nearest(name, here)}"
        return f"{refusal} Did you mean {guesses[0] if guesses[0] in here else keys[guesses[0]]}?"

    @classmethod
    def _explain(cls, problems: list[Any], values: Mapping[str, Any]) -> str:
        # A union reports each of its members; the one that got past the type is the one meant.
        problem = next((p for p in problems if "ctx" in p), problems[0])
        if not problem["loc"]:
            return str(problem.get("ctx", {}).get("error", problem["msg"]))
        name = problem["loc"][0]
        if name not in values:
            return f"{cls.key(name)} is needed. {cls.model_fields[name].description}"
        value = values[name]
        limits = {
            side: getattr(limit, side)
            for limit in cls.model_fields[name].metadata
            for side in ("gt", "ge", "lt", "le")
            if hasattr(limit, side)
        }
        return refusal(cls.key(name), value, problem, limits)

    def to_dict(self) -> dict[str, Any]:
        """Every value, as TOML would hold it."""
        values = ((name, getattr(self, name)) for name in type(self).model_fields)
        return {name: plain(value) for name, value in values if value is not None}

    def given(self) -> dict[str, Any]:
        """The values that were asked for, without the defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def paths(self) -> list[Path]:
        """The user's files and folders that this table names."""
        return [value for value in vars(self).values() if isinstance(value, Path)]


def _tables(cls: type[Parameters]) -> Iterator[type[Parameters]]:
    """Every class of parameters. Where two share a name, the later one is the likelier."""
    for subclass in sorted(cls.__subclasses__(), key=lambda subclass: not subclass.table):
        yield from _tables(subclass)
        yield subclass


def _similar(name: str, names: list[str]) -> list[str]:
    begun = [other for other in names if other.startswith(f"{name}_")]
    return begun or get_close_matches(name, names, cutoff=0.7)


def plain(value: Any) -> Any:
    if isinstance(value, Parameters):
        return value.to_dict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def _types(annotation: Any) -> Iterator[Any]:
    """The classes and literal words in an annotation."""
    if get_origin(annotation) is Annotated:
        yield from _types(get_args(annotation)[0])
    elif get_origin(annotation) is Literal:
        yield from get_args(annotation)
    else:
        yield annotation
        for argument in get_args(annotation):
            yield from _types(argument)


@cache
def _accepted(cls: type[Parameters], name: str) -> tuple[frozenset[Any], bool]:
    """A parameter's types, and whether a lone value can only mean a list of one."""
    annotation = cls.model_fields[name].annotation
    types = frozenset(_types(annotation))
    return types, ... in types and (get_origin(annotation) is tuple or not types & {int, float})


def takes_path(cls: type[Parameters], name: str) -> bool:
    return name in cls.model_fields and Path in _accepted(cls, name)[0]
