"""Dividing what is missing into jobs: large enough to be efficient, small enough to share out."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lawgold.experiment import Experiment
from lawgold.experiment.grid import Grid
from lawgold.experiment.memory import kept_bytes

# Work is counted in weight updates, of which a core does some 4,000,000,000 a second.
JOB_WORK = 4e8
JOBS_PER_WORKER = 32  # at least, so that all finish at about the same time
BATCH_WORK = 1e7  # setting a batch up and testing it
BATCH_SECONDS, CHECKPOINT_SECONDS, MEASURE_SECONDS = 2e-4, 5e-5, 2e-3  # of plain Python
PYTHON_SLOWDOWN = 500
BATCH_WEIGHTS = 250_000  # in float32, these stay in a core's own cache
BATCH_BYTES = 50e6  # of records


class Batch(NamedTuple):
    """Cells that are trained together, for one replicate."""

    cells: list[int]
    experiments: list[Experiment]
    replicate: int

    @property
    def work(self) -> float:
        return len(self.cells) * learner_work(self.experiments[0])

    def part(self, rows: slice) -> "Batch":
        return Batch(self.cells[rows], self.experiments[rows], self.replicate)


Job = list[Batch]


def learner_work(experiment: Experiment) -> float:
    work = experiment.work * experiment.stages[0].trial_cost
    return work if experiment.compiled else work * PYTHON_SLOWDOWN


class Plan:
    """The learners still to train. `missing` is (cell, replicate)."""

    def __init__(self, grid: Grid, missing: np.ndarray) -> None:
        self.cells, self.missing = grid.cells, missing
        counts = missing.sum(1).tolist()
        groups = (
            [cell for cell in batch if counts[cell] and self.cells[cell].compiled == compiled]
            for batch in grid.batches
            for compiled in (True, False)  # a rule in Python would hold the others back
        )
        self.groups = list(filter(None, groups))
        self.work, self.batches, self.checkpoints = 0.0, 0, 0  # at least so many batches
        for group in self.groups:
            cell, replicates = self.cells[group[0]], [counts[number] for number in group]
            self.work += sum(replicates) * learner_work(cell)
            self.batches += max(replicates)
            self.checkpoints += max(replicates) * cell.total_checkpoints

    def python_seconds(self, measured: bool) -> float:
        """About how long the work spends outside its kernels, where threads must take turns."""
        seconds = MEASURE_SECONDS * int(self.missing.sum()) if measured else 0.0
        return seconds + self.batches * BATCH_SECONDS + self.checkpoints * CHECKPOINT_SECONDS

    def jobs(self, workers: int) -> Iterator[Job]:
        whole = self.work + self.batches * BATCH_WORK
        enough = min(JOB_WORK, whole / (JOBS_PER_WORKER * workers))
        job, work = [], 0.0
        for batch in self._batches(workers):
            job.append(batch)
            work += batch.work + BATCH_WORK
            if work >= enough:
                yield job
                job, work = [], 0.0
        if job:
            yield job

    def _batches(self, workers: int) -> Iterator[Batch]:
        for group in self.groups:
            size = self._batch_size(self.cells[group[0]], workers)
            for cells in np.array_split(group, math.ceil(len(group) / size)):
                missing = self.missing[cells]
                for replicate in np.flatnonzero(missing.any(0)).tolist():
                    wanted = cells[missing[:, replicate]].tolist()
                    yield Batch(wanted, [self.cells[cell] for cell in wanted], replicate)

    def _batch_size(self, cell: Experiment, workers: int) -> int:
        if not cell.compiled:
            return 1
        in_cache = BATCH_WEIGHTS / cell.stages[0].trial_cost
        in_memory = BATCH_BYTES / kept_bytes(cell)
        fair_share = math.ceil(self.work / (workers * learner_work(cell)))  # none is left idle
        return max(int(min(in_cache, in_memory, fair_share)), 1)
