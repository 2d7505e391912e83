"""A table's columns by the roles that they play, and the rows that are kept or skipped."""

import operator
from collections.abc import Collection, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from lawgold._support.errors import InputError, nearest
from lawgold._support.text import counted
from lawgold.tables.column import MOST_LISTED, Column
from lawgold.tables.headings import Roles
from lawgold.tables.options import RowFilter, TableOptions
from lawgold.tables.sheet import MISSING, Sheet
from lawgold.tables.sources import Source, load

FILE = "file"  # the heading of a column that every table has, with the name of each row's file
SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MOST_HEADINGS = 50  # in a message


def read_table(
    source: Source,
    usual: Mapping[str, str],
    given: Mapping[str, str | None] | None = None,
    *,
    labels: Collection[str] = (),
    options: TableOptions | None = None,
) -> "Table":
    """Open a file, a DataFrame, a dict of arrays, or a list of files or of DataFrames.

    `usual` maps each role to its usual headings, separated by spaces. Case, punctuation and a
    unit in brackets do not count, and ".corr" matches any heading that ends so. `given` maps a
    role to the column that the user named, or to None. The roles in `labels` stay text.

    >>> cells = {"Rate (Hz)": [12, None, 30], "note": ["", "lost", ""]}
    >>> table = read_table(cells, {"rate": "rate firing_rate"}).select("rate")
    >>> table.numbers("rate"), table.columns, table.skipped
    (array([12., 30.]), {'rate': 'Rate (Hz)'}, 1)
    """
    options = options or TableOptions()
    named = {role: name for role, name in (given or {}).items() if name is not None}
    named |= {str(row_filter): row_filter.column for row_filter in options.filters()}
    filled = {f"fill_down {name}": name for name in options.fill_down or ()}
    texts = [*labels, *(str(each) for each in options.filters() if not each.orders)]
    roles = Roles(usual, named | filled, texts)
    table = Table(load(source, roles, options), roles, options)
    for role in filled:
        table.fill_down(role)
    for row_filter in options.filters():
        table.keep(row_filter)
    return table


