import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from lawgold import analytic

pytestmark = pytest.mark.filterwarnings("error")

TRIALS = [100, 1_000, 10_000, 100_000]
# The integral of 1/p(u), which grows by η·Δ² a trial.
INTEGRALS = {
    "gaussian": lambda u: np.pi * special.erfi(u / np.sqrt(2)),
    "laplace": lambda u: 2 * np.expm1(u),
    "cauchy": lambda u: np.pi * (u + u**3 / 3),
    "logistic": lambda u: 2 * (u + np.sinh(u)),
}


def test_curves_from_precision_1_at_rate_one_hundredth():
    adaptive = analytic.precision_at_fixed_error_rate(TRIALS, analytic.optimal_error_rate())
    fixed = analytic.precision_at_fixed_difficulty(TRIALS, 1)
    assert_allclose(adaptive, [1.22, 2.42, 7.03, 22.02], atol=5e-3)
    assert_allclose(fixed, [1.22, 2.06, 3.06, 3.80], atol=5e-3)
    assert_allclose(analytic.error_rate(fixed, 1), [0.1122, 0.0198, 0.0011, 0.0001], atol=5e-5)


@pytest.mark.parametrize("noise", analytic.NOISES)
@pytest.mark.parametrize("difficulty", [0.7, np.array([[1e-4], [1], [8]])])
@pytest.mark.parametrize("initial", [0, 2])
def test_fixed_difficulty_meets_its_closed_form(noise, difficulty, initial):
    trials, integral = np.array([1e3, 0, 1, 1e15, 1e3, 1e6]), INTEGRALS[noise]
    beta = analytic.precision_at_fixed_difficulty(trials, difficulty, initial, 0.03, noise)
    expected = integral(initial * difficulty) + 0.03 * difficulty**2 * trials
    assert_allclose(integral(beta * difficulty), expected, rtol=1e-7)


@pytest.mark.parametrize("noise", analytic.NOISES)
def test_fixed_error_rate_is_the_limit_of_small_steps(noise):
    beta, rates = np.full(3, 2.0), [0.05, 0.2, 0.4]
    for _ in range(500):
        delta = analytic.difficulty_for(rates, beta, noise)
        beta += 0.02 * analytic.learning_gain(beta, delta, noise)
    assert_allclose(analytic.precision_at_fixed_error_rate(500, rates, 2, 0.02, noise), beta, 1e-3)


def test_long_training_reaches_the_relative_precision():
    rates = [analytic.optimal_error_rate(), 0.05, 0.4]
    beta = analytic.precision_at_fixed_error_rate(1e12, rates)
    assert_allclose(beta / beta[0], analytic.relative_precision(rates))


def test_bounded_noise_stops_teaching_once_errors_end():
    trials = np.array([10, 100, 1e9])
    beta = analytic.precision_at_fixed_difficulty(trials, 1, 0.5, noise=stats.triang(0.5, -1, 2))
    assert_allclose(beta, 1 - 0.5 * np.exp(-0.01 * trials))
    beta = analytic.precision_at_fixed_difficulty(trials, 1, 0.5, noise=stats.uniform(-1, 2))
    assert_allclose(beta, [0.55, 1, 1])


@pytest.mark.parametrize(("trials", "difficulty"), [(0, 1), (100, 0), (1e9, 100), (1e-300, 1)])
def test_nothing_to_learn(trials, difficulty):
    beta = analytic.precision_at_fixed_difficulty(trials, difficulty, 3)
    assert isinstance(beta, float)
    assert beta == 3


def test_whole_trials_run_slightly_ahead_of_continuous_time():
    beta = 1.0
    for _ in range(100):
        beta += 0.01 * analytic.learning_gain(beta, 1)
    assert analytic.error_rate(beta, 1) == pytest.approx(0.1121, abs=5e-5)
    assert 0 < beta - analytic.precision_at_fixed_difficulty(100, 1) < 1e-3


def test_long_curves_meet_the_closed_form():
    trials, difficulty = np.append([0, 1e-300, 0], np.geomspace(1e12, 1, 1000)), np.c_[[0, 1, 3, 1]]
    u = analytic.precision_at_fixed_difficulty(trials, difficulty) * difficulty
    integral = INTEGRALS["gaussian"]
    assert_allclose(integral(u), integral(difficulty) + 0.01 * difficulty**2 * trials, rtol=1e-7)


@pytest.mark.parametrize("unit", [1e-20, 1e20])
def test_units_do_not_matter(unit):
    curve = analytic.precision_at_fixed_difficulty
    assert_allclose(curve(TRIALS, 1 / unit, unit, 0.01 * unit**2), unit * curve(TRIALS, 1))
    wide = stats.norm(scale=unit)
    assert_allclose(curve(TRIALS, unit, noise=wide), curve(TRIALS, 1))
