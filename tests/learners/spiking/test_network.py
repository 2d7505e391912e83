from contextlib import closing

import numpy as np
import pytest

import lawgold as lg
from lawgold._numerics.noise import LANES, Seeds
from lawgold.learners.mt.population import draw_population
from lawgold.learners.spiking.decision import mean_decision
from lawgold.learners.spiking.network import Network
from lawgold.learners.spiking.parameters import _counts_fit

COPIES = 1000


def network_of(fano_factor, time_step):
    cells = {"baseline": np.zeros(len(fano_factor)), "fano_factor": np.asarray(fano_factor)}
    return closing(Network(cells, time_step))


def test_counts_keep_their_mean_and_fano_factor_up_to_the_coarsest_step_allowed():
    steps = 125
    cases = [(m, f) for m in (2, 10, 70) for f in (1, 2, 5)] + [(96, 1)]
    assert all(_counts_fit(*case, steps) for case in cases)
    assert not _counts_fit(70, 5, 100) and not _counts_fit(110, 1, steps)
    mean, fano = np.repeat(np.array(cases, float), COPIES, axis=0).T
    with network_of(fano, 1 / steps) as network:
        trials = [network.trial(seed, mean, steps, 0).spikes for seed in range(60)]
    counts = np.array([np.bincount(spikes.neurons, minlength=mean.size) for spikes in trials])
    counts = counts.T.reshape(len(cases), -1)
    np.testing.assert_allclose(counts.mean(1), mean[::COPIES], rtol=0.02)
    np.testing.assert_allclose(counts.var(1) / counts.mean(1), fano[::COPIES], rtol=0.06)
    neurons, starts = trials[0]
    assert all((np.diff(step) > 0).all() for step in np.split(neurons, starts[1:-1]))
    in_step = np.mean([np.diff(spikes.starts) for spikes in trials], axis=0)
    np.testing.assert_allclose(in_step, mean.sum() / steps, rtol=0.01)


def test_low_rates_keep_theirs_too():
    mean, fano = np.full(400_000, 0.3), np.repeat([1.0, 5.0], 200_000)
    with network_of(fano, 0.02) as network:
        fired = [network.trial(seed, mean, 50, 0).spikes.neurons for seed in range(3)]
    counts = np.hstack([np.bincount(f, minlength=mean.size).reshape(2, -1) for f in fired])
    np.testing.assert_allclose(counts.mean(1), 0.3, rtol=0.02)
    np.testing.assert_allclose(counts.var(1) / counts.mean(1), [1, 5], rtol=0.06)


@pytest.mark.parametrize("mean, fano", [(0.2, 5), (3, 1.01), (20, 3), (70, 5), (400, 1.5)])
def test_the_limit_on_the_step_agrees_with_scipy(mean, fano):
    from scipy.stats import nbinom

    count = np.arange(3000)
    chance = nbinom.pmf(count, mean / (fano - 1), 1 / fano)
    for steps in range(1, 800, 3):
        capped = np.minimum(count, steps)
        first, second = chance @ capped, chance @ capped**2
        fits = first > 0.995 * mean and (second - first**2) / first > 0.975 * fano
        assert _counts_fit(mean, fano, steps) == fits


def test_the_decision_is_the_weighted_spikes_plus_a_random_walk():
    mean = np.full(50, 3.0)
    with network_of(np.ones(50), 0.01) as network:
        network.weights[:] = weights = np.linspace(-1, 2, 50)
        (neurons, starts), trace = network.trial(1, mean, 20, 0)
        np.testing.assert_allclose(trace, np.cumsum(weights[neurons])[starts[1:] - 1])

        bounded = network.trial(1, mean, 20, 0, bound=30)
        crossing = np.argmax(np.abs(trace) >= 30) + 1
        assert 1 < crossing < 20 and bounded.trace == trace[:crossing]
        np.testing.assert_array_equal(bounded.spikes.neurons, neurons[: starts[crossing]])

        walks = np.array([network.trial(seed, 0 * mean, 4, 8).trace for seed in range(1500)])
    np.testing.assert_allclose(walks.std(0), 8 * np.sqrt([0.25, 0.5, 0.75, 1]), rtol=0.06)


def test_the_drift_of_a_frozen_trial_is_what_brian_computes():
    population = draw_population(lg.Spiking(neurons=50), Seeds(0, 0))
    with closing(Network(population, 0.001)) as network:
        network.weights[:] = np.random.default_rng(0).normal(size=50)
        mean = population["baseline"] / 5
        np.testing.assert_allclose(
            network.drift(7, mean, 200), network.trial(7, mean, 200, 0).trace, atol=1e-9
        )


def test_the_mean_decision_is_that_of_drift_and_diffusion():
    drift, bound, noise = 2.0, 1.0, 1.5  # in a second
    stream, path = Seeds(0, 0).stream(0, LANES), drift * np.arange(1, 20_001) / 5000
    plus, time, _ = np.mean([mean_decision(path, noise * 2, bound, stream) for _ in range(12)], 0)
    rate = drift * bound / noise**2
    assert plus == pytest.approx(1 / (1 + np.exp(-2 * rate)), abs=0.03)
    assert 4 * time == pytest.approx(bound / drift * np.tanh(rate), rel=0.09)
