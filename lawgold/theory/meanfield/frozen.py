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
from lawgold.theory.meanfield.decisions import SIDES, DecisionNoise, Weights, normal_nodes, pool
from lawgold.theory.meanfield.dynamics import Course
from lawgold.theory.meanfield.modes import Modes, Moments

BIASES, BIAS_CHANCES = normal_nodes(7)
TYPICAL = BIASES.size // 2  # the replicate with the mean bias
ROUNDING = 1e-6  # a smaller precision is 0, as before training

# Differences in the choice bias may change the mean precision by this share, and give it this SD.
MOST_BIAS, MOST_SCATTER = 0.1, 0.18
MOST_LUCK = 0.1  # the SD of the signal that the initial weights happen to carry, as a share
UNALIKE = "replicates differ too much, in their choice bias or in the luck of their initial weights"
# This rule stops learning once its bias is large, so that a few replicates are left far behind.
STALLS = "reinforce"
MOST_STALLING_SCATTER, MOST_STALLING_BIAS = 0.1, 0.5  # the latter is an SD, over decision_noise
STALLED = (
    f"with learner.rule={STALLS}, some replicates would stall in a choice bias, whose SD passes "
    f"{MOST_STALLING_BIAS:g} of learner.decision_noise"
)


def frozen_test(
    moments: Moments, weights: Weights, noise: DecisionNoise, evaluation: Evaluation, spec: MT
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

    precision, precisions = (
        variables["precision"].values,
        each["precision"].values.reshape(-1, size),
    )
    typical, scatter = (
        precisions[TYPICAL],
        np.sqrt(_over_biases((precisions - precision).ravel() ** 2)),
    )
    most_scatter = MOST_STALLING_SCATTER if spec.rule == STALLS else MOST_SCATTER
    unalike = np.abs(precision - typical) > MOST_BIAS * np.abs(typical) + ROUNDING
    unalike |= scatter > most_scatter * np.abs(precision) + ROUNDING
    unalike |= _luck_matters(moments, weights, noise, levels[-1])
    precision[np.abs(precision) < ROUNDING] = 0
    return variables, unalike & weights.mean.any(1)  # before any learning, symmetry gives the mean


def stalls(modes: Modes, stages: Sequence[Stage], courses: Sequence[Course]) -> np.ndarray:
    """Whether some of each learner's replicates would stall, at any time."""
    found = np.zeros(len(courses[0].noise.additive), bool)
    for stage, course in zip(stages, courses, strict=True):
        if cast(MT, stage.learner).rule == STALLS:
            at_rest = np.array(
                [modes.moments[track.task].mean[0].mean(0) for track in stage.tracks]
            )
            widest = np.max([_sd(weights, at_rest) for weights in course.weights], (0, 2))
            found |= widest > MOST_STALLING_BIAS * course.noise.additive.ravel()
    return found


def _luck_matters(
    moments: Moments, weights: Weights, noise: DecisionNoise, level: float
) -> np.ndarray:
    """It does unless the learned signal, or else the noise, is far larger."""
    pooled = pool(moments, weights, np.full((len(weights.mean), 1), level))
    usual = np.sqrt(pooled.mean**2 + pooled.noise + pooled.spread)[..., None]
    scatter = np.sqrt(pooled.noise + noise.sd(usual)[..., 0] ** 2).mean(2)
    larger = np.maximum(np.abs(pooled.mean.mean(2)), 3 * scatter)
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
