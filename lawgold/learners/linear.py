"""The two perceptrons and the Bayesian learner: weights w that learn a direction e.

The stimulus noise is the same in every direction orthogonal to e, so all that matters about w is
its length `along` e and its length `across` it. A stimulus likewise comes down to its components
along those two directions and the squared length of the rest, which is χ². Simulating these few
numbers is exact in distribution, and costs the same in any number of dimensions.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from lawgold._numerics.compiled import kernel, struct
from lawgold._numerics.distributions import distribution
from lawgold._numerics.noise import Noise, Purpose, Seeds, normal, uniform
from lawgold._numerics.vectormath import sigmoid
from lawgold._support.variables import Variable, Variables, column
from lawgold.experiment import Task
from lawgold.learners.exact import ExactLearners

GAUSSIAN = distribution("gaussian")
ALONG, ACROSS, REST, SIGNAL = range(4)
LEAST_PRECISION = 0.001  # what the oracle assumes of a learner at or below chance


@kernel
def normal_and_chi_squared(stream: np.ndarray, freedom: int) -> tuple[float, float]:
    """Two independent values.

    The polar method gives two normal values for the price of one, and the gamma method of
    Marsaglia and Tsang (2000) turns the second into χ².
    """
    d = max(freedom, 2) / 2 - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x = 2 * uniform(stream) - 1
        y = 2 * uniform(stream) - 1
        square = x * x + y * y
        if square >= 1:
            continue
        stretch = math.sqrt(-2 * math.log(square) / square)
        z = y * stretch
        if freedom < 2:
            return x * stretch, freedom * z * z
        u, v = uniform(stream), (1 + c * z) ** 3
        if v > 0 and (u < 1 - 0.0331 * z**4 or math.log(u) < z * z / 2 + d * (1 - v + math.log(v))):
            return x * stretch, 2 * d * v


@struct
class LinearKernel:
    along: np.ndarray
    across: np.ndarray
    learning_rate: np.ndarray
    dimensions: int
    stimulus_noise: float
    sample: np.ndarray  # this trial's noise, and the signal last shown

    def draw_across(self, noise: Noise) -> None:
        across, rest = normal_and_chi_squared(noise.decisions, self.dimensions - 2)
        self.sample[ACROSS] = self.stimulus_noise * across
        self.sample[REST] = self.stimulus_noise**2 * rest

    def project(self, i: int, level: float, side: int) -> float:
        """w·x."""
        self.sample[SIGNAL] = side * level
        along = side * level + self.sample[ALONG]
        return self.along[i] * along + self.across[i] * self.sample[ACROSS]

    def add_stimulus(self, i: int, step: float) -> None:
        """w += step·x."""
        self.along[i] += step * (self.sample[SIGNAL] + self.sample[ALONG])
        across = self.across[i] + step * self.sample[ACROSS]
        self.across[i] = math.sqrt(across * across + step * step * self.sample[REST])


@struct
class PerceptronKernel(LinearKernel):
    def draw(self, noise: Noise) -> None:
        self.draw_across(noise)

    def respond(self, i: int, level: float, side: int, duration: float) -> tuple[float, int]:
        return self.project(i, level, side), side

    def learn(self, i: int, decision: float, side: int, correct: bool) -> float:
        if not correct:
            self.add_stimulus(i, side * self.learning_rate[i])
        return math.nan

    def level_for(self, i: int, margin: float, guess: float) -> float:
        return margin * self.across[i] / self.along[i]


@struct
class IsotropicKernel(LinearKernel):
    """The noise along e is like the rest, and the decision variable is w·x / |w|."""

    def draw(self, noise: Noise) -> None:
        self.sample[ALONG] = self.stimulus_noise * normal(noise.decisions)
        self.draw_across(noise)

    def weight_length(self, i: int) -> float:
        return max(math.sqrt(self.along[i] ** 2 + self.across[i] ** 2), 1e-300)

    def respond(self, i: int, level: float, side: int, duration: float) -> tuple[float, int]:
        return self.project(i, level, side) / self.weight_length(i), side

    def level_for(self, i: int, margin: float, guess: float) -> float:
        return margin / max(self.along[i] / self.weight_length(i), LEAST_PRECISION)


@struct
class LogisticKernel(IsotropicKernel):
    steepness: float

    def learn(self, i: int, decision: float, side: int, correct: bool) -> float:
        doubt = sigmoid(-self.steepness * side * decision)
        self.add_stimulus(i, side * self.learning_rate[i] * doubt)
        return math.nan


@struct
class BayesianKernel(IsotropicKernel):
    def learn(self, i: int, decision: float, side: int, correct: bool) -> float:
        self.add_stimulus(i, self.sample[SIGNAL])
        return math.nan


class LinearLearners(ExactLearners):
    def __init__(self, specs: Sequence[Any], seeds: Seeds, data: None) -> None:
        super().__init__(specs, seeds, data)
        self.noise_scale = self.spec.stimulus_noise
        along, across = self.untrained(seeds.generator(Purpose.WEIGHTS))
        self.along, self.across = np.full(self.size, along), np.full(self.size, across)
        self.state = {"along": self.along, "across": self.across}

    @abstractmethod
    def untrained(self, rng: np.random.Generator) -> tuple[float, float]:
        """The first weights, along e and across it."""

    def fields(self, learning_rate: np.ndarray) -> tuple[Any, ...]:
        spec = self.spec
        sample = np.zeros(4)
        return self.along, self.across, learning_rate, spec.dimensions, spec.stimulus_noise, sample

    def signal(self, error_rate: Any) -> Any:
        return GAUSSIAN.signal(error_rate)


class Perceptrons(LinearLearners):
    def untrained(self, rng: np.random.Generator) -> tuple[float, float]:
        """Standard normal weights, given that their angle θ to e is below `initial_angle`.

        Redrawing them whole would take for ever in many dimensions, so sin²θ is drawn from its
        own density, y^((d − 3)/2) / √(1 − y).
        """
        dimensions, most = (
            self.spec.dimensions,
            math.sin(math.radians(self.spec.initial_angle)) ** 2,
        )
        while True:
            y = most * rng.random() ** (2 / (dimensions - 1))
            if rng.random() ** 2 * (1 - y) < 1 - most:
                squares = rng.chisquare(dimensions)
                return math.sqrt(squares * (1 - y)), math.sqrt(squares * y)

    def begin(self, specs: Sequence[Any], task: Task) -> None:
        self.kernel = PerceptronKernel(*self.fields(column(specs, "learning_rate")))

    def precision(self) -> np.ndarray:
        return self.along / self.across


class IsotropicLearners(LinearLearners):
    def precision(self) -> np.ndarray:
        return self.along / np.maximum(np.hypot(self.along, self.across), 1e-300)

    def measure(self, test: Any) -> Variables:
        measured = super().measure(test)
        accuracy = 1 - GAUSSIAN.tail(measured["precision"].values / self.noise_scale)  # at Δ = 1
        return measured | {"test_accuracy": Variable((), accuracy)}


class LogisticPerceptrons(IsotropicLearners):
    def untrained(self, rng: np.random.Generator) -> tuple[float, float]:
        along = abs(rng.standard_normal()) + self.spec.head_start
        return along, math.sqrt(rng.chisquare(self.spec.dimensions - 1))

    def begin(self, specs: Sequence[Any], task: Task) -> None:
        fields = *self.fields(column(specs, "learning_rate")), self.spec.steepness
        self.kernel = LogisticKernel(*fields)


class Bayesians(IsotropicLearners):
    def untrained(self, rng: np.random.Generator) -> tuple[float, float]:
        return 0.0, 0.0  # the mean of the prior

    def begin(self, specs: Sequence[Any], task: Task) -> None:
        self.kernel = BayesianKernel(*self.fields(np.ones(self.size)))
