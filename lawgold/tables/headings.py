"""Matching a table's headings to the roles that its columns play, and finding the header."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from itertools import filterfalse
from typing import NamedTuple

from lawgold.tables.options import NO_COLUMN

HEADER_ROWS = 100  # the header must be among the first rows

_UNIT = re.compile(r"\((.*)\)$|\[(.*)\]$|(%)|[\W_](ms|s|deg|pct|percent|db)$")
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)? ?%?")


def unit(heading: str) -> str:
    """The unit that a heading states, if any.

    >>> unit("Viewing time (ms)"), unit("coh_pct"), unit("coherence")
    ('ms', '%', '')
    """
    found = _UNIT.search(heading.casefold())
    word = "".join(found.groups("")).strip() if found else ""
    return "%" if "%" in word or word in ("pct", "percent") else word


@lru_cache(2**16)
def plain(heading: str) -> str:
    """A heading without its case, unit and punctuation."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", heading.casefold()))


def words_of(heading: str) -> list[str]:
    """
    >>> words_of("logContrast (dB)")
    ['log', 'contrast', 'db']
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])", " ", heading).casefold())


def among(heading: str, names: str) -> bool:
    """Whether a heading is one of these names. A name such as `.corr` is an ending."""
    return bool(_positions([heading], names))


def _positions(headings: Sequence[str], names: str) -> list[int]:
    whole, endings = _parsed(names)
    return [
        i
        for i, heading in enumerate(headings)
        if plain(heading) in whole or (endings and heading.casefold().endswith(endings))
    ]


@cache
def _parsed(names: str) -> tuple[set[str], tuple[str, ...]]:
    endings = tuple(name for name in names.split() if name.startswith("."))
    return {plain(name) for name in names.split() if name not in (*endings, "|")}, endings


class Roles(NamedTuple):
    """Each role's usual headings, and the columns that the user gave instead.

    Usual headings after a | count only if the table has none of those before it.
    """

    usual: Mapping[str, str]
    given: Mapping[str, str]
    labels: Collection[str] = ()  # these roles stay text, so that subject 007 is not subject 7

    def candidates(self, role: str, headings: Sequence[str]) -> list[int]:
        """The positions of the columns that could play a role."""
        if role not in self.given:
            return self._suggested(role, headings)
        name = self.given[role].strip()
        if found := _headed(name, headings):
            return found
        is_position = re.fullmatch(r"[1-9][0-9]{0,6}", name) and int(name) <= len(headings)
        return [int(name) - 1] if is_position else []

    def is_off(self, role: str) -> bool:
        return role in self.usual and self.given.get(role, "").casefold() == NO_COLUMN

    def score(self, cells: Sequence[str]) -> int:
        """How much a row looks like the header: the number of roles that it fills by name."""
        words = [cell for cell in set(cells) if cell and not _NUMBER.fullmatch(cell)]
        by_name = sum(bool(_headed(name, words)) for name in self.given.values())
        usual = (names for role, names in self.usual.items() if role not in self.given)
        return by_name + sum(bool(_positions(words, names)) for names in usual)

    def _suggested(self, role: str, headings: Sequence[str]) -> list[int]:
        # A column given for one role leaves the others, unless it only labels groups of rows.
        rivals = [other for other in self.given if other in self.usual]
        taken = {i for other in rivals for i in self.candidates(other, headings)}
        for names in self.usual.get(role, "").split("|"):
            if found := [i for i in _positions(headings, names) if i not in taken]:
                return found
        return []


def _headed(name: str, headings: Sequence[str]) -> list[int]:
    if name.casefold() == NO_COLUMN:
        return []
    for form in (str, str.casefold, plain):
        if found := [i for i, heading in enumerate(headings) if form(heading) == form(name) != ""]:
            return found
    return []


class Header(NamedTuple):
    score: int
    width: int  # its number of cells that are not empty, or else that of the first row of data
    headings: list[str]  # empty if the table has none
    start: int  # the position of the first row below it


def find_header(rows: Sequence[list[str]], roles: Roles, given: int | None) -> Header:
    """The row that fills the most roles, or else the row of words above the first number.

    `given` is the user's answer: a position among `rows` from 1, or 0 for no header.
    """
    rows = [*rows, []]
    widths = [sum(map(bool, row)) for row in rows]
    numeric = [any(map(_NUMBER.fullmatch, row)) for row in rows]
    if given == 0:
        return Header(0, max(widths), [], numeric.index(True) if any(numeric) else 0)
    if given is not None:
        top = min(given, len(rows)) - 1
        return Header(roles.score(rows[top]), widths[top], rows[top], top + 1)

    score_of = cache(roles.score)  # most rows hold the same few words
    scores = [score_of(tuple(filterfalse(_NUMBER.fullmatch, row))) for row in rows]
    # A row of data may hold one usual heading, such as the outcome `correct`.
    scores = [0 if score == 1 and numeric[i] else score for i, score in enumerate(scores)]
    top = max(range(len(rows)), key=lambda i: (scores[i], widths[i]))
    if not scores[top] and any(numeric):
        usual_width = max(sorted({*widths} - {0}, reverse=True), key=widths.count)
        full = [i for i in range(len(rows)) if 2 * widths[i] > usual_width]
        first = next((i for i in full if numeric[i]), numeric.index(True))
        above = [i for i in full if i < first]
        if not above:
            return Header(0, usual_width, [], numeric.index(True))
        top = above[-1]
    return Header(scores[top], widths[top], rows[top], top + 1)
