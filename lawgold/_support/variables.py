"""Results while they are still plain arrays."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np


class Variable(NamedTuple):
    """Values for a batch: the first axis is the learner, and `dims` names the rest."""

    dims: tuple[str, ...]
    values: np.ndarray


Variables = dict[str, Variable]


def column(specs: Iterable[Any], name: str, dtype: type = float) -> np.ndarray:
    """One parameter of every learner in a batch."""
    return np.array([getattr(spec, name) for spec in specs], dtype)
