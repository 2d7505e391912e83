import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

import lawgold as lg


@pytest.fixture(scope="module")
def result():
    small = {"trials": 60, "replicates": 6, "learner.neurons": 600, "record.checkpoints": 2}
    axes = {
        "learner.decision_noise": [8, 2],
        "schedule.target_accuracy": [0.6, 0.7, 0.9],
        "schedule": {"$slow$": {"gain": 0.05}, "_fast": {"gain": 0.5}},
    }
    return lg.scan(small, axes)


def test_one_axis_shows_means_and_intervals_at_the_achieved_error_rates(result):
    one = result.isel(decision_noise=0, schedule=1)
    ax = Figure().subplots()
    lg.plot.scan(one, ax)
    means, _, (bars,) = ax.containers[0]
    np.testing.assert_allclose(means.get_xdata(), one.training_error_rate.mean("replicate"))
    expected = stats.ttest_1samp(one.precision, 0, axis=1).confidence_interval()
    np.testing.assert_allclose(np.array(bars.get_segments())[..., 1].T, expected, rtol=1e-9)
    assert any("scale fitted" in text.get_text() for text in ax.get_legend().get_texts())
    (line,) = (line for line in ax.lines if line.get_label() == "mean-field theory")
    np.testing.assert_allclose(line.get_ydata(), lg.compare(one).predicted_precision)


def test_two_axes_make_a_sorted_heat_map(result):
    two = result.isel(schedule=0)
    image = lg.plot.scan(two).axes[0].images[0]
    np.testing.assert_allclose(image.get_array(), two.precision.mean("replicate")[::-1])


def test_more_axes_make_facets_on_one_scale(result, tmp_path):
    figure = lg.plot.scan(result)
    facets = [ax for ax in figure.axes if ax.images]
    assert [ax.get_title("left") for ax in facets] == ["a   schedule=$slow$", "b   schedule=_fast"]
    assert facets[0].images[0].get_clim() == facets[1].images[0].get_clim()
    assert "$slow$" in lg.plot.save(figure, tmp_path / "facets.svg").read_text()
    with pytest.raises(lg.InputError, match="Select"):
        lg.plot.scan(result, Figure().subplots())


def test_every_label_reaches_the_legend(result):
    legend = lg.plot.scan(result.isel(decision_noise=0, target_accuracy=0)).axes[1].get_legend()
    assert [text.get_text().strip() for text in legend.get_texts()] == ["$slow$", "_fast"]


def test_failures_are_counted_on_the_figure(result):
    broken = result.isel(schedule=0).copy(deep=True)
    broken.precision[0], broken.status[:], broken.status[0] = np.nan, 0, lg.Status.FAILED
    assert "18 of 36 failed" in lg.plot.scan(broken).get_suptitle()
