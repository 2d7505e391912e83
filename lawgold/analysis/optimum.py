"""Where along an axis of a scan a learner learned best."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from lawgold._support.checks import checked
from lawgold._support.errors import InputError, nearest
from lawgold._support.text import counted
from lawgold.analysis import peaks
from lawgold.analysis.peaks import Criteria, Failure, Interval, Peak, find_peak
from lawgold.results import cells
from lawgold.results.achieved import achieved
from lawgold.results.cells import by_replicate, label, mean_and_sem
from lawgold.results.order import in_order

# A fall in the error rate is a fold if it exceeds this share of its range, and this many SEM.
FOLD_SHARE, FOLD_ERRORS = 0.05, 3

Label = float | str


@dataclass(frozen=True, repr=False)
class Optimum:
    """The peak of precision along an axis. Unless `status` is ok, it has no estimates.

    Attributes:
        error_rate: The error rate achieved at the peak, if the axis changes it steadily.
        interval: Its interval, which allows for the replicates and for the grid.
        band: The error rates whose precision is close to the best, cut off at the grid's ends.
        precision: The height of the peak.
        value: The axis's own value at the peak. `value_interval` and `value_band` go with it.
        rivals: On an axis of words, the other values that cannot be told from the best.
        best_cell: The value tried that has the highest mean, whatever the status.
        missing: How many learners have no precision, and are left out of the means.
        at: The values on any further axes, and the condition.
    """

    status: Literal["ok"] | Failure
    message: str
    error_rate: float | None = None
    interval: Interval | None = None
    band: Interval | None = None
    precision: float | None = None
    value: Label | None = None
    value_interval: Interval | None = None
    value_band: Interval | None = None
    rivals: tuple[Label, ...] = ()
    best_cell: Label | None = None
    missing: int = 0
    at: dict[Hashable, Label] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"{cells.named(self.at)}: {self.message}" if self.at else self.message

    def to_frame(self) -> pd.DataFrame:
        return Optima([self]).to_frame()


class Optima(list[Optimum]):
    """One optimum for each combination of the further axes."""

    def __repr__(self) -> str:
        return "\n".join(map(str, self))

    def to_frame(self) -> pd.DataFrame:
        rows = []
        for row in map(asdict, self):
            for name in "interval", "band", "value_interval", "value_band":
                row[f"{name}_low"], row[f"{name}_high"] = row.pop(name) or (np.nan, np.nan)
            rows.append({**row.pop("at"), **row})
        return pd.DataFrame(rows).astype({"error_rate": float, "precision": float})


def optimum(
    result: xr.Dataset,
    over: str | None = None,
    *,
    of: str = "precision",
    within: float = 0.02,
    confidence: float = 0.95,
) -> Optimum | Optima:
    """The best value of an axis, and the error rate that was achieved there.

    That rate is over the phases and conditions that the axis changes. A condition that it changes
    goes by its own trials.

    The peak is that of a polynomial, fitted to the means around the best cell: in the square root
    of the error rate, and in the logarithm of a log-spaced axis. The fit takes the cells within 10
    % of the best: fewer on a flat curve, more on a noisy one, and always the best cell's
    neighbours. It is a cubic from 5 cells up, and otherwise a parabola. On an axis of words, paired
    t tests find the best cell's rivals.

    The interval adds two errors in quadrature. One is from 1,000 resamples of whole replicates,
    widened as Student's t is. The other is the grid's: twice the furthest that the peak moves when
    the fit takes one more cell and one more power on either side, or with 3 or 4 cells half the
    widest step. A prediction has only the second. A peak that is only two or three steps wide can
    make it too small.

    If the lowest targets gave fewer errors than a higher one, by over 5 % of the range of error
    rates and 3 standard errors, the curve has folded back. The targets below the one with the most
    errors are then left out, and the statement says so. If a selection has left out the trials that
    the axis changes, the optimum is of the axis's own values.

    Without an estimate, `status` is `edge` (the best cell lies at an end of the grid), `too few
    replicates` (under 5, or the best cell is not reliably above both ends) or `too few points`
    (under 3 cells differ, or 2 on an axis of words).

    Args:
        result: A scan or a prediction.
        over: The axis: by default the target accuracy, or else the only one.
        of: The variable to maximise.
        within: The loss that the bands allow, as a share of the best.
        confidence: That of the intervals.

    Returns:
        An `Optimum`; or with further axes or conditions, a list with one for each.
    """
    result = in_order(result)
    over = _axis(result, over)
    cells.check_variable(result, of)
    if of == "threshold":
        raise InputError("the optimum is a maximum, but a lower threshold is better.")
    if of == "precision" and over in cells.mixed_axes(result):
        raise InputError(f"precision means something else for each {over}, so none is the best.")
    criteria = Criteria(
        exact=cells.is_prediction(result),
        within=checked("within", within, float, gt=0, lt=1),
        confidence=checked("confidence", confidence, float, gt=0, lt=1),
    )
    others = [str(dim) for dim in result[of].dims if dim not in (over, "replicate")]
    rates = by_replicate(achieved(result, over, of), *others, over)
    scores = by_replicate(result[of], *others, over)
    targets = cells.targets_along(result, over)
    found = Optima()
    for place in np.ndindex(scores.shape[:-2]):
        curve = _Curve(over, result[over].values, rates[place], scores[place], criteria)
        by_rate = targets and np.isfinite(curve.rates).any()
        best = curve.over_targets(targets[0]) if by_rate else curve.over_values()
        message = best.message
        if missing := int(np.count_nonzero(~np.isfinite(curve.scores))):
            lack = "are not predicted" if criteria.exact else f"have no {of}"
            message += f" {missing:,} of {curve.scores.size:,} {lack} and are left out."
        at: dict[Hashable, Label] = {
            dim: result[dim].values.tolist()[i] for dim, i in zip(others, place, strict=True)
        }
        found.append(replace(best, message=message, missing=missing, at=at))
    return found if others else found[0]


def _axis(result: xr.Dataset, over: str | None) -> str:
    dims = cells.axes_of(result)
    if not dims:
        raise InputError("an optimum needs a scanned axis. Use lg.scan.")
    if over is None:
        over = dims[0] if len(dims) == 1 else cells.target_axis(result)
    if over is None:
        raise InputError(f"an optimum is along one axis. Name it with over=: {', '.join(dims)}.")
    by_key = {result[dim].attrs.get("key"): dim for dim in dims}
    dim = by_key.get(over, over.rpartition(".")[2])
    if dim not in dims:
        raise InputError(f"{dim} is not an axis of this scan. {nearest(dim, dims)}")
    return dim


@dataclass(frozen=True)
class _Curve:
    """The cells along one axis. `rates` and `scores` are as (cell, replicate)."""

    name: str
    labels: np.ndarray
    rates: np.ndarray
    scores: np.ndarray
    criteria: Criteria

    def over_targets(self, targets: np.ndarray) -> Optimum:
        """A staircase can miss its target, so the error rate achieved decides."""
        if (lowest := fold(targets, self.rates)) is None:
            return self._over_error_rates()
        kept = targets >= lowest
        unfolded = replace(
            self, labels=self.labels[kept], rates=self.rates[kept], scores=self.scores[kept]
        )
        best = unfolded._over_error_rates()
        note = f"Targets below {lowest:g} are left out, because they gave fewer errors, not more."
        return replace(best, message=f"{best.message} {note}")

    def _over_error_rates(self) -> Optimum:
        rate = self._peak_of_rates()
        if not isinstance(rate, Peak):
            return self._none(rate, "error rate", mean_and_sem(self.rates)[0])
        message = f"The best error rate is {self._estimate(rate, '.3f')}; {self._band(rate, '.3f')}"
        value = self._peak_of_values() if self._numeric else None
        if isinstance(value, Peak):
            message += f" The best {self.name} is {self._estimate(value, '.3g')}."
        return self._found(message, rate.height, rate, value)

    def over_values(self) -> Optimum:
        if not self._numeric:
            return self._over_words()
        value = self._peak_of_values()
        if not isinstance(value, Peak):
            return self._none(value, self.name, self.labels)
        message = f"The best {self.name} is {self._estimate(value, '.3g')}; "
        message += self._band(value, ".3g")
        steps = np.diff(mean_and_sem(self.rates)[0][self.labels.argsort()])
        rate = self._peak_of_rates() if (steps > 0).all() or (steps < 0).all() else None
        if isinstance(rate, Peak):
            message += f" The error rate there is {self._estimate(rate, '.3f')}."
        return self._found(message, value.height, rate, value)

    def _over_words(self) -> Optimum:
        """Words have nothing between them, so the best is compared with each of the others."""
        means = mean_and_sem(self.scores)[0]
        if (tried := np.isfinite(means)).sum() < 2:
            return self._none("too few points", self.name, self.labels)
        exact, _, confidence = self.criteria
        if not exact and self._replicates < peaks.FEWEST_REPLICATES:
            return self._none("too few replicates", self.name, self.labels)
        best = int(np.nanargmax(means))
        if exact:
            worse = means < means[best]
        else:  # the best was chosen afterwards, so every ordered pair counts as a comparison
            pairs = tried.sum() * (tried.sum() - 1)
            worse = peaks.clearly_below(self.scores, best, pairs, confidence)
        worse[best] = True
        rivals = tuple(self.labels[tried & ~worse].tolist())
        message = f"The best {self.name} is {label(self._best_cell)}"
        if rivals:
            message += f", but it cannot be told from {', '.join(map(label, rivals))}"
        elif not exact:
            message += f", and with {100 * confidence:g} % confidence every other is worse"
        found = self._found(f"{message}.", float(means[best]), None, None)
        return replace(found, value=self._best_cell, rivals=rivals)

    @property
    def _numeric(self) -> bool:
        return self.labels.dtype.kind in "if"

    @property
    def _replicates(self) -> int:
        return int(np.isfinite(self.scores).any(0).sum())

    @property
    def _best_cell(self) -> Label | None:
        means = mean_and_sem(self.scores)[0]
        return self.labels.tolist()[np.nanargmax(means)] if np.isfinite(means).any() else None

    def _peak_of_rates(self) -> Peak | Failure:
        return find_peak(self.rates, self.scores, peaks.ROOT, self.criteria)

    def _peak_of_values(self) -> Peak | Failure:
        scale = peaks.LOGARITHMIC if cells.is_log_spaced(self.labels) else peaks.LINEAR
        values = np.broadcast_to(self.labels[:, None], self.scores.shape)
        return find_peak(values, self.scores, scale, self.criteria)

    def _estimate(self, peak: Peak, form: str) -> str:
        low, high = peak.interval
        exact, _, confidence = self.criteria
        kind = "the grid allows" if exact else f"{100 * confidence:g} % interval"
        return f"{peak.place:{form}} ({kind} {low:{form}} to {high:{form}})"

    def _band(self, peak: Peak, form: str) -> str:
        low, high = peak.band
        text = (
            f"{low:{form}} to {high:{form}} is within {100 * self.criteria.within:g} % of the best"
        )
        return f"{text}, as far as the grid goes." if peak.band_is_cut else f"{text}."

    def _found(
        self, message: str, height: float, rate: Peak | Failure | None, value: Peak | Failure | None
    ) -> Optimum:
        found = Optimum("ok", message, precision=height, best_cell=self._best_cell)
        if isinstance(rate, Peak):
            found = replace(found, error_rate=rate.place, interval=rate.interval, band=rate.band)
        if isinstance(value, Peak):
            found = replace(
                found, value=value.place, value_interval=value.interval, value_band=value.band
            )
        return found

    def _none(self, status: Failure, quantity: str, places: np.ndarray) -> Optimum:
        """Why there is no optimum over a quantity, whose value in each cell is in `places`."""
        if status == "too few points":
            message = f"No optimum: too few cells differ in their {quantity} to show a peak."
        elif status == "too few replicates":
            replicates = counted(self._replicates, "replicate")
            message = f"No optimum: {replicates} cannot tell a peak from noise here."
        else:
            means = mean_and_sem(self.scores)[0]
            best, tried = places[np.nanargmax(means)], places[np.isfinite(means)]
            side = "lowest" if np.mean(tried < best) < np.mean(tried > best) else "highest"
            message = (
                f"No optimum inside the grid: the best lies at its edge, the {side} {quantity}."
            )
        if self._best_cell is not None:
            message += f" The highest mean is at {self.name}={label(self._best_cell)}."
        return Optimum(status, message, best_cell=self._best_cell)


def fold(targets: np.ndarray, rates: np.ndarray) -> float | None:
    """The target below which the error rates, as (cell, replicate), clearly fall again, if any.

    A network that runs out of hard images memorises them, and so errs less at a lower target.
    Ordered by error rate, such cells would lie among those of a quite different training.
    """
    means = mean_and_sem(rates)[0]
    if not (known := np.isfinite(means)).any() or np.unique(targets).size < targets.size:
        return None
    top = int(np.nanargmax(means))
    fall, noise = mean_and_sem(rates[top] - rates)
    clear = fall > np.fmax(FOLD_SHARE * np.ptp(means[known]), FOLD_ERRORS * noise)
    return float(targets[top]) if clear[targets < targets[top]].any() else None
