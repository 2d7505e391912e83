"""What `learner.rule` may be. Nothing here imports a heavy library."""

import inspect
import reprlib
from collections.abc import Callable
from typing import Literal

from lawgold._support.errors import InputError, nearest
from lawgold.learners.mt.rules.built_in import RULES
from lawgold.parameters.fields import When
from lawgold.parameters.function import OwnFunction, is_description, name_of

Rule = Literal["law-gold", "mean-reward", "reinforce", "perceptron", "hebbian"] | OwnFunction

ARGUMENTS = ("trial", "memory", "weights", "responses")
NEED_NOISE = ("reinforce", "hebbian")
HEBBIAN_BIAS_CONTROL = 2.0


def as_rule(given: object) -> str | OwnFunction:
    """The name of a built-in rule, or a user's function in a form that can be called."""
    for name, function in RULES.items():
        if given is function or (isinstance(given, str) and given == name):
            return name
    if isinstance(given, str):
        raise InputError(
            f"learner.rule is {given!r}, which does not exist. {nearest(given, RULES)} "
            "A rule of your own is given in Python, as a function."
        )
    if callable(given):
        argument_order(given)
    elif not (isinstance(given, OwnFunction) or is_description(given)):
        raise InputError(
            f"learner.rule is {reprlib.repr(given)}, but it should be one name or one function."
        )
    return OwnFunction.of(given)


def argument_order(function: Callable[..., object]) -> tuple[int, ...]:
    """Which of the `ARGUMENTS` a rule takes in each place: by their names, or else as listed."""
    name = name_of(function)
    if isinstance(function, type):
        raise InputError(f"learner.rule is the class {name}, but it should be a function.")
    try:
        every = inspect.signature(function).parameters.values()
    except ValueError:  # some that are written in C have none
        raise InputError(f"learner.rule is {name}, which does not say what it takes.") from None
    needed = [one for one in every if one.default is one.empty or one.name in ARGUMENTS]
    names = [one.name for one in needed]
    usual = ARGUMENTS[: len(names)]
    if len(names) in (2, 4) and all(one.kind <= one.POSITIONAL_OR_KEYWORD for one in needed):
        if set(names) == set(usual):
            return tuple(map(ARGUMENTS.index, names))
        if all(a == b or a not in ARGUMENTS for a, b in zip(names, usual, strict=True)):
            return tuple(range(len(names)))
    raise InputError(
        f"the rule {name} takes ({', '.join(map(str, needed))}), but a rule takes "
        "(trial, memory), or (trial, memory, weights, responses)."
    )


def reads_expectation(rule: object) -> bool:
    return rule == "law-gold" or isinstance(rule, OwnFunction)


class ReadsExpectation(When):
    def holds(self, value: object) -> bool:
        return reads_expectation(value)

    def __str__(self) -> str:
        return f"{self.key}={self.value} or a rule of your own"
