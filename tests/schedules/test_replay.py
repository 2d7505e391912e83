"""Replaying a table of real trials."""

import numpy as np
import pandas as pd
import pytest

import lawgold as lg

LEVELS, SIDES = [0.128, 0.5, 0.032, 0.999], [1, -1, -1, 1]


@pytest.fixture
def replay(tmp_path):
    def run(text, trials=4, columns=(), **more):
        (tmp_path / "day.csv").write_text(text.replace("/", "\n"), encoding="utf-8")
        schedule = lg.Replay(file=tmp_path / "day.csv", **dict(columns))
        return lg.run({"schedule": schedule, "trials": trials, "learner.neurons": 64, **more})

    return run


@pytest.mark.parametrize(
    "text",
    [
        "level,side/0.128,1/0.5,-1/0.032,-1/0.999,1",
        "coherence,direction/0.128,90/0.5,270/0.032,-90/0.999,90/0.3,90",
        "coherence,direction/0.128,Right/0.5,left/0.032,L/0.999,r",
        "coherence,direction/0.128,1/0.5,-1/0.032,-1/0.999,1",
        "coherence,stimulus_side/0.128,right/0.5,left/0.032,left/0.999,right",
        "stair.intensity,key.corr/0.128,1/-0.5,1/-0.032,0/0.999,1",
        "signed_coherence/0.128/-0.5/-0.032/0.999",
        "coh,side/0.128,1/-0.5,0/-0.032,0/0.999,1",
        "\ufeffMonkey C, day 1//Coh (%);Dir (deg);/12,8;90;//50;-90;/3,2;-90;/99,9;90;/",
    ],
)
def test_a_table_is_replayed_however_it_is_written(replay, text):
    result = replay(text)
    assert (result.level[0].values.tolist(), result.side[0].values.tolist()) == (LEVELS, SIDES)


def test_sides_that_the_table_does_not_give_are_random(replay):
    sides = replay("coherence/-0.5/0.5" + "/0" * 200, 202).side.values[0]
    assert sides[0] == -1 and abs(sides.mean()) < 0.3


def test_viewing_times_reach_the_learner(replay):
    timed = replay("level,Viewing time (ms)" + "/0.5,250" * 4)
    fixed = replay("level" + "/0.5" * 4, **{"task.duration": 0.25})
    np.testing.assert_array_equal(timed.decision, fixed.decision)
    assert not np.array_equal(timed.decision, replay("level" + "/0.5" * 4).decision)


def test_unusual_columns_and_sheets_can_be_named(replay, tmp_path):
    result = replay("C,level/0.1,0.2", 1, {"level_column": "c"})
    assert result.level.item() == 0.1
    with pd.ExcelWriter(tmp_path / "days.xlsx") as book:
        for name, level in (("1", 0.1), ("2", 0.2)):
            pd.DataFrame({"level": [level]}).to_excel(book, sheet_name=name, index=False)
    schedule = lg.Replay(file=tmp_path / "days.xlsx", sheet=2)
    assert lg.run({"schedule": schedule, "trials": 1, "learner.neurons": 64}).level.item() == 0.2


def test_replaying_an_exported_run_repeats_it(replay):
    first = lg.run({"trials": 50, "learner.neurons": 64})
    again = replay(lg.export.trials(first).to_csv(index=False), 50)
    np.testing.assert_allclose(again.decision, first.decision, atol=1e-4)


def test_a_continued_replay_goes_on_from_the_next_row(replay):
    first = replay("level/0.128/0.5/0.032/0.999", 3)
    assert lg.run({"trials": 1}, start=first).level[0].values.tolist() == LEVELS
    with pytest.raises(lg.InputError, match="has 4 trials, but the experiment needs 5"):
        lg.run({"trials": 2}, start=first)


def test_it_takes_the_options_of_a_fit_and_says_what_it_read(replay, capsys):
    options = {"level": 2, "side": "Stimulus", "left_code": 1, "right_code": 2, "units": "percent"}
    result = replay("Stimulus,motion/2,12.8/1,50/1,3.2/2,99.9", 4, options)
    assert (result.level[0].values.tolist(), result.side[0].values.tolist()) == (LEVELS, SIDES)
    assert "Columns: level = motion, side = Stimulus" in capsys.readouterr().err
    replay("level/0.1", 1)
    assert "with random sides" in capsys.readouterr().err


