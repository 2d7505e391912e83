"""PsyTrack (Roy et al. 2021) with three weights: bias, previous choice and stimulus."""

import numpy as np
import psytrack
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit

NODES, WEIGHTS = hermegauss(15)
START_SD = 2.0  # of the weights, in the filter


def features(signed_level: np.ndarray, choice: np.ndarray) -> np.ndarray:
    """`choice` is −1 or +1."""
    stimulus = signed_level / np.sqrt(np.mean(signed_level**2))
    return np.column_stack([np.ones(choice.size), np.r_[0, choice[:-1]], stimulus])


def fit(x: np.ndarray, choice: np.ndarray) -> np.ndarray:
    """The SDs of the weights' steps, with its tutorial's first guesses. It finds bands as well."""
    data = {"y": (choice > 0) + 1, "inputs": {"history": x[:, 1:2], "stimulus": x[:, 2:]}}
    guess = {"sigInit": 2**4.0, "sigma": [2**-4.0] * 3, "sigDay": None}
    weights = {"bias": 1, "history": 1, "stimulus": 1}
    return psytrack.hyperOpt(data, guess, weights, ["sigma"])[0]["sigma"]


def p_choice(x: np.ndarray, choice: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """Its model, one step ahead. Its own cross-validation would see the future."""
    mean, covariance, found = np.zeros(3), START_SD**2 * np.eye(3), []
    for row, sign in zip(x, choice, strict=True):
        covariance += np.diag(np.square(sigma))
        shared = covariance @ row
        sd = np.sqrt(row @ shared)
        weights = WEIGHTS / WEIGHTS.sum() * expit(sign * (mean @ row + sd * NODES))
        found.append(weights.sum())
        first, second = (weights @ NODES**power / found[-1] for power in (1, 2))
        mean += shared / sd * first
        covariance += np.outer(shared, shared) / sd**2 * (second - first**2 - 1)
    return np.array(found)
