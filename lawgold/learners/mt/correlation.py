"""Noise correlations, from their Kronecker structure and with no neuron × neuron matrix.

Neurons lie on a grid (direction, rank), and the correlation matrix is
G_direction ⊗ G_rank + (1 − ρ)·I. G_rank is a triangle of height ρ, which is the covariance of a
moving sum, so only G_direction needs a Cholesky factor.
"""

import math
from typing import Any, Self

import numpy as np
from numpy import float32 as f32

from lawgold.compiled import kernel, part, rows, vector_kernel
from lawgold.learners.mt.population import copy_directions, wrap
from lawgold.noise import fill_normal


def direction_correlation(spec: Any) -> np.ndarray:
    """G_direction."""
    directions = copy_directions(spec)
    return np.exp(-np.abs(wrap(directions[:, None] - directions)) / spec.correlation_angle)


def rank_correlation(spec: Any, distance: np.ndarray | None = None) -> np.ndarray:
    """G_rank, or its values at these differences of rank."""
    if distance is None:
        ranks = np.arange(spec.neurons // spec.copies)
        distance = ranks[:, None] - ranks
    return spec.correlation * np.maximum(0, 1 - np.abs(distance) / spec.correlation_ranks)


@vector_kernel
def _combine(out: np.ndarray, source: np.ndarray, stride: int, factors: np.ndarray) -> None:
    """out[j] = Σ factors[k]·source[k·stride + j], four terms to a pass."""
    out[:] = 0
    last = factors.size - 1
    for k in range(0, factors.size, 4):
        a, b = source[k * stride :], source[min(k + 1, last) * stride :]
        c, d = source[min(k + 2, last) * stride :], source[min(k + 3, last) * stride :]
        fa, fb = factors[k], factors[k + 1] if k + 1 <= last else f32(0)
        fc = factors[k + 2] if k + 2 <= last else f32(0)
        fd = factors[k + 3] if k + 3 <= last else f32(0)
        for j in range(out.size):
            out[j] += fa * a[j] + fb * b[j] + fc * c[j] + fd * d[j]


@kernel
def _blend(noise: np.ndarray, private: float, shared: np.ndarray) -> None:
    for j in range(noise.size):
        noise[j] = f32(private) * noise[j] + shared[j]


@part
class Correlation:
    strength: float  # ρ
    cells: int
    root: np.ndarray  # the Cholesky factor of G_direction
    box: np.ndarray  # the taps of the moving sum
    # Scratch space: flat grids, with `width` places for each direction.
    width: int
    first: np.ndarray
    second: np.ndarray
    row: np.ndarray

    @classmethod
    def of(cls, spec: Any) -> Self:
        if not spec.correlation:
            return cls(0.0, 0, np.zeros((0, 0), f32), rows(0), 0, rows(0), rows(0), rows(0))
        cells, reach = spec.neurons // spec.copies, spec.correlation_ranks
        row = rows(cells + reach - 1)
        grids = (rows(spec.copies * row.size + reach) for _ in range(2))
        root = np.linalg.cholesky(direction_correlation(spec)).astype(f32)
        root[np.abs(root) < 1e-20] = 0
        box = np.full(reach, math.sqrt(spec.correlation / reach), f32)
        return cls(spec.correlation, cells, root, box, row.size, *grids, row)  # type: ignore

    def correlate(self, noise: np.ndarray, stream: np.ndarray) -> None:
        """Turn independent standard normal values into correlated ones."""
        directions = self.root.shape[0]
        fill_normal(stream, self.first)
        _combine(self.second[: directions * self.width], self.first, 1, self.box)
        for d in range(directions):
            _combine(self.row, self.second, self.width, self.root[d, : d + 1])
            neurons = noise[d * self.cells : (d + 1) * self.cells]
            _blend(neurons, math.sqrt(1 - self.strength), self.row)

    def covariance(self, weights: np.ndarray, slopes: np.ndarray) -> float:
        """Σ v_i·v_j·ρ_ij over different neurons, where v = weights·slopes."""
        return _covariance(self, weights, slopes)


@vector_kernel
def _covariance(self: Correlation, weights: np.ndarray, slopes: np.ndarray) -> Any:
    # The transpose of `correlate`: its sum of squares is vᵀ·(G_direction ⊗ G_rank)·v.
    directions, lead = self.root.shape[0], self.box.size - 1
    self.first[:] = 0
    own = total = f32(0)
    for d in range(directions):
        v, w, a = (
            self.first[d * self.width + lead :],
            weights[d * self.cells :],
            slopes[d * self.cells :],
        )
        for j in range(self.cells):
            v[j] = w[j] * a[j]
            own += v[j] * v[j]
    _combine(self.second[: directions * self.width], self.first, 1, self.box)
    for d in range(directions):
        _combine(self.row, self.second[d * self.width :], self.width, self.root[d:, d])
        for j in range(self.cells + lead):
            total += self.row[j] * self.row[j]
    return total - self.strength * own