def test_data_frames_and_several_tables_travel_with_the_result(tmp_path):
    frame = pd.DataFrame({"coh": LEVELS, "side": SIDES})
    frame[:1].to_csv(tmp_path / "a, b.csv")
    for file in (frame, [tmp_path / "a, b.csv", frame[1:].set_index("coh")]):
        first = lg.run({"schedule": lg.Replay(file=file), "trials": 2, "learner.neurons": 64})
        lg.save(first, tmp_path / "first.nc", overwrite=True)
        result = lg.run({"trials": 2}, start=lg.load(tmp_path / "first.nc"))
        assert (result.level[0].values.tolist(), result.side[0].values.tolist()) == (LEVELS, SIDES)


def test_a_replay_and_a_match_skip_the_same_rows():
    rng = np.random.default_rng(0)
    table = {"coh": rng.choice(LEVELS, 50), "correct": rng.choice(["1", "0", "late", ""], 50)}
    kept = np.isin(table["correct"], ["1", "0"])
    schedule = lg.Replay(file=table, no_response="late")
    experiment = lg.Experiment(schedule=schedule, trials=kept.sum(), replicates=2)
    experiment = experiment.replace({"learner.neurons": 64, "record.checkpoints": 2})
    with pytest.warns(UserWarning, match="with no response"):
        scan = lg.scan(experiment, {"learner.learning_rate": [1e-7, 1e-6]}, workers=1)
    found = lg.match(scan, table, no_response="late")
    hits = (found.curves.observer * found.curves.block_trials).sum()
    assert hits == pytest.approx(np.sum(table["correct"] == "1"))
    assert "with no response" in str(found)


def test_skipped_rows_are_counted(replay):
    with pytest.warns(UserWarning, match=r"1 row without level \(2\); 1 row without side \(4\)"):
        result = replay("level,side,note/,,welcome/0.1,1,/0.2,,aborted/0.3,-1,", 2)
    assert result.level[0].values.tolist() == [0.1, 0.3]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "is empty"),
        ("level", "no values"),
        ("rt,correct/0.5,1", "known to be `level`"),
        ("coh,level/0.1,0.2", "could each be `level`"),
        ("level/0.1/0.2", "has 2 trials, but the experiment needs 4"),
        ("level/0.1/51.2", r"row 3: the coherence is 51.2.*Did you mean 0.512\?.*`units=percent`"),
        ("level/0.1/high", "row 3, column level: high is not a finite number"),
        ("level,side/0.1,1/0.2,2", "row 3, column side: 2 is not known as left"),
        ("level,side/0.1,1/-0.2,1", "row 3, column side: 1 contradicts the sign"),
        ("level,direction/0.1,0/0.2,180", "has the directions 0, 180"),
        ("level,direction/0.1,up/0.2,down", "row 2, column direction: up"),
        ("level,duration/0.1,0.5/0.2,800", "800 is not a viewing time.*`duration_units=ms`"),
        ("level/-1/-0.5/-0.7/-0.2", "`signed=true`.*`units=log10`"),
        ("level,hits,n/0.1,7,10", "holds counts"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(replay, text, said):
    with pytest.raises(lg.InputError, match=said):
        replay(text)


DESIGNED = {
    "learner.neurons": 200,
    "record.checkpoints": 1,
    "trials": 150,
    "conditions": [{"name": "=a"}, {"name": "b", "task.directions": [-180, 0]}],
}


def test_an_exported_run_replays_to_the_same_trials_conditions_and_rewards(tmp_path):
    changes = {"feedback": {"share": 0.6, "false_share": 0.2}, "task.rewards": [1, 2]}
    run = lg.run(DESIGNED | changes | {"conditions.b.share": 0.8})
    (tmp_path / "day.csv").write_text(lg.export.csv_text(lg.export.trials(run)), "utf-8")
    replay = {"schedule": lg.Replay(file=tmp_path / "day.csv"), "task.rewards": [1, 2]}
    again = lg.run(DESIGNED | replay)
    for name in "trial_condition", "side", "choice", "reward", "weights":
        np.testing.assert_allclose(again[name], run[name], atol=1e-7)
    for idle in {"feedback.share": 0.5}, {"task.prior": 0.7}, {"block_trials": 5}:
        with pytest.raises(lg.InputError, match="would have no effect, because"):
            lg.run(DESIGNED | replay | idle)


class Right:
    def respond(self, trial, rng):
        return trial.side

    def learn(self, trial, outcome):
        pass

    def accuracy(self, level):
        return 1.0


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"correct": [1, 1, 0, 0, 1], "reward": [3, 0, 0, 2, None]}, [3, 0, 4, 0, np.nan]),
        ({"correct": [1, 1, 0, 0, 1], "reward": [2, 2, None, None, 1]}, [2, 2, 4, 4, 1]),
        ({"reward": [1, 0, None, 1, 1]}, [4, 4, np.nan, 4, 4]),
        (
            {"correct": [1, 1, 0, 0, 1], "rewarded": ["yes", "no", "no", "no", "yes"]},
            [4, 0, 4, 4, 4],
        ),
        ({"reward": [2, 0, None, 1, 0.5]}, [2, 4, np.nan, 1, 0.5]),
    ],
)
def test_a_learner_that_is_always_right_is_paid_on_the_observers_terms(columns, expected):
    schedule = lg.Replay(file={"level": [0.5] * 5, **columns})
    result = lg.run({"learner": Right(), "schedule": schedule, "trials": 5, "task.rewards": 4})
    np.testing.assert_array_equal(result.reward[0], expected)


