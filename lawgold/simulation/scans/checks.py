"""Refusing a scan, and naming its work, before any heavy library is loaded."""

import re

from lawgold._support.errors import InputError
from lawgold.experiment.grid import Grid
from lawgold.experiment.identity import settings
from lawgold.experiment.memory import check_memory, kept_bytes, working_bytes
from lawgold.parameters.function import check_at_hand
from lawgold.results.folder import Work

MAX_LEARNERS = 10_000_000


def check_scan(grid: Grid) -> None:
    if not grid.axes:
        raise InputError(
            "there is nothing to scan. Add --over KEY=VALUES, as in "
            "--over schedule.target_accuracy=0.6:0.05:0.95, or a [scan] table."
        )
    learners = len(grid.cells) * (grid.base.replicates or 1)
    if learners > MAX_LEARNERS:
        raise InputError(
            f"{len(grid.cells):,} cells of {grid.base.replicates:,} replicates are {learners:,} "
            f"learners, but the limit is {MAX_LEARNERS:,}."
        )
    for cell in grid.cells:
        cell.learner.check_length(cell.total_trials)
    for stage in (stage for cell in grid.cells for stage in cell.stages):
        check_at_hand(stage.learner)
    # Every cell takes as much room in the result as the largest.
    check_memory(learners * max(map(kept_bytes, grid.cells)), max(map(working_bytes, grid.cells)))


def scan_work(grid: Grid) -> Work:
    """A scan apart from its replicates and its axes' values, which are free to change."""
    scanned = sorted(grid.keys.values())
    free = re.compile(rf"(phases\.\d+\.)?({'|'.join(map(re.escape, scanned))})(\.|$)")
    fixed = {key: value for key, value in settings(grid.base).items() if not free.match(key)}
    return Work.of("scan", {"list of axes": ", ".join(scanned), **fixed})
