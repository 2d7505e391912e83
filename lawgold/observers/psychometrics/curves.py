"""The psychometric curves. Each rises from `chance`, or for choices from the lapse, to 1 − lapse.

With odds = chance / (1 − chance), each is odds·lapse + (1 − lapse − odds·lapse)·F(η):

logistic   P(correct)     F = σ(η + log odds)               η = slope·level
weibull    P(correct)     F = 1 − (1 − chance)·exp(−e^η)    η = shape·log(level / scale)
choice     P(choice +1)   F = σ(η)                          η = slope·level + bias
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Numbers = float | np.ndarray


def predictor(kind: str, level: ArrayLike) -> np.ndarray:
    """The function of the level in which η is linear."""
    with np.errstate(divide="ignore"):
        return np.log(level) if kind == "weibull" else np.asarray(level, float)


class Curve(NamedTuple):
    """η = offset + gain·predictor. The numbers may be arrays, for many curves at once."""

    kind: str
    offset: Numbers
    gain: Numbers
    lapse: Numbers
    chance: float = 0.5

    @property
    def odds(self) -> float:
        return self.chance / (1 - self.chance)

    @property
    def span(self) -> np.ndarray:
        return np.asarray(1 - (1 + self.odds) * self.lapse)

    @np.errstate(all="ignore")
    def p(self, level: ArrayLike) -> np.ndarray:
        eta = self.offset + self.gain * predictor(self.kind, level)
        if self.kind == "weibull":
            rise = 1 - (1 - self.chance) * np.exp(-np.exp(eta))
        else:
            rise = 1 / (1 + np.exp(-eta) / self.odds)
        return self.odds * self.lapse + self.span * rise

    @np.errstate(all="ignore")
    def threshold(self, accuracy: float) -> np.ndarray:
        """The level at an accuracy, infinite if there is none. For choices, from the midpoint."""
        miss = (1 - self.lapse - accuracy) / self.span
        if self.kind == "weibull":
            level = np.exp((np.log(-np.log(miss / (1 - self.chance))) - self.offset) / self.gain)
        else:
            level = np.log((1 / miss - 1) / self.odds) / np.abs(self.gain)
        below_chance = self.kind == "logistic" and self.gain <= 0
        return np.where((miss <= 0) | below_chance, np.inf, level)[()]

    @np.errstate(all="ignore")
    def parameters(self) -> dict[str, Numbers]:
        """The curve's parameters under the names that users know."""
        centre = np.divide(-self.offset, self.gain)
        named = {
            "logistic": {"slope": self.gain},
            "weibull": {"shape": self.gain, "scale": np.exp(centre)},
            "choice": {"slope": self.gain, "bias": self.offset, "pse": centre},
        }
        return named[self.kind] | {"lapse": self.lapse}


def log_likelihood(p: ArrayLike, hits: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The binomial log-likelihood of each row, without its constant."""
    p, misses = np.asarray(p), total - hits
    tiny = np.finfo(float).tiny
    return np.sum(hits * np.log(np.maximum(p, tiny)) + misses * np.log(np.maximum(1 - p, tiny)), -1)


def deviance(p: ArrayLike, hits: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Twice the log-likelihood by which `p` falls short of the observed proportions."""
    return 2 * (log_likelihood(hits / total, hits, total) - log_likelihood(p, hits, total))
