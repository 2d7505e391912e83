"""Results while they are still plain arrays."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

BY_CONDITION = "_by_condition"  # ends the name of a mean over trials, taken in each condition


class Variable(NamedTuple):
    """Values for a batch: the first axis is the learner, and `dims` names the rest."""

    dims: tuple[str, ...]
    values: np.ndarray


Variables = dict[str, Variable]
# Coordinates by name, each as its dimension and its values.
Labels = dict[str, tuple[str, Sequence[float] | np.ndarray]]


def column(specs: Iterable[object], name: str, dtype: type = float) -> np.ndarray:
    """One parameter of every learner in a batch."""
    return np.array(list(map(attrgetter(name), specs)), dtype)


def joined(chunks: Sequence[Variable]) -> Variable:
    """The same learners' values, one stretch after another along their first dimension."""
    if len(chunks) == 1:
        return chunks[0]
    return Variable(chunks[0].dims, np.concatenate([chunk.values for chunk in chunks], 1))
