"""Attaching a user's own Brian2 monitors."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from brian2 import NeuronGroup

Made = TypeVar("Made")
Attach = Callable[["NeuronGroup", "NeuronGroup"], list[object]]

attaching: ContextVar[Attach | None] = ContextVar("attaching", default=None)


@contextmanager
def monitors(make: Callable[["NeuronGroup", "NeuronGroup"], Made]) -> Iterator[list[Made]]:
    """Watch the training trials of each `run` in this block with Brian2 monitors of your own.

    They see those trials end to end on one time axis, and none of the frozen tests. They do not
    reach the workers of a scan.

    Args:
        make: A function of the two Brian2 groups, `neurons` and `decision`, which returns a
            monitor, or a list or a dict of them.

    Returns:
        A context whose list collects what `make` returned, for one replicate after another.
    """
    made: list[Made] = []

    def attach(neurons: "NeuronGroup", decision: "NeuronGroup") -> list[object]:
        given = make(neurons, decision)
        made.append(given)
        if isinstance(given, Mapping):
            return list(given.values())
        return list(given) if isinstance(given, list | tuple) else [given]

    token = attaching.set(attach)
    try:
        yield made
    finally:
        attaching.reset(token)
