import numpy as np
import pytest
from scipy import stats

import lawgold as lg

QUIET = {"learner.decision_noise": 0.0}
MULTIPLICATIVE = {"learner.decision_noise": 0.0, "learner.multiplicative_noise": 2}


@pytest.mark.parametrize(
    "changes", [{}, QUIET, MULTIPLICATIVE, {"learner.neurons": 700, "task.duration": 0.1, **QUIET}]
)
def test_shortcut_equals_simulated_trials(changes):
    result = lg.run({"trials": 300, **changes})
    test = {"levels": 8, "trials_per_level": 4000}
    expected, simulated = (
        lg.evaluate(result, evaluation={**test, "method": method}).test_correct.values[0]
        for method in ("expected", "simulate")
    )
    pairs = zip(simulated, expected / 4000, strict=True)
    assert min(stats.binomtest(int(k), 4000, p).pvalue for k, p in pairs) > 0.001


def test_drawn_counts_are_binomial():
    result = lg.run({"trials": 300, "learner.neurons": 1000})
    p = lg.evaluate(result, evaluation={"method": "expected"}).test_correct.values[0] / 100
    counts = np.array([lg.evaluate(result, seed=s).test_correct.values[0] for s in range(100)])
    z = (counts - 100 * p) / np.sqrt(100 * p * (1 - p))
    assert (z.mean(), z.std()) == pytest.approx((0, 1), abs=0.07)


@pytest.mark.parametrize(
    "learner",
    [
        {"neurons": 50},
        {"neurons": 3000, "baseline": (0, 0), "tuning_width": 2},
        {"copies": 36, "correlation": 0.5},
        {"pooling_exponent": 2},
    ],
)
def test_shortcut_is_not_used_where_it_is_not_valid(learner):
    result = lg.run({"trials": 20, "learner": learner, "record.checkpoints": 0})
    simulated = lg.evaluate(result, evaluation={"method": "simulate"})
    assert result.test_correct.equals(simulated.test_correct)
    with pytest.raises(lg.InputError, match="only by simulating"):
        lg.evaluate(result, evaluation={"method": "expected"})


def test_testing_leaves_training_untouched():
    base = lg.Experiment(trials=120, evaluation={"method": "simulate", "trials_per_level": 3})
    once, often = (lg.run(base.replace({"record.checkpoints": n})) for n in (0, 120))
    for name in ("weights", "decision", "expected_reward", "precision"):
        assert once[name].equals(often[name])


def test_threshold_is_the_level_at_81_6_percent():
    result = lg.run({"trials": 500})
    assert 1 / (1 + np.exp(-result.precision * result.threshold)) == pytest.approx(0.8160603)
    assert result.status == lg.Status.OK
    assert result.status_curve[0, 0] == lg.Status.THRESHOLD_OUT_OF_RANGE


def test_either_solver_measures_a_run():
    ours, theirs = (
        lg.run({"trials": 200, "evaluation.solver": s}) for s in ("newton", "scikit-learn")
    )
    assert ours.precision.item() == pytest.approx(theirs.precision.item(), rel=1e-6)
