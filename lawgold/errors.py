"""The error for bad input, and the hints that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause."""


def check_workers(workers: object) -> None:
    if workers is not None and not (isinstance(workers, Integral) and int(workers) >= 1):
        raise InputError(f"workers is {workers!r}, but it should be a whole number, at least 1.")


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the closest valid word, or all of them.

    >>> nearest("nuerons", ["neurons", "kind"])
    'Did you mean neurons?'
    """
    known = {choice.lower(): choice for choice in choices}
    match = get_close_matches(word.lower(), known, n=1)
    return (
        f"Did you mean {known[match[0]]}?" if match else f"Choose from {', '.join(known.values())}."
    )
