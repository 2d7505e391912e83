"""The peak of a curve that is known only at some cells, and only through noisy replicates."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.polynomial import polynomial
from scipy.special import ndtri, stdtrit

from lawgold.results.cells import mean_and_sem

FEWEST_CELLS = 3
FEWEST_FOR_CUBIC = 5  # cells; fewer get a parabola
FEWEST_REPLICATES = 5
SAMPLES = 1000
MOST_DRAWS = 10**7  # resampled replicates held at once
# The fit reaches down by the lesser of these shares, of the best mean and of the means' range,
# but at least by this many standard errors.
SHARE_OF_BEST, SHARE_OF_RANGE, ERRORS = 0.1, 0.3, 4
# A finer fit has an error of its own, so the grid's is taken as this multiple of their difference.
CAUTION = 2
STEPS = np.linspace(-1, 1, 101)  # where a fit is read, from its first cell to its last

Interval = tuple[float, float]
Failure = Literal["edge", "too few replicates", "too few points"]


class Scale(NamedTuple):
    """A change of variable under which a peak is nearly symmetric."""

    forward: Callable[[np.ndarray], np.ndarray]
    back: Callable[[np.ndarray], np.ndarray]


LINEAR = Scale(np.asarray, np.asarray)
LOGARITHMIC = Scale(np.log, np.exp)
# Learning falls off faster towards few errors than towards many. Without the root, a parabola
# misses the peak of the 85 % rule by 0.012 on a grid of step 0.05.
ROOT = Scale(lambda rate: np.sqrt(rate.clip(0)), np.square)


class Peak(NamedTuple):
    place: float
    height: float
    interval: Interval
    band: Interval
    band_is_cut: bool  # by an end of the grid


class Criteria(NamedTuple):
    exact: bool  # the values have no sampling noise, as in a prediction
    within: float
    confidence: float


def find_peak(x: np.ndarray, y: np.ndarray, scale: Scale, criteria: Criteria) -> Peak | Failure:
    """The peak of the means of `y` over those of `x`, or why there is none.

    Both are as (cell, replicate), with NaN where a learner has no value.
    """
    known = np.isfinite(x) & np.isfinite(y)
    x, y = (np.where(known, values, np.nan)[known.any(1)][:, known.any(0)] for values in (x, y))
    order = np.argsort(mean_and_sem(x)[0], kind="stable")
    x, y = x[order], y[order]
    places, means = scale.forward(mean_and_sem(x)[0]), mean_and_sem(y)[0]
    if np.unique(places).size < FEWEST_CELLS:
        return "too few points"
    if not criteria.exact and y.shape[1] < FEWEST_REPLICATES:
        return "too few replicates"

    best = int(means.argmax())
    noise = np.median(np.nan_to_num(mean_and_sem(y[best] - y)[1]))
    drop = min(SHARE_OF_BEST * abs(means[best]), SHARE_OF_RANGE * np.ptp(means))
    drop = max(drop, ERRORS * noise)
    fit = _fit(places[None], means[None], drop)
    place, height = (values.item() for values in fit.top())
    if places[best] in places[[0, -1]] or not places[0] < place < places[-1]:
        return "edge"

    sampling = np.zeros(2)
    if not criteria.exact:
        # Any inner cell might have come out best by chance, so the test allows for all of them.
        if not clearly_below(y, best, len(y) - 2, criteria.confidence)[[0, -1]].all():
            return "too few replicates"
        xs, ys = _resampled_means(x, y, criteria.confidence)
        tail = (1 - criteria.confidence) / 2
        low, high = np.quantile(_fit(scale.forward(xs), ys, drop).top()[0], [tail, 1 - tail])
        sampling = np.maximum([place - low, high - place], 0)
    below, above = np.hypot(sampling, _grid_error(places, means, drop, place))
    interval = np.clip([place - below, place + above], places[0], places[-1])
    band = _band(places, means, fit, criteria.within)
    return Peak(
        float(scale.back(place)),
        height,
        tuple(scale.back(interval).tolist()),
        tuple(scale.back(band).tolist()),
        band_is_cut=bool(np.isin(band, places[[0, -1]]).any()),
    )


def clearly_below(y: np.ndarray, best: int, comparisons: int, confidence: float) -> np.ndarray:
    """Whether each cell is below the best. Replicates are paired, so this tests differences."""
    differences = y[best] - y
    lead, noise = mean_and_sem(differences)
    freedom = np.isfinite(differences).sum(1) - 1
    return lead > noise * stdtrit(freedom, 1 - (1 - confidence) / comparisons)


class _Fits(NamedTuple):
    """A polynomial for each row, in a variable that runs from −1 at `low` to 1 at `high`."""

    low: np.ndarray
    high: np.ndarray
    coefficients: np.ndarray  # (power, row)

    def places(self, steps: np.ndarray) -> np.ndarray:
        return (self.low * (1 - steps) + self.high * (1 + steps)) / 2

    def top(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's highest point: the best of `STEPS`, and a step of Newton's from there."""
        step = STEPS[polynomial.polyval(STEPS, self.coefficients).argmax(1)]
        slope, bend = (
            polynomial.polyval(step, polynomial.polyder(self.coefficients, order), tensor=False)
            for order in (1, 2)
        )
        step = (step - slope / np.where(bend < 0, bend, -np.inf)).clip(-1, 1)
        return self.places(step), polynomial.polyval(step, self.coefficients, tensor=False)


