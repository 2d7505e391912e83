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
from lawgold._numerics.products import project, project_each
from lawgold.learners.mt.parameters import MOST_GAUSSIAN_POOLS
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
    variances: np.ndarray  # of the difference of each two, for each answer
    root: np.ndarray  # the Cholesky factor of their covariance
    inverse: np.ndarray  # of that
    difference: np.ndarray  # of two pools' weights
    squared: np.ndarray  # those of one pool from each of the others, squared
    own: np.ndarray  # each neuron's variance, for each answer
    private: np.ndarray  # the products of those two

    @classmethod
    def of(cls, seeds: Seeds, pools: int, neurons: int, count: int) -> Self:
        """Each set of `count` samples is a Latin hypercube."""
        shape = min(pools, math.ceil(SAMPLES / count)), pools, count
        few = min(pools, MOST_GAUSSIAN_POOLS)
        rng = seeds.generator(Purpose.TEST_DECISIONS)
        strata = rng.permuted(np.broadcast_to(np.arange(count), shape), axis=2)
        return cls(
            draws=np.ascontiguousarray(ndtri((strata + rng.random(shape)) / count), f32),
            outputs=np.zeros((pools, count), f32),
            centres=np.zeros((pools, count), f32),
            sds=np.zeros(pools),
            top=np.zeros((2, count), f32),
            means=np.zeros(few),
            variances=np.zeros((few, few, few)),
            root=np.zeros((few, few)),
            inverse=np.zeros((few, few)),
            difference=rows(neurons),
            squared=rows(few, neurons),
            own=rows(few, neurons),
            private=np.zeros((few, few), f32),
        )


@kernel
def fill_gaussian(
    samples: Samples, neurons: Neurons, pools: Pools, i: int, moments: np.ndarray, out: np.ndarray
) -> None:
    """Fill (answer, choice) from the responses' moments, which are as (answer, moment, neuron).

    The pools share the neurons' noise, so their outputs are correlated.
    """
    weights, variances, count = pools.weights[i], samples.variances, pools.count
    difference, own, squared = samples.difference, samples.own, samples.squared
    for answer in range(count):
        for j in range(difference.size):
            own[answer, j] = moments[answer, VARIANCE, j]
    for k in range(count):
        for other in range(k):
            for j in range(difference.size):
                difference[j] = weights[k, j] - weights[other, j]
                squared[other, j] = difference[j] * difference[j]
            for answer in range(count):
                shared = neurons.correlation.covariance(difference, moments[answer, SLOPE])
                variances[answer, k, other] = shared
        project_each(own, squared[:k], samples.private)
        for answer, other in np.ndindex(count, k):
            neural = variances[answer, k, other] + samples.private[other, answer]
            variances[answer, k, other] = (
                pools.scale[i] ** 2 * neural + pools.decision_noise[i] ** 2
            )
    for answer in range(count):
        project(weights, moments[answer, MEAN], samples.means)
        for k in range(count):
            samples.means[k] *= pools.scale[i]
        _factorise(variances[answer], samples.root, samples.inverse)
        _sample(samples, samples.draws[answer % len(samples.draws)])
        _tally(samples, out[answer])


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
    """Fill (answer, choice) from simulated weighted sums, as (answer, trial, pool).

    Each of them meets several draws of the decision noise, whose SD is `sd`.
    """
    answers, trials, count = pooled.shape
    size = samples.outputs.shape[1]
    repeats = size // trials
    for answer in range(answers):
        draws = samples.draws[answer % len(samples.draws)]
        for k in range(count):
            output, centre, draw = samples.outputs[k], samples.centres[k], draws[k]
            for trial in range(trials):
                for s in range(trial * repeats, (trial + 1) * repeats):
                    centre[s] = pooled[answer, trial, k]
            for s in range(trials * repeats, size):
                centre[s] = pooled[answer, s - trials * repeats, k]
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
