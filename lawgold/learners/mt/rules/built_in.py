"""The built-in rules, in the form that a user's own takes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from lawgold.learners.mt.rules.record import RuleTrial

if TYPE_CHECKING:
    import numpy as np

AVERAGING = 0.02  # the weight of the latest trial in a running average
FEEDBACK_WEIGHT = 2.0  # what feedback adds to the Hebbian output, in SDs of the decision noise


def law_gold(trial: RuleTrial, memory: np.ndarray) -> float:
    """Reward, less what was expected at this confidence (Law and Gold 2009)."""
    if not trial.feedback:
        return 0.0
    return trial.choice * (trial.reward - trial.expected_reward)


def mean_reward(trial: RuleTrial, memory: np.ndarray) -> float:
    """Reward, less one running average of it, which starts at a half."""
    if not trial.feedback:
        return 0.0
    surprise = trial.reward - (0.5 + memory[0])
    memory[0] += AVERAGING * surprise
    return trial.choice * surprise


def reinforce(trial: RuleTrial, memory: np.ndarray) -> float:
    """Reward, times the chance that decision noise would have given the other choice."""
    if not trial.feedback:
        return 0.0
    margin = trial.choice * trial.pooled / trial.decision_noise
    return trial.reward * trial.choice * 0.5 * math.erfc(margin / math.sqrt(2))


def perceptron(trial: RuleTrial, memory: np.ndarray) -> float:
    """Learning from errors alone."""
    return -1.0 * trial.choice if trial.told == -trial.choice else 0.0


def hebbian(trial: RuleTrial, memory: np.ndarray) -> float:
    """The output, pushed by any feedback, less its running average."""
    output = 0.5 * math.tanh(trial.decision / trial.decision_noise + FEEDBACK_WEIGHT * trial.told)
    departure = output - memory[0]
    memory[0] += AVERAGING * departure
    return departure


RULES = {
    "law-gold": law_gold,
    "mean-reward": mean_reward,
    "reinforce": reinforce,
    "perceptron": perceptron,
    "hebbian": hebbian,
}
