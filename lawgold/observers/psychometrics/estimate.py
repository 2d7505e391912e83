"""One observer's fitted curve, with its intervals, its goodness of fit and its status."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold.observers.psychometrics.curves import Curve
from lawgold.observers.psychometrics.options import Options, check_accuracy
from lawgold.observers.psychometrics.pooling import Counts

MESSAGES = {
    Status.ALL_CORRECT: "Every trial above level 0 was correct, so there is no finite slope or "
    "threshold. Add harder levels.",
    Status.ALL_WRONG: "Every trial above level 0 was wrong, so there is no finite slope or "
    "threshold. Is the coding reversed?",
    Status.AT_CHANCE: "Performance does not rise reliably above chance, so there is no threshold. "
    "Add trials or easier levels, or check the coding.",
    Status.FLAT: "The responses do not rise with the level, so no curve describes them.",
    Status.STEP: "A step fits as well as any curve, so there is no finite slope. Add trials or "
    "levels where performance changes.",
    Status.SINGLE_LEVEL: "There are too few different levels to trace this curve.",
    Status.NOT_CONVERGED: "The search did not find the maximum of the likelihood.",
    Status.THRESHOLD_OUT_OF_RANGE: "The curve reaches this accuracy at no possible level.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """What `fit` found. Each of `parameters` is an attribute too, and NaN without an estimate."""

    status: Status
    function: Curve
    options: Options
    counts: Counts
    threshold: float = math.nan
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    deviance: float = math.nan
    p_value: float = math.nan  # the share of bootstrap samples with at least this deviance
    samples: int = 0
    failed_samples: int = 0
    columns: dict[str, str] = field(default_factory=dict)  # the heading used for each role
    skipped: int = 0  # rows of the whole table
    group: dict[str, str] = field(default_factory=dict)
    block: range | None = None  # its trials, counted from 1

    @property
    def curve(self) -> str:
        return self.function.kind

    @property
    def parameters(self) -> dict[str, float]:
        return {name: float(value) for name, value in self.function.parameters().items()}

    def __getattr__(self, name: str) -> float:
        if "function" in vars(self) and name in self.parameters:
            return self.parameters[name]
        raise AttributeError(f"this fit has no {name}")

    @property
    def trials(self) -> int:
        return int(self.counts.total.sum())

    @property
    def message(self) -> str:
        """What the status means, or a reason to doubt a curve that stands."""
        if self.status != Status.OK:
            return MESSAGES[self.status]
        doubts = {
            "The threshold lies beyond the levels tested.": self.threshold
            > np.abs(self.counts.level - self.parameters.get("pse", 0)).max(),
            "The curve fits poorly, so its intervals may be too narrow.": self.p_value < 0.01,
        }
        return " ".join(doubt for doubt, holds in doubts.items() if holds)

    @property
    def label(self) -> str:
        """Its group and block, in words."""
        parts = [f"{heading} {label}" for heading, label in self.group.items()]
        return ", ".join(
            parts + ([f"trials {self.block[0]}–{self.block[-1]}"] if self.block else [])
        )

    def p(self, level: ArrayLike) -> Any:
        """The fitted probability of a correct trial, or of the choice +1."""
        return self.function.p(level)

    def threshold_at(self, accuracy: float) -> float:
        """The level at any accuracy. For choices it is the distance from `pse`."""
        check_accuracy(accuracy, self.function.lapse)
        if not self.function.gain > 0 or self.status == Status.AT_CHANCE:
            raise InputError(f"this fit has no threshold. {self.message}")
        return float(self.function.threshold(accuracy))

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON. None stands for no estimate, and for an interval's open end."""

        def finite(value: float) -> float | None:
            return value if math.isfinite(value) else None

        estimates = self.parameters | {"threshold": self.threshold}
        return {
            **({"group": self.group} if self.group else {}),
            **({"first_trial": self.block[0], "last_trial": self.block[-1]} if self.block else {}),
            "curve": self.curve,
            "status": self.status.label,
            "message": self.message,
            "trials": self.trials,
            **{name: finite(value) for name, value in estimates.items()},
            "accuracy": self.options.accuracy,
            "intervals": {name: [*map(finite, ends)] for name, ends in self.intervals.items()},
            "confidence": self.options.confidence,
            "deviance": finite(self.deviance),
            "p_value": finite(self.p_value),
            "samples": self.samples,
            "failed_samples": self.failed_samples,
            "seed": self.options.seed,
            "columns": self.columns,
            "skipped": self.skipped,
        }

    def to_frame(self) -> pd.DataFrame:
        return Fits([self]).to_frame()

    def __repr__(self) -> str:
        title = f"{self.curve} fit of {self.trials:,} trials: {self.status.label}"
        lines = [f"{self.label}: {title}" if self.label else title]
        for name, value in (self.parameters | {"threshold": self.threshold}).items():
            if math.isnan(value):
                continue
            note = "fixed" if name == "lapse" and self.options.lapse != "free" else ""
            if name in self.intervals:
                low, high = self.intervals[name]
                note = f"{100 * self.options.confidence:g} % interval {low:.4g} to {high:.4g}"
            if name == "threshold":
                note += f"{', ' if note else ''}at {100 * self.options.accuracy:.3g} % correct"
            lines.append(f"  {name:<10} {value:<10.5g} {note}".rstrip())
        if self.samples:
            lines.append(
                f"  {'deviance':<10} {self.deviance:<10.4g} p = {self.p_value:.3g}, from "
                f"{self.samples:,} bootstrap samples, of which {self.failed_samples} failed"
            )
        return "\n".join(lines + ([f"  {self.message}"] if self.message else []))


class Fits(list[Fit]):
    """The fits of several groups or blocks."""

    def to_frame(self) -> pd.DataFrame:
        """One row for each fit. An interval's ends are the columns NAME_low and NAME_high."""
        rows = []
        for fit in self:
            row = {k: v for k, v in fit.to_dict().items() if not isinstance(v, dict)}
            for name, value in (fit.parameters | {"threshold": fit.threshold}).items():
                low, high = fit.intervals.get(name, (math.nan, math.nan))
                row |= {name: value, f"{name}_low": low, f"{name}_high": high}
            group = {f"by_{k}" if k in row else k: v for k, v in fit.group.items()}
            rows.append(group | row | {"deviance": fit.deviance, "p_value": fit.p_value})
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self))
