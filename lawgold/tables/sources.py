"""From a file or a DataFrame to headings and cells, whatever stands above the header."""

import csv
import io
import re
import warnings
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import pandas as pd

from lawgold._support.errors import InputError, nearest
from lawgold._support.inputs import InputFile
from lawgold.tables.headings import Roles

HEADER_ROWS = 100  # the header must be among the first rows
MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "None", "none", "null", "NULL")


class Sheet(NamedTuple):
    name: str
    headings: list[str]
    cells: pd.DataFrame  # columns by position; the index is each row's name in messages
    decimal: str = "."


def load(source: Any, roles: Roles, labels: Collection[str], sheet: str | None) -> Sheet:
    if isinstance(source, str | Path):
        source = InputFile(Path(source).expanduser())
    if not isinstance(source, InputFile):
        return _from_memory(source)
    if source.path.suffix.lower() in (".xlsx", ".xlsm"):
        return _from_workbook(source, roles, sheet)
    if sheet is not None:
        raise InputError(f"{source} is not an xlsx workbook, so it has no sheet {sheet}.")
    return _from_text(source, roles, labels)


def _from_memory(source: Any) -> Sheet:
    try:
        frame = pd.DataFrame(source)
    except (ValueError, TypeError) as error:
        raise InputError(f"cannot make a table of this {type(source).__name__}: {error}") from None
    # What `groupby` leaves in the index are columns to the user.
    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(named)
    headings = [str(heading).strip() for heading in frame.columns]
    return Sheet("the table", headings, frame.set_axis(range(len(headings)), axis=1))


def _header(rows: list[list[str]], roles: Roles) -> tuple[tuple[int, int], int]:
    """The merit and position of the likeliest header: the most roles, then the most cells."""
    merits = [(roles.score(row), sum(map(bool, row))) for row in rows] or [(0, 0)]
    return max(merits), merits.index(max(merits))


def _from_text(path: InputFile, roles: Roles, labels: Collection[str]) -> Sheet:
    # A stray byte in a column of notes does no harm, and escaping keeps different labels apart.
    with io.TextIOWrapper(io.BytesIO(path.contents), "utf-8-sig", "backslashreplace") as file:
        lines = list(islice(iter(file.readline, ""), HEADER_ROWS))
        if any("\0" in line for line in lines):
            raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8 or as xlsx.")
        if not any(line.strip() for line in lines):
            raise InputError(f"{path} is empty.")
        try:
            splits = {mark: [_split(line, mark) for line in lines] for mark in ",\t;| "}
        except csv.Error as error:
            raise InputError(f"{path} is not a table: {error}.") from None
        headers = {mark: _header(rows, roles) for mark, rows in splits.items()}
        # Spaces separate cells only if nothing else does: titles and headings hold them too.
        marks = [mark for mark in ",\t;|" if headers[mark][0][1] > 1]
        if not marks:
            below = splits[" "][headers[" "][1] + 1 :]
            marks = [",", " "] if any(sum(map(bool, row)) > 1 for row in below) else [","]
        separator = max(marks, key=lambda mark: headers[mark][0])
        top = headers[separator][1]
        headings = splits[separator][top]
        commas = separator != "," and re.search(r"\d,\d", "".join(lines[top + 1 :]))
        decimal = "," if commas else "."
        text = {i for role in labels for i in roles.candidates(role, headings)}
        # Spare columns take separators at the end of a row, and must turn out empty.
        width = 1 + max(map(len, splits[separator][top:]))

        file.seek(0)
        for _ in range(top + 1):
            file.readline()
        try:
            # A column may turn from numbers to text far down; `Table` reads such a mixture.
            with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
                cells = pd.read_csv(
                    file,
                    sep=separator,
                    decimal=decimal,
                    names=range(width),
                    dtype=dict.fromkeys(text, "category"),
                    na_values={i: [] if i in text else MISSING for i in range(width)},
                    keep_default_na=False,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                )
        except pd.errors.ParserError as error:
            if line := re.search(r"fields in line (\d+)", str(error)):
                raise _too_many_cells(path, top + 1 + int(line[1])) from None
            if line := re.search(r"string starting at row (\d+)", str(error)):
                row = top + 2 + int(line[1])
                raise InputError(f"{path}, row {row}: a quotation mark is never closed.") from None
            raise InputError(f"{path} is not a table: {error}") from None
    if len(cells) and not isinstance(cells.index, pd.RangeIndex):  # pandas' use for extra cells
        raise _too_many_cells(path, top + 2)
    cells.index = pd.RangeIndex(top + 2, top + 2 + len(cells))
    if (row := cells.iloc[:, len(headings) :].first_valid_index()) is not None:
        raise _too_many_cells(path, row)
    return Sheet(str(path), headings, cells.iloc[:, : len(headings)], decimal)


def _split(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _too_many_cells(path: InputFile, row: int) -> InputError:
    return InputError(
        f"{path}, row {row}: there are more cells than headings. Is a heading missing, or does a "
        "cell hold the separator, such as a decimal comma, without quotation marks?"
    )


def _from_workbook(path: InputFile, roles: Roles, sheet: str | None) -> Sheet:
    file = io.BytesIO(path.contents)
    try:
        book = pd.read_excel(
            file, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} is not an xlsx workbook: {error}") from None
    if sheet is not None and sheet not in book:
        raise InputError(f"{path} has no sheet {sheet}. {nearest(sheet, book)}")
    heads = {
        name: [[str(cell).strip() for cell in row] for row in cells.head(HEADER_ROWS).to_numpy()]
        for name, cells in book.items()
        if sheet in (None, name) and len(cells)
    }
    if not heads:
        raise InputError(f"{path} is empty.")
    headers = {name: _header(rows, roles) for name, rows in heads.items()}
    scores = {name: merit[0] for name, (merit, _) in headers.items()}
    name = max(scores, key=scores.__getitem__)
    rivals = [other for other, score in scores.items() if score >= max(1, min(2, scores[name]))]
    if len(rivals) > 1:
        raise InputError(
            f"{path} has tables on several sheets: {', '.join(rivals)}. "
            "Name one as the sheet, or save it as a file of its own."
        )
    top = headers[name][1]
    cells = book[name].iloc[top + 1 :]
    return Sheet(str(path), heads[name][top], cells.set_axis(cells.index + 1))
