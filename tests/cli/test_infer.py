import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lawgold as lg


@pytest.fixture(scope="module")
def table():
    trials = lg.export.trials(lg.run({"trials": 600, "replicates": 2}))
    return trials.assign(subject=np.where(trials.replicate, "$x/../y$", "=1+1")).drop(
        columns="replicate"
    )


def test_an_observer_s_files(cli, table):
    table[:600].to_csv("t.csv", index=False)
    options = "--train", "50%", "--forecast", 100, "--criterion", 0.8
    done = cli(
        "infer", "t.csv", *options, "--set", "learner.decision_noise=4", "--json", "--out", "o"
    )
    values, result = json.loads(done.out), lg.load("o")
    low, high = values["intervals"]["learning_rate"]
    assert low < values["learning_rate"] < high and values["forecast"][-1]["last_trial"] == 700
    assert json.loads(Path("o/infer.json").read_text()) == values
    assert result.p_choice.count() == 600 and result.forecast_accuracy.count() == 400
    learner = lg.read_experiment("o/experiment.toml").learner
    assert learner.learning_rate == pytest.approx(values["learning_rate"], rel=1e-3)
    assert learner.decision_noise == 4
    titles = [ax.get_title("left")[:12] for ax in lg.plot.inference(result).axes]
    assert titles == ["a   Accuracy", "b   Sensitiv", "c   Bias, wi", "d   Learning"]


@pytest.mark.slow
def test_several_subjects_files(cli, table):
    pd.concat([table, table[:5].assign(subject="few")]).to_csv("t.csv", index=False)
    done = cli("infer", "t.csv", "--by", "subject", "--out", "o")
    result = lg.load("o")
    assert "too few" in done.out and result.p_choice.dims == ("subject", "trial")
    assert result.p_choice.count("trial").to_series().to_dict() == {
        "=1+1": 600,
        "$x/../y$": 600,
        "few": 0,
    }
    assert sorted(path.name for path in Path("o/experiments").iterdir()) == ["1-1.toml", "x-y.toml"]
    assert "'=1+1" in Path("o/infer.csv").read_text()
    assert (
        cli("plot", "o", "--format", "svg").status == 0
        and "$x/../y$" in Path("o/summary.svg").read_text()
    )


def test_refusals_offer_options_as_they_are_typed(cli, table):
    table.to_csv("t.csv", index=False)
    done = cli("infer", "t.csv")
    assert done.status == 2 and "--by subject" in done.err and not Path("runs").exists()
    assert "--rule" in cli("infer", "t.csv", "--set", "learner.rule=hebbian").err
