"""Fit psychometric curves to an observer's trials, with the code that measures the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from lawgold._support.status import Status, threshold_accuracy
from lawgold.observers.psychometrics.bootstrap import with_intervals
from lawgold.observers.psychometrics.counts import Family, maximise
from lawgold.observers.psychometrics.curves import Curve, deviance
from lawgold.observers.psychometrics.estimate import Fit, Fits
from lawgold.observers.psychometrics.observations import Observations, choices_of, observe
from lawgold.observers.psychometrics.options import Options, or_usual
from lawgold.observers.psychometrics.pooling import Counts
from lawgold.tables.sources import Source

if TYPE_CHECKING:
    import xarray as xr

BINS = 64  # more levels than this are pooled for the deviance and the intervals
MANY_LEVELS = 1000
RELIABLE = 1.96  # standard errors; its square is the 95th percentile of χ² with one degree
DOUBTFUL, ACCEPTABLE, POOR = 0.1, 0.05, 0.01  # p-values of a curve's fit


def fit(
    data: "Source | xr.Dataset | None" = None,
    correct: str | ArrayLike | None = None,
    total: str | ArrayLike | None = None,
    *,
    curve: str | None = None,
    lapse: float | str = 0.0,
    choices: int | None = None,
    measure: str | None = None,
    by: str | Sequence[str] | ArrayLike | None = None,
    block: int | None = None,
    accuracy: float | None = None,
    bootstrap: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
    **reading: object,
) -> Fit | Fits:
    """Fit a psychometric curve by maximum likelihood.

    A curve counts as an estimate only if its likelihood beats its own limits, a flat line and a
    step. `at chance` means that twice the log-likelihood ratio against guessing is below 3.84. The
    logistic without a lapse keeps its slope when it is `at chance`, `flat` or `falling`; it cannot
    become a `step`, and reports a poor fit (p < 0.01) instead. A `falling` Weibull has a negative
    shape, and choices a negative slope. A fit needs two levels, or three for a free lapse beside
    two other parameters; level 0 counts only for choices.

    Curves are fitted on the linear scale, with two exceptions. Choices over logarithms are fitted
    along the logarithms, unless a side signs them. And a scale that runs below 0 (`signed=False`)
    has no level at which accuracy must be chance, so it gets a Weibull of exp(level), also called a
    Gumbel curve, whose threshold is the same wherever the scale starts. When accuracy is worked out
    from choices, one at level 0 without a side counts a half.

    Intervals are bias-corrected percentiles of a parametric bootstrap. A free lapse (0 to 0.49) has
    a profile-likelihood interval instead, widened if need be to hold 95 % of the area under the
    likelihood. More than 64 levels, as from a staircase, are pooled into at most 64 bins for the
    deviance and the intervals; the estimates use every level as it is.

    Blocks are of usable trials, in the table's order and within each group, and the last may be
    shorter. The replicates of a run each count their own trials, and a block pools them. A call
    makes at most 10,000 fits.

    Args:
        data: A table of trials or of counts (a path, a DataFrame, a list of either, or rows of
            level, number correct and total), a run's result, or an array of levels.
        correct: The column of outcomes or of numbers correct, or an array of them.
        total: The column of numbers of trials; beside arrays, an array or one number.
        curve: "logistic", the default, or "weibull".
        lapse: The ceiling is 1 − lapse. "free" fits it.
        choices: The number of alternatives. Guessing is right once in that many trials. By
            default 2, or a run's own.
        measure: "accuracy", or "choices" for a logistic with a bias over signed levels. By
            default it is choices if `choice` is given or the table has no outcomes.
        by: One or several columns, whose labels are fitted apart; "file" for each file.
        block: Fit every so many trials.
        accuracy: The threshold is the level at this accuracy. By default 81.6 %; for a run, that
            of its own threshold, which is 63.2 % of the way from chance to 1.
        bootstrap: The number of samples behind the intervals; 0 for none.
        confidence: That of the intervals.
        seed: Seeds the bootstrap.
        **reading: How to read the table: any of `TableOptions`, such as `level`, `choice`,
            `side`, `units` and `keep`. Columns may be arrays too.

    Returns:
        A `Fit`, or with `by` or `block` a list of them, `Fits`.

    >>> result = fit([0.032, 0.064, 0.128, 0.256, 0.512], [11, 13, 15, 18, 20], total=20)
    >>> round(result.slope, 4), result.status.label
    (9.1146, 'ok')
    """
    if own := choices_of(data):
        choices = own if choices is None else choices
        accuracy = threshold_accuracy(own) if accuracy is None else accuracy
    count, accuracy = or_usual(choices, accuracy)
    options = Options(curve, lapse, count, measure, accuracy, bootstrap, confidence, seed, block)
    given = reading | {"correct": correct, "total": total}
    seen = observe(data, given, by, options, stated=choices is not None)
    fits = Fits(
        replace(_explained(seen, counts, options), group=group, block=span)
        for group, span, counts in seen.split(options.block)
    )
    return fits if seen.by or options.block else fits[0]


def _explained(seen: Observations, counts: Counts, options: Options) -> Fit:
    """A fit, with every reason to doubt it."""
    bins = counts.bins(seen.kind, BINS)
    pooled = counts.pooled(bins)
    fit = _fit(seen.kind, seen, counts, bins, options)
    doubts = list(seen.doubts)
    if fit.status in (Status.OK, Status.FALLING) and fit.is_extrapolated():
        doubts.append("The threshold lies beyond the levels tested.")
    if fit.p_value < POOR:
        doubts.append("The curve fits poorly, so its intervals may be too narrow.")
    if seen.kind == "choice" and fit.status == Status.STEP and pooled.trend("choice") < 0:
        doubts.append("The step falls: the choice +1 goes with low levels.")
    if seen.kind == "logistic" and (fit.p_value < DOUBTFUL or fit.status == Status.FALLING):
        other = _fit("weibull", seen, pooled, np.arange(bins.size), options)
        better = fit.status == Status.FALLING or fit.deviance - other.deviance > RELIABLE**2
        if better and np.isfinite(other.threshold) and not other.p_value < ACCEPTABLE:
            doubts.append(
                "The logistic fits poorly where a Weibull does not: `curve=weibull` "
                f"gives a threshold near {other.threshold:.3g} and a shape near {other.shape:.2g}."
            )
    if fit.status == Status.OK and seen.kind != "choice" and pooled.starts_below(options.chance):
        doubts.append(
            f"Accuracy at the lowest levels is below chance, {options.chance:.3g}. If there are "
            f"more than {options.choices} alternatives, give their number as `choices`."
        )
    return replace(fit, doubts=tuple(doubts))


def _fit(kind: str, seen: Observations, counts: Counts, bins: np.ndarray, options: Options) -> Fit:
    nothing = Curve(kind, np.nan, np.nan, np.nan, options.chance)
    unfitted = Fit(Status.SINGLE_LEVEL, nothing, options, counts, seen.units, seen.reading)
    if not counts.level.size:
        return unfitted
    pooled = counts.pooled(bins)
    trend = pooled.trend(kind)
    falls = {"choice": trend < 0, "weibull": trend < -RELIABLE, "logistic": False}[kind]
    family = Family(kind, options.chance, falls)
    # With very many levels, a search of the pooled counts leaves few steps to take on all of them.
    guesses = [_best(family, pooled, options, [])[0]] if counts.level.size > MANY_LEVELS else []
    curve, status = _best(family, counts, options, guesses)

    expected = np.add.reduceat(curve.p(counts.level) * counts.total, bins)
    misfit = float(deviance(expected / pooled.total, pooled.hits, pooled.total))
    guessing = pooled.hits.sum() / pooled.total.sum() if kind == "choice" else options.chance
    beats_guessing = deviance(guessing, pooled.hits, pooled.total) - misfit >= RELIABLE**2
    # Near chance the model's own measure, the plain logistic slope, is still well determined.
    keeps_slope = family.is_plain(options.lapse) and status in (Status.OK, Status.AT_CHANCE)
    if status in _claims(kind) and not beats_guessing:
        status = Status.AT_CHANCE
    stands = status == Status.OK
    if (stands or keeps_slope) and beats_guessing and curve.gain < 0:
        status = Status.FALLING
    elif stands and kind == "logistic" and trend <= 0 and pooled.trend(kind, expected) < -RELIABLE:
        # This curve can only rise, and was drawn through accuracy that does not.
        status, stands = (Status.FALLING if trend < -RELIABLE else Status.FLAT), False
    if not (stands or keeps_slope):
        return replace(unfitted, status=status)

    threshold = float(curve.threshold(options.accuracy)) if stands else np.nan
    if status == Status.OK and (threshold > seen.max_level or np.isinf(threshold)):
        status = Status.THRESHOLD_OUT_OF_RANGE
    fitted = replace(
        unfitted,
        status=status,
        function=curve,
        linear_threshold=threshold if np.isfinite(threshold) else np.nan,
        deviance=max(misfit, 0),
    )
    return with_intervals(fitted, pooled, expected) if options.bootstrap else fitted


def _claims(kind: str) -> list[Status]:
    """The statuses that say more than that the observer guessed."""
    claims = [Status.OK, Status.STEP, Status.NOT_CONVERGED]
    return claims if kind == "choice" else [*claims, Status.FLAT]


def _best(
    family: Family, counts: Counts, options: Options, guesses: list[Curve]
) -> tuple[Curve, Status]:
    level, hits, total = counts
    curves, status = maximise(family, level, hits[None], total, options.lapse, guesses)
    offset, gain, lapse = (np.asarray(values).item() for values in curves[1:4])
    return Curve(family.kind, offset, gain, lapse, family.chance), Status(status[0])
