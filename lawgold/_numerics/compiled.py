"""How Numba is used: cached kernels, and named tuples whose methods compile.

Kernels are serial and release the GIL. They allocate nothing, which lets Numba leave out
reference counting; with it, passing a struct to a method costs more than a perceptron's trial.
"""

import itertools
import math
from collections import namedtuple
from collections.abc import Callable
from functools import cache, wraps
from inspect import get_annotations, isfunction, unwrap
from types import FunctionType
from typing import ClassVar, TypeVar, dataclass_transform, get_origin

import numba
import numpy as np
from numba.core import types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import is_jitted, overload_method, register_jitable
from numpy.typing import DTypeLike

from lawgold._numerics.cache import KernelCache, is_built_in
from lawgold._numerics.pipelines import InlinePipeline

Function = TypeVar("Function", bound=Callable[..., object])
Struct = TypeVar("Struct")

OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
INLINE_OPTIONS = {
    "forceinline": True,
    "fastmath": {"contract"},
    "pipeline_class": InlinePipeline,
    **OPTIONS,
}
# Enough to vectorise sums, while NaN and infinity keep their meaning.
VECTOR_MATH = {"reassoc", "contract", "nsz"}
# Rows of a multiple of this length are whole vectors, with no scalar remainder.
ROW = 64
CACHE_LINE = 64  # bytes

_serial_numbers = itertools.count()


def kernel(function: Function) -> Function:
    """Compile a function that Python may call, with exact arithmetic."""
    return _compile(function, fastmath=False)


def vector_kernel(function: Function) -> Function:
    """Compile a function whose loops should vectorise."""
    return _compile(function, fastmath=VECTOR_MATH)


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    dispatcher = numba.njit(nogil=True, fastmath=fastmath, **OPTIONS)(function)
    if not is_jitted(dispatcher):  # NUMBA_DISABLE_JIT is set; compiled code overflows in silence
        return np.errstate(all="ignore")(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def python_function(compiled: Function) -> Function:
    """A kernel as it was written, which plain Python objects can be passed to."""
    return unwrap(compiled)


def inline(function: Function) -> Function:
    """Let kernels call a small function, which stays plain Python for everyone else."""
    return register_jitable(**INLINE_OPTIONS)(function)


def own_copy(compiled: Function) -> Function:
    """A vector kernel to be inlined, and so always rounded as its caller was compiled to.

    A call may reach any copy that the process has, which differs on first use.
    """
    source = python_function(compiled)
    options = INLINE_OPTIONS | {"fastmath": VECTOR_MATH}
    return register_jitable(**options)(source)


class _Struct:
    """The mark of the classes that `struct` makes."""


def is_struct(value: object) -> bool:
    """Whether kernels can call this object's methods."""
    return isinstance(value, _Struct)


@dataclass_transform(frozen_default=True)
def struct(cls: type[Struct]) -> type[Struct]:
    """Make a class a named tuple of its annotated fields, whose methods kernels can call.

    A struct may inherit from another.
    """
    own = [name for name, kind in get_annotations(cls).items() if get_origin(kind) is not ClassVar]
    fields = namedtuple(cls.__name__, [*getattr(cls, "_fields", ()), *own])  # type: ignore[misc]
    # Numba takes tuples with the same name and fields for one type, so each name must be unique,
    # even that of a class which a notebook defines again.
    name = f"{cls.__module__}.{cls.__name__}"
    if not is_built_in(cls):
        name += f"_{next(_serial_numbers)}"
    about = {key: getattr(cls, key) for key in ("__module__", "__qualname__", "__doc__")}
    return type(name, (fields, cls, _Struct), about)


@infer_getattr
class _StructMethods(AttributeTemplate):
    """Numba asks this about every named tuple's attributes, and it answers only for structs."""

    key = types.BaseNamedTuple

    def generic_resolve(self, kind: types.NamedTuple, name: str) -> types.Type | None:
        method = getattr(kind.instance_class, name, None)
        if not (issubclass(kind.instance_class, _Struct) and isfunction(method)):
            return None
        alias = _register(method)
        self.context.refresh()
        return self.context.resolve_getattr(kind, alias)


@cache
def _register(method: FunctionType) -> str:
    """Make a method known to Numba, under a name that nobody's attribute can have."""
    alias = f"{method.__qualname__} {next(_serial_numbers)}"
    options = INLINE_OPTIONS | {"fastmath": False}
    register = overload_method(types.BaseNamedTuple, alias, jit_options=options, strict=False)
    register(wraps(method)(lambda *_, **__: method))
    return alias


def rows(
    *shape: int, dtype: DTypeLike = np.float32, make: Callable[..., np.ndarray] = np.zeros
) -> np.ndarray:
    """Zeros whose rows start on a cache line and are padded to a multiple of `ROW`.

    Vector loops then take the same path, and so round the same way, wherever a row lies.
    """
    padded = (*shape[:-1], math.ceil(shape[-1] / ROW) * ROW)
    size = math.prod(padded) * np.dtype(dtype).itemsize
    raw = make(size + CACHE_LINE, np.uint8)
    offset = -raw.ctypes.data % CACHE_LINE
    return raw[offset : offset + size].view(dtype).reshape(padded)
