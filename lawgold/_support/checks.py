"""Checking numbers, for parameters and for functions' arguments alike. Nothing here is heavy."""

import re
import reprlib
from collections.abc import Mapping
from functools import cache
from typing import Annotated, TypeVar

from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from lawgold._support.errors import InputError

Number = TypeVar("Number", int, float)

NOT_A_NUMBER = ("int_type", "int_parsing", "float_type", "float_parsing")
REASONS = {
    "int_from_float": "it should be a whole number",
    "int_parsing_size": "it is too large",
    "missing": "it should be a pair, [a, b]",
    "path_type": "it should be the name of a file",
    "too_long": "it should be a pair, [a, b]",
    "too_short": "it should not be empty",
    "tuple_type": "it should be a list, such as [a, b]",
}


def checked(name: str, value: object, kind: type[Number], **limits: float) -> Number:
    """`value` as a finite number within the limits `gt`, `ge`, `lt` and `le`.

    >>> checked("confidence", 95, float, gt=0, lt=1)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    lawgold...InputError: confidence is 95, but it is a proportion between 0 and 1. Did you mean...
    """
    if isinstance(value, bool):
        raise InputError(f"{name} cannot be {str(value).lower()}.")
    try:
        return kind(_adapter(kind is int, **limits).validate_python(value))
    except ValidationError as error:
        raise InputError(refusal(name, value, error.errors()[0], limits)) from None


def checked_workers(workers: object) -> int | None:
    return None if workers is None else checked("workers", workers, int, ge=1)


@cache
def _adapter(whole: bool, **limits: float) -> TypeAdapter[float]:
    bounds = Field(**limits)  # type: ignore[call-overload]
    return TypeAdapter(Annotated[int, bounds] if whole else Annotated[FiniteFloat, bounds])


def refusal(name: str, value: object, problem: ErrorDetails, limits: Mapping[str, float]) -> str:
    """Pydantic's complaint as a sentence, with the likely value if it looks like a percentage."""
    limits = limits or problem.get("ctx", {})  # one that may also be a list has none of its own
    low = limits.get("gt", limits.get("ge", 0))
    high = limits.get("lt", limits.get("le"))
    if high is not None and 0 < high <= 1 and isinstance(value, int | float) and 1 < value <= 100:
        return not_a_proportion(name, value, low, high)
    if problem["type"] == "value_error":
        reason = str(problem["ctx"]["error"])
    elif problem["type"] in NOT_A_NUMBER and len(problem["loc"]) <= 1 and "," in str(value):
        reason = "it should be one number, written without commas, as in 0.85 or 3000"
    else:
        plainly = re.sub(r"^\w+( should)", r"it\1", problem["msg"].split(", unable")[0])
        plainly = plainly.replace("greater than or equal to", "at least")
        plainly = plainly.replace("less than or equal to", "at most")
        reason = REASONS.get(problem["type"], plainly)
        if problem["type"] == "too_long" and (most := problem["ctx"]["max_length"]) > 2:
            reason = f"it should have at most {most:,} values"
    return f"{name} is {reprlib.repr(value)}, but {reason}."


def not_a_proportion(name: str, value: float, low: float = 0, high: float = 1) -> str:
    message = f"{name} is {value:g}, but it is a proportion between {low:g} and {high:g}."
    if low <= value / 100 <= high:
        message += f" Did you mean {value / 100:g}?"
    return message
