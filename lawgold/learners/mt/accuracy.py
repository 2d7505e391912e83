"""The MT learner's accuracy, without counting answers."""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import inline, kernel, rows, vector_kernel
from lawgold._numerics.noise import Noise, Seeds
from lawgold._numerics.vectormath import normal_cdf
from lawgold.learners.frozen import Viewing
from lawgold.learners.mt.parameters import MT
from lawgold.learners.mt.readout import Readout
from lawgold.learners.mt.responses import MEAN, SLOPE, VARIANCE, Neurons
from lawgold.trial.records import Trial

Subject = TypeVar("Subject")

# With this many neurons' worth of independent variance, the pooled response counts as Gaussian.
ENOUGH_NEURONS = 200
NODES, SPACING = 81, 0.15  # of the quadrature over a standard normal value
MOST_SECANTS = 40
KEPT_BYTES = 200e6  # of moments, which many conditions and viewing times would multiply
BLOCK = 1024  # neurons at a time, so that a whole batch meets their moments in the nearest cache


class Moments:
    """Tables of the responses' moments. They do not depend on the weights, so they are kept."""

    def __init__(self, neurons: Neurons) -> None:
        self.neurons = neurons
        self.tables: dict[tuple[Viewing, bytes], tuple[np.ndarray, float]] = {}

    def at(self, viewing: Viewing, levels: np.ndarray) -> tuple[np.ndarray, float]:
        """What `tabulate` finds."""
        key, (_, answers, size) = (viewing, levels.tobytes()), self.neurons.gains.shape
        if key not in self.tables:
            if sum(table.nbytes for table, _ in self.tables.values()) > KEPT_BYTES:
                self.tables.popitem()
            table = rows(levels.size, answers, 3, size, make=np.empty)
            self.tables[key] = table, tabulate(self.neurons, levels, viewing, table)
        return self.tables[key]


class Accuracy:
    """A batch's psychometric curves in one phase.

    Where the pooled response is Gaussian they follow from its moments. Elsewhere, responses are
    simulated. Most of their variance is linear in the neurons' noise, and so exactly Gaussian:
    that part and the decision noise are integrated out, and only the remainder is sampled.
    """

    def __init__(self, spec: MT, neurons: Neurons, readout: Readout) -> None:
        self.spec, self.neurons, self.readout = spec, neurons, readout
        self.moments = Moments(neurons)

    def is_known(self, viewing: Viewing, levels: np.ndarray) -> bool:
        plain = not self.spec.correlation and self.spec.pooling_exponent == 1
        return plain and self.moments.at(viewing, levels)[1] >= ENOUGH_NEURONS

    def curve(self, viewing: Viewing, levels: np.ndarray, trials: int, seeds: Seeds) -> np.ndarray:
        """P(correct) as (learner, level, side)."""
        table, _ = self.moments.at(viewing, levels)
        shape = len(self.readout.scale), levels.size, 2
        means, variances, right = np.zeros((*shape, 1)), np.zeros(shape), np.empty(shape)
        _add_pooled(self.readout.weights, table, means, variances)
        if not self.is_known(viewing, levels):
            remainders = np.empty((*shape, trials))
            stream, scratch = Noise.of(seeds, test=True).responses, rows(self.spec.neurons)
            _fill_linear(self.neurons, self.readout, table, variances)
            _fill_remainders(
                self.neurons,
                self.readout,
                table,
                levels,
                viewing,
                stream,
                scratch,
                remainders,
            )
            if self.spec.pooling_exponent == 1:  # the means are then exact
                remainders += means - remainders.mean(3, keepdims=True)
            means = remainders
        _fill_right(self.readout, means, variances, right)
        return right


