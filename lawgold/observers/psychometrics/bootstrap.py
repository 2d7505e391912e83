"""The parametric bootstrap: refit observers simulated from the fitted curve."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from lawgold._support.status import Status
from lawgold.observers.psychometrics.counts import Lapse, maximise
from lawgold.observers.psychometrics.curves import Curve, deviance
from lawgold.observers.psychometrics.likelihood import MAX_LAPSE
from lawgold.observers.psychometrics.pooling import Counts


class Samples(NamedTuple):
    """A sample without an estimate holds the limit that its fit tends to, or else NaN."""

    curves: Curve
    status: np.ndarray
    deviance: np.ndarray

    def threshold(self, accuracy: float) -> np.ndarray:
        return self.curves.threshold(accuracy)

    def parameters(self) -> dict[str, np.ndarray]:
        values = self.curves.parameters()
        steepness = "shape" if "shape" in values else "slope"
        values[steepness] = np.where(self.status == Status.STEP, np.inf, values[steepness])
        if "bias" in values:
            values["bias"] = np.where(self.status == Status.STEP, np.nan, values["bias"])
        return values


def resample(curve: Curve, counts: Counts, lapse: Lapse, size: int, seed: int) -> Samples:
    level, total = counts.level, counts.total
    hits = np.random.default_rng(seed).binomial(
        total.astype(np.int64), curve.p(level), (size, level.size)
    )
    guesses = [curve]
    if isinstance(lapse, str):  # the other maximum, if there is one, is steeper with more lapses
        guesses.append(Curve(curve.kind, 3 * curve.offset, 3 * curve.gain, curve.lapse + 0.05))
    (kind, offset, gain, lapses), status = maximise(curve.kind, level, hits, total, lapse, guesses)
    if kind == "logistic":  # its one parameter has a limit in every case
        gain = np.where((status == Status.STEP) | (status == Status.ALL_CORRECT), np.inf, gain)
        gain[status == Status.ALL_WRONG] = -np.inf
    p = Curve(kind, offset, gain, lapses).p(level[:, None]).T
    deviances = deviance(np.nan_to_num(p, nan=0.5), hits, total)  # NaN is a step at level 0
    if kind != "logistic":
        unknown = (status != Status.OK) & (status != Status.STEP)
        offset, gain, lapses = (np.where(unknown, np.nan, a) for a in (offset, gain, lapses))
    return Samples(Curve(kind, offset, gain, lapses), status, deviances)


def interval(values: np.ndarray, estimate: float, confidence: float) -> tuple[float, float]:
    """Efron's bias-corrected percentile interval; plain percentiles put a steep curve too steep.

    A NaN could lie anywhere, so it counts against both ends.

    >>> interval(np.append(np.arange(1.0, 98.0), [np.nan, np.nan]), 49, 0.9)
    (3.0, 95.0)
    """
    known, normal = np.sort(values[~np.isnan(values)]), NormalDist()
    tied = np.isclose(known, estimate, rtol=1e-6, atol=0)
    below = (np.sum((known < estimate) & ~tied) + tied.sum() / 2 + 0.5) / (known.size + 1)
    shift, z = 2 * normal.inv_cdf(below), normal.inv_cdf((1 - confidence) / 2)
    ends = []
    for sign, ordered in ((1, known), (-1, known[::-1])):
        rank = max(1, round((values.size + 1) * normal.cdf(z + sign * shift)))
        rank -= values.size - known.size
        ends.append(float(ordered[min(rank, known.size) - 1]) if rank > 0 else -sign * np.inf)
    return min(ends[0], estimate), max(ends[1], estimate)


def lapse_interval(curve: Curve, counts: Counts, confidence: float) -> tuple[float, float]:
    """The profile-likelihood interval of a free lapse.

    The bootstrap fails here: an observer who happened not to lapse gives samples that never do.
    With so few lapses χ² cuts too close as well, so the interval is widened until it also holds
    `confidence` of the area under the likelihood. With many lapses the two cuts agree.
    """
    level, hits, total = counts
    least = deviance(curve.p(level), hits, total)

    def profile(lapses: np.ndarray) -> np.ndarray:
        curves, _ = maximise(curve.kind, level, np.tile(hits, (lapses.size, 1)), total, lapses)
        return deviance(curves.p(level[:, None]).T, hits, total) - least

    def end(outside: float, cut: float) -> float:
        inside = curve.lapse
        for _ in range(5):  # close in on the farthest lapse within the cut
            grid = np.linspace(inside, outside, 12)
            last = np.flatnonzero(np.append(True, profile(grid[1:]) <= cut))[-1]
            inside, outside = grid[last], grid[min(last + 1, grid.size - 1)]
        return float(inside)

    cut = NormalDist().inv_cdf((1 - confidence) / 2) ** 2
    edges = np.linspace(end(0, cut + 12), end(MAX_LAPSE, cut + 12), 201)
    drops = np.sort(profile((edges[1:] + edges[:-1]) / 2))
    area = np.cumsum(np.exp((drops[0] - drops) / 2))
    cut = max(cut, np.interp(confidence * area[-1], area, drops))
    return end(0, cut), end(MAX_LAPSE, cut)
