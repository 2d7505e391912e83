"""The readout: weights, decision noise, expected reward and the learning rule."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import inline, rows, struct, vector_kernel
from lawgold._numerics.noise import Purpose, Seeds
from lawgold._numerics.slope import logistic_slope
from lawgold._numerics.vectormath import sigmoid
from lawgold._support.variables import column

WINDOW, SEQUENTIAL, NONE = range(3)


@struct
class Expectation:
    """The reward to be expected at a confidence |y|: σ(slope·|y|)."""

    method: int
    slope: np.ndarray
    seen: np.ndarray
    warmup: int
    initial: float
    rate: float
    # The recent trials, as a ring. Slots not yet filled have confidence 0, and so have no say.
    window: int
    confidence: np.ndarray
    rewards: np.ndarray
    ones: np.ndarray

    @classmethod
    def of(cls, spec: Any, size: int) -> Self:
        method = ("window", "sequential", "none").index(spec.expectation)
        confidence = rows(size, spec.expectation_window if method == WINDOW else 1)
        return cls(
            method=method,
            slope=np.full(size, spec.initial_slope if method == SEQUENTIAL else 0.0),
            seen=np.zeros(size, int),
            warmup=spec.expectation_warmup,
            initial=spec.initial_expectation,
            rate=spec.expectation_rate,
            window=spec.expectation_window,
            confidence=confidence,
            rewards=rows(*confidence.shape),
            ones=np.ones(confidence.shape[1], f32),
        )

    def expect(self, i: int, decision: float, correct: bool) -> float:
        """Take this trial into account, and return its expected reward."""
        confidence, slope = abs(decision), self.slope[i]
        if self.method == SEQUENTIAL:
            slope += self.rate * (correct - sigmoid(slope * confidence)) * confidence
        else:
            slot = self.seen[i] % self.window
            self.confidence[i, slot], self.rewards[i, slot] = confidence, correct
            if self.seen[i] >= self.warmup:
                slope = logistic_slope(self.confidence[i], self.rewards[i], self.ones, slope, 0.02)
        self.slope[i] = slope
        self.seen[i] += 1
        if self.seen[i] <= self.warmup:
            return self.initial
        return 1.0 * (slope > 0) if math.isinf(slope) else sigmoid(slope * confidence)


@struct
class Readout:
    # The true weights are scale × weights: rescaling waits for the next pass over them.
    weights: np.ndarray
    scale: np.ndarray
    step: np.ndarray  # times the last responses: an update that is still to be made, or 0
    neurons: int
    learning_rate: np.ndarray
    decision_noise: np.ndarray
    multiplicative_noise: np.ndarray
    weight_norm: float
    subtractive: bool
    expectation: Expectation

    @classmethod
    def untrained(cls, specs: Sequence[Any], seeds: Seeds) -> Self:
        spec, size = specs[0], len(specs)
        start = seeds.generator(Purpose.WEIGHTS).standard_normal(spec.neurons)
        weights = rows(size, spec.neurons)
        weights[:, : spec.neurons] = start * math.sqrt(spec.weight_norm / np.sum(start**2))
        return cls(
            weights=weights,
            scale=np.ones(size),
            step=np.zeros(size),
            neurons=spec.neurons,
            learning_rate=column(specs, "learning_rate"),
            decision_noise=column(specs, "decision_noise"),
            multiplicative_noise=np.zeros(size),
            weight_norm=spec.weight_norm,
            subtractive=spec.normalisation == "subtractive",
            expectation=Expectation.of(spec, size),
        )

    def decide(self, i: int, pooled: float, noise: float) -> float:
        """The decision variable, from `weights[i]`·responses and a standard normal value."""
        pooled *= self.scale[i]
        sd = self.decision_noise[i] + math.sqrt(self.multiplicative_noise[i] * abs(pooled))
        return pooled + sd * noise

    def credit(self, i: int, responses: np.ndarray, decision: float, correct: bool) -> float:
        """Work out the learning rule's update, without making it. Returns the expected reward."""
        if self.expectation.method == NONE:
            expected, surprise = 0.0, 2.0 * correct - 1
        else:
            expected = self.expectation.expect(i, decision, correct)
            surprise = correct - expected
        step = self.learning_rate[i] * (surprise if decision > 0 else -surprise)
        # Less than this would change no weight, and denormal numbers are slow.
        self.step[i] = 0.0 if abs(step) < 1e-30 else step
        if self.subtractive:
            _centre(responses[: self.neurons])
        return expected

    def update_terms(self, i: int) -> tuple[f32, f32]:
        """What `updated` needs. With no update waiting, they leave a weight exactly as it is."""
        return f32(self.scale[i] if self.step[i] else 1), f32(self.step[i])

    def normalise(self, i: int, squares: float) -> None:
        """Close an update, given the new sum of squares."""
        if self.step[i] and not self.subtractive:
            self.scale[i] = math.sqrt(self.weight_norm / squares) if squares < 1e38 else math.nan
        self.step[i] = 0

    def reinforce(self, i: int, responses: np.ndarray, decision: float, correct: bool) -> float:
        """`credit`, with the update made at once."""
        expected = self.credit(i, responses, decision, correct)
        self.normalise(i, _update(self.weights[i], self.update_terms(i), responses))
        return expected


@inline
def updated(weight: f32, terms: tuple[f32, f32], response: f32) -> f32:
    return terms[0] * weight + terms[1] * response


@vector_kernel
def _update(weights: np.ndarray, terms: tuple[f32, f32], responses: np.ndarray) -> Any:
    squares = f32(0)
    for j in range(weights.size):
        weights[j] = updated(weights[j], terms, responses[j])
        squares += weights[j] * weights[j]
    return squares


@vector_kernel
def _centre(responses: np.ndarray) -> None:
    total = f32(0)
    for j in range(responses.size):
        total += responses[j]
    for j in range(responses.size):
        responses[j] -= f32(total / responses.size)
