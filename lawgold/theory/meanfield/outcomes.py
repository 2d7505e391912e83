"""What would be measured: the variables of `training.train`, from the course of the theory."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from lawgold._support.status import Status
from lawgold._support.variables import BY_CONDITION, Variable, Variables, joined
from lawgold.experiment import Experiment, Stage
from lawgold.simulation.history import by_condition, over_phases
from lawgold.simulation.training import OVER_ALL_PHASES
from lawgold.theory.meanfield.decisions import DecisionNoise, Weights
from lawgold.theory.meanfield.dynamics import Course
from lawgold.theory.meanfield.frozen import frozen_test
from lawgold.theory.meanfield.modes import Modes

TESTED_AT_ONCE = 5000  # learners × checkpoints × levels


def measure(experiment: Experiment, modes: Modes, courses: Sequence[Course]) -> Variables:
    record, chunks, latest = experiment.record, defaultdict(list), {}
    at_once = TESTED_AT_ONCE // (len(courses[0].noise.additive) * experiment.evaluation.levels) + 1
    for stage, course in zip(experiment.stages, courses, strict=True):
        stops = record.stops(stage.trials)
        for first in range(0, len(stops), at_once):
            tests = _checkpoints(experiment, stage, modes, course, stops[first : first + at_once])
            for name, (dims, values) in tests.items():
                latest[name] = Variable(dims[1:], values[:, -1])
                if dims[1:] in ((), ("condition",)) or record.weights:
                    chunks[f"{name}_curve"].append(Variable(dims, values))
        for name, variable in _training(experiment, stage, course, stops).items():
            chunks[name].append(variable)
    variables = latest | {name: joined(parts) for name, parts in chunks.items()}
    trials = np.array([stage.trials for stage in experiment.stages])
    for total, by_phase in OVER_ALL_PHASES.items():
        variables[total] = Variable((), variables[by_phase].values @ (trials / trials.sum()))
        if experiment.condition_names:
            variables[total + BY_CONDITION] = over_phases(variables, by_phase, trials)
    return variables


def _training(experiment: Experiment, stage: Stage, course: Course, stops: list[int]) -> Variables:
    """The means over a phase, between its checkpoints, and on each of its trials."""
    blocks, whole = np.unique([0, *stops]), np.array([0, stage.trials])
    means = [
        ("block_accuracy", "block", course.accuracy, blocks),
        ("block_level", "block", course.level, blocks),
        ("phase_error_rate", "phase", 1 - course.accuracy, whole),
        ("phase_share_at_bound", "phase", course.at_bound, whole),
    ]
    variables, shares = {}, course.shares[..., None]
    for name, dim, values, edges in means:
        sums, counts = (_sums(course.ends, one, edges) for one in (shares * values, shares))
        variables[name] = Variable((dim,), (sums.sum(1) / counts.sum(1)).T)
        if conditions := experiment.condition_names:
            each = sums / np.where(counts > 0, counts, np.nan)
            own = [Variable((dim,), one) for one in each.transpose(1, 2, 0)]
            placed = by_condition(name, own, stage, conditions).values.swapaxes(1, 2)
            variables[name + BY_CONDITION] = Variable((dim, "condition"), placed)
    if conditions:
        size = course.accuracy.shape[-1]
        own = [Variable(("phase",), np.full((size, 1), n / stage.trials)) for n in counts.ravel()]
        placed = by_condition("condition_share", own, stage, conditions).values.swapaxes(1, 2)
        variables["condition_share"] = Variable(("phase", "condition"), placed)
    middles = (course.ends[1:] + course.ends[:-1] - 1) / 2
    for name, values in (("level", course.level), ("correct", course.accuracy)):
        if experiment.record.keeps(name):
            trials = np.arange(stage.trials)
            each = np.array([np.interp(trials, middles, one) for one in (shares * values).sum(1).T])
            variables[name] = Variable(("trial",), each)
    return variables


def _sums(ends: np.ndarray, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Over the trials between `edges`, of values given as (step, condition, learner)."""
    totals = np.cumsum(np.diff(ends)[:, None, None] * values, 0)
    step = np.searchsorted(ends[1:], edges)
    beyond = (ends[1:][step] - edges)[:, None, None]
    return np.diff(totals[step] - beyond * values[step], axis=0)


def _checkpoints(
    experiment: Experiment, stage: Stage, modes: Modes, course: Course, stops: list[int]
) -> Variables:
    """Some of a phase's frozen tests, made at once as if each were of other learners."""
    each = zip(*(_weights_after(course, stop) for stop in stops), strict=True)
    weights = Weights(*map(np.concatenate, each))
    noise = DecisionNoise(*(np.concatenate([one] * len(stops)) for one in course.noise))
    moments = (modes.moments[track.task] for track in stage.tracks)
    found = [frozen_test(one, weights, noise, experiment.evaluation, stage) for one in moments]
    tests, unalike = zip(*found, strict=True)
    # What is amiss in a condition that teaches reaches all the others.
    teaches = [track.share * track.feedback.share > 0 for track in stage.tracks]
    spoilt = np.array(unalike)[teaches].any(0)
    profile = {"weight_profile": Variable(("direction",), weights.mean @ modes.profiles)}
    for test, left_out in zip((*tests, profile), (*unalike, spoilt), strict=True):
        for name, (_, values) in test.items():
            values[left_out | spoilt] = Status.NOT_PREDICTED if name == "status" else np.nan
    variables = tests[0]
    if conditions := experiment.condition_names:
        variables = {
            name: by_condition(name, [test[name] for test in tests], stage, conditions)
            for name in variables
        }
    return {
        name: Variable(("checkpoint", *dims), np.stack(np.split(values, len(stops)), 1))
        for name, (dims, values) in (variables | profile).items()
    }


def _weights_after(course: Course, trials: int) -> Weights:
    k = max(int(np.searchsorted(course.ends, trials)), 1)
    share = (trials - course.ends[k - 1]) / (course.ends[k] - course.ends[k - 1])
    pairs = zip(course.weights[k - 1], course.weights[k], strict=True)
    return Weights(*(before + share * (after - before) for before, after in pairs))
