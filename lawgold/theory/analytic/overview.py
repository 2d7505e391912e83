"""The theory's main numbers for one kind of noise."""

from typing import TypedDict

import numpy as np

from lawgold._numerics.distributions import Noise, distribution
from lawgold._support.noise_shapes import NOISES as NOISES
from lawgold.theory.analytic import dynamics, gain

ERROR_RATES = (0.01, 0.05, 0.10, 0.20, 0.30, 0.40, 0.45, 0.60, 0.80)
TRIALS = (100, 1_000, 10_000, 100_000)


class AtErrorRate(TypedDict):
    error_rate: float
    precision: list[float]


class AtDifficulty(TypedDict):
    difficulty: float
    precision: list[float]
    error_rate: list[float]


class Summary(TypedDict):
    noise: str
    choices: int
    optimal_error_rate: float
    optimal_accuracy: float
    optimal_difficulty: float
    precision: float
    learning_rate: float
    within: float
    gain_band: list[float]
    precision_band: list[float]
    error_rates: list[float]
    relative_gain: list[float]
    trials: list[int]
    fixed_error_rate: AtErrorRate
    fixed_difficulty: AtDifficulty


def summary(
    noise: Noise = "gaussian",
    *,
    choices: int = 2,
    within: float = 0.02,
    precision: float = 1.0,
    learning_rate: float = 0.01,
    error_rate: float | None = None,
    difficulty: float | None = None,
) -> Summary:
    """What `lawgold theory --json` prints.

    Args:
        noise: `gaussian`, `laplace`, `cauchy`, `logistic`, or a symmetric SciPy distribution.
        choices: The number of possible answers.
        within: The share of the best that the bands may lose.
        precision: The β from which both learning curves start.
        learning_rate: η.
        error_rate: That which one curve holds. By default the optimal one.
        difficulty: That which the other holds. By default the one that is optimal at the start.

    Returns:
        A dict of the optimum (`optimal_error_rate`), both bands, the relative gains and both
        learning curves.
    """
    noise = distribution(noise, choices)
    rates = [rate for rate in ERROR_RATES if rate < noise.guessing]
    best_rate = gain.optimal_error_rate(noise)
    best_difficulty = float(gain.optimal_difficulty(precision, noise))
    error_rate = best_rate if error_rate is None else error_rate
    difficulty = best_difficulty if difficulty is None else difficulty
    learner = precision, learning_rate, noise
    adaptive = dynamics.precision_at_fixed_error_rate(TRIALS, error_rate, *learner)
    fixed = dynamics.precision_at_fixed_difficulty(TRIALS, difficulty, *learner)
    return {
        "noise": noise.name,
        "choices": noise.choices,
        "optimal_error_rate": best_rate,
        "optimal_accuracy": 1 - best_rate,
        "optimal_difficulty": best_difficulty,
        "precision": precision,
        "learning_rate": learning_rate,
        "within": within,
        "gain_band": np.array(gain.near_optimal_band(within, noise)).tolist(),
        "precision_band": np.array(gain.near_optimal_band(within, noise, "precision")).tolist(),
        "error_rates": rates,
        "relative_gain": gain.relative_gain(rates, noise).tolist(),
        "trials": list(TRIALS),
        "fixed_error_rate": {"error_rate": error_rate, "precision": adaptive.tolist()},
        "fixed_difficulty": {
            "difficulty": difficulty,
            "precision": fixed.tolist(),
            "error_rate": gain.error_rate(fixed, difficulty, noise).tolist(),
        },
    }
