"""The readout: weights, decision noise and the learning rule."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import inline, rows, struct, vector_kernel
from lawgold._numerics.noise import Purpose, Seeds
from lawgold._support.variables import column
from lawgold.learners.mt.expectation import NONE, Expectation
from lawgold.learners.mt.parameters import PopulationLearner
from lawgold.trial.records import Outcome, Response, side_of

LEAST_STEP = 1e-30  # less would change no weight, and denormal numbers are slow
MOST_SQUARES = 1e38  # about the largest float32


@struct
class Readout:
    # The true weights are scale × weights: rescaling waits for the next pass over them.
    weights: np.ndarray
    scale: np.ndarray
    step: np.ndarray  # times the last responses: an update that is still to be made, or 0
    # Whether a learner's updates are too small for single precision, and what that has cut off.
    fine: np.ndarray
    residual: np.ndarray
    neurons: int
    learning_rate: np.ndarray
    decision_noise: np.ndarray
    multiplicative_noise: np.ndarray
    weight_norm: float
    subtractive: bool
    expectation: Expectation
    expected_reward: np.ndarray  # on the last trial

    @classmethod
    def untrained(cls, specs: Sequence[PopulationLearner], seeds: Seeds) -> Self:
        spec, size = specs[0], len(specs)
        start = seeds.generator(Purpose.WEIGHTS).standard_normal(spec.neurons)
        weights = rows(size, spec.neurons)
        weights[:, : spec.neurons] = start * math.sqrt(spec.weight_norm / np.sum(start**2))
        return cls(
            weights=weights,
            scale=np.ones(size),
            step=np.zeros(size),
            fine=np.zeros(size, bool),
            residual=rows(size, spec.neurons),
            neurons=spec.neurons,
            learning_rate=column(specs, "learning_rate"),
            decision_noise=column(specs, "decision_noise"),
            multiplicative_noise=np.zeros(size),
            weight_norm=spec.weight_norm,
            subtractive=spec.normalisation == "subtractive",
            expectation=Expectation.of(spec, size),
            expected_reward=np.zeros(size),
        )

    def decide(self, i: int, pooled: float, noise: float) -> float:
        """The decision variable, from `weights[i]`·responses and a standard normal value."""
        pooled *= self.scale[i]
        sd = self.decision_noise[i] + math.sqrt(self.multiplicative_noise[i] * abs(pooled))
        return pooled + sd * noise

    def credit(self, i: int, responses: np.ndarray, response: Response, outcome: Outcome) -> None:
        """Work out the learning rule's update, which may then wait for the next pass."""
        if not outcome.feedback:
            self.expected_reward[i] = math.nan
            return
        if self.expectation.method == NONE:
            surprise = 2 * outcome.reward - outcome.stake
        else:
            rewarded = 1.0 * (outcome.told == response.choice)
            chance = self.expectation.expect(i, response.decision, rewarded)
            self.expected_reward[i] = outcome.stake * chance
            surprise = outcome.reward - self.expected_reward[i]
        step = self.learning_rate[i] * (side_of(response.choice) * surprise)
        self.step[i] = 0.0 if abs(step) < LEAST_STEP else step
        if self.subtractive:
            _centre(responses[: self.neurons])
        if self.fine[i] and self.step[i]:
            weights, residual = self.weights[i], self.residual[i]
            self.normalise(i, _update_finely(weights, residual, self.scale[i], step, responses))

    def update_terms(self, i: int) -> tuple[f32, f32]:
        """What `updated` needs. With no update waiting, they leave a weight exactly as it is."""
        return f32(self.scale[i] if self.step[i] else 1), f32(self.step[i])

    def normalise(self, i: int, squares: float | f32) -> None:
        """Close an update, given the new sum of squares."""
        if self.step[i] and not self.subtractive:
            self.scale[i] = (
                math.sqrt(self.weight_norm / squares) if squares < MOST_SQUARES else math.nan
            )
        self.step[i] = 0

    def reinforce(
        self, i: int, responses: np.ndarray, response: Response, outcome: Outcome
    ) -> None:
        """`credit`, with the update made at once."""
        self.credit(i, responses, response, outcome)
        self.normalise(i, _update(self.weights[i], self.update_terms(i), responses))


@inline
def updated(weight: f32, terms: tuple[f32, f32], response: f32) -> f32:
    return terms[0] * weight + terms[1] * response


@vector_kernel
def _update(weights: np.ndarray, terms: tuple[f32, f32], responses: np.ndarray) -> f32:
    squares = f32(0)
    for j in range(weights.size):
        weights[j] = updated(weights[j], terms, responses[j])
        squares += weights[j] * weights[j]
    return squares


@vector_kernel
def _update_finely(
    weights: np.ndarray, residual: np.ndarray, scale: float, step: float, responses: np.ndarray
) -> float:
    squares = 0.0
    for j in range(weights.size):
        exact = scale * weights[j] + (scale * residual[j] + step * responses[j])
        weights[j] = exact
        residual[j] = exact - weights[j]
        squares += exact * exact
    return squares


@vector_kernel
def _centre(responses: np.ndarray) -> None:
    total = f32(0)
    for j in range(responses.size):
        total += responses[j]
    for j in range(responses.size):
        responses[j] -= f32(total / responses.size)
