"""How Numba is used: cached kernels, and NamedTuples whose methods compile.

Kernels are serial and release the GIL. They allocate nothing, which lets Numba leave out
reference counting; with it, passing a part to a method costs more than a perceptron's trial.
"""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import types
from numba.extending import overload_method, register_jitable
from numpy.typing import DTypeLike

Function = TypeVar("Function", bound=Callable[..., Any])
Part = TypeVar("Part", bound=type)

OPTIONS = {"_nrt": False, "error_model": "numpy"}
# Enough to vectorise sums, while NaN and infinity keep their meaning.
VECTOR_MATH = {"reassoc", "contract", "nsz"}
# Rows of a multiple of this length are whole vectors, with no scalar remainder.
ROW = 64


def _source_hash() -> str:
    """A digest of every module that holds compiled code."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    kernels = b"".join(source for source in sources if b"lawgold.compiled" in source)
    return hashlib.sha256(kernels).hexdigest()[:12]


SOURCE_HASH = _source_hash()


def _compile(function: Function, **options: Any) -> Function:
    # Numba's cache misses an edit in another file, but it does name its files after the function.
    function.__qualname__ += f"_{SOURCE_HASH}"
    dispatcher: Any = numba.njit(function, nogil=True, no_cfunc_wrapper=True, **OPTIONS, **options)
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


def part(cls: Part) -> Part:
    """Let kernels call the methods of a NamedTuple.

    Methods of one name take the same arguments in every part.
    """
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("_") and name not in _exposed:
            _exposed.add(name)
            _expose(name, method)
    return cls


def _expose(name: str, example: Callable[..., Any]) -> None:
    options = {"forceinline": True, "fastmath": False, **OPTIONS}

    @overload_method(types.BaseNamedTuple, name, jit_options=options, strict=False)
    @wraps(example)
    def select(self: Any, *_: Any) -> Any:
        return getattr(self.instance_class, name, None)


def rows(*shape: int, dtype: DTypeLike = np.float32) -> np.ndarray:
    """Zeros whose rows start on a cache line and are padded to a multiple of `ROW`.

    Vector loops then take the same path, and so round the same way, wherever a row lies.
    """
    padded = (*shape[:-1], -(-shape[-1] // ROW) * ROW)
    size = int(np.prod(padded)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    offset = -raw.ctypes.data % 64
    return raw[offset : offset + size].view(dtype).reshape(padded)
