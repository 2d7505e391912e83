"""More than two directions, together with the rest of the package."""

import json
import math

import numpy as np
import pytest
import xarray as xr

import lawgold as lg

TWO, THREE, FOUR = [-90, 90], [0, 120, 240], [-90, 0, 90, 180]
BASE = lg.Experiment(
    trials=400,
    task={"directions": FOUR},
    learner={"neurons": 600, "learning_rate": 1e-5},
    schedule={"target_accuracy": 0.7},
    record={"checkpoints": 1},
)


@pytest.fixture(scope="module")
def run():
    return lg.run(BASE.replace({"replicates": 2}))


@pytest.fixture(scope="module")
def scan():
    recorded = BASE.replace({"replicates": 2, "record.weights": True, "record.trials": True})
    axes = {"task.directions": [TWO, THREE, FOUR], "schedule.target_accuracy": [0.6, 0.7]}
    return lg.scan(recorded, axes, workers=1)


def test_a_saved_run_goes_on_exactly(run, tmp_path):
    lg.save(run, tmp_path / "run.nc")
    continued = lg.run({"trials": 100}, start=lg.load(tmp_path / "run.nc"))
    whole = lg.run(BASE.replace({"replicates": 2, "trials": 500}))
    for name in "weights", "choice", "decision", "confusion", "precision":
        np.testing.assert_array_equal(continued[name], whole[name])


def test_a_scan_holds_any_numbers_of_directions(run, scan):
    cell = scan.isel(directions=2, target_accuracy=1)
    for name in "precision", "confusion", "answer":
        np.testing.assert_array_equal(cell[name], run[name])
    np.testing.assert_array_equal(cell.pool_weights, run.weights)
    two = lg.run(BASE.replace({"replicates": 2, "task.directions": TWO}))
    np.testing.assert_array_equal(scan.weights.isel(directions=0, target_accuracy=1), two.weights)
    assert scan.confusion.isel(directions=1).notnull().sum("chosen").max() == 3
    titles = [ax.get_title("left") for ax in lg.plot.summary(cell).axes]
    assert titles == [ax.get_title("left") for ax in lg.plot.summary(run).axes]
    assert len(lg.export.trials(scan)) == 6 * 2 * 400


def test_an_edit_to_the_weights_is_honoured(run):
    swapped = run.assign(weights=run.weights.copy(data=run.weights.values[:, [1, 0, 2, 3]]))
    confusion = lg.evaluate(swapped).confusion.isel(chosen=[1, 0, 2, 3])
    np.testing.assert_allclose(confusion, run.confusion, atol=0.03)
    resorted = run.isel(pool=[3, 1, 2, 0]).transpose("neuron", ...)
    np.testing.assert_array_equal(lg.evaluate(resorted).confusion, run.confusion)
    given = lg.run(BASE.replace({"replicates": 2, "trials": 1}), weights=run.weights)
    np.testing.assert_allclose(given.precision_curve[:, 0], run.precision, rtol=1e-4)


def test_a_test_needs_the_pools_that_were_trained(run):
    for directions in TWO, THREE:
        with pytest.raises(lg.InputError, match="4 choices"):
            lg.evaluate(run, task={"directions": directions})
    with pytest.raises(lg.InputError, match="by pool and neuron"):
        lg.evaluate(run.assign(weights=run.weights.mean("pool")))


def test_interventions(run):
    forgetting = {"interventions": [{"kind": "forgetting", "amount": 0.36}], "trials": 1}
    after = lg.run(forgetting, start=run).weights_curve.isel(checkpoint=-2)
    np.testing.assert_allclose((after**2).sum(["pool", "neuron"]), 0.03, rtol=1e-4)
    np.testing.assert_allclose((after * run.weights).sum(["pool", "neuron"]) / 0.03, 0.8, atol=0.04)
    stimulation = {"kind": "microstimulation", "direction": 90, "rate": 30}
    gained = lg.evaluate(run, interventions=[stimulation]).confusion - run.confusion
    assert (gained.isel(test_level=0).mean("shown").argmax("chosen") == 2).all()


@pytest.mark.slow
def test_each_condition_has_its_own_feedback_and_test():
    told = {"name": "told", "feedback.kind": "answer", "share": 1}
    probe = {"name": "probe", "task.directions": [0, 90, 180, -90], "share": 0}
    result = lg.run(BASE.replace({"conditions": [probe, told]}))
    alone = lg.run(BASE.replace({"feedback.kind": "answer"}))
    np.testing.assert_array_equal(result.weights, alone.weights)
    turned = result.confusion.sel(condition="probe").roll(shown=1)
    np.testing.assert_allclose(turned, alone.confusion, atol=0.03)
    lg.plot.summary(result)


