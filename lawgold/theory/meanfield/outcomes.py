"""What would be measured: the variables of `training.train`, from the course of the theory."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from lawgold._numerics.slope import fit_slopes
from lawgold._support.status import Status
from lawgold._support.variables import Variable, Variables
from lawgold.experiment import Evaluation, Experiment
from lawgold.learners.frozen import evaluation_levels, threshold_of
from lawgold.simulation.training import checkpoints
from lawgold.theory.meanfield.decisions import SIDES, DecisionNoise, Weights, normal_nodes, pool
from lawgold.theory.meanfield.dynamics import Course
from lawgold.theory.meanfield.modes import Modes, Moments

BIASES, BIAS_CHANCES = normal_nodes(7)
# The theory takes replicates to be alike, apart from small Gaussian differences. It has no ground
# where their choice biases cost more than this share of precision, or where the signal that their
# initial weights happen to carry differs by more than this share.
MOST_BIAS, MOST_LUCK = 0.1, 0.1
UNALIKE = "replicates differ too much, in their choice bias or in the luck of their initial weights"


def measure(experiment: Experiment, modes: Modes, courses: Sequence[Course]) -> Variables:
    record, chunks = experiment.record, defaultdict(list)
    for stage, course in zip(experiment.stages, courses, strict=True):
        stops, moments = checkpoints(stage.trials, record), modes.moments[stage.task]
        for stop in stops:
            weights = _weights_after(course, stop)
            latest, alike = _test(moments, weights, course.noise, experiment.evaluation)
            latest["weight_profile"] = Variable(("direction",), weights.mean @ modes.profiles)
            if stop or course is not courses[0]:  # before training, the mean is 0 by symmetry
                for name, (_, values) in latest.items():
                    values[~alike] = Status.NOT_PREDICTED if name == "status" else np.nan
            for name, (dims, values) in latest.items():
                if not dims or record.weights:
                    chunks[f"{name}_curve", ("checkpoint", *dims)].append(values[:, None])
        blocks, whole = np.unique([0, *stops]), np.array([0, stage.trials])
        means = [
            ("block_accuracy", "block", course.accuracy, blocks),
            ("block_level", "block", course.level, blocks),
            ("phase_error_rate", "phase", 1 - course.accuracy, whole),
            ("phase_share_at_bound", "phase", course.at_bound, whole),
        ]
        for name, dim, values, edges in means:
            totals = np.cumsum(
                np.diff(course.ends, prepend=0)[:, None] * np.r_[values[:1], values], 0
            )
            chunks[name, (dim,)].append(np.diff(_at(edges, course.ends, totals)) / np.diff(edges))
        middles = (course.ends[1:] + course.ends[:-1] - 1) / 2
        for name, values in (("level", course.level), ("correct", course.accuracy)):
            if name in record.trial_variables:
                chunks[name, ("trial",)].append(_at(np.arange(stage.trials), middles, values))
    variables = latest | {
        name: Variable(dims, np.concatenate(parts, 1)) for (name, dims), parts in chunks.items()
    }
    shares = [stage.trials / experiment.total_trials for stage in experiment.stages]
    for name, total in (("error_rate", "training_error_rate"), ("share_at_bound",) * 2):
        variables[total] = Variable((), variables[f"phase_{name}"].values @ shares)
    return variables


def _at(trials: np.ndarray, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Interpolate values given as (step, learner), to (learner, trial)."""
    return np.array([np.interp(trials, known, one) for one in values.T])


def _weights_after(course: Course, trials: int) -> Weights:
    k = max(int(np.searchsorted(course.ends, trials)), 1)
    share = (trials - course.ends[k - 1]) / (course.ends[k] - course.ends[k - 1])
    pairs = zip(course.weights[k - 1], course.weights[k], strict=True)
    return Weights(*(before + share * (after - before) for before, after in pairs))


def _test(
    moments: Moments, weights: Weights, noise: DecisionNoise, evaluation: Evaluation
) -> tuple[Variables, np.ndarray]:
    """The frozen test, and whether replicates are alike enough for it to be believed.

    Each replicate keeps its own choice bias throughout the test, and is fitted alone.
    """
    levels, size = evaluation_levels(evaluation), len(weights.mean)
    pooled = pool(moments, weights, np.tile(levels, (size, 1)))

    def sd(responses: np.ndarray) -> np.ndarray:
        return np.sqrt(np.abs((responses @ weights.covariance * responses).sum(-1)))

    bias = sd(pooled.responses.mean(2))[..., None] * SIDES
    accuracy = noise.accuracy(pooled.mean + BIASES[:, None, None, None] * bias, pooled.noise).mean(
        -1
    )
    slopes = fit_slopes(levels, accuracy.reshape(-1, levels.size), np.ones(levels.size))[0]
    precision, typical = (
        BIAS_CHANCES @ slopes.reshape(-1, size),
        slopes.reshape(-1, size)[BIASES.size // 2],
    )

    # Luck matters unless the learned signal, or else the noise, is far larger.
    usual = np.sqrt(pooled.mean**2 + pooled.noise + pooled.spread)[..., None]
    scatter = np.sqrt(pooled.noise + noise.sd(usual)[..., 0] ** 2).mean(2)
    larger = np.maximum(np.abs(pooled.mean.mean(2)), 3 * scatter)
    unalike = (sd(SIDES @ pooled.responses / 2) > MOST_LUCK * larger)[:, -1]
    unalike |= np.abs(precision - typical) > MOST_BIAS * np.abs(typical) + 1e-6

    precision[np.abs(precision) < 1e-6] = 0  # rounding error, as before training
    threshold = threshold_of(precision)
    status = np.where(threshold <= 1, Status.OK, Status.THRESHOLD_OUT_OF_RANGE).astype(np.int8)
    status[np.isnan(precision)] = Status.ALL_CORRECT
    correct = evaluation.trials_per_level * np.tensordot(BIAS_CHANCES, accuracy, 1)
    variables = {
        "precision": Variable((), precision),
        "threshold": Variable((), threshold),
        "status": Variable((), status),
        "test_correct": Variable(("test_level",), correct),
    }
    return variables, ~unalike