@kernel
def tabulate(neurons: Neurons, levels: np.ndarray, viewing: Viewing, table: np.ndarray) -> float:
    """Fill in moments as (level, answer, moment, neuron).

    Returns the effective number of neurons that carry the variance, where that is least.
    """
    fewest = math.inf
    for k in range(levels.size):
        for answer in range(table.shape[1]):
            neurons.fill_moments(
                Trial(viewing.condition, answer, levels[k], viewing.duration), table[k, answer]
            )
            fewest = min(fewest, _effective_number(table[k, answer, VARIANCE]))
    return fewest


@vector_kernel
def _effective_number(variances: np.ndarray) -> float:
    total = squares = f32(0)
    for j in range(variances.size):
        total += variances[j]
        squares += variances[j] * variances[j]
    return float(total**2 / squares) if squares > 0 else 0.0


@vector_kernel
def _pool(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> tuple[f32, f32]:
    mean = variance = f32(0)
    for j in range(weights.size):
        mean += weights[j] * means[j]
        variance += weights[j] * weights[j] * variances[j]
    return mean, variance


@vector_kernel
def _products(weights: np.ndarray, values: np.ndarray) -> tuple[f32, f32]:
    """Their sum, and the sum of their squares."""
    total = squares = f32(0)
    for j in range(weights.size):
        total += weights[j] * values[j]
        squares += (weights[j] * values[j]) * (weights[j] * values[j])
    return total, squares


# These fill arrays that begin with (learner, level, side). Their weights are not yet rescaled.


@vector_kernel
def _add_pooled(
    all_weights: np.ndarray, table: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> None:
    for k in range(table.shape[0]):
        minus, plus = table[k, 0], table[k, 1]
        for first in range(0, table.shape[3], BLOCK):
            mean_0, variance_0 = minus[MEAN][first:], minus[VARIANCE][first:]
            mean_1, variance_1 = plus[MEAN][first:], plus[VARIANCE][first:]
            for i in range(variances.shape[0]):
                weights = all_weights[i][first : first + BLOCK]
                m0 = m1 = v0 = v1 = f32(0)
                for j in range(weights.size):
                    m0 += weights[j] * mean_0[j]
                    m1 += weights[j] * mean_1[j]
                    v0 += weights[j] * weights[j] * variance_0[j]
                    v1 += weights[j] * weights[j] * variance_1[j]
                means[i, k, 0, 0] += m0
                means[i, k, 1, 0] += m1
                variances[i, k, 0] += v0
                variances[i, k, 1] += v1


@kernel
def _fill_linear(neurons: Neurons, readout: Readout, table: np.ndarray, out: np.ndarray) -> None:
    """The variance of the part of the pooled response that is linear in the noise."""
    for k, answer, i in np.ndindex(table.shape[0], 2, out.shape[0]):
        weights, slopes = readout.weights[i], table[k, answer, SLOPE]
        shared = neurons.correlation.covariance(weights, slopes)
        out[i, k, answer] = _products(weights, slopes)[1] + shared


@kernel
def _fill_remainders(
    neurons: Neurons,
    readout: Readout,
    table: np.ndarray,
    levels: np.ndarray,
    viewing: Viewing,
    stream: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    """The pooled response less that part, on each trial. All stimuli share a trial's noise."""
    for number in range(out.shape[3]):
        neurons.draw_noise(stream)
        for k, answer in np.ndindex(levels.size, 2):
            trial = Trial(viewing.condition, answer, levels[k], viewing.duration)
            neurons.fill_remainder(trial, table[k, answer, SLOPE], scratch)
            for i in range(out.shape[0]):
                out[i, k, answer, number] = _products(readout.weights[i], scratch)[0]


@kernel
def _fill_right(
    readout: Readout, means: np.ndarray, variances: np.ndarray, out: np.ndarray
) -> None:
    for i, k, answer in np.ndindex(out.shape):
        variance = float(variances[i, k, answer])
        out[i, k, answer] = _right(readout, i, answer, means[i, k, answer], variance)


@kernel
def _right(readout: Readout, i: int, answer: int, means: np.ndarray, variance: float) -> float:
    # Scaling the decision noise down is the same as scaling the weights up.
    scale, sd = readout.scale[i], math.sqrt(max(variance, 0.0))
    additive, multiplicative = readout.decision_noise[i], readout.multiplicative_noise[i]
    plus = chance_of_plus(means, sd, additive / scale, multiplicative / scale)
    return plus if answer else 1 - plus


@kernel
def chance_of_plus(means: np.ndarray, sd: float, additive: float, multiplicative: float) -> float:
    """P(p + (additive + √(multiplicative·|p|))·n > 0), for a standard normal n.

    p is Gaussian about any one of `means`.
    """
    plus = total = 0.0
    if multiplicative == 0:
        both = math.hypot(sd, additive)
        for mean in means:
            plus += _positive(mean, both)
        return plus / means.size
    # One variable is integrated exactly and one on a grid, which must be the narrower of the two.
    # Each node of the grid takes the next of the means, until all have had a turn.
    over_noise = additive + math.sqrt(multiplicative * sd) < 3 * sd
    for turn in range(-(-means.size // NODES) * NODES):
        node, mean = SPACING * (turn % NODES - NODES // 2), means[turn % means.size]
        weight = math.exp(-0.5 * node**2)
        if over_noise:
            half = 0.5 * abs(node) * math.sqrt(multiplicative)
            reach = (half + math.sqrt(half * half + additive * abs(node))) ** 2  # the |p| it undoes
            plus += weight * _positive(mean + math.copysign(reach, node), sd)
        else:
            pooled = mean + sd * node
            plus += weight * _positive(pooled, additive + math.sqrt(multiplicative * abs(pooled)))
        total += weight
    return plus / total


@kernel
def _positive(mean: float, sd: float) -> float:
    return normal_cdf(mean / sd) if sd > 0 else 1.0 * (mean > 0)


@kernel
def level_with_accuracy(
    neurons: Neurons,
    readout: Readout,
    i: int,
    target: float,
    guess: float,
    viewing: Viewing,
    priors: np.ndarray,
    moments: np.ndarray,
) -> float:
    """The pooled response is taken as Gaussian, with correlations to first order."""
    subject = neurons, readout, i, viewing, priors, moments
    return secant_level(_excess, subject, target, 0.5, guess)


@inline
def _excess(
    subject: tuple[Neurons, Readout, int, Viewing, np.ndarray, np.ndarray],
    level: float,
    target: float,
) -> float:
    neurons, readout, i, viewing, priors, moments = subject
    weights, excess = readout.weights[i], -target
    for answer in range(2):
        neurons.fill_moments(Trial(viewing.condition, answer, level, viewing.duration), moments)
        mean, variance = _pool(weights, moments[MEAN], moments[VARIANCE])
        variance += neurons.correlation.covariance(weights, moments[SLOPE])
        moments[MEAN, 0] = mean - readout.bias(i) / readout.scale[i]  # as an array of one
        excess += priors[answer] * _right(readout, i, answer, moments[MEAN, :1], float(variance))
    return excess


@inline
def secant_level(
    excess: Callable[[Subject, float, float], float],
    subject: Subject,
    target: float,
    chance: float,
    guess: float,
) -> float:
    """The level at which `excess(subject, level, target)`, the accuracy less the target, is 0.

    This is the secant method from `chance` at zero coherence, kept inside a bracket.
    """
    if target <= chance:
        return 0.0
    tolerance = min(1e-4, (1 - target) / 100)
    low, high, bracketed = 0.0, 1.0, False
    before, miss_before, level = 0.0, chance - target, guess
    for _ in range(MOST_SECANTS):
        miss = excess(subject, level, target)
        if abs(miss) < tolerance or (level == 1 and miss <= 0):
            break
        if miss <= 0:
            low = level
        else:
            high, bracketed = level, True
        after = level - miss * (level - before) / (miss - miss_before)
        if not low < after < high:
            after = (low + high) / 2 if bracketed else 1.0
        before, miss_before, level = level, miss, after
    return level
