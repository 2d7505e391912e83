"""The reward that the observer expects, σ(b·|y|), when the values of y are hidden.

The learner's b solves Σ |y|·σ(−b·|y|) = Σ over errors of |y|, within its window. Here both sides
are expected values. The left is kept at a few slopes, between which its power −½ is nearly linear.
"""

import math

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import inline, vector_kernel
from lawgold._numerics.vectormath import exp, sigmoid
from lawgold.observers.learning.nodes import NODES
from lawgold.observers.learning.records import ERRORS, LANES, PARTS, SLOPES, SUMS, Constants

LEAST_SUM = 1e-9
SURE = 20.0  # a confidence beyond which every term is 0, short of denormal numbers


@vector_kernel
def expect(lanes: np.record, fixed: Constants) -> None:
    """Take in a trial with feedback, and fill `lanes.expected`."""
    seen, size = lanes.feedbacks[0], fixed.window / PARTS
    if math.floor((seen + 1) / size) > math.floor(seen / size):
        _shift(lanes)
    staying, warming = 1 - (seen + 1) / size % 1, seen < fixed.warmup
    for i in range(LANES):
        wrong = 0.0 if lanes.reward[i] > 0 else 1.0
        for n in range(NODES):
            confidence = abs(lanes.centre[i] + lanes.departure[n, i])
            weighted, odds = (
                lanes.weight[n, i] * confidence,
                exp(-f32(SLOPES[1] * min(confidence, SURE))),
            )
            lanes.recent[0, ERRORS, i] += wrong * weighted
            lanes.recent[0, 0, i] += weighted / 2
            for k in range(1, ERRORS):  # each slope is twice the last
                lanes.recent[0, k, i] += weighted * (odds / (f32(1) + odds))
                odds *= odds
        for k in range(SUMS):
            leaving = staying * lanes.recent[PARTS, k, i]
            lanes.window[k, i] = lanes.recent[0, k, i] + lanes.between[k, i] + leaving
        lanes.feedbacks[i] += 1
    for i in range(LANES):
        slope = _slope(lanes, i)
        amount = fixed.right_reward if lanes.choice[i] > 0 else fixed.left_reward
        for n in range(NODES):
            chance = sigmoid(slope * f32(abs(lanes.centre[i] + lanes.departure[n, i])))
            lanes.expected[n, i] = amount * (fixed.initial_expectation if warming else chance)


@inline
def _slope(lanes: np.record, i: int) -> f32:
    wrong = lanes.window[ERRORS, i]
    right = 2 * lanes.window[0, i] - wrong
    target, slope = _straightened(min(right, wrong)), f32(0)
    for k in range(1, ERRORS):
        low, high = _straightened(lanes.window[k - 1, i]), _straightened(lanes.window[k, i])
        share = max(target - low, f32(0)) / max(high - low, f32(LEAST_SUM))
        slope += f32(SLOPES[k] - SLOPES[k - 1]) * (share if k == ERRORS - 1 else min(share, f32(1)))
    return slope if right > wrong else -slope


@inline
def _straightened(total: float) -> f32:
    return f32(1) / np.sqrt(f32(max(total, LEAST_SUM)))


@vector_kernel
def _shift(lanes: np.record) -> None:
    for k in range(SUMS):
        for i in range(LANES):
            for part in range(PARTS, 0, -1):
                lanes.recent[part, k, i] = lanes.recent[part - 1, k, i]
            lanes.recent[0, k, i] = lanes.between[k, i] = 0.0
            for part in range(1, PARTS):
                lanes.between[k, i] += lanes.recent[part, k, i]
