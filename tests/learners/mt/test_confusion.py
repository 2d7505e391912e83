"""The frozen test of more than two directions, against integrals and against counting."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.optimize import minimize_scalar
from scipy.stats import norm

import lawgold as lg


def trained(directions, **learner):
    changes = {"task.directions": directions, "feedback.kind": "answer", "record.checkpoints": 0}
    return lg.run(
        {"trials": 600, "learner": {"neurons": 600, "learning_rate": 4e-6} | learner} | changes
    )


def around(count):
    return [360 * k / count - 90 for k in range(count)]


def mean_counts(result, level):
    """As (direction, neuron), before they are rectified."""
    run, directions = result.isel(replicate=0), lg.experiment_of(result).task.directions
    distance = (np.array(directions)[:, None] - run.preferred_direction.values + 180) % 360 - 180
    null, preferred = run.null_gain.values, run.preferred_gain.values
    return run.baseline.values + level * (null + (preferred - null) * np.exp(-(distance**2) / 1800))


def counted(result, level, trials):
    """The confusion matrix of trials that NumPy simulates."""
    rng, weights = np.random.default_rng(0), result.weights.values[0].T
    sd, matrix = lg.experiment_of(result).learner.decision_noise / np.sqrt(2), []
    noise = rng.standard_normal((trials, len(weights)), np.float32)
    for mean in mean_counts(result, level).astype("f4"):
        spread = np.sqrt(result.fano_factor.values[0] * mean).astype("f4")
        outputs = np.maximum(mean + spread * noise, 0) @ weights
        choices = (outputs + rng.normal(0, sd, outputs.shape)).argmax(1)
        matrix.append(np.bincount(choices, minlength=weights.shape[1]) / trials)
    return np.array(matrix)


@pytest.fixture(scope="module")
def four():
    return trained(around(4))


@pytest.mark.slow
def test_neurons_without_noise_give_the_integral_over_independent_pools():
    result = trained(around(5), fano_factor=(0, 0))
    level = result.test_level[16].item()
    outputs = mean_counts(result, level) @ result.weights.values[0].T / (8 / np.sqrt(2))
    for shown, chosen in (0, 0), (0, 1), (3, 3), (4, 1):
        leads = outputs[shown, chosen] - np.delete(outputs[shown], chosen)
        exact = quad(lambda z, leads=leads: norm.pdf(z) * norm.cdf(z + leads).prod(), -9, 9)[0]
        assert result.confusion[0, 16, shown, chosen] == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize(
    ("directions", "learner"),
    [
        (around(4), {}),
        ([0, 15, 30, 180], {"decision_noise": 0}),  # neighbouring pools share most of their noise
        (around(3), {"neurons": 30, "decision_noise": 0.5, "learning_rate": 1e-4}),
        pytest.param(around(20), {}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_the_confusions_are_those_of_counted_trials(directions, learner):
    result = trained(directions, **learner)
    confusion = result.confusion.isel(replicate=0, test_level=15)
    counts = counted(result, confusion.test_level.item(), 10_000)
    np.testing.assert_allclose(confusion, counts, atol=0.03)
    assert np.trace(confusion) / len(counts) == pytest.approx(counts.diagonal().mean(), abs=0.012)
    np.testing.assert_allclose(result.confusion.sum("chosen"), 1, atol=1e-6)


def test_precision_and_threshold_are_those_of_the_curve(four):
    levels, right = four.test_level.values, four.test_correct.values[0] / 100
    np.testing.assert_allclose(right, np.einsum("lkk->l", four.confusion[0]) / 4, atol=1e-6)
    assert right[0] == pytest.approx(1 / 4, abs=0.005)

    def misfit(beta):
        p = 1 / (1 + 3 * np.exp(-beta * levels))
        return -right @ np.log(p) - (1 - right) @ np.log(1 - p)

    assert four.precision == pytest.approx(minimize_scalar(misfit, bounds=(0, 20)).x, rel=1e-4)
    there = lg.evaluate(four, evaluation={"levels": 2, "min_level": four.threshold.item()})
    assert there.test_correct[0, 0] / 100 == pytest.approx(0.25 + 0.632 * 0.75, abs=0.002)
    assert lg.evaluate(four, seed=1).precision == pytest.approx(four.precision, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["auto", "simulate"])
def test_the_other_methods_count_answers(four, method):
    tested = lg.evaluate(four, evaluation={"method": method, "trials_per_level": 4000})
    assert (tested.test_correct % 1 == 0).all()
    np.testing.assert_allclose(tested.test_correct / 4000, four.test_correct / 100, atol=0.035)


def test_pools_that_are_the_same_share_their_choices():
    edited = trained(around(4), decision_noise=0)
    edited["weights"][0, 1] = edited.weights[0, 0]
    confusion = lg.evaluate(edited).confusion[0, -1, 0]
    np.testing.assert_allclose(confusion[:2], 0.5, atol=0.05)


@pytest.mark.slow
def test_correlated_neurons_against_simulated_trials():
    result = trained(around(4), neurons=720, copies=36, correlation=0.5, decision_noise=0)
    counting = lg.evaluate(result, evaluation={"method": "simulate", "trials_per_level": 10_000})
    assert result.precision == pytest.approx(counting.precision, rel=0.025)


@pytest.mark.slow
def test_the_oracle_sets_the_target_accuracy(four):
    held = {"trials": 1, "schedule": "oracle", "learner.learning_rate": 0}
    result = lg.run(held | {"schedule.target_accuracy": 0.6}, start=four)
    counts = counted(result, result.level[0, -1].item(), 10_000)
    assert counts.diagonal().mean() == pytest.approx(0.6, abs=0.012)
