"""Bisection, of one number or of a whole array at once. It needs no NumPy for a number."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    import numpy as np

Point = TypeVar("Point", float, "np.ndarray")

HALVINGS = 60  # more than a float has bits


def boundary(holds: Callable[[Point], "bool | np.ndarray"], inside: Point, outside: Point) -> Point:
    """Where `holds` turns false on the way from `inside` to `outside`.

    >>> round(boundary(lambda x: x * x < 2, 0.0, 2.0), 6)
    1.414214
    """
    step = outside - inside
    for _ in range(HALVINGS):
        step = step / 2
        inside = inside + step * holds(inside + step)  # type: ignore[assignment]
    return inside
