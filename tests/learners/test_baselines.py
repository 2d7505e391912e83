"""What holds for all five baseline learners, and their agreement with other programs."""

import numpy as np
import pytest
import xarray as xr

import lawgold as lg
from lawgold.recipes.reference import expected
from lawgold.simulation.training import load_inputs, train

EXACT = ["perceptron", "logistic-perceptron", "bayesian", "gradient"]
KINDS = [*EXACT, "mlp"]
SCHEDULES = ["running-average", "up-down", "weighted-up-down", "fixed", "constant-stimuli"]


def batch(experiment, targets, replicates):
    """Each variable's mean over replicates, with a row for each target."""
    cells = [experiment.replace({"schedule.target_accuracy": t}).resolved(True) for t in targets]
    inputs = load_inputs(cells)
    outcomes = [train(cells, replicate, inputs) for replicate in range(replicates)]
    return {name: np.mean([o[name].values for o in outcomes], 0) for name in outcomes[0]}


@pytest.mark.parametrize(
    "kind, schedule",
    [(kind, "running-average") for kind in KINDS]
    + [(kind, "oracle") for kind in EXACT]
    + [pytest.param(k, s, marks=pytest.mark.slow) for k in KINDS for s in SCHEDULES[1:]],
)
def test_a_saved_run_goes_on_as_if_never_stopped(kind, schedule, tmp_path):
    experiment = lg.Experiment(learner=kind, schedule=schedule, trials=130, replicates=2)
    saved = lg.load(lg.save(lg.run(experiment), tmp_path))
    continued, whole = (
        lg.run({"trials": 70}, start=saved),
        lg.run(experiment.replace({"trials": 200})),
    )
    for name in "level", "decision", "precision":
        xr.testing.assert_equal(continued[name], whole[name])
    xr.testing.assert_equal(lg.evaluate(saved).precision, saved.precision)


@pytest.mark.parametrize("choices", [2, 5])
@pytest.mark.parametrize("kind", ["gradient", "mlp"])
def test_a_run_goes_on_from_the_middle_of_a_batch(kind, choices, tmp_path):
    experiment = lg.Experiment(learner={"kind": kind, "batch": 32, "choices": choices}, trials=50)
    saved = lg.load(lg.save(lg.run(experiment), tmp_path))
    continued = lg.run({"trials": 40}, start=lg.run({"trials": 10}, start=saved))
    whole = lg.run(experiment.replace({"trials": 100}))
    for name in "level", "decision", "precision":
        xr.testing.assert_equal(continued[name], whole[name])


@pytest.mark.parametrize("kind", ["gradient", "mlp"])
def test_a_batch_longer_than_the_run_is_refused(kind):
    with pytest.raises(lg.InputError, match="batch is 101, but the run has only 100 trials"):
        lg.run({"learner": {"kind": kind, "batch": 101}, "trials": 100})
    with pytest.raises(lg.InputError, match="batch is 101"):
        lg.scan({"learner": kind, "trials": 100}, {"learner.batch": [1, 101]})


@pytest.mark.parametrize("kind", ["perceptron", "logistic-perceptron", "gradient", "mlp"])
def test_a_learner_in_a_batch_equals_its_own_run(kind):
    base = lg.Experiment(learner=kind, trials=200)
    cells = [
        base.replace({"learner.learning_rate": rate, "schedule.target_accuracy": target}).resolved()
        for rate, target in ((0.1, 0.7), (0.3, 0.8), (0.1, 0.9), (0.3, 0.9))
    ]
    together = train(cells, 0, load_inputs(cells))["decision"].values
    np.testing.assert_array_equal(together, [lg.run(cell).decision[0] for cell in cells])


@pytest.mark.parametrize("kind", EXACT)
def test_the_oracle_meets_its_target_and_the_threshold_is_a_level(kind):
    learner = {"kind": kind} | (
        {"noise": "laplace"} if kind == "gradient" else {"stimulus_noise": 3}
    )
    schedule = {"kind": "oracle", "target_accuracy": 1 - 0.5 / np.e}
    result = lg.run(lg.Experiment(learner=learner, schedule=schedule, trials=40_000))
    assert result.training_error_rate.item() == pytest.approx(0.5 / np.e, abs=0.007)  # 3.6 SE
    assert result.threshold.item() == pytest.approx(result.level.values[0, -1], rel=0.005)


