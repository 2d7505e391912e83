"""An exponential fall, fitted by weighted least squares."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from lawgold._support.status import Status
from lawgold.results.cells import CONFIDENCE

FEWEST_POINTS = 5  # one more than the test of the shape fits
SIGNIFICANCE = 0.01  # of the tests against a flat line, and against another shape
LONGEST = 5  # time constant sought, in spans of the data
WIDEST = 2  # a time constant is determined if its interval lies within this factor of it
REWEIGHTINGS, REFINEMENTS, CANDIDATES = 5, 5, 41


class Decay(NamedTuple):
    """final + (initial − final)·exp(−trial / time_constant).

    `margins` are half the widths of the 95 % intervals of log(time_constant), initial and final.
    """

    time_constant: float = np.nan
    initial: float = np.nan
    final: float = np.nan
    margins: np.ndarray = np.full(3, np.nan)
    shape: Status = Status.OK

    @property
    def status(self) -> Status:
        if self.shape == Status.OK and not self.margins[0] < np.log(WIDEST):
            return Status.UNDETERMINED
        return self.shape

    def estimates(self) -> dict[str, float]:
        """Each parameter, and the ends of its interval."""
        with np.errstate(over="ignore"):
            factor = np.exp(self.margins[0])
        found = {
            "time_constant": self.time_constant,
            "time_constant_low": self.time_constant / factor,
            "time_constant_high": self.time_constant * factor,
        }
        for name, margin in zip(("initial", "final"), self.margins[1:], strict=True):
            value = getattr(self, name)
            found[name], found[f"{name}_low"] = value, np.maximum(value - margin, 0)
            found[f"{name}_high"] = value + margin
        return found

    def over_learners(self, without: Sequence["Decay"]) -> "Decay":
        """With margins no less than the jackknife's, from fits that each omit some learners."""
        if not without:
            return self
        fits = np.array([(np.log(fit.time_constant), fit.initial, fit.final) for fit in without])
        freedom = len(fits) - 1
        margins = stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(freedom * fits.var(0))
        return self._replace(margins=np.maximum(self.margins, margins))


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
    if known.sum() < FEWEST_POINTS:
        return Decay(shape=Status.TOO_FEW)
    first = trial[known][0]
    t, y = trial[known] - first, value[known]
    shortest, longest = np.diff(t).min() / 2, LONGEST * t[-1]
    fitted = np.ones(t.size)
    for _ in range(REWEIGHTINGS if relative else 1):
        w = count[known] / np.maximum(fitted, 0.1 * y.min() + 1e-12) ** 2
        w /= w.sum()
        constant, height, final = _search(t, y, w, shortest, longest)
        fall = np.exp(-t / constant)
        fitted = final + height * fall
    flat, missed = ((y - curve) ** 2 @ w for curve in (y @ w, fitted))
    significant = np.ptp(y) > 0 and missed < flat * SIGNIFICANCE ** (2 / (t.size - 3))  # F test
    if not (significant and height > 0 and 1.001 * shortest < constant < longest / 1.001):
        return Decay(shape=Status.NO_DECAY)

    # Near the fit, the curve is linear in log(constant), height and final.
    slopes = [height * fall * t / constant, fall, np.ones(t.size)]
    _, influence = _regress(slopes, y - fitted, w)
    with np.errstate(over="ignore", invalid="ignore"):
        rise = height * np.exp(first / constant)  # back at trial 0
        reported = [[1, 0, 0], [-rise * first / constant, rise / height, 1], [0, 0, 1]] @ influence
        margins = stdtrit(t.size - 3, (1 + CONFIDENCE) / 2) * np.linalg.norm(reported, axis=1)
    # A power law is steeper at first and flatter later, which a logarithmic term takes up.
    terms, influence = _regress([*slopes, np.log(t + constant)], y - fitted, w)
    chance = stdtrit(t.size - 4, 1 - SIGNIFICANCE / 2) * np.linalg.norm(influence, axis=1)
    shape = Status.OK
    if abs(terms[-1]) > chance[-1]:
        shape = Status.NOT_EXPONENTIAL
    elif abs(terms[0]) + chance[0] > np.log(WIDEST):  # with that term, the constant may be another
        shape = Status.UNDETERMINED
    return Decay(constant, float(final + rise), final, margins, shape)


def _search(
    t: np.ndarray, y: np.ndarray, w: np.ndarray, low: float, high: float
) -> tuple[float, float, float]:
    """The height and the asymptote are linear, so only the time constant needs finer grids."""
    for _ in range(REFINEMENTS):
        constants = np.geomspace(low, high, CANDIDATES)
        shape = np.exp(-t / constants[:, None])
        centred = shape - (shape @ w)[:, None]
        height = centred @ (w * y) / (centred**2 @ w)
        final = np.maximum(y @ w - height * (shape @ w), 0)
        height = np.where(final > 0, height, shape @ (w * y) / (shape**2 @ w))
        best = int(((final[:, None] + height[:, None] * shape - y) ** 2 @ w).argmin())
        low, high = constants.take([best - 1, best + 1], mode="clip")
    return float(constants[best]), float(height[best]), float(final[best])


def _regress(
    columns: list[np.ndarray], y: np.ndarray, w: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted least squares: the coefficients, and how far each point's noise moves each.

    The norm of a coefficient's row is its standard error, even if some points are noisier than
    their weights say (the estimator HC3).
    """
    design, y = (np.array(columns) * np.sqrt(w)).T, y * np.sqrt(w)
    solver = np.linalg.pinv(design)
    coefficients = solver @ y
    freedom = np.maximum(1 - np.sum(design * solver.T, 1), 1e-12)
    return coefficients, solver * (y - design @ coefficients) / freedom
