"""Compiling a user's rule. Unlike our kernels, it may allocate, and its indices are checked.

Whenever the compiled rule fails, the trial is put to it again as Python, which can say why.
"""

import math
import re
import textwrap
from collections.abc import Callable
from functools import partial
from inspect import isfunction, signature
from types import CellType, CodeType, FunctionType

import numba
import numpy as np
from numba.core import types
from numba.core.dispatcher import Dispatcher
from numba.extending import is_jitted
from numba.np.unsafe.ndarray import to_fixed_tuple

from lawgold._numerics.compiled import VECTOR_MATH, kernel, vector_kernel
from lawgold._support.errors import InputError
from lawgold.learners.mt.rules.calling import (
    PER_SYNAPSE,
    SCALAR,
    Arguments,
    address_of,
    call_rule,
    in_python,
)
from lawgold.learners.mt.rules.checking import LARGEST, CheckedRule, rehearse
from lawgold.learners.mt.rules.record import MEMORY, RuleTrial

READ_ONLY = types.Array(types.float32, 1, "C", readonly=True)
ANSWERS = types.Integer | types.Float | types.Boolean
ROUNDING = 1e-3  # of its largest answer, by which a compiled rule may differ from Python

# Only compiled code calls these.
_internal = partial(numba.njit, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class NotCompiledError(Exception):
    """Its message says why."""


def through_python(key: int, per_synapse: bool) -> int:
    """The address of what takes the GIL, and calls `in_python[key]`."""
    if per_synapse:
        entry = _internal(lambda t, m, w, scale, x: _ask_python(key, t, (m, w, scale, x)))
        return address_of(entry, PER_SYNAPSE)
    return address_of(_internal(lambda t, m: _ask_python(key, t, (m,))), SCALAR)


def compiled(key: int, checked: CheckedRule) -> int:
    """The address of the rule with its checks."""
    rule = _compile(checked)
    if checked.per_synapse:
        address = address_of(_per_synapse(key, rule, checked.order), PER_SYNAPSE)
    else:
        address = address_of(_scalar(key, rule, checked.order), SCALAR)
    if _departs(address, checked):
        raise NotCompiledError("compiled, it gives other answers")
    return address


def _departs(address: int, checked: CheckedRule) -> bool:
    """Numba is not quite Python: to it, 2 ** -1 is 0."""
    try:
        meant = rehearse(checked, checked.per_synapse)
        found = rehearse(lambda trial, *rest: _call(address, trial, rest), checked.per_synapse)
    except InputError:  # it may be made for other trials, or for one number of neurons
        return False
    return bool(np.abs(found - meant).max() > ROUNDING * np.abs(meant).max())


@kernel
def _call(address: int, trial: RuleTrial, arguments: Arguments) -> float:
    return call_rule(address, trial, arguments)


def _scalar(key: int, rule: Dispatcher, order: tuple[int, ...]) -> Dispatcher:
    first, second = order

    @_internal
    def attempt(arguments: tuple[RuleTrial, np.ndarray]) -> float:
        try:
            return 1.0 * rule(arguments[first], arguments[second])
        except Exception:
            return math.nan

    @_internal
    def entry(trial: RuleTrial, memory: np.ndarray) -> float:
        before = to_fixed_tuple(memory, MEMORY)
        g = attempt((trial, memory))
        if math.isfinite(g) and _within(memory, math.inf):
            return g
        _put_back(memory, before)
        return _ask_python(key, trial, (memory,))

    return entry


def _per_synapse(key: int, rule: Dispatcher, order: tuple[int, ...]) -> Dispatcher:
    first, second, third, fourth = order

    @_internal
    def attempt(
        given: tuple[RuleTrial, np.ndarray, np.ndarray, np.ndarray], out: np.ndarray
    ) -> bool:
        try:
            changes = rule(given[first], given[second], given[third], given[fourth])
        except Exception:
            return False
        if changes.size != out.size or not _within(changes, LARGEST):
            return False
        if not _within(given[1], math.inf):
            return False
        for j in range(out.size):
            out[j] = changes[j]
        return True

    @_internal
    def entry(
        trial: RuleTrial, memory: np.ndarray, weights: np.ndarray, scale: float, x: np.ndarray
    ) -> float:
        before = to_fixed_tuple(memory, MEMORY)
        if attempt((trial, memory, _read_only(weights * np.float32(scale)), _read_only(x)), x):
            return 1.0
        _put_back(memory, before)
        return _ask_python(key, trial, (memory, weights, scale, x))

    return entry


@_internal
def _ask_python(key: int, trial: RuleTrial, arguments: Arguments) -> float:
    with numba.objmode(g="float64"):
        g = _in_python(key, trial, arguments)
    return g


def _in_python(key: int, trial: RuleTrial, arguments: Arguments) -> float:
    return in_python[key](trial, *arguments)


@_internal(locals={"view": READ_ONLY})
def _read_only(values: np.ndarray) -> np.ndarray:
    view = values
    return view


@vector_kernel
def _within(values: np.ndarray, limit: float) -> bool:
    inside = True
    for j in range(values.size):
        inside &= abs(values[j]) < limit
    return inside


@vector_kernel
def _put_back(memory: np.ndarray, before: tuple[float, ...]) -> None:
    for j in range(MEMORY):
        memory[j] = before[j]


def _compile(checked: CheckedRule) -> Dispatcher:
    options = {"boundscheck": True, "fastmath": VECTOR_MATH if checked.per_synapse else False}
    rule = _with_helpers(_plain(checked.function), _internal(**options), {})
    kinds = (*SCALAR, READ_ONLY, READ_ONLY)
    try:
        rule.get_call_template(tuple(kinds[k] for k in checked.order), {})
    except Exception as error:  # Numba has many kinds, and not all are its own
        raise NotCompiledError(_reason(error)) from None
    answer = rule.nopython_signatures[0].return_type
    if isinstance(answer, types.Optional) and not checked.per_synapse:
        answer = answer.type  # None then fails, if it is ever returned
    is_row = isinstance(answer, types.Array) and answer.ndim == 1
    if is_row != checked.per_synapse or not isinstance(answer.dtype if is_row else answer, ANSWERS):
        raise NotCompiledError(f"it returns {answer}")
    return rule


def _plain(function: Callable[..., object]) -> FunctionType:
    """A function that does the same. The keywords of a `partial` become its defaults."""
    keywords = {}
    if isinstance(function, partial) and not function.args:
        keywords, function = function.keywords, function.func
    function = getattr(function, "py_func", function)  # to compile it again, with our checks
    if not isfunction(function):
        raise NotCompiledError("it is not a plain function")
    code, every = function.__code__, signature(function, follow_wrapped=False).parameters.values()
    values = [keywords.get(one.name, one.default) for one in every]
    defaults = tuple(value for value in values if value is not signature(function).empty)
    # Numba has no arguments that are keywords only.
    code = code.replace(co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0)
    return FunctionType(code, function.__globals__, None, defaults or None, function.__closure__)


def _with_helpers(
    function: FunctionType,
    jit: Callable[[FunctionType], Dispatcher],
    made: dict[FunctionType, Dispatcher],
) -> Dispatcher:
    """A compiled copy, which calls compiled copies of the plain functions that it names."""

    def helper(value: object) -> object:
        if is_jitted(value):
            value = value.py_func  # type: ignore[attr-defined]
        elif not isfunction(value) or _is_known(value):
            return value
        assert isfunction(value)
        return made[value] if value in made else _with_helpers(value, jit, made)

    scope, cells = dict(function.__globals__), function.__closure__ or ()
    closure = tuple(CellType() for _ in cells)
    copy = FunctionType(function.__code__, scope, None, function.__defaults__, closure)
    made[function] = jit(copy)
    for name in _names(function.__code__) & scope.keys():
        scope[name] = helper(scope[name])
    for new, old in zip(closure, cells, strict=True):
        new.cell_contents = helper(old.cell_contents)
    return made[function]


def _is_known(function: FunctionType) -> bool:
    """Whether Numba has its own form of it, as of many of NumPy's."""
    context = numba.core.registry.cpu_target.typing_context
    context.refresh()
    try:
        context.resolve_value_type(function)
    except ValueError:
        return False
    return True


def _names(code: CodeType) -> set[str]:
    inner = (_names(value) for value in code.co_consts if isinstance(value, CodeType))
    return set(code.co_names).union(*inner)


def _reason(error: Exception) -> str:
    """The line of Numba's long message that names the cause, and the code that it points to."""
    text = re.sub(r"\x1b\[\d+m", "", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    causes = [line for line in lines if not line.startswith(("Failed in", "Internal error"))]
    cause = causes[0] if causes else type(error).__name__
    if call := re.search(r"^ *>{3} (.*)", text, re.MULTILINE):
        cause = f"Numba has no {call[1]}"
    if "unify" in cause and "array" in cause and re.search("return type|phi", cause):
        cause = "it gives now an array and now a number. For no change, return 0 * responses"
    cause = re.sub(r" of type Module\(<module '(.*?)'.*", r" of \1", cause)
    place = re.search(r'File ".*", line (\d+)', text)
    return textwrap.shorten(cause, 200).rstrip(".:") + (f", in line {place[1]}" if place else "")
