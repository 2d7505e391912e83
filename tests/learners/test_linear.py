import numpy as np
import pytest
from scipy import stats

import lawgold as lg
from lawgold._numerics.noise import Seeds
from lawgold.learners.linear.learner import normal_and_chi_squared


def final(learner, schedule, trials, replicates=1000):
    record = {"checkpoints": 1, "trials": False, "state": False}
    experiment = lg.Experiment(
        learner=learner, schedule=schedule, trials=trials, replicates=replicates, record=record
    )
    return lg.run(experiment, workers=1)


def with_whole_vectors(kind, dimensions, error_rate, trials, count=4000):
    """The models as they are defined, with e as the first axis: precision before and after."""
    rng = np.random.default_rng(1)
    w = rng.standard_normal((count, dimensions))
    if kind == "perceptron":
        w = w[w[:, 0] / np.linalg.norm(w, axis=1) > np.cos(0.4 * np.pi)]
    else:
        w[:, 0] = abs(w[:, 0]) + 0.5

    def precision():
        return w[:, 0] / np.linalg.norm(w[:, 1:] if kind == "perceptron" else w, axis=1)

    before, margin = precision(), stats.norm.isf(error_rate)
    for _ in range(trials):
        side, x = rng.choice([-1, 1], len(w)), rng.standard_normal(w.shape)
        if kind == "perceptron":
            x *= 2
            x[:, 0] = side * 2 * margin / precision()
            step = np.sign((w * x).sum(1)) != side
        else:
            x[:, 0] += side * margin / np.maximum(precision(), 0.001)
            step = 0.05 / (1 + np.exp(3 * side * (w * x).sum(1) / np.linalg.norm(w, axis=1)))
        w += (step * side)[:, None] * x
    return before, precision()


@pytest.mark.parametrize("kind", ["perceptron", "logistic-perceptron"])
@pytest.mark.parametrize("dimensions", [2, 3, 12])
def test_two_numbers_have_the_distribution_of_the_whole_vector(kind, dimensions):
    schedule = {"kind": "oracle", "target_accuracy": 0.8}
    ours = final({"kind": kind, "dimensions": dimensions}, schedule, 60).precision_curve.values.T
    for simulated, whole in zip(ours, with_whole_vectors(kind, dimensions, 0.2, 60), strict=True):
        assert stats.ks_2samp(simulated, whole).pvalue > 0.001


@pytest.mark.parametrize("freedom", [1, 2, 3, 98, 10**6])
def test_normal_and_chi_squared(freedom):
    stream = Seeds(0, 0).stream(0)
    z, rest = np.array([normal_and_chi_squared(stream, freedom) for _ in range(20_000)]).T
    assert stats.kstest(z, stats.norm.cdf).pvalue > 0.001
    assert stats.kstest(rest, stats.chi2(freedom).cdf).pvalue > 0.001
    assert stats.spearmanr(abs(z), abs(rest - freedom)).pvalue > 0.001


def test_a_perceptron_starts_at_once_in_very_many_dimensions():
    result = final({"kind": "perceptron", "dimensions": 10**8}, "oracle", 1, replicates=3)
    assert result.precision_curve[:, 0].values == pytest.approx(1 / np.tan(0.4 * np.pi), rel=1e-5)


@pytest.mark.parametrize("first, last", [(0.1, 1.0), (1.0, 0.1)])
def test_the_bayesian_posterior_is_the_same_in_either_order(first, last):
    ramp = {"kind": "ramp", "start_level": first, "end_level": last}
    result = lg.run(lg.Experiment(learner="bayesian", schedule=ramp, trials=50, replicates=300))
    total = np.sum(
        np.geomspace(0.1, 1, 50) ** 2
    )  # w is normal, with mean total·e and variance total
    along, across = result.state_learner_along, result.state_learner_across
    assert stats.kstest(along, stats.norm(total, np.sqrt(total)).cdf).pvalue > 0.001
    assert stats.kstest(across**2 / total, stats.chi2(49).cdf).pvalue > 0.001


def test_easier_is_always_better_for_the_bayesian():
    means = [
        final("bayesian", {"target_accuracy": target}, 400, 20).precision.mean()
        for target in (0.6, 0.7, 0.8, 0.85, 0.9, 0.99)
    ]
    assert (np.diff(means) > 0).all()


def test_a_learner_at_chance_has_no_threshold():
    result = final("bayesian", {"kind": "fixed", "level": 0}, 5, 1)
    assert (result.precision, result.test_accuracy) == (0, 0.5)
    assert np.isnan(result.threshold) and result.status == lg.Status.THRESHOLD_OUT_OF_RANGE
