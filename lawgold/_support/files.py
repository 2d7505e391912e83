"""Writing files so that an interruption never leaves half of one."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from lawgold._support.errors import InputError


def expanded(path: str | Path) -> Path:
    """With `~` as the home folder. Unlike `Path.expanduser`, it takes `~draft` as a plain name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a name beside `path` to write to, and rename it to `path` once it is whole.

    As with a plain write, a link is followed, and a file that exists keeps its permissions.
    """
    check_file_or_absent(path)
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
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}.") from None
