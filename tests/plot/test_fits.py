import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import expit
from scipy.stats import binomtest

import lawgold as lg
from lawgold.plot import fits as plots

LEVELS = np.array([0.032, 0.064, 0.128, 0.256, 0.512])


@pytest.fixture(scope="module")
def model():
    return lg.run({"trials": 200, "replicates": 2, "learner.neurons": 64})


def test_observer_and_model_share_the_users_axes(model):
    fit, ax = lg.fit(LEVELS, [11, 13, 15, 18, 20], 20), Figure().subplots()
    assert lg.plot.fit(fit, model=model, ax=ax) is ax.figure
    x, y = next(line for line in ax.lines if line.get_label() == "observer").get_data()
    assert y == pytest.approx(expit(fit.slope * x))
    bars = np.array(ax.collections[1].get_segments())[..., 1]
    wilson = [binomtest(k, 20).proportion_ci(method="wilson") for k in (11, 13, 15, 18, 20)]
    np.testing.assert_allclose(bars, wilson)
    assert ax.collections[0].get_offsets()[:, 1].tolist() == [0.55, 0.65, 0.75, 0.9, 1]
    level, accuracy = next(line for line in ax.lines if line.get_marker() == "s").get_data()
    tested = (model.test_correct / model.test_trials).mean("replicate")
    assert accuracy == pytest.approx(tested.sel(test_level=level, method="nearest"), abs=0.01)


def test_among_choices_the_model_has_its_bias(model):
    fit = lg.fit([-0.5, 0, 0.5], choice=[2, 9, 18], total=20)
    (ax,) = lg.plot.fit(fit, model=model).axes
    level, p = next(line for line in ax.lines if line.get_marker() == "s").get_data()
    assert p == pytest.approx(model.p_plus.mean("replicate").sel(signed_level=level))


def test_the_learning_curve_marks_blocks_without_a_threshold():
    level = np.tile(LEVELS, 120)
    correct = np.random.default_rng(0).random(600) < expit(12 * level)
    correct[400:] = True
    fits = lg.fit(level, correct, block=200)
    curve, lost = lg.plot.fit(fits).axes[1].lines
    assert list(curve.get_ydata()[:2]) == [fit.threshold for fit in fits[:2]]
    assert list(lost.get_xdata()) == [500.5]


@pytest.mark.parametrize(
    ("days", "places"),
    [([10, 2, 3], [2, 3, 10]), (["2024-06-03", "2024-05-30", "2024-06-01"], [0, 1, 2])],
)
def test_thresholds_are_drawn_against_days_in_their_order_and_the_users_units(days, places):
    decibels = 20 * np.log10(LEVELS)
    table = {
        "day": np.repeat(days, 5),
        "level (dB)": np.concatenate([decibels - 6, decibels, decibels - 3]),
        "n_correct": [11, 13, 15, 18, 20] * 3,
        "n": 20,
    }
    fits = lg.fit(table, by="day")
    curves, learning = lg.plot.fit(fits).axes
    x, y = learning.lines[0].get_data()
    assert list(x) == places and y == pytest.approx(fits[1].threshold - np.array([0, 3, 6]))
    assert (learning.get_xlabel(), curves.get_xlabel()) == ("day", "level (dB)")
    assert curves.collections[2].get_offsets()[:, 0].tolist() == pytest.approx(decibels)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [{"correct": [5, 5]}, {"choice": [0, 5]}])
@pytest.mark.parametrize("level", [[0, 0], [0, 1]])
def test_fits_without_estimates_are_drawn_with_their_status(model, form, level):
    fit = lg.fit(level, total=5, **form)
    figure = lg.plot.fit(fit, model=model)
    figure.draw_without_rendering()
    assert fit.status.label in figure.axes[0].get_legend().get_texts()[0].get_text()


def test_what_cannot_be_drawn(model):
    fit = lg.fit(LEVELS, [11, 13, 15, 18, 20], 20)
    for draw, message in [
        (lambda: lg.plot.fit([]), "what `lawgold.fit` returned"),
        (lambda: lg.plot.fit(fit, model.expand_dims(gain=2)), "select one gain"),
        (lambda: lg.plot.fit(fit, model[["precision"]]), "psychometric test"),
        (lambda: plots.thresholds([fit]), "in blocks"),
    ]:
        with pytest.raises(lg.InputError, match=message):
            draw()
