"""Files of the first release, which every later one must open whole. Never regenerate them."""

from pathlib import Path

import numpy as np
import pytest

import lawgold as lg

FOLDER = Path(__file__).parent / "1"
PRECISION = [1.78095204, 2.7040058]


def test_a_run_opens_whole():
    run = lg.load(FOLDER / "run.nc")
    assert run.attrs["format_version"] == 1 and len(run.variables) == 49
    assert run.precision.values == pytest.approx(PRECISION) and run.correct.sum() == 96
    assert lg.experiment_of(run).stages[1].task == lg.Task(directions=(-20, 20))
    assert lg.plot.summary(run).axes


def test_its_learners_can_be_tested_and_trained_further():
    run = lg.load(FOLDER / "run.nc")
    assert lg.evaluate(run).precision.values == pytest.approx(PRECISION)
    more = lg.run({"trials": 5}, start=run)
    assert more.sizes["trial"] == 65 and more.level[:, :60].equals(run.level)
    # The staircase and the generators go on from the saved state.
    whole = lg.run(lg.experiment_of(more))
    np.testing.assert_allclose(more.decision, whole.decision, atol=1e-4)


def test_a_scan_and_its_experiment_file_open():
    scan = lg.load(FOLDER / "scan.nc")
    assert len(scan.variables) == 21
    assert scan.precision.sel(target_accuracy=0.9).values == pytest.approx(PRECISION)
    assert lg.read_experiment(FOLDER / "scan.toml") == lg.experiment_of(scan)
    assert lg.plot.summary(scan).axes
