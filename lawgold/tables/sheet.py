"""Headings and cells, as every kind of file gives them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from lawgold._support.errors import InputError, nearest
from lawgold.tables.headings import Roles, unit

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "none", "null", "NULL", "[]")


class Sheet(NamedTuple):
    files: list[str]
    ends: list[int]  # the position at which each file's rows end
    headings: list[str]
    cells: pd.DataFrame  # columns by position; the index is each row's name in messages
    decimal: str = "."

    @classmethod
    def of(cls, file: str, headings: list[str], cells: pd.DataFrame, decimal: str = ".") -> "Sheet":
        """One file's sheet. Columns beyond the last heading get an empty one."""
        width = max(cells.columns, default=-1) + 1
        return cls([file], [len(cells)], headings + [""] * (width - len(headings)), cells, decimal)

    @property
    def name(self) -> str:
        others = f" and {len(self.files) - 1} more" if len(self.files) > 1 else ""
        return self.files[0] + others

    def file_of(self, rows: np.ndarray | int) -> np.ndarray:
        return np.searchsorted(self.ends, rows, "right")

    def where(self, row: int) -> str:
        return f"{self.files[self.file_of(row)]}, row {self.cells.index[row]}"

    def column(self, position: int) -> pd.Series:
        if position in self.cells:
            return self.cells[position]
        return pd.Series(np.nan, self.cells.index)


def join(sheets: Sequence[Sheet], roles: Roles) -> Sheet:
    """Several files' rows, one after another. Columns are aligned by role, or else by heading."""
    if len(sheets) == 1:
        return sheets[0]
    places: dict[object, int] = {}
    headings: list[str] = []
    frames = []
    for sheet in sheets:
        keys: list[object] = []
        for i, heading in enumerate(sheet.headings):
            keys.append(heading.casefold() if heading and heading.casefold() not in keys else i)
        for role in {*roles.usual, *roles.given}:
            found = roles.candidates(role, sheet.headings)
            # Only the likeliest headings of a role are sure to mean the same.
            likeliest = roles._replace(usual={role: roles.usual.get(role, "").split("|")[0]})
            if len(found) == 1 and found == likeliest.candidates(role, sheet.headings):
                keys[found[0]] = (role, unit(sheet.headings[found[0]]))
        for key, heading in zip(keys, sheet.headings, strict=True):
            if key not in places:
                places[key] = len(headings)
                headings.append(heading)
        frames.append(sheet.cells.rename(columns=dict(enumerate(places[key] for key in keys))))
    ends = np.cumsum([len(frame) for frame in frames]).tolist()
    files = [sheet.name for sheet in sheets]
    return Sheet(files, ends, headings, pd.concat(frames), sheets[0].decimal)


def choose(file: str, scores: Mapping[str, int], asked: str | None) -> str:
    """Which of a file's tables to read, from the number of roles that each one fills."""
    if not scores:
        raise InputError(f"{file} holds no table.")
    if asked is not None:
        if asked not in scores:
            raise InputError(f"{file} has no table in a sheet {asked}. {nearest(asked, scores)}")
        return asked
    enough = min(2, max(scores.values()))
    rivals = [name for name, score in scores.items() if score >= enough]
    if len(rivals) > 1:
        raise InputError(
            f"{file} has tables on several sheets: {', '.join(rivals)}. "
            f"Name one, as in `sheet={rivals[0]}`."
        )
    return rivals[0]
