"""The learner of the analytic theory, trial by trial: h = s·Δ + n/β, and β += η·Δ·p(βΔ).

With more than two choices, each has its own h, and only the right one has the signal Δ.
"""

import math
from collections.abc import Sequence

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold._numerics.distributions import distribution
from lawgold._numerics.noise import Noise, uniform
from lawgold._support.errors import InputError
from lawgold._support.variables import column
from lawgold.learners.batch import Setup
from lawgold.learners.exact import ExactBatch
from lawgold.learners.gradient.parameters import Gradient
from lawgold.learners.parameters import Scene
from lawgold.trial.choosing import response_among
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import Offer, Outcome, Response, Trial, side_of

# The table reaches e**30 quartiles, and is within 0.01 % of a Gaussian density out to 5 SD.
POINTS, SPACING = 2**15, 30 / 2**15


@struct
class NoiseTable:
    """Any distribution, in a form that kernels can use: at even steps of log(1 + u/quartile)."""

    quartile: float
    u: np.ndarray
    tails: np.ndarray  # F(−u)
    densities: np.ndarray

    def density_at(self, u: float) -> float:
        position = math.log(1 + u / self.quartile) * (1 / SPACING)
        if not position < POINTS - 1:
            return 0.0
        k = int(position)
        return self.densities[k] + (position - k) * (self.densities[k + 1] - self.densities[k])

    def signal_at(self, tail: float) -> float:
        """The u at which F(−u) is `tail`."""
        low, high = 0, POINTS - 1
        if tail <= self.tails[high]:
            return self.u[high]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.tails[middle] >= tail else (low, middle)
        share = (self.tails[low] - tail) / (self.tails[low] - self.tails[high])
        return self.u[low] + share * (self.u[high] - self.u[low])


def tabulate(name: str, choices: int = 2) -> NoiseTable:
    noise = distribution(name, choices)
    quartile = float(noise.signal(0.25))
    u = quartile * np.expm1(SPACING * np.arange(POINTS))
    with np.errstate(all="ignore"):
        tails, densities = noise.tail(u), noise.density(u)
    if np.isinf(densities).any():
        raise InputError(f"learner.noise is {name}, whose density is infinite in places.")
    return NoiseTable(quartile, u, np.nan_to_num(tails), np.nan_to_num(densities))


@struct
class GradientKernel(LearnerKernel):
    beta: np.ndarray
    learning_rate: np.ndarray
    batch: int
    pending: np.ndarray  # the steps of this batch, added up
    waited: np.ndarray  # its trials so far
    noise: NoiseTable  # of one decision variable
    errors: NoiseTable  # of the choice among them all
    samples: np.ndarray  # this trial's noise
    decisions: np.ndarray

    def draw(self, noise: Noise) -> None:
        for k in range(self.samples.size):
            offset = uniform(noise.decisions) - 0.5
            self.samples[k] = math.copysign(self.noise.signal_at(0.5 - abs(offset)), offset)

    def respond(self, i: int, trial: Trial) -> Response:
        for k in range(self.samples.size):
            self.decisions[k] = self.samples[k] / self.beta[i]
        if self.samples.size == 1:
            self.decisions[0] += side_of(trial.answer) * trial.level
        else:
            self.decisions[trial.answer] += trial.level
        return response_among(self.decisions)

    def learn(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        if outcome.feedback:
            density = self.errors.density_at(self.beta[i] * trial.level)
            self.pending[i] += self.learning_rate[i] * trial.level * density
        self.waited[i] += 1
        if self.waited[i] == self.batch:
            self.beta[i] += self.pending[i]
            self.pending[i], self.waited[i] = 0.0, 0

    def level_for(self, i: int, offer: Offer, margin: float, guess: float) -> float:
        return margin / self.beta[i]


class GradientBatch(ExactBatch[Gradient]):
    def __init__(self, specs: Sequence[Gradient], setup: Setup) -> None:
        super().__init__(specs, setup)
        self.noise = setup.inputs.get(tabulate, self.spec.noise, 2)
        self.errors = setup.inputs.get(tabulate, self.spec.noise, self.spec.choices)
        self.beta = column(specs, "initial_precision")
        self.pending, self.waited = np.zeros(self.size), np.zeros(self.size, int)

    def begin(self, specs: Sequence[Gradient], scene: Scene) -> GradientKernel:
        variables = 1 if self.spec.choices == 2 else self.spec.choices
        return GradientKernel(
            beta=self.beta,
            learning_rate=column(specs, "learning_rate"),
            batch=self.spec.batch,
            pending=self.pending,
            waited=self.waited,
            noise=self.noise,
            errors=self.errors,
            samples=np.zeros(variables),
            decisions=np.zeros(variables),
        )

    def state(self) -> dict[str, np.ndarray]:
        if self.spec.batch == 1:
            return {"beta": self.beta}
        return {"beta": self.beta, "pending": self.pending, "waited": self.waited}

    def precision(self) -> np.ndarray:
        return self.beta.copy()

    def margin(self, accuracy: np.ndarray) -> np.ndarray:
        return np.vectorize(self.errors.signal_at, otypes=[float])(1 - accuracy)
