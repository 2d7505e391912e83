"""What would be measured: the variables of `training.train`, from the course of the theory."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from lawgold._support.status import Status
from lawgold._support.variables import Variable, Variables
from lawgold.experiment import Experiment
from lawgold.learners.frozen import levels_of, summarise
from lawgold.parameters.evaluation import Evaluation
from lawgold.simulation.training import OVER_ALL_PHASES
from lawgold.theory.meanfield.decisions import SIDES, DecisionNoise, Weights, normal_nodes, pool
from lawgold.theory.meanfield.dynamics import Course
from lawgold.theory.meanfield.modes import Modes, Moments

BIASES, BIAS_CHANCES = normal_nodes(7)
TYPICAL = BIASES.size // 2  # the replicate without a bias
ROUNDING = 1e-6  # a smaller precision is 0, as before training
# The theory takes replicates to be alike, apart from small Gaussian differences. It has no ground
# where their choice biases cost more than this share of precision, or where the signal that their
# initial weights happen to carry differs by more than this share.
MOST_BIAS, MOST_LUCK = 0.1, 0.1
UNALIKE = "replicates differ too much, in their choice bias or in the luck of their initial weights"


def measure(experiment: Experiment, modes: Modes, courses: Sequence[Course]) -> Variables:
    record, chunks = experiment.record, defaultdict(list)
    for stage, course in zip(experiment.stages, courses, strict=True):
        stops, moments = record.stops(stage.trials), modes.moments[stage.task]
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
            if record.keeps(name):
                chunks[name, ("trial",)].append(_at(np.arange(stage.trials), middles, values))
    variables = latest | {
        name: Variable(dims, np.concatenate(parts, 1)) for (name, dims), parts in chunks.items()
    }
    shares = [stage.trials / experiment.total_trials for stage in experiment.stages]
    for total, by_phase in OVER_ALL_PHASES.items():
        variables[total] = Variable((), variables[by_phase].values @ shares)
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

    Each replicate keeps its own choice bias throughout the test, and is measured alone.
    """
    size, levels = len(weights.mean), levels_of(evaluation)

    def sd(responses: np.ndarray) -> np.ndarray:
        return np.sqrt(np.abs((responses @ weights.covariance * responses).sum(-1)))

    def curve(levels: np.ndarray) -> np.ndarray:
        """As (bias × learner, level, side)."""
        pooled = pool(moments, weights, np.tile(levels, (size, 1)))
        biases = BIASES[:, None, None, None] * sd(pooled.responses.mean(2))[..., None] * SIDES
        return noise.accuracy(pooled.mean + biases, pooled.noise).reshape(-1, levels.size, 2)

    right = curve(levels)
    correct = evaluation.trials_per_level * right.mean(2)
    newton = evaluation.model_copy(update={"solver": "newton"})
    each = summarise(curve, right, correct, newton, easiest=1)
    variables = {
        name: Variable(dims, _over_biases(values)) for name, (dims, values) in each.items()
    }
    precision = variables["precision"].values
    typical = each["precision"].values.reshape(-1, size)[TYPICAL]

    # Luck matters unless the learned signal, or else the noise, is far larger.
    pooled = pool(moments, weights, np.full((size, 1), levels[-1]))
    usual = np.sqrt(pooled.mean**2 + pooled.noise + pooled.spread)[..., None]
    scatter = np.sqrt(pooled.noise + noise.sd(usual)[..., 0] ** 2).mean(2)
    larger = np.maximum(np.abs(pooled.mean.mean(2)), 3 * scatter)
    unalike = (sd(SIDES @ pooled.responses / 2) > MOST_LUCK * larger)[:, 0]
    unalike |= np.abs(precision - typical) > MOST_BIAS * np.abs(typical) + ROUNDING

    precision[np.abs(precision) < ROUNDING] = 0
    variables["status"] = Variable((), each["status"].values.reshape(-1, size)[TYPICAL])
    return variables, ~unalike


def _over_biases(values: np.ndarray) -> np.ndarray:
    """The mean of those replicates that have a value, provided that the typical one has."""
    values = values.reshape(BIASES.size, -1, *values.shape[1:])
    known = np.isfinite(values)
    totals, shares = (np.tensordot(BIAS_CHANCES, a, 1) for a in (np.where(known, values, 0), known))
    return totals / np.where(known[TYPICAL], shares, np.nan)
