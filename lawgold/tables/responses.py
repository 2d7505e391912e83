"""What a column of outcomes, choices or sides means: codes for single trials, or tallies."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lawgold._support.errors import InputError
from lawgold.tables.column import Column
from lawgold.tables.headings import among, unit, words_of
from lawgold.tables.table import Table

COUNTS = "n_correct num_correct number_correct n_corr hits n_hits correct_trials"
SHARES = (
    "p_correct prop_correct proportion_correct fraction_correct percent_correct pct_correct "
    ".corr_mean"
)
RIGHTWARD_COUNTS = "n_rightward n_right"

TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "correct", "hit"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "incorrect", "wrong", "error", "miss"), 0.0),
}
SIDES = {"right": 1.0, "r": 1.0, "true": 1.0, "left": 0.0, "l": 0.0, "false": 0.0}
MOSTLY = 0.75


class Responses(NamedTuple):
    """A hit is a correct trial, or a rightward choice."""

    hits: np.ndarray
    total: np.ndarray | None  # None where each row is one trial


def decode(table: Table, role: str, needed: np.ndarray | None = None) -> np.ndarray:
    """1 for correct or right, and 0 for wrong or left. Only the `needed` rows must have a code."""
    column, values = table.column(role), meanings(table, role)
    unknown = np.isnan(values) if needed is None else np.isnan(values) & needed
    if not unknown.any():
        return values
    if role == "correct":
        reason = "is not known as correct or wrong. Say which codes are, with `correct_code` and "
        reason += "`wrong_code`. If it is a count or a proportion, give `total` or `row_trials`."
    else:
        reason = "is not known as left or right. Say which codes are, with `left_code` and "
        reason += f"`right_code`; a code for this column alone is written {role}:CODE."
    if role != "side":
        reason += (
            f" If it means no response, set `no_response={column.cell(int(unknown.argmax()))}`."
        )
    column.refuse(unknown, f"{reason} The column holds {column.listed()}.")
    return values


def meanings(table: Table, role: str) -> np.ndarray:
    """As `decode`, with NaN for a cell that is no code.

    The usual words always count, and the usual numbers only where the user's codes do not occur.
    """
    column, options = table.column(role), table.options
    if role == "correct":
        usual, pair = TRUTHS, (options.wrong_code, options.correct_code)
    else:
        usual, pair = SIDES, (options.left_code, options.right_code)
    shared, own = {}, {}
    for meaning, codes in enumerate(pair):
        for code in codes or ():
            prefix, _, rest = code.partition(":")
            if prefix == role and rest:
                own[rest] = float(meaning)
            elif prefix not in ("side", "choice") or not rest:
                shared[code] = float(meaning)
    for given in (own, shared):
        if given and column.is_one_of(given).any():
            return column.decoded(usual | given)
    negative = role != "correct" and (column.floats == -1).any()
    return column.decoded(usual | {"1": 1.0, "-1" if negative else "0": 0.0})


def holds_tallies(table: Table, role: str) -> bool:
    """Whether each row stands for several trials."""
    column, options = table.column(role), table.options
    if options.names("total") or options.row_trials or options.tally:
        return True
    if table.roles.is_off("total"):
        return False
    if among(column.heading, f"{COUNTS} {SHARES} {RIGHTWARD_COUNTS}"):
        return True
    if "total" not in table:
        _refuse_long_counts(table, role)
        return False
    uncoded = np.isnan(meanings(table, role))
    # A few codes, such as 1 and 2, are no tallies.
    tallies = uncoded & ((column.floats > 2) | (column.floats % 1 > 0))
    if tallies.mean() > 1 - MOSTLY:
        return True
    _refuse_spilt(table, role)
    total = table.column("total")
    if uncoded.any() or np.isnan(total.floats).all() or _numbers_trials(table):
        return False
    raise InputError(
        f"{table.sheet.name}: each row may be one trial, or as many as column {total.heading} "
        f"says. Set `total=none` for the first, or `total={total.heading}` for the second."
    )


def _refuse_long_counts(table: Table, role: str) -> None:
    """Trials are never split exactly in half at every level, but rows of long counts are."""
    coded = meanings(table, role)
    if coded.mean() != 0.5 or "level" not in table.columns:
        return
    shares = pd.Series(coded).groupby(table.column("level").values).mean()
    if len(shares) < 3 or (shares != 0.5).any():
        return
    used = {table.position(other) for other in table.columns}
    for i, heading in enumerate(table.sheet.headings):
        numbers = pd.to_numeric(table.sheet.column(i).iloc[table.rows], errors="coerce").to_numpy(
            float
        )
        whole = (numbers >= 0).all() and not (numbers % 1).any()
        erratic = np.mean(~np.isin(np.diff(numbers), (0, 1))) > 0.5  # unlike a label or an index
        if i not in used and whole and erratic and numbers.max() > 2:
            raise InputError(
                f"{table.sheet.name}: every level has as many rows of one response as of the "
                f"other, so column {heading} may count trials. If so, set `total={heading}`. "
                "If each row is one trial, set `total=none`."
            )


def _numbers_trials(table: Table) -> bool:
    """Whether the column that might be the total only counts the trials, or a session's length."""
    cells = table.sheet.column(table.position("total") or 0)
    numbers = pd.to_numeric(cells, errors="coerce").dropna().to_numpy(float)
    steps = np.diff(numbers)
    if not steps.size:
        return bool(numbers.sum() <= 1)
    constant = np.mean(steps == 0) >= MOSTLY and numbers.max() <= 2 * len(cells)
    return bool(constant or np.mean(steps == 1) >= MOSTLY)


