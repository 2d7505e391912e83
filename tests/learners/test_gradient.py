import numpy as np
import pytest
from scipy import stats

import lawgold as lg
from lawgold.learners.gradient.learner import tabulate

NOISES = {
    "gaussian": stats.norm(),
    "laplace": stats.laplace(),
    "cauchy": stats.cauchy(),
    "logistic": stats.logistic(),
    "t(3)": stats.t(3),
    "norm(0, 0.001)": stats.norm(0, 0.001),
    "cosine()": stats.cosine(),  # it has bounds
}


@pytest.mark.parametrize("name", NOISES)
def test_the_table_holds_the_distribution(name):
    table, noise = tabulate(name), NOISES[name]
    for tail in np.geomspace(3e-7, 0.5, 60):
        u = noise.isf(tail)
        assert table.signal_at(tail) == pytest.approx(u, rel=1e-3, abs=1e-12)
        if name != "cosine()" or tail > 1e-3:
            assert table.density_at(u) == pytest.approx(noise.pdf(u), rel=1e-3)
    assert table.density_at(np.inf) == 0


@pytest.mark.parametrize("name", ["gaussian", "laplace", "cauchy", "t(3)"])
def test_trials_follow_the_equations(name):
    result = lg.run({"learner": {"kind": "gradient", "noise": name}}).squeeze("replicate")
    beta, noise = 1.0, NOISES[name]
    for level in result.level.values[:300]:
        beta += 0.01 * level * noise.pdf(beta * level)
    assert result.precision_curve[2] == pytest.approx(beta, rel=1e-5)
    along = np.interp(result.trial - 1, result.checkpoint_trial, result.precision_curve)
    drawn = (result.decision - result.side * result.level) * along
    assert stats.kstest(drawn, noise.cdf).pvalue > 0.001


@pytest.mark.parametrize(
    "schedule, expected",
    [
        ({"kind": "oracle", "target_accuracy": 1 - 0.158655}, [1.22, 2.42, 7.03, 22.02]),
        ({"kind": "fixed", "level": 1}, [1.22, 2.06, 3.06, 3.80]),
    ],
)
def test_the_learning_curves_of_the_theory(schedule, expected):
    phases = [{"trials": trials} for trials in (100, 900, 9000, 90_000)]
    record = {"checkpoints": 0, "trials": False}
    result = lg.run(
        lg.Experiment(learner="gradient", schedule=schedule, phases=phases, record=record)
    )
    assert result.precision_curve.values[0] == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize(("noise", "choices"), [("gaussian", 4), ("laplace", 3), ("cauchy", 10)])
def test_accumulators_err_and_learn_as_the_theory_says(noise, choices):
    learner = lg.Gradient(noise=noise, choices=choices)
    schedule = {"kind": "oracle", "target_accuracy": 0.4}
    result = lg.run(lg.Experiment(learner=learner, schedule=schedule, trials=40_000))
    model = {"noise": noise, "choices": choices}
    expected = lg.analytic.precision_at_fixed_error_rate(40_000, 0.6, **model)
    assert result.precision.item() == pytest.approx(expected, rel=1e-3)
    assert result.training_error_rate.item() == pytest.approx(0.6, abs=0.01)  # 4 SE
    assert stats.chisquare(np.bincount(result.choice.values[0], minlength=choices)).pvalue > 1e-4
    at_threshold = lg.analytic.error_rate(result.precision, result.threshold, **model)
    assert at_threshold == pytest.approx((1 - 1 / choices) / np.e, rel=1e-4)


@pytest.mark.parametrize("choices", [3, 10])
def test_a_staircase_finds_the_theorys_optimum(choices):
    learner, record = lg.Gradient(choices=choices), {"checkpoints": 0}
    experiment = lg.Experiment(learner=learner, replicates=30, record=record)
    result = lg.scan(experiment, {"schedule.target_accuracy": "0.45:0.05:0.95"}, workers=1)
    best = lg.analytic.optimal_error_rate(choices=choices)
    assert lg.optimum(result).error_rate == pytest.approx(best, abs=0.012)
    lines = {line.get_label(): line for line in lg.plot.scan(result).axes[0].lines}
    rates, curve = lines[f"theory for {choices} choices (scale fitted to the peak)"].get_data()
    assert rates[curve.argmax()] == pytest.approx(best, abs=0.005)


def test_precision_is_held_through_a_batch_and_trials_without_feedback_teach_nothing():
    experiment = {"learner": lg.Gradient(batch=30), "feedback.share": 0.6, "trials": 100}
    result = lg.run(experiment).squeeze("replicate")
    levels, beta = result.level.where(result.reward.notnull(), 0).values, 1.0
    for batch in levels[:90].reshape(3, 30):  # the last 10 trials still wait
        beta += 0.01 * np.sum(batch * stats.norm.pdf(beta * batch))
    assert result.precision.item() == pytest.approx(beta, rel=1e-5)


def test_noise_is_checked():
    assert (
        lg.Experiment(learner={"kind": "gradient", "noise": "Normal"}).learner.noise == "gaussian"
    )
    with pytest.raises(lg.InputError, match="Did you mean laplace"):
        lg.Experiment(learner={"kind": "gradient", "noise": "laplce"})
    for noise, cause in ("expon()", "symmetric"), ("dgamma(0.5)", "infinite"):
        with pytest.raises(lg.InputError, match=cause):
            lg.run({"learner": {"kind": "gradient", "noise": noise}})
