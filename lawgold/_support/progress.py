"""Progress on standard error, for work that turns out to be long."""

import sys
import threading
import time
from datetime import timedelta
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 1.0
LOG_SECONDS = 10.0
REDRAW_SECONDS = 0.2


class ProgressBar:
    """Call it with the work done since the last call, from any thread.

    A terminal or notebook gets a bar, and a log file a line now and then.
    """

    def __init__(self, label: str, total: float, show: bool = True) -> None:
        self.label, self.total, self.show = label, total, show
        self.done = 0.0
        self.first: float | None = None
        self.began = self.due = 0.0
        self.bar: Progress | None = None
        self.lock = threading.Lock()

    def __call__(self, work: float) -> None:
        with self.lock:
            self.done += work
            if self.first is None:  # the first piece includes start-up, and so says little
                self.first, self.began = self.done, time.monotonic()
                self.due = self.began + QUIET_SECONDS
            if self.show and time.monotonic() >= self.due and self.first < self.done < self.total:
                self._draw(self.done - self.first)

    def skip(self, work: float) -> None:
        """Leave out work that was done earlier, and so says nothing of the time remaining."""
        with self.lock:
            self.total -= work

    def _draw(self, timed: float) -> None:
        now, share = time.monotonic(), self.done / self.total
        left = timedelta(seconds=round((now - self.began) * (self.total - self.done) / timed))
        text = f"{self.label}: {share:.0%}, {left} remaining"
        self.bar = self.bar or _start_bar()
        if self.bar is None:
            print(text, file=sys.stderr)
            self.due = now + LOG_SECONDS
        else:
            self.bar.update(self.bar.task_ids[0], completed=share, description=text, refresh=True)
            self.due = now + REDRAW_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.stop()


def _start_bar() -> "Progress | None":
    """A bar, if standard error is a terminal or a notebook."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    # The command line escapes control characters, but a bar is drawn with them.
    console = Console(file=getattr(sys.stderr, "unescaped", sys.stderr))
    if not (console.is_terminal or console.is_jupyter):
        return None
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=console, transient=True, auto_refresh=False)
    bar.add_task("", total=1)
    bar.start()
    return bar
