"""The population, reduced to the dozen or so patterns of weights that learning can build.

Every update is a multiple of the responses, so the mean weights stay among the mean responses to
the stimuli, and what the noise covariance makes of those. In an orthonormal basis of that space,
a step of the theory costs the same for any number of neurons.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts2

from lawgold._numerics.angles import wrap
from lawgold._numerics.compiled import rows
from lawgold.learners.frozen import Viewing
from lawgold.learners.mt.accuracy import tabulate
from lawgold.learners.mt.correlation import direction_correlation, rank_correlation
from lawgold.learners.mt.parameters import MT
from lawgold.learners.mt.population import Population, gains_for
from lawgold.learners.mt.responses import Neurons
from lawgold.parameters.task import Task
from lawgold.theory.meanfield.quadrature import representatives

# Moments are polynomials in the root of coherence, as a count's SD is, through these values of it.
ROOTS = (chebpts2(8) + 1) / 2
POWERS = np.arange(ROOTS.size)
TOLERANCE = 1e-3  # a pattern weaker than this, relative to the strongest, is left out
PRODUCTS = 3  # powers of the covariance that are applied to the signal
PROFILE_DIRECTIONS = np.arange(-180.0, 181, 5)


def powers(levels: np.ndarray) -> np.ndarray:
    """What the coefficients in `Moments` multiply, along a new last axis."""
    return np.sqrt(levels)[..., None] ** POWERS


class Moments(NamedTuple):
    """The responses in one task. The first axis is the power, and the second the stimulus.

    The stimuli are the two sides, at each viewing time in turn.
    """

    mean: np.ndarray  # (..., mode)
    covariance: np.ndarray  # (..., mode, mode)
    total_variance: np.ndarray  # summed over all neurons
    informative: float  # the effective number of neurons that tell the sides apart
    length: float  # of the vector of responses, at full coherence
    sides: np.ndarray  # of the stimuli


class Modes(NamedTuple):
    moments: dict[Task, Moments]
    profiles: np.ndarray  # (mode, direction): the mean weight, at `PROFILE_DIRECTIONS`
    aligned: np.ndarray  # the mean of the first weights, over their length


def find_modes(spec: MT, tasks: Sequence[Task], library: Population | None) -> Modes:
    population, counts = representatives(spec, library)
    responses = {task: _Responses(spec, task, population, counts) for task in dict.fromkeys(tasks)}
    aligned = spec.initial_alignment * responses[tasks[0]].contrast
    patterns = np.concatenate(
        [one.patterns() for one in responses.values()] + [_unit(aligned[None])]
    )
    strengths, mixtures = np.linalg.eigh(patterns @ patterns.T)
    kept = strengths > TOLERANCE**2 * strengths[-1]
    basis = (mixtures[:, kept] / np.sqrt(strengths[kept])).T @ patterns
    moments = {task: one.project(basis) for task, one in responses.items()}
    profiles = _profiles(spec, basis, population["preferred_direction"], counts)
    return Modes(moments, profiles, basis @ aligned)


def _unit(values: np.ndarray) -> np.ndarray:
    return values / (np.linalg.norm(values) or 1)


class _Responses:
    """Moments as (level, stimulus, neuron), scaled so that a plain sum is one over real neurons."""

    def __init__(self, spec: MT, task: Task, population: Population, counts: np.ndarray) -> None:
        gains = gains_for(population, task, spec.tuning_width)
        independent = spec.model_copy(update={"neurons": counts.size, "correlation": 0.0})
        neurons = Neurons.of(independent, population, gains)
        tables = rows(len(task.durations), ROOTS.size, 2, 3, counts.size)
        for duration, table in zip(task.durations, tables, strict=True):
            tabulate(neurons, ROOTS**2, Viewing(0, duration), table)
        table = np.concatenate(tables[..., : counts.size], 1, dtype=float)
        mean, self.variance, self.slope = np.moveaxis(table, 2, 0)
        self.spec, self.counts, self.mean = spec, counts, mean * np.sqrt(counts)
        self.sides = np.tile([-1.0, 1.0], len(task.durations))
        self.signal = self.sides @ self.mean
        self.contrast = _unit((gains[1] - gains[0]) * np.sqrt(counts))
        if spec.correlation:
            self.factors = direction_correlation(spec), rank_correlation(spec)

    def covary(self, weights: np.ndarray, level: int, stimulus: int) -> np.ndarray:
        """The covariance times each row of `weights`, to first order in the correlations."""
        product = self.variance[level, stimulus] * weights
        if self.spec.correlation:
            slope, (directions, ranks) = self.slope[level, stimulus], self.factors
            own = slope * weights
            shared = directions @ own.reshape(-1, len(directions), len(ranks)) @ ranks
            product += slope * (shared.reshape(own.shape) - self.spec.correlation * own)
        return product

    def patterns(self) -> np.ndarray:
        minus, plus = self.mean[:, ::2], self.mean[:, 1::2]
        groups = [np.concatenate(plus + minus), np.concatenate(plus - minus)]
        pattern = self.signal[-1:]
        for _ in range(PRODUCTS):
            groups.append(pattern := self.covary(pattern, 0, 0))
        return np.concatenate([_unit(group) for group in groups])

    def project(self, basis: np.ndarray) -> Moments:
        stimuli = range(self.sides.size)
        products = [[self.covary(basis, int(k), s) @ basis.T for s in stimuli] for k in POWERS]
        values = self.mean @ basis.T, np.array(products), self.variance @ self.counts
        to_coefficients = np.linalg.inv(powers(ROOTS**2))
        mean, covariance, total = (np.tensordot(to_coefficients, value, 1) for value in values)
        squares = self.signal[-1] ** 2
        informative = squares.sum() ** 2 / (np.sum(squares**2 / self.counts) or 1)
        length = np.sqrt(np.max((self.mean[-1] ** 2).sum(1) + values[2][-1]))
        return Moments(mean, covariance, total, informative, length, self.sides)


def _profiles(
    spec: MT, basis: np.ndarray, directions: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    directions, group = np.unique(directions, return_inverse=True)
    low, high = sorted(spec.preferred_direction)
    present = np.abs(wrap(PROFILE_DIRECTIONS - (low + high) / 2)) <= (high - low) / 2
    means = (
        np.bincount(group, mode * np.sqrt(counts)) / np.bincount(group, counts) for mode in basis
    )
    profiles = [np.interp(PROFILE_DIRECTIONS, directions, mean, period=360) for mean in means]
    return np.where(present, np.reshape(profiles, (-1, present.size)), np.nan)
