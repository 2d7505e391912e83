"""The two passes over a network's first layer, which visit only the rows of inked pixels.

Kernels get them as whole vectors of `ROW` values, which LLVM splits to suit the processor. Numba's
own loops would keep a row's running sums in memory, and training would take half as long again.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.cgutils import Structure as Array  # its fields, as generated code sees them
from numba.core.typing import Signature
from numba.extending import lower_builtin, type_callable

from lawgold._numerics.compiled import CACHE_LINE, ROW, Function

Generator = Callable[..., None]  # it takes a builder, and an Array for each argument

VECTOR = ir.VectorType(ir.FloatType(), ROW)
ALIGNMENT = 4  # bytes: that of one value
CONTRACT = ("contract",)
TO_READ, TO_KEEP, AS_DATA = 0, 3, 1  # the flags of LLVM's prefetch


def _generated_by(generate: Generator) -> Callable[[Function], Function]:
    """In kernels, replace a function of arrays by the code that `generate` writes."""

    def lower(
        context: BaseContext,
        builder: ir.IRBuilder,
        signature: Signature,
        arguments: Sequence[ir.Value],
    ) -> None:
        typed = zip(signature.args, arguments, strict=True)
        generate(builder, *(context.make_array(kind)(context, builder, a) for kind, a in typed))

    def replace(function: Function) -> Function:
        type_callable(function)(lambda _: wraps(function)(lambda *_: types.void))
        lower_builtin(function, types.VarArg(types.Array))(lower)
        return function

    return replace


@contextmanager
def _each_vector(builder: ir.IRBuilder, row: Array) -> Iterator[ir.Value]:
    """A loop along a row, which gives the column at which each vector starts."""
    integer = row.nitems.type
    with cgutils.for_range_slice(builder, integer(0), row.nitems, integer(ROW)) as (column, _):
        yield column


@contextmanager
def _each_pixel(
    builder: ir.IRBuilder, pixels: Array, values: Array, width: ir.Value
) -> Iterator[tuple[ir.Value, ir.Value]]:
    """A loop that gives the start of each pixel's row, and a vector filled with its value."""
    with cgutils.for_range(builder, pixels.nitems) as loop:
        pixel = builder.load(builder.gep(pixels.data, [loop.index]))
        value = builder.load(builder.gep(values.data, [loop.index]))
        first = builder.insert_element(VECTOR(None), value, width.type(0))
        zeros = ir.VectorType(ir.IntType(32), ROW)(None)
        row = builder.mul(builder.zext(pixel, width.type), width)
        yield row, builder.shuffle_vector(first, first, zeros)


def _vector_at(builder: ir.IRBuilder, array: Array, offset: ir.Value) -> ir.Value:
    return builder.bitcast(builder.gep(array.data, [offset]), VECTOR.as_pointer())


def _add_product(builder: ir.IRBuilder, target: ir.Value, a: ir.Value, b: ir.Value) -> None:
    product = builder.fmul(a, b, flags=CONTRACT)
    total = builder.fadd(product, builder.load(target, align=ALIGNMENT), flags=CONTRACT)
    builder.store(total, target, align=ALIGNMENT)


def _sum_rows(
    builder: ir.IRBuilder, matrix: Array, pixels: Array, values: Array, out: Array
) -> None:
    total = cgutils.alloca_once(builder, VECTOR)
    with _each_vector(builder, out) as column:
        builder.store(VECTOR(None), total)
        with _each_pixel(builder, pixels, values, out.nitems) as (row, value):
            weights = _vector_at(builder, matrix, builder.add(row, column))
            _add_product(builder, total, builder.load(weights, align=ALIGNMENT), value)
        builder.store(builder.load(total), _vector_at(builder, out, column), align=ALIGNMENT)


@_generated_by(_sum_rows)
def sum_rows(matrix: np.ndarray, pixels: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """The forward pass, for float32 arrays from `rows`."""
    out[:] = values @ matrix[pixels]


def _add_to_rows(
    builder: ir.IRBuilder, matrix: Array, pixels: Array, values: Array, change: Array
) -> None:
    with _each_vector(builder, change) as column:
        step = builder.load(_vector_at(builder, change, column), align=ALIGNMENT)
        with _each_pixel(builder, pixels, values, change.nitems) as (row, value):
            weights = _vector_at(builder, matrix, builder.add(row, column))
            _add_product(builder, weights, step, value)


@_generated_by(_add_to_rows)
def add_to_rows(
    matrix: np.ndarray, pixels: np.ndarray, values: np.ndarray, change: np.ndarray
) -> None:
    """The update, for float32 arrays from `rows`."""
    matrix[pixels] += np.outer(values, change)


def _prefetch(builder: ir.IRBuilder, array: Array) -> None:
    integer, start = array.nitems.type, builder.bitcast(array.data, cgutils.voidptr_t)
    flags = [cgutils.int32_t(flag) for flag in (TO_READ, TO_KEEP, AS_DATA)]
    form = ir.FunctionType(ir.VoidType(), [start.type, *(flag.type for flag in flags)])
    function = cgutils.get_or_insert_function(builder.module, form, "llvm.prefetch.p0")
    end = builder.add(builder.mul(array.nitems, array.itemsize), integer(CACHE_LINE - 1))
    with cgutils.for_range_slice(builder, integer(0), end, integer(CACHE_LINE)) as (offset, _):
        builder.call(function, [builder.gep(start, [offset]), *flags])


@_generated_by(_prefetch)
def prefetch(array: np.ndarray) -> None:
    """Ask for all of a short array at once, which spares waiting for memory several times."""
