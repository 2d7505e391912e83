"""The pools' confusion matrices in one phase."""

import math

import numpy as np
from numpy import float32 as f32
from numpy.polynomial.chebyshev import chebpts2, chebvander

from lawgold._numerics.compiled import kernel, rows
from lawgold._numerics.noise import Noise, Seeds
from lawgold._numerics.products import project_each
from lawgold.learners.frozen import Viewing
from lawgold.learners.mt.accuracy import ENOUGH_NEURONS, Moments
from lawgold.learners.mt.parameters import MOST_GAUSSIAN_POOLS
from lawgold.learners.mt.pools.confusion import SAMPLES, Samples, fill_gaussian, fill_simulated
from lawgold.learners.mt.pools.readout import Pools
from lawgold.learners.mt.responses import Neurons
from lawgold.parameters.task import MAX_DIRECTIONS
from lawgold.trial.records import Trial

NODES = 6  # the most levels that are simulated
RESPONSES = 2_600_000  # of single neurons: a small population can afford more trials
VECTOR = 32  # samples come in multiples of it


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
        count = VECTOR * math.ceil(max(SAMPLES / pools.count, at_least) / VECTOR)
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
            for k, share in enumerate(shares * f32(pools.scale[i])):
                fill_simulated(samples, share @ pooled, pools.noise_sd(i), out[i, k])
        return out

    def _simulate(
        self, viewing: Viewing, levels: np.ndarray, pairs: int, seeds: Seeds
    ) -> np.ndarray:
        """Weighted sums as (learner, answer, trial, level, pool), before they are rescaled."""
        pools, stream = self.pools, Noise.of(seeds, test=True).responses
        size, count, _ = pools.weights.shape
        responses = rows(4 * levels.size, pools.neurons)  # two pairs stay in the cache
        pooled = np.empty((size, count * pairs * 2 * levels.size, count), f32)
        _fill_pooled(self.neurons, pools, viewing, levels, pairs, stream, responses, pooled)
        return pooled.reshape(size, count, 2 * pairs, levels.size, count)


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
    for i, k in np.ndindex(out.shape[:2]):
        fill_gaussian(samples, neurons, pools, i, table[k], out[i, k])


@kernel
def _fill_pooled(
    neurons: Neurons,
    pools: Pools,
    viewing: Viewing,
    levels: np.ndarray,
    pairs: int,
    stream: np.ndarray,
    responses: np.ndarray,
    out: np.ndarray,
) -> None:
    """The trials of a pair have opposite noise, and all levels share a trial's."""
    noise, filled, done = neurons.noise, 0, 0
    for answer, number in np.ndindex(pools.count, 2 * pairs):
        if number % 2 == 0:
            neurons.draw_noise(stream)
        for j in range(noise.size):
            noise[j] = -noise[j]
        for level in levels:
            trial = Trial(viewing.condition, answer, level, viewing.duration)
            neurons.fill_responses(trial, responses[filled])
            filled += 1
        if filled == len(responses) or done + filled == out.shape[1]:
            for i in range(len(out)):
                project_each(pools.weights[i], responses[:filled], out[i, done:])
            filled, done = 0, done + filled
