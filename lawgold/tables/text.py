"""Delimited text, whatever its separator and whatever stands above its header."""

import csv
import io
import re
import warnings
from collections.abc import Collection
from itertools import islice, pairwise
from typing import TextIO

import pandas as pd

from lawgold._support.errors import InputError
from lawgold._support.inputs import InputFile
from lawgold.tables.headings import HEADER_ROWS, Header, Roles, find_header
from lawgold.tables.options import TableOptions
from lawgold.tables.sheet import MISSING, Sheet

SEPARATORS = "\t;|,"  # a comma comes last, as it may also be a decimal mark
SPARE_COLUMNS = 10
STRAY_QUOTES = "If quotation marks are only text here, set `multiline=false`."

Rows = list[list[str]]


def read_text(file: InputFile, roles: Roles, options: TableOptions) -> Sheet:
    text = _open(file, options)
    lines = list(islice(iter(text.readline, ""), HEADER_ROWS + 1))
    if any("\0" in line for line in lines):
        raise InputError(
            f"{file} is not UTF-8 text. If it is Excel's Unicode text, set `encoding=utf-16`. "
            "Otherwise save it as CSV or as xlsx."
        )
    if not any(line.strip() for line in lines):
        raise InputError(f"{file} is empty.")
    separator, rows, header = _layout(lines, roles, options.header)
    below, lines_below = rows[header.start :], lines[header.start :]
    headings = _aligned(header.headings, below, lines_below)
    widest = max(map(len, below), default=0)
    if separator == " " and 0 < widest < len(headings):
        raise InputError(
            f"{file} has more headings than columns, so a heading may hold a space. Set "
            "`header=0`, and give the columns by position."
        )
    commas = separator != "," and re.search(r"\d,\d", "".join(lines_below))
    decimal = options.decimal or ("," if commas else ".")

    first_row = header.start + 1
    named = headings or [""] * widest
    labels = {i for role in roles.labels for i in roles.candidates(role, named)}
    try:
        cells = _parse(text, header.start, separator, decimal, max(widest, len(named), 1), labels)
    except pd.errors.ParserError as error:
        if line := re.search(r"string starting at row (\d+)", str(error)):
            where = f"{file}, row {first_row + int(line[1])}"
            raise InputError(f"{where}: a quotation mark is never closed. {STRAY_QUOTES}") from None
        if line := re.search(r"fields in line (\d+)", str(error)):
            where = f"{file}, row {header.start + int(line[1])}"
            raise InputError(f"{where}: there are far more cells than in the first rows.") from None
        raise InputError(f"{file} is not a table: {error}") from None
    cells.index = pd.RangeIndex(first_row, first_row + len(cells))
    if options.header is None:
        if (row := cells.iloc[:, len(named) :].first_valid_index()) is not None:
            raise InputError(
                f"{file}, row {row}: there are more cells than headings. Does a cell hold the "
                "separator, such as a decimal comma, without quotation marks? If the last columns "
                f"only lack headings, set `header={header.start if headings else 0}`."
            )
        cells = cells.iloc[:, : len(named)]
    if options.multiline is None and _may_span_lines(file, first_row + len(cells)):
        _check_quotes(file, cells, separator, header.width)
    return Sheet.of(str(file), headings, cells, decimal)


def _open(file: InputFile, options: TableOptions) -> TextIO:
    # A stray byte in a column of notes does no harm, and escaping keeps different labels apart.
    encoding = options.encoding or "utf-8-sig"
    text = io.TextIOWrapper(io.BytesIO(file.contents), encoding, "backslashreplace")
    try:
        text.read(1)
    except UnicodeError as error:
        raise InputError(f"{file} is not {encoding} text: {error}.") from None
    text.seek(0)
    if options.multiline is False:
        lines = (line.replace('"', "") if line.count('"') % 2 else line for line in text)
        return io.StringIO("".join(lines))
    return text


