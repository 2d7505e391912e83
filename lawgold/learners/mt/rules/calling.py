"""Calling a rule by its address, so that one compiled trial loop serves every rule."""

from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.dispatcher import Dispatcher
from numba.core.typing import Signature
from numba.extending import intrinsic, overload

from lawgold._numerics.compiled import INLINE_OPTIONS
from lawgold.learners.mt.rules.record import RuleTrial

KINDS = {int: types.int64, bool: types.boolean, float: types.float64}
FIELDS = [KINDS[kind] for kind in RuleTrial.__annotations__.values()]
TRIAL = types.NamedTuple(FIELDS, RuleTrial)
# What is at an address takes one of these.
SCALAR = (TRIAL, types.float64[::1])
PER_SYNAPSE = (*SCALAR, types.float32[::1], types.float64, types.float32[::1])

Arguments = tuple[np.ndarray | float, ...]
in_python: dict[int, Callable[..., float]] = {}  # what plain Python calls for each address
_kept: list[Dispatcher] = []  # the code at the addresses


def call_rule(address: int, trial: RuleTrial, arguments: Arguments) -> float:
    """g, from a kernel or from Python. The address is that of `loading.load`.

    A scalar rule's `arguments` are `(memory,)`. A per-synapse rule's are `(memory, weights, scale,
    responses)`, and it leaves in `responses` what g is to multiply. A rule that fails raises an
    `InputError`, through any kernel.
    """
    return in_python[address](trial, *arguments)


def address_of(function: Dispatcher, signature: tuple[types.Type, ...]) -> int:
    """Compile a function that returns a float, and keep it for as long as the process lives."""
    _kept.append(function)
    function.compile(signature)
    compiled = function.overloads[signature]
    assert compiled.signature.return_type == types.float64
    return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)


@overload(call_rule, jit_options=INLINE_OPTIONS, strict=False)
def _in_a_kernel(*_: types.Type) -> Callable[[int, RuleTrial, Arguments], float]:
    return lambda address, trial, arguments: _call(address, trial, arguments)  # type: ignore[call-arg]


@intrinsic
def _call(
    _: object, address: types.Type, trial: types.NamedTuple, arguments: types.BaseTuple
) -> tuple[Signature, Callable[..., ir.Value]] | None:
    """Numba's own function pointers take long to pass to a kernel, and some swallow exceptions."""
    kinds = (TRIAL, *arguments)
    if kinds not in (SCALAR, PER_SYNAPSE):
        return None

    def build(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: list[ir.Value]
    ) -> ir.Value:
        fields = zip(cgutils.unpack_tuple(builder, values[1]), trial, FIELDS, strict=True)
        record = context.make_tuple(builder, TRIAL, [context.cast(builder, *f) for f in fields])
        convention = context.call_conv
        pointer = convention.get_function_type(types.float64, kinds).as_pointer()
        passed = [record, *cgutils.unpack_tuple(builder, values[2])]
        function = builder.inttoptr(values[0], pointer)
        status, g = convention.call_function(builder, function, types.float64, kinds, passed)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return g

    return types.float64(types.int64, trial, arguments), build
