"""A digest of a user's object, so that results made with different ones are never confused."""

import dis
import hashlib
import inspect
import sys
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any


def digest(instance: Any) -> str:
    """Covers an object's state and methods, or a function, and the user's globals that they read.

    It needs no source file, so it works in a notebook, and it is the same in every process.
    """
    modules = {cls.__module__ for cls in type(instance).__mro__} - sys.stdlib_module_names
    known: dict[int, tuple[Any, str]] = {}  # holding each value keeps its id from being reused

    def text(value: Any) -> str:
        if isinstance(value, bool | int | float | complex | str | bytes | None):
            return repr(value)
        if id(value) not in known:
            known[id(value)] = value, "itself"
            parts = [text(part) for part in _parts(value, modules)]
            ordered = sorted(parts) if isinstance(value, set | frozenset) else parts
            whole = f"{type(value).__name__}({','.join(ordered)})"
            known[id(value)] = value, hashlib.sha256(whole.encode()).hexdigest()
        return known[id(value)][1]

    return text(instance)[:12]


def _parts(value: Any, modules: set[str]) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list | tuple | set | frozenset):
        yield from value
    elif isinstance(value, partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, MethodType):
        yield from (value.__func__, value.__self__)
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_consts, value.co_names)
    elif isinstance(value, FunctionType) and _is_users(value.__module__, modules):
        used = {name: value.__globals__.get(name) for name in _names(value.__code__)}
        closed = inspect.getclosurevars(value).nonlocals
        yield from (value.__code__, value.__defaults__, value.__kwdefaults__, used, dict(closed))
    elif isinstance(value, type) and _is_users(value.__module__, modules):
        yield from (value.__name__, value.__bases__)
        for name, member in vars(value).items():
            if not name.startswith("_") or inspect.isfunction(member):
                yield name, getattr(member, "fget", getattr(member, "__func__", member))
    elif isinstance(value, type) or inspect.ismodule(value) or inspect.isroutine(value):
        yield getattr(value, "__name__", "")
    elif hasattr(value, "tolist") and getattr(value, "dtype", object) != object:  # noqa: E721
        yield from (value.shape, hashlib.sha256(value.__array__().tobytes()).digest())
    else:
        yield type(value)
        try:  # what a copy of it is made from
            recipe = value.__reduce_ex__(4)
        except TypeError:
            return
        yield from (list(part) if isinstance(part, Iterator) else part for part in recipe)


def _is_users(module: str | None, modules: set[str]) -> bool:
    """Whether code is the user's. That of a library is known by its name."""
    library = str(module).partition(".")[0] in {*sys.stdlib_module_names, "lawgold"}
    installed = "-packages" in str(getattr(sys.modules.get(str(module)), "__file__", ""))
    return module in modules or not (library or installed)


def _names(code: CodeType) -> Iterator[str]:
    """The globals that code reads, in its comprehensions and inner functions too."""
    yield from (op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
