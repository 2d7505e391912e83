"""The distribution of the decision variable, over trials and replicates."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtr

from lawgold.theory.meanfield.modes import Moments, powers

SIDES = np.array([-1.0, 1.0])


def normal_nodes(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss–Hermite quadrature over a standard normal value."""
    nodes, weights = hermegauss(count)
    return nodes, weights / weights.sum()


def _even_nodes(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The trapezoid rule, which copes better with a steep expectation or a cusp in the noise."""
    nodes = np.linspace(-4.6, 4.6, count)
    weights = np.exp(-(nodes**2) / 2)
    return nodes, weights / weights.sum()


NODES, WEIGHTS = _even_nodes(40)
# For the pooled response and for its noise, where the one depends on the other.
PAIR_NODES, PAIR_WEIGHTS = _even_nodes(24)


class Weights(NamedTuple):
    """The readout over replicates. The first axis is the learner, here and below."""

    mean: np.ndarray  # (learner, mode)
    covariance: np.ndarray  # (learner, mode, mode)
    variance: np.ndarray  # of each weight outside the modes


class Pooled(NamedTuple):
    """The pooled response, signed so that above zero is correct, as (learner, level, side)."""

    mean: np.ndarray
    noise: np.ndarray  # its variance from trial to trial
    spread: np.ndarray  # its variance from replicate to replicate: mostly the choice bias
    responses: np.ndarray  # (..., mode): the mean responses
    powers: np.ndarray  # (learner, level, power)


def pool(moments: Moments, weights: Weights, levels: np.ndarray) -> Pooled:
    (learners, modes), terms = weights.mean.shape, powers(levels)
    responses = (terms @ moments.mean.reshape(-1, 2 * modes)).reshape(learners, -1, modes)
    squares = (weights.mean[:, :, None] * weights.mean[:, None]).reshape(learners, -1)
    noise = squares @ moments.covariance.reshape(-1, modes**2).T
    noise = (
        noise.reshape(learners, -1, 2) + weights.variance[:, None, None] * moments.total_variance
    )
    spread = (responses @ weights.covariance * responses).sum(-1)
    return Pooled(
        mean=(responses @ weights.mean[..., None]).reshape(learners, -1, 2) * SIDES,
        noise=np.maximum(terms @ noise, 1e-30),
        spread=np.maximum(spread, 0).reshape(learners, -1, 2),
        responses=responses.reshape(learners, -1, 2, modes),
        powers=terms,
    )


class DecisionNoise(NamedTuple):
    """Its parameters, as (learner, 1, 1)."""

    additive: np.ndarray
    multiplicative: np.ndarray | None

    def accuracy(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """P(correct) for a Gaussian pooled response."""
        if self.multiplicative is None:
            return ndtr(mean / np.sqrt(variance + self.additive**2))
        pooled = mean[..., None] + np.sqrt(variance)[..., None] * PAIR_NODES
        return ndtr(pooled / self.sd(pooled)) @ PAIR_WEIGHTS

    def margins(
        self, mean: np.ndarray, variance: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Quadrature over the signed decision variable z, along a new last axis.

        Gives z, the weights for the mean of f(z), and those for that mean's slope in `mean`.
        """
        if self.multiplicative is None:
            sd = np.sqrt(variance + self.additive**2)[..., None]
            return mean[..., None] + sd * NODES, WEIGHTS, WEIGHTS * NODES / sd
        pooled = mean[..., None] + np.sqrt(variance)[..., None] * PAIR_NODES
        margins = pooled[..., None] + self.sd(pooled)[..., None] * PAIR_NODES
        weights = np.outer(PAIR_WEIGHTS, PAIR_WEIGHTS)
        slopes = (weights * PAIR_NODES[:, None]).ravel() / np.sqrt(variance)[..., None]
        return margins.reshape(*mean.shape, -1), weights.ravel(), slopes

    def sd(self, pooled: np.ndarray) -> np.ndarray:
        """At pooled responses given as (learner, level, side, node)."""
        gain = 0 if self.multiplicative is None else self.multiplicative[..., None]
        return self.additive[..., None] + np.sqrt(gain * np.abs(pooled))
