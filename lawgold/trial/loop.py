"""The trial loop. Every learner and schedule, in training and in frozen tests, runs through it."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from lawgold._numerics.compiled import is_struct, kernel, python_function
from lawgold._numerics.noise import Noise, uniform


class Stimulus(NamedTuple):
    """What a schedule is offered on each trial. Most keep the side and the duration."""

    side: int
    duration: float
    chance: float  # uniform, for a schedule that chooses at random


class Log(NamedTuple):
    """What the loop writes down. The first axis is the learner."""

    errors: np.ndarray  # running totals
    level_sum: np.ndarray
    bounded: np.ndarray
    broken: np.ndarray  # whether a decision variable was ever not finite
    level: np.ndarray  # every trial; empty if trials are not kept
    side: np.ndarray
    duration: np.ndarray
    decision: np.ndarray
    expected_reward: np.ndarray

    @classmethod
    def empty(cls, size: int, trials: int = 0) -> Self:
        totals = (np.zeros(size, dtype) for dtype in (int, float, int, bool))
        each = (np.zeros((size, trials), dtype) for dtype in (float, np.int8, *[float] * 3))
        return cls(*totals, *each)


@kernel
def advance(
    learner: Any,
    schedule: Any,
    noise: Noise,
    log: Log,
    start: int,
    stop: int,
    duration: float,
    learning: bool,
) -> None:
    """Run trials `start` to `stop` for a batch of learners that share their noise."""
    for trial in range(start, stop):
        offer = Stimulus(1 if uniform(noise.trials) < 0.5 else -1, duration, uniform(noise.trials))
        learner.draw(noise)
        for k in range(log.errors.size):
            i = k if trial % 2 else log.errors.size - 1 - k  # back and forth, to suit the cache
            level, side, seconds = schedule.next(i, offer, learner)
            decision, side = learner.respond(i, level, side, seconds)
            # A decision variable of exactly 0 counts as side -1.
            correct = (decision > 0) == (side > 0)
            expected = learner.learn(i, decision, side, correct) if learning else math.nan
            log.errors[i] += not correct
            log.level_sum[i] += level
            log.bounded[i] += schedule.at_bound(i)
            log.broken[i] |= not math.isfinite(decision)
            if log.level.shape[1]:
                log.level[i, trial] = level
                log.side[i, trial] = side
                log.duration[i, trial] = seconds
                log.decision[i, trial] = decision
                log.expected_reward[i, trial] = expected
            schedule.update(i, correct)


def loop_for(*kernels: Any) -> Any:
    """`advance`, compiled if every part is, and otherwise the same code as plain Python."""
    compiled = all(map(is_struct, kernels))
    return advance if compiled else python_function(advance)
