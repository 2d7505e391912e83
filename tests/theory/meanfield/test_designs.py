"""The theory of other rules, feedback, priors and conditions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lawgold as lg
from lawgold.learners.mt.rules import built_in
from lawgold.learners.mt.rules.record import MEMORY, RuleTrial
from lawgold.theory.meanfield import prediction_for
from lawgold.theory.meanfield.coverage import RULES
from lawgold.theory.meanfield.decisions import DecisionNoise
from lawgold.theory.meanfield.rule import Lesson, Rule
from lawgold.theory.meanfield.steps import plan_steps
from lawgold.trial.design import design_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SMALL = lg.Experiment(
    trials=600, learner={"neurons": 1440, "learning_rate": 4e-6}, record={"checkpoints": 3}
)


def conditions(*directions):
    return {"conditions": [{"task": {"directions": pair}} for pair in directions]}


@pytest.mark.parametrize("multiplicative", [0, 2])
@pytest.mark.parametrize("name", RULES)
def test_the_moments_of_g_are_those_of_the_rule_called_trial_by_trial(name, multiplicative):
    stakes, false, mean, sd, slope = (0.5, 2.0), 0.2, 3.0, 4.0, 0.2
    rng, count = np.random.default_rng(0), 30_000
    standard = rng.standard_normal(count)
    pooled = mean + sd * standard
    noise = 3 + np.sqrt(multiplicative * np.abs(pooled))
    decision = pooled + noise * rng.standard_normal(count)
    g = np.empty(count)
    for k, told in enumerate(np.where(rng.random(count) < false, -1, 1).tolist()):
        y, choice = decision[k], 1 if decision[k] > 0 else -1
        stake = stakes[choice > 0]
        rewards = stake * (told == choice), stake / (1 + np.exp(-slope * abs(y)))
        trial = RuleTrial(choice, 1, True, told, *rewards, y, pooled[k], noise[k], 0.1, 0)
        g[k] = built_in.RULES[name](trial, np.zeros(MEMORY))
    samples = np.array([g, (g - g.mean()) * standard / sd, g**2])

    rule, one = Rule(lg.MT(), np.ones(1)), np.ones((1, 1, 1))
    rule.take_on(name)
    rule.expectation.slope[:] = slope
    noise = DecisionNoise(3 * one, multiplicative * one)
    nodes = noise.nodes(mean * one, sd**2 * one, rule.expects)
    outcomes = np.reshape([1 - false, false, false, 1 - false], (2, 1, 2, 1, 1, 1))
    lesson = Lesson(nodes, outcomes * nodes.weights, stakes)
    moments = rule.apply(lesson, rule.memory, warming_up=False)[0].ravel()
    assert np.all(np.abs(moments - samples.mean(1)) < 4 * samples.std(1) / count**0.5)


@given(
    weights=st.lists(st.integers(0, 5), min_size=2, max_size=4).filter(any),
    block=st.integers(1, 9),
    trials=st.integers(1, 50),
)
def test_blocks_come_as_they_do_in_the_trial_loop(weights, block, trials):
    shares = [{"share": weight / sum(weights)} for weight in weights]
    experiment = lg.Experiment(
        trials=trials, block_trials=block, conditions=shares, phases=[{}, {}]
    )
    for stage, stretches in zip(experiment.stages, plan_steps(experiment), strict=True):
        tracks = tuple((track.share, track.task, track.feedback) for track in stage.tracks)
        design = design_of(2, tracks, block, stage.since)
        planned = [np.argmax(one.shares) for one in stretches for _ in range(sum(one.steps))]
        assert planned == [design.condition(number, 0.5) for number in range(trials)]


def test_a_condition_that_is_only_tested_changes_nothing():
    probe = {"name": "probe", "share": 0, "task.directions": [-60, 120]}
    both = lg.predict(SMALL.replace({"conditions": [{"name": "main"}, probe]})).isel(replicate=0)
    alone = lg.predict(SMALL).precision.item()
    assert both.precision.sel(condition="main").item() == pytest.approx(alone, rel=1e-3)
    assert 0.5 * alone < both.precision.sel(condition="probe") < 0.9 * alone
    assert both.block_level_by_condition.sel(condition="probe").isnull().all()


def test_a_tested_condition_that_luck_dominates_is_left_out_alone():
    main = {"name": "main", "feedback.false_share": 0.1}
    probe = {"name": "probe", "share": 0, "task.directions": [0, 180]}
    prediction = lg.predict({"conditions": [main, probe]}).isel(replicate=0)
    assert prediction.status.values.tolist() == [lg.Status.OK, lg.Status.NOT_PREDICTED]
    assert np.isfinite(prediction.precision).values.tolist() == [True, False]
    assert "the condition probe" in prediction.not_predicted


def test_without_feedback_an_aligned_learner_stays_as_it_began():
    curve = lg.predict({"feedback.share": 0, "learner.initial_alignment": 0.2}).precision_curve
    assert curve.values == pytest.approx(4.54, rel=0.01)  # by the independent simulation


def test_doubled_rewards_are_a_doubled_learning_rate():
    paid = lg.predict(SMALL.replace({"task.rewards": 2})).precision
    faster = lg.predict(SMALL.replace({"learner.learning_rate": 8e-6})).precision
    assert paid.item() == pytest.approx(faster.item())


def test_each_cell_of_a_grid_has_its_own_rule():
    grid = lg.predict(SMALL, {"learner.rule": [*RULES, "hebbian"]})
    for name in RULES:
        alone = lg.predict(SMALL.replace({"learner.rule": name})).precision.item()
        assert grid.precision.sel(rule=name).item() == pytest.approx(alone)
    assert grid.status.sel(rule="hebbian") == lg.Status.NOT_PREDICTED
    assert "but not hebbian" in grid.not_predicted


EASY = {"name": "easy", "share": 0.7, "feedback.share": 0.5, "schedule.target_accuracy": 0.9}
HARD = {"name": "hard", "task.directions": [-30, 150], "schedule.target_accuracy": 0.75}


def test_conditions_are_shaped_as_in_a_scan_and_compared_one_by_one():
    experiment = SMALL.replace({"trials": 100, "phases": [{"conditions": [EASY, HARD]}, {}]})
    axes = {"learner.learning_rate": [4e-6, 1e-3]}
    scanned = lg.scan(experiment.replace({"replicates": 2}), axes, workers=1, progress=False)
    prediction = lg.predict(experiment, axes)
    assert set(prediction.data_vars) == {*scanned.data_vars, "weight_profile"}
    for name, array in scanned.data_vars.items():
        assert prediction[name].sizes == array.isel(replicate=[0]).sizes
        assert prediction[name].dims == array.dims
    for name in "precision_curve", "block_level_by_condition":
        assert (prediction[name][0, 0].isnull() == scanned[name][0, 0].isnull()).all()
    assert (prediction.status.sel(learning_rate=1e-3) == lg.Status.NOT_PREDICTED).all()

    wanted = prediction.precision.sel(learning_rate=4e-6, condition="main").item()
    table = lg.compare(scanned).set_index(["learning_rate", "condition"])
    assert table.predicted_precision[4e-6, "main"] == wanted
    one = scanned.sel(learning_rate=4e-6, condition="main")
    assert prediction_for(one)[0].precision.item() == wanted
    assert lg.compare(one).predicted_precision.item() == wanted


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        {"task.rewards": [1, 1.3], "feedback.false_share": [0.15, 0]},
        {"task.prior": 0.65, "learner.rule": "perceptron"},
        {"task.duration": [0.3, 1], "learner.rule": "reinforce"},
        {"feedback.share": 0.4, "learner.expectation": "sequential"},
        {"conditions": [EASY, HARD]},
        {"conditions": [EASY, HARD], "learner.rule": "mean-reward", "block_trials": 150},
        {"trials": 300, "phases": [{"learner": {"rule": "mean-reward"}}, {}]},
    ],
    ids=str,
)
def test_training_follows_the_simulation(changes):
    experiment = SMALL.replace(changes)
    result = lg.run(experiment.replace({"replicates": 300, "record.trials": False}), progress=False)
    mean, predicted = result.mean("replicate"), lg.predict(experiment).isel(replicate=0)
    assert predicted.precision.values == pytest.approx(mean.precision.values, rel=0.03)
    assert predicted.p_plus.values == pytest.approx(mean.p_plus.values, abs=0.025)
    suffix = "_by_condition" if "conditions" in changes else ""
    for name, tolerance in ("block_accuracy", {"abs": 0.02}), ("block_level", {"rel": 0.12}):
        simulated = pytest.approx(mean[name + suffix].values, nan_ok=True, **tolerance)
        assert predicted[name + suffix].values == simulated
