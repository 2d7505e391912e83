"""The chance of each choice for each stimulus, without counting answers.

The pools' outputs are sampled. On each sample, a pool's chance of leading is integrated over its
own output, given the others'. That leaves a small part of the noise that counting has.
"""

import math
from typing import Self

import numpy as np
from numpy import float32 as f32
from scipy.special import ndtri

from lawgold._numerics.compiled import kernel, rows, struct, vector_kernel
from lawgold._numerics.noise import Purpose, Seeds
from lawgold.learners.mt.pools.readout import Pools
from lawgold.learners.mt.responses import MEAN, SLOPE, VARIANCE, Neurons, rectified_moments

SAMPLES = 8192  # at each level, for all answers together
LEAST_VARIANCE = 1e-7  # as a share of the largest, so that pools which are the same tie


@struct
class Samples:
    """Standard normal values for the pools, and the space in which they become outputs."""

    draws: np.ndarray  # (set, pool, sample). The answers take the sets in turn
    outputs: np.ndarray  # (pool, sample)
    # The mean and the SD of each output, given the others.
    centres: np.ndarray
    sds: np.ndarray
    top: np.ndarray  # the two largest outputs of each sample
    # For Gaussian outputs.
    means: np.ndarray
    variances: np.ndarray  # of the difference of each two
    root: np.ndarray  # the Cholesky factor of their covariance
    inverse: np.ndarray  # of that
    difference: np.ndarray  # of two pools' weights

    @classmethod
    def of(cls, seeds: Seeds, pools: int, neurons: int, count: int) -> Self:
        """Each set of `count` samples is a Latin hypercube."""
        shape = min(pools, math.ceil(SAMPLES / count)), pools, count
        rng = seeds.generator(Purpose.TEST_DECISIONS)
        strata = rng.permuted(np.broadcast_to(np.arange(count), shape), axis=2)
        return cls(
            draws=np.ascontiguousarray(ndtri((strata + rng.random(shape)) / count), f32),
            outputs=np.zeros((pools, count), f32),
            centres=np.zeros((pools, count), f32),
            sds=np.zeros(pools),
            top=np.zeros((2, count), f32),
            means=np.zeros(pools),
            variances=np.zeros((pools, pools)),
            root=np.zeros((pools, pools)),
            inverse=np.zeros((pools, pools)),
            difference=rows(neurons),
        )


@kernel
def fill_gaussian(
    samples: Samples,
    neurons: Neurons,
    pools: Pools,
    i: int,
    moments: np.ndarray,
    answer: int,
    out: np.ndarray,
) -> None:
    """Each choice's chance, from the moments of the responses to one stimulus.

    The pools share the neurons' noise, so their outputs are correlated.
    """
    pools.pool(i, moments[MEAN], samples.means)
    weights, difference = pools.weights[i], samples.difference
    for k in range(pools.count):
        for other in range(k):
            variance = float(_variance(weights[k], weights[other], moments[VARIANCE]))
            if neurons.correlation.strength:
                for j in range(difference.size):
                    difference[j] = weights[k, j] - weights[other, j]
                variance += neurons.correlation.covariance(difference, moments[SLOPE])
            variance = pools.scale[i] ** 2 * variance + pools.decision_noise[i] ** 2
            samples.variances[k, other] = variance
    _factorise(samples.variances, samples.root, samples.inverse)
    _sample(samples, samples.draws[answer % len(samples.draws)])
    _tally(samples, out)


@vector_kernel
def _variance(weights: np.ndarray, others: np.ndarray, variances: np.ndarray) -> f32:
    total = f32(0)
    for j in range(variances.size):
        total += (weights[j] - others[j]) * (weights[j] - others[j]) * variances[j]
    return total


@kernel
def _factorise(variances: np.ndarray, root: np.ndarray, inverse: np.ndarray) -> None:
    """Find a covariance that gives the differences these `variances`, and its factors.

    It is that of the differences from the first output, plus a common term, which sways no choice.
    """
    count, common = variances.shape[0], 1e-30
    for k in range(count):
        common = max(common, variances[k, 0])
    for k in range(count):
        for other in range(k + 1):
            rest = common + (variances[k, 0] + variances[other, 0] - variances[k, other]) / 2
            for j in range(other):
                rest -= root[k, j] * root[other, j]
            if other < k:
                root[k, other] = rest / root[other, other]
            else:
                root[k, k] = math.sqrt(max(rest, LEAST_VARIANCE * common))
        for other in range(k + 1):
            rest = 1.0 * (other == k)
            for j in range(other, k):
                rest -= root[k, j] * inverse[j, other]
            inverse[k, other] = rest / root[k, k]


@vector_kernel
def _sample(samples: Samples, draws: np.ndarray) -> None:
    count, size = draws.shape
    for k in range(count):
        output, centre = samples.outputs[k], samples.centres[k]
        precision, mean = 0.0, f32(samples.means[k] - samples.means[0])
        for j in range(k, count):
            precision += samples.inverse[j, k] ** 2
        samples.sds[k] = 1 / math.sqrt(precision)
        for s in range(size):
            output[s] = centre[s] = mean
        for j in range(count):
            factor, draw = f32(samples.root[k, j]), draws[j]
            given_others = f32(samples.root[k, j] - samples.inverse[j, k] / precision)
            for s in range(size):
                output[s] += factor * draw[s]
                centre[s] += given_others * draw[s]


@vector_kernel
def fill_simulated(samples: Samples, pooled: np.ndarray, sd: float, out: np.ndarray) -> None:
    """Fill (answer, choice) from simulated weighted sums, as (answer, pool, trial).

    Each of them meets several draws of the decision noise, whose SD is `sd`.
    """
    answers, count, trials = pooled.shape
    size = samples.outputs.shape[1]
    for answer in range(answers):
        draws = samples.draws[answer % len(samples.draws)]
        for k in range(count):
            output, centre, draw = samples.outputs[k], samples.centres[k], draws[k]
            for trial in range(trials):
                first, last = trial * size // trials, (trial + 1) * size // trials
                centre[first:last] = pooled[answer, k, trial]
            for s in range(size):
                output[s] = centre[s] + f32(sd) * draw[s]
            samples.sds[k] = max(sd, 1e-30)
        _tally(samples, out[answer])


@vector_kernel
def _tally(samples: Samples, out: np.ndarray) -> None:
    best, second = samples.top[0], samples.top[1]
    for s in range(best.size):
        best[s] = second[s] = -np.inf
    for k in range(out.size):
        output = samples.outputs[k]
        for s in range(best.size):
            second[s] = max(second[s], min(best[s], output[s]))
            best[s] = max(best[s], output[s])
    total = 0.0
    for k in range(out.size):
        output, centre, chance = samples.outputs[k], samples.centres[k], f32(0)
        per_sd = f32(1 / samples.sds[k])
        for s in range(best.size):
            highest, next_highest = best[s], second[s]
            rival = next_highest if output[s] == highest else highest
            chance += rectified_moments((centre[s] - rival) * per_sd, f32(1))[SLOPE]  # it is Φ
        out[k] = chance
        total += out[k]
    for k in range(out.size):
        out[k] /= total
