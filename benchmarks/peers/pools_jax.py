"""The `wilson2019` training with a pool for each direction, in tuned JAX. It learns from reward.

As in mt_jax.py, the rescaling is one scalar for each learner, and the reward's slope takes one
Newton step a trial. The norm follows from the outputs, which saves a pass over the weights. Only
the chosen pool is updated, since a term that all pools share sways no choice.
"""

from collections.abc import Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from .mt_jax import COMPILER, PRNG
from .mt_numpy import (
    BOUND,
    DECISION_NOISE,
    GAIN,
    LEARNING_RATE,
    MAX_STEP,
    SQUARED_NORM,
    START,
    TUNING_SD,
    draw,
)


@partial(jax.jit, static_argnames=("window", "warmup"), compiler_options=COMPILER)
def _train(key, targets, inputs, window, warmup):
    count, (pools, neurons), trials = len(targets), inputs["weights"].shape, len(inputs["answers"])
    norm, learners = SQUARED_NORM * (pools - 1) / 2, jnp.arange(count)

    def normal(key):
        return jax.random.normal(key, (neurons,)) * inputs["root_fano"]

    def trial(state, given):
        z, w, scale, logit, slope, leads, rewards, errors = state
        t, key, answer, noise = given
        mean = inputs["baseline"] + jax.nn.sigmoid(logit)[:, None] * inputs["slopes"][answer]
        x = jnp.maximum(mean + jnp.sqrt(mean) * z, 0)
        pooled = jnp.einsum("lpn,ln->lp", w, x) * scale[:, None]
        y = pooled + noise
        choice = y.argmax(1)
        reward, lead = choice == answer, y.max(1, keepdims=True) - y

        leads = leads.at[:, :, t % window].set(lead)
        rewards = rewards.at[:, t % window].set(reward)
        recent, seen = rewards.sum(1), jnp.minimum(t + 1, window)
        terms = jnp.exp(-slope[:, None, None] * leads)
        total = terms.sum(1)
        right, mean_lead = 1 / total, (terms * leads).sum(1) / (total - 1 + 1e-6)
        information = (right * (1 - right) * mean_lead**2).sum(1)
        step = ((rewards - right) * mean_lead).sum(1) / (information + 1e-6)
        mixed = (recent > 0) & (recent < seen)
        slope += mixed * jnp.clip(step, -MAX_STEP, MAX_STEP)

        expected = jnp.where(mixed, 1 / jnp.exp(-slope[:, None] * lead).sum(1), recent == seen)
        expected = jnp.where(t >= warmup, expected, 1 / pools)
        logit = jnp.clip(logit + (t >= warmup) * GAIN * (targets - recent / seen), -BOUND, BOUND)
        g = (reward - expected) * LEARNING_RATE
        w = w.at[learners, choice].add((g / scale)[:, None] * x, unique_indices=True)
        along = pooled[learners, choice] - pooled.mean(1)
        growth = 2 * g * along + g**2 * (1 - 1 / pools) * jnp.einsum("ln,ln->l", x, x)
        scale *= jnp.sqrt(norm / (norm + growth))
        return (normal(key), w, scale, logit, slope, leads, rewards, errors + ~reward), None

    zeros, keys = jnp.zeros(count), jax.random.split(key, trials + 1)
    w = jnp.tile(inputs["weights"], (count, 1, 1))
    recent = jnp.zeros((count, pools, window)), jnp.zeros((count, window))
    state = normal(keys[0]), w, zeros + 1, zeros + START, zeros, *recent, zeros
    given = jnp.arange(trials), keys[1:], inputs["answers"], inputs["decision_noise"]
    (_, w, scale, *_, errors), _ = jax.lax.scan(trial, state, given)
    return (w - w.mean(1, keepdims=True)) * scale[:, None, None], errors / trials


def train(
    directions: Sequence[float],
    targets: Sequence[float],
    trials: int = 500,
    neurons: int = 7200,
    seed: int = 0,
) -> dict[str, np.ndarray]:
    """The weights as (target, pool, neuron), and each target's error rate."""
    rng, pools = np.random.default_rng(seed), len(directions)
    cells, inputs = draw(rng, neurons, 0)
    offset = (np.array(directions)[:, None] - cells["preferred_direction"] + 180) % 360 - 180
    tuning = np.exp(-(offset**2) / (2 * TUNING_SD**2))
    weights = rng.standard_normal((pools, neurons))
    weights -= weights.mean(0)
    own = {
        "slopes": cells["null_gain"] + (cells["preferred_gain"] - cells["null_gain"]) * tuning,
        "weights": weights * np.sqrt(SQUARED_NORM * (pools - 1) / 2 / np.sum(weights**2)),
        "decision_noise": rng.normal(0, DECISION_NOISE / np.sqrt(2), (trials, pools)),
    }
    inputs |= {name: values.astype(np.float32) for name, values in own.items()}
    inputs["answers"] = rng.integers(pools, size=trials)
    key = jax.random.key(seed, impl=PRNG)
    weights, error_rate = _train(key, np.asarray(targets, np.float32), inputs, 300, 50)
    return {"weights": np.asarray(weights), "error_rate": np.asarray(error_rate)}
