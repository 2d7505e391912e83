"""An exponential fall, fitted by weighted least squares."""

from typing import NamedTuple

import numpy as np

from lawgold._support.status import Status

SIGNIFICANCE = 0.01  # of the F test against a flat line


class Decay(NamedTuple):
    """final + (initial − final)·exp(−trial / time_constant)."""

    time_constant: float = np.nan
    initial: float = np.nan
    final: float = np.nan
    status: Status = Status.OK


def fit_decay(
    trial: np.ndarray, value: np.ndarray, count: np.ndarray, relative: bool = False
) -> Decay:
    """Fit the finite values, each from `count` trials, with an asymptote of 0 or more.

    With `relative`, errors are in proportion to the curve, as a threshold's are. The status is
    NO_DECAY unless the fall is significant, and its time constant lies between half the spacing
    of the points and five times their span.

    >>> trial = np.arange(20.0)
    >>> round(fit_decay(trial, 1 + 3 * np.exp(-trial / 4), np.ones(20)).time_constant, 3)
    4.0
    """
    known = np.isfinite(value) & (count > 0)
    if known.sum() < 4:
        return Decay(status=Status.TOO_FEW)
    first = trial[known][0]
    t, y = trial[known] - first, value[known]
    shortest, longest = np.diff(t).min() / 2, 5 * t[-1]
    fitted = np.ones(t.size)
    for _ in range(5 if relative else 1):
        w = count[known] / np.maximum(fitted, 0.1 * y.min() + 1e-12) ** 2
        w /= w.sum()
        constant, height, final = _search(t, y, w, shortest, longest)
        fitted = final + height * np.exp(-t / constant)
    flat, missed = ((y - curve) ** 2 @ w for curve in (y @ w, fitted))
    significant = np.ptp(y) > 0 and missed < flat * SIGNIFICANCE ** (2 / (t.size - 3))
    if not (significant and height > 0 and 1.001 * shortest < constant < longest / 1.001):
        return Decay(status=Status.NO_DECAY)
    return Decay(constant, final + height * float(np.exp(min(first / constant, 700))), final)


def _search(
    t: np.ndarray, y: np.ndarray, w: np.ndarray, low: float, high: float
) -> tuple[float, float, float]:
    """The height and the asymptote are linear, so only the time constant needs finer grids."""
    for _ in range(5):
        constants = np.geomspace(low, high, 41)
        shape = np.exp(-t / constants[:, None])
        centred = shape - (shape @ w)[:, None]
        height = centred @ (w * y) / (centred**2 @ w)
        final = np.maximum(y @ w - height * (shape @ w), 0)
        height = np.where(final > 0, height, shape @ (w * y) / (shape**2 @ w))
        best = int(((final[:, None] + height[:, None] * shape - y) ** 2 @ w).argmin())
        low, high = constants[max(best - 1, 0)], constants[min(best + 1, 40)]
    return float(constants[best]), float(height[best]), float(final[best])
