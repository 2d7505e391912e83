"""Error rate and learning gain, and where the gain is greatest.

`precision` is β and `difficulty` is Δ, the strength of the stimulus: a larger Δ is easier.
With more than two `choices`, each has an accumulator with that `noise`, and F(−u) stands for the
error rate among them.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from lawgold._numerics.distributions import Noise, distribution
from lawgold._support.errors import InputError, nearest
from lawgold._support.roots import boundary
from lawgold.theory.analytic.arrays import checked_arrays
from lawgold.theory.analytic.checks import check_positive


def error_rate(
    precision: ArrayLike, difficulty: ArrayLike, noise: Noise = "gaussian", choices: int = 2
) -> np.ndarray:
    """ER = F(−βΔ).

    Args:
        precision: β, the learner's skill.
        difficulty: Δ, the strength of the stimulus. A larger one is easier.
        noise: `gaussian`, `laplace`, `cauchy`, `logistic`, or a symmetric SciPy distribution.
        choices: The number of possible answers.

    Returns:
        The proportion of errors.

    >>> error_rate(2, [0, 0.5, 1]).round(4)
    array([0.5   , 0.1587, 0.0228])
    """
    precision, difficulty = checked_arrays(precision=precision, difficulty=difficulty)
    return distribution(noise, choices).tail(precision * difficulty)


def difficulty_for(
    error_rate: ArrayLike, precision: ArrayLike = 1.0, noise: Noise = "gaussian", choices: int = 2
) -> np.ndarray:
    """The Δ at which a learner of this precision has this error rate.

    Args:
        error_rate: ER, from 0 to that of guessing.
        precision: β, the learner's skill.
        noise: `gaussian`, `laplace`, `cauchy`, `logistic`, or a symmetric SciPy distribution.
        choices: The number of possible answers.

    Returns:
        Δ = −F⁻¹(ER)/β.
    """
    noise = distribution(noise, choices)
    error_rate, precision = checked_arrays(
        noise.choices, error_rate=error_rate, precision=precision
    )
    check_positive("precision", precision.min(initial=1))
    with np.errstate(divide="ignore"):  # no errors at all takes an infinite Δ
        return noise.signal(error_rate) / precision


def learning_gain(
    precision: ArrayLike, difficulty: ArrayLike, noise: Noise = "gaussian", choices: int = 2
) -> np.ndarray:
    """−∂ER/∂β = Δ·p(βΔ): the growth of precision in one trial, over the learning rate.

    Args:
        precision: β, the learner's skill.
        difficulty: Δ, the strength of the stimulus. A larger one is easier.
        noise: `gaussian`, `laplace`, `cauchy`, `logistic`, or a symmetric SciPy distribution.
        choices: The number of possible answers.

    Returns:
        The gain, so that dβ/dt = η·gain.
    """
    precision, difficulty = checked_arrays(precision=precision, difficulty=difficulty)
    return difficulty * distribution(noise, choices).density(precision * difficulty)


def gain_factor(error_rate: ArrayLike, noise: Noise = "gaussian", choices: int = 2) -> np.ndarray:
    """K = −F⁻¹(ER)·p(F⁻¹(ER)). The learning gain at this error rate is K/β.

    Args:
        error_rate: ER, from 0 to that of guessing.
        noise: `gaussian`, `laplace`, `cauchy`, `logistic`, or a symmetric SciPy distribution.
        choices: The number of possible answers.

    Returns:
        K.
    """
    noise = distribution(noise, choices)
    return noise.gain(*checked_arrays(noise.choices, error_rate=error_rate))


def relative_gain(error_rate: ArrayLike, noise: Noise = "gaussian", choices: int = 2) -> np.ndarray:
    """The learning gain at this error rate, as a share of the greatest.

    Args:
        error_rate: ER, from 0 to that of guessing.
        noise: `gaussian`, `laplace`, `cauchy`, `logistic`, or a symmetric SciPy distribution.
        choices: The number of possible answers.

    Returns:
        K at this error rate, over K at the optimal one.

    >>> relative_gain([0.05, 0.3]).round(3)
    array([0.701, 0.754])
    """
    noise = distribution(noise, choices)
    return gain_factor(error_rate, noise) / noise.gain(optimal_error_rate(noise))


def relative_precision(
    error_rate: ArrayLike, noise: Noise = "gaussian", choices: int = 2
) -> np.ndarray:
    """Precision after long training at this error rate, as a share of the greatest.

    Args:
        error_rate: ER, from 0 to that of guessing.
        noise: `gaussian`, `laplace`, `cauchy`, `logistic`, or a symmetric SciPy distribution.
        choices: The number of possible answers.

    Returns:
        The square root of `relative_gain`.
    """
    return np.sqrt(relative_gain(error_rate, noise, choices))


def optimal_error_rate(noise: Noise = "gaussian", choices: int = 2) -> float:
    """Training error rate at which a gradient learner improves fastest.

    The noise's scale does not change it. Where the gain has several peaks, it is at the highest.
    Where it has none, as with uniform noise, this raises `InputError`.

    Args:
        noise: `gaussian`, `laplace`, `cauchy`, `logistic`, or a symmetric SciPy distribution.
        choices: The number of possible answers.

    Returns:
        F(−u), at the u that maximises u·p(u). It is the same at every precision.

    >>> round(optimal_error_rate("laplace"), 4)
    0.1839
    >>> round(optimal_error_rate(choices=4), 4)
    0.2383
    """
    noise = distribution(noise, choices)
    return float(noise.tail(noise.optimum))


def optimal_difficulty(
    precision: ArrayLike = 1.0, noise: Noise = "gaussian", choices: int = 2
) -> np.ndarray:
    """The Δ at which a learner of this precision improves fastest.

    Args:
        precision: β, the learner's skill.
        noise: `gaussian`, `laplace`, `cauchy`, `logistic`, or a symmetric SciPy distribution.
        choices: The number of possible answers.

    Returns:
        u/β, at the u that maximises u·p(u). With Gaussian noise and two choices, u is 1.
    """
    (precision,) = checked_arrays(precision=precision)
    check_positive("precision", precision.min(initial=1))
    return distribution(noise, choices).optimum / precision


def near_optimal_band(
    within: ArrayLike = 0.02,
    noise: Noise = "gaussian",
    of: Literal["gain", "precision"] = "gain",
    choices: int = 2,
) -> tuple[np.ndarray, np.ndarray]:
    """The range of error rates, around the optimum, that lose at most `within`.

    Args:
        within: The share that may be lost.
        noise: `gaussian`, `laplace`, `cauchy`, `logistic`, or a symmetric SciPy distribution.
        of: What is lost: the learning `gain`, or the `precision` after long training.
        choices: The number of possible answers.

    Returns:
        The lowest and the highest error rate.
    """
    measures = {"gain": relative_gain, "precision": relative_precision}
    if of not in measures:
        raise InputError(f"unknown measure {of!r}. {nearest(str(of), measures)}")
    noise, measure = distribution(noise, choices), measures[of]
    floor = 1 - checked_arrays(within=within)[0]

    def end(limit: float) -> np.ndarray:
        # Walk outwards to the first drop below the floor, so that a second peak is left out.
        path = np.linspace(optimal_error_rate(noise), limit, 200)
        lowest = np.minimum.accumulate(measure(path, noise))
        step = np.searchsorted(-lowest, -floor).clip(1, len(path) - 1)
        return boundary(lambda rate: measure(rate, noise) >= floor, path[step - 1], path[step])

    return end(0), end(noise.guessing)
