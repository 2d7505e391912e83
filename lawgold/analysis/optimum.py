"""The error rate at which a learner learned best."""

from dataclasses import asdict, dataclass, field
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from lawgold._support.errors import InputError, nearest
from lawgold.results import cells
from lawgold.results.cells import mean_and_sem, t_quantile

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

FEWEST_REPLICATES = 5
SAMPLES = 1000
FEWEST_FOR_CUBIC = 5  # points; fewer get a parabola
# A fall in the error rate is a fold if it exceeds this share of its range, and this many SEM.
FOLD_SHARE, FOLD_ERRORS = 0.05, 3


@dataclass(frozen=True)
class Optimum:
    """The peak of precision over the achieved error rate. Unless `status` is ok, it has no numbers.

    `band` holds the error rates whose precision is close to the best, cut off at the grid's ends.
    `missing` counts the learners without a precision, which are left out of the means.
    """

    status: Literal["ok", "edge", "too few replicates", "too few points"]
    message: str
    error_rate: float | None = None
    interval: tuple[float, float] | None = None
    band: tuple[float, float] | None = None
    precision: float | None = None
    missing: int = 0
    at: dict[str, Any] = field(default_factory=dict)  # the values on any further axes

    def __str__(self) -> str:
        place = ", ".join(f"{name}={cells.label(value)}" for name, value in self.at.items())
        return f"{place}: {self.message}" if place else self.message

    def to_frame(self) -> "pd.DataFrame":
        return Optima([self]).to_frame()


class Optima(list[Optimum]):
    """One optimum for each combination of the further axes."""

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = []
        for row in map(asdict, self):
            for name in "interval", "band":
                row[f"{name}_low"], row[f"{name}_high"] = row.pop(name) or (None, None)
            rows.append({**row.pop("at"), **row})
        return pd.DataFrame(rows)


def optimum(
    result: "xr.Dataset",
    over: str | None = None,
    *,
    of: str = "precision",
    within: float = 0.02,
    confidence: float = 0.95,
) -> Optimum | Optima:
    """The best achieved error rate of a scan or a prediction; a list of them if it has more axes.

    `over` is the axis that changes the error rate: by default the target, or else the only one.
    `of` names the variable to maximise. A polynomial is fitted to the cells' means around the best
    one, and the interval comes from doing so again on resampled whole replicates.
    """
    dims = cells.axes_of(result)
    over = over or cells.target_axis(result) or (dims[0] if len(dims) == 1 else None)
    if over is None:
        hint = f"Name one with over=: {', '.join(dims)}." if dims else "Use lg.scan."
        raise InputError(f"an optimum needs one axis that changes the error rate. {hint}")
    if over not in dims and (over := over.rpartition(".")[2]) not in dims:
        raise InputError(f"{over} is not an axis of this scan. {nearest(over, dims)}")
    cells.check_variable(result, of)
    if of == "threshold":
        raise InputError("the optimum is a maximum, but a lower threshold is better.")
    for name, value in ("within", within), ("confidence", confidence):
        if not 0 < value < 1:
            raise InputError(f"{name} is {value:g}, but it is a proportion between 0 and 1.")
    others = [dim for dim in dims if dim != over]
    x, y = (
        cells.by_replicate(a, *others, over) for a in (cells.achieved(result, over), result[of])
    )
    kind = result.attrs.get("kind")
    exact = kind == "prediction" or (kind != "scan" and "replicate" not in result.dims)
    labels = {dim: result[dim].values.tolist() for dim in others}
    found, targets = Optima(), cells.targets_along(result, over)
    for place in np.ndindex(x.shape[:-2]):
        lowest = None if targets is None else _fold(targets, x[place])
        kept = slice(None) if targets is None or lowest is None else targets >= lowest
        answer = _optimum(x[place][kept], y[place][kept], exact, within, confidence)
        if lowest is not None:
            answer["message"] += (
                f" Targets below {lowest:g} are left out, because they gave fewer errors, not more."
            )
        if missing := int(np.count_nonzero(~np.isfinite(y[place]))):
            lack = "are not predicted" if kind == "prediction" else f"have no {of}"
            answer["message"] += f" {missing:,} of {y[place].size:,} {lack} and are left out."
        at = {dim: labels[dim][i] for dim, i in zip(others, place, strict=True)}
        found.append(Optimum(**answer, missing=missing, at=at))
    return found if others else found[0]


