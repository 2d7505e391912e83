import os
import threading

import numpy as np
import pytest
import xarray as xr
from numba.core.errors import TypingError

import lawgold as lg
from lawgold.experiment.reading import read_layers

TARGET = "schedule.target_accuracy"
TWO = [{"name": "across"}, {"name": "upright", "task.directions": [-180, 0]}]


def assert_cell_equals_run(cell, run):
    """Every variable of the cell starts with the run's values, and has only NaN after them."""
    for name, array in cell.data_vars.items():
        values = array.values.astype(float)
        corner = tuple(map(slice, run[name].shape))
        np.testing.assert_array_equal(values[corner], run[name], err_msg=name)
        values[corner] = np.nan
        assert np.isnan(values).all()


def test_a_cell_equals_the_same_run_and_cells_are_batched(small, trained):
    small = small.replace({"record.trials": True, "record.weights": True})
    axes = {TARGET: [0.7, 0.9], "learner.learning_rate": [0, 1e-6, 3e-6]}
    result = lg.scan(small, axes, workers=1)
    assert trained == [6, 6, 6]
    assert result.level.dims == ("target_accuracy", "learning_rate", "replicate", "trial")
    run = lg.run(small.replace({TARGET: 0.9, "learner.learning_rate": 1e-6}))
    assert_cell_equals_run(result.sel(target_accuracy=0.9, learning_rate=1e-6), run)
    assert np.unique(run.precision).size == 3


def test_defaults_are_fifty_replicates_with_curves_but_no_trials():
    result = lg.scan({"trials": 2, "learner.neurons": 600}, {"schedule.window": [5]})
    assert result.precision_curve.shape == (1, 50, 3)
    assert not {"trial", "neuron"} & set(result.dims)


def test_cells_of_different_shapes_are_padded_and_survive_saving(small, tmp_path):
    small = small.replace({"record.trials": True, "record.weights": True, "replicates": 2})
    tied = "learner.neurons", "trials", "record.checkpoints", "evaluation.levels"
    rows = [(600, 30, 3, 5), (700, 20, 1, 8)]
    result = lg.scan(small, {tied: rows, "schedule": [lg.UpDown(), "oracle"]}, out=tmp_path)
    for i, row in enumerate(rows):
        run = lg.run(small.replace({**dict(zip(tied, row, strict=True)), "schedule": "oracle"}))
        assert_cell_equals_run(result.isel(neurons=i).sel(schedule="oracle"), run)
    np.testing.assert_array_equal(
        result.checkpoint_trial, [[0, 10, 20, 30], [0, 20, np.nan, np.nan]]
    )
    xr.testing.assert_identical(lg.load(tmp_path), result)


def test_an_axis_keeps_its_name_beside_a_variable_of_that_name(small):
    fixed = small.replace({"schedule": "fixed", "record.trials": True})
    result = lg.scan(fixed, {"schedule.level": [0.2, 0.4]})
    assert (result.trial_level.sel(level=0.4) == 0.4).all()


def test_threads_give_the_serial_result(small):
    small, axes = small.replace({"replicates": 8}), {TARGET: [0.7, 0.8], "seed": [0, 1]}
    xr.testing.assert_identical(lg.scan(small, axes, workers=3), lg.scan(small, axes, workers=1))


def test_code_that_does_not_compile_stops_the_scan_at_once(small, monkeypatch):
    calls = []

    def train(*arguments):
        calls.append(arguments)
        raise TypingError("no such method")

    monkeypatch.setattr("lawgold.simulation.scans.work.train", train)
    with pytest.raises(TypingError, match="no such method"):
        lg.scan(small, {TARGET: [0.7, 0.8, 0.9]}, workers=1)
    assert len(calls) == 1


@pytest.mark.parametrize("conditions", [[], TWO])
def test_only_the_cell_at_fault_fails(small, tmp_path, conditions):
    small = small.replace({"conditions": conditions})
    axes = {"learner.learning_rate": [0, 1e-6, 1e300, 2e-6]}
    with pytest.warns(RuntimeWarning, match=r"3 of 12 learners failed.*1e\+300.*diverged"):
        result = lg.scan(small, axes, out=tmp_path)
    assert ((result.status == lg.Status.FAILED).sum("replicate").T == [0, 0, 3, 0]).all()
    assert "diverged" in lg.load(tmp_path).failure.values[2, 0]
    healthy = lg.scan(small, {"learner.learning_rate": [0, 1e-6, 2e-6]})
    np.testing.assert_array_equal(result.precision_curve[[0, 1, 3]], healthy.precision_curve)


def test_a_scan_with_conditions_may_fail_everywhere_or_grow_in_its_folder(small, tmp_path):
    small = small.replace({"conditions": TWO})
    with pytest.warns(RuntimeWarning, match="6 of 6 learners failed"):
        failed = lg.scan(small, {"learner.learning_rate": [1e299, 1e300]})
    assert failed.precision.dims[-1] == "condition" and failed.precision.isnull().all()
    lg.scan(small, {TARGET: [0.7]}, out=tmp_path)
    grown = lg.scan(small, {TARGET: [0.8, 0.7]}, out=tmp_path)
    xr.testing.assert_identical(lg.load(tmp_path), grown)


