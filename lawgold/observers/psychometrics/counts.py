"""Maximum-likelihood curves for many sets of counts at once, without intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lawgold._numerics.slope import fit_slopes
from lawgold._support.checks import checked
from lawgold._support.errors import InputError, nearest
from lawgold._support.status import THRESHOLD_ACCURACY, Status
from lawgold.observers.psychometrics.curves import Curve, predictor
from lawgold.observers.psychometrics.likelihood import KINDS, MAX_LAPSE, fit_rows

Lapse = ArrayLike | str  # "free", if it is to be fitted


class Family(NamedTuple):
    """The curves among which a fit searches."""

    kind: str
    chance: float = 0.5
    falls: bool = False

    def is_plain(self, lapse: Lapse) -> bool:
        """Whether it is the logistic of the model's precision, whose slope may have any sign."""
        no_lapse = not isinstance(lapse, str) and not np.any(lapse)
        return self.kind == "logistic" and self.chance == 0.5 and no_lapse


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
    choices: int = 2,
    accuracy: float = THRESHOLD_ACCURACY,
    max_level: float = np.inf,
) -> CountFits:
    """Fit a "weibull", "logistic" or "choice" curve along the last axis of `correct`.

    Args:
        level: One level for each place along that axis.
        correct: Numbers correct, or of choices +1. They may be fractional.
        total: Numbers of trials, which broadcast against `correct`, and may be 0.
        curve: The kind of curve. Only rising ones are sought.
        lapse: "free", or lapses that broadcast against the other axes of `correct`.
        choices: The number of alternatives. Guessing is right once in that many trials.
        accuracy: The threshold is the level at this accuracy.
        max_level: A threshold above it has the status THRESHOLD_OUT_OF_RANGE. So has one above
            the ceiling, which is NaN.

    Returns:
        `threshold`, `parameters` and `status`, each shaped like the other axes of `correct`.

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
    chance = 1 / checked("choices", choices, int, ge=2, le=2 if curve == "choice" else 10**6)
    accuracy = checked("accuracy", accuracy, float, gt=chance, lt=1)

    order = np.argsort(level)
    level, first = np.unique(level[order], return_index=True)
    correct, total = (
        np.add.reduceat(a.reshape(-1, order.size)[:, order], first, 1) for a in (correct, total)
    )
    curves, status = maximise(Family(curve, chance), level, correct, total, lapse)
    fitted = status == Status.OK
    threshold = curves.threshold(accuracy)
    status[fitted & (np.isinf(threshold) | (threshold > max_level))] = Status.THRESHOLD_OUT_OF_RANGE
    return CountFits(
        np.where(fitted & np.isfinite(threshold), threshold, np.nan).reshape(shape),
        {k: np.where(fitted, v, np.nan).reshape(shape) for k, v in curves.parameters().items()},
        status.reshape(shape),
    )


def maximise(
    family: Family,
    level: np.ndarray,
    hits: np.ndarray,
    total: np.ndarray,
    lapse: Lapse,
    guesses: Sequence[Curve] = (),
) -> tuple[Curve, np.ndarray]:
    """The best curve found for each row of `hits`, even where its status says it is no estimate.

    Levels are distinct and ascending. The search starts from `guesses`, or else from a grid.
    """
    kind, chance, falls = family
    rows = len(hits)
    lapses = np.empty((rows, 2))
    lapses[:] = (0, MAX_LAPSE) if isinstance(lapse, str) else np.reshape(lapse, (-1, 1))
    # At level 0 every curve of correctness is at chance or at its ceiling, whatever its shape.
    used = slice(int(kind != "choice" and level[0] == 0), None)
    # A falling curve is a rising one, seen in a mirror.
    order = slice(None, None, -1 if falls else 1)
    u = predictor(kind, level[used])[order]
    hits, total = (
        np.array(counts[:, used][:, order], float, order="C")
        for counts in np.broadcast_arrays(hits, total)
    )
    status = np.full(rows, Status.SINGLE_LEVEL, np.int8)
    points = np.full((rows, 3), np.nan)
    if not u.size or not rows:
        return Curve(kind, points[:, 0], points[:, 1], points[:, 2], chance), status
    if family.is_plain(lapse):
        return _through_origin(u, hits, total)

    centre = 0.0 if kind == "logistic" else u.mean()
    width = (np.abs(u - centre).mean() or 1.0) * (-1 if falls else 1)
    u = (u - centre) / width
    starts = np.array([[(c.offset + c.gain * centre, c.gain * width, c.lapse)] for c in guesses])
    if not guesses:
        starts = _grid(kind, u, isinstance(lapse, str))
    fit_rows(KINDS[kind], chance, u, hits, total, lapses, starts, points, status)
    gain = points[:, 1] / width
    return Curve(kind, points[:, 0] - gain * centre, gain, points[:, 2], chance), status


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
