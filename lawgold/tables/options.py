"""How to read a table of trials: one set of options for every command. Nothing here is heavy."""

import codecs
import re
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import BeforeValidator, model_validator

from lawgold._support.errors import nearest
from lawgold.parameters.base import Parameters
from lawgold.parameters.fields import field

NO_COLUMN = "none"
PAIRS = ("left_level", "right_level"), ("left_code", "right_code"), ("correct_code", "wrong_code")


class RowFilter(NamedTuple):
    """One of `keep`. It is parsed, and never evaluated.

    >>> RowFilter.of("phase = main | test")
    RowFilter(column='phase', operator='=', values=('main', 'test'))
    """

    column: str
    operator: str
    values: tuple[str, ...]

    @classmethod
    def of(cls, text: str) -> Self:
        parts = re.fullmatch(r"([^=<>]+?)(==?|!=|<=?|>=?)(.*)", text)
        if not parts:
            raise ValueError(f"keep is {text!r}, but it should be like phase = main, or rt < 2.")
        values = tuple(value.strip().strip("'\"") for value in parts[3].split("|"))
        row_filter = cls(parts[1].strip(), parts[2].replace("==", "="), values)
        if row_filter.orders:
            try:
                float(parts[3])
            except ValueError:
                raise ValueError(f"keep is {text!r}, but {parts[2]} needs one number.") from None
        return row_filter

    @property
    def orders(self) -> bool:
        return self.operator not in ("=", "!=")

    def __str__(self) -> str:
        return f"{self.column} {self.operator} {' | '.join(self.values)}".rstrip()


def _as_words(items: object) -> object:
    if not isinstance(items, list):
        return items
    return [word.strip() for item in items for word in str(item).split(",")] or None


Words = Annotated[tuple[str, ...], BeforeValidator(_as_words)]


class TableOptions(Parameters):
    """A column is given by its heading, by its position from 1, or as `none`."""

    offered: ClassVar[bool] = False

    level: str | None = field(None, "The column of stimulus levels.")
    left_level: str | None = field(None, "The column of levels on the left, in place of level.")
    right_level: str | None = field(None, "The column of levels on the right.")
    side: str | None = field(None, "The column of stimulus sides or directions.")
    choice: str | None = field(None, "The column of choices, or of numbers of rightward ones.")
    correct: str | None = field(None, "The column of outcomes, or of numbers correct.")
    total: str | None = field(None, "The column of numbers of trials, in a table of counts.")
    duration: str | None = field(None, "The column of viewing times.")
    task: str | None = field(None, "The column of tasks, which a fit never pools.")

    left_code: Words | None = field(None, "What stands for left among sides and choices.")
    right_code: Words | None = field(None, "What stands for right.")
    correct_code: Words | None = field(None, "What stands for correct among outcomes.")
    wrong_code: Words | None = field(None, "What stands for wrong.")
    no_response: Words | None = field(None, "The choices or outcomes that mean no response.")
    missing: Words | None = field(None, "What marks a missing cell in any column, as NA does.")

    units: Literal["plain", "percent", "log10", "ln", "db"] | None = field(
        None, "The units of the levels, and so of thresholds. db is 20 times log10."
    )
    signed: bool | None = field(None, "Whether a level's sign is its side, negative for left.")
    duration_units: Literal["s", "ms"] | None = field(None, "The units of viewing times.")
    tally: Literal["count", "proportion", "percent", "long"] | None = field(
        None, "How a row sums up its trials. In long counts, each outcome has a row of its own."
    )
    row_trials: int | None = field(None, "Each row's number of trials, in place of total.", ge=1)

    keep: tuple[str, ...] | None = field(
        None, "The rows to keep, such as phase = main, day != 1 | 2, or rt < 3."
    )
    fill_down: Words | None = field(None, "Columns whose empty cells repeat the one above.")

    sheet: str | None = field(None, "A workbook's sheet, or a .mat file's variable.")
    header: int | None = field(None, "The row of the headings; 0 if there are none.", ge=0, le=100)
    decimal: Literal[".", ","] | None = field(None, "The decimal mark.")
    multiline: bool | None = field(None, "Whether a quoted cell may run over several lines.")
    encoding: str | None = field(None, "The encoding of text that is not UTF-8, such as utf-16.")

    @model_validator(mode="after")
    def _check_reading(self) -> Self:
        for first, second in PAIRS:
            if (getattr(self, first) is None) != (getattr(self, second) is None):
                raise ValueError(f"{first} and {second} go together: give both.")
        for name, instead in (("level", "left_level"), ("total", "row_trials")):
            if self.names(name) and getattr(self, instead):
                raise ValueError(f"give {name} or {instead}, not both.")
        if self.left_level and self.signed is False:
            raise ValueError("levels in a left and a right column are always signed.")
        for first, second in (("left_code", "right_code"), ("correct_code", "wrong_code")):
            if shared := {*(getattr(self, first) or ())} & {*(getattr(self, second) or ())}:
                raise ValueError(f"{min(shared)} cannot be both {first} and {second}.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise ValueError(f"there is no text encoding {self.encoding}.") from None
        self.filters()
        return self

    @classmethod
    def of(cls, given: Mapping[str, object]) -> Self:
        """From a function's keyword arguments, where None means that nothing was given."""
        return cls(**{name: value for name, value in given.items() if value is not None})  # type: ignore[arg-type]

    @classmethod
    def _unknown(cls, name: str) -> str:
        return f"{cls.key(name)} is not an option. {nearest(name, cls.model_fields)}"

    def __repr_args__(self) -> list[tuple[str | None, object]]:
        return [(name, value) for name, value in super().__repr_args__() if value is not None]

    def filters(self) -> list[RowFilter]:
        return [RowFilter.of(text) for text in self.keep or ()]

    def names(self, role: str) -> bool:
        """Whether the user gave a column for this role."""
        column = getattr(self, role)
        return column is not None and column.casefold() != NO_COLUMN
