"""What an experiment reads. It counts by its contents, and a table travels with the result."""

import hashlib
from collections.abc import Callable, Hashable
from functools import cached_property
from pathlib import Path
from typing import ParamSpec, Self, TypeVar, cast

from pydantic_core import core_schema

from lawgold._support.errors import InputError
from lawgold._support.files import expanded

Arguments = ParamSpec("Arguments")
Loaded = TypeVar("Loaded")

MAX_BYTES = 2**31


class InputFile:
    """A file that is read once, when first needed, so that a later edit cannot reach a run.

    `contents` are given where they come from a result, or from a table in memory. A `digest`
    without them is that of the file when a result was made, and it must still be so.
    """

    travels = True

    def __init__(
        self, path: Path, contents: bytes | None = None, digest: str = "", label: str = ""
    ) -> None:
        self.path, self.expected = path, digest
        self.label = label or path.name  # as it was typed, for the axis of a scan
        self.fixed = contents is not None or bool(digest)
        if contents is not None:
            self.contents = contents

    @cached_property
    def contents(self) -> bytes:
        try:
            if self.path.stat().st_size > MAX_BYTES:
                raise InputError(f"{self} is larger than the limit of {MAX_BYTES // 2**30} GB.")
            contents = self.path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read {self}: {error.strerror}.") from None
        self.check_unchanged(hashlib.sha256(contents).hexdigest()[:16])
        return contents

    @cached_property
    def digest(self) -> str:
        return self.expected or hashlib.sha256(self.contents).hexdigest()[:16]

    @property
    def at_hand(self) -> bool:
        """Whether its contents can go into a result."""
        return self.travels and not self.expected

    def check_unchanged(self, found: str) -> None:
        if self.expected and found != self.expected:
            raise InputError(f"the file {self} has changed since this result was made.")

    @property
    def saved_as(self) -> str:
        """How an experiment file names it: by the copy that lies beside that file."""
        return f"inputs/{self.digest[:8]}/{self.path.name}"

    @classmethod
    def of(cls, given: object) -> Self:
        if isinstance(given, cls):
            return given
        if isinstance(given, bool) or not isinstance(given, str | Path | int):
            raise ValueError("it should be the name of a file")
        return cls(expanded(str(given)).absolute(), label=str(given))

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(cls.of)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, InputFile) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    def __repr__(self) -> str:
        return repr(str(self))


class DataSet(InputFile):
    """A file or a folder that is too large to travel. A result holds its place and its digest."""

    travels = False

    @cached_property
    def digest(self) -> str:
        return self.expected or self.digest_now()[:16]

    @property
    def saved_as(self) -> str:
        return str(self.path)

    def checked_path(self) -> Path:
        if self.expected:
            self.check_unchanged(self.digest_now()[:16])
        return self.path

    def digest_now(self) -> str:
        digest = hashlib.sha256()
        try:
            files = filter(Path.is_file, self.path.iterdir()) if self.path.is_dir() else [self.path]
            for file in sorted(files):
                with file.open("rb") as contents:
                    digest.update(hashlib.file_digest(contents, "sha256").digest())
        except OSError as error:
            raise InputError(f"cannot read {self}: {error.strerror}.") from None
        return digest.hexdigest()


class Inputs:
    """What is loaded or computed once for a whole run or scan, and sent to its workers."""

    def __init__(self) -> None:
        self.loaded: dict[Hashable, object] = {}

    def get(
        self,
        load: Callable[Arguments, Loaded],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Loaded:
        key = load, arguments, *options.items()
        if key not in self.loaded:
            self.loaded[key] = load(*arguments, **options)
        return cast(Loaded, self.loaded[key])
