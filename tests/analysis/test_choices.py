import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import lawgold as lg
from lawgold.analysis.choices import roc_areas

SMALL = lg.preset("lawgold2009").replace(
    {"trials": 3000, "record.checkpoints": 2, "learner.neurons": 72, "learner.learning_rate": 2e-5}
)


@given(st.integers(0, 1000), st.integers(2, 70), st.integers(1, 40), st.sampled_from([0, 1, 6]))
def test_areas_are_those_of_scikit_learn(seed, trials, neurons, digits):
    rng = np.random.default_rng(seed)
    responses = abs(rng.normal(1, 2, (trials, neurons)).clip(0).round(digits)).astype(np.float32)
    choices = rng.random((2, trials)) < 0.3
    choices[:, :2] = True, False
    areas = roc_areas(responses, choices)
    for k, j in (0, 0), (1, neurons // 2), (1, neurons - 1):
        assert areas[k, j] == pytest.approx(roc_auc_score(choices[k], responses[:, j]), abs=1e-12)


def test_choice_probability_follows_from_each_neurons_correlation_with_the_decision():
    # For Gaussian responses and an unbiased choice, the area is
    # ½ + (2/π)·arcsin(r/√2). Equal baselines and weights that sum to 0 give both.
    alike = {"learner.baseline": (200, 200), "learner.fano_factor": (1, 1), "trials": 1}
    noise = {"learner.multiplicative_noise": 0, "learner.decision_noise": 1}
    result = lg.run(SMALL.replace(alike | noise))
    direction, rank = result.preferred_direction.values[0], result["rank"].values[0]
    w = 0.01 * np.sin(np.radians(direction)) * (1 + rank)
    result["weights"][0] = w
    found = lg.choice_probability(result, trials=40_000).isel(replicate=0)
    angle = abs((direction[:, None] - direction + 180) % 360 - 180)
    correlation = 0.5 * (1 - abs(rank[:, None] - rank) / 20) * np.exp(-angle / 30) + np.eye(72) / 2
    r = np.sqrt(200) * correlation @ w / np.sqrt(200 * w @ correlation @ w + 1)
    side = np.sign(direction) * (direction != -180)
    np.testing.assert_array_equal(found.preferred_side, side)
    expected = 0.5 + 2 / np.pi * np.arcsin(np.where(side < 0, -r, r) / np.sqrt(2))
    assert expected.max() > 0.6
    np.testing.assert_allclose(found.choice_probability, expected, atol=0.012)
    assert found.plus_choices.item() == pytest.approx(0.5, abs=0.01)


@pytest.fixture(scope="module")
def result():
    return lg.run(SMALL.replace({"replicates": 2}))


def test_a_checkpoint_gives_the_same_alone_or_with_others(result):
    every = lg.choice_probability(result, at="all").choice_probability
    np.testing.assert_array_equal(every[:, -1], lg.choice_probability(result).choice_probability)
    one = lg.choice_probability(result.sel(replicate=1), at=1500).choice_probability
    np.testing.assert_array_equal(every[1:, 1], one)
    assert (every[:, -1] != lg.choice_probability(result, seed=1).choice_probability).any()


def test_groups_run_from_the_most_sensitive_neurons(result):
    found = lg.choice_probability(result).isel(replicate=1)
    threshold = lg.neurometric_thresholds(result).task_threshold.values[1]
    worse = found.choice_probability.values[np.argsort(threshold, kind="stable")[36:]]
    assert found.group_choice_probability.sel(group="50–100 %") == pytest.approx(worse.mean())
    assert found.group_sensitivity[0] == pytest.approx(1 / threshold.min())


def test_a_learner_that_always_chooses_one_side_has_a_status(result):
    biased = result.copy(deep=True)
    biased["weights"][0] = 10
    found = lg.choice_probability(biased)
    assert found.status.values.tolist() == [lg.Status.ONE_CHOICE, lg.Status.OK]
    assert found.choice_probability.isnull().mean("neuron").values.tolist() == [1, 0]
