"""Excel workbooks, read as they look: with merged cells filled in, and percentages marked."""

import io
import re
import warnings
from datetime import datetime, time
from itertools import islice
from zipfile import BadZipFile

import pandas as pd
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.worksheet.worksheet import Worksheet

from lawgold._support.errors import InputError
from lawgold._support.inputs import MAX_BYTES, InputFile
from lawgold.tables.headings import HEADER_ROWS, Header, Roles, find_header
from lawgold.tables.options import TableOptions
from lawgold.tables.sheet import Sheet, choose

MERGED = re.compile(rb"mergeCell\s+ref=.([A-Z]+\d+:[A-Z]+\d+)")

# Only the cells that hold something, by row number and position: a stray one may lie very far off.
Cells = dict[int, dict[int, object]]


def read_workbook(file: InputFile, roles: Roles, options: TableOptions) -> Sheet:
    try:
        # openpyxl warns of the styles and extensions that it could not write back.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return _read(file, roles, options)
    except InputError:
        raise
    except (BadZipFile, LookupError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"{file} is not an xlsx workbook: {error}") from None


def _read(file: InputFile, roles: Roles, options: TableOptions) -> Sheet:
    reader = ExcelReader(io.BytesIO(file.contents), read_only=True, data_only=True)
    if sum(part.file_size for part in reader.archive.infolist()) > MAX_BYTES:
        raise InputError(f"{file} unpacks to more than the limit of {MAX_BYTES // 2**30} GB.")
    reader.read()
    tops = {sheet.title: _cells(sheet, HEADER_ROWS + 1) for sheet in reader.wb.worksheets}
    headers = {name: _header(top, roles, options.header) for name, top in tops.items() if top}
    name = choose(str(file), {name: h.score for name, h in headers.items()}, options.sheet)

    cells = _cells(reader.wb[name], None)
    below = [number for number in cells if number > headers[name].start]
    positions = sorted({position for row in tops[name].values() for position in row})
    columns = {i: [cells[number].get(i) for number in below] for i in positions}
    frame = pd.DataFrame(columns, below, dtype=object)

    # In its fast mode, openpyxl does not report merged cells.
    part = next(link.target for sheet, link in reader.parser.find_sheets() if sheet.name == name)
    for merged in MERGED.findall(reader.archive.read(part)):
        column, top, _, bottom = range_boundaries(merged.decode())
        if top > headers[name].start and column - 1 in cells.get(top, ()) and column - 1 in frame:
            frame.loc[top:bottom, column - 1] = cells[top][column - 1]
    return Sheet.of(str(file), headers[name].headings, frame)


def _cells(sheet: Worksheet, last_row: int | None) -> Cells:
    sheet.reset_dimensions()  # or every row is as wide as the widest
    found = {}
    for number, row in enumerate(islice(sheet.iter_rows(), last_row), 1):
        if row and (filled := {c.column - 1: _shown(c) for c in row if c.value not in (None, "")}):
            found[number] = filled
    return found


def _shown(cell: ReadOnlyCell) -> object:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date()
    # A % within quotation marks or after a backslash is only a letter, and scales nothing.
    if cell.data_type == "n" and "%" in cell.number_format:
        scaled = "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format)
        return f"{value * 100 if scaled else value:.15g}%"
    return value


def _header(top: Cells, roles: Roles, given: int | None) -> Header:
    rows = [top.get(number, {}) for number in range(1, max(top) + 1)]
    texts = [[str(row.get(i, "")).strip() for i in range(max(row, default=0) + 1)] for row in rows]
    return find_header(texts, roles, given)
