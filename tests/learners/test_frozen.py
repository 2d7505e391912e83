from dataclasses import dataclass

import numpy as np
import pytest
from scipy import optimize, stats

import lawgold as lg

QUIET = {"learner.decision_noise": 0.0}
MULTIPLICATIVE = {"learner.decision_noise": 0.0, "learner.multiplicative_noise": 2}
CORRELATED = {"learner.neurons": 1440, "learner.copies": 36, "learner.correlation": 0.5}
FEW = {"learner.neurons": 50, "learner.learning_rate": 2e-5}
SQUARED = {"learner.neurons": 720, "learner.pooling_exponent": 2, "learner.learning_rate": 2e-8}
# Learners whose pooled response is not known to be Gaussian.
SIMULATED = [
    FEW,
    FEW | QUIET,
    CORRELATED | {"learner.learning_rate": 3e-6},
    CORRELATED | MULTIPLICATIVE,
    SQUARED,
]
ACCURACY = 1 - 0.5 / np.e


@dataclass
class Probit:
    """An observer whose curve is known: P(choice +1) = Φ(skill·signed level + bias)."""

    skill: float = 6.0
    bias: float = 0.0

    def respond(self, level, side, rng):
        return self.skill * side * level + self.bias + rng.normal()

    def learn(self, correct):
        pass

    def true_accuracy(self, level, side):
        return stats.norm.cdf(self.skill * level + side * self.bias)

    def threshold(self):
        def miss(level):
            return (self.true_accuracy(level, -1) + self.true_accuracy(level, 1)) / 2 - ACCURACY

        return optimize.brentq(miss, 0, 1, xtol=1e-12)


class KnownProbit(Probit):
    accuracy = Probit.true_accuracy


class OneSided:
    """Shows the side +1 on four trials in five."""

    def start(self, rng):
        self.rng = rng

    def next(self):
        return 0.3, 1 if self.rng.random() < 0.8 else -1

    def update(self, correct):
        pass


def counted(result, level, trials):
    """The number of correct answers in simulated trials."""
    test = {"levels": 2, "min_level": 1e-4, "max_level": level, "trials_per_level": trials}
    return int(lg.evaluate(result, evaluation=test | {"method": "simulate"}).test_correct[0, 1])


@pytest.mark.parametrize(
    "changes",
    [
        {},
        QUIET,
        MULTIPLICATIVE,
        {"learner.neurons": 700, "task.duration": 0.1, **QUIET},
        *SIMULATED,
    ],
    ids=str,
)
def test_expected_counts_are_those_of_simulated_trials(changes):
    result = lg.run({"trials": 300, "record.checkpoints": 0, **changes})
    test = {"levels": 6, "min_level": 0.01, "trials_per_level": 3000}
    expected = lg.evaluate(result, evaluation=test | {"trials_per_level": 100}).test_correct / 100
    simulated = lg.evaluate(result, evaluation=test | {"method": "simulate"}).test_correct
    pairs = zip(simulated.values[0], expected.values[0], strict=True)
    assert min(stats.binomtest(int(k), 3000, p).pvalue for k, p in pairs) > 1e-4


def test_the_default_test_has_no_sampling_noise_where_accuracy_is_known():
    result = lg.run({"trials": 200, "record.checkpoints": 0})
    assert lg.evaluate(result, seed=1).precision.equals(result.precision)


@pytest.mark.parametrize("changes", SIMULATED, ids=str)
def test_elsewhere_precision_varies_by_under_2_percent(changes):
    result = lg.run({"trials": 1000, "record.checkpoints": 0, **changes})
    precisions = [lg.evaluate(result, seed=seed).precision.item() for seed in range(10)]
    assert 0 < np.std(precisions, ddof=1) < 0.02 * np.mean(precisions)


def test_drawn_counts_are_binomial():
    result = lg.run({"trials": 300, "learner.neurons": 1000, "record.checkpoints": 0})
    p = result.test_correct.values[0] / 100
    drawn = (lg.evaluate(result, evaluation={"method": "auto"}, seed=s) for s in range(50))
    counts = np.array([one.test_correct.values[0] for one in drawn])
    z = (counts - 100 * p) / np.sqrt(100 * p * (1 - p))
    assert (z.mean(), z.std()) == pytest.approx((0, 1), abs=0.12)


