"""Compiled maximum likelihood for the curves of `curves.py`, and whether a maximum exists.

A point is (offset, gain, lapse). `u` is the predictor: standardised, distinct and ascending.
"""

import math
from typing import NamedTuple

import numpy as np

from lawgold._numerics.compiled import inline, kernel
from lawgold._support.status import Status

Point = tuple[float, float, float]
# The log-likelihood, its gradient, the information's upper triangle, and scales to damp by.
State = tuple[float, Point, tuple[float, float, float, float, float, float], Point]

LOGISTIC, WEIBULL, CHOICE = range(3)
KINDS = {"logistic": LOGISTIC, "weibull": WEIBULL, "choice": CHOICE}
MAX_LAPSE = 0.49  # of a free lapse; at 0.5 every curve is flat
TIE = 1e-6  # log-likelihoods this close are equal
TINY = 1e-100  # a probability below this is about to underflow
MOST_STEPS = 300
FIRST_DAMPING = 1e-4


class Problem(NamedTuple):
    kind: int
    chance: float
    u: np.ndarray
    hits: np.ndarray
    total: np.ndarray
    least_lapse: float  # a fixed lapse is both of its bounds
    most_lapse: float


@kernel
def _evaluate(problem: Problem, point: Point) -> State:
    offset, gain, lapse = point
    odds = problem.chance / (1 - problem.chance)
    span = 1 - (1 + odds) * lapse
    shift, log_miss = math.log(odds), math.log(1 - problem.chance)
    value = g0 = g1 = g2 = h00 = h01 = h02 = h11 = h12 = h22 = d0 = d1 = 0.0
    for j in range(problem.u.size):
        u, hits = problem.u[j], problem.hits[j]
        misses = problem.total[j] - hits
        eta = offset + gain * u
        # rise = F and fall = 1 − F; up = F′/F, down = F′/(1 − F) and bend = F″/F′.
        if problem.kind == WEIBULL:
            down = math.exp(min(eta, 100.0))
            fall = (1 - problem.chance) * math.exp(-down)
            rise = 1 - fall
            up, bend, far = down * fall / rise, 1 - down, down - log_miss
        else:
            eta += shift
            small = math.exp(-abs(eta))
            large = 1 / (1 + small)
            rise, fall = (large, small * large) if eta > 0 else (small * large, large)
            up, down, bend, far = fall, rise, fall - rise, abs(eta)
        p, q = odds * lapse + span * rise, lapse + span * fall
        # Without a lapse a tail can underflow; its logarithm is then -far.
        if hits > 0:
            value += hits * (math.log(p) if p > TINY else -far)
        if misses > 0:
            value += misses * (math.log(q) if q > TINY else -far)
        by_p, by_q = 1 / max(p, TINY), 1 / max(q, TINY)
        if lapse > 0:
            up, down = up * span * rise * by_p, down * span * fall * by_q
        score = hits * up - misses * down
        square = hits * up * up + misses * down * down
        curvature = square - score * bend
        tilt = odds * fall - rise  # the derivative of p by the lapse
        mixed = tilt * (hits * up * by_p + misses * down * by_q) + (1 + odds) * score / span
        g0, g1, g2 = g0 + score, g1 + score * u, g2 + tilt * (hits * by_p - misses * by_q)
        h00, h01, h11 = h00 + curvature, h01 + curvature * u, h11 + curvature * u * u
        h02, h12 = h02 + mixed, h12 + mixed * u
        h22 += tilt * tilt * (hits * by_p * by_p + misses * by_q * by_q)
        d0, d1 = d0 + square, d1 + square * u * u
    return value, (g0, g1, g2), (h00, h01, h02, h11, h12, h22), (d0, d1, h22)


@inline
def _step(problem: Problem, lapse: float, state: State, damping: float) -> Point:
    """A damped Newton step in the parameters that are free to move; NaN if it would not climb."""
    _, (g0, g1, g2), (h00, h01, h02, h11, h12, h22), (d0, d1, d2) = state
    h00 += damping * (d0 + 1e-9)
    h11 += damping * (d1 + 1e-9)
    h22 += damping * (d2 + 1e-9)
    if problem.kind == LOGISTIC:
        g0, h00, h01, h02 = 0.0, 1.0, 0.0, 0.0
    if (lapse <= problem.least_lapse and g2 <= 0) or (lapse >= problem.most_lapse and g2 >= 0):
        g2, h22, h02, h12 = 0.0, 1.0, 0.0, 0.0
    # Gaussian elimination, whose pivots are positive only near a maximum.
    a, b = h01 / h00, h02 / h00
    h11, h12, h22, g1, g2 = h11 - a * h01, h12 - a * h02, h22 - b * h02, g1 - a * g0, g2 - b * g0
    c = h12 / h11
    h22, g2 = h22 - c * h12, g2 - c * g1
    if not (h00 > 0 and h11 > 0 and h22 > 0):
        return math.nan, math.nan, math.nan
    s2 = g2 / h22
    s1 = g1 / h11 - c * s2
    return g0 / h00 - a * s1 - b * s2, s1, s2


