"""`predict`, `compare` and `prediction_for` as a user meets them."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lawgold as lg
from lawgold.parameters.fields import Effect
from lawgold.theory.meanfield import prediction_for

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TARGET = "schedule.target_accuracy"
SMALL = lg.Experiment(trials=200, replicates=3, learner={"neurons": 1000, "learning_rate": 4e-6})
AXES = {"trials": [100, 200], TARGET: [0.7, 0.8, 0.9]}


@pytest.fixture(scope="module")
def scanned():
    return lg.scan(SMALL, AXES, workers=1, progress=False)


def test_it_has_the_variables_of_a_scan_and_survives_saving(scanned, tmp_path):
    prediction = lg.predict(SMALL, AXES)
    assert set(prediction.data_vars) == {*scanned.data_vars, "weight_profile"}
    for name, array in scanned.data_vars.items():
        assert prediction[name].shape == array.isel(replicate=[0]).shape
    assert prediction.attrs["kind"] == "prediction"
    assert lg.load(lg.save(prediction, tmp_path)).equals(prediction)


def test_a_cell_depends_on_neither_the_grid_nor_the_seed_nor_the_record():
    axes = {TARGET: [0.7, 0.9], "schedule.window": [5, 20], "learner.multiplicative_noise": [0, 1]}
    cell = lg.predict(SMALL, axes).sel(target_accuracy=0.9, window=5, multiplicative_noise=0)
    changes = {TARGET: 0.9, "schedule.window": 5, "seed": 7, "record.checkpoints": 3}
    alone = lg.predict(SMALL.replace(changes))
    assert cell.precision.item() == pytest.approx(alone.precision.item(), rel=1e-3)


def test_two_phases_of_the_same_are_one():
    whole = lg.predict({"trials": 2000, "record.trials": True})
    halves = lg.predict({"trials": 1000, "phases": [{}, {}], "record.trials": True})
    assert halves.precision.item() == pytest.approx(whole.precision.item(), rel=0.003)
    assert halves.level.values == pytest.approx(whole.level.values, rel=0.03)


def test_a_learner_that_does_not_learn_stays_at_chance_with_the_level_at_its_bound():
    prediction = lg.predict({"learner.learning_rate": 0})
    assert prediction.precision.item() == 0
    assert prediction.status.item() == lg.Status.THRESHOLD_OUT_OF_RANGE
    assert prediction.training_error_rate.item() == pytest.approx(0.5)
    assert prediction.share_at_bound.item() > 0.9


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"learner.kind": "perceptron"}, "not of perceptron"),
        ({"schedule.kind": "up-down"}, "but not up-down"),
        ({"phases": [{}, {"schedule": {"kind": "up-down"}}]}, "but not up-down"),
        ({"learner.normalisation": "subtractive"}, "learner.normalisation"),
        ({"learner.subtract_baseline": True}, "learner.subtract_baseline"),
        ({"learner.initial_expectation": 0.2}, "learner.initial_expectation"),
        ({"learner.expectation": "none"}, "choice bias"),
        ({"learner.expectation_window": 20}, "expectation_window"),
        ({"learner.rule": "hebbian"}, "but not hebbian"),
        ({"phases": [{}, {"learner": {"rule": lambda trial, memory: 0.0}}]}, "not your own"),
        ({"learner.bias_control": 1}, "learner.bias_control"),
        ({"task.directions": [0, 120, 240]}, "two task.directions"),
        ({"interventions": [{"kind": "lesion", "share": 0.5}]}, "interventions"),
        ({"conditions": [{}, {"schedule.kind": "up-down"}]}, "but not up-down"),
        ({"conditions": [{}, {}], "block_trials": 10}, "block_trials"),
        ({"conditions": [{}] * 51}, "at most 50 conditions"),
        ({"schedule.kind": "oracle", "task.duration": [0.5, 1]}, "one task.duration"),
        ({"learner.expectation": "sequential", "feedback.false_share": 0.4}, "false_share above"),
        ({"learner.rule": "reinforce", "learner.decision_noise": 2}, "would stall"),
        ({"task.prior": 0.9}, "choice bias"),
        ({"task.prior": 0.85, "learner.rule": "mean-reward"}, "choice bias"),
        ({"learner.neurons": 50}, "many neurons"),
        ({"learner.neurons": 360, "learner.copies": 36}, "fewer than 20 cells"),
        ({"learner.baseline": [0, 0], "learner.preferred_gain": [0, 0]}, "only 0 tell"),
        ({"learner.learning_rate": 1e-3}, "learning_rate below"),
        ({"schedule.gain": 3}, "steps are not small"),
        ({"schedule.window": 1000}, "swings too widely"),
        ({"schedule.window": 300, "trials": 10**5}, "out of step"),
        ({TARGET: 0.5, "trials": 10_000}, "choice bias"),
        ({"learner": {"decision_noise": 0, "neurons": 2000, "learning_rate": 5e-8}}, "luck"),
    ],
)
def test_refusals_give_the_reason(changes, reason):
    with pytest.raises(lg.InputError, match=reason):
        lg.predict(changes)


@pytest.mark.parametrize(
    ("cls", "name"), [(lg.MT, "weight_norm"), (lg.Task, "duration"), (lg.RunningAverage, "gain")]
)
def test_a_parameter_that_does_not_say_that_the_theory_knows_it_is_refused(monkeypatch, cls, name):
    monkeypatch.setitem(cls.effects(), name, Effect())
    with pytest.raises(lg.InputError, match=name):
        lg.predict({cls.key(name): 0.5})


def test_cells_that_are_not_covered_are_left_out_by_name():
    prediction = lg.predict(SMALL, {"learner.neurons": [10, 1000], "schedule.gain": [0.1, 5]})
    assert np.isfinite(prediction.precision.values).ravel().tolist() == [False, False, True, False]
    assert (prediction.status == lg.Status.NOT_PREDICTED).sum() == 3
    assert prediction.block_level.sel(neurons=10).isnull().all()
    assert "learner.neurons=10, schedule.gain=5 and 1 more cell:" in prediction.not_predicted


def test_a_checkpoint_that_the_bias_dominates_is_left_out():
    curve = lg.predict({"learner.decision_noise": 0, "record.checkpoints": 60}).precision_curve[0]
    assert curve[0] == 0 and np.isnan(curve[1]) and curve[-1] > 0


def powers_of_ten(low, high):
    return st.floats(low, high).map(lambda power: 10**power)


@given(
    learner=st.fixed_dictionaries(
        {},
        optional={
            "neurons": powers_of_ten(0, 7).map(round),
            "learning_rate": powers_of_ten(-12, 0),
            "decision_noise": st.just(0) | powers_of_ten(-2, 9),
            "multiplicative_noise": powers_of_ten(-3, 3),
            "weight_norm": powers_of_ten(-6, 6),
            "tuning_width": powers_of_ten(0, 3),
            "expectation": st.just("sequential"),
            "expectation_warmup": st.sampled_from([0, 10**9]),
            "fano_factor": st.just([0, 0]),
        },
    ),
    schedule=st.sampled_from(["running-average", "oracle"]),
    target=st.sampled_from([0.5, 0.8, 1]),
    trials=powers_of_ten(0, 5).map(round),
)
def test_any_experiment_is_refused_or_sane(learner, schedule, target, trials):
    schedule = {"kind": schedule, "target_accuracy": target}
    with suppress(lg.InputError):
        values = {"learner": learner, "schedule": schedule, "trials": trials}
        prediction = lg.predict(values | {"record.checkpoints": 1})
        assert prediction.precision >= 0 or prediction.status == lg.Status.ALL_CORRECT
        assert -1e-9 <= prediction.training_error_rate <= 0.5 + 1e-6
        assert 0 <= prediction.block_level <= 1


def test_compare_lines_up_each_cell_of_a_selection(scanned):
    part = scanned.sel(trials=200, target_accuracy=[0.9, 0.7])
    row = lg.compare(part).set_index("target_accuracy").loc[0.7]
    values = part.precision.sel(target_accuracy=0.7).values
    predicted = lg.predict(SMALL.replace({TARGET: 0.7})).precision.item()
    assert row.precision_sem == pytest.approx(values.std(ddof=1) / 3**0.5)
    assert row.precision_error == pytest.approx(predicted / values.mean() - 1, abs=1e-3)
    assert len(lg.compare(scanned)) == 6


def test_results_without_a_prediction_say_why(scanned):
    assert "axis trials" in prediction_for(scanned.isel(trials=0, drop=True))[1]
    result = lg.run(SMALL.replace({"schedule.kind": "up-down"}))
    assert prediction_for(result)[0] is None
    with pytest.raises(lg.InputError, match="up-down"):
        lg.compare(result)


@pytest.mark.parametrize("axes", [None, {TARGET: [0.7, 0.8]}])
def test_a_library_that_has_changed_since_leaves_the_prediction_as_it_was(tmp_path, axes):
    (path := tmp_path / "cells.csv").write_text("k0,kp,kn,fano\n5,30,-2,1\n")
    experiment = SMALL.replace({"learner.cells": path})
    result = lg.scan(experiment, axes, workers=1) if axes else lg.run(experiment)
    before = prediction_for(result)[0]
    prediction_for(lg.run(SMALL))  # which takes its place in the cache
    path.write_text("k0,kp,kn,fano\n5,10,-2,1\n")
    assert prediction_for(result)[0].equals(before)
