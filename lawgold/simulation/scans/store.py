"""The finished learners in a scan's folder.

`pieces/` gains a file now and then and loses none. Each appears whole or not at all, and names
its learners by what they are, not by their place in the grid, so any grid can use them.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from lawgold._support.variables import Variable
from lawgold.results.pieces import read_piece, write_piece
from lawgold.results.result_folder import ResultFolder
from lawgold.simulation.scans.work import Piece

MOST_UNSAVED_BYTES = 50e6
# A kill costs a small share of the time so far, and yet a long scan makes few files.
UNSAVED_SHARE = 0.02
SHORTEST_WAIT, LONGEST_WAIT = 0.2, 10.0  # seconds between files
KEY, REPLICATE = "(key)", "(replicate)"  # no variable can have these names


class Store:
    """The pieces in a locked folder. `keys` has a name for each cell of the grid."""

    def __init__(self, folder: ResultFolder, keys: Sequence[str], code: Mapping[str, str]) -> None:
        self.folder, self.path = folder, folder.claim_pieces(code)
        self.keys = np.array(keys, "S")
        self.unsaved: list[Piece] = []
        self.size = 0
        self.began = self.due = time.monotonic()

    def saved(self, replicates: int) -> Iterator[Piece]:
        """Those of the grid's learners that are here. A damaged file is simply not."""
        cells_by_key = defaultdict(list)
        for cell, key in enumerate(self.keys.tolist()):
            cells_by_key[key].append(cell)
        for path in self.path.glob("piece-*.npz"):
            for variables in read_piece(path):
                keys, numbers = variables.pop(KEY).values.tolist(), variables.pop(REPLICATE).values
                found = [
                    (row, cell)
                    for row in np.flatnonzero(numbers < replicates).tolist()
                    for cell in cells_by_key.get(keys[row], ())
                ]
                if found:
                    rows, cells = np.array(found).T
                    chosen = {n: Variable(v.dims, v.values[rows]) for n, v in variables.items()}
                    yield Piece(cells, numbers[rows], chosen)

    def add(self, pieces: Sequence[Piece]) -> None:
        """Keep finished learners. Failures are left out, so that the next run tries them again."""
        self.unsaved += [piece for piece in pieces if not piece.failure]
        self.size += sum(v.values.nbytes for piece in pieces for v in piece.variables.values())
        if time.monotonic() >= self.due or self.size > MOST_UNSAVED_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self.unsaved:
            return
        groups = [
            {
                KEY: Variable((), self.keys[piece.cells]),
                REPLICATE: Variable((), piece.replicates),
                **piece.variables,
            }
            for piece in self.unsaved
        ]
        self.folder.lock.confirm()
        write_piece(self.path, groups)
        self.unsaved, self.size, now = [], 0, time.monotonic()
        self.due = now + min(SHORTEST_WAIT + UNSAVED_SHARE * (now - self.began), LONGEST_WAIT)
