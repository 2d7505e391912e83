"""The pools' confusion matrices in one phase."""

import math

import numpy as np
from numpy import float32 as f32
from numpy.polynomial.chebyshev import chebpts2, chebvander

from lawgold._numerics.compiled import ROW, kernel, rows
from lawgold._numerics.noise import Noise, Seeds
from lawgold.learners.frozen import Viewing
from lawgold.learners.mt.accuracy import ENOUGH_NEURONS, Moments
from lawgold.learners.mt.parameters import MOST_GAUSSIAN_POOLS
from lawgold.learners.mt.pools.confusion import SAMPLES, Samples, fill_gaussian, fill_simulated
from lawgold.learners.mt.pools.readout import Pools
from lawgold.learners.mt.responses import Neurons
from lawgold.parameters.task import MAX_DIRECTIONS
from lawgold.trial.records import Trial

NODES = 7  # the most levels that are simulated
RESPONSES = 2_600_000  # of single neurons: a small population can afford more trials
BLOCK_BYTES = 16e6  # of simulated responses at a time


class PoolAccuracy:
    """A few pools of many neurons have Gaussian outputs, whose moments are worked out.

    That costs the cube of the number of pools. So for more pools, as for few neurons, responses
    are simulated. All answers share one number of trials, so the cost grows as the pools do.
    """

    def __init__(self, neurons: Neurons, pools: Pools) -> None:
        self.neurons, self.pools, self.moments = neurons, pools, Moments(neurons)
        self.drawn: dict[tuple[Seeds, int], Samples] = {}

    def is_known(self, viewing: Viewing, levels: np.ndarray) -> bool:
        few = self.pools.count <= MOST_GAUSSIAN_POOLS
        return few and self.moments.at(viewing, levels)[1] >= ENOUGH_NEURONS

    def samples(self, seeds: Seeds, at_least: int = 0) -> Samples:
        """`at_least` is for each answer."""
        pools = self.pools
        count = ROW * math.ceil(max(SAMPLES / pools.count, at_least) / ROW)
        if (seeds, count) not in self.drawn:
            self.drawn[seeds, count] = Samples.of(seeds, pools.count, pools.neurons, count)
        return self.drawn[seeds, count]

    def confusion(
        self, viewing: Viewing, levels: np.ndarray, trials: int, seeds: Seeds
    ) -> np.ndarray:
        """P(choice) as (learner, level, answer, choice). `trials` are the fewest for an answer."""
        pools, count = self.pools, self.pools.count
        out = np.empty((pools.scale.size, levels.size, count, count))
        if self.is_known(viewing, levels):
            table = self.moments.at(viewing, levels)[0]
            _fill_known(self.samples(seeds), self.neurons, pools, table, out)
            return out
        affordable = min(max(RESPONSES / pools.neurons, MAX_DIRECTIONS), SAMPLES / 2)
        pairs = max(round(affordable / count), trials)
        nodes, shares = _interpolation(levels)
        samples = self.samples(seeds, 2 * pairs)
        for i, pooled in enumerate(self._simulate(viewing, nodes, pairs, seeds)):
            for k, share in enumerate(shares):
                fill_simulated(
                    samples, np.tensordot(share, pooled, 1), pools.noise_sd(i), out[i, k]
                )
        return out

    def _simulate(
        self, viewing: Viewing, levels: np.ndarray, pairs: int, seeds: Seeds
    ) -> np.ndarray:
        """Weighted sums as (learner, level, answer, pool, trial)."""
        pools, count, size = self.pools, self.pools.count, self.pools.scale.size
        answers, stream = np.repeat(np.arange(count), pairs), Noise.of(seeds, test=True).responses
        block = min(math.ceil(BLOCK_BYTES / (8 * levels.size * pools.neurons)), answers.size)
        responses = rows(block, 2, levels.size, pools.neurons, make=np.empty)
        pooled = np.empty((size, answers.size, 2 * levels.size, count), f32)
        for first in range(0, answers.size, block):
            some = answers[first : first + block]
            _fill_pairs(self.neurons, viewing, levels, some, stream, responses)
            flat = responses[: some.size].reshape(-1, responses.shape[-1])
            for i in range(size):
                sums = flat @ pools.weights[i, :count].T * f32(pools.scale[i])
                pooled[i, first : first + block] = sums.reshape(some.size, -1, count)
        pooled = pooled.reshape(size, count, 2 * pairs, levels.size, count)
        return np.ascontiguousarray(pooled.transpose(0, 3, 1, 4, 2))


def _interpolation(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The levels to simulate, and their shares in each of `levels`.

    With its noise held, a weighted sum is nearly a polynomial in the root of the level.
    """
    if levels.size <= NODES:
        return levels, np.eye(levels.size, dtype=f32)
    roots, places = np.sqrt(levels), chebpts2(NODES)
    middle, half = (roots[-1] + roots[0]) / 2, (roots[-1] - roots[0]) / 2
    wanted = chebvander((roots - middle) / half, NODES - 1)
    shares = wanted @ np.linalg.inv(chebvander(places, NODES - 1))
    return (middle + half * places) ** 2, shares.astype(f32)


@kernel
def _fill_known(
    samples: Samples, neurons: Neurons, pools: Pools, table: np.ndarray, out: np.ndarray
) -> None:
    for i, k, answer in np.ndindex(out.shape[:3]):
        fill_gaussian(samples, neurons, pools, i, table[k, answer], answer, out[i, k, answer])


@kernel
def _fill_pairs(
    neurons: Neurons,
    viewing: Viewing,
    levels: np.ndarray,
    answers: np.ndarray,
    stream: np.ndarray,
    out: np.ndarray,
) -> None:
    """Responses as (pair, trial, level, neuron). The trials of a pair have opposite noise."""
    noise = neurons.noise
    for pair, answer in enumerate(answers):
        neurons.draw_noise(stream)
        for turn in range(2):
            for k, level in enumerate(levels):
                trial = Trial(viewing.condition, answer, level, viewing.duration)
                neurons.fill_responses(trial, out[pair, turn, k])
            for j in range(noise.size):
                noise[j] = -noise[j]
