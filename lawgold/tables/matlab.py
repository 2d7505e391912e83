"""MATLAB's .mat files: vectors of one length, a struct of them, a struct array or a matrix."""

import io
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.io import loadmat

from lawgold._support.errors import InputError
from lawgold._support.inputs import InputFile
from lawgold.tables.headings import Roles
from lawgold.tables.sheet import Sheet, choose

Columns = dict[str, object]

WHAT_TO_SAVE = (
    "Save vectors of one length, or a struct of them, with save(..., '-v7'). "
    "For a MATLAB table, save table2struct(T), or use writetable."
)


def read_matlab(file: InputFile, roles: Roles, asked: str | None) -> Sheet:
    try:
        variables = loadmat(io.BytesIO(file.contents), simplify_cells=True)
    except NotImplementedError:
        raise InputError(f"{file} has MATLAB's format 7.3. {WHAT_TO_SAVE}") from None
    except Exception as error:  # SciPy's reader fails in many ways on a damaged file
        raise InputError(f"{file} is not a MATLAB file: {error}") from None
    tables = _tables({k: v for k, v in variables.items() if not k.startswith("__")}, "")
    if not tables:
        raise InputError(f"{file} holds no table that can be read. {WHAT_TO_SAVE}")
    scores = {name: roles.score(list(map(str, frame.columns))) for name, frame in tables.items()}
    frame = tables[choose(str(file), scores, asked)]
    headings = [heading if isinstance(heading, str) else "" for heading in frame.columns]
    cells = frame.set_axis(range(len(headings)), axis=1).set_axis(frame.index + 1)
    return Sheet.of(str(file), headings, cells)


def _tables(variables: Mapping[str, object], struct: str) -> dict[str, pd.DataFrame]:
    """Every table among these variables or a struct's fields, by the name that picks it."""
    tables: dict[str, pd.DataFrame] = {}
    by_length: dict[int, Columns] = defaultdict(dict)
    for field, value in variables.items():
        name = f"{struct}.{field}" if struct else field
        if isinstance(value, dict):
            tables |= _tables(value, name)
        elif isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
            tables[name] = pd.DataFrame(value)
        elif isinstance(value, np.ndarray) and value.dtype.names is None and value.size > 1:
            if value.ndim == 1:
                by_length[value.size][field] = value
            elif value.ndim == 2:
                tables[name] = pd.DataFrame(value)
    for columns in by_length.values():
        # Vectors of one length go by their struct's name, or else by the first of them.
        first = f"{struct}.{next(iter(columns))}".lstrip(".")
        tables[struct if struct and len(by_length) == 1 else first] = pd.DataFrame(columns)
    return tables
