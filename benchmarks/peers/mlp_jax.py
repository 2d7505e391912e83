"""The students of `mlp_numpy.train` in tuned JAX: `jit` over `lax.scan`, in blocks."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from .mlp_numpy import NEAR, NO_REPEAT, RATE, WINDOW, start
from .mt_jax import COMPILER

BLOCK = 7  # students side by side, which is faster than one at a time


@partial(jax.jit, static_argnames="trials", compiler_options=COMPILER)
def _train(targets, first, second, images, labels, easiness, trials):
    def trial(target, state, t):
        first, second, level, outcomes, recent = state
        left = jnp.searchsorted(easiness, level, method="scan_unrolled") - NO_REPEAT - 1
        near = jnp.clip(left, 0, easiness.size - NEAR.size) + NEAR
        barred = (near[:, None] == recent).any(1)
        chosen = near[jnp.where(barred, jnp.inf, abs(easiness[near] - level)).argmin()]

        x, label = images[chosen], labels[chosen]
        units = jax.nn.sigmoid(first @ x)
        answer = jax.nn.sigmoid(units @ second)
        moved = RATE * (label - answer) * answer * (1 - answer) * units
        first += jnp.outer(moved * (1 - units) * second, x)

        outcomes = outcomes.at[t % WINDOW].set((answer > 0.5) == label)
        level += target - outcomes.sum() / jnp.minimum(t + 1, WINDOW)
        level = jnp.clip(level, easiness[0], easiness[-1])
        return (first, second + moved, level, outcomes, recent.at[t % NO_REPEAT].set(chosen)), None

    def student(given):
        target, *weights = given
        state = *weights, easiness[easiness.size // 2], jnp.zeros(WINDOW), jnp.full(NO_REPEAT, -1)
        return jax.lax.scan(partial(trial, target), state, jnp.arange(trials))[0][:2]

    return jax.lax.map(student, (targets, first, second), batch_size=BLOCK)


def train(targets, trials, images, labels, easiness, seed=0):
    """The data should already be JAX arrays, so that they are not copied."""
    weights = start(images.shape[1], len(targets), seed)
    trained = _train(np.float32(targets), *weights, images, labels, easiness, trials)
    return [np.asarray(layer) for layer in trained]
