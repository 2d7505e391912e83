"""How the next side is picked. Trainers often show the side that the animal has been avoiding.

That lowers the accuracy of a biased animal, so a simulation must do the same. The chance of the
side +1 is a logistic function of the last side and choice, and of their running means.
"""

import math

import numpy as np
from scipy.special import logit

from lawgold._numerics.compiled import kernel
from lawgold._numerics.vectormath import sigmoid
from lawgold.observers.learning.records import LANES, TRACES
from lawgold.observers.learning.regression import logistic

RECENCY = 0.2  # the weight of the latest trial in the running means
MOST_TRIALS = 20_000  # the latest ones are enough


def fit_trainer(trials: np.ndarray) -> np.ndarray:
    """A constant, and the weights of the traces. Those are 0 unless they pass Schwarz's test."""
    trials = trials[-MOST_TRIALS:]
    fading = RECENCY * (1 - RECENCY) ** np.arange(50)
    last = [trials[name][:-1].astype(float) for name in ("side", "choice")]
    means = [np.convolve(values, fading)[: values.size] for values in last]
    features, sides = np.column_stack([np.ones(trials.size - 1), *last, *means]), trials["side"][1:]
    found = logistic(features[sides != 0], sides[sides != 0])
    weights = found.mean[1:]
    if weights @ np.linalg.solve(found.covariance[1:, 1:], weights) > TRACES * math.log(
        trials.size
    ):
        return found.mean
    return np.r_[logit((np.sum(sides > 0) + 1) / (np.count_nonzero(sides) + 2)), np.zeros(TRACES)]


@kernel
def pick_sides(lanes: np.record, trainer: np.ndarray, draws: np.ndarray) -> None:
    for i in range(LANES):
        side, choice = lanes.side[i], lanes.choice[i]
        lanes.traces[0, i], lanes.traces[1, i] = side, choice
        lanes.traces[2, i] += RECENCY * (side - lanes.traces[2, i])
        lanes.traces[3, i] += RECENCY * (choice - lanes.traces[3, i])
        odds = trainer[0]
        for k in range(TRACES):
            odds += trainer[1 + k] * lanes.traces[k, i]
        rightward = sigmoid(np.float32(odds))
        lanes.side[i] = 1.0 if draws[i] < rightward else -1.0
        lanes.side_chance[i] = rightward if draws[i] < rightward else 1 - rightward
