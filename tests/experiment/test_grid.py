import tomllib
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lawgold as lg
from lawgold.experiment.axes import parse_values, with_overs
from lawgold.experiment.grid import Grid

TARGET = "schedule.target_accuracy"
PHASES = {"phases": [{"trials": 10}, {"trials": 20, "task": {"directions": [-10, 10]}}]}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.5:0.05:1", [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0]),
        ("30:-10:10", [30, 20, 10]),
        ("1e-7:1e-7:3e-7", [1e-7, 2e-7, 3e-7]),
        ("0:2:5", [0, 2, 4]),
        (".7, .8,", [0.7, 0.8]),
        ("[1, 2]", [1, 2]),
        ("7", [7]),
        ("True,false", [True, False]),
        ("[-10,10],[-90,90]", [[-10, 10], [-90, 90]]),
        ('{kind="oracle"},{gain=0.2}', [{"kind": "oracle"}, {"gain": 0.2}]),
    ],
)
def test_values_as_typed(text, values):
    assert parse_values("x", text) == values


@given(st.integers(-500, 500), st.integers(1, 99), st.integers(1, 60))
def test_a_range_holds_its_decimal_values_exactly(start, step, count):
    ends = (Decimal(n) / 100 for n in (start, step, start + count * step))
    values = parse_values("x", ":".join(map(str, ends)))
    assert values == [(start + i * step) / 100 for i in range(count + 1)]


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ({"schedule.target": [0.7]}, "not a parameter"),
        ({"target_accuracy": [0.7]}, "Did you mean schedule.target_accuracy"),
        ({TARGET: [0.7, 85]}, "Did you mean 0.85"),
        ({TARGET: [0.7, 0.8, "70%"]}, "repeats the value 0.7"),
        ({TARGET: [0.7, float("nan")]}, "nan"),
        ({"schedule": ["oracle", {"kind": "Oracle", "target_accuracy": 0.85}]}, "repeats"),
        ({TARGET: "0.9:0.1:0.5"}, "empty range"),
        ({TARGET: "0.5:0:0.9"}, "empty range"),
        ({TARGET: "0.5:0.9:0.1"}, "start:step:stop"),
        ({TARGET: "0.5:1:0.9"}, "start:step:stop"),
        ({TARGET: "0.5:0.9"}, "start:step:stop"),
        ({TARGET: ""}, "no values"),
        ({TARGET: "0.5:1e-12:1"}, "limit"),
        ({"seed": "0:1e-999999:1e999999"}, "start:step:stop"),
        ({"seed": range(10**12)}, "limit"),
        ({"seed": range(1000), "trials": range(1, 1000)}, "999,000 cells"),
        ({"replicates": [1, 2]}, "cannot be scanned"),
        ({("seed", "trials"): [(1, 2), (3,)]}, "list of 2 values"),
        ({("seed", "trials"): [(1, 2)], "seed": [1]}, "scanned twice"),
        ({"learner.neurons": [72, 100], "learner.copies": [1, 36]}, "multiple of"),
        ({"schedule.kind": ["oracle", "fixed"], TARGET: [0.7]}, "not to fixed"),
        ([0.7, 0.8], "should be a table"),
    ],
)
def test_bad_axes_are_refused(axes, message):
    with pytest.raises(lg.InputError, match=message):
        Grid({}, axes)


@pytest.mark.parametrize(
    ("values", "axes"),
    [
        (PHASES, {"trials": [5, 6]}),
        ({"phases": [{"schedule": "fixed"}]}, {"schedule.window": [5, 6]}),
    ],
)
def test_an_axis_that_every_phase_overrides_is_refused(values, axes):
    with pytest.raises(lg.InputError, match=r"phases\.\d"):
        Grid(values, axes)


def test_dimensions_take_the_last_part_of_a_key_unless_two_clash():
    axes = {"learner.kind": ["mt"], "schedule.kind": ["oracle"], TARGET: np.array([0.7, 0.8])}
    assert Grid({}, axes).dims == ("learner_kind", "schedule_kind", "target_accuracy")


def test_tied_keys_share_a_dimension():
    tied = "learner.neurons", "learner.learning_rate"
    grid = Grid({}, {tied: [(100, 2e-6), (200, 1e-6)]})
    assert [(c.learner.neurons, c.learner.learning_rate) for c in grid.cells] == grid.axes[0].rows
    assert grid.coordinates["learning_rate"] == ("neurons", [2e-6, 1e-6])
    assert Grid({}, {tied: [(100, 2e-6), (100, 1e-6)]}).dims == ("learning_rate",)
    assert Grid({}, {tied: [(1, 1), (1, 2), (2, 1)]}).dims == ("neurons_learning_rate",)


def test_whole_schedules_are_labelled():
    grid = Grid({}, {"schedule": [lg.UpDown(down=2), "oracle"]})
    assert grid.coordinates["schedule"][1] == ["up-down(down=2)", "oracle"]
    named = Grid({}, {"schedule": {"easy": lg.Fixed(level=0.9), "hard": lg.Fixed(level=0.1)}})
    assert named.coordinates["schedule"][1] == ["easy", "hard"]
    assert [cell.schedule.level for cell in named.cells] == [0.9, 0.1]


def test_a_scan_table_may_leave_out_the_quotes_and_over_replaces_its_axis():
    table = tomllib.loads("schedule.target_accuracy = [0.7]\nschedule.window = '10:10:30'")
    assert Grid({}, with_overs(table, [f"{TARGET}=0.6,0.9"])).shape == (2, 3)
    with pytest.raises(lg.InputError, match="twice"):
        with_overs({}, ["seed=1", "Seed=2"])


def test_an_axis_may_supply_what_the_experiment_lacks():
    grid = Grid({"learner": {"correlation": 0.5}}, {"learner.copies": [18, 36]})
    assert [cell.learner.copies for cell in grid.cells] == [18, 36]


@pytest.mark.parametrize(
    ("values", "axes"),
    [
        ({}, {TARGET: "0.6:0.1:0.9"}),
        (PHASES, {TARGET: [0.7, 0.85], "learner.learning_rate": [0, 1e-6]}),
        (PHASES, {"phases.1.trials": [5, 6]}),
        ({}, {"schedule.max_level": [0.5, 0.95]}),  # the first level follows it
        ({"schedule": {"gain": 0.3}}, {"schedule": {"a": lg.Oracle(), "b": {"window": 5}}}),
        ({}, {("trials", "task.directions"): [(5, (-10, 10)), (6, (-20, 20))]}),
    ],
)
def test_the_written_file_gives_the_same_grid(values, axes):
    grid = Grid(values, axes)
    written = tomllib.loads(grid.toml)
    axes = written.pop("scan")
    again = Grid(written, axes)
    assert [cell.stages for cell in again.cells] == [cell.stages for cell in grid.cells]
    assert again.coordinates == grid.coordinates
    assert written["learner"]["tuning_width"] == 30


def test_cells_share_equal_tables_but_not_those_with_a_relative_path(tmp_path, monkeypatch):
    first, second = Grid({}, {"schedule.target_accuracy": [0.7, 0.8]}).cells
    assert first.learner is second.learner and first.schedule != second.schedule
    for folder in tmp_path / "a", tmp_path / "b":
        folder.mkdir()
        (folder / "cells.csv").touch()
        monkeypatch.chdir(folder)
        assert (
            Grid({"learner.cells": "cells.csv"}, {}).base.learner.cells.path == folder / "cells.csv"
        )
