"""Pieces of saved work: groups of variables, in a file that is read right or not at all."""

import io
import json
from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4
from zipfile import ZipFile

import numpy as np

from lawgold._support.files import atomic
from lawgold._support.variables import Variable, Variables


def write_piece(folder: Path, groups: Sequence[Variables], name: str = "") -> None:
    """Write a new file, or replace the one with this `name`."""
    dims = [{key: variable.dims for key, variable in group.items()} for group in groups]
    arrays = {
        f"{number}/{key}": variable.values
        for number, group in enumerate(groups)
        for key, variable in group.items()
    }
    folder.mkdir(exist_ok=True)
    with atomic(folder / f"piece-{name or uuid4().hex}.npz") as partial:
        np.savez(partial, dims=np.array(json.dumps(dims), "S"), **arrays)  # type: ignore[arg-type]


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
                for number, group in enumerate(json.loads(array("dims").item()))
            ]
    except MemoryError:
        raise
    except Exception:  # damage to an archive's own tables shows as almost any kind
        return []


def form(variables: Variables) -> tuple[object, ...]:
    """What groups must have in common to be `concatenated`."""
    return tuple((key, v.dims, v.values.shape[1:], v.values.dtype) for key, v in variables.items())


def concatenated(groups: Sequence[Variables]) -> Variables:
    """The learners of several groups as one, since each array in a file has its cost."""
    if len(groups) == 1:
        return groups[0]
    return {
        key: Variable(variable.dims, np.concatenate([group[key].values for group in groups]))
        for key, variable in groups[0].items()
    }
