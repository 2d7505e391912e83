"""What all tables of parameters share: validation, and errors that say what to change."""

import math
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Annotated, ClassVar, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from lawgold._support.checks import refusal
from lawgold._support.errors import InputError, nearest
from lawgold._support.inputs import InputFile
from lawgold._support.text import normal_key, normal_word, percentage
from lawgold.parameters.documented import Documented
from lawgold.parameters.fields import Affects, Effect, effect_of

# A table of an experiment as it was given, or as TOML holds it. Its values may be tables too.
Values = dict[str, object]

TRUTHS = {"true": True, "yes": True, "false": False, "no": False}
ROUNDING = 1e-12  # a value as close as this to a limit, as the last of an `arange` is, means it


class Parameters(BaseModel, metaclass=Documented):
    """An immutable, validated table of an experiment."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    table: ClassVar[str] = ""  # its name in an experiment file
    offered: ClassVar[bool] = True  # whether its names are offered for a key of another table
    for_users: ClassVar[tuple[str, ...]] = ()  # the methods and properties that `help` shows

    def __init__(self, /, **values: object) -> None:
        cleaned = {}
        for key, value in values.items():
            name = normal_key(key)
            if name not in self.field_defaults():
                raise InputError(self._unknown(name))
            cleaned[name] = self._clean(name, value)
        try:
            super().__init__(**cleaned)
        except ValidationError as error:
            raise InputError(self._explain(error.errors(), cleaned)) from None

    @classmethod
    def of(cls, values: Mapping[str, object]) -> Self:
        return cls(**values)

    @classmethod
    def key(cls, name: str) -> str:
        return f"{cls.table}.{name}" if cls.table else name

    @classmethod
    @cache
    def effects(cls) -> dict[str, Effect]:
        return {name: effect_of(info) for name, info in cls.model_fields.items()}

    @classmethod
    @cache
    def field_defaults(cls) -> Values:
        return {name: info.default for name, info in cls.model_fields.items()}

    @classmethod
    @cache
    def adjustable(cls) -> tuple[str, ...]:
        """The parameters that may differ within a batch, and change between phases."""
        effects = cls.effects()
        return tuple(name for name in effects if effects[name].affects == Affects.LEARNER)

    @classmethod
    @cache
    def limits(cls, name: str) -> dict[str, float]:
        return {
            side: getattr(limit, side)
            for limit in cls.model_fields[name].metadata
            for side in ("gt", "ge", "lt", "le")
            if hasattr(limit, side)
        }

    @classmethod
    @cache
    def accepts(cls, name: str) -> frozenset[object]:
        """The classes and the literal words in a parameter's annotation."""
        return frozenset(_types(cls.model_fields[name].annotation))

    def to_dict(self) -> Values:
        """Every value, as TOML would hold it."""
        values = ((name, getattr(self, name)) for name in type(self).model_fields)
        return {name: plain(value) for name, value in values if value is not None}

    def given(self) -> Values:
        """The values that were asked for, without the defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def departures(self) -> Iterator[tuple[str, object, Effect]]:
        """The key, value and effect of each parameter that is not at its default."""
        defaults, effects = self.field_defaults(), self.effects()
        for name in sorted(self.model_fields_set):
            if (value := getattr(self, name)) != defaults[name]:
                yield self.key(name), value, effects[name]

    def same_as(self, other: "Parameters") -> bool:
        """Whether their values are equal. Unlike `==`, it never compares a user's own objects."""
        return type(self) is type(other) and dict(self) == dict(other)

    def files(self) -> list[InputFile]:
        """The user's files that this table names."""
        files = []
        for value in vars(self).values():
            items = value if isinstance(value, tuple) else (value,)
            files += [item for item in items if isinstance(item, InputFile)]
        return files

    @classmethod
    def _clean(cls, name: str, value: object) -> object:
        """Accept a value as people type it, or as NumPy holds it."""
        if isinstance(value, Parameters):
            return value
        value = cls._typed(name, value)
        if cls._is_only_a_list(name) and not isinstance(value, list | bool | None):
            return cls._typed(name, value.split(",") if isinstance(value, str) else [value])
        return value

    @classmethod
    @cache
    def _is_only_a_list(cls, name: str) -> bool:
        """Whether a lone value can only mean a list of one."""
        types, always = cls.accepts(name), get_origin(cls.model_fields[name].annotation) is tuple
        return ... in types and (always or not types & {int, float})

    @classmethod
    def _typed(cls, name: str, value: object) -> object:
        types = cls.accepts(name)
        value = from_numpy(value)
        if isinstance(value, list | tuple | range):
            return [cls._typed(name, item) for item in value]
        if isinstance(value, bool):
            if bool not in types and object not in types:
                raise InputError(f"{cls.key(name)} cannot be {str(value).lower()}.")
        elif isinstance(value, int):
            if str in types and int not in types:  # such as a sheet named 2024
                return str(value)
        elif isinstance(value, float):
            for limit in cls.limits(name).values():
                if math.isclose(value, limit, rel_tol=ROUNDING):
                    return float(limit)
        elif isinstance(value, str):
            if str in types and value != value.encode(errors="replace").decode():
                raise InputError(f"{cls.key(name)} is {value!a}, which is not UTF-8 text.")
            for word in (normal_word(value), normal_key(value)):
                if word in types:
                    return word
            if bool in types and normal_key(value) in TRUTHS:
                return TRUTHS[normal_key(value)]
            if float in types and percentage(value) is not None:
                return percentage(value)
        return value

    @classmethod
    def _unknown(cls, name: str) -> str:
        """Offer the same name in another table, or else the likeliest name here or there."""
        homes = (*(home for home in _tables(Parameters) if home.offered), cls)
        keys = {other: home.key(other) for home in homes for other in home.model_fields}
        here = list(cls.model_fields)
        refused = f"{cls.key(name)} is not a parameter."
        if name in keys and "." not in keys[name]:
            return f"{refused} Did you mean {name}? In a file it goes above the first [table]."
        if name in keys:
            return f"{refused} Did you mean {keys[name]}?"
        if guesses := _similar(name, here) or [keys[n] for n in _similar(name, list(keys))]:
            return f"{refused} Did you mean {guesses[0]}?"
        return f"{refused} {nearest(name, here)}"

    @classmethod
    def _explain(cls, problems: list[ErrorDetails], values: Mapping[str, object]) -> str:
        # A union reports each of its members; the one that got past the type is the one meant.
        problem = next((p for p in problems if "ctx" in p), problems[0])
        if not problem["loc"]:
            return str(problem.get("ctx", {}).get("error", problem["msg"]))
        name = str(problem["loc"][0])
        if name not in values:
            return f"{cls.key(name)} is needed. {cls.model_fields[name].description}"
        return refusal(cls.key(name), values[name], problem, cls.limits(name))


def from_numpy(value: object) -> object:
    return value.tolist() if hasattr(value, "tolist") else value


def plain(value: object) -> object:
    """A value in the types that TOML holds."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, InputFile):
        return value.saved_as
    return value.to_dict() if hasattr(value, "to_dict") else value


def _tables(cls: type[Parameters]) -> Iterator[type[Parameters]]:
    """Every class of parameters. Where two share a name, the later one is the likelier."""
    for subclass in sorted(cls.__subclasses__(), key=lambda subclass: not subclass.table):
        yield from _tables(subclass)
        yield subclass


def _similar(name: str, names: list[str]) -> list[str]:
    begun = [other for other in names if other.startswith(f"{name}_")]
    return begun or get_close_matches(name, names, cutoff=0.7)


def _types(annotation: object) -> Iterator[object]:
    if get_origin(annotation) is Annotated:
        yield from _types(get_args(annotation)[0])
    elif get_origin(annotation) is Literal:
        yield from get_args(annotation)
    else:
        yield annotation
        for argument in get_args(annotation):
            yield from _types(argument)
