"""Staircases driven by hand, one trial at a time."""

import json

import numpy as np
import pytest
from scipy.special import expit

import lawgold as lg

LINE = {"start_level": 10, "min_level": 0, "max_level": 12}
TEN = [1, 1, 0, 1, 1, 1, 1, 0, 0, 1]
KINDS = ["running-average", "up-down", "weighted-up-down"]


def driven(stairs, outcomes):
    for correct in outcomes:
        stairs.update(correct)
    return stairs


@pytest.mark.parametrize(
    ("schedule", "on_paper"),
    [
        (lg.UpDown(down=3, up=1, step=1, **LINE), [10, 10, 10, 11, 11, 11, 10, 10, 11, 12]),
        (lg.UpDown(down=2, up=2, step=1, **LINE), [10, 10, 9, 9, 9, 8, 8, 7, 7, 8]),
        (
            lg.WeightedUpDown(target_accuracy=0.75, step=3, **LINE),  # up 3, down 1
            [10, 9, 8, 11, 10, 9, 8, 7, 10, 12],
        ),
        (
            # Means of the last two: 1 1 ½ ½ 1 1 1 ½ 0, so steps of −1 −1 1 1 −1 −1 −1 1 3.
            lg.RunningAverage(target_accuracy=0.75, window=2, gain=4, **LINE),
            [10, 9, 8, 9, 10, 9, 8, 7, 8, 11],
        ),
    ],
)
def test_ten_trials_worked_out_on_paper(schedule, on_paper):
    assert list(driven(lg.Staircase(schedule, "linear"), TEN).levels) == on_paper


def test_steps_follow_the_axis():
    rule = {"kind": "up-down", "down": 1, "step": 1, "start_level": 0.5, "min_level": 0.01}
    assert driven(lg.Staircase(rule), [1, 1]).next() == pytest.approx(expit(-2))
    log = lg.Staircase({**rule, "max_level": 9}, "log")
    assert driven(log, [1, 1]).next() == pytest.approx(0.5 * np.exp(-2))


def test_reversals():
    stairs = driven(lg.Staircase(lg.UpDown(down=2, step=1, **LINE), "linear"), TEN)
    assert stairs.levels == (10, 10, 9, 10, 10, 9, 9, 8, 9, 10)
    assert stairs.reversals == (9, 10, 8)
    assert lg.Staircase().reversals == ()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("outcome", "bound"), [(False, 0.999), (True, 0.001)])
def test_time_at_a_bound_does_not_wind_it_up(kind, outcome, bound):
    short, long = (driven(lg.Staircase(kind), [outcome] * n) for n in (900, 2700))
    assert short.next() == long.next() == bound
    turned = [not outcome] * 30
    assert driven(short, turned).next() == driven(long, turned).next() != bound


@pytest.mark.parametrize("kind", KINDS)
def test_it_gives_the_levels_of_a_simulation_and_can_be_restored_on_any_trial(kind, tmp_path):
    result = lg.run({"schedule": kind, "trials": 60, "learner.neurons": 64})
    stairs = lg.Staircase(kind)
    for correct in result.correct.values[0]:
        stairs.update(correct)
        stairs = lg.Staircase.load(stairs.save(tmp_path / "Zoë day 1" / "stairs.json"))
    np.testing.assert_allclose(stairs.levels, result.level[0], rtol=1e-13)


def test_its_table_can_be_fitted():
    rng, stairs = np.random.default_rng(0), lg.Staircase("up-down")
    for _ in range(3000):
        stairs.update(rng.random() < expit(10 * stairs.next()))
    assert lg.fit(stairs.table(), curve="logistic").slope == pytest.approx(10, rel=0.1)


def test_saving_never_loses_trials_unasked(tmp_path):
    path = driven(lg.Staircase(), TEN).save(tmp_path / "s.json")
    before = path.read_text()
    for other in (
        lg.Staircase(),
        driven(lg.Staircase(), [0] * 20),
        driven(lg.Staircase("up-down"), TEN),
    ):
        with pytest.raises(lg.InputError, match="holds another staircase"):
            other.save(path)
    assert path.read_text() == before
    assert lg.Staircase.load(lg.Staircase().save(path, overwrite=True)).levels == ()


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda text: text[:-20], "damaged"),
        (lambda text: "[1, 2]", "not a saved staircase"),
        (lambda text: json.dumps({"lawgold_staircase": 3}), "Upgrade lawgold"),
        (lambda text: text.replace("true", "false", 1), "trial 2 does not follow"),
        (lambda text: text.replace('"gain"', '"gian"'), "Did you mean gain"),
    ],
)
def test_a_spoilt_file_is_refused(tmp_path, spoil, said):
    path = driven(lg.Staircase(), TEN).save(tmp_path / "s.json")
    path.write_text(spoil(path.read_text()))
    with pytest.raises(lg.InputError, match=said):
        lg.Staircase.load(path)


