"""Shares, and parameters that have a value for each choice."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from lawgold._support.errors import InputError

Share = Annotated[float, Field(ge=0, le=1)]
ROUNDED_AWAY = 0.025  # as when six shares are typed as 0.17


def one_for_each(key: str, value: float | tuple[float, ...], choices: int) -> tuple[float, ...]:
    if not isinstance(value, tuple):
        return (value,) * choices
    if len(value) != choices:
        raise InputError(
            f"{key} needs one value for each of the {choices} choices, but it has {len(value)}."
        )
    return value


def add_up_to_one(what: str, shares: Sequence[float]) -> tuple[float, ...]:
    """The shares, with what their rounding lost or added taken out."""
    total = sum(shares)
    if abs(total - 1) > ROUNDED_AWAY:
        raise InputError(f"{what} should add up to 1, not to {total:g}.")
    return tuple(share / total for share in shares)
