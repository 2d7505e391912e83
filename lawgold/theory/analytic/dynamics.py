"""Learning curves: solutions of dβ/dt = η·Δ·p(βΔ)."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from lawgold._numerics.distributions import Distribution, Noise, distribution
from lawgold._support.errors import InputError
from lawgold.theory.analytic.arrays import checked_arrays

LONG_CURVE = 500  # points, from which a curve is better solved by itself


def precision_at_fixed_error_rate(
    trials: ArrayLike,
    error_rate: ArrayLike,
    initial_precision: ArrayLike = 1.0,
    learning_rate: ArrayLike = 0.01,
    noise: Noise = "gaussian",
    choices: int = 2,
) -> np.ndarray:
    """β = sqrt(β0² + 2ηKt), when the difficulty follows the learner.

    Time is continuous here. A learner that steps once a trial runs slightly ahead.

    Args:
        trials: t, the number of trials so far.
        error_rate: ER, from 0 to that of guessing.
        initial_precision: β0, the precision before training.
        learning_rate: η.
        noise: `gaussian`, `laplace`, `cauchy`, `logistic`, or a symmetric SciPy distribution.
        choices: The number of possible answers.

    Returns:
        β after those trials.

    >>> precision_at_fixed_error_rate([100, 10_000], 0.1587).round(2)
    array([1.22, 7.03])
    """
    noise = distribution(noise, choices)
    trials, error_rate, initial, rate = checked_arrays(
        noise.choices,
        trials=trials,
        error_rate=error_rate,
        initial_precision=initial_precision,
        learning_rate=learning_rate,
    )
    return np.hypot(initial, np.sqrt(2 * rate * noise.gain(error_rate) * trials))


def precision_at_fixed_difficulty(
    trials: ArrayLike,
    difficulty: ArrayLike,
    initial_precision: ArrayLike = 1.0,
    learning_rate: ArrayLike = 0.01,
    noise: Noise = "gaussian",
    choices: int = 2,
) -> np.ndarray:
    """β when the difficulty never changes. With Gaussian noise it grows as sqrt(log t).

    It is integrated numerically. With Gaussian noise, erfi(βΔ/√2) = erfi(β0·Δ/√2) + ηΔ²t/π.

    Args:
        trials: t, the number of trials so far.
        difficulty: Δ, the strength of the stimulus. A larger one is easier.
        initial_precision: β0, the precision before training.
        learning_rate: η.
        noise: `gaussian`, `laplace`, `cauchy`, `logistic`, or a symmetric SciPy distribution.
        choices: The number of possible answers.

    Returns:
        β after those trials.

    >>> precision_at_fixed_difficulty([100, 10_000], 1).round(2)
    array([1.22, 3.06])
    """
    noise = distribution(noise, choices)
    trials, difficulty, initial, rate = checked_arrays(
        trials=trials,
        difficulty=difficulty,
        initial_precision=initial_precision,
        learning_rate=learning_rate,
    )
    # In u = βΔ and τ = ηΔ²t, the equation is du/dτ = p(u).
    start, time = np.broadcast_arrays(initial * difficulty, rate * difficulty**2 * trials)
    growth = np.where(time > 0, _advance(noise, start, time) - start, 0)
    return initial + growth / np.where(difficulty > 0, difficulty, 1)


def _advance(noise: Distribution, start: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The u that each start reaches in its time."""
    shape, start, time = start.shape, start.ravel(), time.ravel()
    by_start = start.argsort(kind="stable")
    breaks = np.flatnonzero(np.diff(start[by_start])) + 1
    if start.size < LONG_CURVE * len(breaks):
        return _solve(noise, start, time[None]).reshape(shape)
    u = np.empty(start.size)  # few, long curves: solve each once, and read it at many times
    for curve in filter(len, np.split(by_start, breaks)):
        times, order = np.unique(time[curve], return_inverse=True)
        u[curve] = _solve(noise, start[curve[:1]], times[:, None])[order, 0]
    return u.reshape(shape)


def _solve(noise: Distribution, start: np.ndarray, times: np.ndarray) -> np.ndarray:
    """u at `times` (time, curve): one curve at rising times, or many curves at one time each."""
    from scipy.integrate import ODEintWarning, odeint

    scale = noise.signal(0.25)  # so that the tolerances suit noise of any width
    times = times / scale**2
    horizon = np.maximum(times[-1], 1e-200)
    # Learning slows as 1/τ, so the solver's clock s, from 0 to 1, is logarithmic in τ.
    span = np.log1p(horizon)
    clock = np.log1p(times[:, 0]) / span[0] if len(times) > 1 else 1
    with warnings.catch_warnings(action="error", category=ODEintWarning):
        try:
            solution = odeint(
                lambda u, s: scale**2 * span * np.exp(s * span) * noise.density(abs(u)),
                start,
                np.append(0, clock),
                ml=0,  # the curves do not interact
                mu=0,
                rtol=1e-12,
                atol=1e-20 * scale * np.minimum(horizon, 1),
                h0=1e-12,
                mxstep=20_000,
            )[1:]
        except ODEintWarning:
            solution = np.nan  # which older releases of SciPy may give with no warning
    if np.isnan(solution).any():
        raise InputError(
            f"the learning curve for {noise.name} noise cannot be integrated: "
            "its density changes too abruptly on the way."
        )
    return solution
