"""The psychometric curves. Each is lapse + (1 − 2·lapse)·F(η), so its ceiling is 1 − lapse.

logistic   P(correct)     F = σ(η)               η = slope·level
weibull    P(correct)     F = 1 − ½·exp(−e^η)    η = shape·log(level / scale)
choice     P(choice +1)   F = σ(η)               η = slope·level + bias, for signed levels
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike


def predictor(kind: str, level: ArrayLike) -> np.ndarray:
    """The function of the level in which η is linear."""
    with np.errstate(divide="ignore"):
        return np.log(level) if kind == "weibull" else np.asarray(level, float)


class Curve(NamedTuple):
    """η = offset + gain·predictor. The numbers may be arrays, for many curves at once."""

    kind: str
    offset: Any
    gain: Any
    lapse: Any

    @np.errstate(all="ignore")
    def p(self, level: ArrayLike) -> Any:
        eta = self.offset + self.gain * predictor(self.kind, level)
        rise = 1 - np.exp(-np.exp(eta)) / 2 if self.kind == "weibull" else 1 / (1 + np.exp(-eta))
        return self.lapse + (1 - 2 * self.lapse) * rise

    @np.errstate(all="ignore")
    def threshold(self, accuracy: float) -> Any:
        """The level at an accuracy, infinite if there is none. For choices, from the midpoint."""
        miss = (1 - self.lapse - accuracy) / np.asarray(1 - 2 * self.lapse)
        if self.kind == "weibull":
            level = np.exp((np.log(-np.log(2 * miss)) - self.offset) / self.gain)
        else:
            level = np.log(1 / miss - 1) / self.gain
        return np.where((miss <= 0) | (self.gain <= 0), np.inf, level)[()]

    @np.errstate(all="ignore")
    def parameters(self) -> dict[str, Any]:
        """The curve's parameters under the names that users know."""
        centre = np.divide(-self.offset, self.gain)
        named = {
            "logistic": {"slope": self.gain},
            "weibull": {"shape": self.gain, "scale": np.exp(centre)},
            "choice": {"slope": self.gain, "bias": self.offset, "pse": centre},
        }
        return named[self.kind] | {"lapse": self.lapse}


def log_likelihood(p: ArrayLike, hits: np.ndarray, total: np.ndarray) -> Any:
    """The binomial log-likelihood of each row, without its constant."""
    p, misses = np.asarray(p), total - hits
    tiny = np.finfo(float).tiny
    return np.sum(hits * np.log(np.maximum(p, tiny)) + misses * np.log(np.maximum(1 - p, tiny)), -1)


def deviance(p: ArrayLike, hits: np.ndarray, total: np.ndarray) -> Any:
    """Twice the log-likelihood by which `p` falls short of the observed proportions."""
    return 2 * (log_likelihood(hits / total, hits, total) - log_likelihood(p, hits, total))
