"""The distribution of the decision variable, over trials and replicates."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from numpy.polynomial.legendre import leggauss
from scipy.special import ndtr, softmax

from lawgold.theory.meanfield.modes import Moments, powers

SIDES = np.array([-1.0, 1.0])
REACH, FARTHEST = 4.6, 30  # in SDs: of the quadrature, and of a zero that it still looks beyond
NODES, PAIR_NODES = 10, 8  # on each side of zero: of one variable, and of each of two
# The trapezoid rule, which copes with the cusp in multiplicative noise.
EVEN = np.linspace(-REACH, REACH, 24)
EVEN_WEIGHTS = softmax(-(EVEN**2) / 2)
UNUSED = np.full((), np.nan)


def normal_nodes(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss–Hermite quadrature over a standard normal value."""
    nodes, weights = hermegauss(count)
    return nodes, weights / weights.sum()


@cache
def _unit_nodes(count: int) -> tuple[np.ndarray, np.ndarray]:
    nodes, weights = leggauss(count)
    return (nodes + 1) / 2, weights


def halves(mean: np.ndarray, sd: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Quadrature over a Gaussian value, on each side of zero, since a rule may jump there.

    Gives standard normal values and their weights, with the side as a new second axis and the
    node as a new last one.
    """
    nodes, weights = _unit_nodes(count)
    sides = SIDES.reshape(2, *[1] * mean.ndim)
    zero = sides * (-mean / sd).clip(-FARTHEST, FARTHEST)[:, None, ..., None]
    near, far = np.maximum(zero, -REACH), np.hypot(np.maximum(zero, 0), REACH)
    values = near + (far - near) * nodes
    weights = weights * np.exp(-0.5 * values**2)
    return sides * values, weights * (ndtr(-zero) / np.einsum("...n->...", weights)[..., None])


class Weights(NamedTuple):
    """The readout over replicates. The first axis is the learner, here and below."""

    mean: np.ndarray  # (learner, mode)
    covariance: np.ndarray  # (learner, mode, mode)
    variance: np.ndarray  # of each weight outside the modes


class Pooled(NamedTuple):
    """The pooled response, signed so that above zero is correct, as (learner, level, stimulus)."""

    mean: np.ndarray
    noise: np.ndarray  # its variance from trial to trial
    spread: np.ndarray  # its variance from replicate to replicate: mostly the choice bias
    responses: np.ndarray  # (..., mode): the mean responses
    powers: np.ndarray  # (learner, level, power)


def pool(moments: Moments, weights: Weights, levels: np.ndarray) -> Pooled:
    (learners, modes), terms = weights.mean.shape, powers(levels)
    shape = learners, -1, moments.sides.size
    responses = (terms @ moments.mean.reshape(len(moments.mean), -1)).reshape(learners, -1, modes)
    squares = (weights.mean[:, :, None] * weights.mean[:, None]).reshape(learners, -1)
    noise = (squares @ moments.covariance.reshape(-1, modes**2).T).reshape(shape)
    noise += weights.variance[:, None, None] * moments.total_variance
    spread = np.einsum("lsm,lsm->ls", responses @ weights.covariance, responses)
    return Pooled(
        mean=(responses @ weights.mean[..., None]).reshape(shape) * moments.sides,
        noise=np.maximum(terms @ noise, 1e-30),
        spread=np.maximum(spread, 0).reshape(shape),
        responses=responses.reshape(*shape, modes),
        powers=terms,
    )


class Nodes(NamedTuple):
    """Quadrature over the course of a trial, as (learner, choice, level, stimulus, node)."""

    weights: np.ndarray
    scores: np.ndarray  # the weights times these give a mean's slope in the mean of w·x
    confidence: np.ndarray  # |y|
    pooled: np.ndarray  # w·x, without the axis of the choice
    noise: np.ndarray  # the SD of the decision noise, likewise


class DecisionNoise(NamedTuple):
    """Its parameters, as (learner, 1, 1)."""

    additive: np.ndarray
    multiplicative: np.ndarray

    def accuracy(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """P(correct) for a Gaussian pooled response."""
        if not self.multiplicative.any():
            return ndtr(mean / np.sqrt(variance + self.additive**2))
        pooled = mean[..., None] + np.sqrt(variance)[..., None] * EVEN
        return ndtr(pooled / self.sd(pooled)) @ EVEN_WEIGHTS

    def nodes(self, mean: np.ndarray, variance: np.ndarray, of_confidence: bool) -> Nodes:
        """For a Gaussian w·x. A rule goes either by its confidence, or by w·x and the choice."""
        if of_confidence and not self.multiplicative.any():  # y is Gaussian too
            sd = np.sqrt(variance + self.additive**2)
            values, weights = halves(mean, sd, NODES)
            confidence = np.abs(mean[:, None, ..., None] + sd[:, None, ..., None] * values)
            return Nodes(weights, _scores(values, weights, sd), confidence, UNUSED, UNUSED)
        # First w·x, and then y at each of its values. For the choice alone, one node will do.
        outer_count, count = (PAIR_NODES, PAIR_NODES) if of_confidence else (NODES, 1)
        sd = np.sqrt(variance)
        both_sides = halves(mean, sd, outer_count)
        outer, outer_weights = (np.concatenate(one.swapaxes(0, 1), -1) for one in both_sides)
        pooled = mean[..., None] + sd[..., None] * outer
        noise = self.sd(pooled)
        inner, weights = halves(pooled, noise, count)
        weights = (outer_weights[:, None, ..., None] * weights).reshape(*inner.shape[:4], -1)
        pooled, noise, outer = (np.repeat(one, count, -1) for one in (pooled, noise, outer))
        decisions = pooled[:, None] + noise[:, None] * inner.reshape(weights.shape)
        scores = _scores(outer[:, None], weights, sd)
        return Nodes(weights, scores, np.abs(decisions), pooled, noise)

    def sd(self, pooled: np.ndarray) -> np.ndarray:
        """At pooled responses given as (learner, level, stimulus, node)."""
        shared = np.sqrt(self.multiplicative[..., None] * np.abs(pooled))
        return np.maximum(self.additive[..., None] + shared, 1e-30)


def _scores(values: np.ndarray, weights: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """The values are centred, so that a constant has no slope, however small `sd` is."""
    centre = np.einsum("lcxsn,lcxsn->lxs", values, weights)
    return (values - centre[:, None, ..., None]) / sd[:, None, ..., None]
