"""A user's own learner or schedule, described by its name and its constructor's arguments."""

import inspect
from copy import deepcopy
from typing import Any, ClassVar, Literal

from pydantic import PrivateAttr

from lawgold._support.digest import digest
from lawgold._support.errors import InputError, nearest
from lawgold._support.text import normal_key
from lawgold.parameters.base import field
from lawgold.parameters.kinds import COHERENCE, Learner, Part, Scale, Schedule
from lawgold.parameters.protocol import Task

FROM_A_FILE = (
    "the {0} is your own class, and files never import code. "
    "Pass an object of it as Experiment({0}=...) in Python."
)


class Own(Part):
    compiled: ClassVar[bool] = False
    methods: ClassVar[tuple[str, ...]]  # each with its arguments

    name: str = field(..., "The class. It is never imported by this name.")
    code: str = field("", "A digest of its code and state, so that an edit makes a new experiment.")
    parameters: dict[str, Any] = field({}, "Its constructor's arguments.")
    _instance: Any = PrivateAttr(None)

    def __init__(self, /, instance: Any = None, **values: Any) -> None:
        if instance is not None:
            self._check_methods(instance)
            changes = {key: value for key, value in values.items() if key != "kind"}
            instance = self._copy(self._changed(instance, changes) if changes else instance)
            values = self._describe(instance)
        super().__init__(**values)
        self._instance = instance

    @classmethod
    def _unknown(cls, name: str) -> str:
        return f"{cls.key(name)} cannot be set: {FROM_A_FILE.format(cls.table)}"

    @classmethod
    def _check_methods(cls, instance: Any) -> None:
        if isinstance(instance, type):
            name = instance.__name__
            raise InputError(f"{cls.table} is the class {name}. Did you mean an object, {name}()?")
        for method in cls.methods:
            name, _, arguments = method.partition("(")
            try:
                inspect.signature(getattr(instance, name)).bind(*arguments[:-1].split())
            except (AttributeError, TypeError):
                raise InputError(
                    f"{cls.table} is {instance!r}, but it should be a table of parameters, or an "
                    f"object with the methods {' and '.join(cls.methods)}."
                ) from None

    @classmethod
    def _changed(cls, instance: Any, changes: dict[str, Any]) -> Any:
        """A new object of the same class, with some of its constructor's arguments changed."""
        names = {normal_key(name): name for name in _argument_names(instance)}
        for key in changes.keys() - names.keys():
            choices = nearest(key, names.values()) if names else "Its constructor takes none."
            raise InputError(f"{cls.key(key)} is not a parameter. {choices}")
        for key, name in names.items():
            if key not in changes and not hasattr(instance, name):
                raise InputError(
                    f"to be scanned, {type(instance).__name__} must keep its argument {name} "
                    f"as self.{name}."
                )
        return type(instance)(
            **{n: changes[k] if k in changes else getattr(instance, n) for k, n in names.items()}
        )

    @classmethod
    def _copy(cls, instance: Any) -> Any:
        try:
            return deepcopy(instance)
        except TypeError as error:
            raise InputError(
                f"each replicate needs a copy of the {cls.table}, but {type(instance).__name__} "
                f"cannot be copied ({error})."
            ) from None

    @classmethod
    def _describe(cls, instance: Any) -> dict[str, Any]:
        names = [name for name in _argument_names(instance) if hasattr(instance, name)]
        parameters = {name: _storable(getattr(instance, name)) for name in names}
        name = type(instance).__name__
        return {"name": name, "code": digest(instance), "parameters": parameters}

    def given(self) -> dict[str, Any]:
        if self._instance is None:
            return super().given()
        return {"kind": "own", "instance": self._instance}

    def fresh(self) -> Any:
        """A copy of the user's object, for one learner."""
        if self._instance is None:
            raise InputError(FROM_A_FILE.format(self.table))
        return deepcopy(self._instance)

    def _lacks(self, method: str) -> bool:
        return self._instance is not None and not callable(getattr(self._instance, method, None))


def _argument_names(instance: Any) -> list[str]:
    arguments = inspect.signature(type(instance)).parameters.values()
    return [a.name for a in arguments if a.kind not in (a.VAR_KEYWORD, a.VAR_POSITIONAL)]


def _storable(value: Any) -> Any:
    """A value as TOML can hold it. The digest tells apart what this does not."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [_storable(v) for v in value] if len(value) <= 100 else f"{len(value)} values"
    if isinstance(value, bool | int | float | str) and value == value:
        return value
    return getattr(value, "__qualname__", None) or repr(value).partition(" at 0x")[0][:200]


class OwnLearner(Own, Learner):
    """An object with `respond(level, side, rng)` and `learn(correct)`."""

    implementation: ClassVar[str] = "lawgold.learners.own:OwnLearners"
    methods: ClassVar[tuple[str, ...]] = ("respond(level, side, rng)", "learn(correct)")

    kind: Literal["own"] = "own"
    levels: tuple[str, Literal["linear", "log", "logit"], float, float, float] = field(
        tuple(COHERENCE._replace(name="level")), "Its `scale`."
    )

    @classmethod
    def _describe(cls, instance: Any) -> dict[str, Any]:
        scale = getattr(instance, "scale", None)  # which may be a parameter of another kind
        if not isinstance(scale, Scale):
            return super()._describe(instance)
        low, high, start = scale[2:]
        if low is None or high is None or start is None or not low <= start <= high or low == high:
            raise InputError(f"learner.scale needs min_level ≤ start_level ≤ max_level: {scale}.")
        if scale.steps not in ("linear", "log", "logit"):
            raise InputError(f"learner.scale has steps {scale.steps!r}. Use linear, log or logit.")
        for level in (low, high):
            scale.check("a bound of learner.scale", level, moves=True)
        return {**super()._describe(instance), "levels": scale}

    @property
    def title(self) -> str:
        return self.name

    @property
    def scale(self) -> Scale:
        return Scale(*self.levels)

    @property
    def why_no_oracle(self) -> str | None:
        return "it has no method accuracy(level)" if self._lacks("accuracy") else None

    def check(self, experiment: Any) -> None:
        if self._lacks("begin") and any(stage.task != Task() for stage in experiment.stages):
            raise InputError(f"{self.name} would ignore [task]: it has no method begin(task).")


class OwnSchedule(Own, Schedule):
    """An object with `next()` and `update(correct)`."""

    implementation: ClassVar[str] = "lawgold.schedules.own:OwnKernel"
    methods: ClassVar[tuple[str, ...]] = ("next()", "update(correct)")

    kind: Literal["own"] = "own"

    @property
    def target(self) -> float | None:
        target = self.parameters.get("target_accuracy")
        return target if isinstance(target, int | float) else None
