"""The reward that the learner expects at a confidence |y|: σ(slope·|y|)."""

import math
from typing import Self

import numpy as np

from lawgold._numerics.compiled import rows, struct
from lawgold._numerics.slope import logistic_slope
from lawgold._numerics.vectormath import sigmoid
from lawgold.learners.mt.parameters import PopulationLearner

WINDOW, SEQUENTIAL, NONE = range(3)
TOLERANCE = 0.02  # of a step of the window's fit, which leaves an error of about its cube


@struct
class Expectation:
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
    def of(cls, spec: PopulationLearner, size: int) -> Self:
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
            ones=np.ones(confidence.shape[1], np.float32),
        )

    def expect(self, i: int, decision: float, reward: float) -> float:
        """Take this trial into account, and return its expected reward."""
        confidence, slope = abs(decision), self.slope[i]
        if self.method == SEQUENTIAL:
            slope += self.rate * (reward - sigmoid(slope * confidence)) * confidence
        else:
            slot = self.seen[i] % self.window
            self.confidence[i, slot], self.rewards[i, slot] = confidence, reward
            if self.seen[i] >= self.warmup:
                recent, rewards = self.confidence[i], self.rewards[i]
                slope = logistic_slope(recent, rewards, self.ones, slope, TOLERANCE)
        self.slope[i] = slope
        chance = self.chance(i, decision)
        self.seen[i] += 1
        return chance

    def chance(self, i: int, decision: float) -> float:
        """The expected reward, as the trials so far have it."""
        confidence, slope = abs(decision), self.slope[i]
        if self.seen[i] < self.warmup:
            return self.initial
        if math.isinf(slope):
            return 1.0 if slope > 0 else 0.0
        return sigmoid(slope * confidence)
