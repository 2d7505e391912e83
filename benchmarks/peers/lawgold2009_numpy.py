"""The `lawgold2009` training in tuned NumPy, with two ways to correlate the noise.

`kronecker` works in the eigenvectors of the two small factors, so it needs one normal draw for
each neuron where their Cholesky factors would need two. `dense` is the authors' method: a product
with the Cholesky factor of the whole matrix on every trial. Both are float32 and in place.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy import float32 as f32
from peers.mt_numpy import fill_normal

DIRECTIONS = np.arange(-180, 180, 10)
LEVELS = (0, 0.032, 0.064, 0.128, 0.256, 0.512, 0.999)
LEARNING_RATE = 7e-8
SQUARED_NORM = 0.02
BLOCK = 8  # trials of noise at a time: enough for BLAS, and few enough for the cache

Source = Callable[[np.random.BitGenerator], Iterator[np.ndarray]]


def factors(cells: int) -> tuple[np.ndarray, np.ndarray]:
    """G_direction and G_rank."""
    angle = np.abs((DIRECTIONS[:, None] - DIRECTIONS + 180) % 360 - 180)
    rank = np.abs(np.arange(cells)[:, None] - np.arange(cells))
    return np.exp(-angle / 30), 0.5 * np.maximum(0, 1 - rank / 20)


def kronecker(cells: int = 200) -> Source:
    (a, across), (b, along) = map(np.linalg.eigh, factors(cells))
    spread = np.sqrt(np.outer(a, b) + 0.5).astype(f32)
    across, along = across.astype(f32), np.ascontiguousarray(along.T, f32)

    def source(bits: np.random.BitGenerator) -> Iterator[np.ndarray]:
        z, mixed = np.empty((2, BLOCK, DIRECTIONS.size, cells), f32)
        scratch = np.empty(z.size // 2, f32)
        while True:
            fill_normal(bits, z, scratch)
            z *= spread
            np.dot(z.reshape(-1, cells), along, out=mixed.reshape(-1, cells))
            np.matmul(across, mixed, out=z)
            yield from z.reshape(BLOCK, -1)

    return source


def dense(cells: int = 200) -> Source:
    from scipy.linalg import blas, cholesky

    matrix = np.kron(*(factor.astype(f32) for factor in factors(cells)))
    np.fill_diagonal(matrix, 1)
    root = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    root[np.abs(root) < 1e-15] = 0  # denormal numbers would slow it unfairly

    def source(bits: np.random.BitGenerator) -> Iterator[np.ndarray]:
        z, scratch = np.empty(len(root), f32), np.empty(len(root) // 2, f32)
        while True:
            fill_normal(bits, z, scratch)
            yield blas.strmv(root, z, lower=True, overwrite_x=True)

    return source


def train(source: Source, trials: int, library: dict, seed: int = 0) -> dict[str, np.ndarray]:
    """Train one learner on the coarse task. `library` holds the cells, the most sensitive first."""
    bits = np.random.SFC64(seed)
    rng = np.random.Generator(bits)
    offset = (np.array([[-90], [90]]) - DIRECTIONS + 180) % 360 - 180
    tuning = np.exp(-(offset[..., None] ** 2) / (2 * 40**2))
    gains = library["null_gain"] + (library["preferred_gain"] - library["null_gain"]) * tuning
    # Constant stimuli have few means and SDs, so they are worked out once.
    means = library["baseline"] + np.multiply.outer(LEVELS, gains)
    sds = np.sqrt(library["fano_factor"] * np.abs(means))
    means, sds = (list(a.reshape(2 * len(LEVELS), -1).astype(f32)) for a in (means, sds))
    w = rng.standard_normal(means[0].size, f32)
    zeros = np.zeros_like(w)
    stimuli = rng.integers(len(means), size=trials).tolist()
    noises, correct = rng.standard_normal(trials).tolist(), []
    slope, scale = 1.0, math.sqrt(SQUARED_NORM / w.dot(w))

    for stimulus, noise, x in zip(stimuli, noises, source(bits), strict=False):
        x *= sds[stimulus]
        x += means[stimulus]
        np.maximum(x, zeros, out=x)
        pooled = float(w.dot(x)) * scale
        y = pooled + (5 + math.sqrt(2 * abs(pooled))) * noise
        plus = stimulus % 2
        correct.append((y > 0) == plus)
        slope += 0.1 * (plus - 0.5 - 0.5 * math.tanh(slope * y / 2)) * y
        surprise = correct[-1] - 0.5 - 0.5 * math.tanh(slope * abs(y) / 2)
        if surprise:
            x *= f32(math.copysign(LEARNING_RATE, y) * surprise / scale)
            w += x
            scale = math.sqrt(SQUARED_NORM / w.dot(w))

    return {"weights": w * f32(scale), "error_rate": 1 - np.mean(correct)}


def roc_areas(responses: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Each neuron's ROC area, from SciPy's ranks, which allow for ties."""
    from scipy.stats import rankdata

    plus = choices.sum()
    sums = rankdata(np.ascontiguousarray(responses.T), axis=1) @ choices.astype(responses.dtype)
    return (sums - plus * (plus + 1) / 2) / (plus * (choices.size - plus))
