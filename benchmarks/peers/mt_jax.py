"""The `wilson2019` training in tuned JAX: float32, `jit` over `lax.scan`, all targets at once.

Each rule and design is compiled for itself, and computes nothing that it does not need.
"""

from collections.abc import Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtr

from .mt_numpy import (
    BOUND,
    DECISION_NOISE,
    GAIN,
    LEARNING_RATE,
    MAX_STEP,
    SQUARED_NORM,
    START,
    draw,
)

PRNG = "threefry2x32"  # on a CPU, faster than rbg, unsafe_rbg and Philox
COMPILER = {"xla_cpu_prefer_vector_width": 512, "xla_cpu_enable_fast_math": True}
AVERAGING = 0.02


def _law_gold(state, now, choice, reward, y, pooled, warmup):
    slope, margins = state
    window = margins.shape[1]
    # Positive if rewarded. A trial without feedback writes beyond the end, which JAX drops.
    slot = jnp.where(now["given"], now["heard"] % window, window)
    margins = margins.at[:, slot].set((2 * reward - 1) * abs(y), mode="drop")
    recent, seen = (margins > 0).sum(1), jnp.minimum(now["heard"] + 1, window)
    weighted = margins * jax.nn.sigmoid(-slope[:, None] * margins)
    step = weighted.sum(1) / ((weighted * (margins - weighted)).sum(1) + 1e-6)
    mixed = (recent > 0) & (recent < seen)
    slope += mixed * jnp.clip(step, -MAX_STEP, MAX_STEP)
    expected = jnp.where(mixed, jax.nn.sigmoid(slope * abs(y)), recent == seen)
    expected = jnp.where(now["heard"] >= warmup, expected, 0.5)
    return now["given"] * choice * (reward - expected), (slope, margins)


def _mean_reward(state, now, choice, reward, y, pooled, warmup):
    surprise = now["given"] * (reward - 0.5 - state[0])
    return choice * surprise, (state[0] + AVERAGING * surprise,)


def _reinforce(state, now, choice, reward, y, pooled, warmup):
    return now["given"] * reward * choice * ndtr(-choice * pooled / DECISION_NOISE), state


def _perceptron(state, now, choice, reward, y, pooled, warmup):
    return now["given"] * choice * (reward - 1), state


def _hebbian(state, now, choice, reward, y, pooled, warmup):
    told = now["given"] * choice * (2 * reward - 1)
    departure = 0.5 * jnp.tanh(y / DECISION_NOISE + 2 * told) - state[0]
    return departure, (state[0] + AVERAGING * departure,)


RULES = {
    "law-gold": _law_gold,
    "mean-reward": _mean_reward,
    "reinforce": _reinforce,
    "perceptron": _perceptron,
    "hebbian": _hebbian,
}


@partial(jax.jit, static_argnames=("rule", "window", "warmup"), compiler_options=COMPILER)
def _train(key, targets, inputs, plan, rule, window, warmup):
    count, neurons, trials = len(targets), len(inputs["weights"]), len(plan["side"])

    # Each trial draws the next one's noise. Otherwise XLA repeats the transform for every target.
    def normal(key):
        return jax.random.normal(key, (neurons,)) * inputs["root_fano"]

    def trial(state, now):
        z, w, scale, logits, hits, lean, memory, errors = state
        k, side, shown = now["condition"], now["side"], now["shown"]
        tuning = inputs["slopes"][k, (side > 0).astype(int)]
        mean = inputs["baseline"] + jax.nn.sigmoid(logits[k])[:, None] * tuning
        x = jnp.maximum(mean + jnp.sqrt(mean) * z, 0)
        pooled = jnp.einsum("ln,ln->l", w, x) * scale
        y = pooled + now["noise"]
        if rule == "hebbian":
            y -= 2 * DECISION_NOISE * lean
            lean += AVERAGING * (jnp.sign(y) - lean)

        correct = side * y > 0
        hits = hits.at[k, :, shown % window].set(correct)
        accuracy = hits[k].sum(1) / jnp.minimum(shown + 1, window)
        logit = logits[k] + (shown >= warmup) * GAIN * (targets - accuracy)
        logits = logits.at[k].set(jnp.clip(logit, -BOUND, BOUND))

        reward = (correct != now["false"]).astype(y.dtype)
        g, memory = RULES[rule](memory, now, jnp.sign(y), reward, y, pooled, warmup)
        w += (g * LEARNING_RATE / scale)[:, None] * x
        scale = jnp.sqrt(SQUARED_NORM / jnp.einsum("ln,ln->l", w, w))
        return (normal(now["key"]), w, scale, logits, hits, lean, memory, errors + ~correct), None

    zeros, conditions = jnp.zeros(count), len(inputs["slopes"])
    w = jnp.tile(inputs["weights"], (count, 1))
    keys = jax.random.split(key, trials + 1)
    logits, hits = jnp.full((conditions, count), START), jnp.zeros((conditions, count, window))
    memory = (zeros, jnp.zeros((count, window))) if rule == "law-gold" else (zeros,)
    state = normal(keys[0]), w, zeros + 1, logits, hits, zeros, memory, zeros
    (_, w, scale, *_, errors), _ = jax.lax.scan(trial, state, plan | {"key": keys[1:]})
    return w * scale[:, None], errors / trials


def train(
    targets: Sequence[float],
    trials: int = 500,
    neurons: int = 7200,
    seed: int = 0,
    window: int = 300,
    warmup: int = 50,
    rule: str = "law-gold",
    share: float = 1.0,
    false_share: float = 0.0,
    prior: float = 0.5,
    conditions: Sequence[Sequence[float]] = ((-90, 90),),
) -> dict[str, np.ndarray]:
    """As `mt_numpy.train`. The first call of each size compiles; other seeds and targets do not.

    `conditions` are pairs of directions, which are interleaved at random.
    """
    rng = np.random.default_rng(seed)
    population, inputs = draw(rng, neurons, trials, conditions, prior)
    condition, given = rng.integers(len(conditions), size=trials), rng.random(trials) < share
    so_far = np.cumsum(condition[:, None] == np.arange(len(conditions)), 0)
    plan = {
        "side": inputs.pop("sides"),
        "noise": inputs.pop("decision_noise"),
        "condition": condition,
        "shown": so_far[np.arange(trials), condition] - 1,  # earlier trials of that condition
        "given": given,
        "heard": np.cumsum(given) - given,  # earlier trials with feedback
        "false": rng.random(trials) < false_share,
    }
    key, targets = jax.random.key(seed, impl=PRNG), np.asarray(targets, np.float32)
    weights, error_rate = _train(key, targets, inputs, plan, rule, window, warmup)
    return {"weights": np.asarray(weights), "error_rate": np.asarray(error_rate), **population}
