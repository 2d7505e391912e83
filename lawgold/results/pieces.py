"""Pieces of saved work: groups of variables, in a file that is read right or not at all."""

import io
import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from uuid import uuid4
from zipfile import ZipFile

import numpy as np

from lawgold._support.files import atomic
from lawgold._support.variables import Variable, Variables

DIMS = "dims.json"


def write_piece(folder: Path, groups: Iterable[Variables], name: str = "") -> None:
    """Write a new file, or replace the one with this `name`.

    Groups of the same `form` become one, since each array in a file has its cost.
    """
    alike = defaultdict(list)
    for group in groups:
        alike[form(group)].append(group)
    dims = [{key: v.dims for key, v in same[0].items()} for same in alike.values()]
    path = folder / f"piece-{name or uuid4().hex}.npz"
    with atomic(path) as partial, ZipFile(partial, "w") as file:
        file.writestr(DIMS, json.dumps(dims))
        for number, same in enumerate(alike.values()):
            for key in same[0]:
                _write_rows(file, f"{number}/{key}.npy", [group[key].values for group in same])


def _write_rows(file: ZipFile, name: str, arrays: list[np.ndarray]) -> None:
    """As `np.save` of their concatenation, whose copies would cost four times the writing."""
    shape = sum(map(len, arrays)), *arrays[0].shape[1:]
    header = {"descr": arrays[0].dtype.str, "fortran_order": False, "shape": shape}
    with file.open(name, "w", force_zip64=True) as member:
        np.lib.format.write_array_header_1_0(member, header)
        for array in arrays:
            member.write(np.ascontiguousarray(array).data)


def read_piece(path: Path) -> list[Variables]:
    """The groups in a file; none if it is damaged."""

    def array(name: str) -> np.ndarray:
        # `np.load` may stop short of a member's end, which is where its checksum is tested.
        return np.lib.format.read_array(io.BytesIO(file.read(f"{name}.npy")), allow_pickle=False)

    try:
        with ZipFile(path) as file:
            return [
                {
                    key: Variable(tuple(dims), array(f"{number}/{key}"))
                    for key, dims in group.items()
                }
                for number, group in enumerate(json.loads(file.read(DIMS)))
            ]
    except MemoryError:
        raise
    except Exception:  # damage to an archive's own tables shows as almost any kind
        return []


def form(variables: Variables) -> tuple[object, ...]:
    """What groups must have in common for their learners to be rows of the same arrays."""
    return tuple((key, v.dims, v.values.shape[1:], v.values.dtype) for key, v in variables.items())
