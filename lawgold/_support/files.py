"""Writing files so that an interruption never leaves half of one."""

import glob
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from lawgold._support.errors import InputError

# The waits between attempts to replace a file that another program has open, in seconds.
PATIENCE = (0.01, 0.03, 0.1, 0.3)


def expanded(path: str | Path) -> Path:
    """With `~` as the home folder. Unlike `Path.expanduser`, it takes `~draft` as a plain name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a name beside `path` to write to, and rename it to `path` once it is whole.

    As with a plain write, a link is followed, and a file that exists keeps its permissions.
    Missing folders are made.
    """
    check_file_or_absent(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path = Path(os.path.realpath(path))
    partial = path.with_name(f".{path.stem}.{uuid4().hex[:8]}.partial{path.suffix}")
    try:
        if path.exists():
            partial.touch(mode=0o600)  # private until it has the old file's permissions
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _replace(new: Path, old: Path) -> None:
    """Windows refuses while a file is open, as it briefly is in OneDrive or a virus scanner."""
    for wait in (0, *PATIENCE):
        time.sleep(wait)
        with suppress(PermissionError):
            new.replace(old)
            return
    raise PermissionError(f"cannot replace {old}. If another program has it open, close it.")


def remove_partials(path: Path) -> None:
    """Remove what `atomic` left beside `path` in a process that was killed."""
    for partial in path.parent.glob(f".{glob.escape(path.stem)}.*.partial{path.suffix}"):
        partial.unlink()


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def check_exists(*paths: Path | None) -> None:
    for path in filter(None, paths):
        if not path.exists():
            raise InputError(f"{path} does not exist.")


def check_file_or_absent(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is a folder or a device, not a file.")


def check_writable(folder: Path) -> None:
    """Refuse a folder that could not be made or written, without making it."""
    try:
        existing = next(p for p in (folder.absolute(), *folder.absolute().parents) if p.exists())
        # Not `tempfile`, which on Windows tries a forbidden folder again almost for ever.
        probe = existing / f".{uuid4().hex}.partial"
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}.") from None
