"""The two perceptrons and the Bayesian learner: weights w that learn a direction e.

The stimulus noise is the same in every direction orthogonal to e, so all that matters about w is
its length `along` e and its length `across` it. A stimulus likewise comes down to its components
along those two directions and the squared length of the rest, which is χ². Simulating these few
numbers is exact in distribution, and costs the same in any number of dimensions.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from lawgold._numerics.compiled import kernel, struct
from lawgold._numerics.distributions import distribution
from lawgold._numerics.noise import Noise, Purpose, Seeds, normal, uniform
from lawgold._numerics.vectormath import sigmoid
from lawgold._support.variables import Variable, Variables, column
from lawgold.learners.batch import Setup
from lawgold.learners.exact import ExactBatch
from lawgold.learners.linear.parameters import (
    Bayesian,
    LinearLearner,
    LogisticPerceptron,
    Perceptron,
)
from lawgold.learners.parameters import Scene
from lawgold.parameters.evaluation import Evaluation
from lawgold.parameters.interventions import Forgetting, Intervention
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import Offer, Outcome, Response, Trial, response_to, side_of

GAUSSIAN = distribution("gaussian")
ALONG, ACROSS, REST = range(3)
LEAST_PRECISION = 0.001  # what the oracle assumes of a learner at or below chance
SHORTEST = 1e-300  # stands for a length of 0, to divide by

Linear = TypeVar("Linear", bound=LinearLearner)
Fields = tuple[np.ndarray, np.ndarray, np.ndarray, int, float, np.ndarray]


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
class LinearKernel(LearnerKernel):
    along: np.ndarray
    across: np.ndarray
    learning_rate: np.ndarray
    dimensions: int
    stimulus_noise: float
    sample: np.ndarray  # this trial's noise

    def draw_across(self, noise: Noise) -> None:
        across, rest = normal_and_chi_squared(noise.decisions, self.dimensions - 2)
        self.sample[ACROSS] = self.stimulus_noise * across
        self.sample[REST] = self.stimulus_noise**2 * rest

    def project(self, i: int, trial: Trial) -> float:
        """w·x."""
        along = side_of(trial.answer) * trial.level + self.sample[ALONG]
        return self.along[i] * along + self.across[i] * self.sample[ACROSS]

    def add_stimulus(self, i: int, trial: Trial, step: float) -> None:
        """w += step·x."""
        self.along[i] += step * (side_of(trial.answer) * trial.level + self.sample[ALONG])
        across = self.across[i] + step * self.sample[ACROSS]
        self.across[i] = math.sqrt(across * across + step * step * self.sample[REST])


@struct
class PerceptronKernel(LinearKernel):
    def draw(self, noise: Noise) -> None:
        self.draw_across(noise)

    def respond(self, i: int, trial: Trial) -> Response:
        return response_to(self.project(i, trial))

    def learn(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        if outcome.feedback and outcome.told != response.choice:
            self.add_stimulus(i, trial, side_of(outcome.told) * self.learning_rate[i])

    def level_for(self, i: int, offer: Offer, margin: float, guess: float) -> float:
        return margin * self.across[i] / self.along[i]


@struct
class IsotropicKernel(LinearKernel):
    """The noise along e is like the rest, and the decision variable is w·x / |w|."""

    def draw(self, noise: Noise) -> None:
        self.sample[ALONG] = self.stimulus_noise * normal(noise.decisions)
        self.draw_across(noise)

    def weight_length(self, i: int) -> float:
        return max(math.sqrt(self.along[i] ** 2 + self.across[i] ** 2), SHORTEST)

    def respond(self, i: int, trial: Trial) -> Response:
        return response_to(self.project(i, trial) / self.weight_length(i))

    def level_for(self, i: int, offer: Offer, margin: float, guess: float) -> float:
        return margin / max(self.along[i] / self.weight_length(i), LEAST_PRECISION)


@struct
class LogisticKernel(IsotropicKernel):
    steepness: float

    def learn(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        if outcome.feedback:
            side = side_of(outcome.told)
            doubt = sigmoid(-self.steepness * side * response.decision)
            self.add_stimulus(i, trial, side * self.learning_rate[i] * doubt)


@struct
class BayesianKernel(IsotropicKernel):
    def learn(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        if outcome.feedback:
            self.add_stimulus(i, trial, side_of(outcome.told) * trial.level)


class LinearBatch(ExactBatch[Linear]):
    def __init__(self, specs: Sequence[Linear], setup: Setup) -> None:
        super().__init__(specs, setup)
        along, across = self.untrained(setup.seeds.generator(Purpose.WEIGHTS))
        self.along, self.across = np.full(self.size, along), np.full(self.size, across)
        self.seeds = setup.seeds

    @abstractmethod
    def untrained(self, rng: np.random.Generator) -> tuple[float, float]:
        """The first weights, along e and across it."""

    def shared_fields(self, learning_rate: np.ndarray) -> Fields:
        """Those of `LinearKernel`."""
        dimensions, noise = self.spec.dimensions, self.spec.stimulus_noise
        return self.along, self.across, learning_rate, dimensions, noise, np.zeros(3)

    def intervene(self, number: int, intervention: Intervention) -> None:
        assert isinstance(intervention, Forgetting)
        rng, rest = self.seeds.generator(Purpose.INTERVENTIONS, number), self.spec.dimensions - 2
        noise = np.r_[rng.standard_normal(2), math.sqrt(rng.chisquare(rest)) if rest else 0.0]
        weights = np.column_stack([self.along, self.across, np.zeros(self.size)])
        length = np.hypot(self.along, self.across)
        mixed = math.sqrt(1 - intervention.amount) * weights
        mixed += math.sqrt(intervention.amount) * np.outer(length, noise / np.linalg.norm(noise))
        rescale = length / np.maximum(np.linalg.norm(mixed, axis=1), SHORTEST)
        self.along[:] = rescale * mixed[:, ALONG]
        self.across[:] = rescale * np.hypot(mixed[:, ACROSS], mixed[:, REST])

    def state(self) -> dict[str, np.ndarray]:
        return {"along": self.along, "across": self.across}

    def margin(self, accuracy: np.ndarray) -> np.ndarray:
        return self.spec.stimulus_noise * GAUSSIAN.signal(1 - accuracy)


class PerceptronBatch(LinearBatch[Perceptron]):
    def untrained(self, rng: np.random.Generator) -> tuple[float, float]:
        """Standard normal weights, given that their angle θ to e is below `initial_angle`.

        Redrawing them whole would take for ever in many dimensions, so sin²θ is drawn from its
        own density, y^((d − 3)/2) / √(1 − y).
        """
        dimensions = self.spec.dimensions
        most = math.sin(math.radians(self.spec.initial_angle)) ** 2
        while True:
            y = most * rng.random() ** (2 / (dimensions - 1))
            if rng.random() ** 2 * (1 - y) < 1 - most:
                squares = rng.chisquare(dimensions)
                return math.sqrt(squares * (1 - y)), math.sqrt(squares * y)

    def begin(self, specs: Sequence[Perceptron], scene: Scene) -> PerceptronKernel:
        return PerceptronKernel(*self.shared_fields(column(specs, "learning_rate")))

    def precision(self) -> np.ndarray:
        return self.along / self.across


class IsotropicBatch(LinearBatch[Linear]):
    def precision(self) -> np.ndarray:
        return self.along / np.maximum(np.hypot(self.along, self.across), SHORTEST)

    def test(self, evaluation: Evaluation, seeds: Seeds, condition: int) -> Variables:
        measured = super().test(evaluation, seeds, condition)
        signal = measured["precision"].values / self.spec.stimulus_noise  # at a strength of 1
        return measured | {"test_accuracy": Variable((), 1 - GAUSSIAN.tail(signal))}


class LogisticBatch(IsotropicBatch[LogisticPerceptron]):
    def untrained(self, rng: np.random.Generator) -> tuple[float, float]:
        along = abs(rng.standard_normal()) + self.spec.head_start
        return along, math.sqrt(rng.chisquare(self.spec.dimensions - 1))

    def begin(self, specs: Sequence[LogisticPerceptron], scene: Scene) -> LogisticKernel:
        fields = self.shared_fields(column(specs, "learning_rate"))
        return LogisticKernel(*fields, steepness=self.spec.steepness)


class BayesianBatch(IsotropicBatch[Bayesian]):
    def untrained(self, rng: np.random.Generator) -> tuple[float, float]:
        return 0.0, 0.0  # the mean of the prior

    def begin(self, specs: Sequence[Bayesian], scene: Scene) -> BayesianKernel:
        return BayesianKernel(*self.shared_fields(np.ones(self.size)))
