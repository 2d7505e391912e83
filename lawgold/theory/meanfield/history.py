"""Sums over a window of past trials, when trials are taken many at a step."""

from bisect import bisect_left

import numpy as np


class History:
    """A quantity for each trial, taken as constant within a step."""

    def __init__(self) -> None:
        self.ends: list[float] = [0]
        self.totals: list[np.ndarray] = [np.zeros(())]

    @property
    def trials(self) -> float:
        return self.ends[-1]

    def add(self, trials: float, value: np.ndarray) -> None:
        self.ends.append(self.ends[-1] + trials)
        self.totals.append(self.totals[-1] + trials * value)

    def total(self, end: float) -> np.ndarray:
        """The sum over the first `end` trials."""
        k = max(bisect_left(self.ends, end), 1)
        share = (end - self.ends[k - 1]) / (self.ends[k] - self.ends[k - 1])
        return self.totals[k - 1] + share * (self.totals[k] - self.totals[k - 1])

    def mean(self, end: float, window: float) -> np.ndarray:
        """The mean over the `window` trials up to `end`, or as many as there are."""
        start = max(end - window, 0)
        return (self.total(end) - self.total(start)) / (end - start)
