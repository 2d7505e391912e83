"""The two passes over a network's first layer, which visit only the rows of inked pixels.

They are written as whole vectors of `ROW` values, because Numba would keep a row's running sums in
memory and not in registers. LLVM splits the vectors to suit the processor.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types

from lawgold._numerics.compiled import ROW

intrinsic: Any = extending.intrinsic  # callers leave out the first argument
VECTOR = ir.VectorType(ir.FloatType(), ROW)
CONTRACT = ("contract",)


@contextmanager
def _loops(context: Any, builder: Any, signature: Any, arguments: Any) -> Iterator[Any]:
    """Loop over the vectors of a row. Yields a pointer into `vector`, and the loop over pixels."""
    matrix, pixels, values, vector = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, arguments, strict=True)
    )
    width, size = vector.nitems, vector.nitems.type

    def at(array: Any, offset: Any) -> Any:
        return builder.bitcast(builder.gep(array.data, [offset]), VECTOR.as_pointer())

    with cgutils.for_range_slice(builder, size(0), width, size(ROW)) as (column, _):

        def each_pixel() -> Iterator[tuple[Any, Any]]:
            with cgutils.for_range(builder, pixels.nitems) as loop:
                pixel, value = (
                    builder.load(builder.gep(array.data, [loop.index]))
                    for array in (pixels, values)
                )
                row = builder.mul(builder.zext(pixel, size), width)
                first = builder.insert_element(VECTOR(None), value, size(0))
                spread = builder.shuffle_vector(
                    first, first, ir.VectorType(ir.IntType(32), ROW)(None)
                )
                yield at(matrix, builder.add(row, column)), spread

        yield at(vector, column), each_pixel()


def _multiply_add(builder: Any, a: Any, b: Any, total: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=CONTRACT), total, flags=CONTRACT)


@intrinsic
def prefetch(_: Any, array: Any) -> Any:
    """Ask for all of a short array at once, which spares waiting for memory several times."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        view = context.make_array(array)(context, builder, arguments[0])
        size, start = view.nitems.type, builder.bitcast(view.data, cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, to keep, data
        form = ir.FunctionType(ir.VoidType(), [start.type, *(flag.type for flag in flags)])
        function = cgutils.get_or_insert_function(builder.module, form, "llvm.prefetch.p0")
        end = builder.add(builder.mul(view.nitems, view.itemsize), size(63))
        with cgutils.for_range_slice(builder, size(0), end, size(64)) as (offset, _):
            builder.call(function, [builder.gep(start, [offset]), *flags])

    return types.void(array), generate


@intrinsic
def sum_rows(_: Any, matrix: Any, pixels: Any, values: Any, out: Any) -> Any:
    """out = values @ matrix[pixels], for float32 arrays from `rows`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        total = cgutils.alloca_once(builder, VECTOR)
        with _loops(context, builder, signature, arguments) as (vector, each_pixel):
            builder.store(VECTOR(None), total)
            for row, value in each_pixel:
                weights = builder.load(row, align=4)
                builder.store(_multiply_add(builder, weights, value, builder.load(total)), total)
            builder.store(builder.load(total), vector, align=4)

    return types.void(matrix, pixels, values, out), generate


@intrinsic
def add_to_rows(_: Any, matrix: Any, pixels: Any, values: Any, change: Any) -> Any:
    """matrix[pixels] += outer(values, change), for float32 arrays from `rows`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        with _loops(context, builder, signature, arguments) as (vector, each_pixel):
            step = builder.load(vector, align=4)
            for row, value in each_pixel:
                weights = builder.load(row, align=4)
                builder.store(_multiply_add(builder, step, value, weights), row, align=4)

    return types.void(matrix, pixels, values, change), generate
