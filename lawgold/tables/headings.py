"""Matching a table's headings to the roles that its columns play."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

_UNIT = re.compile(r"\((.*)\)$|\[(.*)\]$|(%)|[\W_](ms|s|deg|pct|percent)$")


def unit(heading: str) -> str:
    """The unit that a heading states, if any.

    >>> unit("Viewing time (ms)"), unit("coh_pct"), unit("coherence")
    ('ms', '%', '')
    """
    found = _UNIT.search(heading.casefold())
    word = "".join(found.groups("")).strip() if found else ""
    return "%" if "%" in word or word in ("pct", "percent") else word


@lru_cache(4096)
def plain(heading: str) -> str:
    """A heading without its case, unit and punctuation."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", heading.casefold()))


@cache
def _usual(names: str) -> tuple[set[str], tuple[str, ...]]:
    """The whole headings, and the endings."""
    endings = tuple(name for name in names.split() if name.startswith("."))
    return {plain(name) for name in names.split() if name not in endings}, endings


class Roles(NamedTuple):
    """Each role's usual headings, and the headings that the user gave instead."""

    usual: Mapping[str, str]
    given: Mapping[str, str]

    def candidates(self, role: str, headings: Sequence[str]) -> list[int]:
        """The positions of the columns that could play a role."""
        if role in self.given:
            name = self.given[role].strip()
            for form in (str, str.casefold, plain):
                if found := [i for i, h in enumerate(headings) if form(h) == form(name) != ""]:
                    return found
            return []
        whole, endings = _usual(self.usual.get(role, ""))
        # A column given for one role leaves the others, unless it only labels groups of rows.
        rivals = [other for other in self.given if other in self.usual]
        taken = {i for other in rivals for i in self.candidates(other, headings)}
        return [
            i
            for i, heading in enumerate(headings)
            if i not in taken and (plain(heading) in whole or heading.casefold().endswith(endings))
        ]

    def score(self, cells: Sequence[str]) -> int:
        """How much a row looks like the header: the number of roles that it fills."""
        words = [
            cell for cell in cells if cell.strip("0123456789.,-") or cell in self.given.values()
        ]
        return sum(
            bool(words and self.candidates(role, words)) for role in {*self.usual, *self.given}
        )
