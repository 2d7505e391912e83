"""One observer's fitted curve, with its intervals, its goodness of fit and its status."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold._support.text import counted, printable
from lawgold.observers.psychometrics.curves import Curve
from lawgold.observers.psychometrics.options import Options, checked_accuracy
from lawgold.observers.psychometrics.pooling import Counts
from lawgold.tables.levels import Units

MESSAGES = {
    Status.ALL_CORRECT: "Every trial above level 0 was correct, so there is no finite slope or "
    "threshold. Add harder levels.",
    Status.ALL_WRONG: "Every trial above level 0 was wrong, so there is no finite slope or "
    "threshold. Is the coding reversed?",
    Status.AT_CHANCE: "Performance does not rise reliably above chance, so there is no threshold. "
    "Add trials or easier levels, or check the coding.",
    Status.FLAT: "The responses do not rise with the level, so no curve describes them.",
    Status.FALLING: "Accuracy falls as the level rises. Is a higher level harder, is the coding "
    "reversed, or did the observer learn as the levels fell?",
    Status.STEP: "A step fits as well as any curve, so there is no finite slope. Add trials or "
    "levels where performance changes.",
    Status.SINGLE_LEVEL: "There are too few different levels to trace this curve.",
    Status.NOT_CONVERGED: "The search did not find the maximum of the likelihood.",
    Status.THRESHOLD_OUT_OF_RANGE: "The curve reaches this accuracy at no possible level.",
}
FALLING_CHOICES = (
    "The choice +1 goes with negative levels, or low ones. If it stands for left, say so with "
    "`left_code` and `right_code`."
)
MOST_IN_FULL = 4  # more fits than this are shown as a table


class Reading(NamedTuple):
    """How the whole table was read."""

    columns: dict[str, str]  # the heading used for each role
    skipped: dict[str, int]  # the number of rows, for each reason
    report: str


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """What `fit` found. Each of `parameters` is an attribute too, and NaN without an estimate.

    `threshold`, `scale` and `pse` are in the user's `units`. `function`, `counts` and `slope` are
    on the linear scale, where a percentage is a proportion, as the model's are.

    Attributes:
        status: Whether there is an estimate. `message` says why not.
        intervals: The two ends for each estimate, by its name.
        deviance: That of the curve from the observed proportions.
        p_value: The share of bootstrap samples that fit at least as badly.
        samples: The number of bootstrap samples.
        failed_samples: Those without an estimate. They are never dropped: a step counts as an
            infinite slope, and a sample that could lie anywhere counts against both ends.
        group: Its label in each column of `by`.
        block: Its trials, counted from 1.
    """

    status: Status
    function: Curve
    options: Options
    counts: Counts
    units: Units
    reading: Reading
    linear_threshold: float = math.nan
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    deviance: float = math.nan
    p_value: float = math.nan  # the share of bootstrap samples with at least this deviance
    samples: int = 0
    failed_samples: int = 0
    doubts: tuple[str, ...] = ()
    group: dict[str, str] = field(default_factory=dict)
    block: range | None = None  # its trials, counted from 1

    @property
    def curve(self) -> str:
        """`logistic`, `weibull` or `choice`."""
        return self.function.kind

    @property
    def threshold(self) -> float:
        """The level at the accuracy asked for. For choices it is the distance from `pse`."""
        return self.stated("threshold", self.linear_threshold)

    @property
    def parameters(self) -> dict[str, float]:
        """The curve's parameters, by name."""
        values = self.function.parameters()
        return {name: self.stated(name, float(values[name])) for name in values}

    @property
    def estimates(self) -> dict[str, float]:
        """The parameters and the threshold, by name."""
        return self.parameters | {"threshold": self.threshold}

    def __getattr__(self, name: str) -> float:
        if "function" in vars(self) and name in self.parameters:
            return self.parameters[name]
        raise AttributeError(f"this fit has no {name}")

    def stated(self, name: str, value: float) -> float:
        """Convert an estimate from the linear scale.

        Args:
            name: Which estimate it is.
            value: Its value on that scale.

        Returns:
            Its value in the user's units.
        """
        if name in ("threshold", "scale", "pse"):
            return float(self.units.stated(value))
        if name == "shape" and self.units.name == "plain" and self.units.e_fold:
            return value / self.units.e_fold  # a scale without a zero has no base of its own
        return value

    @property
    def trials(self) -> int:
        """The number of trials fitted."""
        return int(self.counts.total.sum())

    @property
    def columns(self) -> dict[str, str]:
        """The heading used for each role."""
        return self.reading.columns

    @property
    def skipped(self) -> int:
        """The number of rows skipped, in the whole table."""
        return sum(self.reading.skipped.values())

    @property
    def message(self) -> str:
        """What the status means, and any reason to doubt the curve."""
        meaning = MESSAGES.get(self.status, "")
        if self.status == Status.FALLING and self.curve == "choice":
            meaning = FALLING_CHOICES
        return " ".join([meaning, *self.doubts]).strip()

    @property
    def label(self) -> str:
        """Its group and block, in words."""
        parts = [f"{heading} {label}" for heading, label in self.group.items()]
        if self.block:
            parts.append(f"trials {self.block[0]}–{self.block[-1]}")
        return printable(", ".join(parts))

    def is_extrapolated(self) -> bool:
        """Compare the threshold with the levels tested.

        Returns:
            Whether it lies beyond them.
        """
        level, threshold = self.counts.level, self.linear_threshold
        if self.curve == "choice":
            return bool(threshold > np.abs(level - self.function.parameters()["pse"]).max())
        return bool(threshold > level[-1] or threshold < level[0])

    def p(self, level: ArrayLike) -> np.ndarray:
        """The fitted curve.

        Args:
            level: Levels, in the user's units.

        Returns:
            The probability of a correct trial, or of the choice +1, at each.
        """
        return self.function.p(self.units.linear(level))

    def threshold_at(self, accuracy: float) -> float:
        """The threshold at any accuracy.

        Args:
            accuracy: A proportion correct, between chance and the ceiling.

        Returns:
            The level that gives it. For choices it is the distance from `pse`.
        """
        accuracy = checked_accuracy(accuracy, float(self.function.lapse), self.function.chance)
        if math.isnan(self.linear_threshold) and self.status != Status.THRESHOLD_OUT_OF_RANGE:
            raise InputError(f"this fit has no threshold. {self.message}")
        return self.stated("threshold", float(self.function.threshold(accuracy)))

    def to_dict(self) -> dict[str, object]:
        """The fit as `lawgold fit --json` prints it.

        Returns:
            Plain values. None stands for no estimate, and for an interval's open end.
        """

        def finite(value: float) -> float | None:
            return value if math.isfinite(value) else None

        return {
            **({"group": self.group} if self.group else {}),
            **({"first_trial": self.block[0], "last_trial": self.block[-1]} if self.block else {}),
            "curve": self.curve,
            "status": self.status.label,
            "message": self.message,
            "trials": self.trials,
            **{name: finite(value) for name, value in self.estimates.items()},
            "units": self.units.name,
            "accuracy": self.options.accuracy,
            "choices": self.options.choices,
            "intervals": {name: [*map(finite, ends)] for name, ends in self.intervals.items()},
            "confidence": self.options.confidence,
            "deviance": finite(self.deviance),
            "p_value": finite(self.p_value),
            "samples": self.samples,
            "failed_samples": self.failed_samples,
            "seed": self.options.seed,
            "columns": self.columns,
            "skipped": self.skipped,
            "skipped_rows": self.reading.skipped,
        }

    def to_frame(self) -> pd.DataFrame:
        """The fit as a table.

        Returns:
            One row. An interval's ends are the columns NAME_low and NAME_high.
        """
        return Fits([self]).to_frame()

    def __repr__(self) -> str:
        return repr(Fits([self]))

    def describe(self) -> str:
        """The fit in words.

        Returns:
            The estimates, line by line.
        """
        title = f"{self.curve} fit of {counted(self.trials, 'trial')}: {self.status.label}"
        lines = [f"{self.label}: {title}" if self.label else title]
        for name, value in self.estimates.items():
            if not math.isnan(value):
                lines.append(f"  {name:<10} {value:<10.5g} {self._remarks(name)}".rstrip())
        if self.curve != "choice":
            chance, choices = self.options.chance, self.options.choices
            lines.append(f"  {'chance':<10} {chance:<10.4g} fixed by `choices`, which is {choices}")
        if self.samples:
            lines.append(
                f"  {'deviance':<10} {self.deviance:<10.4g} p = {self.p_value:.3g}, from "
                f"{self.samples:,} bootstrap samples, of which {self.failed_samples} failed"
            )
        if self.message:
            lines.append(f"  {self.message}")
        return "\n".join(lines)

    def _remarks(self, name: str) -> str:
        remarks = []
        if name in self.intervals:
            low, high = self.intervals[name]
            remarks.append(f"{100 * self.options.confidence:g} % interval {low:.4g} to {high:.4g}")
        if name == "lapse" and self.options.lapse != "free":
            remarks.append("fixed")
        if name == "threshold":
            remarks.append(f"at {100 * self.options.accuracy:.3g} % correct")
        if self.units.name != "plain" and name in ("threshold", "scale", "pse"):
            remarks.append(f"in {self.units.name}")
        if self.units.name != "plain" and name == "slope":
            remarks.append("on the linear scale" if self.units.e_fold else "per 100 %")
        return ", ".join(remarks)


