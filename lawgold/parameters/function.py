"""A user's function as a parameter's value. A file keeps a description of it, and never runs it."""

import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from types import CodeType
from typing import Self

from pydantic_core import core_schema

from lawgold._support.digest import digest
from lawgold._support.errors import InputError
from lawgold.parameters.base import Parameters, Values

SAVED = {"function", "digest", "text"}
LONGEST_TEXT = 10_000  # the digest covers the rest


@dataclass(frozen=True)
class OwnFunction:
    """Two are equal if they compute alike, whatever their names and comments."""

    digest: str
    name: str = field(compare=False)
    text: str = field(compare=False, repr=False)
    function: Callable[..., object] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, given: object) -> Self:
        """A function as it is now, with the globals that it reads; or what `to_dict` made of it."""
        if isinstance(given, cls):
            return cls.of(given.function) if given.function else given
        if callable(given):
            code = getattr(inspect.unwrap(getattr(given, "func", given)), "__code__", None)
            return cls(
                digest([digest(given), _arguments(given)]), name_of(given), _text(code), given
            )
        assert isinstance(given, Mapping)
        return cls(given["digest"], given["function"], given["text"])

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        return core_schema.is_instance_schema(cls)

    def to_dict(self) -> Values:
        return {"function": self.name, "digest": self.digest, "text": self.text}

    def __str__(self) -> str:
        return self.name


def is_description(value: object) -> bool:
    """Whether it is what a file keeps of a function."""
    if not isinstance(value, Mapping) or value.keys() != SAVED:
        return False
    are_text = all(isinstance(text, str) for text in value.values())
    return are_text and bool(re.fullmatch("[0-9a-f]{12}", value["digest"]))


def check_at_hand(table: Parameters) -> None:
    """Refuse to train by a function that is known only from a file."""
    for name, value in table:
        if isinstance(value, OwnFunction) and value.function is None:
            raise InputError(
                f"{table.key(name)} is your function {value}, and a saved one is never run. Give "
                f'it again in Python, as in {{"{table.key(name)}": {value}}}.'
            )


def check_same_functions(saved: Parameters, given: Parameters) -> None:
    """Refuse to go on with what may be meant as the saved function, but is not."""
    for name, now in given:
        then = getattr(saved, name, None)
        if isinstance(then, OwnFunction) and isinstance(now, OwnFunction) and now != then:
            raise InputError(
                f"{given.key(name)} is {now}, which differs from the saved run's {then}: in its "
                "code, in a value that it reads, or in the release of Python or of a library. "
                f'To change it on purpose, give {{"phases": [{{"{given.key(name)}": {now}}}]}}.'
            )


def name_of(function: object) -> str:
    """With the values that set it apart from its namesakes, as in `leaky(rate=0.1)`."""
    values: Mapping[str, object] = {}
    if isinstance(function, partial):
        values, function = function.keywords, function.func
    elif inspect.isfunction(function):
        values = inspect.getclosurevars(function).nonlocals
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    details = [f"{key}={value}" for key, value in values.items() if isinstance(value, int | float)]
    return f"{name}({', '.join(details)})" if details else name


def _arguments(function: Callable[..., object]) -> list[str]:
    """Their order is not in the code's digest."""
    try:
        return list(inspect.signature(function).parameters)
    except ValueError:  # some that are written in C do not say
        return []


@lru_cache(maxsize=64)  # every cell of a scan asks
def _text(code: CodeType | None) -> str:
    try:
        return textwrap.dedent(inspect.getsource(code))[:LONGEST_TEXT] if code else ""
    except OSError:  # it was typed at a prompt
        return ""