def test_the_first_weights_can_be_aligned():
    result = lg.run(BASE.replace({"trials": 1, "learner.initial_alignment": 0.3}))
    gains = lg.responses(result, FOUR).rate.values[0]
    gains, start = gains - gains.mean(0), result.weights_curve.values[0, 0]
    assert np.sum(gains * start) / np.linalg.norm(gains) == pytest.approx(0.3 * 0.03**0.5, rel=1e-4)


def my_rule(trial, memory):
    return 0.0


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"learner.rule": "hebbian"}, "learner.rule"),
        ({"learner.rule": my_rule}, "learner.rule"),
        ({"learner.bias_control": 1}, "learner.bias_control"),
        ({"learner.multiplicative_noise": 1}, "learner.multiplicative_noise"),
        ({"learner.expectation": "none"}, "learner.expectation=none"),
        ({"learner.initial_expectation": 0.3}, "learner.initial_expectation"),
        ({"evaluation.solver": "scikit-learn"}, "evaluation.solver"),
        ({"learner": {"kind": "spiking"}}, "spiking"),
        ({"task.directions": list(range(17)), "schedule": "oracle"}, "oracle"),
        ({"task.directions": [0, 90, 360]}, "same direction"),
        ({"task.rewards": [1, 2]}, "task.rewards"),
        ({"schedule.target_accuracy": 0.25}, "above chance"),
        ({"task.directions": list(range(360)), "learner.neurons": 10**7}, "memory"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_does_not_extend_is_refused_by_name(changes, named):
    with pytest.raises(lg.InputError, match=named):
        lg.run(lg.Experiment(task={"directions": FOUR}).replace(changes))


def test_a_fit_of_a_run_takes_its_choices_and_its_threshold(run, scan):
    fit, own = lg.fit(run, bootstrap=0), 1 - 0.75 / math.e
    assert (fit.options.choices, fit.options.accuracy) == (4, pytest.approx(own))
    rows = lg.export.trials(run)
    for table in rows, rows.drop(columns="correct"):
        again = lg.fit(table, choices=4, bootstrap=0)
        assert again.slope == fit.slope and "81.6 % correct" in str(again)
        assert again.threshold_at(own) == pytest.approx(fit.threshold)
    with pytest.raises(lg.InputError, match="choices=4"):
        lg.fit(rows)
    assert "4 answers" in lg.fit(rows, choices=2, bootstrap=0).message
    with pytest.raises(lg.InputError, match="number of choices"):
        lg.fit(scan, by=["directions", "target_accuracy"])
    three = lg.fit(scan.isel(directions=[1]), by=["directions", "target_accuracy"], bootstrap=0)
    assert [one.options.choices for one in three] == [3, 3]


def test_a_fit_of_the_test_gives_its_precision(run):
    tested = lg.evaluate(run.isel(replicate=[0]), evaluation={"trials_per_level": 100_000})
    fit = lg.fit(lg.export.counts(tested, test=True), choices=4, bootstrap=0)
    assert fit.slope == pytest.approx(tested.precision.item(), rel=1e-4)
    own = lg.plot.fit(fit, model=tested).axes[0].lines[1].get_ydata()
    np.testing.assert_allclose(own, (tested.test_correct / tested.test_trials)[0], atol=1e-4)


def test_the_commands_round_trip(cli, tmp_path):
    sets = ["task.directions=[-90,0,90,180]", "trials=400", "learner.neurons=600"]
    sets = [word for one in (*sets, "learner.learning_rate=1e-5") for word in ("--set", one)]
    ran = cli("run", *sets, "--out", "first")
    assert ran.status == 0 and "chance is 25.0%" in ran.out and "72.4% correct" in ran.out
    assert cli("export", "first/result.nc", "--out", "trials.csv").status == 0
    assert "--choices 4" in cli("fit", "trials.csv").err
    table = json.loads(cli("fit", "trials.csv", "--choices", 4, "--json").out)
    result = json.loads(cli("fit", "first/result.nc", "--accuracy", 0.4, "--json").out)
    assert (table["slope"], table["choices"]) == (result["slope"], result["choices"])
    first = lg.load(tmp_path / "first/result.nc")
    replay = lg.Replay(file=tmp_path / "trials.csv")
    replayed = lg.run(lg.experiment_of(first).replace({"schedule": replay}))
    xr.testing.assert_equal(replayed.choice, first.choice)


def test_the_figure_shows_the_confusions_and_each_pool(run):
    readout, matrix = lg.plot.summary(run).axes[-2:]
    assert [text.get_text() for text in readout.get_legend().texts] == [f"{d}°" for d in FOUR]
    for line, direction in zip(readout.lines[::2], FOUR, strict=True):
        peak = line.get_xdata()[line.get_ydata().argmax()]
        assert abs((peak - direction + 180) % 360 - 180) < 45
    assert np.trace(matrix.images[0].get_array()) / 4 == pytest.approx(0.724, abs=0.1)
    shown = lg.plot.confusion(run, level=1).axes[0].images[0].get_array()
    np.testing.assert_allclose(shown, run.confusion[:, -1].mean("replicate"))
