"""Where jobs run on this machine, and the loop that keeps any pool of workers busy.

Kernels release the GIL, so threads need no start-up. Processes take over where Python itself is
the limit: from the start for plain Python learners, and otherwise once threads are seen to wait.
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

from lawgold._support.progress import ProgressBar
from lawgold.simulation.scans.plan import JOBS_PER_WORKER, Job
from lawgold.simulation.scans.work import Piece, Trainer

WORTH_PROCESSES = 1.2  # seconds that threads would lose; processes take about 0.8 to start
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


class LocalPool(Pool):
    """Several cores of this machine."""

    def __init__(self, trainer: Trainer, bar: ProgressBar, workers: int, compiled: bool) -> None:
        super().__init__(trainer, bar)
        self.workers = workers
        self.threads = ThreadPoolExecutor(workers)
        self.on_threads: set[Future] = set()
        self.processes: ProcessPoolExecutor | None = None
        self.threaded, self.closed = compiled, False
        self.since: tuple[float, float, float] | None = None

    def submit(self, job: Job) -> Future:
        self.threaded = self.threaded and not (self._threads_wait() and self._portable(job))
        if self.threaded:
            # Threads need enough in hand to go on while the caller imports what it needs next.
            self.backlog = JOBS_PER_WORKER * self.workers
            self.on_threads.add(future := self.threads.submit(self.trainer, job, self._tick))
            future.add_done_callback(self.on_threads.discard)
            return future
        self.backlog = 2 * self.workers + len(self.on_threads)
        try:
            self.processes = self.processes or self._start_processes()
            return self.counted(self.processes.submit(_run, job), job)
        except BrokenExecutor:
            self.processes = self._start_processes()
            return self.counted(self.processes.submit(_run, job), job)

    def _tick(self, work: float) -> None:
        if self.closed:
            raise CancelledError
        self.bar(work)

    def _threads_wait(self) -> bool:
        """Whether the cores have been idle enough, for long enough, to pay for processes."""
        now = time.monotonic(), time.process_time(), self.bar.done
        if self.since is None:
            self.since = now if self.bar.done else None  # the kernels have been compiled
            return False
        wall, busy, done = (new - old for new, old in zip(now, self.since, strict=True))
        if wall < 0.5 or not done:
            return False
        idle = wall - busy / self.workers
        return idle > 0.05 * wall and idle * (self.bar.total - now[2]) / done > WORTH_PROCESSES

    def _portable(self, job: Job) -> bool:
        """Whether a new process is sure to have all that a thread has."""
        parts = (p for s in job[0].experiments[0].stages for p in (s.learner, s.schedule))
        built_in = all(type(part).__module__.startswith("lawgold.") for part in parts)
        return built_in and can_be_sent(self.trainer.measures)

    def _start_processes(self) -> ProcessPoolExecutor:
        # Unlike multiprocessing, loky neither forks nor runs the user's script again.
        return ProcessPoolExecutor(
            self.workers, initializer=_begin, initargs=(self.trainer, os.getpid()), env=ONE_THREAD
        )

    def close(self) -> None:
        self.closed = True
        self.threads.shutdown(cancel_futures=True)
        if self.processes is not None:
            self.processes.shutdown(kill_workers=True)


def can_be_sent(*things: object) -> bool:
    """Whether another process can receive them: an open file or a lock, for one, cannot go."""
    try:
        dumps(things)
    except Exception:
        return False
    return True


_trainer: Trainer  # of a worker process


def _begin(trainer: Trainer, parent: int) -> None:
    def end_with_parent() -> None:
        while psutil.pid_exists(parent) and os.getppid() == first_parent:
            time.sleep(POLL_SECONDS)
        os._exit(1)

    global _trainer
    _trainer, first_parent = trainer, os.getppid()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=end_with_parent, daemon=True).start()


def _run(job: Job) -> list[Piece]:
    return _trainer(job)
