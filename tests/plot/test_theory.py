import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from lawgold import InputError
from lawgold.plot import save, theory

pytestmark = pytest.mark.filterwarnings("error")


def peak(line):
    return line.get_xydata()[line.get_ydata().argmax()]


def test_rule_moves_the_difficulty_and_keeps_the_error_rate(tmp_path):
    figure = theory.rule()
    density, errors, by_difficulty, by_error_rate = figure.axes
    for index, sd in enumerate([16, 8]):
        height = 1 / np.sqrt(2 * np.pi)
        gain = sd * height * np.exp(-0.5)
        assert peak(density.lines[index]) == pytest.approx([16, height / sd])
        assert np.interp(sd, *errors.lines[2 * index].get_data()) == pytest.approx(0.1587, abs=1e-4)
        assert peak(by_difficulty.lines[2 * index]) == pytest.approx([sd, gain], rel=0.01)
        assert peak(by_error_rate.lines[2 * index]) == pytest.approx([0.1587, gain], rel=0.01)
    save(figure, tmp_path / "rule.png")


def test_flow_is_where_challenge_matches_skill(tmp_path):
    figure = theory.flow()
    accuracy, gain = (np.asarray(ax.collections[0].get_array()) for ax in figure.axes[:2])
    assert np.diag(accuracy) == pytest.approx(0.841345)
    assert accuracy[0, -1] == 1  # least challenge, most skill
    assert (gain.argmax(0) == np.arange(len(gain))).all()
    assert gain.max(0) == pytest.approx(1)
    save(figure, tmp_path / "flow.png")


def test_gain_curve_joins_the_users_axes():
    ax = Figure().add_subplot(xlabel="mine")
    assert theory.gain_curve(ax, "cauchy", 5, label="fitted scale") is ax.figure
    assert peak(ax.lines[0]) == pytest.approx([0.25, 5])
    assert np.interp(1 / 12, *ax.lines[0].get_data()) == pytest.approx(5 * 0.5**0.5, rel=1e-3)
    assert (ax.get_xlabel(), ax.lines[0].get_label()) == ("mine", "fitted scale")


def test_bad_scale():
    with pytest.raises(InputError, match="after is 0"):
        theory.rule(after=0)


def test_named_noise_needs_no_slow_import():
    code = "import sys, lawgold.plot.theory as t; t.gain_curve(); print(*sys.modules)"
    root = Path(__file__).parents[2]
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=root).split()
    assert not {"scipy.stats", "scipy.optimize"} & set(loaded)
