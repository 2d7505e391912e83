"""What the decision noise makes of given spikes, on average."""

import math
from typing import NamedTuple

import numpy as np

from lawgold._numerics.compiled import ROW, kernel, rows
from lawgold._numerics.noise import fill_normal
from lawgold._numerics.vectormath import normal_cdf

WALKS = 4 * ROW  # of the decision noise, for each trial with a bound


class Decision(NamedTuple):
    plus: float  # the chance of the choice +1
    time: float  # as a share of the trial; NaN without a bound
    timed_out: float  # the chance of not reaching the bound


def mean_decision(drift: np.ndarray, noise: float, bound: float, stream: np.ndarray) -> Decision:
    """`drift` is the decision variable after each step, without noise whose SD ends at `noise`."""
    if bound == math.inf:
        plus = normal_cdf(drift[-1] / noise) if noise else float(drift[-1] > 0)
        return Decision(plus, math.nan, 0.0)
    ends, steps = np.zeros(WALKS), np.zeros(WALKS)
    _walk(drift, noise / math.sqrt(drift.size), bound, stream, rows(WALKS), ends, steps)
    return Decision(*np.array([ends > 0, steps / drift.size, np.abs(ends) < bound]).mean(1))


@kernel
def _walk(
    drift: np.ndarray,
    sd: float,
    bound: float,
    stream: np.ndarray,
    jolts: np.ndarray,
    ends: np.ndarray,
    steps: np.ndarray,
) -> None:
    for step in range(drift.size):
        fill_normal(stream, jolts)
        change = drift[step] - drift[step - 1] if step else drift[0]
        for walk in range(ends.size):
            if abs(ends[walk]) < bound:
                ends[walk] += change + sd * jolts[walk]
                steps[walk] += 1
