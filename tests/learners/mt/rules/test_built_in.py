"""Choosing a rule: in scans, phases and saved runs, and with the parameters that go with it."""

from typing import get_args

import numpy as np
import pytest
import xarray as xr

import lawgold as lg
from lawgold.learners.mt.rules.built_in import RULES, hebbian
from lawgold.learners.mt.rules.parameters import Rule

SMALL = {"trials": 150, "learner.neurons": 800, "learner.learning_rate": 5e-6}
SMALL |= {"feedback.share": 0.7, "record.checkpoints": 1}
TRIALS = ["decision", "expected_reward", "weights", "precision"]


def test_every_rule_has_its_name_and_may_be_given_as_a_function():
    assert get_args(get_args(Rule)[0]) == tuple(RULES)
    assert lg.MT(rule=hebbian).rule == lg.MT(rule="Hebbian").rule == "hebbian"


def test_cells_equal_runs_even_beside_a_value_that_some_ignore():
    window = {"learner.expectation_window": 40}
    recorded = {"replicates": 1, "record.trials": True, "record.weights": True}
    scan = lg.scan(SMALL | window | recorded, {"learner.rule": list(RULES)})
    for rule in RULES:
        run = lg.run(SMALL | {"learner.rule": rule} | (window if rule == "law-gold" else {}))
        for name in TRIALS:
            np.testing.assert_array_equal(scan[name].sel(rule=rule), run[name])


@pytest.mark.parametrize("rule", ["law-gold", "mean-reward", "hebbian"])
def test_going_on_equals_one_run_wherever_it_paused(rule, tmp_path):
    values = SMALL | {"learner.rule": rule}
    whole = lg.run(values)
    silent = int(np.flatnonzero(whole.reward[0].isnull())[25])
    for pause in silent, silent + 1:
        lg.save(lg.run(values | {"trials": pause}), tmp_path / f"{pause}.nc")
        parts = lg.run({"trials": 150 - pause}, start=lg.load(tmp_path / f"{pause}.nc"))
        xr.testing.assert_equal(parts[TRIALS], whole[TRIALS])


def test_a_new_rule_starts_with_an_empty_memory_and_its_own_bias_control():
    first = lg.run(SMALL | {"learner.rule": "hebbian"})
    assert first.state_learner_memory.any() and first.state_learner_mean_choice.all()
    more = {"learner.rule": "mean-reward", "feedback.share": 1, "trials": 1}
    both = lg.run(more, start=first)
    assert both.state_learner_memory[0, 0] == 0.02 * (both.reward[0, -1] - 0.5)
    assert not both.state_learner_mean_choice.any()
    assert "rule hebbian, then" in lg.experiment_of(both).title
    xr.testing.assert_equal(both, lg.run(SMALL | {"phases": [{"learner.rule": "hebbian"}, more]}))


@pytest.mark.parametrize("method", ["expected", "simulate"])
def test_the_frozen_test_has_no_bias_control(method):
    still = SMALL | {"learner.learning_rate": 0, "task.prior": 0.9, "evaluation.method": method}
    without, controlled = (lg.run(still | {"learner.bias_control": k}) for k in (0, 5))
    assert not controlled.choice.equals(without.choice)
    assert controlled.test_correct.equals(without.test_correct)


@pytest.mark.slow
def test_the_oracle_allows_for_bias_control():
    learner = {"initial_alignment": 0.9, "bias_control": 20, "learning_rate": 0, "weight_norm": 0.5}
    values = {"learner": learner, "task.prior": 0.7, "schedule": "oracle", "trials": 5000}
    result = lg.run(SMALL | values)
    assert result.correct.mean() == pytest.approx(0.85, abs=0.02)


@pytest.mark.parametrize("cosine", [-0.5, 0.2, 1])
def test_the_first_weights_are_aligned_with_the_first_task(cosine):
    phases = [{"task.directions": [10, 70]}, {"task.directions": [-90, 90]}]
    run = lg.run(SMALL | {"learner.initial_alignment": cosine, "phases": phases}).isel(replicate=0)
    away = (np.array([[10], [70]]) - run.preferred_direction.values + 180) % 360 - 180
    minus, plus = (run.preferred_gain - run.null_gain).values * np.exp(-(away**2) / (2 * 30**2))
    w = run.weights_curve.values[0].astype(float)
    assert w @ w == pytest.approx(0.02)
    assert w @ (plus - minus) / np.linalg.norm(plus - minus) == pytest.approx(cosine * 0.02**0.5)


@pytest.mark.parametrize(
    "learner, message",
    [
        ({"rule": "hebian"}, "Did you mean hebbian"),
        ({"rule": ["hebbian"]}, "one name or one function"),
        ({"rule": "reinforce", "decision_noise": 0}, "reinforce divides by it"),
        ({"rule": "hebbian", "decision_noise": 0}, "hebbian divides by it"),
        ({"rule": "perceptron", "expectation_window": 9}, "window would have no effect.*law-gold"),
        ({"rule": "mean-reward", "expectation": "none"}, "expectation would have no effect"),
        ({"bias_control": 1, "decision_noise": 0}, "bias_control would have no effect"),
        ({"initial_alignment": 0.2, "neurons": 1}, "at least two neurons"),
        ({"initial_alignment": 0.2, "preferred_gain": [0, 0], "baseline": [0, 0]}, "apart"),
    ],
    ids=str,
)
def test_refusals(learner, message):
    with pytest.raises(lg.InputError, match=message):
        lg.run({"learner": learner})