@inline
def _bounded(problem: Problem, offset: float, gain: float, lapse: float) -> Point:
    return offset, gain, min(max(lapse, problem.least_lapse), problem.most_lapse)


@kernel
def _climb(problem: Problem, point: Point) -> tuple[Point, float, bool]:
    """Levenberg and Marquardt's method: the summit, its height, and whether it was reached."""
    state, damping = _evaluate(problem, point), FIRST_DAMPING
    for _ in range(MOST_STEPS):
        s0, s1, s2 = _step(problem, point[2], state, damping)
        if not math.isnan(s1):
            trial = _bounded(problem, point[0] + s0, point[1] + s1, point[2] + s2)
            g0, g1, g2 = state[1]
            if g0 * s0 + g1 * s1 + g2 * s2 < 1e-9 - 1e-13 * state[0]:
                return trial, state[0], True
            there = _evaluate(problem, trial)
            if there[0] > state[0] and (problem.kind == CHOICE or trial[1] > 0):
                point, state, damping = trial, there, damping / 10
                continue
        damping = max(10 * damping, FIRST_DAMPING)
    return point, state[0], False


@inline
def _plateau(hits: float, total: float, low: float, high: float) -> tuple[float, float]:
    """The best constant probability within bounds, and its log-likelihood."""
    p = min(max(hits / total, low), high) if total > 0 else high
    value = hits * math.log(p) if hits > 0 else 0.0
    if total - hits > 1e-9:
        value += (total - hits) * math.log(1 - p) if p < 1 else -math.inf
    return p, value


@kernel
def _judge(problem: Problem, gain: float, value: float, converged: bool) -> int:
    """A maximum exists only if it beats the curve's limits, which are a flat line and a step."""
    kind, chance, _, hits, total, least, most = problem
    all_hits = all_trials = 0.0
    levels = 0
    for j in range(hits.size):
        all_hits += hits[j]
        all_trials += total[j]
        levels += total[j] > 0
    if levels > 0 and kind != CHOICE and (all_hits == all_trials or all_hits == 0):
        return Status.ALL_WRONG.value if all_hits == 0 else Status.ALL_CORRECT.value
    if levels < (3 if kind != LOGISTIC and least < most else 2):
        return Status.SINGLE_LEVEL.value
    tie = TIE - 1e-11 * value
    if kind == LOGISTIC:
        best = _plateau(all_hits, all_trials, 1 - most, 1 - least)[1]
        status = Status.STEP.value
    else:
        best = _plateau(all_hits, all_trials, least if kind == CHOICE else chance, 1 - least)[1]
        status = Status.FLAT.value
        hits_below = below = 0.0
        for j in range(hits.size):  # a step may pass through level j at any height
            hits_above, above = all_hits - hits_below - hits[j], all_trials - below - total[j]
            if kind == CHOICE:
                top, step = _plateau(
                    hits_above + below - hits_below, above + below, 1 - most, 1 - least
                )
            else:
                top, step = _plateau(hits_above, above, 1 - most, 1 - least)
                step += _plateau(hits_below, below, chance, chance)[1]
            step += _plateau(hits[j], total[j], 1 - top if kind == CHOICE else chance, top)[1]
            if step > best + tie:
                best, status = step, Status.STEP.value
            hits_below, below = hits_below + hits[j], below + total[j]
    if _plateau(all_hits, all_trials, chance, chance)[1] > max(best, value) - tie:
        return Status.AT_CHANCE.value
    if best > value - tie:
        return status
    if gain <= 0:  # choices that run against the level
        return Status.AT_CHANCE.value
    return Status.OK.value if converged else Status.NOT_CONVERGED.value


@kernel
def fit_rows(
    kind: int,
    chance: float,
    u: np.ndarray,
    hits: np.ndarray,
    total: np.ndarray,
    lapses: np.ndarray,
    starts: np.ndarray,
    points: np.ndarray,
    status: np.ndarray,
) -> None:
    """Fit each row: climb from the best of each family in `starts`, and keep the highest."""
    for i in range(status.size):
        problem = Problem(kind, chance, u, hits[i], total[i], lapses[i, 0], lapses[i, 1])
        best, height, converged = (math.nan, math.nan, math.nan), -math.inf, False
        for family in range(starts.shape[0]):
            start, highest = best, -math.inf
            for j in range(starts.shape[1]):
                row = starts[family, j]
                point = _bounded(problem, row[0], row[1], row[2])
                value = _evaluate(problem, point)[0] if starts.shape[1] > 1 else 0.0
                if value > highest:
                    start, highest = point, value
            point, value, arrived = _climb(problem, start)
            if value > height:
                best, height, converged = point, value, arrived
        points[i, 0], points[i, 1], points[i, 2] = best
        status[i] = _judge(problem, best[1], height, converged)
