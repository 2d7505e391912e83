"""How training is cut into steps, each of which takes many trials at once."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple, cast

from lawgold.experiment import Experiment, Stage
from lawgold.learners.mt.parameters import MT
from lawgold.learners.mt.rules.parameters import reads_expectation
from lawgold.theory.meanfield.coverage import RINGS, STAIRCASES, SWINGS, running_average
from lawgold.trial.design import rounding_in

# Learning slows as it goes, so a step is this share of the trials since the stretch began.
GROWTH = 1 / 16
SHORTEST = 4  # trials, unless a stop or a swing needs fewer


class Stretch(NamedTuple):
    """A phase, or one of its blocks."""

    shares: tuple[float, ...]  # of the conditions
    steps: tuple[int, ...]  # the trials in each


def plan_steps(experiment: Experiment) -> tuple[tuple[Stretch, ...], ...]:
    """The stretches of each phase."""
    warmup = float(cast(MT, experiment.learner).expectation_warmup)  # what is left of it
    phases = []
    for stage in experiment.stages:
        stretches = []
        for trials, shares in _blocks(stage):
            pairs = zip(shares, stage.tracks, strict=True)
            taught = sum(share * track.feedback.share for share, track in pairs)
            taught *= reads_expectation(cast(MT, stage.learner).rule)
            stop = round(warmup / taught) if 0 < warmup < taught * trials else trials
            stretches.append(Stretch(shares, _steps(stage, trials, shares, stop)))
            warmup -= taught * trials
        phases.append(tuple(stretches))
    return tuple(phases)


def _blocks(stage: Stage) -> Iterator[tuple[int, tuple[float, ...]]]:
    """The trials and the shares of each stretch."""
    shares = tuple(track.share for track in stage.tracks)
    shown = sum(share > 0 for share in shares)
    if not stage.block_trials or shown == 1:
        yield stage.trials, shares
        return
    period = stage.block_trials * shown
    totals = list(accumulate(shares, initial=0.0))
    for start in range(-(stage.since % period), stage.trials, period):
        rounding = rounding_in((stage.since + start) // period)
        edges = [start + math.ceil(period * total - rounding) for total in totals]
        for condition, (first, last) in enumerate(pairwise(edges)):
            if (trials := min(last, stage.trials) - max(first, 0)) > 0:
                yield trials, tuple(float(k == condition) for k in range(len(shares)))


def _steps(stage: Stage, trials: int, shares: tuple[float, ...], stop: int) -> tuple[int, ...]:
    stops, longest, until = {1, stop, trials}, trials, 0.0
    for share, track in zip(shares, stage.tracks, strict=True):
        if share and track.schedule.kind in STAIRCASES:
            gain, window, warmup = running_average(track.schedule)
            stops.add(round(min(warmup / share, trials)))
            if gain * window > RINGS:  # follow each swing, for as long as they last
                longest = max(int(min(longest, window / share / 12)), 2)
                lasts = math.inf if gain * window > SWINGS else (warmup + window / GROWTH) / share
                until = max(until, lasts)
        if share and track.schedule.kind == "ramp":
            longest, until = min(longest, max(stage.trials // 64, 1)), math.inf
    return _growing(tuple(sorted(stops)), GROWTH, longest, until)


@lru_cache(maxsize=64)  # most cells of a grid ask for the same
def _growing(stops: tuple[int, ...], growth: float, longest: int, until: float) -> tuple[int, ...]:
    """Steps that end at each of `stops`, and are at most `longest` before the trial `until`."""
    ends = [0]
    for stop in stops:
        while (end := ends[-1]) < stop:
            step = max(round(growth * end), SHORTEST)
            ends.append(min(end + (min(step, longest) if end < until else step), stop))
    return tuple(after - before for before, after in pairwise(ends))
