"""The network's students, learning in batches, in tuned NumPy: float32, and BLAS in place.

The staircase needs each trial's outcome before it chooses the next image, so only the backward pass
can take a whole batch. `train_unscheduled` shows what there is to gain without that constraint.
"""

import numpy as np
from peers.mlp_numpy import HIDDEN, RATE, Staircases
from scipy.linalg.blas import sgemm
from scipy.special import expit


def start(inputs, choices, count, seed):
    rng = np.random.default_rng(seed)
    shapes = (HIDDEN, inputs), (1 if choices == 2 else choices, HIDDEN)
    return [rng.standard_normal((count, *shape), np.float32) for shape in shapes]


def sigmoid(x):
    """In place. For large arrays this is several times faster than `expit`."""
    x *= 0.5
    np.tanh(x, out=x)
    x *= 0.5
    x += 0.5
    return x


def choose(outputs):
    return outputs[..., 0] > 0 if outputs.shape[-1] == 1 else outputs.argmax(-1)


def accuracy(first, second, images, labels):
    pairs = zip(first, second, strict=True)
    return np.array([np.mean(choose(sigmoid(images @ a.T) @ b.T) == labels) for a, b in pairs])


def learn(first, second, x, units, outputs, labels):
    """The squared error for two classes, and else the cross-entropy. Axes are (student, trial)."""
    if outputs.shape[-1] == 1:
        p = expit(outputs)
        steps = (labels[..., None] - p) * p * (1 - p)
    else:
        p = np.exp(outputs - outputs.max(-1, keepdims=True))
        steps = (labels[..., None] == np.arange(p.shape[-1])) - p / p.sum(-1, keepdims=True)
    steps = RATE * steps.astype(np.float32, copy=False)
    change = (steps @ second) * units * (1 - units)
    second += steps.mT @ units
    for layer, images, step in zip(first, x, change, strict=True):
        sgemm(1, images.T, step.T, 1, layer.T, trans_b=True, overwrite_c=True)


def train(targets, trials, images, labels, easiness, choices, batch, seed=0):
    """Both layers' weights. The images are in order of `easiness`."""
    count, staircases = len(targets), Staircases(targets, easiness)
    first, second = start(images.shape[1], choices, count, seed)
    widths = images.shape[1], HIDDEN, second.shape[1]
    x, units, outputs = (np.empty((count, batch, width), np.float32) for width in widths)
    told = np.empty((count, batch), labels.dtype)
    for t in range(trials):
        chosen, k = staircases.choose(t), t % batch
        x[:, k], told[:, k] = images[chosen], labels[chosen]
        expit(np.matmul(first, x[:, k, :, None])[..., 0], out=units[:, k])
        np.matmul(second, units[:, k, :, None], out=outputs[:, k, :, None])
        staircases.update(t, choose(outputs[:, k]) == told[:, k])
        if k == batch - 1:
            learn(first, second, x, units, outputs, told)
    return first, second


def train_unscheduled(targets, trials, images, labels, easiness, choices, batch, seed=0):
    """An easier job: random images, so that the forward pass takes a whole batch too."""
    first, second = start(images.shape[1], choices, len(targets), seed)
    shape = trials // batch, len(targets), batch
    for chosen in np.random.default_rng(seed).integers(len(images), size=shape):
        x = images.take(chosen, 0)
        units = sigmoid(x @ first.mT)
        learn(first, second, x, units, units @ second.mT, labels[chosen])
    return first, second
