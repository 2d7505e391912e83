"""The MT learner's accuracy without simulating trials, taking the pooled response as Gaussian."""

import math
from typing import Any

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import kernel, vector_kernel
from lawgold._numerics.vectormath import normal_cdf
from lawgold.learners.mt.readout import Readout
from lawgold.learners.mt.responses import Neurons


@vector_kernel
def _pool(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> tuple[Any, Any]:
    mean = variance = f32(0)
    for j in range(weights.size):
        mean += weights[j] * means[j]
        variance += weights[j] * weights[j] * variances[j]
    return mean, variance


@kernel
def _correct_on(
    neurons: Neurons, readout: Readout, i: int, side: int, moments: np.ndarray
) -> float:
    mean, variance = _pool(readout.weights[i], moments[0], moments[1])
    variance += neurons.correlation.covariance(readout.weights[i], moments[2])  # to first order
    mean, sd = readout.scale[i] * mean, readout.scale[i] * math.sqrt(max(variance, 0.0))
    right = chance_of_right(mean, sd, readout.decision_noise[i], readout.multiplicative_noise[i])
    return right if side > 0 else 1 - right


@kernel
def chance_of_right(mean: float, sd: float, additive: float, multiplicative: float) -> float:
    """P(p + (additive + √(multiplicative·|p|))·n > 0), for p ~ N(mean, sd²) and n ~ N(0, 1)."""
    if multiplicative == 0:
        return _positive(mean, math.hypot(sd, additive))
    # One variable is integrated exactly and one on a grid, which must be the narrower of the two.
    over_noise = additive + math.sqrt(multiplicative * sd) < 3 * sd
    right = total = 0.0
    for z in range(-40, 41):
        weight, node = math.exp(-0.5 * (0.15 * z) ** 2), 0.15 * z
        if over_noise:
            half = 0.5 * abs(node) * math.sqrt(multiplicative)
            reach = (half + math.sqrt(half * half + additive * abs(node))) ** 2  # the |p| it undoes
            right += weight * _positive(mean + math.copysign(reach, node), sd)
        else:
            pooled = mean + sd * node
            right += weight * _positive(pooled, additive + math.sqrt(multiplicative * abs(pooled)))
        total += weight
    return right / total


@kernel
def _positive(mean: float, sd: float) -> float:
    return normal_cdf(mean / sd) if sd > 0 else 1.0 * (mean > 0)


@kernel
def tabulate(neurons: Neurons, levels: np.ndarray, duration: float, table: np.ndarray) -> float:
    """Fill in moments as (level, side, moment, neuron).

    Returns the effective number of neurons that carry the variance, where that is least.
    """
    fewest = math.inf
    for k in range(levels.size):
        for row in range(2):
            neurons.fill_moments(levels[k], 2 * row - 1, duration, table[k, row])
            fewest = min(fewest, _effective_number(table[k, row, 1]))
    return fewest


@vector_kernel
def _effective_number(variances: np.ndarray) -> Any:
    total = squares = f32(0)
    for j in range(variances.size):
        total += variances[j]
        squares += variances[j] * variances[j]
    return total**2 / squares if squares > 0 else 0.0


@kernel
def fill_accuracy(neurons: Neurons, readout: Readout, table: np.ndarray, out: np.ndarray) -> None:
    """Add P(correct) to `out`, as (learner, level)."""
    for k in range(out.shape[1]):
        for row in range(2):
            for i in range(out.shape[0]):
                out[i, k] += _correct_on(neurons, readout, i, 2 * row - 1, table[k, row]) / 2


@kernel
def level_with_accuracy(
    neurons: Neurons,
    readout: Readout,
    i: int,
    target: float,
    guess: float,
    duration: float,
    moments: np.ndarray,
) -> float:
    """The secant method from chance at zero coherence, kept inside a bracket."""
    if target <= 0.5:
        return 0.0
    low, high, bracketed = 0.0, 1.0, False
    before, miss_before, level = 0.0, 0.5 - target, guess
    for _ in range(40):
        miss = -target
        for side in (-1, 1):
            neurons.fill_moments(level, side, duration, moments)
            miss += _correct_on(neurons, readout, i, side, moments) / 2
        if abs(miss) < min(1e-4, (1 - target) / 100) or (level == 1 and miss <= 0):
            break
        low, high = (level, high) if miss <= 0 else (low, level)
        bracketed = bracketed or miss > 0
        after = level - miss * (level - before) / (miss - miss_before)
        if not low < after < high:
            after = (low + high) / 2 if bracketed else 1.0
        before, miss_before, level = level, miss, after
    return level
