"""Interleaved conditions."""

import tomllib

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import lawgold as lg
from lawgold.experiment import to_toml

SMALL = {"learner.neurons": 200, "learner.learning_rate": 2e-5, "record.checkpoints": 2}
TWO = [
    {"name": "across", "share": 0.25},
    {"name": "Up or down", "task.directions": [-180, 0], "schedule.target_accuracy": 0.7},
]


def small(changes=None):
    return lg.Experiment(**SMALL, trials=120, conditions=TWO).replace(changes or {})


def test_each_condition_has_its_share_staircase_and_feedback():
    changes = {"trials": 4000, "conditions.across.feedback.share": 0}
    r = lg.run(small(changes)).isel(replicate=0)
    assert r.condition.values.tolist() == ["across", "Up or down"]
    assert stats.binomtest(int((r.trial_condition == 0).sum()), 4000, 0.25).pvalue > 1e-5
    assert np.array_equal(r.reward.isnull(), r.trial_condition == 0)
    for k, target in enumerate([0.85, 0.7]):
        own = r.isel(trial=r.trial_condition == k)
        staircase = lg.Staircase(lg.RunningAverage(target_accuracy=target))
        levels = []
        for correct in own.correct.values[:200]:
            levels.append(staircase.next())
            staircase.update(bool(correct))
        np.testing.assert_allclose(own.level[:200], levels, rtol=1e-9)
        assert r.phase_error_rate_by_condition[0, k] == pytest.approx(1 - own.correct.mean())
        second = own.isel(trial=own.trial > 2000)
        assert r.block_accuracy_by_condition[1, k] == pytest.approx(second.correct.mean())
        assert r.block_level_by_condition[1, k] == pytest.approx(second.level.mean())


def test_blocks_take_turns_by_their_shares_across_phases():
    r = lg.run(small({"block_trials": 4, "trials": 5, "phases": [{}, {"trials": 11}]}))
    assert r.trial_condition.values[0].tolist() == [0, 0, 1, 1, 1, 1, 1, 1] * 2


@pytest.mark.parametrize(("block", "share"), [(1, 0.9), (2, 0.65), (10, 0.01), (7, 0.25)])
def test_short_blocks_keep_the_shares(block, share):
    r = lg.run(small({"block_trials": block, "trials": 1400, "conditions.across.share": share}))
    assert (r.trial_condition == 0).mean() == pytest.approx(share, abs=0.003)


def test_a_condition_is_found_by_any_name():
    named = lg.Experiment(conditions=[{"name": name} for name in ("c0.5", "c0", 0, "c0.5.1")])
    assert named.condition_names == ("c0.5", "c0", "0", "c0.5.1")
    for name in named.condition_names:
        tracks = named.replace({f"conditions.{name}.task.duration": 2}).top.tracks
        assert [track.name for track in tracks if track.task.duration == 2] == [name]


@pytest.mark.parametrize(
    "own", [{"learner.rule": "hebbian"}, {"trials": 5}, {"interventions": [{"kind": "lesion"}]}]
)
def test_what_only_a_phase_can_change_is_refused_as_such(own):
    with pytest.raises(lg.InputError, match="cannot differ between conditions"):
        lg.Experiment(conditions=[own, {}])


def test_a_condition_without_trials_is_only_tested():
    plain = lg.run({**SMALL, "trials": 120})
    both = lg.run(small({"conditions.0.share": 1}))
    assert np.array_equal(both.weights, plain.weights)
    assert np.array_equal(both.precision_curve.sel(condition="across"), plain.precision_curve)
    turned = lg.evaluate(plain, task={"directions": [-180, 0]})
    assert np.array_equal(both.p_plus.sel(condition="Up or down"), turned.p_plus)


MIXED = [*TWO, {"name": "weak", "share": 0.2, "schedule": {"kind": "fixed", "level": 0.05}}]


def test_conditions_may_have_different_kinds_of_schedule():
    r = lg.run(small({"conditions": MIXED})).isel(replicate=0)
    assert np.array_equal(r.level == 0.05, r.trial_condition == 2)