@pytest.mark.parametrize("record", [{}, {"trials": ["correct"]}, {"weights": True}])
def test_measures_see_a_whole_run_and_change_nothing_else(small, record):
    small, axes = small.replace({"record": record}), {TARGET: [0.7, 0.9]}
    measures = {
        "late": lambda run: run.correct[0, -20:].mean(),
        "fine": lambda run: lg.evaluate(run, task={"directions": (-10, 10)}).precision,
        "errors": lambda run: (1 - run.correct).cumsum("trial"),
    }
    result = lg.scan(small, axes, measures=measures)
    run = lg.run(small.replace({TARGET: 0.9, "record.trials": True}))
    np.testing.assert_array_equal(result.late[1], run.correct[:, -20:].mean("trial"))
    np.testing.assert_array_equal(result.fine[1], measures["fine"](run))
    assert result.errors.dims[-1] == "trial"
    xr.testing.assert_identical(result.drop_vars(measures), lg.scan(small, axes))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measures": {"precision": len}}, "already has precision"),
        ({"measures": {"a/b": len}}, "cannot name"),
        ({"measures": [len]}, "map names"),
        ({"workers": 0}, "at least 1"),
        ({"client": 8786}, "neither"),
    ],
)
def test_bad_options_are_refused(small, options, message):
    with pytest.raises(lg.InputError, match=message):
        lg.scan(small, {TARGET: [0.7]}, **options)


def steps(level):
    class Steps:  # local, so that it travels by value, as a notebook's class does
        def __init__(self, level):
            self.level = level

        def next(self):
            if self.level == 0.2:
                raise ZeroDivisionError("a slip")
            if self.level == 0.3:
                os._exit(1)
            return self.level

        def update(self, correct):
            pass

    return Steps(level)


@pytest.mark.slow
def test_a_cell_that_raises_or_kills_its_process_takes_no_other_with_it(small):
    own = small.replace({"schedule": steps(0.1), "replicates": 2})
    with pytest.warns(RuntimeWarning):
        result = lg.scan(own, {"schedule.level": [0.1, 0.2, 0.3, 0.4]}, workers=2)
    reasons = [reason[:20] for reason in result.failure.values[:, 1]]
    assert reasons == ["", "ZeroDivisionError: a", "its worker process d", ""]
    serial = lg.scan(own, {"schedule.level": [0.1, 0.4]}, workers=1)
    np.testing.assert_array_equal(result.precision[[0, 3]], serial.precision)


def test_what_cannot_be_pickled_runs_in_this_process(small):
    lock = threading.Lock()
    own = small.replace({"schedule": steps(0.1)})
    measures = {"locked": lambda run: lock.locked()}
    assert not lg.scan(own, {"seed": [1, 2]}, workers=2, measures=measures).locked.any()


SCRIPT = """
import lawgold as lg

class Constant:
    def __init__(self, level): self.level = level
    def next(self): return self.level
    def update(self, correct): pass

print("started")
own = lg.Experiment(trials=20, replicates=2, learner={"neurons": 600}, schedule=Constant(0.5))
a, b = (lg.scan(own, {"schedule.level": [0.2, 0.4]}, workers=n) for n in (1, 2))
print(a.identical(b), a.block_level.mean().item().__round__(6))
"""


@pytest.mark.slow
def test_a_script_needs_no_main_guard(python, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    assert python("script.py", cwd=tmp_path).communicate()[0] == "started\nTrue 0.3\n"


@pytest.mark.slow
def test_kinds_of_learner_keep_their_own_defaults_and_definitions(tmp_path):
    values = {"trials": 40, "replicates": 2, "record.checkpoints": 2}
    result = lg.scan(values, {"learner.kind": ["mt", "perceptron"]}, out=tmp_path)
    run = lg.run(values | {"learner.kind": "perceptron"})
    np.testing.assert_array_equal(result.precision.sel(kind="perceptron"), run.precision)
    assert f"perceptron: {run.precision.definition}" in result.precision.definition
    values, axes = read_layers(tmp_path / "experiment.toml")
    assert lg.scan(values, axes, out=tmp_path).equals(result)


@pytest.mark.slow
def test_many_small_batches_go_to_processes_and_give_the_serial_result(small, monkeypatch, trained):
    axes = {TARGET: [0.7, 0.8], "seed": [0, 1]}
    serial = lg.scan(small, axes, workers=1)
    trained.clear()
    monkeypatch.setattr("lawgold.simulation.scans.driver.WORTH_PROCESSES", 0)
    xr.testing.assert_identical(lg.scan(small, axes, workers=2), serial)
    assert not trained  # in this process
