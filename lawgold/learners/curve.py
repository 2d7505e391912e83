"""What a frozen test says of a learner's own psychometric curve, without assuming its shape.

A curve is P(correct) as (learner, level, side). It has one side where they are not told apart.
With more than two choices it is P(choice), as (learner, level, answer, choice).
"""

import math
from collections.abc import Callable

import numpy as np

from lawgold._numerics.compiled import inline, kernel, own_copy
from lawgold._numerics.slope import logistic_slope
from lawgold._support.status import Status
from lawgold._support.variables import Variable, Variables

Curve = Callable[[np.ndarray], np.ndarray]  # of levels in ascending order

WIDEST_STEP = 1.5  # the ratio of neighbouring levels across which interpolation is good to 1 %
LADDER = np.geomspace(1e-6, 1, 39)  # shares of the easiest level, for where the test's are too few
NEIGHBOURS = 4  # the points of a cubic
CERTAIN = 1e-12  # a probability nearer than this to 0 or 1 counts as this near
HALVINGS = 30
WIDEST_SEARCH = 64  # for the inverse sinh of a precision

_logistic_slope = own_copy(logistic_slope)


def right_in(chances: np.ndarray) -> np.ndarray:
    """P(correct) as (learner, level, side). More than two answers count as one side."""
    if chances.ndim == 3:
        return chances
    return chances.diagonal(axis1=2, axis2=3).mean(2, keepdims=True)


def precisions_among(
    choices: int, levels: np.ndarray, accuracy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest β of P(correct) = e^(βc) / (e^(βc) + choices − 1), and its `Status`."""
    precision, status = np.empty(len(accuracy)), np.zeros(len(accuracy), np.int8)
    _fill_precisions(levels, (accuracy * levels).sum(1), choices, precision)
    status[(accuracy == 1).all(1)] = Status.ALL_CORRECT
    status[(accuracy == 0).all(1)] = Status.ALL_WRONG
    return np.where(status, np.nan, precision), status


@kernel
def _fill_precisions(levels: np.ndarray, found: np.ndarray, choices: int, out: np.ndarray) -> None:
    """At the likeliest β, the expected Σ level·accuracy is the one that was `found`."""
    for i in range(out.size):
        low, step = -WIDEST_SEARCH / 2, 1.0 * WIDEST_SEARCH
        for _ in range(2 * HALVINGS):
            step /= 2
            precision, expected = math.sinh(low + step), 0.0
            for level in levels:
                expected += level / (1 + (choices - 1) * math.exp(-precision * level))
            if expected < found[i]:
                low += step
        out[i] = math.sinh(low)


def thresholds(
    curve: Curve, levels: np.ndarray, chances: np.ndarray, easiest: float, accuracy: float
) -> np.ndarray:
    """The level at which each learner reaches `accuracy`, or NaN. `chances` is `curve(levels)`.

    Where `levels` do not pin that down, the curve is measured at further ones, up to `easiest`.
    """
    right = right_in(chances)
    found = _crossings(levels, right, accuracy)
    covered = easiest <= levels[-1] and right[:, 0].max() < accuracy
    if levels[1] <= WIDEST_STEP * levels[0] and (covered or not np.isnan(found).any()):
        return found
    reached = right.mean(2) >= accuracy
    above = np.where(reached.any(1), reached.argmax(1), levels.size)
    ends = np.r_[0, levels, max(easiest, levels[-1])]
    low, high = ends[above], ends[above + 1]
    vague = (high > low) & (np.isnan(found) | (high > WIDEST_STEP * low))
    for ends_of_one in set(zip(low[vague], high[vague], strict=True)):
        ladder = ends[-1] * LADDER
        first, last = np.searchsorted(ladder, ends_of_one)
        ladder = ladder[max(first - 2, 0) : last + 2]
        alike = vague & (low == ends_of_one[0])
        found[alike] = _crossings(ladder, right_in(curve(ladder)), accuracy)[alike]
    return found


def signed(levels: np.ndarray) -> np.ndarray:
    """Levels on side −1, and then on side +1, in ascending order."""
    return np.concatenate([-levels[::-1], levels])


def choices(levels: np.ndarray, right: np.ndarray) -> Variables:
    """P(choice +1) by signed level, its point of equality, and its slope about that point."""
    if right.shape[2] == 1:
        right = np.full((*right.shape[:2], 2), np.nan)
    p_plus = np.concatenate([1 - right[:, ::-1, 0], right[:, :, 1]], 1)
    levels = signed(levels)
    pse, sensitivity = _crossings(levels, p_plus[..., None], 0.5), np.full(len(right), np.nan)
    _fill_slopes(levels, p_plus, pse, np.ones((3, levels.size)), sensitivity)
    return {
        "pse": Variable((), pse),
        "sensitivity": Variable((), sensitivity),
        "p_plus": Variable(("signed_level",), p_plus),
    }


def _crossings(levels: np.ndarray, chances: np.ndarray, target: float) -> np.ndarray:
    found = np.full(len(chances), np.nan)
    _fill_crossings(levels, np.ascontiguousarray(chances), target, np.empty((2, NEIGHBOURS)), found)
    return found


@kernel
def _fill_crossings(
    levels: np.ndarray, chances: np.ndarray, target: float, logits: np.ndarray, out: np.ndarray
) -> None:
    """Where the mean over sides first rises through `target`.

    Each side's log odds are nearly linear in the level, even where their mean is bent by a bias,
    so those are what is interpolated.
    """
    sides, count = chances.shape[2], min(NEIGHBOURS, levels.size)
    for i in range(out.size):
        k = 0
        while k < levels.size and (chances[i, k, 0] + chances[i, k, sides - 1]) / 2 < target:
            k += 1
        if k == 0 or k == levels.size:
            continue
        first = min(max(k - 2, 0), levels.size - count)
        for side in range(sides):
            for n in range(count):
                p = min(max(chances[i, first + n, side], CERTAIN), 1 - CERTAIN)
                logits[side, n] = math.log(p / (1 - p))
        level, step = levels[k - 1], levels[k] - levels[k - 1]
        for _ in range(HALVINGS):
            step /= 2
            mean = 0.0
            for side in range(sides):
                logit = _through(levels[first : first + count], logits[side], level + step)
                mean += 1 / (1 + math.exp(-logit)) / sides
            if mean < target:
                level += step
        out[i] = level + step / 2


@inline
def _through(xs: np.ndarray, ys: np.ndarray, x: float) -> float:
    """Lagrange's polynomial through some points."""
    total = 0.0
    for n in range(xs.size):
        term = ys[n]
        for other in range(xs.size):
            if other != n:
                term *= (x - xs[other]) / (xs[n] - xs[other])
        total += term
    return total


@kernel
def _fill_slopes(
    levels: np.ndarray, p_plus: np.ndarray, pse: np.ndarray, scratch: np.ndarray, out: np.ndarray
) -> None:
    distance, agrees, ones = scratch[0], scratch[1], scratch[2]
    for i in range(out.size):
        if math.isnan(pse[i]):
            continue
        for k in range(levels.size):
            distance[k] = abs(levels[k] - pse[i])
            agrees[k] = p_plus[i, k] if levels[k] > pse[i] else 1 - p_plus[i, k]
        slope = _logistic_slope(distance, agrees, ones, 0.0, 1e-5)
        out[i] = slope if math.isfinite(slope) else math.nan