class Table:
    """`role in table` says whether a column plays a role. `select` roles before reading them."""

    def __init__(self, sheet: Sheet, roles: Roles, options: TableOptions) -> None:
        self.sheet, self.roles, self.options = sheet, roles, options
        self.rows = np.arange(len(sheet.cells))  # those that are kept, as positions in the sheet
        self.columns: dict[str, str] = {}  # the heading of each role in use
        self.skipped_rows: dict[str, np.ndarray] = {}  # by reason; empty rows do not count
        self._read: dict[int | None, Column] = {}
        self._candidates = cache(partial(roles.candidates, headings=sheet.headings))

    def __contains__(self, role: str) -> bool:
        if role in self.roles.given:
            return not self.roles.is_off(role)
        return any(map(self._has_values, self._candidates(role)))

    def is_plain(self, role: str) -> bool:
        """Whether just one column could play a role."""
        return role in self and sum(map(self._has_values, self._candidates(role))) == 1

    def is_blank(self, role: str) -> bool:
        """Whether a role's usual heading is there, but with nothing below it."""
        return role not in self and bool(self._candidates(role))

    def __len__(self) -> int:
        return self.rows.size

    @property
    def skipped(self) -> int:
        return sum(rows.size for rows in self.skipped_rows.values())

    def column(self, role: str) -> Column:
        """A role's cells in the rows that are kept."""
        return self._column(self.position(role))

    def use(self, role: str) -> Column:
        """The same, and the report names it."""
        self.columns[role] = self.column(role).heading
        return self.column(role)

    def lacks(self, role: str) -> np.ndarray:
        column = self.column(role)
        lacking = column.is_empty(("",) if role in self.roles.labels else MISSING)
        return lacking | column.is_one_of(self.options.missing) if self.options.missing else lacking

    def select(self, *roles: str) -> Self:
        """Require these roles, and keep the rows that have a value for each."""
        for role in roles:
            self._check_filled(role)
        for role in roles:
            column = self.use(role)
            if column.words is not None and role not in self.roles.labels:
                self.skip(column.is_exactly([column.heading]), "repeating the headings")
            self.skip(self.lacks(role), f"without {column.heading}")
        self._refuse_summary()
        return self

    def skip(self, unwanted: np.ndarray, reason: str) -> None:
        if unwanted.all():
            raise InputError(f"{self.sheet.name}: no row is left after skipping those {reason}.")
        if not unwanted.any():
            return
        dropped = self.rows[unwanted]
        cells = self.sheet.cells.iloc[dropped]
        dropped = dropped[(cells.notna() & cells.ne("")).any(axis=1).to_numpy()]
        if dropped.size:
            earlier = self.skipped_rows.get(reason, dropped[:0])
            self.skipped_rows[reason] = np.union1d(earlier, dropped) if earlier.size else dropped
        self.rows = self.rows[~unwanted]
        self._read = {i: column.take(~unwanted, self.rows) for i, column in self._read.items()}

    def keep(self, row_filter: RowFilter) -> None:
        role = str(row_filter)
        column = self.column(role)
        if row_filter.orders:
            repeated = column.is_exactly([column.heading])
            column.refuse(
                np.isnan(column.floats) & ~self.lacks(role) & ~repeated,
                f"is not a number, so it cannot be held against {row_filter}. See `missing`.",
            )
            wanted = COMPARISONS[row_filter.operator](column.floats, float(row_filter.values[0]))
            wanted &= ~self.lacks(role)
        else:
            found = np.any([self._equals(role, value) for value in row_filter.values], axis=0)
            wanted = found if row_filter.operator == "=" else ~found
        self.skip(~wanted, f"outside {row_filter}")

    def fill_down(self, role: str) -> None:
        position = self.position(role)
        if position is not None:
            cells = self.sheet.column(position).mask(self.column(role).is_empty(("",)))
            # Cells are filled within a file, and the user's own DataFrame is left as it was.
            frame = self.sheet.cells.copy(deep=False)
            frame[position] = cells.groupby(self.sheet.file_of(self.rows)).ffill().to_numpy()
            self.sheet, self._read = self.sheet._replace(cells=frame), {}

    def numbers(self, role: str) -> np.ndarray:
        """Finite numbers. A % in the cells divides by 100."""
        column = self.column(role)
        return column.numbers() / 100 if column.has_percent_signs() else column.numbers()

    def refuse(self, role: str, bad: np.ndarray, reason: str) -> None:
        self.column(role).refuse(bad, reason)

    def report(self) -> str:
        """The columns that were used, and the rows that were skipped, in two lines."""
        used = ", ".join(f"{role} = {heading}" for role, heading in self.columns.items())
        reasons = [self._skipped_for(reason) for reason in self.skipped_rows]
        return f"Columns: {used}\nRows skipped: {'; '.join(reasons) or 'none'}"

    def position(self, role: str) -> int | None:
        """Where a role's column is; None for the files' names."""
        name, headings = self.sheet.name, self.sheet.headings
        found = self._candidates(role)
        if len(found) > 1:  # such as PsychoPy's column for a routine that never ran
            found = [i for i in found if self._has_values(i)] or found
        if len(found) == 1:
            return found[0]
        option = role if role in self.roles.usual else "it"
        if found:
            rivals = " and ".join(f"{headings[i]} (column {i + 1})" for i in found[:MOST_LISTED])
            cure = f"Give {option} by heading or position."
            if len(self.sheet.files) > 1:
                cure += " Files that head it differently must be read one at a time."
            raise InputError(f"{name}: {rivals} could each be `{role}`. {cure}")
        wanted = self.roles.given.get(role)
        if wanted == FILE and role in self.roles.labels:
            return None
        present = [heading[:40] for heading in headings if heading][:MOST_HEADINGS]
        if not headings:
            raise InputError(f"{name} is empty.")
        if not present:
            raise InputError(
                f"{name} seems to have no headings. Give `{role}` as a position from 1 to "
                f"{len(headings)}, or give the row of the headings as `header`."
            )
        if wanted is not None and not self.roles.is_off(role):
            raise InputError(f"{name} has no column {wanted}. {nearest(wanted, present)}")
        raise InputError(
            f"{name} has no column that is known to be `{role}`. Name one of its headings: "
            f"{', '.join(present)}."
        )

    def _column(self, position: int | None) -> Column:
        if position not in self._read:
            if position is None:
                heading, cells = FILE, self._file_names()
            else:
                heading = self.sheet.headings[position] or str(position + 1)
                cells = self.sheet.column(position)
            cells = cells if len(cells) == len(self) else cells.iloc[self.rows]
            column = Column.of(self.sheet, heading, self.rows, cells, self.options.decimal)
            self._read[position] = column
        return self._read[position]

    def _file_names(self) -> pd.Series:
        names = [Path(file).stem for file in self.sheet.files]
        names = names if len({*names}) == len(names) else self.sheet.files
        codes = self.sheet.file_of(np.arange(len(self.sheet.cells)))
        return pd.Series(pd.Categorical.from_codes(codes, names))

    def _has_values(self, position: int) -> bool:
        return not self._column(position).is_empty(MISSING).all()

    def _equals(self, role: str, value: str) -> np.ndarray:
        """The same text if there is any, so that 1.1 is not 1.10; or else the same number."""
        column = self.column(role)
        if not value:
            return self.lacks(role) | column.is_empty(MISSING)
        found = column.is_exactly([value])
        found = found if found.any() else column.is_one_of([value])
        if not found.any():
            raise InputError(
                f"{self.sheet.name}: column {column.heading} is never {value}. "
                f"It holds {column.listed()}."
            )
        return found

    def _check_filled(self, role: str) -> None:
        """Refuse a file that has no value at all for a role, which skipping would lose whole."""
        lacking = self.lacks(role)
        starts = np.searchsorted(self.rows, [0, *self.sheet.ends])
        for file, start, end in zip(self.sheet.files, starts, starts[1:], strict=False):
            if lacking[start:end].all() and (end > start or not len(self)):
                raise InputError(f"{file}: column {self.column(role).heading} has no values.")

    def _refuse_summary(self) -> None:
        """Refuse a file whose last row is marked Total, or the like."""
        lasts = np.unique(np.searchsorted(self.rows, self.sheet.ends) - 1)
        for row in self.rows[lasts]:
            for i, cell in self.sheet.cells.iloc[row].items():
                if str(cell).strip(" :").casefold() not in SUMMARIES or len(self) == 1:
                    continue
                if self.sheet.cells[i].eq(cell).sum() <= len(self.sheet.files):
                    heading = self.sheet.headings[i] or i + 1
                    raise InputError(
                        f"{self.sheet.where(row)}: this row, marked {cell}, seems to summarise the "
                        f"others. Leave it out with `keep={heading}!={cell}`."
                    )

    def _skipped_for(self, reason: str) -> str:
        rows = self.skipped_rows[reason]
        if len(self.sheet.files) > 1 or rows.size > MOST_LISTED:
            return f"{counted(rows.size, 'row')} {reason}, from {self.sheet.where(rows[0])}"
        names = ", ".join(map(str, self.sheet.cells.index[rows]))
        return f"{counted(rows.size, 'row')} {reason} ({names})"
