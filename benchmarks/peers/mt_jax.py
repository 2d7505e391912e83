"""The `wilson2019` training in tuned JAX: float32, `jit` over `lax.scan`, all targets at once."""

from collections.abc import Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from .mt_numpy import BOUND, GAIN, LEARNING_RATE, MAX_STEP, SQUARED_NORM, START, draw

PRNG = "threefry2x32"  # on a CPU, faster than rbg, unsafe_rbg and Philox
COMPILER = {"xla_cpu_prefer_vector_width": 512, "xla_cpu_enable_fast_math": True}


@partial(jax.jit, static_argnames=("window", "warmup"), compiler_options=COMPILER)
def _train(key, targets, inputs, window, warmup):
    count, neurons, trials = len(targets), len(inputs["weights"]), len(inputs["sides"])

    # Each trial draws the next one's noise. Otherwise XLA repeats the transform for every target.
    def normal(key):
        return jax.random.normal(key, (neurons,)) * inputs["root_fano"]

    def trial(state, given):
        z, w, scale, logit, slope, margins, errors = state
        t, key, side, noise = given
        tuning = inputs["slopes"][(side > 0).astype(int)]
        mean = inputs["baseline"] + jax.nn.sigmoid(logit)[:, None] * tuning
        x = jnp.maximum(mean + jnp.sqrt(mean) * z, 0)
        y = jnp.einsum("ln,ln->l", w, x) * scale + noise

        reward = side * y > 0
        margins = margins.at[:, t % window].set(side * y)  # positive if rewarded
        recent, seen = (margins > 0).sum(1), jnp.minimum(t + 1, window)
        weighted = margins * jax.nn.sigmoid(-slope[:, None] * margins)
        step = weighted.sum(1) / ((weighted * (margins - weighted)).sum(1) + 1e-6)
        mixed = (recent > 0) & (recent < seen)
        slope += mixed * jnp.clip(step, -MAX_STEP, MAX_STEP)

        expected = jnp.where(mixed, jax.nn.sigmoid(slope * abs(y)), recent == seen)
        expected = jnp.where(t >= warmup, expected, 0.5)
        logit = jnp.clip(logit + (t >= warmup) * GAIN * (targets - recent / seen), -BOUND, BOUND)
        w += (jnp.sign(y) * (reward - expected) * LEARNING_RATE / scale)[:, None] * x
        scale = jnp.sqrt(SQUARED_NORM / jnp.einsum("ln,ln->l", w, w))
        return (normal(key), w, scale, logit, slope, margins, errors + ~reward), None

    zeros = jnp.zeros(count)
    w = jnp.tile(inputs["weights"], (count, 1))
    keys = jax.random.split(key, trials + 1)
    state = normal(keys[0]), w, zeros + 1, zeros + START, zeros, jnp.zeros((count, window)), zeros
    given = jnp.arange(trials), keys[1:], inputs["sides"], inputs["decision_noise"]
    (_, w, scale, *_, errors), _ = jax.lax.scan(trial, state, given)
    return w * scale[:, None], errors / trials


def train(
    targets: Sequence[float],
    trials: int = 500,
    neurons: int = 7200,
    seed: int = 0,
    window: int = 300,
    warmup: int = 50,
) -> dict[str, np.ndarray]:
    """As `mt_numpy.train`. The first call of each size compiles; other seeds and targets do not."""
    population, inputs = draw(np.random.default_rng(seed), neurons, trials)
    key = jax.random.key(seed, impl=PRNG)
    weights, error_rate = _train(key, np.asarray(targets, np.float32), inputs, window, warmup)
    return {"weights": np.asarray(weights), "error_rate": np.asarray(error_rate), **population}
