"""Where jobs run on this machine, and the loop that keeps any pool of workers busy.

Kernels release the GIL, so threads serve them, and need no start-up. Processes take over where
Python itself is the limit: for a user's classes, and for very many small batches.
"""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Future,
    ThreadPoolExecutor,
    wait,
)

import psutil
from loky import ProcessPoolExecutor
from loky.backend.reduction import dumps

from lawgold._support.errors import InputError
from lawgold._support.progress import ProgressBar
from lawgold.simulation.code import ExpectedCode
from lawgold.simulation.scans.plan import JOBS_PER_WORKER, Job
from lawgold.simulation.scans.work import Piece, Trainer

POLL_SECONDS = 0.2
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Pool:
    """One worker, which is the calling thread."""

    workers = 1
    backlog = 1  # jobs handed out at a time
    deaths: tuple[type[BaseException], ...] = (BrokenExecutor,)  # how a worker's death is told

    def __init__(self, trainer: Trainer, bar: ProgressBar) -> None:
        self.trainer, self.bar = trainer, bar

    def submit(self, job: Job) -> Future:
        future: Future = Future()
        future.set_result(self.trainer(job, self.bar))
        return future

    def counted(self, future: Future, job: Job) -> Future:
        """Count a job's progress when it ends, since another process cannot report any sooner."""

        def count(_: Future) -> None:
            if not (future.cancelled() or future.exception()):
                self.bar(sum(batch.work for batch in job))

        future.add_done_callback(count)
        return future

    def close(self) -> None:
        pass

    def results(self, jobs: Iterator[Job]) -> Iterator[list[Piece]]:
        """What has finished, several times a second."""
        suspects: list[Job] = []
        yield from self._results(jobs, suspects)
        # A dying worker takes others' jobs with it. Alone, only the cell at fault dies again.
        alone: dict[int, Job] = {}
        for batch in (batch for job in suspects for batch in job):
            for row, cell in enumerate(batch.cells):
                alone.setdefault(cell, []).append(batch.part(slice(row, row + 1)))
        guilty: list[Job] = []
        yield from self._results(iter(alone.values()), guilty, most=1)
        reason = "its worker process died, perhaps for lack of memory."
        yield [Piece.of(batch, {}, reason) for job in guilty for batch in job]

    def _results(
        self, jobs: Iterator[Job], died: list[Job], most: int = 0
    ) -> Iterator[list[Piece]]:
        running: dict[Future, Job] = {}
        while True:
            while len(running) < (most or self.backlog) and (job := next(jobs, None)):
                running[self.submit(job)] = job
            if not running:
                return
            for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                job = running.pop(future)
                try:
                    yield future.result()
                except self.deaths:
                    died.append(job)
                except CancelledError:
                    raise ConnectionError("the scheduler dropped this scan's jobs.") from None
            yield []


class ThreadPool(Pool):
    """Several cores of this machine, for compiled learners."""

    def __init__(self, trainer: Trainer, bar: ProgressBar, workers: int) -> None:
        super().__init__(trainer, bar)
        # Threads need enough in hand to go on while the caller imports what it needs next.
        self.workers, self.backlog = workers, JOBS_PER_WORKER * workers
        self.threads, self.closed = ThreadPoolExecutor(workers), False

    def submit(self, job: Job) -> Future:
        return self.threads.submit(self.trainer, job, self._tick)

    def _tick(self, work: float) -> None:
        if self.closed:
            raise CancelledError
        self.bar(work)

    def close(self) -> None:
        self.closed = True
        self.threads.shutdown(cancel_futures=True)


class ProcessPool(Pool):
    """Several cores of this machine, for work that is mostly plain Python."""

    def __init__(
        self, trainer: Trainer, bar: ProgressBar, workers: int, code: ExpectedCode
    ) -> None:
        super().__init__(trainer, bar)
        self.workers, self.backlog, self.code = workers, 2 * workers, code
        self.processes = self._start()

    def submit(self, job: Job) -> Future:
        try:
            return self.counted(self.processes.submit(_run, job), job)
        except BrokenExecutor:
            self.processes = self._start()
            return self.counted(self.processes.submit(_run, job), job)

    def _start(self) -> ProcessPoolExecutor:
        # Unlike multiprocessing, loky neither forks nor runs the user's script again.
        return ProcessPoolExecutor(
            self.workers,
            initializer=_begin,
            initargs=(self.trainer, self.code, os.getpid()),
            env=ONE_THREAD,
        )

    def close(self) -> None:
        self.processes.shutdown(kill_workers=True)


def can_be_sent(*things: object) -> bool:
    """Whether another process can receive them: an open file or a lock, for one, cannot go."""
    try:
        dumps(things)
    except Exception:
        return False
    return True


_trainer: Trainer  # of a worker process
_difference: str  # between its code and its parent's


def _begin(trainer: Trainer, code: ExpectedCode, parent: int) -> None:
    def end_with_parent() -> None:
        while psutil.pid_exists(parent) and os.getppid() == first_parent:
            time.sleep(POLL_SECONDS)
        os._exit(1)

    global _trainer, _difference
    _difference = code.difference()
    _trainer, first_parent = trainer, os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=end_with_parent, daemon=True).start()


def _run(job: Job) -> list[Piece]:
    if _difference:
        raise InputError(
            f"a worker process has {_difference}. A module was edited after it was imported, "
            "so restart Python."
        )
    return _trainer(job)
