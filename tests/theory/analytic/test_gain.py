"""Published numbers are those of Wilson et al. (2019), or follow from their equations."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

from lawgold import InputError, analytic

TWINS = dict(
    gaussian=stats.norm, laplace=stats.laplace, cauchy=stats.cauchy, logistic=stats.logistic
)


@pytest.mark.parametrize(
    ("noise", "u", "rate", "digits"),
    [
        ("gaussian", 1, 0.158655, 6),
        ("laplace", 1, 0.183940, 6),
        ("cauchy", 1, 0.25, 12),
        ("logistic", 1.5434, 0.1760, 4),
    ],
)
def test_optimum(noise, u, rate, digits):
    for given_as in noise, noise.upper(), TWINS[noise], TWINS[noise]():
        assert analytic.optimal_difficulty([1, 4], given_as) == pytest.approx([u, u / 4], abs=5e-5)
        assert analytic.optimal_error_rate(given_as) == pytest.approx(
            rate, abs=max(0.5 * 10**-digits, 1e-9)
        )


def test_gaussian_relative_gain():
    gain = analytic.relative_gain([0.01, 0.05, 0.10, 0.20, 0.30, 0.40, 0.45])
    assert_allclose(gain, [0.256, 0.701, 0.929, 0.974, 0.754, 0.405, 0.206], atol=5e-4)


@pytest.mark.parametrize(
    ("noise", "u"),
    [
        (stats.t(0.3), 1),  # for any degrees of freedom
        ("t(3)", 1),
        (stats.gennorm(4), 4**-0.25),
        (stats.norm(scale=1e-6), 1e-6),
        (stats.dgamma(3), 3),
        (stats.dgamma(0.5), 0.5),
        (stats.triang(0.5, -1, 2), 0.5),
        (stats.semicircular, 0.5**0.5),
    ],
)
def test_scipy_optimum_meets_its_closed_form(noise, u):
    assert analytic.optimal_difficulty(1, noise) == pytest.approx(u, rel=1e-8)


@pytest.mark.skipif(not hasattr(stats, "Mixture"), reason="needs SciPy 1.15")
def test_two_peaks_give_the_higher_one_and_a_band_around_it_alone():
    noise = stats.Mixture([stats.Normal(), stats.Normal(sigma=1000)], weights=[0.45, 0.55])
    assert analytic.optimal_difficulty(1, noise) == pytest.approx(1000)
    assert analytic.near_optimal_band(0.5, noise)[1] < 0.55 / 2


@pytest.mark.parametrize("noise", analytic.NOISES)
def test_named_noise_equals_scipy_far_into_the_tail(noise):
    twin, u = TWINS[noise], np.array([0, 1e-9, 0.3, 1, 5, 30])
    assert_allclose(analytic.error_rate(2, u / 2, noise), twin.sf(u), rtol=1e-12)
    assert_allclose(analytic.learning_gain(2, u / 2, noise), u / 2 * twin.pdf(u), rtol=1e-12)
    rates = np.array([1e-100, 1e-12, 0.1, 0.499])
    # Older releases of SciPy lose the Cauchy tail, so its closed form stands in.
    expected = 1 / np.tan(np.pi * rates) if noise == "cauchy" else twin.isf(rates)
    assert_allclose(analytic.difficulty_for(rates, 1, noise), expected, rtol=1e-11)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("noise", [*analytic.NOISES, "t(3)"])
def test_ends(noise):
    assert analytic.relative_gain([0, 0.5], noise) == pytest.approx([0, 0], abs=1e-15)
    assert analytic.difficulty_for(0, 1, noise) == math.inf
    assert analytic.precision_at_fixed_difficulty([], 1, noise=noise).shape == (0,)


def test_gain_survives_where_the_density_underflows():
    assert_allclose(analytic.gain_factor(1e-300, "cauchy"), 1e-300, rtol=1e-10)


@given(st.sampled_from(analytic.NOISES), st.floats(0.01, 100), st.floats(1e-6, 0.499))
def test_gain_is_the_slope_of_the_error_rate_and_never_beats_the_optimum(noise, beta, rate):
    delta = analytic.difficulty_for(rate, beta, noise)
    low, same, high = analytic.error_rate(beta * np.array([1 - 1e-5, 1, 1 + 1e-5]), delta, noise)
    gain = analytic.learning_gain(beta, delta, noise)
    assert_allclose([same, (low - high) / (2e-5 * beta)], [rate, gain], rtol=1e-6)
    assert_allclose(analytic.gain_factor(rate, noise), gain * beta)
    assert analytic.relative_gain(rate, noise) <= 1 + 1e-12


@pytest.mark.parametrize(("of", "power"), [("gain", 1), ("precision", 2)])
def test_gaussian_band_meets_lamberts_function(of, power):
    within = np.array([1e-4, 0.02, 0.5, 0.99])
    argument = -((1 - within) ** (2 * power)) / np.e
    ends = [special.ndtr(-np.sqrt(-special.lambertw(argument, k).real)) for k in (-1, 0)]
    assert_allclose(analytic.near_optimal_band(within, of=of), ends, rtol=1e-9)


@pytest.mark.parametrize(
    ("noise", "message"),
    [
        ("gausian", "Did you mean gaussian"),
        (stats.uniform(-1, 2), r"uniform\(-1, 2\) noise has no optimal error rate"),
        (stats.arcsine(-1, 2), "no optimal error rate"),
        (stats.truncnorm(-0.5, 0.5), "no optimal error rate"),
        (stats.norm(0.1), "symmetric about 0"),
        (stats.skewnorm(2, -stats.skewnorm(2).median()), "symmetric about 0"),
        (stats.dlaplace(1), "continuous"),
        (stats.t, "needs its parameters"),
        (stats.t(-1), "valid value"),
        (stats.t([2, 3]), "one valid value"),
        (None, "continuous SciPy distribution"),
        ("t()", r"t\(df, loc, scale\)"),
        ("t(df)", "plain numbers"),
        ("hypsecnt()", "Did you mean hypsecant"),
    ],
)
def test_bad_noise(noise, message):
    with pytest.raises(InputError, match=message):
        analytic.optimal_error_rate(noise)


def test_noise_without_an_optimum_still_has_an_error_rate():
    assert analytic.error_rate(1, 0.5, stats.uniform(-1, 2)) == 0.25


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("relative_gain", [15], r"Did you mean 0\.15\?"),
        ("relative_gain", [[0.1, 0.85]], r"Did you mean 0\.15\?"),
        ("relative_gain", [[0.1, math.nan]], "error_rate is nan"),
        ("error_rate", [-1, 1], "precision is -1"),
        ("error_rate", [1, math.inf], "difficulty is inf"),
        ("error_rate", [[1, 2], [1, 2, 3]], r"precision \(2,\), difficulty \(3,\)"),
        ("optimal_difficulty", ["laplace"], "precision must be a number"),
        ("optimal_difficulty", [0], "greater than 0"),
        ("near_optimal_band", [2], r"Did you mean 0\.02\?"),
        ("near_optimal_band", [0.1, "gaussian", "gian"], "Did you mean gain"),
        ("precision_at_fixed_difficulty", [-1, 1], "trials is -1"),
        ("precision_at_fixed_difficulty", [1, 1e200], "at most"),
        ("precision_at_fixed_difficulty", [1, 1, 0, 1, "dgamma(0.5)"], "cannot be integrated"),
    ],
)
def test_bad_numbers(name, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(analytic, name)(*arguments)