@pytest.mark.parametrize(
    "changes",
    [
        FEW,
        {"learner": {"neurons": 3000, "baseline": (0, 0), "tuning_width": 2}},
        CORRELATED,
        SQUARED,
    ],
    ids=str,
)
def test_counts_are_drawn_only_where_accuracy_is_known(changes):
    result = lg.run({"trials": 20, "record.checkpoints": 0, "evaluation.method": "auto", **changes})
    simulated = lg.evaluate(result, evaluation={"method": "simulate"})
    assert result.test_correct.equals(simulated.test_correct)


@pytest.mark.parametrize("bias", [0, -0.7, 2.5])
@pytest.mark.parametrize("skill", [4.5, 37, 5000])
@pytest.mark.parametrize(
    "evaluation",
    [{}, {"levels": 2}, {"max_level": 0.01}, {"min_level": 0.9}, {"method": "auto"}],
    ids=str,
)
def test_threshold_is_where_the_learners_own_curve_reaches_81_6_percent(skill, bias, evaluation):
    learner = KnownProbit(skill, bias)
    values = {"learner": learner, "trials": 1, "evaluation": evaluation, "record.checkpoints": 0}
    assert lg.run(values).threshold.item() == pytest.approx(learner.threshold(), rel=0.005)


@pytest.mark.parametrize(
    "changes",
    [{"learner.learning_rate": 1e-5, "schedule.target_accuracy": 0.6}, SIMULATED[3], SIMULATED[1]],
    ids=str,
)
def test_the_mt_learner_is_81_6_percent_correct_at_its_threshold(changes):
    result = lg.run({"trials": 1000, "learner.neurons": 1440, "record.checkpoints": 1, **changes})
    correct = counted(result, result.threshold.item(), 40_000)
    assert stats.binomtest(correct, 40_000, ACCURACY).pvalue > 1e-4
    assert result.status == lg.Status.OK


def test_a_curve_that_never_gets_there_has_no_threshold():
    result = lg.run({"learner": KnownProbit(0.5), "trials": 1})
    assert result.threshold.isnull() and result.status == lg.Status.THRESHOLD_OUT_OF_RANGE


def test_scans_and_predictions_have_the_same_threshold():
    axes = {"learner.learning_rate": [7e-7, 3e-6]}
    values = {"trials": 1000, "replicates": 10, "record.checkpoints": 0}
    simulated, predicted = lg.scan(values, axes), lg.predict(values, axes)
    for name in ("threshold", "sensitivity"):
        assert simulated[name].mean("replicate").values == pytest.approx(
            predicted[name].values[:, 0], rel=0.05
        )
    # A logistic through the origin would put it 5 % lower.
    logistic = np.log(ACCURACY / (1 - ACCURACY)) / predicted.precision
    assert (predicted.threshold > 1.03 * logistic).all()


@pytest.mark.parametrize(
    ("learner", "tolerance"), [(KnownProbit(6, 0.9), 1e-3), (Probit(6, 0.9), 0.04)]
)
def test_the_sides_are_kept_apart(learner, tolerance):
    values = {"trials": 1, "evaluation": {"trials_per_level": 4000, "levels": 8, "min_level": 0.06}}
    result = lg.run({"learner": learner, "record.checkpoints": 0, **values})
    known = stats.norm.cdf(6 * result.signed_level + 0.9)
    assert result.p_plus.values[0] == pytest.approx(known, abs=tolerance)
    assert result.pse.item() == pytest.approx(-0.9 / 6, abs=tolerance)


def test_a_bias_costs_precision_but_not_sensitivity():
    fair, biased = (lg.run({"learner": KnownProbit(6, bias), "trials": 1}) for bias in (0, 1))
    assert fair.sensitivity.item() == pytest.approx(fair.precision.item())
    assert biased.precision < 0.8 * fair.precision
    assert biased.sensitivity.item() == pytest.approx(fair.sensitivity.item(), rel=0.06)


def test_training_mostly_on_one_side_shows_as_a_bias():
    result = lg.run({"schedule": OneSided(), "trials": 600, "record.checkpoints": 0})
    assert result.pse < -0.03 and result.p_plus.sel(signed_level=0.001) > 0.6
    assert result.sensitivity > result.precision


def test_testing_leaves_training_untouched():
    base = lg.Experiment(trials=120, evaluation={"method": "simulate", "trials_per_level": 3})
    once, often = (lg.run(base.replace({"record.checkpoints": n})) for n in (0, 120))
    for name in ("weights", "decision", "expected_reward", "precision"):
        assert once[name].equals(often[name])


def test_either_solver_measures_a_run():
    ours, theirs = (
        lg.run({"trials": 200, "evaluation.solver": s}) for s in ("newton", "scikit-learn")
    )
    assert ours.precision.item() == pytest.approx(theirs.precision.item(), rel=1e-6)
