"""From a user's table or run to each subject's trials, in their order."""

import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from lawgold._support.errors import InputError
from lawgold._support.text import printable
from lawgold.observers.learning.records import TRIAL
from lawgold.observers.psychometrics.estimate import Reading
from lawgold.observers.psychometrics.observations import rows_by_group, trials_of
from lawgold.tables.headings import among, plain
from lawgold.tables.options import NO_COLUMN, TableOptions
from lawgold.tables.table import Table
from lawgold.tables.trials import Trials

SUBJECTS = "subject subj subject_id participant participant_id | animal animal_id mouse rat monkey"
SESSIONS = "session sess session_id session_number | day"


class Subject(NamedTuple):
    group: dict[str, str]
    trials: np.ndarray  # of `TRIAL`, but with any durations in seconds
    has_amounts: bool  # whether the rewards are the table's own, and not just 1 for a success
    has_durations: bool


def read_subjects(
    data: object, given: Mapping[str, object], by: Sequence[str], session: str | None
) -> tuple[list[Subject], Reading]:
    """The groups that `by` labels, and a run's replicates. No other subjects may be mixed."""
    pooled = [name.casefold() for name in by] == [NO_COLUMN]
    trials, groups = _read(data, given, [] if pooled else by, session, SUBJECTS)
    table = trials.table
    if _varies(table, "replicate") and not pooled:
        headings = [table.column(role).heading for role in groups]
        groups += [] if table.use("replicate").heading in headings else ["replicate"]
    subjects = _split(trials, groups, apart=["task"] if pooled else ["task", "subject"])
    skipped = {reason: rows.size for reason, rows in table.skipped_rows.items()}
    return subjects, Reading(dict(table.columns), skipped, table.report())


def read_cohort(
    data: object, given: Mapping[str, object], by: Sequence[str], session: str | None
) -> list[Subject]:
    """Earlier subjects, told apart by the first of `by`, by a usual heading, or else by file."""
    usual = f"{plain(by[0])} | {SUBJECTS}" if by else SUBJECTS
    # Rows that are kept so as to pick the observer must not pick the cohort too.
    keep = [str(one) for one in TableOptions.of(given).filters() if not among(one.column, usual)]
    trials, _ = _read(data, {**given, "keep": keep or None}, [], session, usual)
    groups = [role for role in ("subject", "replicate") if _varies(trials.table, role)]
    if not groups:
        trials, groups = _read(data, {**given, "keep": keep or None}, ["file"], session, usual)
    return _split(trials, groups, apart=["task"])


def _read(
    data: object, given: Mapping[str, object], by: Sequence[str], session: str | None, usual: str
) -> tuple[Trials, list[str]]:
    """The table, and the roles of `by`. The sessions have the role that follows, or `session`."""
    labels = {"subject": usual} | ({} if session else {"session": SESSIONS})
    named = [*by, *([session] if session and session.casefold() != NO_COLUMN else [])]
    trials = trials_of(data, given, named or None, labels=labels, prefer=["choice"])
    if trials.counted:
        raise InputError(
            f"{trials.table.sheet.name} holds counts, but learning is read from the order of the "
            "trials. Give a row for each."
        )
    return trials, trials.groups[: len(by)]


def _varies(table: Table, role: str) -> bool:
    return table.is_plain(role) and len(table.column(role).labels()[1]) > 1


