"""The rate model: the population and the readout, joined for the trial loop."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import float32 as f32

from lawgold.compiled import kernel, part, rows, vector_kernel
from lawgold.experiment import Task
from lawgold.learners.base import Learners
from lawgold.learners.mt.population import draw_population, gain, moments, padded, respond
from lawgold.learners.mt.readout import Readout
from lawgold.noise import Noise, Seeds, fill_normal, normal
from lawgold.vectormath import normal_cdf

# With this many neurons' worth of independent variance, the pooled response counts as Gaussian.
ENOUGH_NEURONS = 400


class PopulationLearners(Learners):
    """What the rate and spiking models share: the neurons' parameters and the readout."""

    def __init__(self, specs: Sequence[Any], seeds: Seeds, data: Any) -> None:
        super().__init__(specs, seeds, data)
        self.spec = specs[0]
        self.population = draw_population(self.spec, seeds)
        self.readout = Readout.untrained(specs, seeds)
        names = ("weights", "scale", "confidence", "rewards", "slope", "seen")
        self.state = {name: getattr(self.readout, name) for name in names}

    def begin(self, specs: Sequence[Any], task: Task) -> None:
        for name in self.spec.adjustable:
            getattr(self.readout, name)[:] = [getattr(spec, name) for spec in specs]
        self.task = task
        directions = np.array(task.directions)[:, None]
        self.gains = gain(self.population, directions, self.spec.tuning_width)  # (side, neuron)

    def weights(self) -> np.ndarray:
        return self.readout.weights[:, : self.spec.neurons] * f32(self.readout.scale[:, None])


class MTLearners(PopulationLearners):
    def begin(self, specs: Sequence[Any], task: Task) -> None:
        super().begin(specs, task)
        neurons = self.spec.neurons
        self.kernel = MTKernel(
            readout=self.readout,
            baseline=padded(self.population["baseline"]),
            gains=padded(self.gains),
            spread=padded(np.sqrt(self.population["fano_factor"])),
            duration=task.duration,
            noise=rows(neurons),
            decision_noise=np.zeros(1),
            responses=rows(neurons),
            variances=rows(neurons),
        )
        self.tables: dict[bytes, np.ndarray | None] = {}

    def accuracy(self, levels: np.ndarray) -> np.ndarray | None:
        key = levels.tobytes()
        if key not in self.tables:  # the moments do not depend on the weights
            table = rows(levels.size, 2, 2, self.spec.neurons)
            fewest = _tabulate(self.kernel, levels, table)
            self.tables[key] = table if fewest >= ENOUGH_NEURONS else None
        if (known := self.tables[key]) is None:
            return None
        accuracy = np.zeros((self.size, levels.size))
        _accuracies(self.readout, known, accuracy)
        return accuracy


@part
class MTKernel:
    readout: Readout
    baseline: np.ndarray
    gains: np.ndarray
    spread: np.ndarray
    duration: float
    # Scratch space for the current trial.
    noise: np.ndarray
    decision_noise: np.ndarray
    responses: np.ndarray
    variances: np.ndarray

    def draw(self, noise: Noise) -> None:
        fill_normal(noise.responses, self.noise)
        _multiply(self.noise, self.spread)
        self.decision_noise[0] = normal(noise.decisions)

    def respond(self, i: int, level: float, side: int, duration: float) -> tuple[float, int]:
        gains, weights = self.gains[int(side > 0)], self.readout.weights[i]
        pooled = respond(self.baseline, gains, self.noise, level, duration, weights, self.responses)
        return self.readout.decide(i, pooled, self.decision_noise[0]), side

    def learn(self, i: int, decision: float, side: int, correct: bool) -> float:
        return self.readout.reinforce(i, self.responses, decision, correct)

    def accuracy_at(self, i: int, level: float) -> float:
        total = 0.0
        for side in range(2):
            means, variances = self.responses, self.variances
            moments(
                self.baseline, self.gains[side], self.spread, level, self.duration, means, variances
            )
            total += _correct_on(self.readout, i, side, means, variances)
        return total / 2

    def level_for(self, i: int, margin: float, guess: float) -> float:
        """The secant method from chance at zero coherence, kept inside a bracket."""
        low, high, top_tried = 0.0, 1.0, False
        before, miss_before, level = 0.0, 0.5 - margin, guess
        for _ in range(40 if margin > 0.5 else 0):
            miss = self.accuracy_at(i, level) - margin
            if abs(miss) < 1e-4 or (level == 1 and miss < 0):
                return level
            low, high = (level, high) if miss < 0 else (low, level)
            top_tried = top_tried or miss > 0
            rise = miss - miss_before
            after = level - miss * (level - before) / rise if rise != 0 else math.inf
            if not low < after < high:
                after = (low + high) / 2 if top_tried else 1.0
            before, miss_before, level = level, miss, after
        return level if margin > 0.5 else 0.0


@vector_kernel
def _multiply(values: np.ndarray, factors: np.ndarray) -> None:
    for j in range(values.size):
        values[j] *= factors[j]


@vector_kernel
def _pool(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> tuple[Any, Any]:
    mean = variance = f32(0)
    for j in range(weights.size):
        mean += weights[j] * means[j]
        variance += weights[j] * weights[j] * variances[j]
    return mean, variance


@kernel
def _correct_on(
    readout: Readout, i: int, side: int, means: np.ndarray, variances: np.ndarray
) -> float:
    """P(correct) on side 0 or 1, given a Gaussian decision variable."""
    mean, variance = _pool(readout.weights[i], means, variances)
    sd = math.sqrt(readout.scale[i] ** 2 * variance + readout.decision_noise[i] ** 2)
    right = normal_cdf(readout.scale[i] * mean / sd) if sd > 0 else 1.0 * (mean > 0)
    return right if side else 1 - right


@kernel
def _tabulate(learner: MTKernel, levels: np.ndarray, table: np.ndarray) -> float:
    """Fill (level, side, moment, neuron), and return the fewest effective neurons."""
    fewest = math.inf
    for k in range(levels.size):
        for side in range(2):
            means, variances = table[k, side, 0], table[k, side, 1]
            gains = learner.gains[side]
            moments(
                learner.baseline,
                gains,
                learner.spread,
                levels[k],
                learner.duration,
                means,
                variances,
            )
            total, squares = _sums(variances)
            fewest = min(fewest, total**2 / squares if squares > 0 else 0.0)
    return fewest


@vector_kernel
def _sums(values: np.ndarray) -> tuple[Any, Any]:
    total = squares = f32(0)
    for j in range(values.size):
        total += values[j]
        squares += values[j] * values[j]
    return total, squares


@kernel
def _accuracies(readout: Readout, table: np.ndarray, out: np.ndarray) -> None:
    for k in range(out.shape[1]):
        for side in range(2):
            for i in range(out.shape[0]):
                out[i, k] += _correct_on(readout, i, side, table[k, side, 0], table[k, side, 1]) / 2
