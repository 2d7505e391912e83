"""The state on each trial, given all the fitted trials, with its uncertainty.

This is the backward pass of Bryson and Frazier, which inverts no matrix. The other lanes have
slightly different parameters, and so add the uncertainty that comes from those.
"""

import numpy as np

from lawgold._numerics.compiled import vector_kernel
from lawgold.observers.learning.model import around, chunks
from lawgold.observers.learning.posterior import Posterior
from lawgold.observers.learning.records import LANE_RECORD, LANES, STATES

KEPT = 256  # trials whose states are in memory at once. Going back, they are filtered again
DIFFERENCE = 0.01  # between the lanes, in posterior SDs


def smooth(posterior: Posterior, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the SD of the state after each trial, as (trial, state)."""
    model, root = posterior.model, np.linalg.cholesky(posterior.gaussian.covariance)
    state = model.start(around(posterior.point, DIFFERENCE * root.T))
    pieces, starts = chunks(trials, KEPT), []
    for piece in pieces:
        starts.append(state.copy())
        model.step(state, piece)
    mean, variance = np.empty((2, trials.size, STATES))
    history = np.empty(KEPT, LANE_RECORD)
    pull, curvature = np.zeros((STATES + 1, LANES)), np.zeros((STATES + 1, STATES))
    for piece, *outputs in zip(
        pieces[::-1], chunks(mean, KEPT)[::-1], chunks(variance, KEPT)[::-1], strict=True
    ):
        model.step(starts.pop(), piece, history=history)
        _go_back(history[: piece.size], pull, curvature, *outputs)
    return mean, np.sqrt(np.maximum(variance, 0))


@vector_kernel
def _go_back(
    history: np.ndarray,
    pull: np.ndarray,
    curvature: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
) -> None:
    """`pull` and `curvature` sum up the later trials. The last row of each is scratch space."""
    spare, bent = pull[STATES], curvature[STATES]
    for t in range(history.size - 1, -1, -1):
        lanes = history[t]
        for j in range(STATES):
            total = lanes.covariance[j, j, 0]
            for i in range(LANES):
                spare[i] = lanes.means[j, i]
            for k in range(STATES):
                shared = lanes.covariance[max(j, k), min(j, k)]
                for i in range(LANES):
                    spare[i] += shared[i] * pull[k, i]
                for m in range(STATES):
                    total -= shared[0] * curvature[k, m] * lanes.covariance[max(j, m), min(j, m), 0]
            for i in range(int(lanes.used[0])):
                total += ((spare[i] - spare[0]) / DIFFERENCE) ** 2
            mean[t, j], variance[t, j] = spare[0], total

        for i in range(LANES):
            along = lanes.surprise[i]
            for j in range(STATES):
                pull[j, i] *= lanes.scale[j, i]
                along += lanes.passed_on[j, i] * pull[j, i]
            for j in range(STATES):
                pull[j, i] += along * lanes.features[j, i]

        along = lanes.information[0]
        for j in range(STATES):
            bent[j] = 0.0
            for k in range(STATES):
                curvature[j, k] *= lanes.scale[j, 0] * lanes.scale[k, 0]
                bent[j] += curvature[j, k] * lanes.passed_on[k, 0]
            along += lanes.passed_on[j, 0] * bent[j]
        for j in range(STATES):
            for k in range(STATES):
                one, other = lanes.features[j, 0], lanes.features[k, 0]
                curvature[j, k] += one * bent[k] + bent[j] * other + along * one * other
