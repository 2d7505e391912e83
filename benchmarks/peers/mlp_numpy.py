"""Students of the two-layer network in tuned NumPy: float32, all targets at once, BLAS in place."""

import numpy as np
from scipy.linalg.blas import sger
from scipy.special import expit

HIDDEN, RATE, WINDOW, NO_REPEAT = 50, 0.1, 51, 50
NEAR = np.arange(2 * NO_REPEAT + 2)  # the nearest free image is among this many


def dense(images):
    x = np.zeros((images.labels.size, images.inputs), np.float32)
    x[np.repeat(np.arange(len(x)), np.diff(images.starts)), images.pixels] = images.values
    return x - images.means[:, None], np.float32(images.labels)


def start(inputs, count, seed):
    rng = np.random.default_rng(seed)
    first, second = (rng.standard_normal(s, np.float32) for s in ((HIDDEN, inputs), HIDDEN))
    return np.tile(first, (count, 1, 1)), np.tile(second, (count, 1))


def accuracy(first, second, images, labels):
    def output(a, b):
        return np.tanh(images @ (a.T / 2)) @ b + b.sum()  # twice the sum of the sigmoids

    return np.array([np.mean((output(*w) > 0) == labels) for w in zip(first, second, strict=True)])


class Staircases:
    """Each student's running average, and its choice among images in order of `easiness`."""

    def __init__(self, targets, easiness):
        count, self.targets, self.easiness = len(targets), np.float32(targets), easiness
        self.level, self.rewards = np.full(count, np.median(easiness)), np.zeros(count, np.float32)
        self.outcomes = np.zeros((WINDOW, count), np.float32)
        self.each, self.free_at = np.arange(count), np.zeros((count, easiness.size), int)

    def choose(self, t):
        left = self.easiness.searchsorted(self.level) - NO_REPEAT - 1
        left = np.minimum(np.maximum(left, 0), self.easiness.size - NEAR.size)
        near = left[:, None] + NEAR
        distance = abs(self.easiness[near] - self.level[:, None])
        distance[self.free_at[self.each[:, None], near] > t] = np.inf
        chosen = left + distance.argmin(1)
        self.free_at[self.each, chosen] = t + NO_REPEAT + 1
        return chosen

    def update(self, t, correct):
        self.rewards += correct - self.outcomes[t % WINDOW]
        self.outcomes[t % WINDOW] = correct
        self.level += self.targets - self.rewards / min(t + 1, WINDOW)
        self.level = np.minimum(np.maximum(self.level, self.easiness[0]), self.easiness[-1])


def train(targets, trials, images, labels, easiness, seed=0):
    """Both layers' weights. The images are in order of `easiness`."""
    first, second = start(images.shape[1], len(targets), seed)
    staircases, layers = Staircases(targets, easiness), [layer.T for layer in first]
    for t in range(trials):
        chosen = staircases.choose(t)
        x, label = images[chosen], labels[chosen]
        units = expit(np.matmul(first, x[..., None])[..., 0])
        answer = expit(np.vecdot(units, second))
        moved = (RATE * (label - answer) * answer * (1 - answer))[:, None] * units
        change = moved * (1 - units) * second
        second += moved
        for layer, image, step in zip(layers, x, change, strict=True):
            sger(1, image, step, 1, 1, layer, 1, 1, 1)
        staircases.update(t, (answer > 0.5) == label)
    return first, second
