"""The theory's simplest limit: slow learning at a steady error rate, far from any ceiling."""

import numpy as np
from scipy.special import expit, ndtr

from lawgold.theory.meanfield.decisions import normal_nodes


def steady_optimum() -> float:
    """The error rate at which the MT learner's rule gains precision fastest.

    With the signal at d SDs, the gain is d·E[σ(−2d·(d + n))] for standard normal n, where the
    classical theory has d·p(d), and so 15.87 %.

    >>> round(steady_optimum(), 3)
    0.207
    """
    nodes, weights = normal_nodes(60)
    d = np.linspace(0, 2, 4001)[:, None]
    return float(ndtr(-d[np.argmax(d * expit(-2 * d * (d + nodes)) @ weights), 0]))
