"""Dot products of long float32 rows, several to a pass over memory.

Unlike BLAS, these round the same way whatever the number of threads, and kernels can call them.
"""

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import inline, vector_kernel

Four = tuple[f32, f32, f32, f32]


@inline
def _four_from(first: int, count: int) -> tuple[int, int, int, int]:
    """Beyond the end, the last stands in."""
    last = count - 1
    return first, min(first + 1, last), min(first + 2, last), min(first + 3, last)


@vector_kernel
def _added(sums: Four, factor: f32, values: Four) -> Four:
    return (
        sums[0] + factor * values[0],
        sums[1] + factor * values[1],
        sums[2] + factor * values[2],
        sums[3] + factor * values[3],
    )


@vector_kernel
def project(rows: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    """out = rows @ vector."""
    for first in range(0, len(rows), 4):
        a, b, c, d = _four_from(first, len(rows))
        sums = f32(0), f32(0), f32(0), f32(0)
        for j in range(vector.size):
            sums = _added(sums, vector[j], (rows[a, j], rows[b, j], rows[c, j], rows[d, j]))
        out[a], out[b], out[c], out[d] = sums


@vector_kernel
def project_each(rows: np.ndarray, vectors: np.ndarray, out: np.ndarray) -> None:
    """out = vectors @ rows.T."""
    for first in range(0, len(rows), 4):
        a, b, c, d = _four_from(first, len(rows))
        for first_vector in range(0, len(vectors), 4):
            which = _four_from(first_vector, len(vectors))
            one = two = three = four = f32(0), f32(0), f32(0), f32(0)
            for j in range(rows.shape[1]):
                values = rows[a, j], rows[b, j], rows[c, j], rows[d, j]
                one = _added(one, vectors[which[0], j], values)
                two = _added(two, vectors[which[1], j], values)
                three = _added(three, vectors[which[2], j], values)
                four = _added(four, vectors[which[3], j], values)
            for turn, sums in enumerate((one, two, three, four)):
                line = out[which[turn]]
                line[a], line[b], line[c], line[d] = sums
