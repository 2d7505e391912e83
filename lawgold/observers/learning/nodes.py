"""What a choice says about the decision variable behind it: a normal value, known to be positive.

A table holds the chance of that, and a Gauss quadrature that is exact for five moments.
"""

from functools import cache

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy.special import ndtr

from lawgold._numerics.compiled import inline

NODES = 3
# The table's rows are for means from −REACH to REACH, with PER_UNIT rows in each SD.
REACH, PER_UNIT = 8, 64
CHANCE, FIRST_NODE, FIRST_WEIGHT, COLUMNS = 0, 1, 1 + NODES, 1 + 2 * NODES  # its columns
POINTS = 40  # of the finer quadrature from which the nodes are found


@cache
def node_table() -> np.ndarray:
    """For each mean of a unit normal value: P(value > 0), then nodes less the mean, and weights.

    >>> row = node_table()[REACH * PER_UNIT]  # a half-normal value, whose mean is √(2/π)
    >>> float(row[CHANCE]), round(float(row[FIRST_NODE:FIRST_WEIGHT] @ row[FIRST_WEIGHT:]), 6)
    (0.5, 0.797885)
    """
    means = np.arange(-REACH * PER_UNIT, REACH * PER_UNIT + 2)[:, None] / PER_UNIT
    points, weights = leggauss(POINTS)
    highest = np.hypot(np.minimum(means, 0), REACH)
    values = -means + (highest + means) * (points + 1) / 2
    weights = weights * np.exp(-(values**2) / 2)
    weights /= weights.sum(1, keepdims=True)
    # Golub and Welsch: the nodes are the eigenvalues of multiplying by the value, among quadratics.
    basis, _ = np.linalg.qr(np.sqrt(weights)[..., None] * values[..., None] ** np.arange(NODES))
    nodes, vectors = np.linalg.eigh(basis.swapaxes(1, 2) @ (values[..., None] * basis))
    return np.hstack([ndtr(means), nodes, vectors[:, 0] ** 2])


@inline
def locate(margin: float) -> tuple[np.uint64, float]:
    """The row of the table below a margin, and the share of the next. NaN gets the first."""
    place = (min(margin, REACH) + REACH) * PER_UNIT if margin > -REACH else 0.0
    row = np.int64(place)
    return np.uint64(row), place - row


@inline
def between(table: np.ndarray, row: np.uint64, column: int, share: float) -> float:
    return table[row, column] + share * (table[row + np.uint64(1), column] - table[row, column])


@inline
def chance_above_zero(table: np.ndarray, mean: float) -> float:
    row, share = locate(mean)
    return between(table, row, CHANCE, share)
