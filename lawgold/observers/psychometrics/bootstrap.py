"""The parametric bootstrap: refit observers simulated from the fitted curve."""

from dataclasses import replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from lawgold._support.status import Status
from lawgold.observers.psychometrics.counts import Family, Lapse, maximise
from lawgold.observers.psychometrics.curves import Curve, Numbers, deviance
from lawgold.observers.psychometrics.estimate import Fit
from lawgold.observers.psychometrics.likelihood import MAX_LAPSE
from lawgold.observers.psychometrics.pooling import Counts


class Samples(NamedTuple):
    """A sample without an estimate holds the limit that its fit tends to, or else NaN."""

    curves: Curve
    status: np.ndarray
    deviance: np.ndarray

    def parameters(self) -> dict[str, Numbers]:
        values = self.curves.parameters()
        steps = self.status == Status.STEP
        steepness = "shape" if "shape" in values else "slope"
        values[steepness] = np.where(steps, np.copysign(np.inf, self.curves.gain), self.curves.gain)
        if "bias" in values:
            values["bias"] = np.where(steps, np.nan, values["bias"])
        return values


def with_intervals(fit: Fit, pooled: Counts, expected: np.ndarray) -> Fit:
    """The fit with its intervals and its p-value. `expected` are its hits in the pooled bins."""
    curve, options = fit.function, fit.options
    samples = resample(curve, pooled, options.lapse, options.bootstrap, options.seed)
    values = samples.parameters() | {"threshold": samples.curves.threshold(options.accuracy)}
    intervals = {}
    for name, estimate in (curve.parameters() | {"threshold": fit.linear_threshold}).items():
        if name == "lapse" and options.lapse == "free":
            # Pooling moves the expected counts a little, so move the observed ones with them.
            hits = pooled.hits - expected + curve.p(pooled.level) * pooled.total
            shifted = pooled._replace(hits=hits.clip(0, pooled.total))
            intervals[name] = lapse_interval(curve, shifted, options.confidence)
        elif name != "lapse" and np.isfinite(estimate):
            low, high = interval(np.asarray(values[name]), float(estimate), options.confidence)
            if name in ("threshold", "shape", "scale"):  # none of these changes its sign
                low, high = (max(low, 0.0), high) if estimate > 0 else (low, min(high, 0.0))
            intervals[name] = fit.stated(name, low), fit.stated(name, high)
    worse = np.sum(samples.deviance >= fit.deviance - 1e-7)
    fitted = samples.status == Status.OK
    if curve.kind == "logistic":
        fitted |= samples.status == Status.AT_CHANCE
    return replace(
        fit,
        intervals=intervals,
        p_value=float(worse + 1) / (options.bootstrap + 1),
        samples=options.bootstrap,
        failed_samples=int(np.sum(~fitted)),
    )


def family_of(curve: Curve) -> Family:
    return Family(curve.kind, curve.chance, bool(curve.kind != "logistic" and curve.gain < 0))


def resample(curve: Curve, counts: Counts, lapse: Lapse, size: int, seed: int) -> Samples:
    level, total = counts.level, counts.total
    hits = np.random.default_rng(seed).binomial(
        total.astype(np.int64), curve.p(level), (size, level.size)
    )
    guesses = [curve]
    if isinstance(lapse, str):  # the other maximum, if there is one, is steeper with more lapses
        steeper = curve._replace(offset=3 * curve.offset, gain=3 * curve.gain)
        guesses.append(steeper._replace(lapse=curve.lapse + 0.05))
    curves, status = maximise(family_of(curve), level, hits, total, lapse, guesses)
    if curve.kind == "logistic":  # its one parameter has a limit in every case
        steep = (status == Status.STEP) | (status == Status.ALL_CORRECT)
        gain = np.select([steep, status == Status.ALL_WRONG], [np.inf, -np.inf], curves.gain)
        curves = curves._replace(gain=gain)
    p = np.nan_to_num(curves.p(level[:, None]).T, nan=curve.chance)  # NaN is a step at level 0
    if curve.kind != "logistic":
        known = np.where((status == Status.OK) | (status == Status.STEP), 1, np.nan)
        curves = curves._replace(
            offset=known * curves.offset, gain=known * curves.gain, lapse=known * curves.lapse
        )
    return Samples(curves, status, deviance(p, hits, total))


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
        rows = np.tile(hits, (lapses.size, 1))
        curves, _ = maximise(family_of(curve), level, rows, total, lapses)
        return deviance(curves.p(level[:, None]).T, hits, total) - least

    def end(outside: float, cut: float) -> float:
        inside = float(curve.lapse)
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
