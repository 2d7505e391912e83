"""The error for bad input, and the hints that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause."""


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
