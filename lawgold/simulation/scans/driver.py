"""`scan`: an experiment and its axes go in, and one Dataset comes out."""

import sys
import warnings
from collections.abc import Iterable
from contextlib import ExitStack, closing
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lawgold._support.checks import checked_workers
from lawgold._support.errors import InputError
from lawgold._support.machine import allowed_cores, memory_limit
from lawgold._support.progress import ProgressBar, tell
from lawgold._support.status import Status
from lawgold._support.variables import Variable, Variables
from lawgold.experiment.axes import Axes
from lawgold.experiment.experiment import Described, as_values
from lawgold.experiment.grid import Grid
from lawgold.experiment.memory import working_bytes
from lawgold.results.layout import Layout
from lawgold.results.result_folder import ResultFolder
from lawgold.simulation.code import ExpectedCode, code_versions
from lawgold.simulation.scans.checks import check_scan, scan_work
from lawgold.simulation.scans.measures import Measures, check_measures, measures_digest
from lawgold.simulation.scans.plan import Plan
from lawgold.simulation.scans.pools import Pool, ProcessPool, ThreadPool, can_be_sent
from lawgold.simulation.scans.report import failures
from lawgold.simulation.scans.store import Store
from lawgold.simulation.scans.work import Piece, Trainer
from lawgold.simulation.training import load_inputs

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client

WORTH_PROCESSES = 2  # seconds of plain Python; processes take about one to start


