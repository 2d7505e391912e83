"""Matching a table's headings to the roles that its columns play."""

import re
from collections.abc import Mapping, Sequence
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


def plain(heading: str) -> str:
    """A heading without its case, unit and punctuation."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", heading.casefold()))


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
        names = self.usual.get(role, "").split()
        whole = {plain(name) for name in names if not name.startswith(".")}
        endings = tuple(name for name in names if name.startswith("."))
        taken = {i for other in self.given for i in self.candidates(other, headings)}
        return [
            i
            for i, heading in enumerate(headings)
            if i not in taken and (plain(heading) in whole or heading.casefold().endswith(endings))
        ]

    def score(self, cells: Sequence[str]) -> int:
        """How much a row looks like the header: the number of roles that it fills."""
        return sum(bool(self.candidates(role, cells)) for role in {*self.usual, *self.given})
