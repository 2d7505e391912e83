"""A scan's folder: whose it is, and the finished learners in it.

`pieces/` gains a file now and then and loses none. Each appears whole or not at all, and names
its learners by what they are, not by their place in the grid, so any grid can use them.
"""

import json
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np

from lawgold._numerics.compiled import SOURCE_HASH
from lawgold._support.errors import InputError
from lawgold._support.files import atomic, check_writable, write_text
from lawgold._support.variables import Variable
from lawgold._support.versions import versions
from lawgold.results.folder import FIGURES, REPLACE, check_folder
from lawgold.simulation.scans.identity import difference
from lawgold.simulation.scans.work import Piece, joined

MOST_UNSAVED_BYTES = 50e6


def computing_versions() -> dict[str, str]:
    """The versions that can change a number."""
    return {k: v for k, v in versions().items() if k != "xarray"} | {"kernels": SOURCE_HASH}


@contextmanager
def claimed(folder: Path, identity: dict[str, Any], overwrite: bool) -> Iterator[None]:
    """Hold a folder for this scan, unless another process or another experiment has it."""
    from filelock import FileLock, Timeout

    check_writable(folder)
    manifest, identity = folder / "scan.json", identity | {"versions": computing_versions()}
    if not manifest.exists():
        check_folder(folder, "", "scan", overwrite)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(timeout=0)  # a killed process lets go of it
    except Timeout:
        raise InputError(f"another scan is running in {folder}.") from None
    with lock:
        saved, differs = _compared(manifest, identity)
        if differs and not overwrite:
            raise InputError(f"{folder} holds a different scan: {differs}. {REPLACE}")
        stale = [*folder.glob(".*.partial.*"), *folder.glob("pieces/.*.partial.npz")]
        if differs or not saved:
            stale += folder.glob("pieces/piece-*.npz")
            stale += [folder / name for name in ("result.nc", "summary.csv", *FIGURES)]
        else:
            identity["files"] = saved["files"] | identity["files"]
        for path in stale:
            path.unlink(missing_ok=True)
        if identity != saved:
            write_text(manifest, json.dumps(identity, indent=1))
        (folder / "pieces").mkdir(exist_ok=True)
        yield


def _compared(manifest: Path, identity: dict[str, Any]) -> tuple[dict[str, Any], str]:
    if not manifest.exists():
        return {}, "its scan.json is missing" if any(manifest.parent.glob("pieces/*.npz")) else ""
    try:
        saved = json.loads(manifest.read_text(encoding="utf-8"))
        return saved, difference(saved, identity)
    except (ValueError, KeyError, TypeError):
        return {}, "its scan.json cannot be read"


class Store:
    """The pieces in a claimed folder. `keys` has a name for each cell of the grid."""

    def __init__(self, folder: Path, keys: Sequence[str]) -> None:
        self.folder, self.keys = folder / "pieces", np.array(keys, "S")
        self.unsaved: list[Piece] = []
        self.size = 0
        self.began = self.due = time.monotonic()

    def saved(self, replicates: int) -> Iterator[Piece]:
        """Those of the grid's learners that are here. A damaged file is simply not."""
        cells = defaultdict(list)
        for cell, key in enumerate(self.keys.tolist()):
            cells[key].append(cell)
        for path in self.folder.glob("piece-*.npz"):
            try:
                pieces = _read(path)
            except (BadZipFile, EOFError, KeyError, ValueError):
                continue
            for keys, numbers, variables, _ in pieces:
                names = keys.tolist()
                wanted = np.flatnonzero(numbers < replicates).tolist()
                if found := [(row, cell) for row in wanted for cell in cells.get(names[row], ())]:
                    rows, places = np.array(found).T
                    chosen = {n: Variable(v.dims, v.values[rows]) for n, v in variables.items()}
                    yield Piece(places, numbers[rows], chosen)

    def add(self, pieces: Sequence[Piece]) -> None:
        """Keep finished learners. Failures are left out, so that the next run tries them again."""
        self.unsaved += [piece for piece in pieces if not piece.failure]
        self.size += sum(v.values.nbytes for piece in pieces for v in piece.variables.values())
        if time.monotonic() >= self.due or self.size > MOST_UNSAVED_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self.unsaved:
            return
        arrays: dict[str, Any] = {}
        index = []
        for number, piece in enumerate(joined(self.unsaved)):
            index.append({name: dims for name, (dims, _) in piece.variables.items()})
            arrays |= {f"{number}": self.keys[piece.cells], f"{number}/": piece.replicates}
            arrays |= {f"{number}/{name}": v.values for name, v in piece.variables.items()}
        with atomic(self.folder / f"piece-{uuid4().hex}.npz") as partial:
            np.savez(partial, index=np.array(json.dumps(index), "S"), **arrays)
        self.unsaved, self.size, now = [], 0, time.monotonic()
        # A kill costs at most 2 % of the time so far, and a long scan makes few files.
        self.due = now + min(0.2 + (now - self.began) / 50, 10)


def _read(path: Path) -> list[Piece]:
    with path.open("rb") as handle, np.load(handle, allow_pickle=False) as file:
        return [
            Piece(
                file[f"{number}"],
                file[f"{number}/"],
                {name: Variable(tuple(d), file[f"{number}/{name}"]) for name, d in dims.items()},
            )
            for number, dims in enumerate(json.loads(file["index"].item()))
        ]
