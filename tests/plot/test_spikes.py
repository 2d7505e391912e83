import numpy as np
import pytest

import lawgold as lg


@pytest.fixture(scope="module")
def result():
    learner = lg.Spiking(
        neurons=300, decision_bound=6, record_trials=range(1, 9), record_neurons=100
    )
    test = {"levels": 3, "trials_per_level": 2}
    return lg.run(
        lg.Experiment(
            trials=8, learner=learner, task={"duration": 0.2}, evaluation=test, replicates=2
        )
    )


def test_a_raster_marks_each_chosen_spike(result):
    (marks,) = lg.plot.raster(result, neurons=3).axes[0].lines
    trial, step = np.nonzero(result.spikes.sel(replicate=0, recorded_neuron=3).values)
    np.testing.assert_allclose(marks.get_xydata(), np.c_[step / 1000, trial])
    (marks,) = lg.plot.raster(result).axes[0].lines
    assert len(marks.get_xdata()) == result.spikes.sel(replicate=0, recorded_trial=8).sum() > 0


def test_a_rate_counts_only_the_time_before_each_trial_ended(result):
    one = result.isel(replicate=0)
    figure = lg.plot.firing_rate(result, neurons=[0, 3, 6], bin_width=0.2)
    rate = one.spikes.sel(recorded_neuron=[0, 3, 6]).sum() / 3 / one.reaction_time.sum()
    assert one.reaction_time.min() < 0.2
    np.testing.assert_allclose(figure.axes[0].patches[0].get_data().values, rate)


def test_the_default_rates_tell_the_shown_direction_from_the_other(result):
    shown, other = lg.plot.firing_rate(result, bin_width=0.2).axes[0].patches
    assert shown.get_data().values > 2 * other.get_data().values


def test_the_summary_has_every_panel(result, tmp_path):
    figure = lg.plot.spikes_summary(result)
    assert lg.plot.save(figure, tmp_path / "spikes.png").stat().st_size > 10_000
    np.testing.assert_allclose(
        figure.axes[3].lines[0].get_ydata().astype(float),
        result.test_reaction_time.mean("replicate"),
    )


def test_what_was_not_recorded_is_named(result):
    with pytest.raises(lg.InputError, match=r"trials is 9.*\[1, 2, 3"):
        lg.plot.decision_variable(result, trials=9)
    with pytest.raises(lg.InputError, match=r"learner\.record_trials"):
        lg.plot.raster(result.drop_vars("spikes"))
    with pytest.raises(lg.InputError, match=r"learner\.decision_bound"):
        lg.plot.chronometric(result.drop_vars("test_reaction_time"))
