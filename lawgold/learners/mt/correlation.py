"""Noise correlations, from their Kronecker structure and with no neuron × neuron matrix.

Neurons lie on a grid (direction, rank), and the correlation matrix is
G_direction ⊗ G_rank + (1 − ρ)·I. G_rank is a triangle of height ρ, which is the covariance of a
moving sum, so only G_direction needs a Cholesky factor.
"""

import math
from typing import Self

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.angles import wrap
from lawgold._numerics.compiled import kernel, rows, struct, vector_kernel
from lawgold._numerics.noise import LANES, fill_normal
from lawgold.learners.mt.parameters import PopulationLearner
from lawgold.learners.mt.population import copy_directions


def direction_correlation(spec: PopulationLearner) -> np.ndarray:
    """G_direction."""
    directions = copy_directions(spec)
    return np.exp(-np.abs(wrap(directions[:, None] - directions)) / spec.correlation_angle)


def rank_correlation(spec: PopulationLearner, distance: np.ndarray | None = None) -> np.ndarray:
    """G_rank, or its values at these differences of rank."""
    if distance is None:
        ranks = np.arange(spec.neurons // spec.copies)
        distance = ranks[:, None] - ranks
    return spec.correlation * np.maximum(0, 1 - np.abs(distance) / spec.correlation_ranks)


@vector_kernel
def _combine(out: np.ndarray, source: np.ndarray, stride: int, factors: np.ndarray) -> None:
    """out[j] = Σ factors[k]·source[k·stride + j], five terms to a pass."""
    last = factors.size - 1
    for k in range(0, factors.size, 5):
        a, fa = source[k * stride :], factors[k]
        b, fb = source[min(k + 1, last) * stride :], factors[k + 1] if k + 1 <= last else f32(0)
        c, fc = source[min(k + 2, last) * stride :], factors[k + 2] if k + 2 <= last else f32(0)
        d, fd = source[min(k + 3, last) * stride :], factors[k + 3] if k + 3 <= last else f32(0)
        e, fe = source[min(k + 4, last) * stride :], factors[k + 4] if k + 4 <= last else f32(0)
        if k:
            for j in range(out.size):
                out[j] += fa * a[j] + fb * b[j] + fc * c[j] + fd * d[j] + fe * e[j]
        else:
            for j in range(out.size):
                out[j] = fa * a[j] + fb * b[j] + fc * c[j] + fd * d[j] + fe * e[j]


@kernel
def _blend(noise: np.ndarray, private: float, shared: np.ndarray) -> None:
    for j in range(noise.size):
        noise[j] = f32(private) * noise[j] + shared[j]


@struct
class Independence:
    """No correlation. As a type of its own, it spares the default model compiling the rest."""

    strength: float  # always 0: Numba cannot use a part that has no field

    def correlate(self, noise: np.ndarray, stream: np.ndarray) -> None:
        pass

    def covariance(self, weights: np.ndarray, slopes: np.ndarray) -> float:
        return 0.0


@struct
class Correlation:
    strength: float  # ρ
    cells: int
    root: np.ndarray  # the Cholesky factor of G_direction
    # The moving sum is taken in two steps, such as 5 sums of 4 for 20, with these taps.
    inner: np.ndarray
    outer: np.ndarray
    # Scratch space: flat grids, with `width` places for each direction.
    width: int
    first: np.ndarray
    second: np.ndarray
    row: np.ndarray

    @classmethod
    def of(cls, spec: PopulationLearner) -> Self:
        cells, reach = spec.neurons // spec.copies, spec.correlation_ranks
        width = math.ceil((cells + reach - 1) / LANES) * LANES
        first, second = (rows(spec.copies * width + reach) for _ in range(2))
        root = np.linalg.cholesky(direction_correlation(spec)).astype(f32)
        root[np.abs(root) < 1e-20] = 0
        step = max(n for n in range(1, math.isqrt(reach) + 1) if reach % n == 0)
        inner = np.ones(step, f32)
        outer = np.full(reach // step, math.sqrt(spec.correlation / reach), f32)
        row = rows(width)[:width]
        return cls(spec.correlation, cells, root, inner, outer, width, first, second, row)

    def sum_ranks(self) -> None:
        """Replace `first` by its moving sum."""
        size, step = self.root.shape[0] * self.width, self.inner.size
        _combine(self.second[: size + step * (self.outer.size - 1)], self.first, 1, self.inner)
        _combine(self.first[:size], self.second, step, self.outer)

    def correlate(self, noise: np.ndarray, stream: np.ndarray) -> None:
        """Turn independent standard normal values into correlated ones."""
        directions = self.root.shape[0]
        fill_normal(stream, self.first)
        self.sum_ranks()
        for d in range(directions):
            _combine(self.row, self.first, self.width, self.root[d, : d + 1])
            neurons = noise[d * self.cells : (d + 1) * self.cells]
            _blend(neurons, math.sqrt(1 - self.strength), self.row)

    def covariance(self, weights: np.ndarray, slopes: np.ndarray) -> float:
        """Σ v_i·v_j·ρ_ij over different neurons, where v = weights·slopes."""
        return float(_covariance(self, weights, slopes))


@vector_kernel
def _covariance(self: Correlation, weights: np.ndarray, slopes: np.ndarray) -> f32:
    # The transpose of `correlate`: its sum of squares is vᵀ·(G_direction ⊗ G_rank)·v.
    directions, lead = self.root.shape[0], self.inner.size * self.outer.size - 1
    self.first[:] = 0
    own = total = f32(0)
    for d in range(directions):
        v = self.first[d * self.width + lead :]
        w, a = weights[d * self.cells :], slopes[d * self.cells :]
        for j in range(self.cells):
            v[j] = w[j] * a[j]
            own += v[j] * v[j]
    self.sum_ranks()
    for d in range(directions):
        _combine(self.row, self.first[d * self.width :], self.width, self.root[d:, d])
        for j in range(self.cells + lead):
            total += self.row[j] * self.row[j]
    return total - self.strength * own
