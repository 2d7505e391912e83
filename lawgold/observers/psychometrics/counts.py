"""Maximum-likelihood curves for many sets of counts at once, without intervals."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lawgold._numerics.slope import fit_slopes
from lawgold._support.errors import InputError, nearest
from lawgold._support.status import THRESHOLD_ACCURACY, Status
from lawgold.observers.psychometrics.curves import Curve, predictor
from lawgold.observers.psychometrics.likelihood import KINDS, MAX_LAPSE, fit_rows

Lapse = ArrayLike | Literal["free"]


class CountFits(NamedTuple):
    """One value for each set of counts; NaN where `status` says that there is no estimate."""

    threshold: np.ndarray
    parameters: dict[str, np.ndarray]  # slope; or shape and scale; or slope, bias and pse. Lapse
    status: np.ndarray


def fit_counts(
    level: ArrayLike,
    correct: ArrayLike,
    total: ArrayLike,
    curve: str = "weibull",
    lapse: Lapse = 0.0,
    *,
    accuracy: float = THRESHOLD_ACCURACY,
    max_level: float = np.inf,
) -> CountFits:
    """Fit a "weibull", "logistic" or "choice" curve along the last axis of `correct`.

    `total` broadcasts against `correct`, and a given `lapse` against its other axes. Counts may be
    fractional, and a total may be 0. A threshold above `max_level` has the status
    THRESHOLD_OUT_OF_RANGE; so has one above the ceiling, which is NaN.

    >>> fits = fit_counts([0.1, 0.2, 0.4], [[60, 80, 98], [100, 100, 100]], 100)
    >>> fits.threshold.round(3), [Status(s).label for s in fits.status]
    (array([0.213,   nan]), ['ok', 'all correct'])
    """
    if curve not in KINDS:
        raise InputError(f"there is no curve {curve}. {nearest(curve, KINDS)}")
    try:
        level, correct = np.asarray(level, float), np.asarray(correct, float)
        total = np.broadcast_to(np.asarray(total, float), correct.shape)
        shape = correct.shape[:-1]
        if not (isinstance(lapse, str) and lapse == "free"):
            lapse = np.broadcast_to(np.asarray(lapse, float), shape).ravel()
    except ValueError as error:
        raise InputError(f"the counts and lapses are not arrays that match: {error}") from None
    if level.ndim != 1 or level.shape != correct.shape[-1:] or not level.size:
        raise InputError("the last axis of the counts must have one entry for each level.")
    if not np.isfinite(level).all() or (curve != "choice" and level.min() < 0):
        raise InputError("levels must be finite, and only those of choices may be negative.")
    if not np.all((correct >= 0) & (correct <= total) & np.isfinite(total)):
        raise InputError("each count must be between 0 and its total.")
    if not (isinstance(lapse, str) or np.all((lapse >= 0) & (lapse <= 0.5))):
        raise InputError("a lapse must be between 0 and 0.5.")
    if not 0.5 < accuracy < 1:
        raise InputError(f"accuracy is {accuracy:g}, but it is a proportion between 0.5 and 1.")

    order = np.argsort(level)
    level, first = np.unique(level[order], return_index=True)
    correct, total = (
        np.add.reduceat(a.reshape(-1, order.size)[:, order], first, 1) for a in (correct, total)
    )
    curves, status = maximise(curve, level, correct, total, lapse)
    fitted = status == Status.OK
    threshold = curves.threshold(accuracy)
    status[fitted & (np.isinf(threshold) | (threshold > max_level))] = Status.THRESHOLD_OUT_OF_RANGE
    return CountFits(
        np.where(fitted & np.isfinite(threshold), threshold, np.nan).reshape(shape),
        {k: np.where(fitted, v, np.nan).reshape(shape) for k, v in curves.parameters().items()},
        status.reshape(shape),
    )


def maximise(
    kind: str,
    level: np.ndarray,
    hits: np.ndarray,
    total: np.ndarray,
    lapse: Lapse,
    guesses: Sequence[Curve] = (),
) -> tuple[Curve, np.ndarray]:
    """The best curve found for each row of `hits`, even where its status says it is no estimate.

    Levels are distinct and ascending. The search starts from `guesses`, or else from a grid.
    """
    rows = len(hits)
    lapses = np.empty((rows, 2))
    lapses[:] = (0, MAX_LAPSE) if isinstance(lapse, str) else np.reshape(lapse, (-1, 1))
    # At level 0 every curve of correctness is ½, so those trials say nothing.
    used = slice(int(kind != "choice" and level[0] == 0), None)
    u = predictor(kind, level[used])
    hits, total = (np.array(a[:, used], float, order="C") for a in np.broadcast_arrays(hits, total))
    status = np.full(rows, Status.SINGLE_LEVEL, np.int8)
    points = np.full((rows, 3), np.nan)
    if not u.size or not rows:
        return Curve(kind, *points.T), status
    if kind == "logistic" and not lapses.any():
        return _through_origin(u, hits, total)

    centre = 0.0 if kind == "logistic" else u.mean()
    width = np.abs(u - centre).mean() or 1.0
    u = (u - centre) / width
    starts = np.array([[(c.offset + c.gain * centre, c.gain * width, c.lapse)] for c in guesses])
    if not guesses:
        starts = _grid(kind, u, isinstance(lapse, str))
    fit_rows(KINDS[kind], u, hits, total, lapses, starts, points, status)
    gain = points[:, 1] / width
    return Curve(kind, points[:, 0] - gain * centre, gain, points[:, 2]), status


def _through_origin(
    level: np.ndarray, correct: np.ndarray, total: np.ndarray
) -> tuple[Curve, np.ndarray]:
    """The logistic without a lapse, by the code that measures the model's precision."""
    if (total == total[0]).all():
        slope, status = fit_slopes(level, correct, total[0])
    else:
        each = [fit_slopes(level, k[None], n) for k, n in zip(correct, total, strict=True)]
        slope, status = map(np.concatenate, zip(*each, strict=True))
    status[slope <= 0] = Status.AT_CHANCE
    status[np.isfinite(slope) & (np.count_nonzero(total, axis=1) < 2)] = Status.SINGLE_LEVEL
    return Curve("logistic", np.zeros(len(slope)), slope, np.zeros(len(slope))), status


def _grid(kind: str, u: np.ndarray, free: bool) -> np.ndarray:
    """Families of starting points. A lapse allows several maxima: shallow ones and steep ones."""
    places = np.quantile(u, np.linspace(0, 1, 7))
    lapses = (0.01, 0.15) if free else (0.0,)
    if kind == "logistic":
        return np.array([[[0, 1.5 / x, lapse]] for x in places[::3] for lapse in lapses])
    return np.array(
        [[[-gain * x, gain, lapse] for x in places] for gain in (0.7, 2, 6) for lapse in lapses]
    )
