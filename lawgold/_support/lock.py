"""A lock between processes that needs no `flock`, which many clusters' disks lack.

It is a file that its holder touches twice a second. One that has lain still, or whose process
is known to be gone, is taken over. A holder therefore calls `confirm` before it writes.
"""

import os
import platform
import threading
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psutil

from lawgold._support.errors import InputError

TOUCH_SECONDS = 0.5
PATIENCE_SECONDS = 4.0  # for a living holder, which may only be writing a figure
ABANDONED_SECONDS = 10.0
POLL_SECONDS = 0.05


class Lock:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.signature = f"{os.getpid()} {uuid4().hex} {platform.node()}".encode()
        self.released = threading.Event()

    def acquire(self) -> None:
        """Take the lock, or raise InputError if another process keeps it."""
        began = still_since = time.monotonic()
        last_seen = None
        while not self._create():
            seen, now = self._look(), time.monotonic()
            if seen is None:
                continue
            if seen != last_seen:
                if last_seen is not None and now - began >= PATIENCE_SECONDS:
                    raise InputError(f"another lawgold is working in {self.path.parent}.")
                last_seen, still_since = seen, now
            if _has_ended(seen[0]) or now - still_since >= ABANDONED_SECONDS:
                self.path.unlink(missing_ok=True)
            else:
                time.sleep(POLL_SECONDS)
        threading.Thread(target=self._keep_touching, daemon=True).start()

    def confirm(self) -> None:
        """Raise InputError if the lock was taken over, as it may be while a process is paused."""
        if not self._is_ours():
            raise InputError(f"{self.path.parent} was removed, or another lawgold took it over.")

    def release(self) -> None:
        self.released.set()
        if self._is_ours():
            self.path.unlink()

    def _create(self) -> bool:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            file = self.path.open("xb")
        except FileExistsError:
            return False
        try:
            with file:
                file.write(self.signature)
        except OSError:  # the disk is full
            self.path.unlink()
            raise
        return True

    def _look(self) -> tuple[bytes, int] | None:
        """The holder's signature and latest touch. Opening the file gets past NFS's cache."""
        try:
            with self.path.open("rb") as file:
                return file.read(), os.fstat(file.fileno()).st_mtime_ns
        except FileNotFoundError:
            return None

    def _is_ours(self) -> bool:
        seen = self._look()
        return seen is not None and seen[0] == self.signature

    def _keep_touching(self) -> None:
        while not self.released.wait(TOUCH_SECONDS):
            with suppress(OSError):
                os.utime(self.path)


def _has_ended(signature: bytes) -> bool:
    """Whether the holder was a process on this machine that is no longer there."""
    match signature.decode(errors="replace").split(maxsplit=2):
        case [pid, _, host] if pid.isdecimal() and host == platform.node():
            return not psutil.pid_exists(int(pid))
    return False
