"""Compiled kernels on disk. Whatever state they are in, the worst that follows is a compilation.

Numba's own cache misses an edit in another file, and keeps an index that processes overwrite for
each other. Here each signature has a file of its own, which says what it was compiled from.
"""

import hashlib
import pickle
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
from numba.core import serialize, types
from numba.core.base import BaseContext
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.compiler import CompileResult

from lawgold._support.code import SOURCES, dependencies, in_package, read_sources
from lawgold._support.files import atomic

Signature = tuple[types.Type, ...]

KEPT_UNUSED = 30 * 24 * 3600  # seconds
CHECKSUM_BYTES = hashlib.sha256().digest_size
PLAIN_TYPES = types.Number | types.Boolean | types.Array | types.NoneType | types.Omitted


def is_built_in(definition: Callable[..., object]) -> bool:
    """Whether the package's source alone decides what a class or a function does."""
    return in_package(definition.__module__) and "<locals>" not in definition.__qualname__


class KernelCache(NullCache):
    """One kernel's files. What involves a user's code is compiled anew in each process."""

    def __init__(self, function: Callable[..., object]) -> None:
        self.function = function

    def load_overload(self, signature: Signature, context: BaseContext) -> CompileResult | None:
        path = self._path(signature, context)
        if path is None:
            return None
        try:
            contents = path.read_bytes()
        except OSError:
            return None
        checksum, entry = contents[:CHECKSUM_BYTES], contents[CHECKSUM_BYTES:]
        if checksum != _checksum(entry):
            return None
        modules, stamp, code = pickle.loads(entry)
        if stamp != _stamp(modules, SOURCES):
            return None
        with suppress(OSError):
            path.touch()
        # Getting the compiler ready takes a tenth of a short command. Only its runtime may be used.
        if b"NRT_" in code:
            context.refresh()
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Signature, result: CompileResult) -> None:
        path = self._path(signature, result.target_context)
        if path is None or result.library.has_dynamic_globals:  # addresses in this process
            return
        modules = dependencies(part.__module__ for part in self._parts(signature))
        stamp = _stamp(modules, SOURCES)
        entry = pickle.dumps((modules, stamp, serialize.dumps(result._reduce())))
        with suppress(OSError):
            if stamp != _stamp(modules, read_sources()):  # edited while this process ran
                return
            with atomic(path) as partial:
                partial.write_bytes(_checksum(entry) + entry)
            _remove_unused(path.parent)

    def _path(self, signature: Signature, context: BaseContext) -> Path | None:
        folder = _folder()
        parts = self._parts(signature)
        if folder is None or not all(map(is_built_in, parts)):
            return None
        names = [(part.__module__, part.__qualname__) for part in parts]
        platform = sys.implementation.cache_tag, numba.__version__, context.codegen().magic_tuple()
        key = repr((names, list(map(str, signature)), platform)).encode()
        key += SOURCES[__name__]  # which decides the format
        return folder / f"{self.function.__name__}-{_checksum(key).hex()[:20]}"

    def _parts(self, signature: Signature) -> list[Callable[..., object]]:
        return [self.function, *_classes(signature)]


def _classes(kinds: Iterable[types.Type]) -> Iterator[type]:
    """The classes that may bring code along: named tuples, and whatever is not plain data."""
    for kind in kinds:
        if isinstance(kind, types.BaseNamedTuple):
            yield kind.instance_class
        if isinstance(kind, types.BaseTuple):
            yield from _classes(kind.types)
        elif not isinstance(kind, PLAIN_TYPES):
            yield type(kind)


def _checksum(contents: bytes) -> bytes:
    return hashlib.sha256(contents).digest()


def _stamp(modules: list[str], sources: dict[str, bytes]) -> bytes:
    return _checksum(b"\0".join(sources.get(name, b"") for name in modules))


@cache
def _folder() -> Path | None:
    """Where Numba would write: in NUMBA_CACHE_DIR, beside the source, or in the user's cache."""
    try:
        return Path(CompileResultCacheImpl(is_built_in).locator.get_cache_path(), "kernels")
    except RuntimeError:  # none of them can be written
        return None


def _remove_unused(folder: Path) -> None:
    for path in folder.iterdir():
        if path.stat().st_mtime < time.time() - KEPT_UNUSED:
            path.unlink()
