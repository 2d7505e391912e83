"""A parameter, and what it affects. Batches, fingerprints, resuming and the theory all go by this.

A new parameter counts in full unless it says otherwise.
"""

import json
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar, cast

from pydantic import AfterValidator, Field
from pydantic.fields import FieldInfo

Value = TypeVar("Value")


class Affects(IntEnum):
    """Each reaches less far than the one before."""

    BATCH = 3  # the numbers; learners that are trained together must agree on it
    LEARNER = 2  # the numbers, but each learner of a batch and each phase may have its own
    RECORD = 1  # only what is kept of a learner
    LABEL = 0  # not even that


@dataclass(frozen=True)
class When:
    """A parameter has an effect only when another has some value. `key` is that of `--set`."""

    key: str
    value: object

    def holds(self, value: object) -> bool:
        return value == self.value

    def __str__(self) -> str:
        if self.value is None:
            return f"no {self.key}"
        return f"{self.key}={self.value}"


class Unless(When):
    def holds(self, value: object) -> bool:
        return value != self.value

    def __str__(self) -> str:
        return f"{self.key} other than {json.dumps(self.value)}"


@dataclass(frozen=True)
class Effect:
    affects: Affects = Affects.BATCH
    needs: tuple[When, ...] = ()
    theory: bool = False  # whether the mean-field theory holds at values other than the default

    def __call__(self, schema: object) -> None:
        """Pydantic carries this for us in the place of a function that edits a JSON schema."""


def field(
    default: Value,
    description: str,
    *needs: When,
    affects: Affects = Affects.BATCH,
    theory: bool = False,
    **limits: float,
) -> Value:
    """A parameter. Its description and `limits`, such as `ge=0`, go into the reference."""
    effect = Effect(affects, needs, theory)
    return Field(default, description=description, json_schema_extra=effect, **limits)  # type: ignore[call-overload]


def required(description: str, **limits: float) -> "Value":  # type: ignore[type-var]
    return cast(Value, field(..., description, **limits))  # type: ignore[arg-type]


def effect_of(info: FieldInfo) -> Effect:
    return info.json_schema_extra if isinstance(info.json_schema_extra, Effect) else Effect()


def within(low: float, high: float) -> AfterValidator:
    """Marks a pair as a range, whose ends are in order and within limits."""

    def check(pair: tuple[float, float]) -> tuple[float, float]:
        if not low <= pair[0] <= pair[1] <= high:
            raise ValueError(f"it should be a range [low, high] between {low:g} and {high:g}")
        return pair

    return AfterValidator(check)
