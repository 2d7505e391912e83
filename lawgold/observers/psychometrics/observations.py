"""From a user's table, arrays or run to levels and responses, split into groups and blocks."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from lawgold._support.errors import InputError
from lawgold.observers.psychometrics.estimate import Reading
from lawgold.observers.psychometrics.options import Options
from lawgold.observers.psychometrics.pooling import Counts
from lawgold.observers.staircase import Staircase
from lawgold.results import export
from lawgold.results.description import experiment_and_grid
from lawgold.tables.levels import Units
from lawgold.tables.options import TableOptions
from lawgold.tables.responses import Responses
from lawgold.tables.sources import Source
from lawgold.tables.table import Table
from lawgold.tables.trials import USUAL, Trials, read_trials

if TYPE_CHECKING:
    import xarray as xr

MAX_FITS = 10_000

Part = tuple[dict[str, str], range | None, Counts]


@dataclass(frozen=True)
class Observations:
    table: Table
    reading: Reading
    kind: str  # of curve
    level: np.ndarray  # on a linear scale
    units: Units
    max_level: float
    responses: Responses
    by: list[str]  # the roles that label the groups
    doubts: tuple[str, ...]

    def split(self, block: int | None) -> Iterator[Part]:
        """Each group's labels, each of its blocks' trial numbers from 1, and the counts there."""
        hits, total = self.responses
        labels = {self.table.columns[role]: self.table.column(role).labels() for role in self.by}
        keys = [codes for codes, _ in labels.values()]
        if block is not None:
            trial = self._trial_numbers(keys)
            keys.append(trial // block)
        if "task" in self.table and not _is_settled(self.table.column("task").labels()[0], keys):
            tasks = self.table.column("task")
            if block is None:
                raise InputError(
                    f"{self.table.sheet.name}: this would mix trials with different tasks: "
                    f"{tasks.listed()}. Fit them apart with `by={tasks.heading}`, choose one with "
                    f"`keep={tasks.heading}={tasks.cell(0)}`, or pool them with `task=none`."
                )
            # A block in which the task changes is fitted in parts.
            labels[tasks.heading] = tasks.labels()
            keys.append(tasks.labels()[0])
        if not keys:
            yield {}, None, Counts.of(self.level, hits, total)
            return
        for rows in rows_by_group(keys):
            group = {name: words[codes[rows[0]]] for name, (codes, words) in labels.items()}
            span = None if block is None else range(trial[rows].min() + 1, trial[rows].max() + 2)
            totals = None if total is None else total[rows]
            yield group, span, Counts.of(self.level[rows], hits[rows], totals)

    def _trial_numbers(self, groups: list[np.ndarray]) -> np.ndarray:
        """Each trial's place in its group, from 0."""
        if self.responses.total is not None:
            raise InputError("blocks need one row for each trial, but this table holds counts.")
        # The replicates of an exported run trained side by side, so each counts its own trials.
        if ("replicate", "trial") in pairwise(self.table.sheet.headings):
            groups = [*groups, self.table.column("replicate").labels()[0]]
        trial = np.arange(self.level.size)
        return pd.Series(trial).groupby(groups).cumcount().to_numpy() if groups else trial


def _combined(keys: list[np.ndarray]) -> np.ndarray:
    """One code for each combination of keys, in their order. Each key is a code from 0."""
    codes = keys[0]
    for key in keys[1:]:
        codes = pd.factorize(codes * (key.max() + 1) + key, sort=True)[0]
    return codes


def _is_settled(labels: np.ndarray, keys: list[np.ndarray]) -> bool:
    """Whether the rows that agree in their keys also agree in their label."""
    groups = _combined(keys).max() if keys else 0
    return bool(_combined([*keys, labels]).max() == groups)


def rows_by_group(keys: list[np.ndarray]) -> list[np.ndarray]:
    codes = _combined(keys)
    if codes.max() >= MAX_FITS:
        raise InputError(
            f"that makes {codes.max() + 1:,} fits, and the limit is {MAX_FITS:,}. "
            "Use longer blocks, or a column with fewer labels."
        )
    order = np.argsort(codes.astype(np.int16), kind="stable")  # short integers sort in one pass
    return np.split(order, np.cumsum(np.bincount(codes))[:-1])


def trials_of(
    data: object,
    given: Mapping[str, object],
    by: object = None,
    need: Collection[str] = (),
    prefer: Collection[str] = (),
    labels: Mapping[str, str] | None = None,
) -> Trials:
    """Read a table, a run or arrays. `given` holds reading options, whose columns may be arrays."""
    given = {name: value for name, value in given.items() if value is not None}
    if _has_arrays(given):
        source, given = _from_arrays(data, given if by is None else given | {"by": by})
        headings = ["by"] if given.pop("by", None) else []
    else:
        headings = [] if by is None else list(map(str, np.array(by, object, ndmin=1)))
        source = _as_source(data, headings)
    groups = {"by" if i == 1 else f"by {i}": heading for i, heading in enumerate(headings, 1)}
    return read_trials(
        source, TableOptions.of(given), groups=groups, need=need, prefer=prefer, labels=labels
    )


def choices_of(data: object) -> int | None:
    """How many choices a result's trials had. A table does not say."""
    if not hasattr(data, "data_vars"):
        return None
    result = cast("xr.Dataset", data)
    experiment, grid = experiment_and_grid(result)
    counts = {experiment.choices}
    if grid and len({cell.choices for cell in grid.cells}) > 1:
        each = np.reshape([cell.choices for cell in grid.cells], grid.shape)
        kept = [np.isin(grid.coordinates[dim][1], result[dim]) for dim in grid.dims]
        counts = set(each[np.ix_(*kept)].ravel().tolist())
    if len(counts) > 1:
        raise InputError("these cells differ in their number of choices. Select some that agree.")
    return counts.pop()


