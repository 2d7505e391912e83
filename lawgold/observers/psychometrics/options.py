"""How to fit. It imports nothing heavy, so that the command line refuses bad options at once."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from lawgold._support.errors import InputError, nearest

CURVES = ("logistic", "weibull")
MAX_SAMPLES = 100_000


def _check_proportion(name: str, value: Any, low: float, high: float, closed: bool = False) -> None:
    if not isinstance(value, Real):
        raise InputError(f"{name} is {value!r}, but it is a proportion between {low} and {high}.")
    number = float(value)
    if not (low < number < high or (closed and number == low)):
        hint = (
            f" Did you mean {number / 100:g}?" if number >= 1 and low < number / 100 < high else ""
        )
        raise InputError(
            f"{name} is {number:g}, but it is a proportion between {low} and {high}.{hint}"
        )


def check_accuracy(accuracy: float, lapse: float) -> None:
    _check_proportion("accuracy", accuracy, 0.5, 1)
    if accuracy >= 1 - lapse:
        raise InputError(
            f"a lapse of {lapse:.3g} puts the ceiling at {1 - lapse:.3g}, so there is no "
            f"threshold at accuracy {accuracy:.3g}. Ask for a lower accuracy."
        )


@dataclass(frozen=True)
class Options:
    curve: str
    lapse: Any  # a number, or "free"
    accuracy: float
    bootstrap: int
    confidence: float
    seed: int
    block: int | None

    def __post_init__(self) -> None:
        if self.curve not in CURVES:
            raise InputError(f"there is no curve {self.curve}. {nearest(str(self.curve), CURVES)}")
        free = isinstance(self.lapse, str)
        if free and self.lapse != "free":
            raise InputError(f"lapse is {self.lapse}, but it is a proportion or the word free.")
        if not free:
            _check_proportion("lapse", self.lapse, 0, 0.5, closed=True)
        check_accuracy(self.accuracy, 0 if free else self.lapse)
        _check_proportion("confidence", self.confidence, 0.5, 1, closed=True)
        for name, least in (("bootstrap", 0), ("seed", 0), ("block", 1)):
            value: Any = getattr(self, name)
            if not (isinstance(value, Integral) and int(value) >= least) and (name, value) != (
                "block",
                None,
            ):
                raise InputError(f"{name} is {value}, but it is a whole number from {least} up.")
        needed = math.ceil(2 / (1 - self.confidence) - 1e-9) - 1
        if self.bootstrap and not needed <= self.bootstrap <= MAX_SAMPLES:
            raise InputError(
                f"bootstrap is {self.bootstrap}, but this confidence takes from {needed} to "
                f"{MAX_SAMPLES:,} samples; 0 gives no intervals."
            )
