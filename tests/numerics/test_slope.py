import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import expit

from lawgold._numerics.slope import fit_slopes, logistic_slope
from lawgold._support.status import Status

LEVELS = np.geomspace(0.001, 1, 20)
TOTAL = np.full(20, 100)


def counts(slopes, seed=0):
    return np.random.default_rng(seed).binomial(100, expit(np.outer(slopes, LEVELS)))


@pytest.mark.filterwarnings("error")
def test_newton_agrees_with_scikit_learn():
    correct = counts([-3, 0.1, 1, 5, 13, 80, 600])
    ours, theirs = (fit_slopes(LEVELS, correct, TOTAL, s)[0] for s in ("newton", "scikit-learn"))
    assert ours == pytest.approx(theirs, rel=1e-6)


@pytest.mark.parametrize("solver", ["newton", "scikit-learn"])
def test_there_is_no_penalty(solver):
    slope, scaled = (fit_slopes(k * LEVELS, counts([9]), TOTAL, solver)[0] for k in (1, 100))
    assert scaled == pytest.approx(slope / 100, rel=1e-6)


def test_known_slope_is_recovered():
    slopes = fit_slopes(LEVELS, counts([5] * 2000), TOTAL)[0]
    assert slopes.mean() == pytest.approx(5, rel=0.015)
    assert slopes.std() / 5 == pytest.approx(0.08, abs=0.02)


def test_no_finite_slope_has_a_status():
    slope, status = fit_slopes(LEVELS, np.array([TOTAL, 0 * TOTAL, TOTAL / 2]), TOTAL)
    assert list(status) == [Status.ALL_CORRECT, Status.ALL_WRONG, Status.OK]
    np.testing.assert_equal(slope, [np.nan, np.nan, 0])


@given(st.integers(0, 1000), st.floats(-3, 3), st.floats(-1e6, 1e6), st.floats(-4, 4))
def test_single_precision_fit_converges_from_any_guess(seed, slope, guess, log_size):
    rng = np.random.default_rng(seed)
    level = np.abs(rng.normal(size=300))
    correct = rng.random(300) < expit(slope * level)
    exact = brentq(lambda b: level @ (correct - expit(b * level)), -1e3, 1e3)
    arrays = (np.float32(a) for a in (level * 10**log_size, correct, np.ones(300)))
    found = logistic_slope(*arrays, guess, 0.02) * 10**log_size
    assert found == pytest.approx(exact, rel=2e-5, abs=2e-6)
