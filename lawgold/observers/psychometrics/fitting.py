"""Fit psychometric curves to an observer's trials, with the code that measures the model."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from lawgold._support.errors import InputError
from lawgold._support.status import THRESHOLD_ACCURACY, Status
from lawgold.observers.psychometrics.bootstrap import interval, lapse_interval, resample
from lawgold.observers.psychometrics.counts import maximise
from lawgold.observers.psychometrics.curves import Curve, deviance
from lawgold.observers.psychometrics.estimate import Fit, Fits
from lawgold.observers.psychometrics.observations import observe
from lawgold.observers.psychometrics.options import Options
from lawgold.observers.psychometrics.pooling import Counts

BINS = 64  # more levels than this are pooled for the deviance and the intervals
BETTER_THAN_CHANCE = 3.841  # the 95th percentile of χ² with one degree of freedom


def fit(
    data: Any = None,
    correct: Any = None,
    total: Any = None,
    *,
    level: Any = None,
    choice: Any = None,
    side: Any = None,
    curve: str = "logistic",
    lapse: float | Literal["free"] = 0.0,
    by: Any = None,
    block: int | None = None,
    accuracy: float = THRESHOLD_ACCURACY,
    bootstrap: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
    sheet: str | None = None,
) -> Any:
    """Fit a "logistic" or "weibull" curve by maximum likelihood, and give a `Fit`.

    `data` is a table of trials or of counts (a path, a DataFrame, or rows of level, number correct
    and total), a run's result, or an array of levels. `level`, `correct`, `total`, `choice`, `side`
    and `by` are headings, needed only if they are unusual, or else arrays. `choice` fits a logistic
    with a bias to signed levels. The ceiling is 1 − `lapse`, and the threshold is the level at
    `accuracy`. With `by` (one or several headings) or `block` (a number of trials) it gives `Fits`,
    a list.

    >>> result = fit([0.032, 0.064, 0.128, 0.256, 0.512], [11, 13, 15, 18, 20], total=20)
    >>> round(result.slope, 4), result.status.label
    (9.1146, 'ok')
    """
    options = Options(str(curve).lower(), lapse, accuracy, bootstrap, confidence, seed, block)
    given = {"level": level, "correct": correct, "total": total, "choice": choice, "side": side}
    arrays = any(np.ndim(column) for column in given.values())
    groups = [] if by is None else [by] if arrays or np.ndim(by) == 0 else list(by)
    seen = observe(data, given, groups, block is not None, sheet)
    if seen.choices and options.curve == "weibull":
        raise InputError("a Weibull curve describes accuracy, not choices: name `correct`.")
    kind = "choice" if seen.choices else options.curve
    source: dict[str, Any] = {"columns": seen.table.columns, "skipped": seen.table.skipped}
    fits = Fits(
        replace(_fit(kind, counts, options, seen.max_level), group=group, block=span, **source)
        for group, span, counts in seen.split(block)
    )
    return fits if groups or block else fits[0]


def _fit(kind: str, counts: Counts, options: Options, max_level: float) -> Fit:
    nothing = Curve(kind, np.nan, np.nan, np.nan)
    if not counts.level.size:
        return Fit(Status.SINGLE_LEVEL, nothing, options, counts)
    bins = counts.bins(kind, BINS)
    pooled = counts.pooled(bins)
    # With very many levels, a search of the pooled counts leaves few steps to take on all of them.
    guesses = [_best(kind, pooled, options, [])[0]] if counts.level.size > 1000 else []
    curve, status = _best(kind, counts, options, guesses)

    expected = np.add.reduceat(curve.p(counts.level) * counts.total, bins)
    misfit = float(deviance(expected / pooled.total, pooled.hits, pooled.total))
    chance = pooled.hits.sum() / pooled.total.sum() if kind == "choice" else 0.5
    doubtful = [Status.OK, Status.STEP, Status.NOT_CONVERGED] + [Status.FLAT] * (kind != "choice")
    gain = deviance(chance, pooled.hits, pooled.total) - misfit
    if status in doubtful and gain < BETTER_THAN_CHANCE:
        status = Status.AT_CHANCE
    # Near chance the model's own measure, the plain logistic slope, is still well determined.
    plain = kind == "logistic" and options.lapse == 0
    if status != Status.OK and not (plain and status == Status.AT_CHANCE):
        return Fit(status, nothing, options, counts)

    threshold = float(curve.threshold(options.accuracy)) if status == Status.OK else np.nan
    if threshold > max_level or np.isinf(threshold):
        status = Status.THRESHOLD_OUT_OF_RANGE
    threshold = threshold if np.isfinite(threshold) else np.nan
    result = Fit(status, curve, options, counts, threshold, deviance=max(misfit, 0))
    return _with_intervals(result, pooled, expected) if options.bootstrap else result


def _best(
    kind: str, counts: Counts, options: Options, guesses: list[Curve]
) -> tuple[Curve, Status]:
    level, hits, total = counts
    curves, status = maximise(kind, level, hits[None], total, options.lapse, guesses)
    return Curve(kind, *(float(values[0]) for values in curves[1:])), Status(status[0])


def _with_intervals(fit: Fit, pooled: Counts, expected: np.ndarray) -> Fit:
    curve, options = fit.function, fit.options
    samples = resample(curve, pooled, options.lapse, options.bootstrap, options.seed)
    values = samples.parameters() | {"threshold": samples.threshold(options.accuracy)}
    intervals = {}
    for name, estimate in (fit.parameters | {"threshold": fit.threshold}).items():
        if name == "lapse" and options.lapse == "free":
            # Pooling moves the expected counts a little, so move the observed ones with them.
            hits = pooled.hits - expected + curve.p(pooled.level) * pooled.total
            shifted = pooled._replace(hits=hits.clip(0, pooled.total))
            intervals[name] = lapse_interval(curve, shifted, options.confidence)
        elif name != "lapse" and np.isfinite(estimate):
            low, high = interval(values[name], estimate, options.confidence)
            positive = name in ("threshold", "shape", "scale")
            intervals[name] = (max(low, 0.0) if positive else low, high)
    worse = np.sum(samples.deviance >= fit.deviance - 1e-7)
    fitted = (samples.status == Status.OK) | (
        (samples.status == Status.AT_CHANCE) & (fit.curve == "logistic")
    )
    return replace(
        fit,
        intervals=intervals,
        p_value=float(worse + 1) / (options.bootstrap + 1),
        samples=options.bootstrap,
        failed_samples=int(np.sum(~fitted)),
    )
