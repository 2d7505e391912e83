import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import lawgold as lg

SMALL = (
    "--set",
    "trials=300",
    "--set",
    "learner.neurons=1000",
    "--set",
    "learner.learning_rate=4e-6",
)
TARGETS = "--over", "schedule.target_accuracy=0.6:0.05:0.95"


def test_a_curve_is_printed_saved_and_can_be_repeated_and_redrawn(cli):
    done = cli("predict", *TARGETS, "--out", "theory")
    assert (done.status, done.err) == (0, "")
    assert str(lg.optimum(lg.load("theory"))) in done.out
    assert len(pd.read_csv("theory/summary.csv")) == 8
    assert cli("predict", "theory/experiment.toml", "--out", "theory").out == done.out
    assert cli("plot", "theory", "--format", "svg").status == 0
    other = cli("predict", "--over", "schedule.target_accuracy=0.7,0.8", "--out", "theory")
    assert other.status == 2 and "different result" in other.err


def test_one_experiment_gets_its_optimum_if_its_schedule_has_a_target(cli):
    assert "The best error rate is 0.20" in cli("predict").out
    fixed = cli("predict", "--set", "schedule.kind=fixed")
    assert "precision" in fixed.out and "optimum" not in fixed.out


def test_a_refusal_writes_nothing_and_loads_no_numpy(cli):
    done = cli("predict", "--set", "schedule.kind=up-down")
    assert done.status == 2 and "but not up-down" in done.err
    assert not list(Path().iterdir())
    command = ["-X", "importtime", "-m", "lawgold", "predict", "--set", "schedule.kind=up-down"]
    root = Path(lg.__file__).parents[1]
    err = subprocess.run(
        [sys.executable, *command], capture_output=True, text=True, cwd=root
    ).stderr
    assert "but not up-down" in err and "numpy" not in err


def test_run_compares_itself_with_theory_or_says_why_not(cli):
    done = cli("run", *SMALL, "--out", "one")
    predicted = lg.predict(lg.experiment_of(lg.load("one"))).precision.item()
    assert f"mean precision of {predicted:.4g}" in done.out
    assert pd.read_csv("one/comparison.csv").predicted_precision[0] == pytest.approx(predicted)
    done = cli("run", *SMALL, "--set", "schedule.kind=up-down", "--out", "one", "--overwrite")
    assert "but not up-down" in done.out
    assert not Path("one/comparison.csv").exists()
