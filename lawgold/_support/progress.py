"""Progress on standard error, for work that turns out to be long."""

import sys
import threading
import time
from datetime import timedelta
from typing import Any, Self

QUIET_SECONDS = 1.0
LOG_SECONDS = 10.0


class ProgressBar:
    """Call it with the work done since the last call, from any thread.

    A terminal or notebook gets a bar, and a log file a line now and then.
    """

    def __init__(self, label: str, total: float, show: bool = True) -> None:
        self.label, self.total, self.show = label, total, show
        self.done = 0.0
        self.first: float | None = None
        self.began = self.due = 0.0
        self.bar: Any = None
        self.lock = threading.Lock()

    def __call__(self, work: float) -> None:
        with self.lock:
            self.done += work
            if self.first is None:  # the first piece includes start-up, and so says little
                self.first, self.began = self.done, time.monotonic()
                self.due = self.began + QUIET_SECONDS
            if self.show and time.monotonic() >= self.due and self.first < self.done < self.total:
                self._draw(self.done - self.first)

    def _draw(self, timed: float) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        now, share = time.monotonic(), self.done / self.total
        left = timedelta(seconds=round((now - self.began) * (self.total - self.done) / timed))
        text = f"{self.label}: {share:.0%}, {left} remaining"
        if self.bar is None and (
            (console := Console(stderr=True)).is_terminal or console.is_jupyter
        ):
            columns = BarColumn(), TextColumn("{task.description}", markup=False)
            self.bar = Progress(*columns, console=console, transient=True, auto_refresh=False)
            self.bar.add_task(text, total=1)
            self.bar.start()
        if self.bar is None:
            print(text, file=sys.stderr)
        else:
            self.bar.update(self.bar.task_ids[0], completed=share, description=text, refresh=True)
        self.due = now + (0.2 if self.bar else LOG_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.stop()
