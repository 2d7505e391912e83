"""The perceptron of `perceptron_numpy.train` in tuned JAX: `jit` over `lax.scan`, in blocks."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from .mt_jax import COMPILER, PRNG
from .perceptron_numpy import DIMENSIONS, NOISE, margins, start

BLOCK = 4  # replicates side by side; the fastest of 1, 4, 10 and 25


@partial(jax.jit, static_argnames="trials", compiler_options=COMPILER)
def _train(keys, margin, along, across, trials):
    def trial(state, noise):
        w, along, squares = state  # w is (dimension, target)
        signal, pooled = margin * jnp.sqrt(squares), noise @ w
        wrong = pooled < -signal
        squares += wrong * (2 * pooled + noise @ noise)
        return (w + noise[:, None] * wrong, along + wrong * signal / along, squares), None

    def replicate(given):
        key, along, across = given
        w, ones = jnp.zeros((DIMENSIONS - 1, margin.size)).at[0].set(across), jnp.ones_like(margin)
        noise = NOISE * jax.random.normal(key, (trials, DIMENSIONS - 1))
        (_, along, squares), _ = jax.lax.scan(trial, (w, along * ones, across**2 * ones), noise)
        return along / jnp.sqrt(squares)

    return jax.lax.map(replicate, (keys, along, across), batch_size=BLOCK)


def train(targets, replicates, trials, seed=0):
    keys = jax.random.split(jax.random.key(seed, impl=PRNG), replicates)
    first = start(np.random.default_rng(seed), replicates)
    return np.asarray(_train(keys, margins(targets), *first, trials))
