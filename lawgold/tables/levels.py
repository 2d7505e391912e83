"""A table's stimulus levels, from the user's units to a linear scale and back."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lawgold._support.errors import InputError
from lawgold.tables.column import Column
from lawgold.tables.headings import unit, words_of
from lawgold.tables.table import Table

E_FOLDS = {"ln": 1.0, "log10": 1 / math.log(10), "db": 20 / math.log(10)}
LOGARITHMS = "`units=log10`, `units=ln` or `units=db`"
LARGEST = 1e100


class Units(NamedTuple):
    """
    >>> Units.named("db").linear(-20).round(6), Units.named("percent").stated(0.25)
    (np.float64(0.1), np.float64(25.0))
    """

    name: str = "plain"
    e_fold: float | None = None  # on a logarithmic scale, the step that multiplies the level by e

    @classmethod
    def named(cls, name: str) -> "Units":
        return cls(name, E_FOLDS.get(name))

    @np.errstate(over="ignore")
    def linear(self, stated: ArrayLike) -> np.ndarray:
        values = np.asarray(stated, float)
        if self.e_fold:
            return np.exp(values / self.e_fold)
        # Rounding gives the same double as the proportion, typed out.
        return np.round(values / 100, 15) if self.name == "percent" else values[()]

    @np.errstate(divide="ignore")
    def stated(self, linear: ArrayLike) -> np.ndarray:
        values = np.asarray(linear, float)
        if self.e_fold:
            return np.log(values) * self.e_fold
        return values * 100 if self.name == "percent" else values[()]


class Levels(NamedTuple):
    values: np.ndarray  # on a linear scale, with any sign that the table gives them
    units: Units  # those in which results are stated
    is_coherence: bool  # and so at most 1


def read_levels(table: Table) -> Levels:
    if table.options.left_level is None:
        return _read(table.column("level"), table.options.units, None)
    left, right = (
        _read(table.column(role), table.options.units, ~table.lacks(role))
        for role in ("left_level", "right_level")
    )
    for role, levels in (("left_level", left), ("right_level", right)):
        table.refuse(role, levels.values < 0, f"is negative. For logarithms, set {LOGARITHMS}.")
    return right._replace(values=right.values - left.values)


def _read(whole: Column, given: str | None, present: np.ndarray | None) -> Levels:
    """One column's levels, which are 0 where it has none."""
    column = whole if present is None else whole.take(present, whole.rows[present])
    numbers = column.numbers()
    marked = given is None and _is_marked_as_percent(column)
    units = Units.named(given or _stated_units(column))
    if given not in (None, "percent") and column.has_percent_signs():
        raise InputError(f"column {column.heading} holds percentages, but units is {given}.")
    values = (Units("percent") if marked else units).linear(numbers)

    largest = max(values.max(initial=0), -values.min(initial=0))
    if largest > LARGEST or (units.e_fold and values.min(initial=1) < 1 / LARGEST):
        column.refuse(
            (np.abs(values) > LARGEST) | (values < 1 / LARGEST), "is too extreme a level."
        )
    is_coherence = "coh" in column.heading.casefold() and given != "plain" and not units.e_fold
    if is_coherence and largest > 1:
        column.refuse(
            np.abs(values) > 1,
            "is beyond full coherence. For percentages set `units=percent`, for logarithms "
            f"{LOGARITHMS}, and for another quantity `units=plain`.",
        )
    if present is None:
        return Levels(values, units, is_coherence)
    filled = np.zeros(present.size)
    filled[present] = values
    return Levels(filled, units, is_coherence)


def _is_marked_as_percent(column: Column) -> bool:
    if column.has_percent_signs():
        return True
    if unit(column.heading) != "%":
        return False
    if np.abs(column.floats).max(initial=0) <= 1:
        column.refuse(
            column.floats != 0,
            "may be a percentage, as the heading says, or a proportion, as no value is above 1. "
            "Set `units=percent` or `units=plain`.",
        )
    return True


def _stated_units(column: Column) -> str:
    words = words_of(column.heading)
    for name in E_FOLDS:
        if name in words:
            return name
    if "log" in words:
        raise InputError(
            f"{column.sheet.name}: column {column.heading} seems to hold logarithms. Give their "
            f"base with {LOGARITHMS}, or set `units=plain`."
        )
    return "plain"
