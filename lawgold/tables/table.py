"""A table's columns, read as numbers, proportions, booleans, sides or labels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from lawgold._support.errors import InputError, nearest
from lawgold.tables.headings import Roles, unit
from lawgold.tables.sources import MISSING, Sheet, load

TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "correct", "hit"), 1.0),
    **dict.fromkeys(("false", "f", "no", "n", "incorrect", "wrong", "error", "miss"), 0.0),
}
SIDES = {"right": 1.0, "r": 1.0, "true": 1.0, "left": -1.0, "l": -1.0, "false": -1.0}
SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")


def read_table(
    source: Any,
    usual: Mapping[str, str],
    given: Mapping[str, str | None] | None = None,
    *,
    labels: Collection[str] = (),
    sheet: str | None = None,
) -> "Table":
    """Open a path, a DataFrame or a dict of arrays.

    `usual` maps each role to its usual headings, separated by spaces. Case, punctuation and a
    unit in brackets do not count, and ".corr" matches any heading that ends so. `given` maps a
    role to the heading that the user named, or to None. The roles in `labels` stay text, so that
    subject 007 is not subject 7.
    """
    roles = Roles(usual, {role: str(n) for role, n in (given or {}).items() if n is not None})
    return Table(load(source, roles, labels, sheet), roles, labels)


@dataclass(frozen=True)
class Table:
    """`role in table` says whether a column plays a role. `select` roles before reading them."""

    sheet: Sheet
    roles: Roles
    text_roles: Collection[str]
    columns: dict[str, str] = field(default_factory=dict)  # the heading of each selected role
    skipped: int = 0  # rows that hold something, but not every selected role

    def __contains__(self, role: str) -> bool:
        return role in self.roles.given or bool(self.roles.candidates(role, self.sheet.headings))

    def __len__(self) -> int:
        return len(self.sheet.cells)

    def select(self, *roles: str) -> "Table":
        """Require these roles, and keep the rows that have a value for each."""
        cells = self.sheet.cells
        columns = {role: self.sheet.headings[self._position(role)] for role in roles}
        lacking = np.zeros(len(cells), bool)
        for role in roles:
            empty = _empty(self._cells(role), ("",) if role in self.text_roles else MISSING)
            if empty.all():
                raise InputError(f"{self.sheet.name}: column {columns[role]} has no values.")
            lacking |= empty
        if lacking.all():
            raise InputError(f"{self.sheet.name}: no row has all of {', '.join(columns.values())}.")
        skipped = self.skipped
        if lacking.any():
            blank = np.all([_empty(column, ("",)) for _, column in cells[lacking].items()], axis=0)
            skipped, cells = skipped + int(np.sum(~blank)), cells[~lacking]
        for i, cell in cells.iloc[-1].items():
            summary = str(cell).strip(" :").casefold() in SUMMARIES
            if summary and len(cells) > 1 and cells[i].eq(cell).sum() == 1:
                raise InputError(
                    f"{self.sheet.name}, row {cells.index[-1]}: this row, marked {cell}, seems to "
                    "summarise the others. Remove it."
                )
        sheet = self.sheet._replace(cells=cells)
        return replace(self, sheet=sheet, columns=self.columns | columns, skipped=skipped)

    def refuse(self, role: str, bad: np.ndarray, reason: str) -> None:
        """Raise for the first row where `bad` is true. `reason` follows the cell's value."""
        if bad.any():
            cells, i = self._cells(role), int(np.argmax(bad))
            value = cells.iloc[i]
            shown = f"{value:.10g}" if isinstance(value, float) else str(value).strip()[:60]
            raise InputError(
                f"{self.sheet.name}, column {self._heading(role)}, row {cells.index[i]}: "
                f"{shown} {reason}"
            )

    def numbers(self, role: str) -> np.ndarray:
        """Finite numbers. A % in the cell or the heading divides by 100."""
        cells = self._cells(role)
        if cells.dtype.kind in "fiu":
            values, percent = cells.to_numpy(float), np.zeros(len(cells), bool)
        else:
            values, percent = self._parse(role)
        self.refuse(role, ~np.isfinite(values), "is not a finite number.")
        if percent.any():
            if unit(self._heading(role)) != "%":
                self.refuse(role, ~percent & (values != 0), "has no %, although other rows do.")
        elif unit(self._heading(role)) != "%":
            return values
        elif np.abs(values).max() <= 1:
            reason = "may be a proportion, as no value is above 1. Take the % out of the heading."
            self.refuse(role, values != 0, reason)
        return np.round(values / 100, 15)  # the same double as the proportion, typed out

    def proportions(self, role: str, signed: bool = False) -> np.ndarray:
        """Numbers from 0 to 1, or from -1 to 1 if `signed`."""
        values = self.numbers(role)
        if (large := np.abs(values) > 1).any():
            reason = "is not a proportion."
            if abs(likely := values[large][0] / 100) <= 1:
                reason += f" Did you mean {likely:g}? For percentages, end the heading with (%)."
            self.refuse(role, large, reason)
        if not signed:
            self.refuse(role, values < 0, "is negative, but a proportion is between 0 and 1.")
        return values

    def counts(self, role: str) -> np.ndarray:
        values = self.numbers(role)
        bad = (values < 0) | (values > 1e12) | (values != np.rint(values))
        self.refuse(role, bad, "is not a count.")
        return values.astype(np.int64)

    def seconds(self, role: str) -> np.ndarray:
        """Times, converted if the heading says that they are in ms."""
        return self.numbers(role) / (1000 if unit(self._heading(role)) in ("ms", "msec") else 1)

    def booleans(self, role: str) -> np.ndarray:
        """1 and 0, TRUE and FALSE, yes and no, or correct and error."""
        values = self._coded(role, TRUTHS)
        self.refuse(role, (values != 0) & (values != 1), "is not 1 or 0, nor TRUE or FALSE.")
        return values == 1

    def sides(self, role: str) -> np.ndarray:
        """+1 and -1, from those, from 1 and 0, or from right and left."""
        values = self._coded(role, SIDES)
        other = -1 if (values == -1).any() else 0
        reason = "is not a side. Use +1 and -1, or 1 and 0, or right and left."
        self.refuse(role, (values != 1) & (values != other), reason)
        return np.where(values == 1, 1, -1)

    def labels(self, role: str) -> tuple[np.ndarray, list[str]]:
        """Each row's index into the distinct labels, which are in order of appearance."""
        codes, words = _words(self._cells(role))
        merged, distinct = pd.factorize(words)
        return merged[codes], list(distinct)

    def _position(self, role: str) -> int:
        name, headings = self.sheet[:2]
        found = self.roles.candidates(role, headings)
        if len(found) > 1:  # such as PsychoPy's column for a routine that never ran
            found = [i for i in found if not _empty(self.sheet.cells[i], MISSING).all()] or found
        if len(found) == 1:
            return found[0]
        if found:
            rivals = " and ".join(f"{headings[i]} (column {i + 1})" for i in found)
            raise InputError(f"{name}: {rivals} could each be `{role}`. Name one, or rename one.")
        present = [heading[:40] for heading in headings if heading]
        if role in self.roles.given:
            wanted = self.roles.given[role]
            raise InputError(f"{name} has no column {wanted}. {nearest(wanted, present)}")
        usual = ", ".join(self.roles.usual[role].split()[:5])
        raise InputError(
            f"{name} has no column for `{role}`, usually headed {usual}. "
            f"Its headings are: {', '.join(present[:50])}."
        )

    def _heading(self, role: str) -> str:
        return self.sheet.headings[self._position(role)]

    def _cells(self, role: str) -> pd.Series:
        return self.sheet.cells[self._position(role)]

    def _parse(self, role: str) -> tuple[np.ndarray, np.ndarray]:
        """The numbers in a column of text, NaN where there is none, and which had a %."""
        codes, words = _words(self._cells(role))
        words = words.str.normalize("NFKC").str.replace("−", "-")
        percent = words.str.endswith("%").to_numpy(bool)
        words = words.str.removesuffix("%").str.rstrip()
        foreign = "," if self.sheet.decimal == "." else "."
        marked = words.str.contains(foreign, regex=False).to_numpy(bool)
        if words[marked].str.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}").all():
            reason = f"is ambiguous: `{foreign}` may mark decimals or thousands. Write it without."
            self.refuse(role, marked[codes], reason)
        values = pd.to_numeric(words.str.replace(",", "."), errors="coerce").to_numpy(float)
        return values[codes], percent[codes]

    def _coded(self, role: str, meanings: Mapping[str, float]) -> np.ndarray:
        cells = self._cells(role)
        if cells.dtype.kind in "fiub":
            return cells.to_numpy(float)
        codes, words = _words(cells)
        numbers = pd.to_numeric(words.str.replace(",", "."), errors="coerce")
        return words.str.casefold().map(meanings).fillna(numbers).to_numpy(float)[codes]


def _words(cells: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each cell's index into the distinct cells as text, so that each is parsed once."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # a DataFrame's cells may be lists
        codes, distinct = pd.factorize(cells.map(str, na_action="ignore"))
    return codes, pd.Series([str(cell).strip() for cell in distinct.tolist()], dtype=object)


def _empty(cells: pd.Series, missing: Collection[str]) -> np.ndarray:
    if cells.dtype.kind in "fiub":
        return cells.isna().to_numpy()
    codes, words = _words(cells)
    return np.append(words.isin(missing), True)[codes]  # pandas' own missing values have code -1
