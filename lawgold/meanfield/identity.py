"""What makes two predictions the same, so that repeating a command is harmless."""

from lawgold.experiment import fingerprint
from lawgold.experiment.grid import Grid
from lawgold.experiment.reading import contents_digest


def grid_fingerprint(grid: Grid) -> str:
    paths = sorted({path for cell in grid.cells for path in cell.paths()})
    return fingerprint(grid.base, " ".join([grid.toml, *map(contents_digest, paths)]))
