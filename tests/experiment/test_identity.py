"""One definition of "the same experiment", and tables that travel with their results."""

import shutil
from pathlib import Path
from typing import Literal

import pytest
import xarray as xr

import lawgold as lg
from lawgold.experiment.identity import batch_key, fingerprint, identity, settings
from lawgold.parameters.fields import field

FILE = """
trials = 30
[learner]
neurons = 144
cells = "cells.csv"
[schedule]
kind = "replay"
file = "session.csv"
[record]
checkpoints = 1
"""
CELLS = "k0,kp,kn,fano\n5,{},-2,1\n9,20,-1,2\n"


@pytest.mark.parametrize(
    ("change", "same_batch", "same_learners", "same_result"),
    [
        ({"learner.decision_noise": 8}, True, True, True),
        ({"phases": [{}]}, True, True, True),
        ({"name": "x"}, True, True, False),
        ({"replicates": 7}, True, True, False),
        ({"learner.learning_rate": 1e-6}, True, False, False),
        ({"schedule.window": 5}, True, False, False),
        ({"record.checkpoints": 1}, False, False, False),
        *(({key: 2}, False, False, False) for key in ("seed", "trials", "task.duration")),
        ({"evaluation.levels": 5}, False, False, False),
        ({"learner.neurons": 50}, False, False, False),
        ({"schedule": "oracle"}, False, False, False),
    ],
    ids=str,
)
def test_each_parameter_reaches_as_far_as_it_says(change, same_batch, same_learners, same_result):
    pair = lg.Experiment(), lg.Experiment(**change)
    same = [key(pair[0]) == key(pair[1]) for key in (batch_key, identity, fingerprint)]
    assert same == [same_batch, same_learners, same_result]


def test_a_new_parameter_counts_unless_it_is_at_its_default(monkeypatch):
    before = lg.Experiment(schedule="fixed")
    monkeypatch.setitem(lg.Fixed.kinds, "fixed", None)  # it is put back after the test

    class Later(lg.Fixed):
        kind: Literal["fixed"] = "fixed"
        jitter: float = field(0.0, "A parameter of a later release.")

    assert fingerprint(lg.Experiment(schedule=Later())) == fingerprint(before)
    changed = lg.Experiment(schedule=Later(jitter=1))
    assert settings(changed)["schedule.jitter"] == 1 and batch_key(changed) != batch_key(before)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "e.toml").write_text(FILE)
    (folder / "cells.csv").write_text(CELLS.format(30))
    (folder / "session.csv").write_text("level\n" + "0.2\n0.5\n" * 30)
    return folder


def test_a_result_goes_on_with_the_tables_that_it_was_made_with(project):
    experiment = lg.read_experiment(project / "e.toml")
    path = lg.save(lg.run(experiment), project / "run.nc")
    whole = lg.run(experiment.replace({"phases": [{}, {}]}))
    (project / "cells.csv").write_text(CELLS.format(3))
    (project / "session.csv").unlink()
    more = lg.run(start=lg.load(path))
    xr.testing.assert_equal(more, whole)
    xr.testing.assert_identical(lg.run(lg.experiment_of(more)), more)


def test_an_experiment_reads_its_table_again_each_time_it_is_run(project):
    learner = lg.MT(neurons=144, cells=project / "cells.csv")
    experiment = lg.Experiment(learner=learner, trials=5)
    before = lg.run(experiment)
    (project / "cells.csv").write_text(CELLS.format(3))
    after = lg.run(experiment)
    assert (before.preferred_gain.max(), after.preferred_gain.max()) == (30, 20)
    assert before.attrs["fingerprint"] != after.attrs["fingerprint"]


def test_a_moved_folder_goes_on_and_runs_again(cli, project):
    assert cli("run", project / "e.toml", "--out", project / "first").status == 0
    shutil.move(project / "first", "moved")
    shutil.rmtree(project)
    assert cli("run", "--from", "moved", "--out", "more").status == 0
    assert cli("run", "moved/experiment.toml", "--out", "again").status == 0
    first, again = lg.load("moved"), lg.load("again")
    assert again.equals(first) and again.attrs["fingerprint"] == first.attrs["fingerprint"]


def test_tables_can_be_an_axis(cli, project, monkeypatch):
    (project / "other.csv").write_text(CELLS.format(50))
    monkeypatch.chdir(project)
    over = "--over", "learner.cells=cells.csv,other.csv", "--set", "replicates=2"
    assert cli("scan", "e.toml", *over, "--set", "record.weights=true", "--out", "s").status == 0
    for table in Path().glob("*.csv"):
        table.unlink()
    assert cli("scan", "s/experiment.toml", "--out", "again").status == 0
    scan = lg.load("again")
    assert scan.equals(lg.load("s")) and scan.sel(cells="other.csv").preferred_gain.max() == 50
    assert lg.optimal_readout(scan.sel(cells="other.csv")).d_prime.notnull().all()
