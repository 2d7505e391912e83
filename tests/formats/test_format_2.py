"""Files of format 2, which every later release must open whole. Never regenerate them."""

from pathlib import Path

import numpy as np
import pytest

import lawgold as lg
from lawgold.experiment import fingerprint

FOLDER = Path(__file__).parent / "2"


def test_a_run_opens_whole_and_goes_on_with_its_table():
    run = lg.load(FOLDER / "run.nc")
    assert run.attrs["format_version"] == 2 and len(run.variables) == 57
    assert fingerprint(lg.experiment_of(run)) == run.attrs["fingerprint"]
    assert lg.evaluate(run).precision.values == pytest.approx(run.precision.values, rel=1e-4)
    more = lg.run({"trials": 5}, start=run)
    assert more.level.values[0, -2:].tolist() == [0.5, 0.2]
    np.testing.assert_allclose(more.decision, lg.run(lg.experiment_of(more)).decision, atol=1e-4)


def test_a_scan_and_its_experiment_file_open():
    scan = lg.load(FOLDER / "scan.nc")
    assert len(scan.variables) == 29
    assert lg.read_experiment(FOLDER / "scan.toml") == lg.experiment_of(scan)
    assert len(lg.export.counts(scan.sel(target_accuracy=0.9), test=True)) == 5


def test_a_staircase_goes_on():
    stairs = lg.Staircase.load(FOLDER / "staircase.json")
    assert (stairs.levels, stairs.next(), stairs.finished) == ((-0.5, -4.5, -8.5), -6, False)
