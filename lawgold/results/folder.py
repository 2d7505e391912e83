"""The owner of an output folder, through which every command writes.

A hidden record lists each file that lawgold wrote, with a digest and the work that it came from.
A file is replaced unasked only by the same work, and only if nobody has changed it since.
"""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from lawgold._support.errors import InputError
from lawgold._support.files import (
    atomic,
    check_file_or_absent,
    check_writable,
    expanded,
    remove_partials,
    write_text,
)
from lawgold._support.lock import Lock

RECORD = ".lawgold.json"
LOCK = ".lawgold.lock"
REPLACE = "Choose another folder with --out, or replace it with --overwrite."
LONGEST_LABEL = 60  # characters of a default folder's name

Contents = str | bytes | Callable[[Path], object]  # or a function that writes the file


@dataclass(frozen=True)
class Work:
    """What files come from: a kind, such as "run", and all that tells two of a kind apart."""

    kind: str
    settings: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, kind: str, settings: Mapping[str, object]) -> Self:
        return cls(kind, {key: str(value) for key, value in settings.items()})

    def default_folder(self, label: str) -> Path:
        name = re.sub(r"\W+", "-", label).strip("-")[:LONGEST_LABEL] or self.kind
        text = json.dumps([self.kind, self.settings], sort_keys=True)
        return Path("runs", f"{name}-{hashlib.sha256(text.encode()).hexdigest()[:8]}")

    def unlike(self, saved: "Work") -> str:
        """An earlier work in words, by the first thing that sets it apart from this one."""
        if saved.kind != self.kind:
            return f"a different result, made by {saved.kind}"
        for key in self.settings | saved.settings:
            old, new = (work.settings.get(key, "the default") for work in (saved, self))
            if old != new:
                return f"a different result: its {key} is {old:.80}, not {new:.80}"
        return ""


@dataclass
class Entry:
    """What the record says of one name."""

    work: Work
    # The record is written first, so it also has the digest of the file about to be replaced.
    digests: list[str] = field(default_factory=list)
    code: dict[str, str] = field(default_factory=dict)  # that made the pieces of unfinished work


class Folder:
    """Where one piece of work puts its files. `with` makes the folder and locks it.

    Without a `work` nothing is recorded, and a file is replaced unasked only by its equal.
    """

    def __init__(self, path: str | Path, work: Work | None, overwrite: bool = False) -> None:
        self.path = expanded(path)
        self.work, self.overwrite = work, overwrite
        self.written: list[str] = []
        self._depth = 0
        check_writable(self.path)

    def __enter__(self) -> Self:
        if not self._depth:
            self._made = [p for p in (self.path, *self.path.parents) if not p.exists()]
            self.lock = Lock(self.path / LOCK)
            self.lock.acquire()
        self._depth += 1
        return self

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth:
            self.lock.release()
            with suppress(OSError):  # work that wrote nothing leaves no empty folder
                for folder in self._made:
                    folder.rmdir()

    def check(self, *names: str) -> None:
        """Refuse if writing any of these files would lose something."""
        entries = read_record(self.path)
        for name in names:
            path = self.path / name
            check_file_or_absent(path)
            if self.overwrite or not path.exists():
                continue
            if self.work is None or name not in entries:
                raise InputError(f"{self.path} already holds another {name}. {REPLACE}")
            if other := self.work.unlike(entries[name].work):
                raise InputError(f"{self.path} holds {name} of {other}. {REPLACE}")
            if file_digest(path) not in entries[name].digests:
                raise InputError(f"{path} has been changed since lawgold wrote it. {REPLACE}")

    def write(self, files: Mapping[str, Contents]) -> list[Path]:
        """Write all of these files, or none if one is refused or the disk is full."""
        with self, ExitStack() as renames:
            old, new = {}, {}
            for name, contents in files.items():
                path = self.path / name
                remove_partials(path)
                partial = renames.enter_context(atomic(path))
                _fill(partial, contents)
                old[name], new[name] = file_digest(path), file_digest(partial)
            self.check(*(name for name in files if old[name] != new[name]))
            self.lock.confirm()
            if self.work is not None:
                entries = read_record(self.path)
                for name in files:
                    was_ours = name in entries and entries[name].work == self.work
                    kept = [old[name]] if was_ours and old[name] in entries[name].digests else []
                    entries[name] = Entry(self.work, [new[name], *kept])
                self.write_record(entries)
        self.written += files
        return [self.path / name for name in files]

    def write_record(self, entries: Mapping[str, Entry]) -> None:
        self.lock.confirm()
        remove_partials(self.path / RECORD)
        write_text(self.path / RECORD, json.dumps(entries, default=vars, indent=1))


def read_record(folder: Path) -> dict[str, Entry]:
    """What lawgold wrote in a folder. With no record to read, every file counts as the user's."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        return {
            name: Entry(Work.of(**entry["work"]), list(entry["digests"]), dict(entry["code"]))
            for name, entry in record.items()
            if not Path(name).anchor and ".." not in Path(name).parts
        }
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def work_behind(path: Path) -> Work | None:
    """The work that a file came from, if lawgold wrote it and it is unchanged."""
    entry = read_record(path.parent).get(path.name)
    return entry.work if entry and file_digest(path) in entry.digests else None


def file_digest(path: Path) -> str:
    """Empty if there is no such file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _fill(path: Path, contents: Contents) -> None:
    if callable(contents):
        contents(path)
    elif isinstance(contents, str):
        path.write_bytes(contents.encode(errors="backslashreplace"))
    else:
        path.write_bytes(contents)
