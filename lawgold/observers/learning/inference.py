"""What `infer` found, and its forms: words, JSON, a table and a dataset."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from lawgold._support.status import Status
from lawgold._support.text import counted, printable
from lawgold.experiment import Experiment
from lawgold.observers.learning.comparison import Standing, verdict
from lawgold.observers.learning.options import Options
from lawgold.observers.learning.priors import REPORTED
from lawgold.observers.learning.simulation import BAND, Paths
from lawgold.observers.psychometrics.estimate import Reading

if TYPE_CHECKING:
    import xarray as xr

MOST_IN_FULL = 2  # more subjects than this are shown as a table


@dataclass(frozen=True, eq=False, repr=False)
class Inference:
    """What `infer` found. Each parameter is an attribute too, and NaN without an estimate.

    `experiment` is the MT learner as the observer is after the fitted trials, or None without a
    learning rate. `like_mt` says whether that learner explains the choices as well as any observer.

    Attributes:
        status: Whether there is a learning rate. `message` says why not.
        rule: Of the rules that were asked for, the one with the most evidence.
        estimates: Each parameter's estimate, by its name.
        intervals: The two ends for each.
        undetermined: The estimates that owe more to the prior than to the data.
        p_choice: On each trial, the probability of the choice made, given the earlier trials.
        group: Its label in each column of `by`.
    """

    group: dict[str, str]
    reading: Reading
    options: Options
    trials: np.ndarray
    fitted_trials: int
    status: Status = Status.OK
    message: str = ""
    rule: str = ""  # of those that were asked for, the one with the most evidence
    cohort: int = 0  # subjects behind the prior
    estimates: dict[str, float] = field(default_factory=dict)
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    undetermined: list[str] = field(default_factory=list)
    like_mt: bool | None = None
    experiment: Experiment | None = None
    standings: list[Standing] = field(default_factory=list)
    p_choice: np.ndarray = field(default_factory=lambda: np.zeros(0))
    states: dict[str, np.ndarray] = field(default_factory=dict)  # (estimate, low, high) by trial
    block: int = 0
    paths: Paths | None = None  # of the forecast
    simulate: Callable[[], Paths] | None = None

    def __getattr__(self, name: str) -> float:
        if name in REPORTED:
            return self.estimates.get(name, math.nan)
        raise AttributeError(f"this inference has no {name}")

    @property
    def label(self) -> str:
        """Its group, in words."""
        return ", ".join(self.group.values())

    @property
    def rules(self) -> pd.DataFrame:
        """The comparison of the rules, from the most evidence to the least."""
        return pd.DataFrame(self.standings, columns=Standing._fields).set_index("rule")

    @cached_property
    def simulated(self) -> Paths | None:
        """Simulations of the fitted model, from its first trial."""
        return self.simulate() if self.simulate else None

    @property
    def forecast_accuracy(self) -> np.ndarray:
        """The chance of being right on each trial; NaN on the fitted ones."""
        return np.r_[np.full(self.fitted_trials, np.nan), self.paths.accuracy if self.paths else []]

    @property
    def forecast(self) -> pd.DataFrame:
        """A row for each block: its trials, and the proportion correct with its 90 % band."""
        columns = ["first_trial", "last_trial", "accuracy", "low", "high"]
        if not self.paths:
            return pd.DataFrame(columns=columns)
        accuracy = self.paths.accuracy
        edges = np.r_[0 : accuracy.size : self.block, accuracy.size]
        means = np.add.reduceat(accuracy, edges[:-1]) / np.diff(edges)
        edges += self.fitted_trials
        values = edges[:-1] + 1, edges[1:], means, *self.paths.band()
        return pd.DataFrame(dict(zip(columns, values, strict=True)))

    @property
    def trials_to_criterion(self) -> float:
        """The median, counted from the last fitted trial; inf if that is beyond the forecast."""
        return self._reached(0.5)

    @property
    def criterion_band(self) -> tuple[float, float]:
        """The 90 % band of `trials_to_criterion`."""
        return self._reached((1 - BAND) / 2), self._reached((1 + BAND) / 2)

    @property
    def p_not_reached(self) -> float:
        """The chance that the criterion is not met within the forecast."""
        if not (self.paths and self.options.criterion):
            return math.nan
        return float(np.isinf(self.paths.reached).mean())

    def _reached(self, share: float) -> float:
        if not (self.paths and self.options.criterion):
            return math.nan
        return float(np.quantile(self.paths.reached, share, method="nearest"))

    def to_dict(self) -> dict[str, object]:
        """What `infer.json` holds.

        Returns:
            Plain values. None stands for no estimate, and for an interval's open end.
        """

        def finite(value: float) -> float | None:
            return float(value) if math.isfinite(value) else None

        intervals = dict(self.intervals)
        if self.paths and self.options.criterion:
            intervals["trials_to_criterion"] = self.criterion_band
        return {
            **({"group": self.group} if self.group else {}),
            "status": self.status.label,
            "message": self.message,
            "trials": self.trials.size,
            "fitted_trials": self.fitted_trials,
            "sessions": 1 + int(self.trials["new_session"].sum()),
            "cohort": self.cohort,
            "rule": self.rule or None,
            "like_mt": self.like_mt,
            **{name: self.estimates.get(name) for name in REPORTED},
            "intervals": {name: [*map(finite, ends)] for name, ends in intervals.items()},
            "confidence": self.options.confidence,
            "undetermined": self.undetermined,
            "rules": [standing._asdict() for standing in self.standings],
            "comparison": verdict(self.standings),
            "forecast": self.forecast.to_dict("records"),
            "criterion": self.options.criterion,
            "trials_to_criterion": finite(self.trials_to_criterion),
            "p_not_reached": finite(self.p_not_reached),
            "seed": self.options.seed,
            "columns": self.reading.columns,
            "skipped": sum(self.reading.skipped.values()),
            "skipped_rows": self.reading.skipped,
        }

    def to_frame(self) -> pd.DataFrame:
        """The estimates as a table.

        Returns:
            One row. An interval's ends are the columns NAME_low and NAME_high.
        """
        return Inferences([self]).to_frame()

    def to_dataset(self) -> "xr.Dataset":
        """What `result.nc` holds.

        Returns:
            The estimates, and along `trial` the data, the fitted states and the forecast.
        """
        from lawgold.observers.learning.dataset import dataset_of

        return dataset_of(self)

    def __repr__(self) -> str:
        return repr(Inferences([self]))

    def describe(self) -> str:
        """What was found, in words.

        Returns:
            Everything but how the table was read.
        """
        title = counted(self.fitted_trials, "trial")
        if self.fitted_trials < self.trials.size:
            title = f"the first {title} of {self.trials.size:,}"
        title = f"{title}, with a cohort of {self.cohort}" if self.cohort else title
        title = f"rule {self.rule} fitted to {title}" if self.rule else title
        lines = [": ".join(filter(None, [self.label, title, self.status.label]))]
        lines += [f"  {self.message}"] if self.message else []
        for name, value in self.estimates.items():
            low, high = self.intervals[name]
            interval = f"{100 * self.options.confidence:g} % interval {low:.3g} to {high:.3g}"
            remark = ", not determined" if name in self.undetermined else ""
            lines.append(f"  {name:<18} {value:<10.3g} {interval}{remark}")
        if self.experiment:
            noise = self.experiment.learner.decision_noise  # type: ignore[attr-defined]
            line = f"  learning_rate supposes a decision_noise of {noise:g}."
            if "decision_noise" in self.undetermined:
                line += " These data determine only the ratio of the two."
            lines.append(line)
        return "\n".join([*lines, *self._comparison(), *self._outlook()])

    def _comparison(self) -> list[str]:
        if len(self.standings) < 2:
            return []
        width = max(len(one.rule) for one in self.standings)
        lines = ["", f"  {'rule':<{width}}  {'log evidence':<16} held-out loss, nats a trial"]
        for k, one in enumerate(self.standings):
            evidence, loss = f"{one.evidence:6.1f}", f"{one.held_out:.4f}"
            if k:  # the errors are of the differences from the best
                evidence += f" ± {one.evidence_error:.1f}"
                loss += f" ± {one.held_out_error:.4f}"
            lines.append(f"  {one.rule:<{width}}  {evidence:<16} {loss}")
        return [*lines, f"  {verdict(self.standings)}"]

    def _outlook(self) -> list[str]:
        if not self.paths:
            return []
        lines, band = [""], f"{100 * BAND:g} % band"
        blocks = list(self.forecast.itertuples(index=False))
        whole = [one for one in blocks if one[1] - one[0] + 1 == self.block] or blocks
        for first, last, accuracy, low, high in dict.fromkeys([whole[0], whole[-1]]):
            lines.append(
                f"  Forecast for trials {first:,} to {last:,}: {accuracy:.3f} correct, "
                f"{band} {low:.3f} to {high:.3f}"
            )
        if self.options.criterion:
            horizon = self.paths.accuracy.size
            middle, low, high = (
                f"{trials:,.0f}" if math.isfinite(trials) else f"over {horizon:,}"
                for trials in (self.trials_to_criterion, *self.criterion_band)
            )
            lines.append(
                f"  Further trials to {self.options.criterion:g} correct: {middle}, {band} {low} "
                f"to {high}. The chance of not reaching it in {horizon:,} is "
                f"{self.p_not_reached:.2f}."
            )
        return lines


class Inferences(list[Inference]):
    """What was found of several subjects."""

    def to_frame(self) -> pd.DataFrame:
        """One row for each. An interval's ends are the columns NAME_low and NAME_high."""
        rows = []
        for one in self:
            row = {k: v for k, v in one.to_dict().items() if not isinstance(v, dict | list)}
            row["undetermined"] = " ".join(one.undetermined)
            intervals = one.intervals | {"trials_to_criterion": one.criterion_band}
            for name in (*REPORTED, "trials_to_criterion"):
                low, high = intervals.get(name, (math.nan, math.nan))
                del row[name]
                row |= {name: getattr(one, name), f"{name}_low": low, f"{name}_high": high}
            row["p_not_reached"] = one.p_not_reached
            rows.append({f"by_{k}" if k in row else k: v for k, v in one.group.items()} | row)
        return pd.DataFrame(rows)

    def to_dataset(self) -> "xr.Dataset":
        """That of each, along `subject`. Those with fewer trials end in NaN."""
        from lawgold.observers.learning.dataset import joined

        return joined(self)

    def __repr__(self) -> str:
        parts = [self[0].reading.report] if self else []
        parts += [one.describe() for one in self] if len(self) <= MOST_IN_FULL else self._table()
        return printable("\n\n".join(parts))

    def _table(self) -> list[str]:
        """A line for each subject, and then what needs saying, after those whom it concerns."""
        columns = [
            "fitted_trials",
            "rule",
            "learning_rate",
            "learning_rate_low",
            "learning_rate_high",
        ]
        columns += ["like_mt"]
        frame = self.to_frame().set_axis([one.label for one in self])
        if any(one.paths for one in self):
            frame["forecast"] = [one.forecast_accuracy[-1] for one in self]
            columns += ["forecast"]
        if self[0].options.criterion:
            columns += ["trials_to_criterion", "p_not_reached"]
        frame = frame[[*columns, "status"]].rename(
            columns=lambda name: name.removeprefix("learning_rate_")
        )
        table = frame.fillna(np.nan).to_string(float_format="{:.4g}".format, na_rep="-")
        concerned = defaultdict(list)
        for one in self:
            for text in filter(None, [one.message, verdict(one.standings)]):
                concerned[text].append(one.label)
        return [table, "\n".join(f"{'; '.join(who)}: {text}" for text, who in concerned.items())]