def test_a_ramp_spans_the_trials_of_its_own_condition():
    class Observer:
        def respond(self, level, side, rng):
            return side

        def learn(self, correct):
            pass

        def accuracy(self, level):
            return 0.5 + level / 2

    ramp = {"kind": "ramp", "start_level": 0.5, "end_level": 0.1, "spacing": "linear"}
    conditions = [{"schedule": ramp}, {"schedule": "oracle"}]
    r = lg.run({"learner": Observer(), "conditions": conditions, "block_trials": 1, "trials": 10})
    np.testing.assert_allclose(r.level[0, ::2], [0.5, 0.4, 0.3, 0.2, 0.1])
    np.testing.assert_allclose(r.level[0, 1::2], 0.7)


def test_a_learner_of_ones_own_is_told_of_each_change_of_task():
    class OnlyVertical:
        def begin(self, task):
            self.able = task.directions == (-180, 0)

        def respond(self, level, side, rng):
            return side if self.able else -side

        def learn(self, correct):
            pass

    few = {"evaluation.trials_per_level": 2, "record.checkpoints": 0, "trials": 40}
    r = lg.run({"learner": OnlyVertical(), "conditions": TWO, **few})
    assert np.array_equal(r.correct, r.trial_condition)
    assert r.test_correct.sum("test_level").values.tolist() == [[0, 40]]


def test_cells_equal_runs():
    axes = {"conditions.across.schedule.target_accuracy": [0.7, 0.9], "feedback.share": [0.5, 1]}
    scan = lg.scan(small({"replicates": 2, "record.trials": True}), axes, workers=1)
    run = lg.run(small({key: values[0] for key, values in axes.items()} | {"replicates": 2}))
    cell = scan.sel(target_accuracy=0.7, share=0.5)
    for name in "precision_curve", "trial_condition", "reward", "block_level_by_condition":
        np.testing.assert_array_equal(cell[name], run[name])


CHANGES = [
    {},
    {"feedback": {"share": 0.5, "false_share": [0.2, 0]}},
    {"task": {"prior": 0.7, "duration": [0.5, 1], "rewards": [1, 2]}},
    {"conditions": TWO, "block_trials": 7},
    {"conditions": TWO[::-1], "block_trials": 0},
    {"conditions": [], "block_trials": 0},
    {"interventions": [{"kind": "lesion", "share": 0.3}, {"kind": "forgetting", "amount": 0.5}]},
    {"interventions": [{"kind": "microstimulation", "direction": 90, "within": 40, "rate": 9}]},
]


@settings(max_examples=10)
@given(st.lists(st.sampled_from(CHANGES), min_size=2, max_size=3))
def test_continuing_equals_one_run_of_the_saved_experiment(steps):
    result = lg.run({**SMALL, "trials": 60, **steps[0]})
    for changes in steps[1:]:
        result = lg.run(changes, start=result)
    xr.testing.assert_equal(result, lg.run(lg.experiment_of(result)))
    again = lg.evaluate(result)
    last = result.sel(condition=again.condition) if "condition" in again.dims else result
    if "condition" in last.dims and "condition" not in again.dims:
        last = last.sel(condition="main")
    np.testing.assert_array_equal(again.p_plus, last.p_plus)


def test_a_run_without_conditions_goes_on_with_some(tmp_path):
    first = lg.run({**SMALL, "trials": 60})
    lg.save(lg.run({"conditions": TWO}, start=first), tmp_path / "roving.nc")
    r = lg.load(tmp_path / "roving.nc")
    assert r.condition.values.tolist() == ["main", "across", "Up or down"]
    np.testing.assert_array_equal(r.precision_curve[:, :3, 0], first.precision_curve)
    assert (r.status_curve[:, :3, 1:] == lg.Status.NOT_TESTED).all()
    assert r.precision.notnull().values.tolist() == [[False, True, True]]
    more = lg.run({"conditions.across.share": 1}, start=r.sortby("condition"))
    assert (more.trial_condition[0, 120:] == 1).all()
    np.testing.assert_array_equal(more.precision_curve[:, :6], r.precision_curve)


