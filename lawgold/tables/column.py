"""One column's cells, read as numbers, codes or labels. Every refusal names the row."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from lawgold._support.errors import InputError
from lawgold.tables.sheet import Sheet

LONGEST_SHOWN = 60
MOST_LISTED = 8
THOUSANDS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"


@dataclass(frozen=True)
class Column:
    """`values` are numbers, or else indices into the distinct `words`, so each is parsed once."""

    sheet: Sheet
    heading: str
    rows: np.ndarray  # positions in the sheet
    values: np.ndarray
    words: pd.Series | None
    decimal: str | None  # the user's decimal mark

    @classmethod
    def of(
        cls, sheet: Sheet, heading: str, rows: np.ndarray, cells: pd.Series, decimal: str | None
    ) -> Self:
        if cells.dtype.kind in "fiu":
            return cls(sheet, heading, rows, cells.to_numpy(float, na_value=np.nan), None, decimal)
        try:
            codes, distinct = pd.factorize(cells)
        except TypeError:  # a DataFrame's cells may be lists
            codes, distinct = pd.factorize(cells.map(str, na_action="ignore"))
        # Joined files may have byte-order marks within. A missing value has the code -1.
        texts = [str(cell).strip().lstrip("\ufeff") for cell in distinct.tolist()] + [""]
        merged, words = pd.factorize(np.array(texts, object))
        return cls(sheet, heading, rows, merged[codes], pd.Series(words, dtype=object), decimal)

    def take(self, kept: np.ndarray, rows: np.ndarray) -> Self:
        return replace(self, rows=rows, values=self.values[kept])

    def cell(self, i: int) -> str:
        """A cell as a message shows it."""
        if self.words is None:
            return f"{self.values[i]:.10g}"
        return self.words[self.values[i]][:LONGEST_SHOWN]

    def refuse(self, bad: np.ndarray, reason: str) -> None:
        """Raise for the first row where `bad` is true. `reason` follows the cell's value."""
        if bad.any():
            i = int(np.argmax(bad))
            where = f"{self.sheet.where(self.rows[i])}, column {self.heading}"
            raise InputError(f"{where}: {self.cell(i) or 'an empty cell'} {reason}")

    def is_empty(self, marks: Collection[str]) -> np.ndarray:
        if self.words is None:
            return np.isnan(self.values)
        return self.words.isin(marks).to_numpy()[self.values]

    def is_exactly(self, codes: Collection[str]) -> np.ndarray:
        if self.words is None:
            return self.is_one_of(codes)
        return self.words.isin(codes).to_numpy()[self.values]

    def is_one_of(self, codes: Collection[str]) -> np.ndarray:
        """Whether each cell is one of these, in any letter case, or as a number."""
        return np.isfinite(self.decoded(dict.fromkeys(codes, 1.0)))

    def decoded(self, meanings: Mapping[str, float]) -> np.ndarray:
        """What each cell means; NaN if it is none of these codes."""
        numbers = _floats(pd.Series(list(meanings), dtype=object))
        values = self.values if self.words is None else _floats(self.words)
        decoded = np.full(values.size, np.nan)
        for (code, meaning), number in zip(meanings.items(), numbers, strict=True):
            if not np.isnan(number):
                decoded = np.where(values == number, meaning, decoded)
            elif self.words is not None:
                decoded = np.where(self.words.str.casefold() == code.casefold(), meaning, decoded)
        return decoded if self.words is None else decoded[self.values]

    @cached_property
    def floats(self) -> np.ndarray:
        """Each cell's number, without any %; NaN where there is none."""
        return self.values if self.words is None else _floats(self.words, self.decimal)[self.values]

    def has_percent_signs(self) -> bool:
        if self.words is None:
            return False
        marked = self.words.str.normalize("NFKC").str.endswith("%").to_numpy(bool)[self.values]
        if marked.any():
            bare = ~marked & (np.nan_to_num(self.floats) != 0)
            self.refuse(bare, "has no %, although other rows do. Add it, or take theirs away.")
        return bool(marked.any())

    def numbers(self) -> np.ndarray:
        """Finite numbers, without any %."""
        if self.words is not None and self.decimal is None:
            foreign = "," if self.sheet.decimal == "." else "."
            used = self.words[np.unique(self.values)]
            marked = used[used.str.contains(foreign, regex=False)]
            if marked.str.fullmatch(THOUSANDS).all():
                self.refuse(
                    np.isin(self.values, marked.index),
                    f"is ambiguous: {foreign} may mark decimals or thousands. "
                    "Set `decimal=.` or `decimal=,`.",
                )
        bad = ~np.isfinite(self.floats)
        if bad.any():
            cure = f"If it marks a missing value, set `missing={self.cell(int(bad.argmax()))}`."
            self.refuse(bad, f"is not a finite number. {cure}")
        return self.floats

    def counts(self) -> np.ndarray:
        values = self.numbers()
        self.refuse((values < 0) | (values > 1e12) | (values != np.rint(values)), "is not a count.")
        return values

    def labels(self) -> tuple[np.ndarray, list[str]]:
        """Each row's index into the distinct labels, which are in order of appearance."""
        codes, distinct = pd.factorize(self.values)
        if self.words is None:
            return codes, [repr(value).removesuffix(".0") for value in distinct.tolist()]
        return codes, self.words[distinct].tolist()

    def listed(self) -> str:
        """Its first few distinct cells, for a message."""
        labels = [label[:LONGEST_SHOWN] for label in self.labels()[1]]
        return ", ".join(labels[:MOST_LISTED] + ["…"] * (len(labels) > MOST_LISTED))


def _floats(words: pd.Series, decimal: str | None = None) -> np.ndarray:
    words = words.str.normalize("NFKC").str.replace("−", "-").str.removesuffix("%").str.rstrip()
    if decimal is not None:
        grouped = words.str.fullmatch(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+([.,]\d+)?")
        words = words.mask(grouped, words.str.replace("," if decimal == "." else ".", ""))
    return pd.to_numeric(words.str.replace(",", "."), errors="coerce").to_numpy(float)
