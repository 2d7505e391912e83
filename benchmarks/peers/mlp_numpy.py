"""Students of the two-layer network in tuned NumPy: float32, all targets at once, BLAS in place."""

import numpy as np
from scipy.linalg.blas import sger
from scipy.special import expit

HIDDEN, RATE, WINDOW, NO_REPEAT = 50, 0.1, 51, 50
NEAR = np.arange(2 * NO_REPEAT + 2)  # the nearest free image is among this many


def start(inputs, count, seed):
    rng = np.random.default_rng(seed)
    first, second = (rng.standard_normal(s, np.float32) for s in ((HIDDEN, inputs), HIDDEN))
    return np.tile(first, (count, 1, 1)), np.tile(second, (count, 1))


def accuracy(first, second, images, labels):
    def output(a, b):
        return np.tanh(images @ (a.T / 2)) @ b + b.sum()  # twice the sum of the sigmoids

    return np.array([np.mean((output(*w) > 0) == labels) for w in zip(first, second, strict=True)])


def train(targets, trials, images, labels, easiness, seed=0):
    """Both layers' weights. The images are in order of `easiness`."""
    count, targets = len(targets), np.float32(targets)
    first, second = start(images.shape[1], count, seed)
    level, rewards = np.full(count, np.median(easiness)), np.zeros(count, np.float32)
    outcomes, free_at = np.zeros((WINDOW, count), np.float32), np.zeros((count, len(images)), int)
    each, layers = np.arange(count), [layer.T for layer in first]
    for t in range(trials):
        left = np.minimum(
            np.maximum(easiness.searchsorted(level) - NO_REPEAT - 1, 0), len(images) - NEAR.size
        )
        near = left[:, None] + NEAR
        distance = abs(easiness[near] - level[:, None])
        distance[free_at[each[:, None], near] > t] = np.inf
        chosen = left + distance.argmin(1)
        free_at[each, chosen] = t + NO_REPEAT + 1

        x, label = images[chosen], labels[chosen]
        units = expit(np.matmul(first, x[..., None])[..., 0])
        answer = expit(np.vecdot(units, second))
        moved = (RATE * (label - answer) * answer * (1 - answer))[:, None] * units
        change = moved * (1 - units) * second
        second += moved
        for layer, image, step in zip(layers, x, change, strict=True):
            sger(1, image, step, 1, 1, layer, 1, 1, 1)

        correct = (answer > 0.5) == label
        rewards += correct - outcomes[t % WINDOW]
        outcomes[t % WINDOW] = correct
        level += targets - rewards / min(t + 1, WINDOW)
        level = np.minimum(np.maximum(level, easiness[0]), easiness[-1])
    return first, second