def _fold(targets: np.ndarray, x: np.ndarray) -> float | None:
    """The target below which the error rates, as (cell, replicate), clearly fall again, if any.

    A network that runs out of hard images memorises them, and so errs less at a lower target.
    Ordered by error rate, such cells would lie among those of a quite different training.
    """
    rates = mean_and_sem(x)[0]
    if not (known := np.isfinite(rates)).any():
        return None
    top = int(np.nanargmax(rates))
    fall, noise = mean_and_sem(x[top] - x)
    clear = fall > np.fmax(FOLD_SHARE * np.ptp(rates[known]), FOLD_ERRORS * noise)
    return float(targets[top]) if clear[targets < targets[top]].any() else None


def _optimum(
    x: np.ndarray, y: np.ndarray, exact: bool, within: float, confidence: float
) -> dict[str, Any]:
    """The fields of an `Optimum`, from error rates and precisions as (cell, replicate)."""
    known = np.isfinite(x) & np.isfinite(y)
    x, y = (np.where(known, values, np.nan)[known.any(1)] for values in (x, y))
    order = np.argsort(mean_and_sem(x)[0], kind="stable")
    x, y, replicates = x[order], y[order], int(known.any(0).sum())
    rates, means = mean_and_sem(x)[0], mean_and_sem(y)[0]
    if np.unique(rates).size < 3:
        return {
            "status": "too few points",
            "message": "No optimum: a peak needs at least 3 different error rates.",
        }
    too_few = {
        "status": "too few replicates",
        "message": f"No optimum: {replicates:,} replicate{'s are' if replicates > 1 else ' is'} "
        "too few to tell a peak from noise.",
    }
    best = int(means.argmax())
    # Replicates are paired across cells, so differences from the best are what is uncertain.
    lead, noise = mean_and_sem(y[best] - y)
    drop = min(0.1 * abs(means[best]), 0.3 * np.ptp(means))
    drop = max(drop, 4 * np.median(np.nan_to_num(noise)))
    peak = _fit(rates[None], means[None], drop)
    if not exact and replicates < FEWEST_REPLICATES:
        return too_few
    if rates[best] in (rates[0], rates[-1]) or not rates[0] < peak.rate[0] < rates[-1]:
        low = peak.rate[0] - rates[0] < rates[-1] - peak.rate[0]
        side, rate = ("lowest", rates[0]) if low else ("highest", rates[-1])
        return {
            "status": "edge",
            "message": f"No optimum inside the grid: the best lies at its edge, the {side} error "
            f"rate achieved ({rate:.3f}).",
        }
    rate, interval = float(peak.rate[0]), None
    message = f"The best error rate is {rate:.3f}"
    if not exact:
        # Any inner cell might have come out best by chance, so the test allows for all of them.
        needed = t_quantile(1 - (1 - confidence) / (len(rates) - 2), replicates - 1)
        if not (lead > needed * noise)[[0, -1]].all():
            return too_few
        interval = _interval(x, y, drop, rate, confidence)
        message += f" ({100 * confidence:g} % interval {interval[0]:.3f} to {interval[1]:.3f})"
    band = _band(rates, means, peak, within)
    message += f"; {band[0]:.3f} to {band[1]:.3f} is within {100 * within:g} % of the best"
    message += ", as far as the grid goes." if {rates[0], rates[-1]} & set(band) else "."
    numbers = {"error_rate": rate, "interval": interval, "band": band}
    return {"status": "ok", "message": message, **numbers, "precision": float(peak.height[0])}


class _Peaks(NamedTuple):
    """A local fit for each row, in the root of the error rate, scaled to ±1 at `low` and `high`.

    Learning falls off faster towards few errors than towards many. The root evens that out; without
    it, a parabola misses the peak of the 85 % rule by 0.012 on a grid of step 0.05.
    """

    rate: np.ndarray
    height: np.ndarray
    low: np.ndarray
    high: np.ndarray
    coefficients: np.ndarray


