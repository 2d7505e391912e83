"""The parameters, and what is believed of them before an observer's trials are seen."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from lawgold.observers.learning.reduction import Reduction


class Link(NamedTuple):
    """Between a parameter and the scale on which its distribution is Gaussian."""

    forward: Callable[[float], float]
    back: Callable[[np.ndarray], np.ndarray]


PLAIN, LOG = Link(float, np.asarray), Link(np.log, np.exp)
LOGIT, COSINE = Link(logit, expit), Link(np.arctanh, np.tanh)


class Parameter(NamedTuple):
    meaning: str
    link: Link
    median: float  # for levels and rewards of about 1
    spread: float  # the SD on the link's scale
    per_level: int = 0  # the power of 1 / level in its units


# Any observer's. Sensitivity is in SDs of the noise per unit of level, and bias in SDs.
OBSERVER = {
    "sensitivity_rate": Parameter(
        "learning rate of sensitivity, reported as its mean", LOG, 1e-3, 1.5, per_level=2
    ),
    "bias_rate": Parameter("learning rate of bias", LOG, 1e-2, 1.5),
    "start": Parameter("sensitivity on the first trial", PLAIN, 0.3, 1.5, per_level=1),
    "ceiling": Parameter(
        "the most sensitivity that the rule can reach", LOG, 2.0, 0.8, per_level=1
    ),
    "plateau": Parameter("share of the full rate that is missing at chance", LOGIT, 0.8, 2.0),
    "lapse": Parameter("share of choices made at random", LOGIT, 0.02, 1.2),
    "history": Parameter("usual weight of the previous choice", PLAIN, 0.0, 0.3),
    "sensitivity_drift": Parameter("SD of its change on a trial", LOG, 5e-3, 1.0, per_level=1),
    "bias_drift": Parameter("SD of its change on a trial", LOG, 5e-3, 1.2),
    "history_drift": Parameter("SD of its change on a trial", LOG, 2e-3, 1.2),
    "sensitivity_jump": Parameter("SD of its change between sessions", LOG, 0.1, 1.0, per_level=1),
    "bias_jump": Parameter("SD of its change between sessions", LOG, 0.1, 1.0),
    "history_jump": Parameter("SD of its change between sessions", LOG, 0.03, 1.0),
}
# The MT model's, which decide all of those.
MT = {
    "learning_rate": Parameter("α of the MT model", LOG, 3e-3, 2.5, per_level=2),
    "initial_alignment": Parameter("that of the MT model", COSINE, 0.0, 0.5),
}
REPORTED = MT | OBSERVER
# The filter takes the expectation's slope as known, and the neurons as average ones. Where an
# observer near chance has a large bias, the errors add up, as a small drift of the bias would.
SLACK = {"slack": Parameter("SD of that drift, over the bias's rate", LOG, 0.04, 0.7)}
PARAMETERS = REPORTED | SLACK
OF_A_RULE = ("sensitivity_rate", "bias_rate", "ceiling", "plateau", "learning_rate", "slack")
RATES = ("sensitivity_rate", "bias_rate", "learning_rate")


class Gaussian(NamedTuple):
    """Over some parameters, each on its link's scale."""

    mean: np.ndarray
    precision: np.ndarray

    @property
    def covariance(self) -> np.ndarray:
        return np.linalg.inv(self.precision)

    @property
    def sd(self) -> np.ndarray:
        return np.sqrt(self.covariance.diagonal())

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Without the constant, which depends only on the number of parameters."""
        away = points - self.mean
        return (np.linalg.slogdet(self.precision)[1] - (away @ self.precision * away).sum(-1)) / 2

    def with_prior(self, old: "Gaussian", new: "Gaussian") -> "Gaussian":
        """The posterior that the same data would give with another prior."""
        precision = self.precision - old.precision + new.precision
        pull = self.precision @ self.mean - old.precision @ old.mean + new.precision @ new.mean
        return Gaussian(np.linalg.solve(precision, pull), precision)


def default_prior(names: Sequence[str], reduction: Reduction) -> Gaussian:
    """Wide, and the same whatever the units of level and reward."""
    means, spreads = [], []
    for name in names:
        parameter = PARAMETERS[name]
        unit = reduction.level**-parameter.per_level
        if name in RATES:
            unit /= reduction.reward
        if name == "learning_rate":
            unit /= reduction.gains[0]
        means.append(parameter.link.forward(parameter.median * unit))
        spreads.append(parameter.spread * (unit if parameter.link is PLAIN else 1))
    return Gaussian(np.array(means), np.diag(1 / np.square(spreads)))