def _refuse_spilt(table: Table, role: str) -> None:
    """Refuse trials that lie side by side under one heading, as in PsychoPy's summary sheets."""
    beside = (table.position(role) or 0) + 1
    headings = table.sheet.headings
    if any(headings) and headings[beside : beside + 1] == [""]:
        cells = table.sheet.column(beside).dropna()
        if len(cells) and cells.isin([0, 1]).all():
            raise InputError(
                f"{table.sheet.name}: column {table.column(role).heading} goes on in columns "
                f"without a heading, so a row may hold several trials. Give their mean as "
                f"`{role}`, or set `total=none` if it is one trial."
            )


def read_totals(table: Table) -> np.ndarray:
    if table.options.row_trials:
        return np.full(len(table), float(table.options.row_trials))
    total = table.column("total").counts()
    table.refuse("total", (total == 0) & ~total.any(), "trials, here and in every row.")
    return total


def read_tallies(table: Table, role: str) -> Responses:
    column, total = table.column(role), read_totals(table)
    tally = table.options.tally or _kind_of_tally(table, role, total)
    if tally == "long":
        return Responses(decode(table, role) * total, total)
    if tally == "count":
        hits = column.counts()
        column.refuse(hits > total, "is more than the total. For percentages set `tally=percent`.")
        return Responses(hits, total)
    share = column.numbers() / (100 if tally == "percent" else 1)
    column.refuse((share < 0) | (share > 1), f"is out of range for `tally={tally}`.")
    return Responses(np.rint(share * total), total)


def _kind_of_tally(table: Table, role: str, total: np.ndarray) -> str:
    column = table.column(role)
    if among(column.heading, f"{COUNTS} {RIGHTWARD_COUNTS}"):
        return "count"
    if column.has_percent_signs():
        return "percent"
    coded = meanings(table, role)
    if not np.isnan(coded).any() and not among(column.heading, SHARES):
        _refuse_spilt(table, role)
        if total.max() == 1 or np.isnan(column.floats).any() or _levels_have_both(table, coded):
            return "long"
        raise _two_readings(column, "count", "long")

    values = column.numbers()
    if values.max() <= 1:
        off = np.abs(values * total - np.rint(values * total)) > 0.0051 * total
        column.refuse(off, "is no share of the total. To round it, set `tally=proportion`.")
        return "proportion"
    if unit(column.heading) == "%" or {"percent", "pct"} & {*words_of(column.heading)}:
        return "percent"
    rounded = np.abs(values * total / 100 - np.rint(values * total / 100)) <= 0.0051 * total
    may_be_percent = 50 < values.max() <= 100 and rounded.all() and (total != 100).any()
    if may_be_percent:
        raise _two_readings(column, "count", "percent")
    if values.max() <= 2 < total.max():
        raise _two_readings(column, "count", "long")
    return "count"


def _levels_have_both(table: Table, coded: np.ndarray) -> bool:
    """Whether at least half of the levels have a row for each of the two responses."""
    roles = [role for role in ("level", "left_level", "right_level") if role in table.columns]
    levels = [table.column(role).values for role in roles]
    return bool((pd.Series(coded).groupby(levels, dropna=False).nunique() == 2).mean() >= 0.5)


def _two_readings(column: Column, first: str, second: str) -> InputError:
    meanings = {
        "count": "numbers of trials",
        "percent": "percentages",
        "long": "the response of all the trials of each row",
    }
    return InputError(
        f"{column.sheet.name}: column {column.heading} may hold {meanings[first]}, or "
        f"{meanings[second]}. Set `tally={first}` or `tally={second}`."
    )
