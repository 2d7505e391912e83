"""Logistic regression through the origin: P(correct) = σ(slope·level), with no penalty."""

import math
from importlib import import_module

import numpy as np

from lawgold._numerics.compiled import kernel, vector_kernel
from lawgold._numerics.vectormath import sigmoid
from lawgold._support.status import Status

# Imported by name, so that only an experiment which asks for one counts as depending on it.
SOLVERS = {"scikit-learn": "lawgold._numerics.scikit_slope"}

MOST_STEPS = 200
TOLERANCE = 1e-5  # of `fit_slopes`
SAFE_CORRECTION = 0.25  # Halley's is larger only far from the root, where it may mislead


@vector_kernel
def logistic_slope(
    level: np.ndarray, correct: np.ndarray, total: np.ndarray, guess: float, tolerance: float
) -> float:
    """The maximum-likelihood slope for levels ≥ 0, in the arrays' own precision.

    It is +inf with no errors and -inf with no correct trials. The search stops after a step
    smaller than `tolerance` times the slope, and the error left is about its cube.
    """
    real = level.dtype.type
    right = wrong = real(0)
    for j in range(level.size):
        right += level[j] * correct[j]
        wrong += level[j] * (total[j] - correct[j])
    if right == wrong:
        return 0.0
    if right == 0 or wrong == 0:
        return math.inf if wrong == 0 else -math.inf
    # Mirrored onto the positive side the score is convex, so Newton's method cannot diverge.
    sign, rarer = (1.0, wrong) if right > wrong else (-1.0, right)
    slope = sign * guess if 0 < sign * guess < math.inf else 0.0
    for _ in range(MOST_STEPS):
        expected = information = bend = real(0)
        for j in range(level.size):
            p = sigmoid(-real(slope) * level[j])
            term = level[j] * total[j] * p
            expected += term
            term *= level[j] * (real(1) - p)
            information += term
            bend += term * level[j] * (real(0.5) - p)
        step = (expected - rarer) / information
        halley = step * bend / information
        change = step / (1 - halley) if abs(halley) < SAFE_CORRECTION else step
        slope = max(slope + change, 0.0)
        if abs(change) <= tolerance * slope or expected == rarer:
            break
    return sign * slope


@kernel
def _fit_rows(
    level: np.ndarray, correct: np.ndarray, total: np.ndarray, slope: np.ndarray, status: np.ndarray
) -> None:
    for i in range(slope.size):
        slope[i] = logistic_slope(level, correct[i], total, 0.0, TOLERANCE)
        if math.isinf(slope[i]):
            status[i] = Status.ALL_CORRECT if slope[i] > 0 else Status.ALL_WRONG
            slope[i] = math.nan


def fit_slopes(
    level: np.ndarray, correct: np.ndarray, total: np.ndarray, solver: str = "newton"
) -> tuple[np.ndarray, np.ndarray]:
    """The slope and `Status` of each row of counts in `correct`; NaN where none is finite."""
    level, correct, total = (np.array(a, float, order="C") for a in (level, correct, total))
    slope, status = np.empty(len(correct)), np.zeros(len(correct), np.int8)
    _fit_rows(level, correct, total, slope, status)
    if solver in SOLVERS:
        slope_of = import_module(SOLVERS[solver]).slope_of
        for i in np.flatnonzero(status == Status.OK):
            slope[i] = slope_of(level, correct[i], total)
    return slope, status
