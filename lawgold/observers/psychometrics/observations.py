"""From a user's table, arrays or run to levels and responses, split into groups and blocks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from lawgold._support.errors import InputError
from lawgold.observers.psychometrics.pooling import Counts
from lawgold.results import export
from lawgold.tables import Table, read_table

MAX_FITS = 10_000
USUAL = {
    "level": "coherence coh level contrast intensity strength stimulus_level stim_level "
    "stimulus_intensity stimulus_strength motion_strength motion_coherence dot_coherence "
    "signed_coherence signed_coh signed_contrast signed_level .intensity",
    "correct": "correct corr is_correct accuracy acc hit outcome success response_correct "
    ".corr .correct",
    "n_correct": "n_correct num_correct number_correct n_corr hits n_hits correct_trials",
    "total": "n_total total n_trials trials n num_trials number_of_trials total_trials count",
    "choice": "choice response resp chose_right right_choice rightward n_rightward",
    "side": "side direction dir stimulus_side",
    "replicate": "replicate",
}


@dataclass(frozen=True)
class Observations:
    table: Table
    choices: bool  # whether a hit is a choice of +1, and not a correct trial
    level: np.ndarray
    hits: np.ndarray
    total: np.ndarray | None  # None for a table of trials
    by: list[str]  # the roles that label the groups
    max_level: float

    def split(self, block: int | None) -> Iterator[tuple[dict[str, str], range | None, Counts]]:
        """Each group's labels, each of its blocks' trial numbers from 1, and the counts there."""
        if not self.by and block is None:
            yield {}, None, Counts.of(self.level, self.hits, self.total)
            return
        labels = {self.table.columns[role]: self.table.labels(role) for role in self.by}
        keys = pd.DataFrame(dict(enumerate(codes for codes, _ in labels.values())))
        if block is not None:
            if self.total is not None:
                raise InputError("blocks need one row for each trial, but this table holds counts.")
            # Replicates trained side by side, so each counts its own trials.
            runs = [keys[key] for key in keys]
            if "replicate" in self.table.columns:
                runs.append(self.table.labels("replicate")[0])
            trial = np.arange(len(self.level))
            if runs:
                trial = pd.Series(trial).groupby(runs).cumcount().to_numpy()
            keys[len(labels)] = trial // block
        groups = keys.groupby(list(keys))
        if groups.ngroups > MAX_FITS:
            raise InputError(
                f"that makes {groups.ngroups:,} fits, and the limit is {MAX_FITS:,}. "
                "Use longer blocks, or a column with fewer labels."
            )
        for _, rows in sorted(groups.indices.items()):
            group = {name: words[codes[rows[0]]] for name, (codes, words) in labels.items()}
            span = None if block is None else range(trial[rows].min() + 1, trial[rows].max() + 2)
            total = None if self.total is None else self.total[rows]
            yield group, span, Counts.of(self.level[rows], self.hits[rows], total)


def observe(
    data: Any, given: Mapping[str, Any], by: Sequence[Any], blocks: bool, sheet: str | None
) -> Observations:
    """Read what `fit` was given. `given` has a heading, an array or None for each role."""
    groups = {"by" if i == 0 else f"by {i + 1}": column for i, column in enumerate(by)}
    source, named = _as_table(data, {**given, **groups}, bool(blocks))
    table = read_table(source, USUAL, named, labels=[*groups, "replicate"], sheet=sheet)
    if "correct" in named and "choice" in named:
        raise InputError("give `correct` to fit accuracy, or `choice` to fit choices, not both.")
    if "correct" in named or "choice" in named:
        response = "correct" if "correct" in named else "choice"
    else:
        order = ("n_correct", "correct") if "total" in named else ("correct", "n_correct")
        response = next((role for role in (*order, "choice") if role in table), "correct")

    exported = ("replicate", "trial") in pairwise(table.sheet.headings)
    extra = ["replicate"] if blocks and exported else []
    table = table.select("level", response, *groups, *extra)
    counted = response == "n_correct" or "total" in named or _holds_counts(table, response)
    if counted:
        table = table.select("total")
    choices = response == "choice"
    heading = table.columns["level"].lower()
    coherence = "coh" in heading
    if choices and "side" in table and table.numbers("level").min() >= 0:
        table = table.select("side")

    level = table.proportions("level", signed=True) if coherence else table.numbers("level")
    table.refuse("level", np.abs(level) > 1e100, "is too large to be a level.")
    if "side" in table.columns:
        level = level * table.sides("side")
    elif choices and coherence and level.min() >= 0:
        raise InputError(
            f"choices need signed levels, but column {table.columns['level']} is never negative. "
            "Name a column as `side`, or as `correct` to fit accuracy."
        )
    elif not choices and level.min() < 0:
        if not (coherence or "signed" in heading or "contrast" in heading) or "log" in heading:
            reason = (
                "is negative. If the sign is the stimulus side, head the column signed_level, "
                "or name a `choice`. If these are logarithms, undo them."
            )
            table.refuse("level", level < 0, reason)
        level = np.abs(level)

    total = None
    if counted:
        hits, total = table.counts(response), table.counts("total")
        table.refuse(response, hits > total, f"is more than column {table.columns['total']}.")
        table.refuse("total", (total == 0) & ~total.any(), "trials, here and in every row.")
    else:
        try:
            hits = table.sides(response) > 0 if choices else table.booleans(response)
        except InputError as error:
            hint = " If these are counts, name the `total`." if "total" in table else ""
            raise InputError(f"{error}{hint}") from None
    return Observations(table, choices, level, hits, total, [*groups], 1 if coherence else np.inf)


def _holds_counts(table: Table, response: str) -> bool:
    """Whether a column named like a trial's outcome is a count. Codes 1 and 2 are not."""
    if "total" not in table:
        return False
    try:
        return bool(np.mean(table.numbers(response) > 2) > 0.25)
    except InputError:
        return False


def _as_table(data: Any, given: Mapping[str, Any], blocks: bool) -> tuple[Any, dict[str, str]]:
    """Something that `read_table` opens, and the heading given for each role."""
    given = {role: value for role, value in given.items() if value is not None}
    arrays = {role: value for role, value in given.items() if np.ndim(value) > 0}
    if arrays:
        if data is not None:
            arrays = {"level": data} | arrays
        if isinstance(given.get("total"), Integral) and "level" in arrays:
            arrays["total"] = np.full(np.shape(arrays["level"]), given["total"])
        if {"level", *given} - {*arrays} or any(np.ndim(a) != 1 for a in arrays.values()):
            raise InputError("give a table and its headings, or a flat array for each column.")
        cells = {role: np.asarray(values) for role, values in arrays.items()}
        if len({len(values) for values in cells.values()}) > 1:
            lengths = ", ".join(f"{role} has {len(values)}" for role, values in cells.items())
            raise InputError(f"the arrays differ in length: {lengths}.")
        return cells, {role: role for role in cells}
    if data is None:
        raise InputError("there is nothing to fit: give a table, or arrays of levels and outcomes.")
    if hasattr(data, "data_vars"):
        export.check_unmixed(data, "correct", [*given.values(), *["phase"] * blocks])
        data = export.trials(data)
    elif isinstance(data, np.ndarray | list | tuple) and np.ndim(np.asarray(data, object)) == 2:
        rows = np.asarray(data, object)
        if rows.shape[1] not in (2, 3):
            raise InputError("rows are (level, correct), or (level, number correct, total).")
        names = ["level", "correct"] if rows.shape[1] == 2 else ["level", "n_correct", "n_total"]
        data = pd.DataFrame(data, columns=names)
    return data, given
