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


def test_a_heat_map_marks_only_the_optima_that_are_found():
    axes = {"learner.learning_rate": [1e-7, 0.01], "schedule.target_accuracy": "0.6:0.05:0.95"}
    grid = lg.scan({"learner": "gradient", "trials": 600, "replicates": 12}, axes)
    grid.precision[0] = grid.precision[0] + grid.target_accuracy  # its best is now at the edge
    edge, peak = lg.optimum(grid)
    ax = lg.plot.scan(grid).axes[0]
    (dot,) = (line.get_xydata()[0] for line in ax.lines if line.get_marker() == "o")
    assert edge.status == "edge" and dot == pytest.approx([(peak.value - 0.6) / 0.05, 1])
    assert [text.get_text() for text in ax.get_yticklabels()] == ["10⁻⁷", "0.01"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Target accuracy", "Learning rate")


def test_each_series_shares_its_colour_with_its_theory(result):
    ax = lg.plot.scan(result.isel(schedule=0)).axes[1]
    theories = [line for line in ax.lines if line.get_linestyle() == "--" and len(line.get_xdata())]
    assert [it.get_color() for it in theories] == [it[0].get_color() for it in ax.containers]


def test_a_curve_does_not_fold_back_through_targets_that_the_optimum_leaves_out(result):
    one = result.isel(decision_noise=0, schedule=1).copy(deep=True)
    one.training_error_rate[:] = np.array([[0.2], [0.3], [0.1]]) + 1e-3 * np.arange(6)
    joined, apart = (it[0] for it in lg.plot.scan(one).axes[0].containers)
    assert "Targets below 0.7 are left out" in str(lg.optimum(one))
    assert joined.get_xdata().astype(float) == pytest.approx([0.3025, 0.1025])
    assert apart.get_linestyle() == "None" and len(apart.get_xdata()) == 1


def test_more_axes_make_facets_on_one_scale(result, tmp_path):
    figure = lg.plot.scan(result)
    facets = [ax for ax in figure.axes if ax.images]
    assert [ax.get_title("left") for ax in facets] == [
        "a   Schedule: $slow$",
        "b   Schedule: _fast",
    ]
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
