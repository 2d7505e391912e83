"""A small logistic regression, for the questions that need no filter."""

import numpy as np
from scipy.special import expit

from lawgold.observers.learning.priors import Gaussian

STEPS = 8  # of Newton's method
RIDGE = 0.01  # a prior SD of 10, which keeps the weights finite where the outcomes are separable


def logistic(features: np.ndarray, signs: np.ndarray) -> Gaussian:
    """The weights in P(sign = +1) = σ(features·weights), for features of about size 1."""
    weights, ridge = np.zeros(features.shape[1]), RIDGE * np.eye(features.shape[1])
    for _ in range(STEPS):
        p = expit(features @ weights)
        precision = features.T * (p * (1 - p)) @ features + ridge
        weights += np.linalg.solve(precision, ((signs > 0) - p) @ features - ridge @ weights)
    return Gaussian(weights, precision)
