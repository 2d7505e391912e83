"""Any rule, made ready for `call_rule`: compiled, or else as Python with a note that says why."""

import threading
import warnings
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numba import config

from lawgold._numerics.compiled import kernel
from lawgold.learners.mt.rules.built_in import RULES
from lawgold.learners.mt.rules.calling import SCALAR, address_of, in_python
from lawgold.learners.mt.rules.checking import CheckedRule, rehearse
from lawgold.parameters.function import OwnFunction

MISSING = 0  # the address of a rule that is known only from a file. Frozen trials never call it


class Loaded(NamedTuple):
    address: int
    per_synapse: bool = False
    note: str = ""  # why it runs as Python, if it was to be compiled and is not


_lock = threading.Lock()
_loaded: dict[tuple[str, bool], Loaded] = {}


def load(rule: str | OwnFunction, for_kernel: bool = True) -> Loaded:
    """`rule` is what `as_rule` gives. Each is compiled once in a process.

    The address always serves Python, and with `for_kernel` it serves kernels too.
    """
    for_kernel = for_kernel and not config.DISABLE_JIT
    with _lock:
        if isinstance(rule, str):
            return _built_in(rule, for_kernel)
        if rule.function is None:
            return Loaded(MISSING)
        checked, key = CheckedRule(rule.name, rule.function), tag_of(rule)
        in_python[key] = checked
        if (rule.digest, for_kernel) not in _loaded:
            made = _own(key, checked) if for_kernel else Loaded(key, checked.per_synapse)
            _loaded[rule.digest, for_kernel] = made
        loaded = _loaded[rule.digest, for_kernel]
        in_python[loaded.address] = checked
        return loaded


def tag_of(rule: str | OwnFunction) -> int:
    """A number for a rule, which is the same in every process, and is no address."""
    return -1 - list(RULES).index(rule) if isinstance(rule, str) else -int(rule.digest, 16)


def try_out(
    rule: OwnFunction, feedbacks: tuple[bool, ...], noise: float, neurons: int, for_kernel: bool
) -> None:
    """Refuse a rule that fails on typical trials with or without feedback, and give any notes."""
    assert rule.function
    checked = CheckedRule(rule.name, rule.function)
    answers = partial(rehearse, checked, checked.per_synapse, feedbacks, noise, neurons)
    if not np.array_equal(answers(), answers()):
        warnings.warn(
            f"the rule {rule} gave two answers to the same trials, so a seed will not repeat its "
            "results. Keep its state in memory, and draw no random numbers.",
            stacklevel=1,
        )
    if note := load(rule, for_kernel).note:
        warnings.warn(f"the rule {rule} runs as Python, which is slower: {note}.", stacklevel=1)


@cache
def _built_in(name: str, for_kernel: bool) -> Loaded:
    address = address_of(kernel(RULES[name]), SCALAR) if for_kernel else tag_of(name)
    in_python[address] = RULES[name]
    return Loaded(address)


def _own(key: int, checked: CheckedRule) -> Loaded:
    from lawgold.learners.mt.rules.compiling import NotCompiledError, compiled, through_python

    try:
        return Loaded(compiled(key, checked), checked.per_synapse)
    except NotCompiledError as error:
        return Loaded(through_python(key, checked.per_synapse), checked.per_synapse, str(error))
