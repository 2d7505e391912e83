"""How Numba is used: cached kernels, and named tuples whose methods compile.

Kernels are serial and release the GIL. They allocate nothing, which lets Numba leave out
reference counting; with it, passing a struct to a method costs more than a perceptron's trial.
"""

import hashlib
import math
from collections import namedtuple
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from inspect import get_annotations, isfunction
from pathlib import Path
from typing import Any, ClassVar, TypeVar, dataclass_transform, get_origin

import numba
import numpy as np
from numba.core import types
from numba.extending import overload_method, register_jitable
from numpy.typing import DTypeLike

Function = TypeVar("Function", bound=Callable[..., Any])
Struct = TypeVar("Struct")

OPTIONS: Any = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}
# Enough to vectorise sums, while NaN and infinity keep their meaning.
VECTOR_MATH = {"reassoc", "contract", "nsz"}
# Rows of a multiple of this length are whole vectors, with no scalar remainder.
ROW = 64


def _source_hash() -> str:
    """A digest of every module that holds compiled code."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    kernels = b"".join(source for source in sources if b"lawgold._numerics.compiled" in source)
    return hashlib.sha256(kernels).hexdigest()[:12]


SOURCE_HASH = _source_hash()


def _compile(function: Function, **options: Any) -> Function:
    # Numba's cache misses an edit in another file, but it does name its files after the function.
    function.__qualname__ += f"_{SOURCE_HASH}"
    dispatcher: Any = numba.njit(function, nogil=True, **OPTIONS, **options)
    with suppress(RuntimeError):  # no writable folder at all: compile in each process
        dispatcher.enable_caching()
    return dispatcher


def kernel(function: Function) -> Function:
    """Compile a function that Python may call, with exact arithmetic."""
    return _compile(function, fastmath=False)


def vector_kernel(function: Function) -> Function:
    """Compile a function whose loops should vectorise."""
    return _compile(function, fastmath=VECTOR_MATH)


def inline(function: Function) -> Function:
    """Let kernels call a small function, which stays plain Python for everyone else."""
    return register_jitable(forceinline=True, fastmath={"contract"}, **OPTIONS)(function)


_exposed: set[str] = set()


@dataclass_transform(frozen_default=True)
def struct(cls: type[Struct]) -> type[Struct]:
    """Make a class a named tuple of its annotated fields, whose methods kernels can call.

    A struct may inherit from another. Numba keeps one table of methods, so no field of any named
    tuple may have the name of one.
    """
    own = [name for name, kind in get_annotations(cls).items() if get_origin(kind) is not ClassVar]
    fields = namedtuple(cls.__name__, [*getattr(cls, "_fields", ()), *own])  # type: ignore[misc]
    for name, method in vars(cls).items():
        if isfunction(method) and not name.startswith("_") and name not in _exposed:
            _exposed.add(name)
            _expose(name, method)
    return type(cls.__name__, (fields, cls), {"__module__": cls.__module__, "__doc__": cls.__doc__})


def _expose(name: str, example: Callable[..., Any]) -> None:
    options = {"forceinline": True, "fastmath": False, **OPTIONS}

    @overload_method(types.BaseNamedTuple, name, jit_options=options, strict=False)  # type: ignore
    @wraps(example)
    def select(self: Any, *_: Any) -> Any:
        return getattr(self.instance_class, name, None)


def rows(*shape: int, dtype: DTypeLike = np.float32, make: Any = np.zeros) -> np.ndarray:
    """Zeros whose rows start on a cache line and are padded to a multiple of `ROW`.

    Vector loops then take the same path, and so round the same way, wherever a row lies.
    """
    padded = (*shape[:-1], -(-shape[-1] // ROW) * ROW)
    size = math.prod(padded) * np.dtype(dtype).itemsize
    raw = make(size + 64, np.uint8)
    offset = -raw.ctypes.data % 64
    return raw[offset : offset + size].view(dtype).reshape(padded)
