"""The perceptron under the oracle in tuned NumPy: float32, in place, all targets at once.

The teacher is the first axis, the side is folded into the noise, and the norm is kept up to date
from the response, so that only the learners that erred are written to.
"""

import numpy as np
from scipy import special

DIMENSIONS, NOISE, ANGLE = 100, 2, 0.4 * np.pi
BLOCK = 50  # replicates whose weights stay in the cache together


def start(rng, replicates):
    """Weights along the teacher and across it, with the angle drawn by inversion."""
    shape = (DIMENSIONS - 1) / 2, 0.5
    most = special.betainc(*shape, np.sin(ANGLE) ** 2)
    sine = np.sqrt(special.betaincinv(*shape, most * rng.random(replicates)))
    length = np.sqrt(rng.chisquare(DIMENSIONS, replicates))
    return np.float32(length * np.sqrt(1 - sine**2)), np.float32(length * sine)


def margins(targets):
    return np.float32(NOISE * special.ndtri(targets))


def train(targets, replicates, trials, seed=0):
    """Precision as (replicate, target), from whole weight vectors, as the authors do it."""
    rng, margin, count = np.random.Generator(np.random.SFC64(seed)), margins(targets), len(targets)
    blocks = []
    for size in map(len, np.array_split(range(replicates), -(-replicates // BLOCK))):
        along, across = (np.repeat(values[:, None], count, 1) for values in start(rng, size))
        w = np.zeros((size, count, DIMENSIONS - 1), np.float32)
        w[..., 0] = across
        flat, squares = w.reshape(size * count, -1), across**2
        for _ in range(trials):
            noise = NOISE * rng.standard_normal((size, DIMENSIONS - 1), np.float32)
            signal, pooled = margin * np.sqrt(squares), np.matmul(w, noise[..., None])[..., 0]
            wrong = pooled < -signal
            rows = np.flatnonzero(wrong)
            changed = flat.take(rows, 0)
            changed += noise.take(rows // count, 0)
            flat[rows] = changed
            along += wrong * signal / along
            squares += wrong * (2 * pooled + np.vecdot(noise, noise)[:, None])
        blocks.append(along / np.sqrt(squares))
    return np.concatenate(blocks)


def train_reduced(targets, replicates, trials, seed=0):
    """The same, from the two lengths alone, as lawgold does it."""
    rng, margin = np.random.Generator(np.random.SFC64(seed)), margins(targets)[:, None]
    along, across = (np.tile(values, (len(targets), 1)) for values in start(rng, replicates))
    for _ in range(trials):
        noise = NOISE * rng.standard_normal(replicates, np.float32)
        rest = 2 * NOISE**2 * rng.standard_gamma(DIMENSIONS / 2 - 1, replicates, np.float32)
        wrong = np.float32(noise < -margin)
        along += wrong * margin * across / along
        across += wrong * noise
        across *= across
        across += wrong * rest
        np.sqrt(across, out=across)
    return (along / across).T
