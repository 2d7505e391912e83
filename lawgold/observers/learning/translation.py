"""The MT learner that is nearest to a fitted observer."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from lawgold.experiment import Experiment
from lawgold.observers.learning.comparison import RELIABLE, RuleFit
from lawgold.observers.learning.posterior import Posterior
from lawgold.observers.learning.records import BIAS, SENSITIVITY
from lawgold.observers.learning.reduction import Reduction

MOST_ALIGNMENT = 0.999
HARDEST, EASIEST = 0.001, 0.9  # first levels: the staircase's bound, and its default
DIGITS = 4  # that the experiment keeps of an estimate
UNLIKE = {
    "lapse": "it lapses",
    "plateau": "it starts slowly",
    "sensitivity_drift": "its sensitivity drifts",
    "sensitivity_jump": "its sensitivity drifts",
    "bias_drift": "its bias drifts",
    "bias_jump": "its bias drifts",
    "history_drift": "it heeds its last choice",
    "history_jump": "it heeds its last choice",
}


class Translation(NamedTuple):
    log_rate: float
    sd: float  # of `log_rate`
    start: tuple[float, float]  # the alignment on the first trial, and its SD
    now: float  # the alignment after the last fitted trial

    def estimates(self) -> dict[str, float]:
        return {
            "learning_rate": math.exp(self.log_rate),
            "initial_alignment": _cosine(self.start[0]),
        }

    def intervals(self, confidence: float) -> dict[str, tuple[float, float]]:
        reach, (start, sd) = NormalDist().inv_cdf((1 + confidence) / 2), self.start
        low, high = (math.exp(self.log_rate + sign * reach * self.sd) for sign in (-1, 1))
        ends = _cosine(start - reach * sd), _cosine(start + reach * sd)
        return {"learning_rate": (low, high), "initial_alignment": ends}


def translate(found: RuleFit, trials: np.ndarray, sensitivity: np.ndarray) -> Translation:
    """The MT fit, if that will do. Otherwise the α with which sensitivity grows equally fast."""
    reduction = found.mt.model.reduction
    if found.like_mt:
        posterior, model = found.mt, found.mt.model
        log_rate, sd = posterior.point[0], posterior.gaussian.sd[0]
        start = {**model.held, **posterior.estimates()}["initial_alignment"]
        spread = 0.0 if model.held else posterior.gaussian.sd[1] * (1 - start**2)
        state = model.start(posterior.point[None])
        for _ in model.follow(state, trials):
            pass
        now = state[0]["means"][SENSITIVITY, 0]
    else:
        posterior = found.observer
        log_rate, sd = _mean_rate(posterior, sensitivity)
        log_rate -= math.log(reduction.gains[SENSITIVITY])
        k = posterior.model.names.index("start")
        start, spread = np.array([posterior.point[k], posterior.gaussian.sd[k]]) / reduction.ceiling
        now = sensitivity[-1]
    sd = math.hypot(sd, reduction.luck)
    return Translation(log_rate, sd, (start, spread), _cosine(now / reduction.ceiling))


def _mean_rate(posterior: Posterior, sensitivity: np.ndarray) -> tuple[float, float]:
    """The log of the sensitivity's rate, as slowed by any plateau on average; and its SD."""
    model, estimates = posterior.model, posterior.estimates()
    progress = np.maximum(sensitivity, 0) / model.reduction.constants.takeoff
    missing = estimates["plateau"] * np.mean(1 / (1 + progress**2))
    slopes = {
        "sensitivity_rate": 1,
        "plateau": -missing * (1 - estimates["plateau"]) / (1 - missing),
    }
    gradient = np.array([slopes.get(name, 0) for name in model.names])
    sd = math.sqrt(gradient @ posterior.gaussian.covariance @ gradient)
    return math.log(estimates["sensitivity_rate"] * (1 - missing)), sd


def _cosine(value: float) -> float:
    return float(np.clip(value, -MOST_ALIGNMENT, MOST_ALIGNMENT))


def experiment_for(found: RuleFit, translation: Translation) -> Experiment:
    """The observer as it is now, on a staircase that starts where it would be 84 % correct."""
    model = found.mt.model
    reduction = model.reduction
    values = {"learner.learning_rate": math.exp(translation.log_rate)}
    values["learner.initial_alignment"] = translation.now
    per_coherence = translation.now * reduction.ceiling / reduction.constants.coherence
    if per_coherence > 1 / EASIEST:
        values["schedule.start_level"] = max(1 / per_coherence, HARDEST)
    rounded = {key: float(f"{value:.{DIGITS}g}") for key, value in values.items()}
    return Experiment(task=reduction.experiment.task).replace(model.rule.settings | rounded)


def why_unlike(posterior: Posterior) -> str:
    """What this observer does that the MT learner, with its fixed parameters, cannot."""
    reduction, names, gaussian = (
        posterior.model.reduction,
        posterior.model.names,
        posterior.gaussian,
    )
    unsure, estimates = posterior.undetermined(), posterior.estimates()
    reasons = [text for name, text in UNLIKE.items() if name not in unsure and name in estimates]
    if "plateau" in estimates and estimates["plateau"] < 0.5:
        reasons = [text for text in reasons if text != UNLIKE["plateau"]]

    def departure(weights: dict[str, int], expected: float) -> float:
        """The log of a product of parameters over what is expected of it, if that is reliable."""
        along = np.array([weights.get(name, 0) for name in names])
        gap = along @ gaussian.mean - math.log(max(expected, np.finfo(float).tiny))
        return gap if abs(gap) > RELIABLE * math.sqrt(along @ gaussian.covariance @ along) else 0.0

    ratio = reduction.gains[BIAS] / reduction.gains[SENSITIVITY]
    if gap := departure({"bias_rate": 1, "sensitivity_rate": -1}, ratio):
        reasons.append(f"its bias learns too {'fast' if gap > 0 else 'slowly'} for its sensitivity")
    cure = ""
    if "ceiling" not in unsure and (gap := departure({"ceiling": 1}, reduction.ceiling)):
        reasons.append(f"its ceiling is too {'high' if gap > 0 else 'low'}")
        cure = _noise_hint(reduction, estimates["ceiling"])
    listed = f": {', '.join(dict.fromkeys(reasons))}" if reasons else ""
    return (
        f"No MT model with these settings behaves like this observer{listed}. "
        f"learning_rate matches only the growth of its sensitivity.{cure}"
    )


def _noise_hint(reduction: Reduction, ceiling: float) -> str:
    noise = reduction.noise_for(ceiling)
    return (
        f" The MT model has this ceiling with learner.decision_noise={noise:.2g}." if noise else ""
    )
