"""From whatever the user gave to one sheet of cells."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from lawgold._support.errors import InputError
from lawgold._support.files import expanded
from lawgold._support.inputs import InputFile
from lawgold.tables.headings import Roles
from lawgold.tables.options import TableOptions
from lawgold.tables.sheet import Sheet, join
from lawgold.tables.text import read_text

File: TypeAlias = str | PathLike | InputFile
Source: TypeAlias = File | pd.DataFrame | np.ndarray | Mapping | Sequence

TEXT_OPTIONS = ("multiline", "encoding")


def load(source: Source, roles: Roles, options: TableOptions) -> Sheet:
    """A list of files or of DataFrames is read as one table."""
    if isinstance(source, list | tuple) and source and isinstance(source[0], File | pd.DataFrame):
        sheets = [_load(each, f"table {i}", roles, options) for i, each in enumerate(source, 1)]
        names = [sheet.name for sheet in sheets]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"{twice[0]} is given twice.")
        return join(sheets, roles)
    return _load(source, "the table", roles, options)


def _load(source: Source, name: str, roles: Roles, options: TableOptions) -> Sheet:
    if not isinstance(source, File):
        _refuse_unused(name, options, "sheet", "header", *TEXT_OPTIONS)
        return _from_memory(source, name)
    file = source if isinstance(source, InputFile) else InputFile(expanded(Path(source)))
    suffix = file.path.suffix.lower()
    # The two libraries below are slow to import.
    if suffix in (".xlsx", ".xlsm"):
        from lawgold.tables.workbook import read_workbook

        _refuse_unused(str(file), options, *TEXT_OPTIONS)
        return read_workbook(file, roles, options)
    if suffix == ".mat":
        from lawgold.tables.matlab import read_matlab

        _refuse_unused(str(file), options, "header", *TEXT_OPTIONS)
        return read_matlab(file, roles, options.sheet)
    _refuse_unused(str(file), options, "sheet")
    return read_text(file, roles, options)


def _refuse_unused(name: str, options: TableOptions, *unused: str) -> None:
    for option in unused:
        if getattr(options, option) is not None:
            raise InputError(f"{name} is of a kind that has no {option}. Leave that option out.")


def as_frame(source: object) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(source)
    except (ValueError, TypeError) as error:
        kind, why = type(source).__name__, str(error).rstrip(".!")
        raise InputError(f"cannot make a table of this {kind}: {why}.") from None
    # What `groupby` leaves in the index are columns to the user.
    if named := [level for level in frame.index.names if level and level not in frame.columns]:
        frame = frame.reset_index(named)
    return frame


def _from_memory(source: object, name: str) -> Sheet:
    frame = as_frame(source)
    headings = [str(heading).strip() for heading in frame.columns]
    return Sheet.of(name, headings, frame.set_axis(range(len(headings)), axis=1))
