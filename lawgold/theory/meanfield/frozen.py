"""The frozen test, and whether replicates are alike enough for it to be believed.

The theory takes them to be alike, apart from small Gaussian differences. The limits on those were
placed where its error against simulation passes 3 %.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np

from lawgold._support.variables import Variable, Variables
from lawgold.experiment import Stage
from lawgold.learners.frozen import levels_of, summarise
from lawgold.learners.mt.parameters import MT
from lawgold.parameters.evaluation import Evaluation
from lawgold.theory.meanfield.coverage import most_false
from lawgold.theory.meanfield.decisions import SIDES, DecisionNoise, Weights, normal_nodes, pool
from lawgold.theory.meanfield.dynamics import Course
from lawgold.theory.meanfield.modes import Modes, Moments

BIASES, BIAS_CHANCES = normal_nodes(7)
TYPICAL = BIASES.size // 2  # the replicate with the mean bias
ROUNDING = 1e-6  # a smaller precision is 0, as before training

MOST_LEAN = 0.88  # the share of one choice at zero coherence
MOST_BIAS = 0.1  # the share by which differences in the choice bias may change the mean precision
# The SD that they may give it, as a share: for each expectation of law-gold, and each other rule.
MOST_SCATTER = {
    "window": 0.4,
    "sequential": 0.18,
    "mean-reward": 0.18,
    "reinforce": 0.1,
    "perceptron": 0.4,
}
MOST_LUCK = 0.1  # the SD of the signal that the weights carry, as a share
UNALIKE = "replicates differ too much, in their choice bias or by luck in what they learn"
# This rule stops learning once its bias is large, so that a few replicates are left far behind.
STALLS = "reinforce"
MOST_STALLING_BIAS = 0.5  # its SD, over decision_noise
STALLED = (
    f"with learner.rule={STALLS}, some replicates would stall in a choice bias, whose SD passes "
    f"{MOST_STALLING_BIAS:g} of learner.decision_noise"
)


def frozen_test(
    moments: Moments, weights: Weights, noise: DecisionNoise, evaluation: Evaluation, stage: Stage
) -> tuple[Variables, np.ndarray]:
    """The test's variables, and whether replicates are too unalike.

    Each replicate keeps its own choice bias throughout the test, and is measured alone.
    """
    size, levels = len(weights.mean), levels_of(evaluation)

    def curve(levels: np.ndarray) -> np.ndarray:
        """As (bias × learner, level, side)."""
        pooled = pool(moments, weights, np.tile(levels, (size, 1)))
        common = (pooled.responses[:, :, ::2] + pooled.responses[:, :, 1::2]) / 2
        sd = _sd(weights, common.reshape(size, -1, common.shape[-1]))
        bias = (sd[..., None] * SIDES).reshape(pooled.mean.shape)
        right = [noise.accuracy(pooled.mean + node * bias, pooled.noise) for node in BIASES]
        by_duration = np.reshape(right, (BIASES.size * size, levels.size, -1, 2))
        return np.einsum("ltds->lts", by_duration) / by_duration.shape[2]

    right = curve(levels)
    correct = evaluation.trials_per_level * (right[..., 0] + right[..., 1]) / 2
    newton = evaluation.model_copy(update={"solver": "newton"})
    each = summarise(curve, right, correct, newton, easiest=1)
    variables = {
        name: Variable(dims, _over_biases(values)) for name, (dims, values) in each.items()
    }
    variables["status"] = Variable((), each["status"].values.reshape(-1, size)[TYPICAL])

    precision, precisions = variables["precision"].values, each["precision"].values
    unalike = _bias_matters(precision, precisions.reshape(-1, size), cast(MT, stage.learner))
    unalike |= _leans(moments, weights, noise)
    unalike |= _luck_matters(moments, weights, noise, levels[-1], stage)
    precision[np.abs(precision) < ROUNDING] = 0
    return variables, unalike & weights.mean.any(1)  # before any learning, symmetry gives the mean


def stalls(modes: Modes, stages: Sequence[Stage], courses: Sequence[Course]) -> np.ndarray:
    """Whether some of each learner's replicates would stall, at any time."""
    found = np.zeros(len(courses[0].noise.additive), bool)
    for stage, course in zip(stages, courses, strict=True):
        if cast(MT, stage.learner).rule != STALLS:
            continue
        limit = MOST_STALLING_BIAS * course.noise.additive.ravel()
        for weights, levels in zip(course.weights[1:], course.level, strict=True):
            for track, level in zip(stage.tracks, levels, strict=True):
                pooled = pool(modes.moments[track.task], weights, level[:, None])
                found |= np.sqrt(pooled.spread.mean((1, 2))) > limit
    return found


def _bias_matters(mean: np.ndarray, precisions: np.ndarray, spec: MT) -> np.ndarray:
    """`precisions` are those at each of the `BIASES`."""
    typical = precisions[TYPICAL]
    scatter = np.sqrt(_over_biases((precisions - mean).ravel() ** 2))
    most = MOST_SCATTER[spec.expectation if spec.rule == "law-gold" else str(spec.rule)]
    shifts = np.abs(mean - typical) > MOST_BIAS * np.abs(typical) + ROUNDING
    return shifts | (scatter > most * np.abs(mean) + ROUNDING)


def _leans(moments: Moments, weights: Weights, noise: DecisionNoise) -> np.ndarray:
    """Whether one choice is so favoured that each replicate's staircase goes by its own bias."""
    pooled = pool(moments, weights, np.zeros((len(weights.mean), 1)))
    return noise.accuracy(pooled.mean, pooled.noise + pooled.spread).max((1, 2)) > MOST_LEAN


def _luck_matters(
    moments: Moments, weights: Weights, noise: DecisionNoise, level: float, stage: Stage
) -> np.ndarray:
    """It does unless the learned signal is far larger, or with true feedback, the noise."""
    pooled = pool(moments, weights, np.full((len(weights.mean), 1), level))
    larger = np.abs(pooled.mean.mean(2))
    if not most_false(stage):
        usual = np.sqrt(pooled.mean**2 + pooled.noise + pooled.spread)[..., None]
        scatter = np.sqrt(pooled.noise + noise.sd(usual)[..., 0] ** 2).mean(2)
        larger = np.maximum(larger, 3 * scatter)
    signal = moments.sides @ pooled.responses / moments.sides.size
    return (_sd(weights, signal) > MOST_LUCK * larger)[:, 0]


def _sd(weights: Weights, responses: np.ndarray) -> np.ndarray:
    """That of w·x over replicates, for each row of mean responses."""
    return np.sqrt(np.abs((responses @ weights.covariance * responses).sum(-1)))


def _over_biases(values: np.ndarray) -> np.ndarray:
    """The mean of those replicates that have a value, provided that the typical one has."""
    values = values.reshape(BIASES.size, -1, *values.shape[1:])
    known = np.isfinite(values)
    totals, shares = (np.tensordot(BIAS_CHANCES, a, 1) for a in (np.where(known, values, 0), known))
    return totals / np.where(known[TYPICAL], shares, np.nan)