def _layout(lines: list[str], roles: Roles, given: int | None) -> tuple[str, Rows, Header]:
    """The separator that gives the best header, the rows that it gives, and that header."""

    def split_by(separator: str) -> tuple[str, Rows, Header]:
        rows = [_split(line, separator) for line in lines]
        return separator, rows, find_header(rows, roles, given)

    used = [mark for mark in SEPARATORS if mark == "," or any(mark in line for line in lines)]
    best = max(map(split_by, used), key=lambda layout: (layout[2].score, layout[2].width))
    if best[2].width > 1:
        return best
    # Spaces separate cells only if nothing else does: titles and headings hold them too.
    _, rows, header = spaced = split_by(" ")
    return spaced if any(len(row) > 1 for row in rows[header.start :]) else best


def _split(line: str, separator: str) -> list[str]:
    if separator not in line:
        return [line.strip().strip('"')]
    line = line.strip() if separator == " " else line
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell of more than 128 kB
        cells = line.split(separator)
    return [cell.strip() for cell in cells]


def _aligned(headings: list[str], rows: Rows, lines: list[str]) -> list[str]:
    """The headings over their own columns: NumPy puts a # before them, and R omits the first."""
    filled = [(row, line) for row, line in zip(rows, lines, strict=True) if any(row)]
    widths = {len(row) for row, _ in filled}
    if headings[:1] == ["#"] and len(headings) - 1 in widths and len(headings) not in widths:
        return headings[1:]
    if headings and widths == {len(headings) + 1} and any(row[-1] for row, _ in filled):
        names = [row[0] for row, _ in filled]
        quoted = all(line.startswith('"') for _, line in filled) and len({*names}) == len(names)
        numbers = [int(name) for name in names if re.fullmatch(r"[1-9][0-9]{0,9}", name)]
        counting = len(numbers) == len(names) and all(a < b for a, b in pairwise(numbers))
        quoted_levels = any(re.fullmatch(r"-?\d*[.,]\d+", name) for name in names)
        if counting or (quoted and not quoted_levels):
            return ["", *headings]
    return headings


def _parse(
    text: TextIO, start: int, separator: str, decimal: str, width: int, labels: Collection[int]
) -> pd.DataFrame:
    """The cells below line `start`. If a row far down is wider, it starts again with more room."""

    def parse(width: int) -> pd.DataFrame:
        by_column = {i: [""] if i in labels else MISSING for i in range(width)}
        text.seek(0)
        for _ in range(start):
            text.readline()
        # A column may turn from numbers to text far down; `Column` reads such a mixture.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                text,
                sep=r"\s+" if separator == " " else separator,
                decimal="." if decimal == separator else decimal,
                names=range(width),
                dtype=dict.fromkeys(labels, object),
                na_values=by_column if labels else MISSING,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )

    try:
        return parse(width)
    except pd.errors.ParserError:
        return parse(width + SPARE_COLUMNS)


def _may_span_lines(file: InputFile, next_row: int) -> bool:
    """Whether there are quotation marks, and more lines than rows."""
    contents = file.contents
    if b'"' not in contents:
        return False
    breaks = contents.count(b"\n") or contents.count(b"\r")
    return breaks + (not contents.endswith((b"\n", b"\r"))) >= next_row


def _check_quotes(file: InputFile, cells: pd.DataFrame, separator: str, width: int) -> None:
    """Refuse a quoted cell whose lines have the separators of whole rows."""
    for _, column in cells.items():
        if column.dtype.kind != "O":
            continue
        for cell in column.unique():
            breaks = len(re.findall(r"\n+", cell)) if isinstance(cell, str) else 0
            if breaks and cell.count(separator) >= breaks * (width - 1):
                raise InputError(
                    f"{file}, row {column.index[column == cell][0]}: a quoted cell runs over "
                    f"{breaks + 1} lines that look like rows. {STRAY_QUOTES} "
                    "If it is one cell, set `multiline=true`."
                )