class Fits(list[Fit]):
    """The fits of several groups or blocks."""

    def to_frame(self) -> pd.DataFrame:
        """One row for each fit. An interval's ends are the columns NAME_low and NAME_high."""
        rows = []
        for fit in self:
            row = {k: v for k, v in fit.to_dict().items() if not isinstance(v, dict)}
            for name, value in fit.estimates.items():
                low, high = fit.intervals.get(name, (math.nan, math.nan))
                row |= {name: value, f"{name}_low": low, f"{name}_high": high}
            group = {f"by_{k}" if k in row else k: v for k, v in fit.group.items()}
            rows.append(group | row | {"deviance": fit.deviance, "p_value": fit.p_value})
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        parts = [self[0].reading.report] if self and self[0].reading.report else []
        parts += [fit.describe() for fit in self] if len(self) <= MOST_IN_FULL else self._table()
        return printable("\n\n".join(parts))

    def _table(self) -> list[str]:
        """A line for each fit, and then every message, after the fits that it concerns."""
        first = self[0]
        estimates = [name for name in first.estimates if name != "lapse"]
        if first.options.lapse == "free":
            estimates.insert(-1, "lapse")
        checks = ["threshold_low", "threshold_high", "deviance", "p_value", "failed_samples"]
        frame = self.to_frame()[["trials", *estimates, *checks, "status"]]
        frame.index = pd.Index([fit.label for fit in self])
        concerned = defaultdict(list)
        for fit in self:
            if fit.message:
                concerned[fit.message].append(fit.label)
        table = frame.to_string(float_format="{:.4g}".format, na_rep="-")
        if first.units.name != "plain":
            table += f"\nThresholds are in {first.units.name}."
        return [table, *(f"{'; '.join(fits)}: {message}" for message, fits in concerned.items())]
