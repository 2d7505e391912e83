import numpy as np
import pytest
import xarray as xr
from matplotlib.figure import Figure
from scipy.special import expit

import lawgold as lg
from lawgold.plot import fits as plots

LEVELS = np.array([0.032, 0.064, 0.128, 0.256, 0.512])
MODEL = xr.Dataset(
    {
        "test_correct": (("replicate", "test_level"), [[6, 9], [8, 10]]),
        "test_trials": ("test_level", [10, 10]),
        "precision": ("replicate", [10.0, np.nan]),
    },
    {"test_level": [0.1, 0.3]},
)


def test_observer_and_model_share_the_users_axes():
    fit, ax = lg.fit(LEVELS, [11, 13, 15, 18, 20], 20), Figure().subplots()
    assert lg.plot.fit(fit, model=MODEL, ax=ax) is ax.figure
    lines = {line.get_label(): line.get_data() for line in ax.lines}
    for label, slope in [("observer", fit.slope), ("model (1 of 2 fitted)", 10)]:
        assert lines[label][1] == pytest.approx(expit(slope * lines[label][0]))
    assert ax.collections[0].get_offsets()[:, 1].tolist() == [0.55, 0.65, 0.75, 0.9, 1]
    assert any(list(y) == [0.7, 0.95] for _, y in lines.values())


def test_the_learning_curve_marks_blocks_without_a_threshold():
    level = np.tile(LEVELS, 120)
    correct = np.random.default_rng(0).random(600) < expit(12 * level)
    correct[400:] = True
    fits = lg.fit(level, correct, block=200)
    curve, lost = lg.plot.fit(fits).axes[1].lines
    assert list(curve.get_ydata()[:2]) == [fit.threshold for fit in fits[:2]]
    assert list(lost.get_xdata()) == [500.5]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [{"correct": [5, 5]}, {"choice": [0, 5]}])
@pytest.mark.parametrize("level", [[0, 0], [0, 1]])
def test_fits_without_estimates_are_drawn_with_their_status(form, level):
    fit = lg.fit(level, total=5, **form)
    figure = lg.plot.fit(fit, model=MODEL)
    figure.draw_without_rendering()
    assert fit.status.label in figure.axes[0].get_legend().get_texts()[0].get_text()


def test_what_cannot_be_drawn():
    fit = lg.fit(LEVELS, [11, 13, 15, 18, 20], 20)
    for draw, message in [
        (lambda: lg.plot.fit([]), "what `lawgold.fit` returned"),
        (lambda: lg.plot.fit(fit, MODEL.expand_dims(gain=2)), "select one gain"),
        (lambda: lg.plot.fit(fit, MODEL[["precision"]]), "psychometric test"),
        (lambda: plots.thresholds([fit]), "in blocks"),
    ]:
        with pytest.raises(lg.InputError, match=message):
            draw()