def _fit(x: np.ndarray, y: np.ndarray, drop: float) -> _Peaks:
    """Fit the cells around each row's best, out to where the curve has fallen by `drop`."""
    index, best = np.arange(x.shape[1]), y.argmax(1)[:, None]
    fallen = y < y.max(1, keepdims=True) - drop
    first = np.where(fallen & (index < best), index, -1).max(1, keepdims=True) + 1
    last = np.where(fallen & (index > best), index, index.size).min(1, keepdims=True) - 1
    middle = best.clip(1, index.size - 2)
    used = (np.minimum(first, middle - 1) <= index) & (index <= np.maximum(last, middle + 1))
    low, high = np.where(used, x, np.inf).min(1), np.where(used, x, -np.inf).max(1)
    centre, half = (high**0.5 + low**0.5) / 2, np.maximum((high**0.5 - low**0.5) / 2, 1e-12)
    u = (x**0.5 - centre[:, None]) / half[:, None]
    cubic = used.sum(1, keepdims=True) >= FEWEST_FOR_CUBIC
    design = np.stack([used, used * u, used * u * u, used * u * u * u * cubic], 1)
    normal = design @ design.transpose(0, 2, 1) + 1e-12 * np.eye(4)
    a, b, c, d = coefficients = np.linalg.solve(normal, design @ y[..., None])[..., 0].T
    with np.errstate(invalid="ignore", divide="ignore"):
        turn = np.nan_to_num(b / (np.sqrt(c * c - 3 * b * d) - c), nan=1).clip(-1, 1)
    tried = np.stack([-np.ones_like(turn), np.ones_like(turn), turn])
    heights = a + tried * (b + tried * (c + tried * d))
    rate = np.choose(heights.argmax(0), [low, high, (centre + half * turn) ** 2])
    return _Peaks(rate, heights.max(0), low, high, coefficients.T)


def _interval(
    x: np.ndarray, y: np.ndarray, drop: float, rate: float, confidence: float
) -> tuple[float, float]:
    known = np.isfinite(y)
    x, y, known = (values[:, known.any(0)] for values in (x, y, known))
    count, tail = y.shape[1], (1 - confidence) / 2
    # Resampling few replicates understates their spread, as a normal interval does beside a t.
    widen = t_quantile(1 - tail, count - 1) / NormalDist().inv_cdf(1 - tail)
    widen *= np.sqrt(count / (count - 1))
    rng, stacked = np.random.default_rng(0), np.nan_to_num(np.concatenate([x, y, known])).T
    blocks = np.array_split(np.arange(SAMPLES), 1 + SAMPLES * count // 10**7)
    sums = [rng.multinomial(count, np.full(count, 1 / count), b.size) @ stacked for b in blocks]
    *totals, counts = np.split(np.concatenate(sums), 3, axis=1)
    means = [mean_and_sem(values)[0] for values in (x, y)]
    xs, ys = (
        mean + widen * (total - mean * counts) / np.maximum(counts, 1)
        for mean, total in zip(means, totals, strict=True)
    )
    low, high = np.quantile(_fit(xs.clip(0), ys, drop).rate, [tail, 1 - tail])
    return float(min(low, rate)), float(max(high, rate))


def _band(x: np.ndarray, y: np.ndarray, peak: _Peaks, within: float) -> tuple[float, float]:
    """Where the curve falls by `within`: on the fit, or beyond it on lines between the means."""
    rate, height, low, high, coefficients = (values[0] for values in peak)
    inner = np.linspace(low**0.5, high**0.5, 401) ** 2
    inner[[0, -1]] = low, high
    fitted = np.polyval(coefficients[::-1], np.linspace(-1, 1, 401))
    y = np.concatenate([y[x < low], fitted, y[x > high]])
    x = np.concatenate([x[x < low], inner, x[x > high]])
    floor, ends = height - within * abs(height), []
    for outwards in np.flatnonzero(x < rate)[::-1], np.flatnonzero(x > rate):
        xs, ys = np.r_[rate, x[outwards]], np.r_[height, y[outwards]]
        i = int(np.argmax(ys < floor))
        ends.append(np.interp(floor, ys[[i, i - 1]], xs[[i, i - 1]]) if i else xs[-1])
    return float(ends[0]), float(ends[1])
