"""The analyses, with conditions, mixed viewing times, priors and interventions."""

import numpy as np
import pytest
import xarray as xr
from scipy.stats import norm

import lawgold as lg

SMALL = lg.Experiment(trials=200, learner={"neurons": 120}, record={"checkpoints": 1})
VERTICAL = {"directions": [-180, 0]}
ANALYSES = {
    "weights": lg.optimal_readout,
    "task_threshold": lg.neurometric_thresholds,
    "choice_probability": lambda run, **given: lg.choice_probability(run, trials=200, **given),
    "precision": lambda run, **given: lg.specificity(run, rotations=[30], **given),
}


@pytest.mark.slow
@pytest.mark.parametrize("variable", ANALYSES)
def test_interventions_equal_the_same_edits_by_hand(variable):
    interventions = [
        lg.Lesion(share=0.3),
        lg.Microstimulation(direction=90, within=60, rate=15),
        lg.Retuning(tuning_width=50),
        lg.Retuning(share=0.5, gain=2),
    ]
    run = lg.run(SMALL.replace({"phases": [{}, {"interventions": interventions}, {}]}))
    lesioned, stimulated, _, boosted = run.reached.transpose("intervention", ...)

    def by_hand(weights, width, alive=1, added=0, gain=1):
        plain = lg.run(SMALL.replace({"learner.tuning_width": width}))
        gains = {name: alive * gain * plain[name] for name in ("preferred_gain", "null_gain")}
        edited = plain.assign(**gains, baseline=alive * (plain.baseline + added))
        edited["weights"][:] = weights.values
        return ANALYSES[variable](edited)[variable]

    lasting = {"width": 50, "alive": 1 - lesioned, "gain": 1 + boosted}
    found = ANALYSES[variable](run)[variable]
    np.testing.assert_allclose(found, by_hand(run.weights, **lasting), rtol=1e-4, atol=1e-8)
    if variable != "task_threshold":  # which is of the end alone
        before, during = ANALYSES[variable](run, at=[200, 400])[variable].transpose(
            "checkpoint", ...
        )
        weights = run.weights_curve
        np.testing.assert_allclose(before, by_hand(weights[:, 1], 30), rtol=1e-4, atol=1e-8)
        expected = by_hand(weights[:, 3], added=15 * stimulated, **lasting)
        np.testing.assert_allclose(during, expected, rtol=1e-4, atol=1e-8)


def test_groups_leave_out_silenced_neurons():
    run = lg.run(SMALL.replace({"interventions": [lg.Lesion(share=0.6)]}))
    assert (lg.choice_probability(run, trials=50).group_sensitivity > 0).all()


@pytest.fixture(scope="module")
def roving():
    """Its conditions are not in alphabetical order, and the first phase lacks one."""
    first = [{"name": "z"}]
    both = [*first, {"name": "a", "task": VERTICAL, "share": 0.3}]
    phases = [{"conditions": first}, {"conditions": both}]
    return lg.run(SMALL.replace({"replicates": 2, "phases": phases}))


@pytest.mark.slow
@pytest.mark.parametrize("variable", ANALYSES)
def test_each_condition_is_analysed_on_its_own_task(roving, variable):
    analyse = ANALYSES[variable]
    whole = analyse(roving.sortby("condition"))
    expected = analyse(roving.sel(condition="z"), task=VERTICAL)[variable]
    np.testing.assert_array_equal(whole[variable].sel(condition="a"), expected)
    assert whole.direction_plus.sel(condition=["z", "a"]).values.tolist() == [90, 0]
    xr.testing.assert_identical(analyse(roving.sel(condition="a")), whole.sel(condition="a"))


@pytest.mark.slow
def test_learning_curves_count_each_conditions_own_trials(roving):
    found = lg.learning_curves(roving.sortby("condition"), source="trials", lapse_block=200)
    for number, name in enumerate("za"):
        own = (roving.trial_condition == number) & (roving.trial > 200)
        top = own & (roving.level == roving.level.where(own).max())
        one = found.sel(condition=name).isel(lapse_block=1)
        assert one.lapse_trials == top.sum()
        assert one.lapse == pytest.approx(1 - roving.correct.where(top).mean().item())
    for source in "trials", "tests":
        statuses = lg.learning_curves(roving.sel(condition="a"), source=source).time_constant_status
        assert (statuses == lg.Status.NOT_TESTED).all("curve").values.tolist() == [True, False]


def test_under_an_unequal_prior_learning_curves_come_from_the_tests():
    run = lg.run(SMALL.replace({"schedule": "constant-stimuli", "task.prior": 0.8}))
    assert lg.learning_curves(run).attrs["source"] == "tests"
    with pytest.raises(lg.InputError, match=r"task\.prior"):
        lg.learning_curves(run, source="trials")


def test_a_threshold_is_where_the_mean_over_viewing_times_is_reached():
    durations = np.array([0.1, 0.5, 4])
    run = lg.run(SMALL.replace({"task.duration": durations.tolist()})).isel(replicate=0)
    c = lg.neurometric_thresholds(run).threshold.values[0]
    k0, kp, kn = (run[name].values for name in ("baseline", "preferred_gain", "null_gain"))
    d = c * (kp - kn) / np.sqrt(run.fano_factor.values * (2 * k0 + c * (kp + kn)))
    accuracy = norm.cdf(np.sqrt(durations)[:, None] * d).mean(0)
    np.testing.assert_allclose(accuracy, 1 - 0.5 / np.e)


def test_viewing_time_does_not_pass_for_a_choice_signal():
    # Long trials raise every count, and through the bias the choices of +1.
    run = lg.run(SMALL.replace({"task.duration": [0.2, 2]}))
    run["weights"][0] = 0.01 * (np.arange(120) < 60)
    unread = lg.choice_probability(run, trials=4000).choice_probability[0, 60:]
    assert abs(unread - 0.5).mean() < 0.02


@pytest.mark.slow
def test_the_figure_has_a_colour_for_each_condition(roving, cli):
    lg.save(roving, "roving.nc")
    done = cli("analyse", "roving.nc", "--out", "found")
    assert (done.status, done.err) == (0, "")
    saved = lg.load("found/roving.specificity.nc")
    lines, labels = lg.plot.summary(saved).axes[0].get_legend_handles_labels()
    assert [label[0] for label in labels] == ["z", "a"] and lines[0].get_color() != lines[
        1
    ].get_color()
    np.testing.assert_allclose(
        lines[1].get_ydata(), saved.transfer.sel(condition="a").mean("replicate")
    )