def observe(
    data: object, given: Mapping[str, object], by: object, options: Options, stated: bool
) -> Observations:
    """What `fit` was given, as the levels and responses of the curve that it asks for.

    `stated` is whether the number of choices was given, and not assumed.
    """
    trials = trials_of(data, given, by, ["choice"] if options.measure == "choices" else [])
    doubts = _too_many_answers(trials.table, options.choices, stated)
    units = trials.levels.units
    if _fits_choices(trials, options):
        kind, (level, responses) = "choice", trials.choices()
        if units.e_fold:  # a level with a side has no logarithm, and one without is its own axis
            sided = {"side", "left_level"} & {*trials.table.columns}
            level, units = level if sided else units.stated(level), Units()
    else:
        responses, level = trials.correct(options.choices), trials.level()
        kind = options.curve or "logistic"
        if level.min() < 0:
            kind, units = _without_zero(options), Units(e_fold=float(np.abs(level).max()))
            level = units.linear(trials.levels.units.stated(level))
    table = trials.table
    skipped = {reason: rows.size for reason, rows in table.skipped_rows.items()}
    reading = Reading(dict(table.columns), skipped, "" if _has_arrays(given) else table.report())
    max_level = 1 if trials.levels.is_coherence and not units.e_fold else np.inf
    return Observations(
        table, reading, kind, level, units, max_level, responses, trials.groups, doubts
    )


def _too_many_answers(table: Table, choices: int, stated: bool) -> tuple[str, ...]:
    if not table.is_plain("answer"):
        return ()
    column = table.column("answer")
    count = np.unique(column.labels()[0][~table.lacks("answer")]).size
    if count <= choices:
        return ()
    if not stated:
        raise InputError(
            f"{table.sheet.name}: column {column.heading} has {count:,} different answers. Give "
            f"the number of alternatives, as in `choices={count}`, or else `choices=2`."
        )
    return (f"Column {column.heading} has {count:,} answers, but `choices` is {choices}.",)


def _fits_choices(trials: Trials, options: Options) -> bool:
    table, named = trials.table, trials.options.names
    if options.measure is not None:
        choices = options.measure == "choices"
    elif options.choices > 2:
        choices = False
    elif named("choice") and named("correct"):
        raise InputError(
            "both outcomes and choices are named. Set `measure=accuracy` or `measure=choices`."
        )
    else:
        choices = named("choice") or ("choice" in table and "correct" not in table)
    if choices and options.choices > 2:
        raise InputError("a curve of choices has two alternatives. Set `measure=accuracy`.")
    if choices and options.curve == "weibull":
        trials.choices()  # they may be outcomes, which is the first thing to settle
        raise InputError("a Weibull curve describes accuracy, not choices. Set `measure=accuracy`.")
    return choices


def _without_zero(options: Options) -> str:
    """The curve for a scale that runs below 0: a Weibull of exp(level), which fits any origin."""
    if options.curve == "logistic":
        raise InputError(
            "the logistic is at chance at level 0, but these levels run below it. Set "
            "`curve=weibull`, or for logarithms `units=log10`, `units=ln` or `units=db`."
        )
    return "weibull"


def _has_arrays(given: Mapping[str, object]) -> bool:
    return any(is_list_like(given.get(role)) for role in USUAL)


def _from_arrays(data: object, given: dict[str, object]) -> tuple[Source, dict[str, object]]:
    """A table of the arrays, and the options that read it."""
    given = given if data is None else {"level": data} | given
    if "total" in given and not is_list_like(given["total"]):
        given["row_trials"] = given.pop("total")
    arrays = {role: np.asarray(given[role]) for role in (*USUAL, "by") if role in given}
    if not {"level", "left_level"} & {*arrays} or any(a.ndim != 1 for a in arrays.values()):
        raise InputError("give a table and its headings, or a flat array for each column.")
    if len({len(values) for values in arrays.values()}) > 1:
        lengths = ", ".join(f"{role} has {len(values)}" for role, values in arrays.items())
        raise InputError(f"the arrays differ in length: {lengths}.")
    if {"total", "row_trials"} & {*given}:
        given.setdefault("tally", "count")
    return arrays, given | {role: role for role in arrays}


def _as_source(data: object, apart: list[str]) -> Source:
    """What `read_trials` opens. A scan's cells must be kept `apart`."""
    if data is None:
        raise InputError("there is nothing to fit: give a table, or arrays of levels and outcomes.")
    if isinstance(data, Staircase):
        return data.table()
    if hasattr(data, "data_vars"):
        result = cast("xr.Dataset", data)
        rows = export.trials(result)
        # A column of tasks is seen to when the trials are split, as in any other table.
        export.check_unmixed(result, "correct", [*apart, "task"] if "task" in rows else apart)
        return rows
    is_rows = isinstance(data, np.ndarray | list | tuple) and len(data) and np.ndim(data[0]) == 1
    if is_rows and len(data[0]) in (2, 3):  # type: ignore[index]
        frame = pd.DataFrame(data)
        names = ["level", "correct"] if frame.shape[1] == 2 else ["level", "n_correct", "n_total"]
        return frame.rename(columns=dict(enumerate(names)))
    return data  # type: ignore[return-value]