def test_a_phase_changes_conditions_by_name_and_the_top_still_reaches_them(tmp_path):
    (tmp_path / "a.toml").write_text(
        """
        [[conditions]]
        name = "easy"
        [[conditions]]
        name = "Very-hard"
        schedule = {target_accuracy = 0.65}
        [[phases]]
        conditions.very-hard.share = 0
        [[phases]]
        feedback.share = 0.5
        """
    )
    experiment = lg.read_experiment(tmp_path / "a.toml")
    saved = lg.Experiment(**tomllib.loads(to_toml(experiment)))
    assert saved == experiment
    first, second = saved.replace({"schedule.target_accuracy": 0.9, "task.duration": 2}).stages
    assert [track.share for track in (*first.tracks, *second.tracks)] == [1, 0, 0.5, 0.5]
    assert [track.schedule.target for track in second.tracks] == [0.9, 0.65]
    assert {(t.task.duration, t.feedback.share) for t in second.tracks} == {(2, 0.5)}
    assert second.continues


def test_export_names_each_trials_condition_and_a_fit_keeps_tasks_apart():
    r = lg.run(small({"trials": 600, "feedback.share": 0.5}))
    table = lg.export.trials(r)
    assert np.array_equal(table.condition, r.condition.values[r.trial_condition[0]])
    assert np.array_equal(table.reward, r.reward[0], equal_nan=True)
    assert table.groupby("condition").task.first().tolist() == ["-180° v 0°", "-90° v 90°"]
    across = r.sel(condition="across")
    assert lg.export.counts(across).n_total.sum() == (r.trial_condition == 0).sum()
    assert lg.export.counts(across, test=True).n_total.sum() == 2000
    for test in (False, True):
        with pytest.raises(lg.InputError, match=r"would mix (the )?conditions"):
            lg.export.counts(r, test)


OWN_TARGETS = [{"schedule.target_accuracy": target} for target in (0.7, 0.8)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"conditions": [{"name": "a"}, {"name": "A"}]}, "two conditions have the name A"),
        ({"conditions": [{"share": 0.7}, {"share": 0.7}]}, "add up to 1, not to 1.4"),
        ({"conditions": [{"share": 0}, {"share": 0}]}, "add up to 1, not to 0"),
        ({"conditions": [{"share": 70}, {}]}, "conditions.0.*Did you mean 0.7"),
        ({"conditions": [{"learner.neurons": 5}]}, "learner cannot differ between conditions"),
        ({"conditions": [{"name": "a", "task.duration": 0}]}, "in the condition a, task.duration"),
        ({"conditions": TWO, "conditions.down.share": 1}, "the conditions are across, Up or down"),
        ({"conditions.0.share": 1}, r"\[\[conditions\]\]"),
        ({"conditions": "ab"}, "list of tables"),
        ({"conditions": [{}] * 1001}, "the limit is 1,000"),
        ({"block_trials": 10}, "needs"),
        ({"conditions": OWN_TARGETS, "schedule.target_accuracy": 0.9}, "every condition sets its"),
    ],
)
def test_refusal(changes, message):
    with pytest.raises(lg.InputError, match=message):
        lg.run(changes)


def test_a_change_that_every_condition_overrides_is_refused_even_at_its_default():
    r = lg.run(small({"conditions.0.task.directions": [-10, 10], "trials": 1}))
    with pytest.raises(lg.InputError, match="every condition sets its own"):
        lg.run({"task.directions": [-90, 90]}, start=r)
    with pytest.raises(lg.InputError, match="every condition sets its own"):
        lg.evaluate(r, task={"directions": [-90, 90]})
    with pytest.raises(lg.InputError, match="same names"):
        lg.scan(SMALL, {"conditions": {"one": [], "two": TWO}})
