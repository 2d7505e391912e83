"""Each built-in schedule, in the compiled loop."""

import numpy as np
import pytest
from scipy.special import expit, logit

import lawgold as lg
from lawgold.results.summaries import run_summary

QUIET = {"checkpoints": 0, "weights": False, "state": False}
# Small, and quick to learn.
OBSERVER = lg.MT(neurons=512, learning_rate=2e-5, decision_noise=1)


def run(schedule, trials, **more):
    values = {"learner": OBSERVER, "record": QUIET, **more}
    return lg.run(lg.Experiment(schedule=schedule, trials=trials, **values), progress=False)


@pytest.fixture(scope="module")
def stationary():
    """A trained learner, and its accuracy at a level by 200,000 frozen trials."""
    trained = run("running-average", 3000, record={"checkpoints": 0})

    def accuracy(level):
        test = {"min_level": level, "levels": 2, "trials_per_level": 200_000, "method": "simulate"}
        return lg.evaluate(trained, evaluation=test).test_correct.values[0, 0] / 200_000

    return trained, accuracy


@pytest.mark.slow
@pytest.mark.parametrize(
    ("schedule", "equilibrium"),
    [
        (lg.RunningAverage(target_accuracy=0.85), 0.85),
        (lg.RunningAverage(target_accuracy=0.65), 0.65),
        (lg.UpDown(down=3, up=1, step=0.03), 0.7937),  # Levitt (1971): 0.5^(1/3)
        (lg.UpDown(down=2, up=1, step=0.03), 0.7071),
        (lg.UpDown(down=4, up=2, step=0.03), 0.6683),  # the root of p³(2p − p²) = (1 − p)(1 − p⁴)
        (lg.WeightedUpDown(target_accuracy=0.75), 0.75),
        (lg.Oracle(target_accuracy=0.9), 0.9),
    ],
    ids=lambda value: getattr(value, "kind", value),
)
def test_a_stationary_observer_reaches_the_stated_equilibrium(stationary, schedule, equilibrium):
    trained, accuracy = stationary
    assert schedule.target == pytest.approx(equilibrium, abs=1e-4)
    more = {"schedule": schedule, "trials": 42_000, "learner.learning_rate": 0}
    settled = lg.run(more, start=trained, progress=False).isel(trial=slice(5000, None))
    assert settled.correct.mean() == pytest.approx(equilibrium, abs=0.01)
    assert accuracy(float(settled.level.median())) == pytest.approx(equilibrium, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("target", [0.6, 0.7, 0.8, 0.85, 0.9])
def test_the_default_staircase_holds_its_target_while_the_full_model_learns(target):
    schedule = lg.RunningAverage(target_accuracy=target)
    correct = run(schedule, 3000, learner="mt", replicates=100).correct.values[:, 1000:]
    assert correct.mean() == pytest.approx(target, abs=0.01)
    blocks = correct.reshape(100, 10, 200).mean(2)  # of each learner, which is the stricter reading
    assert np.sqrt(np.mean((blocks - target) ** 2)) < 0.03


def test_the_running_average_follows_its_equation_with_the_published_warm_up():
    result = run(lg.RunningAverage(window=30, gain=0.05, warmup=50, start_level=0.5), 200)
    level, correct = result.level.values[0], result.correct.values[0]
    steps = [0.05 * (0.85 - correct[max(t - 29, 0) : t + 1].mean()) for t in range(50, 199)]
    np.testing.assert_array_equal(level[:51], 0.5)  # the first move follows trial 51
    np.testing.assert_allclose(level[51:], expit(logit(0.5) + np.cumsum(steps)), rtol=1e-12)


@pytest.mark.parametrize("kind", ["running-average", "weighted-up-down", "oracle"])
def test_an_unreachable_target_is_reported_with_the_share_at_the_bound(kind):
    settings = [f"schedule={kind}", "schedule.max_level=0.5", "trials=300", "learner.neurons=128"]
    result = lg.run(dict(s.split("=") for s in [*settings, "learner.learning_rate=0"]))
    assert result.level.max() == 0.5
    assert result.share_at_bound == (result.level == 0.5).mean() > 0.5
    share, achieved = result.share_at_bound.item(), result.correct.mean().item()
    said = f"{achieved:.1%} correct (target 85.0%; {share:.1%} of trials at a bound)"
    assert said in run_summary(result)


@pytest.mark.parametrize("kind", ["running-average", "fixed", "constant-stimuli", "ramp"])
def test_one_trial_is_one_trial(kind):
    result = run(kind, 1, record={})
    assert result.trial.values.tolist() == [1]
    assert result.checkpoint_trial.values.tolist() == [0, 1]


def test_300_rewards_in_a_row_leave_the_weights_finite():
    result = run(lg.Fixed(level=1), 3000, record={"checkpoints": 0})
    assert result.correct.values[0, -301:].all()
    assert result.expected_reward.values[0, -1] == 1
    assert np.sum(result.weights.values**2) == pytest.approx(0.02, rel=1e-5)


def test_constant_stimuli_are_equally_likely_on_both_sides():
    result = run(lg.ConstantStimuli(levels=(0, 0.1, 0.7)), 6000)
    pairs, counts = np.unique([result.level[0], result.side[0]], axis=1, return_counts=True)
    assert pairs.T.tolist() == [[c, s] for c in (0, 0.1, 0.7) for s in (-1, 1)]
    np.testing.assert_allclose(counts, 1000, atol=4 * np.sqrt(6000 * 5 / 36))


@pytest.mark.parametrize(("spacing", "space"), [("log", np.geomspace), ("linear", np.linspace)])
def test_a_ramp_spans_each_phase(spacing, space):
    ramp = lg.Ramp(start_level=0.8, end_level=0.1, spacing=spacing)
    result = run(ramp, 4, phases=[{}, {"trials": 7}])
    np.testing.assert_allclose(result.level[0], [*space(0.8, 0.1, 4), *space(0.8, 0.1, 7)])


def test_a_staircase_goes_on_into_a_like_phase_and_restarts_on_another_task():
    whole = run("up-down", 600).level.values[0]
    split = run("up-down", 300, phases=[{}, {}, {"task": {"duration": 2}}]).level.values[0]
    np.testing.assert_array_equal(split[:600], whole)
    assert split[599] != split[600] == 0.9