def scan(
    experiment: Described,
    axes: Axes,
    *,
    workers: int | None = None,
    client: "Client | str | None" = None,
    out: str | Path | None = None,
    measures: Measures | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> "xr.Dataset":
    """Train every combination of the values in `axes`, with 50 replicates unless told otherwise.

    A dimension is named by its key's last part, or by the whole key where two would clash
    (`learner_kind`, `schedule_kind`). Tied keys share the dimension of the first, and the others
    are coordinates along it. A variable with an axis's name gains its own dimension as a prefix, so
    beside the axis `level` each trial's is `trial_level`. Where cells differ in length, as when
    `trials` is an axis, NaN pads the shorter ones, and coordinates such as `checkpoint_trial` gain
    that axis.

    A measure sees the trials, the weights and the trained learner, whatever the scan keeps, and
    returns a number or an array. It may be called on any thread or in another process, so it should
    only return its value. Adding or editing one trains the learners again.

    Args:
        experiment: What the cells share: an `Experiment`, or a mapping of its keys.
        axes: The values of each key. A tuple of keys ties them into one axis of tuples.
        workers: Cores to use. By default all that are allowed.
        client: A Dask client, or a scheduler's address.
        out: A folder in which work is saved as it finishes. The same call resumes it.
        measures: Names, each with a function of one learner's run whose value is kept.
        overwrite: Whether to replace files in `out` that came from other work, or were edited.
        progress: Whether long work shows its progress.

    Returns:
        The variables of a run, with a dimension for each axis in front of `replicate`.

    >>> small = {"trials": 50, "replicates": 3}
    >>> scan(small, {"schedule.target_accuracy": [0.7, 0.8]}).precision.dims
    ('target_accuracy', 'replicate')
    """
    grid = Grid(as_values(experiment), axes)
    check_scan(grid)
    folder = None if out is None else ResultFolder(out, scan_work(grid), grid, overwrite)
    result = scan_grid(grid, workers, client, folder, measures, progress)
    if lines := failures(result):
        warnings.warn("\n".join(lines), RuntimeWarning, stacklevel=2)
    return result


def scan_grid(
    grid: Grid,
    workers: int | None = None,
    client: "Client | str | None" = None,
    folder: ResultFolder | None = None,
    measures: Measures | None = None,
    progress: bool = True,
    needed_next: tuple[str, ...] = (),
) -> "xr.Dataset":
    """`scan`, for a grid that has passed `check_scan`.

    The modules `needed_next` are imported while the workers train.
    """
    needed_next = ("lawgold.simulation.running", *needed_next)
    workers = checked_workers(workers)
    if measures is not None:
        check_measures(measures, grid)
    with ExitStack() as stack:
        cluster = None
        if client is not None:
            from lawgold.simulation.scans.cluster import connected

            cluster = stack.enter_context(connected(client))
        trainer = Trainer(load_inputs(grid.cells), measures or {})
        outcome, store = _Outcome(grid), None
        if folder is not None:
            stack.enter_context(folder)
            digest = measures_digest(trainer.measures)
            keys = [identity + digest for identity in grid.identities]
            store = Store(folder, keys, code_versions(grid.cells))
            outcome.add(store.saved(outcome.missing.shape[1]))
            if progress and (found := np.count_nonzero(~outcome.missing)):
                total = outcome.missing.size
                note = f"{found:,} of {total:,} learners are already in {folder.path}."
                tell(note)
        plan = Plan(grid, outcome.missing.copy())
        with (
            ProgressBar("scanning", plan.work, progress) as bar,
            closing(_pool(plan, trainer, bar, workers, cluster)) as pool,
            ExitStack() as saving,
        ):
            if store:
                saving.callback(store.flush)  # after Ctrl-C too
            for pieces in pool.results(plan.jobs(pool.workers)):
                if store:
                    store.add(pieces)
                outcome.add(pieces)
                if pieces and needed_next:  # by now the workers have imported what they need
                    _import_beside_threads(needed_next)
                    needed_next = ()
        result = outcome.dataset()
        if folder is not None:
            folder.write_result(result)
        return result


def _pool(
    plan: Plan, trainer: Trainer, bar: ProgressBar, workers: int | None, client: "Client | None"
) -> Pool:
    examples = [plan.cells[group[0]] for group in plan.groups]
    plain = [example for example in examples if not example.compiled]
    if client is not None and examples:
        from lawgold.simulation.scans.cluster import ClusterPool

        if not can_be_sent(plain, trainer.measures):
            raise InputError(
                "your learner, rule, schedule or measure cannot be pickled for a cluster."
            )
        return ClusterPool(trainer, bar, client, plan.cells)
    if workers is None:
        fitting = memory_limit() / 2 / max(map(working_bytes, examples), default=1)
        workers = int(min(allowed_cores(), fitting))
    workers = min(workers, int(plan.missing.sum()))
    if workers <= 1 or (plain and not can_be_sent(plain, trainer.measures)):
        return Pool(trainer, bar)
    waiting = plan.python_seconds(bool(trainer.measures)) > WORTH_PROCESSES
    if plain or (waiting and can_be_sent(examples, trainer.measures)):
        return ProcessPool(trainer, bar, workers, ExpectedCode(plan.cells, trainer.measures))
    return ThreadPool(trainer, bar, workers)


def _import_beside_threads(modules: Iterable[str]) -> None:
    """Imports hold the GIL, which training needs for moments; so hand it over promptly.

    That takes about 8 % off a scan of a second or two.
    """
    usual = sys.getswitchinterval()
    sys.setswitchinterval(2e-5)
    try:
        for module in modules:
            import_module(module)
    finally:
        sys.setswitchinterval(usual)


def _of_failure(conditions: tuple[str, ...]) -> Variables:
    """What stands for a learner that failed."""
    dims, shape = (("condition",), (1, len(conditions))) if conditions else ((), (1,))
    return {
        "precision": Variable(dims, np.full(shape, np.nan)),
        "threshold": Variable(dims, np.full(shape, np.nan)),
        "status": Variable(dims, np.full(shape, Status.FAILED, np.int8)),
        "training_error_rate": Variable((), np.full(1, np.nan)),
    }


class _Outcome:
    """The result as it fills."""

    def __init__(self, grid: Grid) -> None:
        self.layout = Layout(grid, grid.base.replicates or 1)
        self.missing = np.ones(self.layout.front, bool)
        self.failed: list[Piece] = []

    def add(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            variables = piece.variables
            if piece.failure:
                self.failed.append(piece)
                variables = _of_failure(self.layout.grid.cells[piece.cells[0]].condition_names)
            self.layout.put(piece.cells, variables, piece.replicates)
            self.missing[piece.cells, piece.replicates] = False

    def dataset(self) -> "xr.Dataset":
        from lawgold.results.labels import labels_of

        result = self.layout.dataset("scan", labels_of)
        if self.failed:
            reasons = np.full(self.missing.shape, "", object)
            for piece in self.failed:
                reasons[piece.cells, piece.replicates] = piece.failure
            about = {"long_name": "why the simulation failed"}
            result["failure"] = result.origin.dims, reasons.reshape(result.origin.shape), about
        return result
