"""A digest of a user's object, so that results made with different ones are never confused."""

import dis
import hashlib
import inspect
import sys
from collections.abc import Iterator
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import takewhile
from types import CodeType, FunctionType, MethodType, ModuleType

from lawgold._support.code import SOURCES, in_package, module_versions
from lawgold._support.versions import library_version

Definition = type | FunctionType
Scalar = bool | int | float | complex | str | bytes | None


def digest(instance: object) -> str:
    """Covers an object's state and methods, or a function, and all that they use in turn.

    The user's code counts as it is in memory, in whichever module, so this works in a notebook
    and is the same in every process. Libraries count by their release.
    """
    home = _package(getattr(instance, "__module__", None))
    known: dict[int, tuple[object, str]] = {}  # holding each value keeps its id from being reused

    def text(value: object) -> str:
        if isinstance(value, Scalar):
            return repr(value)
        if id(value) not in known:
            known[id(value)] = value, "itself"
            parts = [text(part) for part in _parts(value, home)]
            ordered = sorted(parts) if isinstance(value, set | frozenset) else parts
            whole = f"{type(value).__name__}({','.join(ordered)})"
            known[id(value)] = value, hashlib.sha256(whole.encode()).hexdigest()
        return known[id(value)][1]

    return text(instance)[:12]


def definitions(instance: object) -> list[Definition]:
    """The classes and functions that an object is made of or holds."""
    seen: dict[int, object] = {}
    waiting = [instance]
    while waiting:
        value = waiting.pop()
        if not isinstance(value, Scalar) and id(value) not in seen:
            seen[id(value)] = value
            if not isinstance(value, Definition):
                waiting += _parts(value, home="")
    return [value for value in seen.values() if isinstance(value, Definition)]


def _parts(value: object, home: str) -> Iterator[object]:
    """What decides a value. The package `home` is the user's, even if it is installed."""
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list | tuple | set | frozenset):
        yield from value
        if hasattr(value, "_fields"):  # a named tuple may have methods
            yield type(value)
    elif isinstance(value, partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, CodeType):
        yield from ((step.opname, step.argval) for step in _instructions(value))
        yield value.co_exceptiontable
    elif isinstance(value, Definition | ModuleType):
        yield from _code_parts(value, home)
    elif "__wrapped__" in getattr(value, "__dict__", ()):  # by Numba, say, or by functools.cache
        yield vars(value)["__wrapped__"]
    elif hasattr(value, "tolist") and getattr(value, "dtype", object) != object:  # noqa: E721
        import numpy as np

        array = np.asarray(value)
        yield from (array.shape, hashlib.sha256(array.tobytes()).digest())
    else:
        yield type(value)
        try:  # what a copy of it is made from
            recipe = value.__reduce_ex__(4)
        except TypeError:
            return
        yield from (list(part) if isinstance(part, Iterator) else part for part in recipe)


def _code_parts(value: Definition | ModuleType, home: str) -> Iterator[object]:
    module = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
    if in_package(module):
        yield from (value.__name__, _our_version(module))
        if isinstance(value, FunctionType):  # it may be a wrapper around the user's
            yield _enclosed(value)
    elif _is_library(module, home):
        yield from (value.__name__, _release(module))
    elif isinstance(value, FunctionType):
        yield from (value.__code__, value.__defaults__, value.__kwdefaults__, _enclosed(value))
        yield from _used(value.__code__, value.__globals__, home)
    else:
        if isinstance(value, type):
            yield value.__bases__
        for name, member in sorted(vars(value).items()):
            if not name.startswith("__") or inspect.isfunction(member):
                yield name, getattr(member, "fget", getattr(member, "__func__", member))


def _enclosed(function: FunctionType) -> dict[str, object]:
    return dict(inspect.getclosurevars(function).nonlocals)


def _used(code: CodeType, scope: dict[str, object], home: str) -> Iterator[object]:
    """What code reads from its module or imports, in its comprehensions and inner functions too."""
    steps = _instructions(code)
    for i, step in enumerate(steps):
        if isinstance(step.argval, CodeType):
            yield from _used(step.argval, scope, home)
        elif step.opname == "IMPORT_NAME":
            level, names = steps[i - 2].argval, steps[i - 1].argval
            yield _imported(step.argval, scope, names or (), level, home)
        elif step.opname == "LOAD_GLOBAL":
            value = scope.get(step.argval)
            # Of `helpers.gain`, only that counts. A module that is used in any other way is whole.
            for attribute in takewhile(_reads_attribute, steps[i + 1 :]):
                if not isinstance(value, ModuleType) or _is_library(value.__name__, home):
                    break
                value = getattr(value, attribute.argval, None)
            yield value


def _reads_attribute(step: dis.Instruction) -> bool:
    return step.opname in ("LOAD_ATTR", "LOAD_METHOD")


def _imported(
    name: str, scope: dict[str, object], members: tuple[str, ...], level: int, home: str
) -> object:
    """What an import statement inside a function gives."""
    if not level and _is_library(name, home):
        return _release(name)
    try:
        module = __import__(name, scope, None, members, level)
    except ImportError:
        return None
    return [getattr(module, member, None) for member in members] or sys.modules[name]


@lru_cache(maxsize=1024)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    """Unlike the raw bytes, these do not depend on a docstring."""
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


def _package(module: str | None) -> str:
    return str(module).partition(".")[0]


def _is_library(module: str, home: str) -> bool:
    package = _package(module)
    if package in sys.stdlib_module_names:
        return True
    if package in (home, "lawgold", "__main__"):
        return False
    place = sys.modules[package].__spec__ if package in sys.modules else find_spec(package)
    return "-packages" in repr(place)


def _release(module: str) -> tuple[str, str]:
    package = _package(module)
    return package, "" if package in sys.stdlib_module_names else library_version(package)


def _our_version(module: str) -> str:
    within = [name for name in SOURCES if f"{name}.".startswith(f"{module}.")]
    return repr(module_versions(within))
