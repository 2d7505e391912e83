"""Progress on standard error, for work that turns out to be long."""

import sys
import threading
import time
from datetime import timedelta
from typing import Self, TextIO

QUIET_SECONDS = 1.0
LOG_SECONDS = 10.0
REDRAW_SECONDS = 0.2
BAR_WIDTH = 30


class ProgressBar:
    """Call it with the work done since the last call, from any thread.

    A terminal or notebook gets a bar, and a log file a line now and then.
    """

    def __init__(self, label: str, total: float, show: bool = True) -> None:
        self.label, self.total, self.show = label, total, show
        self.done = 0.0
        self.first: float | None = None
        self.began = self.due = 0.0
        self.screen, self.drawn = _screen(), 0  # the characters on it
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
        if self.screen is None:
            print(text, file=sys.stderr)
            self.due = now + LOG_SECONDS
        else:
            bar = "█" * round(share * BAR_WIDTH)
            self._overwrite(f"{bar:░<{BAR_WIDTH}} {text}")
            self.due = now + REDRAW_SECONDS

    def _overwrite(self, line: str) -> None:
        print(f"\r{line:{self.drawn or 1}}", end="" if line else "\r", file=self.screen, flush=True)
        self.drawn = len(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.drawn:
            self._overwrite("")


def tell(note: str) -> None:
    """Say something in passing, which is neither a result nor a warning."""
    print(note, file=sys.stdout if _in_notebook() else sys.stderr)


def _in_notebook() -> bool:
    """A notebook shows standard error as a warning."""
    return type(sys.stdout).__module__.startswith("ipykernel")


def _screen() -> TextIO | None:
    """Where a line can be drawn over, if anywhere."""
    if _in_notebook():
        return sys.stdout
    # The command line escapes control characters, but a bar is drawn with one.
    stream = getattr(sys.stderr, "unescaped", sys.stderr)
    return stream if stream and stream.isatty() else None
