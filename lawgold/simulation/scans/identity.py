"""What makes two scans the same work, so that one may go on from the other's folder."""

from collections.abc import Iterator, Mapping
from typing import Any

from lawgold.experiment.grid import Grid
from lawgold.results.folder import Work


def scan_work(grid: Grid) -> Work:
    """A scan apart from its replicates and its axes' values, which are free to change."""
    scanned = sorted(grid.keys.values())
    free = tuple(f"{key}." for key in ("name", "replicates", *scanned))
    files = {file.saved_as: file.digest for file in grid.files()}
    fixed = {k: v for k, v in _leaves(grid.base.to_dict()) if not f"{k}.".startswith(free)}
    fixed = {key: files.get(str(value), value) for key, value in fixed.items()}
    return Work.of("scan", {"list of axes": ", ".join(scanned), **fixed})


def _leaves(table: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        value = dict(enumerate(value)) if key == "phases" else value
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
