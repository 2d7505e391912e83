"""Counts at distinct levels, and their pooling into a few bins."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lawgold.observers.psychometrics.curves import predictor

BELOW_CHANCE = 2.5  # standard errors; more than usual, as every level is tried


class Counts(NamedTuple):
    """Levels in ascending order. A hit is a correct trial, or a choice of +1."""

    level: np.ndarray
    hits: np.ndarray
    total: np.ndarray

    @classmethod
    def of(cls, level: np.ndarray, hits: np.ndarray, total: np.ndarray | None = None) -> "Counts":
        """Add up the rows of equal level; without `total` each row is one trial."""
        sample = level[:2000]
        if 2 * pd.unique(sample).size < sample.size:  # hashing beats sorting while levels are few
            codes, distinct = pd.factorize(level + 0.0, sort=True)
        else:
            distinct, codes = np.unique(level, return_inverse=True)
        hits, total = np.bincount(codes, hits), np.bincount(codes, total).astype(float)
        return cls(distinct[total > 0], hits[total > 0], total[total > 0])

    def bins(self, kind: str, most: int) -> np.ndarray:
        """Where each of at most `most` bins starts. None is crowded, and none is wide."""
        if self.level.size <= most:
            return np.arange(self.level.size)
        first = int(kind != "choice" and self.level[0] == 0)  # level 0 keeps a bin of its own
        u, total = predictor(kind, self.level[first:]), self.total[first:]
        place = 2 / 3 * (np.cumsum(total) - total) / total.sum() + (u - u[0]) / np.ptp(u) / 3
        edges = np.linspace(0, place[-1], most - first, endpoint=False)
        return np.union1d(0, first + np.searchsorted(place, edges))

    def pooled(self, bins: np.ndarray) -> "Counts":
        """The counts in each bin, at the mean level of its trials."""
        if bins.size == self.level.size:
            return self
        level, hits, total = (
            np.add.reduceat(a, bins) for a in (self.level * self.total, self.hits, self.total)
        )
        return Counts(level / total, hits, total)

    def trend(self, kind: str, expected: np.ndarray | None = None) -> float:
        """How fast hits rise with the level beyond those `expected`, in standard errors.

        By default every level has the same share, which is Cochran and Armitage's test.
        """
        used = np.full(self.level.size, True) if kind == "choice" else self.level > 0
        level, hits, total = (values[used] for values in self)
        if level.size < 2:
            return 0.0
        share = hits.sum() / total.sum() if expected is None else expected[used] / total
        u = level if kind == "choice" else np.log(level)
        u = u - np.average(u, weights=total)
        variance = np.sum(u**2 * total * share * (1 - share))
        return float(u @ (hits - share * total) / np.sqrt(variance)) if variance > 0 else 0.0

    def starts_below(self, chance: float) -> bool:
        """Whether the trials up to some level are reliably less accurate than guesses."""
        hits, total = np.cumsum(self.hits), np.cumsum(self.total)
        errors = np.sqrt(total * chance * (1 - chance))
        return bool(np.any(hits + 0.5 < total * chance - BELOW_CHANCE * errors))
