"""What is accepted is honoured, and the rest is refused."""

from pathlib import Path

import numpy as np
import pytest

import lawgold as lg
from lawgold.experiment.continuing import planned
from lawgold.experiment.grid import Grid
from lawgold.experiment.reading import read_layers

SMALL = {"trials": 60, "learner.neurons": 144, "record.checkpoints": 0}
GRID = {"learner.copies": 12, "learner.correlation": 0.5}
SEQUENTIAL, NONE = ({"learner.expectation": name} for name in ("sequential", "none"))
CELLS = {"learner.cells": "cells.csv"}
STILL = {"learner.learning_rate": 0}
# A value, what makes it idle, what gives it an effect, and the remedy that a refusal names.
CASES = [
    ("learner.expectation_rate", 0.5, {}, SEQUENTIAL, "learner.expectation=sequential"),
    ("learner.initial_slope", 3, {}, SEQUENTIAL, "learner.expectation=sequential"),
    ("learner.expectation_window", 5, SEQUENTIAL, {}, "learner.expectation=window"),
    ("learner.expectation_warmup", 5, NONE, {}, 'learner.expectation other than "none"'),
    ("learner.initial_expectation", 0.1, NONE, {}, 'learner.expectation other than "none"'),
    ("learner.initial_expectation", 0.1, {"learner.expectation_warmup": 0}, {}, "warmup other"),
    ("learner.correlation_ranks", 3, {}, GRID, "learner.correlation other than 0"),
    ("learner.correlation_angle", 90, {}, GRID, "learner.correlation other than 0"),
    ("learner.baseline", [5, 6], CELLS, {}, "no learner.cells"),
    ("learner.preferred_gain", [5, 6], CELLS, {}, "no learner.cells"),
    ("learner.null_suppression", [0, 0.1], CELLS, {}, "no learner.cells"),
    ("learner.fano_factor", [2, 2], CELLS, {}, "no learner.cells"),
    ("learner.subtract_baseline", True, STILL, {}, "learner.learning_rate other than 0"),
    ("schedule.window", 5, {"phases": [{"schedule": "fixed"}]}, {}, "every phase sets its own"),
    ("task.duration", 2, {"phases": [{"task.duration": 0.5}]}, {}, "every phase sets its own"),
]


@pytest.fixture(autouse=True)
def cells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cells.csv").write_text("k0,kp,kn,fano\n5,30,-2,1\n")


@pytest.mark.parametrize(("key", "value", "idle", "active", "remedy"), CASES)
def test_a_value_is_refused_exactly_where_it_has_no_effect(key, value, idle, active, remedy):
    for call in (lg.run, lg.predict, lambda values: lg.scan(values, {"seed": [1, 2]})):
        with pytest.raises(lg.InputError, match=f"{key} would have no effect.*{remedy}"):
            call(SMALL | idle | {key: value})
    table, name = key.split(".")
    default = getattr(getattr(lg.Experiment(), table), name)
    with pytest.raises(lg.InputError, match=remedy.replace("every phase sets its own", "phase")):
        lg.scan(SMALL | idle, {key: [default, value]})
    without, with_it = (lg.run(SMALL | active | more) for more in ({}, {key: value}))
    assert not np.array_equal(without.weights, with_it.weights)


def test_a_choice_among_neurons_needs_a_share_to_choose():
    lesion = {"kind": "lesion", "direction": 90, "choose": "most-sensitive"}
    with pytest.raises(lg.InputError, match=r"0\.choose would have no effect.*share other than 1"):
        planned({"interventions": [lesion]})
    assert Grid({"interventions": [lesion]}, {"interventions.0.share": [0.5, 1]}).cells


def test_one_cell_or_one_phase_is_enough():
    experiment = lg.Experiment(learner={"expectation_rate": 0.5})
    assert Grid(experiment.given(), {"learner.expectation": ["window", "sequential"]}).cells
    assert planned(
        STILL | {"learner.subtract_baseline": True, "phases": [{}, {"learner.learning_rate": 1e-6}]}
    )


def test_what_a_preset_brings_is_not_the_users_doing():
    assert planned(lg.preset("lawgold2009").replace(NONE | {"learner.correlation": 0}))


def test_a_saved_file_runs_again_but_an_idle_edit_to_it_is_refused(cli):
    phases = ["--set", "phases=[{schedule={kind='fixed'}, trials=5}]"]
    assert cli("run", *phases, "--set", "learner.neurons=144", "--out", "a").status == 0
    assert cli("run", "a/experiment.toml", "--out", "b").status == 0
    text = Path("a/experiment.toml").read_text().replace("initial_slope = 1.0", "initial_slope = 2")
    Path("edited.toml").write_text(text)
    done = cli("run", "edited.toml")
    assert done.status == 2 and "learner.expectation=sequential" in done.err


def test_a_file_of_format_1_with_an_idle_value_still_runs():
    saved = (Path(__file__).parents[1] / "formats/1/scan.toml").read_text()
    Path("old.toml").write_text(saved.replace("initial_slope = 1.0", "initial_slope = 2.0"))
    with pytest.warns(UserWarning, match="initial_slope would have no effect"):
        assert Grid(*read_layers(Path("old.toml"))).base.evaluation.method == "auto"


@pytest.mark.parametrize("base", [lg.MT, lg.Gradient, lg.UpDown])
def test_parameters_cannot_be_given_methods_that_would_never_be_called(base):
    with pytest.raises(lg.InputError, match="never be called"):

        class Mine(base):
            def learn(self, correct):
                pass

    class Renamed(base):
        pass

    with pytest.raises(lg.InputError, match="a `kind` of its own"):
        Renamed()
    assert base.of_kind(base().kind) is base


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("x = " + "[" * 5000 + "]" * 5000, "nested"),
        ("a" + ".a" * 5000 + " = 1", "nested"),
        ("trials = " + "9" * 5000, "too many digits"),
        ("trials = 0x" + "f" * 5000, "too many digits"),
    ],
    ids=range(4),
)
def test_absurd_files_are_refused(cli, text, said):
    Path("e.toml").write_text(text)
    done = cli("run", "e.toml")
    assert done.status == 2 and said in done.err


def test_an_absurd_range_is_refused(cli):
    done = cli("scan", "--over", "trials=1e999999999:1:1e999999999")
    assert done.status == 2 and "start:step:stop" in done.err


def test_an_axis_from_arange_may_overshoot_its_limit_by_rounding():
    targets = np.arange(0.5, 1.01, 0.05)
    grid = Grid({}, {"schedule.target_accuracy": targets})
    assert targets[-1] > 1 and grid.cells[-1].schedule.target == 1
    assert grid.coordinates["target_accuracy"][1] == targets.tolist()
