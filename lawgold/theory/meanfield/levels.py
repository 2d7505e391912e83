"""The schedules, as distributions of the level over the trials of a step and over replicates."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, logit

from lawgold._support.variables import column
from lawgold.schedules.parameters import Schedule
from lawgold.theory.meanfield.coverage import running_average
from lawgold.theory.meanfield.decisions import normal_nodes
from lawgold.theory.meanfield.history import History

Accuracy = Callable[[np.ndarray], np.ndarray]  # of levels, both as (learner, level)

NODES, WEIGHTS = normal_nodes(5)
# A staircase whose pull × window exceeds this swings ever more widely, to first order.
UNSTABLE = np.pi**2 / 2


class Levels:
    """Constant stimuli, and what the other schedules share with them."""

    def __init__(self, specs: Sequence[Schedule], trials: int) -> None:
        self.levels = column(specs, "levels")
        self.chances = np.full(self.levels.shape[1], 1 / self.levels.shape[1])
        self.at_bound = np.zeros(len(specs))

    def next(self, trials: float, accuracy: Accuracy) -> np.ndarray:
        """The levels of the next step, which have the probabilities `chances`."""
        return self.levels

    def update(self, trials: float, accuracy: np.ndarray) -> None:
        """Take in the step's accuracy at those levels."""


class Ramp(Levels):
    def __init__(self, specs: Sequence[Schedule], trials: int) -> None:
        self.first, self.last = column(specs, "start_level"), column(specs, "end_level")
        self.geometric = column(specs, "spacing", str) == "log"
        self.span, self.done = max(trials - 1, 1), 0.0
        self.chances, self.at_bound = np.ones(1), np.zeros(len(specs))

    def next(self, trials: float, accuracy: Accuracy) -> np.ndarray:
        share = min(max(self.done + (trials - 1) / 2, 0) / self.span, 1)
        self.done += trials
        ratios = self.first ** (1 - share) * self.last**share
        differences = self.first * (1 - share) + self.last * share
        return np.where(self.geometric, ratios, differences)[:, None]


class Oracle(Levels):
    def __init__(self, specs: Sequence[Schedule], trials: int) -> None:
        self.target = column(specs, "target")
        self.low, self.high = (
            logit(np.clip(column(specs, name), 1e-9, 1 - 1e-9))
            for name in ("min_level", "max_level")
        )
        self.position, self.chances = self.high, np.ones(1)

    def next(self, trials: float, accuracy: Accuracy) -> np.ndarray:
        self.settle(lambda x: accuracy(expit(x)) - self.target[:, None], self.position)
        return expit(self.position)[:, None]

    def settle(self, excess: Accuracy, guess: np.ndarray) -> None:
        """Move to the zero of a rising function of logit(level), or else to a bound."""
        x, low, high = guess.clip(self.low, self.high), self.low - 1, self.high + 1
        for _ in range(60):  # Newton's method, kept inside a bracket
            here, beside = excess(x[:, None] + [0, 1e-4]).T
            low, high = np.where(here <= 0, x, low), np.where(here <= 0, high, x)
            after = x - 1e-4 * here / np.maximum(beside - here, 1e-30)
            after = np.where((low <= after) & (after <= high), after, (low + high) / 2)
            x, before = after.clip(self.low, self.high), x
            if np.abs(x - before).max() < 0.02:
                break
        self.move_to(x)

    def move_to(self, x: np.ndarray) -> None:
        self.position, self.at_bound = x, 1.0 * ((x == self.low) | (x == self.high))


class Staircase(Oracle):
    """logit(level) is Gaussian. Its mean follows the mean accuracy, with the window's delay."""

    def __init__(self, specs: Sequence[Schedule], trials: int) -> None:
        super().__init__(specs, trials)
        self.gain, self.window, self.warmup = np.array([running_average(s) for s in specs]).T
        self.position, self.variance = logit(column(specs, "start_level")), np.zeros(len(specs))
        self.chances, self.history = WEIGHTS, History()
        self.at_bound = np.zeros(len(specs))
        self.time, self.accuracy = 0.0, self.target  # of the last step

    def levels_at(self, position: np.ndarray) -> np.ndarray:
        """The levels around each of some means, as (learner, mean × level)."""
        positions = position[..., None] + np.sqrt(self.variance)[:, None, None] * NODES
        positions = positions.reshape(len(position), -1)
        return expit(positions.clip(self.low[:, None], self.high[:, None]))

    def next(self, trials: float, accuracy: Accuracy) -> np.ndarray:
        done, window, warmup = self.history.trials, self.window[0], self.warmup[0]
        before, self.time = max(self.time, warmup), done + (trials - 1) / 2
        if self.time > before:
            moves = self.gain * (self.time - before)
            wanted = self.position + moves * (self.target - self.history.mean(done, window))
            # A step as long as the window must answer to its own accuracy, or it would overshoot.
            own = (moves * max(1 - window / (2 * trials), 0))[:, None]

            def excess(x: np.ndarray) -> np.ndarray:
                mean = accuracy(self.levels_at(x)).reshape(*x.shape, -1) @ WEIGHTS
                return x - wanted[:, None] + own * (mean - self.accuracy[:, None])

            if own.any():
                self.settle(excess, wanted)
            else:
                self.move_to(wanted.clip(self.low, self.high))
        return self.levels_at(self.position[:, None])

    def update(self, trials: float, accuracy: np.ndarray) -> None:
        self.accuracy = accuracy @ WEIGHTS
        self.history.add(trials, self.accuracy)
        if self.history.trials <= self.warmup[0]:
            return
        # An Ornstein–Uhlenbeck process, whose pull the delay weakens.
        pull = self.gain * (accuracy @ (WEIGHTS * NODES)) / np.sqrt(self.variance + 1e-12)
        decay = 2 * trials * np.maximum(np.abs(pull) * (1 - pull * self.window / UNSTABLE), 1e-12)
        kicks = trials * self.gain**2 * ((accuracy * (1 - accuracy)) @ WEIGHTS)
        self.variance = self.variance * np.exp(-decay) - kicks * np.expm1(-decay) / decay
        self.variance *= 1 - self.at_bound


LEVELS: dict[str, type[Levels]] = {
    "running-average": Staircase,
    "weighted-up-down": Staircase,
    "oracle": Oracle,
    "fixed": Levels,
    "constant-stimuli": Levels,
    "ramp": Ramp,
}
