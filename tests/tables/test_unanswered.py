"""Rows that hold no trial, or many, are never fitted as one."""

import numpy as np
import pandas as pd
import pytest

import lawgold as lg


@pytest.fixture
def clean():
    rng = np.random.default_rng(0)
    level, side = rng.choice([0.05, 0.1, 0.2, 0.4], 200), rng.choice(["left", "right"], 200)
    correct = rng.random(200) < 1 / (1 + np.exp(-10 * level))
    choice = np.where(correct == (side == "right"), "right", "left")
    return pd.DataFrame(
        {"coherence": level, "side": side, "choice": choice, "correct": 1 * correct}
    )


def slope(table, **options):
    return lg.fit(table, bootstrap=0, **options).slope


def with_timeouts(clean, mark):
    return pd.concat([clean, clean[:30].assign(choice=mark, correct=0)], ignore_index=True)


def test_a_trial_without_a_choice_is_no_error(clean):
    table = with_timeouts(clean, "")
    assert slope(table) == slope(clean) > slope(table, choice="none")


def test_an_empty_choice_that_can_be_right_is_an_answer(clean):
    assert slope(clean.assign(choice=clean.choice.replace("left", ""))) == slope(clean)


def test_a_code_for_no_response_is_honoured_or_refused(clean):
    table = with_timeouts(clean, "timeout")
    for code in ("timeout", "choice:timeout"):
        assert slope(table, no_response=code) == slope(clean, no_response=code) == slope(clean)
    with pytest.raises(lg.InputError, match="Did you mean timeout"):
        slope(table, no_response="timout")


@pytest.mark.parametrize(
    "options", [{"left_code": "a", "right_code": "b"}, {"duration_units": "ms"}]
)
def test_an_option_without_its_column_is_refused(clean, options):
    with pytest.raises(lg.InputError, match="would have no effect"):
        slope(clean[["coherence", "correct"]], **options)


def test_a_marker_of_a_missing_level_is_not_full_coherence(clean):
    table = pd.concat([clean, clean[:5].assign(coherence=-1)], ignore_index=True)
    with pytest.raises(lg.InputError, match="`missing`"):
        slope(table)
    assert slope(table, missing=-1) == slope(clean)


def test_long_counts_show_under_any_heading(clean):
    long = clean.groupby(["coherence", "correct"]).size().unstack(fill_value=0).stack()
    long = long.rename("Freq").reset_index()
    with pytest.raises(lg.InputError, match="total=Freq"):
        slope(long)
    assert slope(long, total="Freq") == pytest.approx(slope(clean))