def _fit(x: np.ndarray, y: np.ndarray, drop: float, left: int = 0, right: int = 0) -> _Fits:
    """Fit the cells around each row's best, out to where the curve has fallen by `drop`.

    `left` and `right` add cells on those sides, and a power for each.
    """
    cell, best = np.arange(x.shape[1]), y.argmax(1)[:, None]
    fallen = y < y.max(1, keepdims=True) - drop
    first = np.where(fallen & (cell < best), cell, -1).max(1, keepdims=True) + 1
    last = np.where(fallen & (cell > best), cell, cell.size).min(1, keepdims=True) - 1
    middle = best.clip(1, cell.size - 2)
    first, last = np.minimum(first, middle - 1), np.maximum(last, middle + 1)
    used = (first - left <= cell) & (cell <= last + right)
    degree = np.where(last - first + 1 >= FEWEST_FOR_CUBIC, 3, 2) + left + right
    degree = np.minimum(degree, used.sum(1, keepdims=True) - 1)

    low, high = np.where(used, x, np.inf).min(1), np.where(used, x, -np.inf).max(1)
    width = np.where(high > low, high - low, 1)
    steps = 2 * (x - low[:, None]) / width[:, None] - 1
    powers = np.arange(degree.max() + 1)
    design = (
        polynomial.polyvander(steps, powers[-1]) * used[..., None] * (powers <= degree)[:, None]
    )
    # The small ridge gives 0 to a power that a row does not use.
    normal = design.mT @ design + 1e-12 * np.eye(powers.size)
    return _Fits(low, high, np.linalg.solve(normal, design.mT @ y[..., None])[..., 0].T)


def _grid_error(x: np.ndarray, y: np.ndarray, drop: float, place: float) -> float:
    """How far the peak may be from `place` because the curve is not the polynomial fitted to it."""
    if x.size < FEWEST_FOR_CUBIC:  # too few to show the curve's shape
        return np.diff(x).max() / 2
    sides = (1, 0), (0, 1), (1, 1)
    finer = [_fit(x[None], y[None], drop, *more).top()[0].item() for more in sides]
    return CAUTION * max(abs(other - place) for other in finer)


def _resampled_means(x: np.ndarray, y: np.ndarray, confidence: float) -> list[np.ndarray]:
    """The means of `x` and of `y` as (sample, cell), from resamples of whole replicates."""
    count, quantile = y.shape[1], (1 + confidence) / 2
    # Resampling few replicates understates their spread, as a normal interval does beside a t.
    widen = stdtrit(count - 1, quantile) / ndtri(quantile) * np.sqrt(count / (count - 1))
    rng, stacked = np.random.default_rng(0), np.nan_to_num(np.concatenate([x, y, np.isfinite(y)]))
    batches = np.array_split(np.arange(SAMPLES), 1 + SAMPLES * count // MOST_DRAWS)
    equal = np.full(count, 1 / count)
    sums = [rng.multinomial(count, equal, batch.size) @ stacked.T for batch in batches]
    *totals, counts = np.split(np.concatenate(sums), 3, axis=1)
    means = [mean_and_sem(values)[0] for values in (x, y)]
    return [
        mean + widen * (total - mean * counts) / np.maximum(counts, 1)
        for mean, total in zip(means, totals, strict=True)
    ]


def _band(x: np.ndarray, y: np.ndarray, fit: _Fits, within: float) -> np.ndarray:
    """Where the curve falls by `within`: on the fit, or beyond it on lines between the means."""
    place, height = (values.item() for values in fit.top())
    before, after = x < fit.low, x > fit.high
    y = np.concatenate([y[before], polynomial.polyval(STEPS, fit.coefficients)[0], y[after]])
    x = np.concatenate([x[before], fit.places(STEPS), x[after]])
    floor, ends = height - within * abs(height), []
    for outwards in np.flatnonzero(x < place)[::-1], np.flatnonzero(x > place):
        xs, ys = np.r_[place, x[outwards]], np.r_[height, y[outwards]]
        i = int(np.argmax(ys < floor))
        ends.append(np.interp(floor, ys[[i, i - 1]], xs[[i, i - 1]]) if i else xs[-1])
    return np.array(ends)
