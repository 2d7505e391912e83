"""The readout: weights, decision noise, expected reward and the learning rule."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy import float32 as f32

from lawgold.compiled import part, rows, vector_kernel
from lawgold.noise import Purpose, Seeds
from lawgold.psychometrics.slope import logistic_slope
from lawgold.variables import column
from lawgold.vectormath import sigmoid


@vector_kernel
def _add(weights: np.ndarray, scale: float, step: float, responses: np.ndarray) -> Any:
    """weights = scale·weights + step·responses. Returns their new sum of squares."""
    squares = f32(0)
    for j in range(weights.size):
        weight = f32(scale) * weights[j] + f32(step) * responses[j]
        weights[j] = weight
        squares += weight * weight
    return squares


@part
class Readout:
    # The true weights are scale × weights: rescaling waits for the next pass over them.
    weights: np.ndarray
    scale: np.ndarray
    learning_rate: np.ndarray
    decision_noise: np.ndarray
    weight_norm: float
    # The recent trials from which reward is predicted, as a ring.
    confidence: np.ndarray
    rewards: np.ndarray
    ones: np.ndarray
    slope: np.ndarray
    seen: np.ndarray
    window: int
    warmup: int
    initial_expectation: float

    @classmethod
    def untrained(cls, specs: Sequence[Any], seeds: Seeds) -> Self:
        spec, size = specs[0], len(specs)
        start = seeds.generator(Purpose.WEIGHTS).standard_normal(spec.neurons)
        weights = rows(size, spec.neurons)
        weights[:, : spec.neurons] = start * math.sqrt(spec.weight_norm / np.sum(start**2))
        confidence = rows(size, spec.expectation_window)
        return cls(
            weights=weights,
            scale=np.ones(size),
            learning_rate=column(specs, "learning_rate"),
            decision_noise=column(specs, "decision_noise"),
            weight_norm=spec.weight_norm,
            confidence=confidence,
            rewards=rows(*confidence.shape),
            ones=np.ones(confidence.shape[1], f32),
            slope=np.zeros(size),
            seen=np.zeros(size, int),
            window=spec.expectation_window,
            warmup=spec.expectation_warmup,
            initial_expectation=spec.initial_expectation,
        )

    def decide(self, i: int, pooled: float, noise: float) -> float:
        """The decision variable, from `weights[i]`·responses and a standard normal value."""
        return self.scale[i] * pooled + self.decision_noise[i] * noise

    def expect(self, i: int, decision: float, correct: bool) -> float:
        """The reward to be expected at this confidence, judging by the recent trials."""
        slot = self.seen[i] % self.window
        self.confidence[i, slot] = abs(decision)
        self.rewards[i, slot] = correct
        self.seen[i] += 1
        if self.seen[i] <= self.warmup:
            return self.initial_expectation
        # Slots not yet filled have confidence 0, and so have no say in the slope.
        slope = logistic_slope(self.confidence[i], self.rewards[i], self.ones, self.slope[i], 1e-3)
        self.slope[i] = slope
        return sigmoid(slope * abs(decision)) if math.isfinite(slope) else 1.0 * (slope > 0)

    def reinforce(self, i: int, responses: np.ndarray, decision: float, correct: bool) -> float:
        """Apply the learning rule, and return the expected reward."""
        expected = self.expect(i, decision, correct)
        step = self.learning_rate[i] * (1 if decision > 0 else -1) * (correct - expected)
        if step != 0:
            squares = _add(self.weights[i], self.scale[i], step, responses)
            self.scale[i] = (
                math.sqrt(self.weight_norm / squares) if squares < math.inf else math.nan
            )
        return expected
