import numpy as np
import pytest

import lawgold as lg

SMALL = {"trials": 5000, "replicates": 2, "learner.neurons": 144, "evaluation.trials_per_level": 50}
SMALL |= {"learner.learning_rate": 1e-5, "learner.decision_noise": 0.5}


def reproduce(name, **changes):
    return lg.reproduce(f"lawgold2009-{name}", SMALL | changes, workers=1)


def test_learning():
    report = reproduce("learning")
    expected = lg.learning_curves(report.results["coarse"]).time_constant.values[0]
    np.testing.assert_array_equal(report.tables["time-constants"].time_constant["coarse"], expected)


def test_weights():
    table = reproduce("weights").tables["readouts"]
    assert table.peak_direction["coarse", "optimal"] == 90
    assert 30 <= table.peak_direction["fine", "optimal"] <= 50
    assert 0 < table.d_prime["coarse", "learned"] < table.d_prime["coarse", "optimal"]


def test_choice_probability():
    table = reproduce("choice-probability").tables["choice-probability"]
    assert len(table) == 18 and (table.after["coarse"] > table.before["coarse"]).all()


def test_specificity():
    transfer = reproduce("specificity").tables["specificity"].transfer["coarse"]
    assert transfer[0] == 1 > transfer[80]


def test_eighty_five_compares_the_same_number_of_trials():
    report = reproduce("eighty-five", **{"schedule.window": 10})
    scan, constant = (report.results[name] for name in ("coarse", "coarse-constant-stimuli"))
    assert lg.experiment_of(scan).schedule.window == 10
    assert scan.phase_trials.item() == constant.phase_trials.item() == 5000
    table = report.tables["staircases"].loc["coarse"]
    assert table.error_rate[0.6] > table.error_rate[0.8]
    ratio = (scan.precision.sel(target_accuracy=0.8) / constant.precision).mean().item()
    assert table.over_constant[0.8] == pytest.approx(ratio)


def test_the_two_tasks_cannot_be_made_one():
    with pytest.raises(lg.InputError, match="two tasks"):
        reproduce("weights", **{"task.directions": [-5, 5]})