@pytest.mark.parametrize("outcome", [None, "no", 2, -1, 0.5, np.nan, [True], np.array([1, 0])])
def test_an_unclear_outcome_is_refused_and_changes_nothing(outcome):
    stairs = lg.Staircase()
    with pytest.raises(lg.InputError, match="True or False"):
        stairs.update(outcome)
    assert (stairs.levels, stairs.next()) == ((), 0.9)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((lg.Oracle(),), "not a staircase"),
        (("up-down", "octaves"), "linear, db, log or logit"),
        (("up-down", "log"), "start_level is needed"),
        ((lg.UpDown(start_level=50),), "Did you mean 0.5"),
    ],
)
def test_bad_settings(arguments, said):
    with pytest.raises(lg.InputError, match=said):
        lg.Staircase(*arguments)


TONES = {"start_level": 0, "min_level": -60, "max_level": 0}


def test_steps_shrink_at_reversals_as_worked_out_on_paper():
    stairs = lg.Staircase(lg.UpDown(down=2, step=[8, 4, 2], **TONES), steps="db", n_reversals=4)
    answers = iter([0, 1, 1, 1, 1, 0, 0, 1, 1, 1, 1, 0, 1, 1])
    for _ in stairs:
        stairs.update(next(answers))
    # The first error presses against the bound, so the step down after it is no reversal.
    assert stairs.levels == (0, 0, 0, -8, -8, -16, -12, -8, -8, -10, -10, -12, -10, -10)
    assert stairs.reversals == (-16, -8, -12, -10) and stairs.finished
    assert (stairs.threshold(), stairs.threshold(last=3)) == (-11, -10)
    with pytest.raises(lg.InputError, match="takes 5 reversals, and there are 4"):
        stairs.threshold(last=5)


def test_a_simulated_staircase_shrinks_its_steps_in_the_same_way():
    rule = lg.UpDown(step=[0.8, 0.4, 0.1], step_ratio=0.7)
    values = {"schedule": rule, "trials": 40, "learner": "gradient", "schedule.start_level": 1}
    run = lg.run({"trials": 40}, start=lg.run(values)).isel(replicate=0)
    stairs = lg.Staircase(lg.experiment_of(run).schedule, steps="log")
    for correct in run.correct.values:
        stairs.update(correct)
    assert stairs.levels == pytest.approx(run.level.values) and len(stairs.reversals) > 3


@pytest.mark.parametrize(
    ("stops", "trials"),
    [
        ({"n_reversals": 3}, 4),
        ({"n_trials": 2}, 2),
        ({"n_reversals": 3, "n_trials": 6}, 6),
        ({"n_reversals": 30, "max_trials": 5}, 5),
        ({"max_trials": 5}, 5),
    ],
)
def test_stopping_rules(stops, trials, tmp_path):
    stairs = lg.Staircase(lg.UpDown(down=1, start_level=0.5), **stops)
    stairs = lg.Staircase.load(stairs.save(tmp_path / "s.json"))
    for number, _ in enumerate(stairs):
        stairs.update(number % 2)
    assert len(stairs.levels) == trials


@pytest.mark.parametrize(
    ("down", "ratio", "settled"), [(1, 0.2845, 0.7785), (2, 0.5488, 0.8035), (3, 0.7393, 0.8315)]
)
def test_unequal_steps_settle_where_they_cancel(down, ratio, settled):
    rule = lg.UpDown(down=down, step_ratio=ratio)
    assert rule.target == pytest.approx(settled, abs=1e-4)
    run = lg.run(
        {"learner": "gradient", "learner.learning_rate": 0, "schedule": rule, "trials": 50_000}
    )
    assert run.correct.mean().item() == pytest.approx(settled, abs=0.004)


@pytest.mark.parametrize(("steps", "mean"), [("linear", 0.5), ("log", 0.3), ("logit", 0.5)])
def test_reversals_are_averaged_along_the_axis_and_at_the_levels_shown(steps, mean, tmp_path):
    rule = lg.UpDown(down=1, start_level=0.5, min_level=0.01, max_level=0.99)
    stairs, plain = lg.Staircase(rule, steps), lg.Staircase(rule, steps)
    for correct, shown in ((True, 0.5), (False, 0.1), (True, 0.9)):
        stairs.update(correct, level=shown)
        plain.update(correct)
    stairs = lg.Staircase.load(stairs.save(tmp_path / "s.json"))
    assert stairs.table().level.tolist() == [0.5, 0.1, 0.9] and stairs.next() == plain.next()
    assert stairs.threshold(last=2) == pytest.approx(mean)


def test_a_staircase_in_decibels_finds_the_threshold_and_its_table_can_be_fitted():
    def accuracy(decibels):  # a Weibull curve, whose threshold is at -30 dB
        return 1 - 0.5 * np.exp(-(10 ** ((decibels + 30) / 20 * 2)))

    rng, rule = np.random.default_rng(0), lg.UpDown(step=[8, 4, 1], **TONES)
    stairs = lg.Staircase(rule, steps="db", n_trials=1500)
    for level in stairs:
        stairs.update(rng.random() < accuracy(level))
    assert accuracy(stairs.threshold()) == pytest.approx(stairs.target, abs=0.04)
    assert lg.fit(stairs, curve="weibull", bootstrap=0).threshold == pytest.approx(-30, abs=1.2)


def test_a_staircase_without_a_stopping_rule_cannot_be_looped_over():
    with pytest.raises(lg.InputError, match="never end"):
        list(lg.Staircase())
