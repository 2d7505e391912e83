"""A table that an experiment reads. It counts by its contents, and travels with the result."""

import hashlib
from functools import cached_property
from pathlib import Path

from lawgold._support.errors import InputError

MAX_BYTES = 2**31


class InputFile:
    """A file that is read once, when first needed, so that a later edit cannot reach a run.

    `contents` are given where they come from a result, or from a table in memory.
    """

    def __init__(self, path: Path, contents: bytes | None = None) -> None:
        self.path = path
        if contents is not None:
            self.contents = contents

    @cached_property
    def contents(self) -> bytes:
        try:
            if self.path.stat().st_size > MAX_BYTES:
                raise InputError(f"{self} is larger than the limit of {MAX_BYTES // 2**30} GB.")
            return self.path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read {self}: {error.strerror}.") from None

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.contents).hexdigest()[:16]

    def __str__(self) -> str:
        return str(self.path)
