"""How likely the learner takes each answer to be: p = softmax(slope·y), over the pools' outputs."""

import math
from typing import Self

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import kernel, rows, struct, vector_kernel
from lawgold._numerics.vectormath import exp
from lawgold.learners.mt.parameters import PopulationLearner

TOLERANCE = 0.03  # of a step of the window's fit, which leaves an error of about its square
MOST_STEPS = 200
LONGEST_ODDS = 30  # as a logarithm. Sums of longer ones would leave single precision
STEEPEST = 1e100  # stands in for an infinite slope


@struct
class PoolExpectation:
    sequential: bool
    slope: np.ndarray
    seen: np.ndarray
    warmup: int
    rate: float
    # The recent trials, as a ring. Slots not yet filled have leads of 0, and so have no say.
    window: int
    leads: np.ndarray  # (learner, rival, trial): the chosen pool's output, less each other's
    rewards: np.ndarray
    sums: np.ndarray  # scratch space

    @classmethod
    def of(cls, spec: PopulationLearner, size: int, pools: int) -> Self:
        sequential = spec.expectation == "sequential"
        window = 1 if sequential else spec.expectation_window
        return cls(
            sequential=sequential,
            slope=np.full(size, spec.initial_slope if sequential else 0.0),
            seen=np.zeros(size, int),
            warmup=spec.expectation_warmup,
            rate=spec.expectation_rate,
            window=window,
            leads=rows(size, pools - 1, window),
            rewards=rows(size, window),
            sums=rows(3, window),
        )

    def observe(self, i: int, outputs: np.ndarray, choice: int, rewarded: bool) -> None:
        leads, rewards, slot = self.leads[i], self.rewards[i], self.seen[i] % self.window
        for rival in range(outputs.size - 1):
            leads[rival, slot] = outputs[choice] - outputs[rival + (rival >= choice)]
        rewards[slot] = rewarded
        self.seen[i] += 1
        if self.sequential:
            self.slope[i] += self.rate * _score(leads, rewards, self.slope[i], self.sums)[0]
        elif self.seen[i] > self.warmup:
            count = min(self.seen[i], self.window)
            self.slope[i] = _likeliest(leads, rewards, count, self.slope[i], self.sums)

    def fill_chances(self, i: int, outputs: np.ndarray, out: np.ndarray) -> None:
        _softmax(outputs, self.slope[i] if self.seen[i] > self.warmup else 0.0, out)


@kernel
def _softmax(outputs: np.ndarray, slope: float, out: np.ndarray) -> None:
    slope = min(max(slope, -STEEPEST), STEEPEST)
    highest, total = -math.inf, 0.0
    for k in range(outputs.size):
        out[k] = slope * outputs[k]
        highest = max(highest, out[k])
    for k in range(outputs.size):
        out[k] = math.exp(out[k] - highest)
        total += out[k]
    for k in range(outputs.size):
        out[k] /= total


@vector_kernel
def _likeliest(
    leads: np.ndarray, rewards: np.ndarray, count: int, guess: float, sums: np.ndarray
) -> float:
    """The maximum-likelihood slope, by Newton's method inside a bracket."""
    rewarded = f32(0)
    for t in range(rewards.size):
        rewarded += rewards[t]
    if rewarded == 0 or rewarded == count:
        return math.inf if rewarded else -math.inf
    low, high = -math.inf, math.inf
    slope = guess if math.isfinite(guess) else 0.0
    for _ in range(MOST_STEPS):
        score, curvature, total_lead = _score(leads, rewards, slope, sums)
        if score > 0:
            low = slope
        elif score < 0:
            high = slope
        else:
            break
        longest = abs(slope) + count / total_lead
        step = min(max(score / curvature, -longest), longest)
        if abs(step) <= TOLERANCE * abs(slope):
            return slope + step
        slope = slope + step if low < slope + step < high else (low + high) / 2
    return slope


@vector_kernel
def _score(
    leads: np.ndarray, rewards: np.ndarray, slope: float, sums: np.ndarray
) -> tuple[float, float, float]:
    """The log likelihood's derivative, its curvature, and the sum of the trials' mean leads.

    A trial's mean lead, weighted by the rivals' chances, is the derivative of its log odds.
    """
    odds, first, second = sums[0], sums[1], sums[2]
    for t in range(rewards.size):
        odds[t] = first[t] = second[t] = 0
    for rival in range(leads.shape[0]):
        lead = leads[rival]
        for t in range(rewards.size):
            term = exp(min(max(-f32(slope) * lead[t], f32(-LONGEST_ODDS)), f32(LONGEST_ODDS)))
            odds[t] += term
            first[t] += term * lead[t]
            second[t] += term * lead[t] * lead[t]
    score = information = bend = total = f32(0)
    for t in range(rewards.size):
        right, mean = f32(1) / (f32(1) + odds[t]), first[t] / odds[t]
        wrong = odds[t] * right
        surprise = wrong if rewards[t] else -right
        score += surprise * mean
        information += right * wrong * mean * mean
        bend += surprise * (second[t] / odds[t] - mean * mean)
        total += mean
    # The likelihood need not be concave far from its peak.
    return float(score), float(max(information + bend, information / 2)), float(total)