@pytest.mark.parametrize("kind", KINDS)
def test_a_staircase_holds_its_target(kind):
    schedule = {"kind": "running-average", "target_accuracy": 0.9}
    result = lg.run(lg.Experiment(learner=kind, schedule=schedule, trials=3000))
    assert result.training_error_rate.item() == pytest.approx(0.1, abs=0.015)
    assert result.precision.item() > result.precision_curve[0, 0]


def test_the_digits_run_out_of_hard_images():
    result = lg.run({"learner": "mlp", "schedule.target_accuracy": 0.65})
    assert result.share_at_bound > 0.5 and result.training_error_rate < 0.25


@pytest.mark.parametrize("kind", KINDS)
def test_the_kind_is_enough_on_the_command_line(kind, cli, tmp_path):
    done = cli("run", "--set", f"learner.kind={kind}", "--out", "out")
    assert done.status == 0 and "precision" in done.out
    assert ("not MNIST" in done.out) == (kind == "mlp")
    assert (tmp_path / "out" / "summary.png").exists()


@pytest.mark.parametrize(
    "values, cause",
    [
        ({"learner": "mlp", "schedule": "oracle"}, "cannot drive the learner mlp"),
        ({"learner": {"kind": "perceptron", "hidden": 3}}, "belongs to the learner mlp"),
        ({"learner": {"kind": "bayesian", "learning_rate": 1}}, "not to bayesian"),
        ({"learner": "gradient", "task.duration": 2}, "does not apply"),
        ({"learner": "gradient", "feedback.false_share": 0.1}, "false_share does not apply"),
        ({"learner": {"kind": "perceptron", "choices": 3}}, "not to perceptron"),
        ({"learner": {"kind": "bayesian", "batch": 3}}, "not to bayesian"),
        ({"learner": {"kind": "mlp", "choices": 11}}, "there are 10 digits"),
        ({"learner": lg.Gradient(choices=4), "schedule.target_accuracy": 0.25}, "chance"),
        (
            {"learner": "perceptron", "schedule": {"kind": "fixed", "level": -1}},
            "cannot be negative",
        ),
    ],
)
def test_what_does_not_fit_is_refused(values, cause):
    with pytest.raises(lg.InputError, match=cause):
        lg.Experiment(**values)


def test_the_perceptron_meets_the_authors_code():
    table = expected("perceptron").query("0.05 <= target_error_rate <= 0.45")
    phases = [{"trials": trials} for trials in (99, 150, 250, 500)]  # theirs is before the trial
    experiment = lg.Experiment(learner="perceptron", phases=phases, record={"checkpoints": 1})
    curve = batch(experiment, 1 - table.target_error_rate, 300)["precision_curve"]
    np.testing.assert_allclose(
        curve[:, [0, 1, 3, 5, 7]], table.filter(like="precision_"), rtol=0.03
    )


def test_the_logistic_perceptron_meets_its_reference():
    table = expected("logistic_perceptron")
    experiment = lg.Experiment(learner="logistic-perceptron", record={"checkpoints": 0})
    precision = batch(experiment, 1 - table.target_error_rate, 400)["precision"]
    np.testing.assert_allclose(precision, table.precision, atol=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["parity", "magnitude"])
def test_the_network_meets_the_published_results(task, shared_data):
    # At a target of 0.65 the result depends on the teacher that happens to be drawn.
    table = expected("mnist").query("task == @task and target_accuracy > 0.65")
    learner = {"kind": "mlp", "data": shared_data / "mnist", "task": task}
    means = batch(
        lg.Experiment(learner=learner, record={"checkpoints": 0}), table.target_accuracy, 100
    )
    allowed = np.where(table.target_accuracy.between(0.75, 0.85), 0.015, 0.04)
    assert (abs(means["precision"] - table.test_accuracy) <= allowed).all()
    np.testing.assert_allclose(1 - means["training_error_rate"], table.training_accuracy, atol=0.01)
    assert means["teacher_accuracy"][0] == pytest.approx(0.975, abs=0.01)
