"""A user's own learner or schedule, described by its name and its constructor's arguments."""

import hashlib
import inspect
from contextlib import suppress
from copy import deepcopy
from typing import Any, ClassVar, Literal

from pydantic import PrivateAttr

from lawgold.errors import InputError, nearest
from lawgold.experiment.base import field
from lawgold.experiment.parts import COHERENCE, Learner, Part, Scale, Schedule


class Own(Part):
    compiled: ClassVar[bool] = False
    methods: ClassVar[tuple[str, ...]]

    name: str = field(..., "The class. It is never imported by this name.")
    code: str = field("", "A digest of its methods, so that an edit makes a new experiment.")
    parameters: dict[str, Any] = field({}, "Its constructor's arguments.")
    _instance: Any = PrivateAttr(None)

    def __init__(self, instance: Any = None, **values: Any) -> None:
        if instance is not None:
            changes = {key: value for key, value in values.items() if key != "kind"}
            instance = self._checked(instance, changes)
            values = _describe(instance)
        super().__init__(**values)
        self._instance = instance

    @classmethod
    def _checked(cls, instance: Any, changes: dict[str, Any]) -> Any:
        if isinstance(instance, type) or not all(hasattr(instance, m) for m in cls.methods):
            raise InputError(
                f"{cls.table} is {instance!r}, but it should be a table of parameters, or an "
                f"object with the methods {' and '.join(cls.methods)}."
            )
        if not changes:
            return deepcopy(instance)
        names = _argument_names(instance)
        for name in changes.keys() - set(names):
            raise InputError(f"{cls.key(name)} is not a parameter. {nearest(name, names)}")
        for name in (n for n in names if n not in changes and not hasattr(instance, n)):
            raise InputError(
                f"to be scanned, {type(instance).__name__} must keep its argument {name} "
                f"as self.{name}."
            )
        kept = {name: getattr(instance, name) for name in names if name not in changes}
        return type(instance)(**kept, **changes)

    def given(self) -> dict[str, Any]:
        if self._instance is None:
            return super().given()
        return {"kind": "own", "instance": self._instance}

    def fresh(self) -> Any:
        """A copy of the user's object, for one learner."""
        if self._instance is None:
            raise InputError(
                f"the {self.table} {self.name} is your own class, and files never import code. "
                f"Pass an object of it as Experiment({self.table}=...) in Python."
            )
        return deepcopy(self._instance)


def _argument_names(instance: Any) -> list[str]:
    arguments = inspect.signature(type(instance)).parameters.values()
    return [a.name for a in arguments if a.kind not in (a.VAR_KEYWORD, a.VAR_POSITIONAL)]


def _describe(instance: Any) -> dict[str, Any]:
    cls = type(instance)
    code = hashlib.sha256()
    for _, method in inspect.getmembers(cls, inspect.isfunction):
        with suppress(OSError):  # generated methods have no source
            code.update(inspect.getsource(method).encode())
    names = [name for name in _argument_names(instance) if hasattr(instance, name)]
    parameters = {name: _storable(getattr(instance, name)) for name in names}
    return {"name": cls.__qualname__, "code": code.hexdigest()[:12], "parameters": parameters}


def _storable(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    if isinstance(value, bool | int | float | str):
        return value
    return getattr(value, "__qualname__", None) or repr(value).partition(" at 0x")[0]


class OwnLearner(Own, Learner):
    """An object with `respond(level, side, rng)` and `learn(correct)`."""

    implementation: ClassVar[str] = "lawgold.learners.own:OwnLearners"
    methods: ClassVar[tuple[str, ...]] = ("respond", "learn")

    kind: Literal["own"] = "own"

    @property
    def title(self) -> str:
        return self.name

    @property
    def scale(self) -> Scale:
        if self._instance is None:  # read from a file, where its levels are already resolved
            return Scale("level", "linear", None, None, None)
        return getattr(self._instance, "scale", COHERENCE._replace(name="level"))

    @property
    def why_no_oracle(self) -> str | None:
        known = self._instance is None or hasattr(self._instance, "accuracy")
        return None if known else "it has no method accuracy(level)"


class OwnSchedule(Own, Schedule):
    """An object with `next()` and `update(correct)`."""

    implementation: ClassVar[str] = "lawgold.schedules.own:OwnKernel"
    methods: ClassVar[tuple[str, ...]] = ("next", "update")

    kind: Literal["own"] = "own"

    @property
    def target(self) -> float | None:
        return self.parameters.get("target_accuracy")
