"""How to fit. It imports nothing heavy, so that the command line refuses bad options at once."""

import math
from dataclasses import dataclass
from typing import Literal

from lawgold._support.checks import checked
from lawgold._support.errors import InputError, nearest
from lawgold._support.status import THRESHOLD_ACCURACY
from lawgold._support.text import percentage

CURVES = ("logistic", "weibull")
MEASURES = ("accuracy", "choices")
MAX_SAMPLES = 100_000


def or_usual(choices: int | None, accuracy: float | None) -> tuple[int, float]:
    """A table is taken to have two choices, and a threshold at 81.6 % however many it has."""
    return 2 if choices is None else choices, THRESHOLD_ACCURACY if accuracy is None else accuracy


def checked_accuracy(accuracy: float, lapse: float, chance: float) -> float:
    accuracy = checked("accuracy", accuracy, float, gt=chance, lt=1)
    if accuracy >= 1 - lapse:
        raise InputError(
            f"a lapse of {lapse:.3g} puts the ceiling at {1 - lapse:.3g}, so there is no "
            f"threshold at accuracy {accuracy:.3g}. Ask for a lower accuracy."
        )
    return accuracy


@dataclass
class Options:
    """The arguments of `fit` that do not concern the table, checked and in their own types."""

    curve: str | None
    lapse: float | str
    choices: int
    measure: str | None
    accuracy: float
    bootstrap: int
    confidence: float
    seed: int
    block: int | None

    def __post_init__(self) -> None:
        self.curve = _word("curve", self.curve, CURVES)
        self.measure = _word("measure", self.measure, MEASURES)
        self.lapse = _lapse(self.lapse)
        self.choices = checked("choices", self.choices, int, ge=2, le=10**6)
        fixed_lapse = 0.0 if isinstance(self.lapse, str) else self.lapse
        self.accuracy = checked_accuracy(self.accuracy, fixed_lapse, self.chance)
        self.confidence = checked("confidence", self.confidence, float, ge=0.5, lt=1)
        self.bootstrap = checked("bootstrap", self.bootstrap, int, ge=0)
        self.seed = checked("seed", self.seed, int, ge=0)
        if self.block is not None:
            self.block = checked("block", self.block, int, ge=1)
        needed = math.ceil(2 / (1 - self.confidence) - 1e-9) - 1
        if self.bootstrap and not needed <= self.bootstrap <= MAX_SAMPLES:
            raise InputError(
                f"bootstrap is {self.bootstrap}, but this confidence takes from {needed} to "
                f"{MAX_SAMPLES:,} samples; 0 gives no intervals."
            )

    @property
    def chance(self) -> float:
        return 1 / self.choices


def _word(name: str, given: str | None, words: tuple[str, ...]) -> str | None:
    if given is None:
        return None
    word = str(given).lower()
    if word not in words:
        raise InputError(f"there is no {name} {given}. {nearest(word, words)}")
    return word


def _lapse(given: float | str) -> float | Literal["free"]:
    if isinstance(given, str):
        if given.lower() == "free":
            return "free"
        try:
            given = float(given) if (share := percentage(given)) is None else share
        except ValueError:
            raise InputError(
                f"lapse is {given}, but it is a proportion or the word free."
            ) from None
    return checked("lapse", given, float, ge=0, lt=0.5)