def test_a_named_column_without_rewards_is_no_feedback():
    schedule = lg.Replay(file={"level": [0.5] * 2, "reward": [None] * 2}, reward="reward")
    assert lg.run({"learner": Right(), "schedule": schedule, "trials": 2}).reward.isnull().all()


@pytest.mark.parametrize(
    ("names", "cells"), [([1, 2], [2.0, 1.0]), (["é", "a\u0308"], ["ä", "e\u0301"])]
)
def test_a_conditions_name_may_be_saved_in_another_form(names, cells):
    schedule = lg.Replay(file={"level": [0.5] * 2, "condition": cells})
    design = {"conditions": [{"name": name} for name in names], "schedule": schedule, "trials": 2}
    assert lg.run({"learner": Right(), **design}).trial_condition.values.tolist() == [[1, 0]]


def test_directions_are_those_of_each_rows_condition():
    table = {"level": [0.5] * 3, "Condition": ["B", "=a", "b"], "direction": [180, 90, 0]}
    result = lg.run(DESIGNED | {"schedule": lg.Replay(file=table), "trials": 3})
    assert result.side.values.tolist() == [[-1, 1, 1]]
    assert result.trial_condition.values.tolist() == [[1, 0, 1]]


@pytest.mark.parametrize(
    ("columns", "changes", "message"),
    [
        ({"condition": ["b", "c"]}, DESIGNED, "c is none of the"),
        ({"direction": [90, 180]}, DESIGNED, "but not each trial's condition"),
        ({"reward": [5, 0]}, {}, "rewards of about 5, but does not say what was on offer"),
        ({"reward": [0.01, 0]}, {}, "Give that as task.rewards"),
        ({"reward": [None, None]}, {}, "If no trial had feedback, set schedule.reward=reward"),
        ({"level": [0.5] * 3, "answer": [2, 0, 1]}, {}, "but the experiment has two choices"),
        ({"reward": [1, -1]}, {}, "is not an amount"),
        ({"reward": [2, 2]}, {"learner": "perceptron"}, "has rewards, but task.rewards does not"),
        ({}, DESIGNED | {"conditions.b.schedule": "fixed"}, "every condition must have the same"),
    ],
)
def test_conditions_and_rewards_that_cannot_be_honoured(columns, changes, message):
    schedule = lg.Replay(file={"level": [0.5, 0.5], **columns})
    with pytest.raises(lg.InputError, match=message):
        lg.run(changes | {"schedule": schedule, "trials": 2})
