"""`infer`: read the subjects, and fit each on a core of its own."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import TypeVar

import numpy as np
import xarray as xr

from lawgold._support.errors import InputError
from lawgold._support.machine import allowed_cores
from lawgold._support.progress import ProgressBar
from lawgold.learners.mt.parameters import MT
from lawgold.observers.learning import cohort as cohorts
from lawgold.observers.learning.comparison import FITS
from lawgold.observers.learning.fitting import infer_one
from lawgold.observers.learning.inference import Inference, Inferences
from lawgold.observers.learning.judging import why_no_fit
from lawgold.observers.learning.options import (
    HOLDABLE,
    NO_RULE,
    NOT_HELD,
    GivenRule,
    Options,
    checked_rules,
)
from lawgold.observers.learning.rules import Rule
from lawgold.observers.learning.subjects import Subject, read_cohort, read_subjects
from lawgold.results.description import experiment_of
from lawgold.tables.sources import Source

T = TypeVar("T")


def infer(
    data: Source | xr.Dataset | None = None,
    *,
    by: str | Sequence[str] | None = None,
    session: str | None = None,
    rule: GivenRule | Sequence[GivenRule] | None = None,
    set: Mapping[str, object] | None = None,
    train: float | str | None = None,
    cohort: Source | xr.Dataset | None = None,
    forecast: int | None = None,
    criterion: float | None = None,
    block: int | None = None,
    confidence: float = 0.95,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    **reading: object,
) -> Inference | Inferences:
    """Fit the learning model to an observer's choices, compare rules, and forecast its training.

    Args:
        data: A table with a row for each trial, in order (a path, a DataFrame, or a list of
            either), or a run's result. It needs the level, the side, and the choice or outcome.
        by: One or several columns, whose labels are fitted apart; "file" for each file.
        session: The column of sessions. By default one headed session or day, and each file.
        rule: A rule's name or your own function, a list of them, or "all". By default "law-gold".
            No rule, "none", is always fitted too.
        set: MT parameters to hold at other values than their defaults, or than a run's own.
        train: Fit only the first so many trials, or this share of them, and forecast the rest.
        cohort: A table of earlier subjects, which is read alike and gives the prior. The subject
            that is being fitted is left out of it.
        forecast: The number of trials to forecast beyond the table's last.
        criterion: An accuracy. The forecast then says how many trials it takes.
        block: The trials in each block of the forecast's bands; by default up to 500.
        confidence: That of the intervals.
        seed: Seeds the simulations behind the forecast.
        workers: The cores for several subjects. By default all that are allowed.
        progress: Whether long work shows its progress.
        **reading: How to read the table: any of `TableOptions`, as for `fit`.

    Returns:
        An `Inference`; or with `by`, or for a run with replicates, a list of them, `Inferences`.

    >>> import lawgold as lg
    >>> found = infer(lg.run({"learner.learning_rate": 4e-7}), forecast=500)
    >>> found.status.label, f"{found.learning_rate:.0e}", found.like_mt
    ('ok', '4e-07', True)
    """
    options = Options.of(rule, set, train, forecast, criterion, block, confidence, seed, workers)
    if isinstance(data, xr.Dataset):
        options = _as_in_run(options, data)
    headings = _headings(by, session)
    subjects, read = read_subjects(data, reading, headings, session)
    longest = max(subject.trials.size for subject in subjects)
    if isinstance(options.train, int) and options.train > longest:
        raise InputError(
            f"train is {options.train:,}, but no observer has over {longest:,} trials."
        )
    earlier = [] if cohort is None else read_cohort(cohort, reading, headings, session)
    earlier = [subject for subject in earlier if not why_no_fit(subject.trials)]
    named = [one for one in options.rules or ["law-gold"] if one != NO_RULE]
    rules = [Rule(one, options.held) for one in (*named, NO_RULE)]

    steps = len(rules) * FITS + 1
    work = steps * _count(subjects) + len(rules) * _count(earlier)
    with ProgressBar("fitting", work, progress) as bar:

        def fit_member(subject: Subject) -> cohorts.Member:
            done = partial(bar, subject.trials.size)
            return cohorts.fit_member(subject, rules, options.held, done)

        def fit_subject(subject: Subject) -> Inference:
            size = subject.trials.size
            blank = Inference(subject.group, read, options, subject.trials, options.fitted(size))
            if refusal := why_no_fit(subject.trials[: blank.fitted_trials]):
                bar.skip(steps * size)
                return replace(blank, status=refusal[0], message=refusal[1])
            prior_for: Callable = attrgetter("default_prior")
            if cohort is not None:
                rest = cohorts.others(members, subject)
                blank, prior_for = (
                    replace(blank, cohort=len(rest)),
                    partial(cohorts.prior_from, rest),
                )
            return infer_one(blank, subject, rules, options, prior_for, partial(bar, size))

        members = _each(fit_member, earlier, options.workers)
        found = Inferences(_each(fit_subject, subjects, options.workers))
    return found if found[0].group else found[0]


def _count(subjects: Sequence[Subject]) -> int:
    return sum(subject.trials.size for subject in subjects)


def _each(
    function: Callable[[Subject], T], subjects: list[Subject], workers: int | None
) -> list[T]:
    """Threads will do, since the filter releases the GIL."""
    if len(subjects) < 2:
        return list(map(function, subjects))
    pool = ThreadPoolExecutor(workers or allowed_cores())
    try:
        return list(pool.map(function, subjects))
    finally:
        pool.shutdown(cancel_futures=True)


def _headings(by: str | Sequence[str] | None, session: str | None) -> list[str]:
    headings = [] if by is None else np.array(by, object, ndmin=1).tolist()
    if not isinstance(session, str | None) or len(headings) > len({*headings}):
        raise InputError("by and session name columns, each once. Put arrays in a DataFrame.")
    return list(map(str, headings))


def _as_in_run(options: Options, run: xr.Dataset) -> Options:
    """A run's own rule and fixed parameters, where no others are given."""
    experiment = experiment_of(run)
    if not isinstance(spec := experiment.learner, MT):
        return options
    changed = {key: value for key, value, _ in spec.departures()}
    for key in "learner.kind", "learner.initial_alignment":
        changed.pop(key, None)
    if unknown := [key for key in changed if key not in (*HOLDABLE, *NOT_HELD)]:
        warnings.warn(
            f"the likelihood of infer has no {', '.join(unknown)}, so learning_rate is that of "
            "a model in which they have their defaults.",
            stacklevel=1,
        )
    held = {key: value for key, value in changed.items() if key in HOLDABLE}
    if (
        len(tasks := {*experiment.outline.tasks}) == 1
        and len((task := tasks.pop()).directions) == 2
    ):
        held |= {key: it for key, it, _ in task.departures() if key in HOLDABLE}
        if len(task.durations) > 1:  # each trial's is recorded
            del held["task.duration"]
    rules = options.rules or checked_rules(spec.rule)
    return replace(options, rules=rules, held=held | options.held)
