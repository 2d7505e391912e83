"""Checked arrays, and a root finder that works on all of an array at once."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from lawgold.analytic.checks import check_number
from lawgold.errors import InputError


def checked(**values: ArrayLike) -> list[np.ndarray]:
    """The values as float arrays that broadcast, each within the range of its name."""
    arrays = {}
    for name, value in values.items():
        try:
            arrays[name] = array = np.asarray(value, float)
        except (TypeError, ValueError):
            raise InputError(f"{name} must be a number or an array of numbers.") from None
        if array.size:
            check_number(name, array.min())
            check_number(name, array.max())
    try:
        np.broadcast(*arrays.values())
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items() if array.ndim)
        raise InputError(f"these shapes do not broadcast: {shapes}.") from None
    return list(arrays.values())


def boundary(
    holds: Callable[[np.ndarray], np.ndarray], inside: ArrayLike, outside: ArrayLike
) -> np.ndarray:
    """Where `holds` turns false on the way from `inside` to `outside`, by bisection."""
    for _ in range(60):
        middle = np.add(inside, outside) / 2
        held = holds(middle)
        inside, outside = np.where(held, middle, inside), np.where(held, outside, middle)
    return middle
