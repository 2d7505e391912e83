"""A user's own learner or schedule, described by its name and its constructor's arguments."""

import inspect
from collections.abc import Callable
from copy import deepcopy
from typing import ClassVar

from pydantic import PrivateAttr

from lawgold._support.digest import digest
from lawgold._support.errors import InputError, nearest
from lawgold._support.text import normal_key
from lawgold.parameters.base import Parameters, Values, from_numpy
from lawgold.parameters.fields import field, required
from lawgold.parameters.kinds import OWN, Kind

FROM_A_FILE = (
    "the {0} is your own class, and files never import code. "
    "Pass an object of it as Experiment({0}=...) in Python."
)
LONGEST_LIST, LONGEST_TEXT = 100, 200  # in a description. The digest covers the rest
RECORDS = ("trial", "response", "outcome", "correct")


class Own(Kind):
    compiled: ClassVar[bool] = False
    saves_state: ClassVar[bool] = False
    # Each method's simple arguments, and those that it may ask for by name instead.
    methods: ClassVar[dict[str, tuple[tuple[str, ...], tuple[str, ...]]]]

    name: str = required("The class. It is never imported by this name.")
    parameters: Values = field({}, "Its constructor's arguments.")
    code: str = field("", "A digest of its code and state, so that an edit makes a new experiment.")
    _instance: object = PrivateAttr(None)

    def __init__(self, /, instance: object = None, **values: object) -> None:
        if instance is not None:
            self._check_methods(instance)
            if changes := {key: value for key, value in values.items() if key != "kind"}:
                instance = self._changed(instance, changes)
            instance = self._copy(instance)
            values = self._describe(instance)
        Parameters.__init__(self, **values)
        self._instance = instance

    @classmethod
    def _unknown(cls, name: str) -> str:
        return f"{cls.key(name)} cannot be set: {FROM_A_FILE.format(cls.table)}"

    @classmethod
    def _check_methods(cls, instance: object) -> None:
        if isinstance(instance, type):
            name = instance.__name__
            raise InputError(f"{cls.table} is the class {name}. Did you mean an object, {name}()?")
        for name, (simple, by_name) in cls.methods.items():
            try:
                method = getattr(instance, name)
                if wanted := records_wanted(method, by_name):
                    inspect.signature(method).bind(**dict.fromkeys(wanted))
                else:
                    inspect.signature(method).bind(*simple)
            except (AttributeError, TypeError):
                forms = (
                    f"{name}({', '.join(simple)})" for name, (simple, _) in cls.methods.items()
                )
                raise InputError(
                    f"{cls.table} is {instance!r}, but it should be a table of parameters, or an "
                    f"object with the methods {' and '.join(forms)}."
                ) from None

    @classmethod
    def _changed(cls, instance: object, changes: Values) -> object:
        """A new object of the same class, with some of its constructor's arguments changed."""
        names = {normal_key(name): name for name in _argument_names(instance)}
        if unknown := sorted(changes.keys() - names.keys()):
            choices = (
                nearest(unknown[0], names.values()) if names else "Its constructor takes none."
            )
            raise InputError(f"{cls.key(unknown[0])} is not a parameter. {choices}")
        arguments = {}
        for key, name in names.items():
            if key not in changes and not hasattr(instance, name):
                raise InputError(
                    f"to be scanned, {type(instance).__name__} must keep its argument {name} "
                    f"as self.{name}."
                )
            arguments[name] = changes[key] if key in changes else getattr(instance, name)
        return type(instance)(**arguments)

    @classmethod
    def _copy(cls, instance: object) -> object:
        try:
            return deepcopy(instance)
        except TypeError as error:
            raise InputError(
                f"each replicate needs a copy of the {cls.table}, but {type(instance).__name__} "
                f"cannot be copied ({error})."
            ) from None

    @classmethod
    def _describe(cls, instance: object) -> Values:
        names = [name for name in _argument_names(instance) if hasattr(instance, name)]
        parameters = {name: _described(getattr(instance, name)) for name in names}
        return {"name": type(instance).__name__, "code": digest(instance), "parameters": parameters}

    def given(self) -> Values:
        if self._instance is None:
            return super().given()
        return {"kind": OWN, "instance": self._instance}

    def fresh(self) -> object:
        """A copy of the user's object, for one learner."""
        if self._instance is None:
            raise InputError(FROM_A_FILE.format(self.table))
        return deepcopy(self._instance)

    def wants(self, name: str) -> tuple[str, ...]:
        """What a method of the user's asks for by name; nothing if it takes the simple form."""
        return records_wanted(getattr(self._instance, name), self.methods[name][1])


def records_wanted(method: Callable[..., object], offered: tuple[str, ...]) -> tuple[str, ...]:
    """Only `trial` asks for the records: `update(response)` is a natural name for `correct` too."""
    names = inspect.signature(method).parameters
    return tuple(name for name in offered if name in names) if "trial" in names else ()


def optional_method(instance: object, name: str) -> Callable[..., float] | None:
    method = getattr(instance, name, None)
    return method if callable(method) else None


def _argument_names(instance: object) -> list[str]:
    arguments = inspect.signature(type(instance)).parameters.values()
    return [a.name for a in arguments if a.kind not in (a.VAR_KEYWORD, a.VAR_POSITIONAL)]


def _described(value: object) -> object:
    value = from_numpy(value)
    if isinstance(value, list | tuple):
        return (
            list(map(_described, value)) if len(value) <= LONGEST_LIST else f"{len(value)} values"
        )
    if isinstance(value, bool | int | float | str) and value == value:  # NaN never equals itself
        return value
    text = getattr(value, "__qualname__", None) or repr(value).partition(" at 0x")[0]
    return text[:LONGEST_TEXT]
