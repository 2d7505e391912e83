"""One observer's trials in many layouts: each is read right, or refused with its cure."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from lawgold._support.errors import InputError
from lawgold.tables import TableOptions, read_trials

RNG = np.random.default_rng(0)
LEVEL, SIDE = RNG.choice([0.05, 0.1, 0.2, 0.4], 400), RNG.choice([-1, 1], 400)
RIGHT = RNG.random(400) < expit(9 * LEVEL * SIDE)
CORRECT = (SIDE > 0) == RIGHT
SIGNED = LEVEL * SIDE
COUNTS = pd.Series(CORRECT).groupby(LEVEL).agg(["sum", "size"])
HITS, TOTAL, LEVELS = COUNTS["sum"].to_numpy(), COUNTS["size"].to_numpy(), COUNTS.index.to_numpy()


def coded(truth, yes, no):
    return np.where(truth, yes, no)


def accuracy(table, **options):
    """The number correct, and of trials, at each level."""
    trials = read_trials(table, TableOptions(**options))
    hits, total = trials.correct()
    rows = pd.DataFrame({"hits": hits, "total": 1 if total is None else total})
    sums = rows.groupby(trials.level().round(9)).sum()
    return sums.reset_index().to_numpy().tolist()


def choices(table, **options):
    level, responses = read_trials(table, TableOptions(**options)).choices()
    return level.round(9).tolist(), responses.hits.tolist()


ACCURACY = np.column_stack([LEVELS, HITS, TOTAL]).tolist()
LONG = {"coh": np.tile(LEVELS, 2), "n": np.r_[TOTAL - HITS, HITS]}
TWO_COLUMNS = {
    "contrastLeft": coded(SIDE < 0, LEVEL, np.nan),
    "contrastRight": coded(SIDE > 0, LEVEL, np.nan),
}
BOTH_SIDES = {"left_level": "contrastLeft", "right_level": "contrastRight"}


@pytest.mark.parametrize(
    "table",
    [
        {"coh": SIGNED, "correct": CORRECT},
        {"contrast": SIGNED, "correct": coded(CORRECT, "hit", "miss")},
        {"level (dB)": 20 * np.log10(LEVEL), "correct": CORRECT},
        {"coh": LEVEL, "side": SIDE, "response": coded(RIGHT, "R", "L")},
        {"signed_level": SIGNED, "response": RIGHT},
        {"coh": LEVEL, "correct": CORRECT, "n": np.arange(400) % 50, "direction": "up"},
        {"coh": LEVEL, "correct": CORRECT, "total_trials": 400, "duration": None},
        {"coh": LEVELS, "p_correct": (HITS / TOTAL).round(3), "n": TOTAL},
        {"coh": LEVELS, "accuracy (%)": (100 * HITS / TOTAL).round(1), "n": TOTAL},
        {"coh": LEVELS, "accuracy": [f"{p:.1%}" for p in HITS / TOTAL], "n": TOTAL},
        {"coh": LEVELS, "hits": HITS, "n": TOTAL},
    ],
)
def test_values_that_confirm_their_headings(table):
    assert accuracy(table) == ACCURACY


@pytest.mark.parametrize(
    ("table", "message", "cure"),
    [
        ({"coh": 100 * LEVEL, "correct": CORRECT}, "`units=percent`", {"units": "percent"}),
        ({"level": SIGNED, "correct": CORRECT}, "`signed=true`.*log10", {"signed": True}),
        ({"contrast": np.log10(LEVEL), "correct": CORRECT}, "`units=log10`", {"units": "log10"}),
        ({"contrast": np.log(LEVEL), "correct": CORRECT}, "`units=ln`", {"units": "ln"}),
        (
            {"contrast": LEVEL, "response": CORRECT},
            "`correct=response` or `choice=response`",
            {"correct": "response"},
        ),
        ({"coh": SIGNED, "response": CORRECT}, "`correct=response`", {"correct": "response"}),
        ({"coh": LEVEL, "side": SIDE, "resp": CORRECT}, "`correct=resp`", {"correct": "resp"}),
        (
            {"coh": LEVEL, "correct": coded(CORRECT, 1, 2)},
            "`correct_code`.*holds",
            {"correct_code": 1, "wrong_code": 2},
        ),
        (
            {"coh": LEVEL, "correct": coded(CORRECT, 1, -1)},
            "`correct_code`",
            {"correct_code": 1, "wrong_code": -1},
        ),
        (LONG | {"correct": [0] * 4 + [1] * 4}, "`total=none`.*`total=n`", {"total": "n"}),
        (LONG | {"outcome": ["error"] * 4 + ["correct"] * 4}, "`total=n`", {"total": "n"}),
        (
            {"coh": LEVEL, "correct": CORRECT, "count": RNG.poisson(20, 400)},
            "`total=none`",
            {"total": "none"},
        ),
        (
            {"coh": LEVELS, "accuracy": (100 * HITS / TOTAL).round(), "n": TOTAL},
            "`tally=percent`",
            {"tally": "percent"},
        ),
        (
            TWO_COLUMNS | {"correct": CORRECT},
            "`left_level=contrastLeft` and `right_level=contrastRight`",
            BOTH_SIDES,
        ),
    ],
)
def test_two_readings_of_accuracy_are_refused_and_an_option_settles_them(table, message, cure):
    with pytest.raises(InputError, match=message):
        accuracy(table)
    np.testing.assert_allclose(accuracy(table, **cure), ACCURACY, atol=1e-9, rtol=0.011)


@pytest.mark.parametrize(
    ("table", "message", "cure"),
    [
        (
            {"coh": LEVEL, "side": coded(SIDE > 0, 2, 1), "choice": coded(RIGHT, 2, 1)},
            "2 is not known as left or right",
            {"left_code": 1, "right_code": 2},
        ),
        (
            {"coh": LEVEL, "direction": coded(SIDE > 0, 0, 180), "choice": coded(RIGHT, "j", "f")},
            "`left_code`",
            {"left_code": "180, F", "right_code": [0, "j"]},
        ),
        (
            {"coh": LEVEL, "side": SIDE, "choice": coded(RIGHT, 2, 1)},
            "written choice:CODE",
            {"left_code": "choice:1", "right_code": "choice:2"},
        ),
        (
            {"coh": LEVEL, "stimulus": SIDE, "choice": RIGHT},
            "never negative.*stimulus",
            {"side": "stimulus"},
        ),
        (
            TWO_COLUMNS | {"choice": coded(RIGHT, -1, 1)},
            "`left_level",
            BOTH_SIDES | {"left_code": 1, "right_code": -1, "no_response": 0},
        ),
    ],
)
def test_codes_for_left_and_right_are_never_guessed(table, message, cure):
    with pytest.raises(InputError, match=message):
        choices(table)
    assert choices(table, **cure) == (SIGNED.tolist(), RIGHT.tolist())
    assert accuracy(table, **cure) == ACCURACY


def test_a_code_means_one_thing_unless_it_is_given_for_one_column():
    table = {"coh": LEVEL, "side": SIDE, "choice": coded(RIGHT, 2, 1)}
    with pytest.raises(InputError, match="column side: -1 is not known"):
        choices(table, left_code=1, right_code=2)


def test_a_hemifield_does_not_sign_the_levels():
    table = {"level": SIGNED + 1, "side": RNG.choice(["left", "right"], 400), "choice": RIGHT}
    with pytest.raises(InputError, match=r"hemifield.*`side=none`"):
        choices(table)
    assert choices(table, side="none")[0] == (SIGNED + 1).round(9).tolist()
    signed = table | {"level": None, "coh": SIGNED}
    assert choices(signed)[0] == SIGNED.tolist()
    with pytest.raises(InputError, match="contradicts the sign"):
        choices(signed, side="side")


def test_logarithms_of_both_signs_are_not_taken_for_sides():
    table = {"contrast": np.log10(7 * LEVEL), "correct": CORRECT}
    with pytest.raises(InputError, match="`units=log10`"):
        accuracy(table)
    with pytest.raises(InputError, match="seems to hold logarithms"):
        accuracy({"logContrast": 2 + np.log10(LEVEL), "correct": CORRECT}, level=1)


def test_a_count_or_a_percentage():
    table = {"coh": [0.1, 0.2], "correct": [70, 90], "n": 200}
    with pytest.raises(InputError, match="`tally=count` or `tally=percent`"):
        accuracy(table)
    assert accuracy(table, tally="count")[0] == [0.1, 70, 200]
    assert accuracy(table, tally="percent")[0] == [0.1, 140, 200]
    assert accuracy({"coh": [0.1], "accuracy": [0.7]}, row_trials=20) == [[0.1, 14, 20]]


def test_trials_side_by_side_under_one_heading(saved):
    path = saved("coh,n,k.corr_mean,k.corr_raw,,,\n0.1,4,0.75,1,0,1,1\n0.2,4,1,1,1,1,1\n")
    assert accuracy(path) == [[0.1, 3, 4], [0.2, 4, 4]]
    for options in ({}, {"total": "n"}):
        with pytest.raises(InputError, match="several trials"):
            accuracy(path, correct="k.corr_raw", **options)


def test_more_than_two_answers():
    table = {"coh": 0.1, "direction": [0, 90, 180, 270], "choice": ["0", "90", "0.0", "270"]}
    assert read_trials(table, TableOptions()).correct(4).hits.tolist() == [1, 1, 0, 1]
    with pytest.raises(InputError, match="more than 3 answers"):
        read_trials(table, TableOptions()).correct(3)


def test_which_rows_are_trials():
    table = {
        "coh": [0, 0.1, 0.2, 0.3],
        "side": [None, 1, None, -1],
        "choice": [1, 0, 1, -1],
        "correct": [None, 0, 1, 1],
    }

    def kept(**options):
        return read_trials(table, TableOptions(**options)).level().tolist()

    assert kept() == [0.1, 0.2, 0.3]
    assert kept(side="side") == [0.1, 0.3]
    assert kept(correct="none") == [0, 0.1, 0.3]
    assert kept(choice="choice") == [0, 0.1, 0.2, 0.3]
    assert read_trials(table, TableOptions(choice="choice")).correct().hits[0] == 0.5
    table["correct"][3] = 0  # a wrong answer, which is still a response
    assert kept(no_response=0) == [0, 0.2, 0.3]
    with pytest.raises(InputError, match=r"row 2, column side.*`side=side` to skip"):
        read_trials(table, TableOptions()).side()