def _split(trials: Trials, groups: list[str], apart: list[str]) -> list[Subject]:
    table = trials.table
    every = _records(trials)
    labels = {table.use(role).heading: table.column(role).labels() for role in groups}
    sessions, names = _sessions(trials, len({*groups} & {*trials.groups}))
    files = table.sheet.file_of(table.rows)
    others = {role: table.column(role).labels()[0] for role in apart if _varies(table, role)}
    keys, subjects = [codes for codes, _ in labels.values()], []
    for rows in rows_by_group(keys) if keys else [np.arange(len(table))]:
        for role, codes in others.items():
            if np.ptp(codes[rows]):
                column, pool = table.column(role), "task=none" if role == "task" else "by=none"
                raise InputError(
                    f"{table.sheet.name}: this would take different {role}s for one course of "
                    f"learning: {column.listed()}. Fit them apart with `by={column.heading}`, "
                    f"choose one with `keep={column.heading}={column.cell(0)}`, or set `{pool}`."
                )
        own = every[rows]
        own["new_session"][1:] = (np.diff(sessions[rows]) != 0) | (np.diff(files[rows]) != 0)
        _check_order([names[code] for code in pd.unique(sessions[rows])])
        group = {heading: words[codes[rows[0]]] for heading, (codes, words) in labels.items()}
        subjects.append(Subject(group, own, "reward" in table, "duration" in table))
    return subjects


def _sessions(trials: Trials, groups: int) -> tuple[np.ndarray, Sequence[str]]:
    """Each row's session, as a place among the names. Without a column they are the files."""
    table = trials.table
    for role in (*trials.groups[groups:], "session"):
        if table.is_plain(role) or role != "session":
            table.columns.pop(role, None)
            table.columns["session"] = table.column(role).heading
            return table.column(role).labels()
    return table.sheet.file_of(table.rows), [Path(file).stem for file in table.sheet.files]


def _check_order(names: list[str]) -> None:
    """A shell puts day10 before day2."""
    if len({re.sub(r"\d+", "0", name) for name in names}) > 1:
        return
    numbers = [[int(digits[:18]) for digits in re.findall(r"\d+", name)] for name in names]
    for k in range(1, len(names)):
        if numbers[k] < numbers[k - 1]:
            order = f"session {names[k - 1]} comes before {names[k]}"
            warnings.warn(printable(f"{order}, and is taken to be earlier."), stacklevel=1)
            return


def _records(trials: Trials) -> np.ndarray:
    table = trials.table
    if "answer" in table and "side" not in table and (table.column("answer").floats > 1).any():
        raise InputError(f"{table.sheet.name} has more than two choices, but infer is for two.")
    if "choice" not in table and "side" in table:  # the choice follows from the side
        table.select("side")
    elif "choice" not in table and trials.looks_signed():
        table.skip(trials.levels.values == 0, "at level 0 with neither side nor choice")
        del trials.levels
    level = trials.level()
    if level.min() < 0:
        raise InputError(f"{table.sheet.name}: infer needs levels on a scale with chance at 0.")
    side, choice, correct = _sides_and_choices(trials)
    records = np.zeros(len(table), TRIAL)
    records["level"], records["side"], records["choice"] = level, side, choice
    records["reward"] = trials.reward() if "reward" in table else np.where(side, correct, np.nan)
    records["duration"] = trials.duration() if "duration" in table else 1
    if _varies(table, "condition"):
        records["condition"] = table.use("condition").labels()[0]
    return records


def _sides_and_choices(trials: Trials) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sides, the choices and the outcomes, any two of which give the third."""
    table, side = trials.table, trials.side()
    name = table.sheet.name
    implied = trials.options.side is not None and "choice" in table and "correct" in table
    if not (side.any() or implied):
        cure = " If `choice` and `correct` imply it, set `side=none`."
        raise InputError(
            f"{name} does not say which side was shown, and so a bias cannot be told from a loss "
            "of sensitivity. Name a column as `side`, or if the levels' signs are the sides, set "
            f"`signed=true`.{cure if 'choice' in table and 'correct' in table else ''}"
        )
    correct = trials.correct().hits
    signs = np.sign(correct - 0.5).astype(int)
    if "choice" not in table:
        return side, side * signs, correct
    choice = np.where(trials.choices()[1].hits > 0, 1, -1)
    if np.sum(side * choice * signs) < 0:
        raise InputError(
            f"{name}: on most of the trials that are marked correct, the choice is not the side. "
            "Give the codes of both as `left_code` and `right_code`, or set `choice=none`."
        )
    return np.where(side, side, choice * signs), choice, correct
