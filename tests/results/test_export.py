import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lawgold as lg
from lawgold.results import export


@pytest.fixture(scope="module")
def result():
    return lg.run(lg.Experiment(learner=lg.MT(neurons=600), trials=400, replicates=2))


@pytest.fixture
def saved(cli, result):
    lg.save(result, "result.nc")
    return "result.nc"


def test_exported_trials_are_the_runs(cli, saved, result):
    table = pd.read_csv(io.StringIO(cli("export", saved).out))
    assert list(table.replicate) == [0] * 400 + [1] * 400
    for name in ("level", "side", "choice", "correct"):
        assert np.allclose(table[name], result[name].values.ravel(), rtol=1e-7, atol=0)


def test_every_export_gives_the_runs_own_fit(cli, saved, result):
    slope = lg.fit(result).slope
    cli("export", saved, "--out", "trials.csv")
    cli("export", saved, "--counts", "--out", "counts.csv")
    rows = np.loadtxt("counts.csv", delimiter=",", skiprows=1)
    assert [lg.fit(data).slope for data in ("trials.csv", rows)] == pytest.approx([slope] * 2)
    assert json.loads(cli("fit", saved, "--json").out)["slope"] == slope


def test_a_fit_of_the_frozen_test_is_the_models_precision(cli, saved, result):
    cli("export", saved, "--test", "--replicate", 1, "--out", "test.csv")
    assert lg.fit("test.csv").slope == pytest.approx(
        float(result.precision[1]), rel=0.03
    )  # of rounded counts
    assert cli("fit", "test.csv", "--model", saved, "--out", "o", "--format", "svg").status == 0
    assert ">model's frozen test<" in Path("o/fit.svg").read_text(encoding="utf-8")


def test_blocks_pool_the_same_trials_of_every_replicate(result):
    first, last = lg.fit(result, block=300, bootstrap=0)
    assert (first.trials, last.block) == (600, range(301, 401))
    assert last.slope == lg.fit(result.isel(trial=slice(300, None))).slope
    assert [fit.trials for fit in lg.fit(result, by="replicate", block=300)] == [300, 100] * 2


def test_replay_repeats_the_exported_trials(cli, saved, result):
    cli("export", saved, "--replicate", 1, "--out", "trials.csv")
    schedule = lg.Replay(file="trials.csv")
    again = lg.run(lg.Experiment(learner=lg.MT(neurons=64), schedule=schedule, trials=400))
    assert again.level.values[0] == pytest.approx(result.level.values[1])
    assert np.array_equal(again.side[0], result.side[1])


def test_refusals(cli, saved, result):
    line = "export", saved, "--out", "t.csv"
    assert cli(*line).status == cli(*line).status == 0
    assert "--overwrite" in cli(*line, "--counts").err
    assert len(pd.read_csv("t.csv")) == 800
    assert cli(*line, "--counts", "--overwrite").status == 0
    assert "replicates 0 to 1" in cli("export", saved, "--replicate", 2).err
    assert ".csv" in cli("export", saved, "--out", saved, "--overwrite").err
    with pytest.raises(lg.InputError, match="no recorded trials"):
        lg.fit(result.drop_vars("level"))
    scan = result[["level", "correct"]].expand_dims(gain=[0.1, 0.2])
    with pytest.raises(lg.InputError, match="select one gain"):
        lg.fit(scan)
    assert [fit.label for fit in lg.fit(scan, by="gain")] == ["gain 0.1", "gain 0.2"]


def test_no_label_becomes_a_formula():
    frame = pd.DataFrame({"=who": ["@a", "-90", "-A1"], "x": -1.5})
    assert export.csv_text(frame) == "'=who,x\n'@a,-1.5\n-90,-1.5\n'-A1,-1.5\n"
