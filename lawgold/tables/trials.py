"""An observer's trials. Every command reads them here, and so gets the same rows."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import cached_property

import numpy as np

from lawgold._support.errors import InputError
from lawgold.parameters.task import MAX_DURATION, MAX_REWARD
from lawgold.tables.headings import among, unit, words_of
from lawgold.tables.levels import LOGARITHMS, Levels, read_levels
from lawgold.tables.options import TableOptions
from lawgold.tables.responses import (
    COUNTS,
    RIGHTWARD_COUNTS,
    SHARES,
    TRUTHS,
    Responses,
    decode,
    holds_tallies,
    meanings,
    read_tallies,
    read_totals,
)
from lawgold.tables.sources import Source
from lawgold.tables.table import Table, read_table

RESPONSES = "response resp .response"  # headings of choices in some labs, of outcomes in others

# A new role is an entry here, and a field of `TableOptions` with the same name.
USUAL = {
    "level": "coherence coh level contrast intensity strength stimulus_level stim_level "
    "stimulus_intensity stimulus_strength motion_strength motion_coherence dot_coherence "
    "signed_coherence signed_coh signed_contrast signed_level .intensity",
    "left_level": "",
    "right_level": "",
    "side": "direction dir motion_direction dot_direction | side stimulus_side",
    "choice": f"choice chose_right right_choice rightward | {RIGHTWARD_COUNTS} | {RESPONSES}",
    "correct": "correct corr is_correct accuracy acc hit outcome success response_correct "
    f".corr .correct | {COUNTS} | {SHARES}",
    "total": "n_total total n_trials trials n num_trials number_of_trials total_trials count",
    "duration": "duration dur viewing_time view_time viewing_duration",
    "reward": "reward rewarded reward_amount reward_size",
    "answer": "answer",  # an index, as in our own tables of more than two choices
    "condition": "condition",
    "task": "task",
    "replicate": "replicate",
}
LABELS = ("condition", "task", "replicate")
NEEDED_BY = {
    "left_code": ("side", "choice"),
    "correct_code": ("correct",),
    "no_response": ("choice", "correct"),
    "duration_units": ("duration",),
}
TYPO = 0.8  # how alike two words are, at least
RELIABLE = 2  # standard errors


def read_trials(
    source: Source,
    options: TableOptions,
    *,
    groups: Mapping[str, str] | None = None,
    need: Collection[str] = (),
    prefer: Collection[str] = (),
    labels: Mapping[str, str] | None = None,
) -> "Trials":
    """Read a table of trials or of counts.

    `groups` gives roles of the caller's own to columns of labels. A row is skipped if it lacks
    the level, the response, a group, a column that the user named, or one of the roles in `need`.
    Those in `prefer` are needed if the table has them. `labels` gives the usual headings of further
    roles, which it may lack.

    >>> cells = {"Coh": ["12.8%", "", "-51.2%"], "Correct": ["TRUE", "TRUE", "FALSE"]}
    >>> trials = read_trials(cells, TableOptions())
    >>> trials.level(), trials.side(), trials.correct().hits
    (array([0.128, 0.512]), array([ 1, -1]), array([1., 0.]))
    >>> print(trials.table.report())
    Columns: level = Coh, correct = Correct
    Rows skipped: 1 row without Coh (1)
    """
    groups, labels = groups or {}, labels or {}
    given = {role: getattr(options, role, None) for role in USUAL} | {**groups}
    table = read_table(
        source, USUAL | {**labels}, given, labels=[*LABELS, *groups, *labels], options=options
    )
    need = [*need, *(role for role in prefer if role in table)]
    _refuse_idle_options(table)
    named = [role for role in USUAL if role in table.roles.given and role in table]
    responses = [role for role in ("correct", "choice") if role in table]
    if options.no_response is None:  # otherwise a choice is only looked at for want of an outcome
        responses = responses[:1]
    roles = [*responses, *(role for role in named if role != "reward"), *need]
    if "correct" not in responses and "side" in table:
        roles.append("side")
    if not responses and "duration" in table:
        roles.append("duration")
    # At level 0 there need be no side, and so a choice there need not be right or wrong.
    spared = {"side", "correct"} if "choice" in roles else {"side"}

    if options.left_level is None:
        _refuse_two_levels(table)
        table.select("level")
    else:
        table.use("left_level")
        table.use("right_level")
        table.skip(table.lacks("left_level") & table.lacks("right_level"), "without a level")
    _skip_unanswered(table, responses)
    table.select(*(role for role in roles if role not in {*spared, "left_level", "right_level"}))
    for role in sorted(spared.intersection(roles)):
        _skip_unless_zero(table, role)
    for role in groups:
        _select_group(table, role)

    if "choice" in named and "correct" not in named:
        responses = ["choice"]
    counted = bool(responses) and holds_tallies(table, responses[0])
    if counted and not options.row_trials:
        table.select("total")
    return Trials(table, counted, list(groups))


def _refuse_idle_options(table: Table) -> None:
    for option, roles in NEEDED_BY.items():
        if getattr(table.options, option) and not any(role in table for role in roles):
            raise InputError(
                f"{option} would have no effect, as {table.sheet.name} has no column that is known "
                f"to be `{'` or `'.join(roles)}`. Name one."
            )


def _skip_unanswered(table: Table, responses: list[str]) -> None:
    given = table.options.no_response or ()
    for role in responses if given else ():
        column, codes = table.column(role), [code.removeprefix(f"{role}:") for code in given]
        unanswered = column.is_one_of(codes)
        # One subject may have answered every trial, so a code need not occur, unless it is a typo.
        if column.words is not None and not unanswered.any():
            for code in codes:
                if meant := get_close_matches(code, column.labels()[1], n=1, cutoff=TYPO):
                    raise InputError(
                        f"column {column.heading} is never {code}. Did you mean {meant[0]}?"
                    )
        if role == "correct" and "choice" in responses:  # a 0 for no choice is not a 0 for wrong
            unanswered &= np.isnan(meanings(table, role))
        table.skip(unanswered, "with no response")
    # Programs score a trial without a choice as wrong. If any such trial is right, as in a
    # go/no-go task, then an empty cell is an answer.
    if responses == ["correct"] and table.is_plain("choice"):
        lacking = table.lacks("choice")
        if lacking.any() and not (meanings(table, "correct")[lacking] > 0).any():
            table.skip(
                lacking & ~table.lacks("correct"), f"without {table.column('choice').heading}"
            )


def _refuse_two_levels(table: Table) -> None:
    left, right = (
        [heading for heading in table.sheet.headings if side in words_of(heading)]
        for side in ("left", "right")
    )
    if left and right and "level" not in table:
        raise InputError(
            f"{table.sheet.name} has no column that is known to be `level`. Name one, or if each "
            f"side has its own, set `left_level={left[0]}` and `right_level={right[0]}`."
        )


def _skip_unless_zero(table: Table, role: str) -> None:
    lacking = table.lacks(role)
    if lacking.any():
        lacking = lacking & (read_levels(table).values != 0)
    table.skip(lacking, f"without {table.column(role).heading}")


def _select_group(table: Table, role: str) -> None:
    column, lacking = table.column(role), table.lacks(role)
    if 0.5 <= lacking.mean() < 1:
        column.refuse(
            lacking,
            "is one of many. If each stands for the label above it, set "
            f"`fill_down={column.heading}`. To skip such rows, set `keep={column.heading}!=`.",
        )
    table.select(role)


class Trials:
    """Each column is checked when it is asked for, so one that is not used cannot be refused."""

    def __init__(self, table: Table, counted: bool, groups: list[str]) -> None:
        self.table, self.options = table, table.options
        self.groups = groups  # the roles that label them
        self.counted = counted  # whether a row stands for several trials

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def levels(self) -> Levels:
        """The levels with the signs that the table gives them."""
        return read_levels(self.table)

    def level(self, coherence: bool = False) -> np.ndarray:
        """Each level's size. `coherence` says that it is one, whatever its heading."""
        values = self.levels.values
        return np.abs(values) if self._signs_are_sides(coherence) else values

    def side(self, coherence: bool = False, listed: np.ndarray | None = None) -> np.ndarray:
        """-1 for left, +1 for right, and 0 where the table does not say.

        `listed` stands in for the column of sides, where the caller has its own way to read it.
        """
        signed = self._signs_are_sides(coherence)
        if "side" not in self.table:
            listed = np.zeros(len(self), int)
        elif not signed:
            unknown = self.table.lacks("side") & (self.levels.values != 0)
            self.table.refuse("side", unknown, self._name_to_skip("side"))
        if listed is None:
            listed = self._listed_sides()
        if not signed:
            return listed
        signs = np.sign(self.levels.values).astype(int)
        if self.options.left_level:  # at level 0, the column that has a value is the side
            shown = self.table.lacks("left_level").astype(int) - self.table.lacks("right_level")
            signs = np.where(signs, signs, shown)
        if listed.any():
            self.table.refuse(
                "side",
                signs * listed < 0,
                "contradicts the sign of the level, which is negative for left. If the column is "
                "something else, such as a hemifield, set `side=none`.",
            )
        return np.where(signs, signs, listed)

    def duration(self) -> np.ndarray:
        """Viewing times in seconds."""
        column = self.table.use("duration")
        column.refuse(self.table.lacks("duration"), self._name_to_skip("duration"))
        in_ms = (self.options.duration_units or unit(column.heading)) in ("ms", "msec")
        seconds = column.numbers() / (1000 if in_ms else 1)
        column.refuse(
            (seconds <= 0) | (seconds > MAX_DURATION),
            f"is not a viewing time of up to {MAX_DURATION} s. For milliseconds set "
            "`duration_units=ms`, and for something else `duration=none`.",
        )
        return seconds

    def reward(self, alternatives: int = 2) -> np.ndarray:
        """The amounts, with NaN for an empty cell, which means that there was no feedback.

        Where just the errors are empty, though, they earned nothing.
        """
        column, lacking = self.table.use("reward"), self.table.lacks("reward")
        amounts = np.where(np.isnan(column.floats), column.decoded(TRUTHS), column.floats)
        column.refuse(
            ~lacking & ~((amounts >= 0) & (amounts <= MAX_REWARD)),
            f"is not an amount from 0 to {MAX_REWARD:,}. For something else, set `reward=none`.",
        )
        if lacking.any() and self.has_outcomes():
            correct = self.correct(alternatives).hits
            if lacking[correct == 0].all() and not lacking[correct == 1].any():
                return np.where(lacking, 0.0, amounts)
        return np.where(lacking, np.nan, amounts)

    def has_outcomes(self) -> bool:
        """Whether `correct` has anything to go by."""
        has_sides = "side" in self.table or self.looks_signed()
        return "correct" in self.table or ("choice" in self.table and has_sides)

    def correct(self, alternatives: int = 2) -> Responses:
        """The outcomes: the table's own, or else whether each choice was the side.

        A choice at level 0 may have no right answer, and then counts a half.
        """
        if "correct" in self.table or "choice" not in self.table:
            return self._responses("correct")
        if alternatives > 2:
            return self._same_answers(alternatives)
        _, (hits, total) = self.choices()
        side, trials = self.side(), 1 if total is None else total
        if not side.any():
            raise InputError(
                f"{self.table.sheet.name}: to know which choices were correct, name a column as "
                "`side` or as `correct`, or set `signed=true`."
            )
        return Responses(np.select([side > 0, side < 0], [hits, trials - hits], trials / 2), total)

    def choices(self) -> tuple[np.ndarray, Responses]:
        """The levels along which choices turn from left to right, and the rightward choices."""
        level = self.levels.values
        if self._may_be_outcomes() and not ("side" in self.table or self.looks_signed()):
            raise self._outcomes_or_choices()
        responses = self._responses("choice")
        if self._sides_sign_levels():
            level = self.level() * self.side()
        elif self.levels.is_coherence and level.min() >= 0 and self.options.side is None:
            raise InputError(
                f"{self.table.sheet.name}: choices need signed levels, but a coherence is never "
                "negative here. Name the column of sides as `side`, or set `side=none` if there "
                f"are none. The headings are: {', '.join(self.table.sheet.headings[:50])}."
            )
        # Outcomes follow the level's size, and so do choices if the side is only a hemifield.
        if _prefers(np.abs(level), level, responses):
            if self._may_be_outcomes():
                raise self._outcomes_or_choices()
            if self.options.side is None and "side" in self.table.columns:
                raise self._answer_or_hemifield()
        return level, responses

    def _responses(self, role: str) -> Responses:
        self.table.use(role)
        if self.counted:
            return read_tallies(self.table, role)
        lacking = self.table.lacks(role)
        hits = decode(self.table, role, ~lacking)
        return Responses(np.where(lacking, 0.5, hits) if lacking.any() else hits, None)

    def _same_answers(self, alternatives: int) -> Responses:
        """With more than two answers, sides and choices must be written alike."""
        role = "answer" if "answer" in self.table and "side" not in self.table else "side"
        side, choice = self.table.use(role), self.table.use("choice")
        codes = side.labels()[1]
        if len(codes) > alternatives:
            raise InputError(
                f"{self.table.sheet.name}: column {side.heading} has more than {alternatives} "
                f"answers: {side.listed()}."
            )
        answers = {code: float(i) for i, code in enumerate(codes)}
        chosen = choice.decoded(answers)
        choice.refuse(
            np.isnan(chosen),
            f"is none of the answers in column {side.heading}: {side.listed()}. Name a column "
            "as `correct`, or give a code for `no_response`.",
        )
        same = (chosen == side.decoded(answers)).astype(float)
        total = read_totals(self.table) if self.counted else None
        return Responses(same if total is None else same * total, total)

    def _listed_sides(self) -> np.ndarray:
        lacking = self.table.lacks("side")
        self.table.use("side")
        rightward = decode(self.table, "side", ~lacking)
        return np.where(lacking, 0, 2 * rightward - 1).astype(int)

    def _name_to_skip(self, role: str) -> str:
        heading = self.table.column(role).heading
        return f"is no {role}. Set `{role}={heading}` to skip such rows, or else `{role}=none`."

    def _signs_are_sides(self, coherence: bool = False) -> bool:
        """A negative level may be on the left, or a logarithm, or on a scale without a zero."""
        if self.looks_signed(coherence):
            return True
        if self.options.signed is None and self.levels.values.min() < 0:
            self.table.refuse(
                "level",
                self.levels.values < 0,
                "is negative. If its sign is the side, set `signed=true`. If it is a logarithm, "
                f"set {LOGARITHMS}. If the scale only runs below 0, set `signed=false`. If it "
                "marks a missing level, give it as `missing`.",
            )
        return False

    def looks_signed(self, coherence: bool = False) -> bool:
        """Whether the user says so, or a heading does and the values bear it out."""
        if self.options.left_level:
            return True
        heading, values = self.table.column("level").heading, self.levels.values
        if self.options.signed and self.levels.units.e_fold:
            raise InputError(f"column {heading} cannot be both signed and logarithmic.")
        if self.options.signed is not None:
            return self.options.signed
        if values.min() >= 0:
            return False
        if "signed" in words_of(heading):
            return True
        if values.max() <= 0 or _is_lone_marker(values):
            return False
        if coherence or self.levels.is_coherence:
            return True
        return "contrast" in heading.casefold() and not self._rises_through_zero()

    def _rises_through_zero(self) -> bool:
        """Whether accuracy follows the levels more closely than their sizes, as for logarithms."""
        if "correct" not in self.table:
            return False
        values, correct = self.levels.values, self._responses("correct")
        return _correlation(values, correct) > _correlation(np.abs(values), correct)

    def _sides_sign_levels(self) -> bool:
        if "side" not in self.table:
            return False
        if self.options.names("side") or self.levels.values.min() >= 0:
            return True
        return not self._signs_are_sides()

    def _may_be_outcomes(self) -> bool:
        """Whether neither the user, the heading nor the codes say that these are choices."""
        column = self.table.column("choice")
        said = self.options.choice or self.options.left_code or "correct" in self.table
        worded = column.is_one_of(("left", "right", "l", "r")).all()
        return among(column.heading, RESPONSES) and not said and not worded

    def _outcomes_or_choices(self) -> InputError:
        heading = self.table.column("choice").heading
        return InputError(
            f"{self.table.sheet.name}: column {heading} may say whether a trial was correct, "
            f"or what was chosen. Set `correct={heading}` or `choice={heading}`."
        )

    def _answer_or_hemifield(self) -> InputError:
        heading = self.table.column("side").heading
        return InputError(
            f"{self.table.sheet.name}: column {heading} may be the right answer, but the "
            "choices follow the levels better without it, as if it were a hemifield. Set "
            f"`side={heading}` for the first, or `side=none` for the second."
        )


def _prefers(rival: np.ndarray, level: np.ndarray, responses: Responses) -> bool:
    """Whether the responses follow a rival reading of the levels reliably, and more closely."""
    trials = responses.hits.size if responses.total is None else responses.total.sum()
    needed = max(abs(_correlation(level, responses)), RELIABLE / np.sqrt(trials))
    return abs(_correlation(rival, responses)) > needed


def _correlation(level: np.ndarray, responses: Responses) -> float:
    """Pearson's, over single trials."""
    total = np.ones(level.size) if responses.total is None else responses.total
    centred = level - level @ total / total.sum()
    share = responses.hits.sum() / total.sum()
    spread = np.sqrt(centred**2 @ total * total.sum() * share * (1 - share))
    return float(centred @ (responses.hits - share * total) / spread) if spread > 0 else 0.0


def _is_lone_marker(levels: np.ndarray) -> bool:
    """Whether the one negative value, such as -1 for none, is larger than every other level."""
    lowest = levels.min()
    return bool(lowest <= -1 and -lowest > levels.max() and (levels[levels < 0] == lowest).all())
