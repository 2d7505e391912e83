import numpy as np
import pytest
from scipy.special import ndtr, ndtri

import lawgold as lg
from lawgold.learners.mt.accuracy import chance_of_plus
from lawgold.simulation.training import load_inputs, train

FULL = {"copies": 36, "correlation": 0.5, "decision_noise": 0.5, "multiplicative_noise": 0.1}


@pytest.mark.slow
@pytest.mark.parametrize("learner", [{}, FULL, {**FULL, "pooling_exponent": 1.41}], ids=str)
def test_oracle_sets_the_target_accuracy(learner):
    # A trained readout, which then stands still, so that the target is within reach.
    phases = [
        {"trials": 1000},
        {"trials": 1, "schedule": "oracle", "learner": {"learning_rate": 0}},
    ]
    result = lg.run({"learner": learner, "phases": phases, "record.checkpoints": 0})
    level = result.level[0, -1].item()
    test = {"levels": 2, "min_level": level * 0.9999, "max_level": level, "method": "simulate"}
    correct = lg.evaluate(result, evaluation={**test, "trials_per_level": 10_000}).test_correct
    assert correct.mean() / 10_000 == pytest.approx(0.85, abs=0.008)


@pytest.mark.parametrize("neurons", [10, 100, 7200])
def test_a_batch_gives_each_learner_what_it_would_get_alone(neurons):
    base = lg.Experiment(trials=200, learner={"neurons": neurons}).resolved()
    changes = [{"schedule.window": 5}, {"learner.learning_rate": 0}, {"learner.decision_noise": 2}]
    experiments = [base.replace(change) for change in changes]
    together = train(experiments, 3, load_inputs(experiments))
    for i, experiment in enumerate(experiments):
        alone = train([experiment], 3, load_inputs([experiment]))
        for name in ("decision", "weights", "precision_curve"):
            np.testing.assert_array_equal(alone[name].values[0], together[name].values[i])


def test_the_full_model_continues_exactly():
    base = lg.preset("lawgold2009").replace({"record.checkpoints": 0, "evaluation.levels": 2})
    whole = lg.run(base.replace({"trials": 300}))
    parts = lg.run({"trials": 199}, start=lg.run(base.replace({"trials": 101})))
    assert whole.decision.equals(parts.decision) and whole.weights.equals(parts.weights)


@pytest.mark.parametrize("sd", [0.01, 0.3, 1, 30])
@pytest.mark.parametrize("additive", [0, 0.5, 5])
@pytest.mark.parametrize("mean", [0.2, -4])
def test_choice_under_multiplicative_noise(mean, additive, sd):
    pooled = mean + sd * ndtri((np.arange(100_000) + 0.5) / 100_000)
    exact = ndtr(pooled / (additive + np.sqrt(2 * np.abs(pooled)))).mean()
    assert chance_of_plus(
        np.array([mean], float), float(sd), float(additive), 2.0
    ) == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize("rate", [1e-12, 1e-10])
def test_updates_too_small_for_single_precision_add_up(rate):
    """So slowly, the choices stay the same, and the change is in proportion to the rate."""
    values = {"trials": 1500, "schedule": "fixed", "record.checkpoints": 1}
    slow, usual = (lg.run(values | {"learner.learning_rate": one}) for one in (rate, 1e-9))
    moved, expected = (run.weights_curve.values[0].astype(float) for run in (slow, usual))
    moved, expected = moved[1] - moved[0], (expected[1] - expected[0]) * rate / 1e-9
    assert np.linalg.norm(moved - expected) < 0.05 * np.linalg.norm(expected)
    more = lg.run(start=slow)
    assert more.equals(lg.run(lg.experiment_of(more)))
