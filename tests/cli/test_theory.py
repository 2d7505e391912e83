import json
import subprocess
import sys
from pathlib import Path

import pytest


def test_text(cli):
    done = cli("theory")
    assert (done.status, done.err) == (0, "")
    assert all(number in done.out for number in ("0.158655", "0.929", "22.02", "0.0198"))


@pytest.mark.parametrize(("noise", "rate"), [("Laplace", 0.183940), ("t(1)", 0.25)])
def test_json(cli, noise, rate):
    summary = json.loads(cli("theory", "--noise", noise, "--json").out)
    assert summary["optimal_error_rate"] == pytest.approx(rate, abs=1e-6)
    (a, b), (c, d) = summary["gain_band"], summary["precision_band"]
    assert c < a < rate < b < d


def test_options_reach_the_curves(cli):
    options = "--precision", 4, "--error-rate", 0, "--difficulty", 0, "--json"
    summary = json.loads(cli("theory", *options).out)
    assert summary["optimal_difficulty"] == 0.25
    assert summary["fixed_error_rate"]["precision"] == [4] * 4
    assert summary["fixed_difficulty"]["error_rate"] == [0.5] * 4


def test_choices(cli):
    summary = json.loads(cli("theory", "--choices", 4, "--error-rate", 0.7, "--json").out)
    assert (summary["choices"], round(summary["optimal_error_rate"], 4)) == (4, 0.2383)
    assert summary["fixed_error_rate"]["error_rate"] == 0.7 > max(summary["error_rates"]) > 0.5


def test_no_optimum(cli):
    done = cli("theory", "--noise", "uniform(-1, 2)")
    assert (done.status, done.out) == (2, "")
    assert "no optimal error rate" in done.err


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--noise=laplase", "Did you mean laplace?"),
        ("--error-rate=85", "Did you mean 0.15?"),
        ("--choices=1", "choices is 1"),
        ("--precision=nan", "precision is nan"),
    ],
)
def test_bad_input_is_refused_without_numpy(option, message):
    command = [sys.executable, "-X", "importtime", "-m", "lawgold", "theory", option]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 2
    assert message in done.stderr
    assert "numpy" not in done.stderr
