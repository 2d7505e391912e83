"""Directions of motion."""

import numpy as np
from numpy.typing import ArrayLike


def wrap(degrees: ArrayLike) -> np.ndarray:
    """The same direction, from −180° up to but not including 180°.

    >>> wrap([-190, 180, 30]).tolist()
    [170.0, -180.0, 30.0]
    """
    degrees = np.asarray(degrees)
    return degrees - 360 * np.floor(degrees / 360 + 0.5)
