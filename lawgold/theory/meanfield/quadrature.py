"""A few thousand representative neurons, whose weighted sums are the population's mean sums."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.polynomial.legendre import leggauss

from lawgold.learners.mt.parameters import MT
from lawgold.learners.mt.population import Population, copy_directions, neurometric_threshold

# Gauss–Legendre nodes for each range of parameters.
ORDERS = {"baseline": 4, "preferred_gain": 3, "null_suppression": 2, "fano_factor": 2}
MOST_CELLS = 1000  # taken from a library


def representatives(spec: MT, library: Population | None) -> tuple[Population, np.ndarray]:
    """Neurons on a grid of directions by cells, and how many real neurons each stands for."""
    directions = _directions(spec)
    # Correlations depend on rank, so there every cell must be present.
    count = spec.neurons // spec.copies if spec.correlation else None
    if library is not None:
        cells = _ranked(library, count or min(library["baseline"].size, MOST_CELLS))
        shares = np.ones(cells["baseline"].size)
    elif count:
        cells, shares = _ranked(_cells(spec, _evenly_spread(count)), count), np.ones(count)
    else:
        nodes, weights = zip(*(leggauss(order) for order in ORDERS.values()), strict=True)
        cells = _cells(spec, [(axis.ravel() + 1) / 2 for axis in np.meshgrid(*nodes)])
        shares = np.prod(np.meshgrid(*weights), 0).ravel()
    population = {name: np.tile(values, directions.size) for name, values in cells.items()}
    population["preferred_direction"] = np.repeat(directions, shares.size)
    shares = np.tile(shares, directions.size)
    return population, spec.neurons * shares / shares.sum()


def _directions(spec: MT) -> np.ndarray:
    if spec.copies > 1:
        return copy_directions(spec)
    low, high = spec.preferred_direction
    count = max(math.ceil(abs(high - low) / min(spec.tuning_width / 1.5, 5)), 4)
    return low + (high - low) * (np.arange(count) + 0.5) / count


def _cells(spec: MT, quantiles: Iterable[np.ndarray]) -> Population:
    cells = {
        name: np.interp(quantile, (0, 1), getattr(spec, name))
        for name, quantile in zip(ORDERS, quantiles, strict=True)
    }
    cells["null_gain"] = -cells.pop("null_suppression") * cells["baseline"]
    return cells


def _evenly_spread(count: int) -> np.ndarray:
    """Points of the unit cube: a Kronecker sequence, made a Latin hypercube."""
    points = np.sqrt([2, 3, 5, 7])[:, None] * np.arange(count) % 1
    return (points.argsort().argsort() + 0.5) / count


def _ranked(cells: Population, count: int) -> Population:
    """`count` cells in order of sensitivity, at evenly spaced quantiles of it."""
    order = np.argsort(neurometric_threshold(cells), kind="stable")
    chosen = order[((np.arange(count) + 0.5) * order.size / count).astype(int)]
    return {name: values[chosen] for name, values in cells.items()}
