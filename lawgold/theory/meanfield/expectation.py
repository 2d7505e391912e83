"""The reward that the learner expects: σ(b·|y|), where its slope b is fitted to its rewards.

The fit goes by the margin z, which is |y| on a rewarded trial and −|y| on any other.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy.special import expit

from lawgold.learners.mt.parameters import MT
from lawgold.theory.meanfield.history import History


class Bins:
    """A grid that is fine near zero and coarse far from it."""

    def __init__(self, finest: float, growth: float, reach: int) -> None:
        self.centres = finest / growth * np.sinh(growth * np.arange(-reach, reach + 1))
        self.finest, self.growth, self.reach, self.size = finest, growth, reach, 2 * reach + 1
        self.widths = np.diff(self.centres)

    def locate(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The bin below each value, as a flat (row, bin) index, and the share of the one above."""
        place = np.arcsinh(values * (self.growth / self.finest)) / self.growth + self.reach
        below = place.clip(0, self.size - 2).astype(int)
        share = (values - self.centres[below]) / self.widths[below]
        return below + self.size * np.arange(len(values))[:, None], share.clip(0, 1)

    def histogram(self, below: np.ndarray, share: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Each row's distribution over the bins."""
        size, upper = len(below) * self.size, share * chances
        counts = np.bincount(below.ravel(), (chances - upper).ravel(), size)
        return (counts + np.bincount(below.ravel() + 1, upper.ravel(), size)).reshape(-1, self.size)


# z is measured in a unit near its SD before training, and b in the inverse of that unit.
MARGINS = Bins(0.03, 0.1, 66)
FINEST_SLOPE, SLOPE_GROWTH, LEAST_SLOPE_BINS = 0.05, 0.12, 60
ROOM = 20  # the grid of b reaches this many of its jumps


class Expectation(ABC):
    def __init__(self, spec: MT, unit: np.ndarray) -> None:
        self.unit = unit[:, None]

    def locate(self, confidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return MARGINS.locate(confidence.reshape(len(self.unit), -1) / self.unit)

    def count(self, confidence: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """The distribution of z, from each confidence's chances without and with a reward."""
        below, share = self.locate(confidence)
        missed, won = (MARGINS.histogram(below, share, one.reshape(share.shape)) for one in chances)
        return missed[:, ::-1] + won

    @abstractmethod
    def update(self, trials: float, margins: np.ndarray) -> None:
        """Take in some trials with feedback, whose z has this distribution."""

    @abstractmethod
    def chances(self, confidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chance of a reward that it expects, on a trial without one and on a trial with."""


class WindowFit(Expectation):
    """b maximises the expected likelihood of the recent trials.

    While the learner improves, b lags behind the slope that would be right now. The learner then
    expects too little, is surprised more, and learns faster.
    """

    def __init__(self, spec: MT, unit: np.ndarray) -> None:
        super().__init__(spec, unit)
        self.window, self.slope = spec.expectation_window, np.zeros(unit.size)
        self.history = History()

    def update(self, trials: float, margins: np.ndarray) -> None:
        middle = self.history.trials + min((trials + 1) / 2, trials)
        self.history.add(trials, margins)
        z = MARGINS.centres
        recent = self.history.mean(middle, self.window) * z
        # As in `logistic_slope`: mirrored onto the positive side, Newton's method cannot diverge.
        sign = np.where(recent.sum(1) < 0, -1, 1)
        for _ in range(50):
            miss = 0.5 - 0.5 * np.tanh(self.slope[:, None] * (z / 2))  # σ(−b·z), but faster
            score = recent * miss
            step = score.sum(1) / ((score * (1 - miss)) @ z + 1e-30)
            size = np.maximum(sign * (self.slope + step), sign * self.slope / 4)
            self.slope = sign * size.clip(0)
            if not (np.abs(step) > 0.01 * np.abs(self.slope) + 1e-4).any():
                break

    def chances(self, confidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        odds = self.slope[:, None] / self.unit * confidence.reshape(len(self.unit), -1)
        chance = expit(odds).reshape(confidence.shape)
        return chance, chance


class SequentialFit(Expectation):
    """b jumps too far on each trial for its mean to stand for it, so follow its distribution."""

    def __init__(self, spec: MT, unit: np.ndarray) -> None:
        super().__init__(spec, unit)
        rate, start = spec.expectation_rate * unit**2, spec.initial_slope * unit
        farthest = np.max(np.abs(start) + ROOM * rate)
        reach = math.ceil(math.asinh(farthest * SLOPE_GROWTH / FINEST_SLOPE) / SLOPE_GROWTH)
        self.slopes = slopes = Bins(FINEST_SLOPE, SLOPE_GROWTH, max(reach, LEAST_SLOPE_BINS))
        before, z = slopes.centres[:, None], MARGINS.centres
        after = before + rate[:, None, None] * z * expit(-before * z)  # (learner, b before, z)
        self.expected, self.jumps = (
            expit(after * np.abs(z)),
            slopes.locate(after.reshape(-1, z.size)),
        )
        self.shares = slopes.histogram(*slopes.locate(start[:, None]), np.ones(1))

    def update(self, trials: float, margins: np.ndarray) -> None:
        size = self.slopes.size
        moves = self.slopes.histogram(*self.jumps, np.repeat(margins, size, 0))
        moves = moves.reshape(-1, size, size).swapaxes(1, 2)
        system = (1 + trials) * np.eye(size) - trials * moves  # an implicit step
        self.shares = np.linalg.solve(system, self.shares[..., None])[..., 0]

    def chances(self, confidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """They differ, because b takes in the trial before the reward is compared with it."""
        below, share = self.locate(confidence)
        mean = (self.shares[:, None] @ self.expected)[:, 0]
        missed, won = (
            (one[below] * (1 - share) + one[below + 1] * share).reshape(confidence.shape)
            for one in (mean[:, ::-1].ravel(), mean.ravel())
        )
        return missed, won


EXPECTATIONS: dict[str, type[Expectation]] = {"window": WindowFit, "sequential": SequentialFit}
