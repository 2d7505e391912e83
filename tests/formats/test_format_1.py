"""Files of the first release, which every later one must open whole. Never regenerate them."""

import hashlib
import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import tomli_w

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


def test_going_on_gives_the_earlier_checkpoints_todays_thresholds():
    run = lg.load(FOLDER / "run.nc")
    more = lg.run({"trials": 5}, start=run)
    whole = lg.run(lg.experiment_of(more))
    for name in ("precision_curve", "threshold_curve", "pse_curve", "p_plus_curve"):
        np.testing.assert_allclose(more[name], whole[name], atol=1e-4)


def test_a_staircase_goes_on_and_can_be_saved_over_its_file(tmp_path):
    path = Path(shutil.copy(FOLDER / "staircase.json", tmp_path))
    stairs = lg.Staircase.load(path)
    assert stairs.levels == (10, 10, 9, 10, 10) and stairs.reversals == (9, 10)
    stairs.update(False)
    assert lg.Staircase.load(stairs.save(path)).levels[-2:] == (10, 9)


def test_a_run_goes_on_only_while_the_table_that_it_names_is_as_it_was(tmp_path):
    table, run = tmp_path / "cells.csv", lg.load(FOLDER / "run.nc")
    table.write_text("k0,kp,kn,fano\n5,30,-2,1\n")
    # Name a table as format 1 did: by its path, with its contents in the fingerprint alone.
    values = tomllib.loads(run.attrs["experiment"])
    values["learner"]["cells"] = str(table)
    adjustable = "decision_noise", "learning_rate", "multiplicative_noise"
    phases = [
        {
            "trials": stage.trials,
            "schedule": stage.schedule.to_dict(),
            "task": {"directions": stage.task.directions, "duration": stage.task.duration},
            "learner": {name: getattr(stage.learner, name) for name in adjustable},
        }
        for stage in lg.experiment_of(run).stages
    ]
    spelt_out = values | {"phases": phases}
    contents = hashlib.sha256(hashlib.sha256(table.read_bytes()).digest()).hexdigest()
    digest = hashlib.sha256(json.dumps([spelt_out, [contents]], sort_keys=True).encode())
    run.attrs.update(experiment=tomli_w.dumps(values), fingerprint=digest.hexdigest()[:16])
    assert "cells.csv" in lg.run({"trials": 1}, start=run).attrs["inputs"]
    table.write_text("k0,kp,kn,fano\n5,3,-2,1\n")
    with pytest.raises(lg.InputError, match="has changed"):
        lg.run(start=run)
    assert lg.optimal_readout(run).d_prime.notnull().all()


def test_a_saved_replay_still_plays_the_rows_without_a_response(tmp_path):
    (tmp_path / "day.csv").write_text("coh,correct\n0.1,1\n0.2,\n0.3,0\n")
    values = tomllib.loads((FOLDER / "scan.toml").read_text())
    del values["scan"], values["phases"]
    values |= {
        "trials": 3,
        "schedule": {"kind": "replay", "file": "day.csv", "level_column": "coh"},
    }
    (tmp_path / "old.toml").write_text(tomli_w.dumps(values))
    experiment = lg.read_experiment(tmp_path / "old.toml").replace({"record.trials": True})
    assert lg.run(experiment).level.values[0].tolist() == [0.1, 0.2, 0.3]
