"""The reward that the learner expects, and so how much each trial teaches it.

With z the decision variable signed so that above zero is correct, and b the learner's slope,
side × choice × (reward − expected reward) is σ(−b·z). That is the surprise.
"""

import math

import numpy as np
from scipy.special import expit

from lawgold.learners.mt.parameters import MT
from lawgold.theory.meanfield.history import History


class Bins:
    """A grid that is fine near zero and coarse far from it."""

    def __init__(self, finest: float, growth: float, reach: int) -> None:
        self.centres = finest / growth * np.sinh(growth * np.arange(-reach, reach + 1))
        self.finest, self.growth, self.reach, self.size = finest, growth, reach, 2 * reach + 1

    def locate(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The bin below each value, as a flat (row, bin) index, and the share of the one above."""
        place = np.arcsinh(values * (self.growth / self.finest)) / self.growth + self.reach
        below = np.clip(place, 0, self.size - 2).astype(int)
        share = (values - self.centres[below]) / np.diff(self.centres)[below]
        return below + self.size * np.arange(len(values))[:, None], np.clip(share, 0, 1)

    def histogram(self, below: np.ndarray, share: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Each row's distribution over the bins."""
        size, upper = len(below) * self.size, share * chances
        counts = np.bincount(below.ravel(), (chances - upper).ravel(), size)
        return (counts + np.bincount(below.ravel() + 1, upper.ravel(), size)).reshape(-1, self.size)


# z is measured in a unit near its SD before training, and b in the inverse of that unit.
MARGINS = Bins(0.03, 0.1, 66)
FINEST_SLOPE, SLOPE_GROWTH, LEAST_SLOPE_BINS = 0.05, 0.12, 60
ROOM = 20  # the grid of b reaches this many of its jumps


class WindowFit:
    """b maximises the expected likelihood of the recent trials.

    While the learner improves, b lags behind the slope that would be right now. The learner then
    expects too little, is surprised more, and learns faster.
    """

    def __init__(self, spec: MT, unit: np.ndarray) -> None:
        self.window, self.unit, self.slope = spec.expectation_window, unit, np.zeros(unit.size)
        self.history = History()

    def surprise(self, trials: int, margins: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """Take in a step, given as values of z for each learner and their probabilities."""
        margins, middle = margins / self.unit[:, None], self.history.trials + (trials + 1) / 2
        self.history.add(trials, MARGINS.histogram(*MARGINS.locate(margins), chances))
        z = MARGINS.centres
        recent = self.history.mean(middle, self.window) * z
        # As in `logistic_slope`: mirrored onto the positive side, Newton's method cannot diverge.
        sign = np.where(recent.sum(1) < 0, -1, 1)
        for _ in range(50):
            miss = expit(-self.slope[:, None] * z)
            step = (recent * miss).sum(1) / (recent * z * miss * (1 - miss) + 1e-30).sum(1)
            size = np.maximum(sign * (self.slope + step), sign * self.slope / 4)
            self.slope = sign * size.clip(0)
            if not (np.abs(step) > 0.01 * np.abs(self.slope) + 1e-4).any():
                break
        return expit(-self.slope[:, None] * margins)


class SequentialFit:
    """b jumps too far on each trial for its mean to stand for it, so follow its distribution."""

    def __init__(self, spec: MT, unit: np.ndarray) -> None:
        rate, start = spec.expectation_rate * unit**2, spec.initial_slope * unit
        farthest = np.max(np.abs(start) + ROOM * rate)
        reach = math.ceil(math.asinh(farthest * SLOPE_GROWTH / FINEST_SLOPE) / SLOPE_GROWTH)
        self.slopes = slopes = Bins(FINEST_SLOPE, SLOPE_GROWTH, max(reach, LEAST_SLOPE_BINS))
        before, z, self.unit = slopes.centres[:, None], MARGINS.centres, unit
        after = before + rate[:, None, None] * z * expit(-before * z)  # (learner, b before, z)
        self.surprises, self.jumps = expit(-after * z), slopes.locate(after.reshape(-1, z.size))
        self.chances = slopes.histogram(*slopes.locate(start[:, None]), np.ones(1))

    def surprise(self, trials: int, margins: np.ndarray, chances: np.ndarray) -> np.ndarray:
        size = self.slopes.size
        below, share = MARGINS.locate(margins / self.unit[:, None])
        seen = np.repeat(MARGINS.histogram(below, share, chances), size, 0)
        moves = self.slopes.histogram(*self.jumps, seen).reshape(-1, size, size)
        system = (1 + trials) * np.eye(size) - trials * moves.swapaxes(1, 2)  # an implicit step
        self.chances = np.linalg.solve(system, self.chances[..., None])[..., 0]
        mean = (self.chances[:, None] @ self.surprises).ravel()
        return mean[below] * (1 - share) + mean[below + 1] * share


EXPECTATIONS: dict[str, type[WindowFit | SequentialFit]] = {
    "window": WindowFit,
    "sequential": SequentialFit,
}
