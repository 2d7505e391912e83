"""The MT learner that is nearest to a fitted observer."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from lawgold.experiment import Experiment
from lawgold.observers.learning.comparison import RELIABLE, RuleFit
from lawgold.observers.learning.posterior import Posterior
from lawgold.observers.learning.records import BIAS, SENSITIVITY

MOST_ALIGNMENT = 0.999
HARDEST, EASIEST = 0.001, 0.9  # first levels: the staircase's bound, and its default
DIGITS = 4  # that the experiment keeps of an estimate
UNLIKE = {
    "lapse": "it lapses",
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


def translate(
    found: RuleFit, observer: Posterior, trials: np.ndarray, sensitivity: float
) -> Translation:
    """The MT fit, if that will do. Otherwise the α with which sensitivity grows equally fast.

    `observer` is the other fit, with its mean rate, and `sensitivity` is that after the trials.
    """
    reduction = found.mt.model.reduction
    if found.like_mt:
        posterior, model = found.mt, found.mt.model
        log_rate, sd = posterior.point[0], posterior.gaussian.sd[0]
        start = {**model.held, **posterior.estimates()}["initial_alignment"]
        spread = 0.0 if model.held else posterior.gaussian.sd[1] * (1 - start**2)
        state = model.start(posterior.point[None])
        for _ in model.follow(state, trials):
            pass
        sensitivity = state[0]["means"][SENSITIVITY, 0]
    else:
        rate, first = map(observer.model.names.index, ("sensitivity_rate", "start"))
        means, sds = observer.point, observer.gaussian.sd
        log_rate, sd = means[rate] - math.log(reduction.gains[SENSITIVITY]), sds[rate]
        start, spread = means[first] / reduction.ceiling, sds[first] / reduction.ceiling
    sd = math.hypot(sd, reduction.luck)
    return Translation(log_rate, sd, (start, spread), _cosine(sensitivity / reduction.ceiling))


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


def why_unlike(posterior: Posterior, unsure: list[str]) -> str:
    """What this observer does that the MT learner, with its fixed parameters, cannot."""
    reduction, names = posterior.model.reduction, posterior.model.names
    gaussian, estimates = posterior.gaussian, posterior.estimates()
    reasons = [text for name, text in UNLIKE.items() if name not in unsure]
    if posterior.intervals(0.95)["plateau"][0] > 0.5:
        reasons.insert(0, "it starts slowly")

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
        if noise := reduction.noise_for(estimates["ceiling"]):
            cure = f" The MT model has this ceiling with learner.decision_noise={noise:.2g}."
    listed = f": {', '.join(dict.fromkeys(reasons))}" if reasons else ""
    return (
        f"No MT model with these settings behaves like this observer{listed}. "
        f"learning_rate matches only the growth of its sensitivity.{cure}"
    )
