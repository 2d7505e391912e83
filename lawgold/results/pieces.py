"""Pieces of saved work. Each file's name ends in its digest, so that any damage shows."""

import hashlib
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from lawgold._support.files import atomic
from lawgold._support.variables import Variable, Variables


def write_piece(folder: Path, groups: Sequence[Variables], label: str = "") -> Path:
    """Write groups of variables to a new file, whose name starts with `piece-` and `label`."""
    dims = [{name: variable.dims for name, variable in group.items()} for group in groups]
    arrays = {
        f"{number}/{name}": variable.values
        for number, group in enumerate(groups)
        for name, variable in group.items()
    }
    buffer = io.BytesIO()
    np.savez(buffer, dims=np.array(json.dumps(dims), "S"), **arrays)  # type: ignore[arg-type]
    path = folder / f"piece-{label}{_digest(buffer.getvalue())}.npz"
    folder.mkdir(exist_ok=True)
    with atomic(path) as partial:
        partial.write_bytes(buffer.getvalue())
    return path


def read_piece(path: Path) -> list[Variables]:
    """The groups in a file; none if it is damaged."""
    contents = path.read_bytes()
    if not path.stem.endswith(_digest(contents)):
        return []
    with np.load(io.BytesIO(contents), allow_pickle=False) as file:
        groups: list[Mapping[str, list[str]]] = json.loads(file["dims"].item())
        return [
            {name: Variable(tuple(dims), file[f"{number}/{name}"]) for name, dims in group.items()}
            for number, group in enumerate(groups)
        ]


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:32]
