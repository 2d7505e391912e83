"""More than two choices, against direct integration, closed forms and sampling."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from lawgold import InputError, analytic
from lawgold._numerics.accumulators import among
from lawgold._numerics.distributions import distribution

pytestmark = pytest.mark.filterwarnings("error")

TWINS = dict(
    gaussian=stats.norm, laplace=stats.laplace, cauchy=stats.cauchy, logistic=stats.logistic
)


def test_the_gaussian_optima_of_an_independent_quadrature():
    best = [analytic.optimal_error_rate(choices=count) for count in (2, 3, 4, 8, 10, 16, 100)]
    assert_allclose(best, [0.1587, 0.2109, 0.2383, 0.2843, 0.2952, 0.3140, 0.3582], atol=5e-5)


@pytest.mark.parametrize(("noise", "wider"), [("gaussian", np.sqrt(2)), ("cauchy", 2)])
def test_two_accumulators_are_the_theory_of_their_difference(noise, wider):
    one, two = distribution(noise), among(distribution(noise), 2)
    rates = np.geomspace(1e-15, 0.499, 30)
    u = one.signal(rates)
    assert_allclose(two.tail(wider * u), rates, rtol=1e-6)
    assert_allclose(two.density(wider * u), one.density(u) / wider, rtol=1e-6)
    assert_allclose(two.signal(rates), wider * u, rtol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("noise", analytic.NOISES)
@pytest.mark.parametrize("choices", [3, 360, 100_000])
def test_the_error_rate_is_its_integral(noise, choices):
    twin, rates = TWINS[noise], [0.6, 0.2, 1e-3, 1e-15]

    def erring(z, u):
        above = np.minimum(twin.sf(z + u), 1 - 1e-16)
        return twin.pdf(z) * -np.expm1((choices - 1) * np.log1p(-above))

    nodes, weights = special.roots_legendre(20)
    steps = np.r_[0, np.geomspace(1e-2, 1e30 if noise == "cauchy" else 200, 300)]
    for rate, u in zip(rates, analytic.difficulty_for(rates, 1, noise, choices), strict=True):
        edges = np.unique(np.r_[steps, -steps, steps - u, -steps - u])
        half = np.diff(edges)[:, None] / 2
        total = np.sum(half * weights * erring(edges[:-1, None] + half * (nodes + 1), u))
        assert total == pytest.approx(rate, rel=1e-6, abs=0)


@pytest.mark.parametrize("noise", ["laplace", "t(3)", "cosine()"])
def test_sampled_accumulators_err_as_often(noise):
    twin = {"laplace": stats.laplace, "t(3)": stats.t(3), "cosine()": stats.cosine}[noise]
    samples = twin.rvs(size=(5, 20_000), random_state=0)
    u = np.array([0, 1, 3])
    sampled = np.mean(samples[0] + u[:, None] < samples[1:].max(0), 1)
    assert_allclose(analytic.error_rate(2, u / 2, noise, 5), sampled, atol=0.015)


def test_with_long_tails_and_many_choices_the_best_accuracy_is_one_over_e():
    """The best rival then follows Fréchet's law, P(u) = exp(−M/πu)."""
    assert analytic.optimal_error_rate("cauchy", 100_000) == pytest.approx(1 - 1 / np.e, abs=1e-3)


@pytest.mark.parametrize("noise", ["gaussian", "laplace"])
def test_the_gain_is_the_slope_of_the_error_rate_and_the_band_lies_around_its_peak(noise):
    model = {"noise": noise, "choices": 10}
    rates = np.linspace(0.01, 0.89, 23)
    delta = analytic.difficulty_for(rates, 2, **model)
    low, same, high = analytic.error_rate([[2 - 1e-4], [2], [2 + 1e-4]], delta, **model)
    assert_allclose(same, rates)
    assert_allclose(analytic.learning_gain(2, delta, **model), (low - high) / 2e-4, rtol=1e-6)
    assert_allclose(analytic.gain_factor(rates, **model), (low - high) / 1e-4, rtol=1e-6)
    assert analytic.relative_gain(rates, **model).max() <= 1
    band = analytic.near_optimal_band(0.4, of="precision", **model)
    assert band[0] < analytic.optimal_error_rate(**model) < 0.5 < band[1]
    assert_allclose(analytic.relative_precision(band, **model), 0.6)


def test_learning_curves_take_the_time_that_their_gain_implies():
    trials = [0, 100, 10_000]
    beta = analytic.precision_at_fixed_difficulty(trials, 1.5, choices=4)
    taken = [
        integrate.quad(lambda it: 100 / analytic.learning_gain(it, 1.5, choices=4), *ends)[0]
        for ends in pairwise(beta)
    ]
    assert_allclose(taken, np.diff(trials), rtol=1e-7)
    stepped = 1.0
    for _ in range(100):
        delta = analytic.difficulty_for(0.6, stepped, choices=4)
        stepped += 0.01 * analytic.learning_gain(stepped, delta, choices=4)
    curve = analytic.precision_at_fixed_error_rate(100, 0.6, choices=4)
    assert curve == pytest.approx(stepped, rel=1e-3)


def test_ends():
    assert analytic.error_rate(1, [0, 1e50], choices=3) == pytest.approx([2 / 3, 0], abs=1e-15)
    assert analytic.relative_gain([0, 2 / 3, 1 - 1 / 3], choices=3) == pytest.approx(0, abs=1e-12)
    assert analytic.difficulty_for(0, choices=3) == np.inf
    assert analytic.difficulty_for([], choices=3).shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"choices": 1}, "choices is 1"),
        ({"choices": 2.5}, "whole number"),
        ({"choices": [3, 4]}, "choices is"),
        ({"choices": 10**6}, "at most 100000"),
        ({"choices": 4, "error_rate": 0.8}, r"between 0 and 0\.75\. Did you mean 0\.2\?"),
        ({"choices": 4, "noise": "dgamma(0.5)"}, "cannot be integrated over 4 choices"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        analytic.relative_gain(**{"error_rate": 0.2} | arguments)
