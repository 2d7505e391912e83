"""The arguments of the theory, as checked arrays."""

import numpy as np
from numpy.typing import ArrayLike

from lawgold._support.errors import InputError
from lawgold.theory.analytic.checks import check_number


def checked_arrays(choices: int = 2, /, **values: ArrayLike) -> list[np.ndarray]:
    """The values as float arrays that broadcast, each within the range of its name."""
    arrays = {}
    for name, value in values.items():
        try:
            arrays[name] = array = np.asarray(value, float)
        except (TypeError, ValueError):
            raise InputError(f"{name} must be a number or an array of numbers.") from None
        if array.size:
            check_number(name, array.min(), choices)
            check_number(name, array.max(), choices)
    try:
        np.broadcast(*arrays.values())
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items() if array.ndim)
        raise InputError(f"these shapes do not broadcast: {shapes}.") from None
    return list(arrays.values())
