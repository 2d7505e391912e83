"""The `wilson2019` training in tuned NumPy: float32, in place, and all targets at once.

Normal draws come from raw SFC64 bits by Box and Muller's transform, which NumPy vectorises and
which beats `standard_normal`. Rescaling the weights is deferred to one scalar for each learner.
"""

from collections.abc import Sequence

import numpy as np
from numpy import float32 as f32

LEARNING_RATE = 7e-7
DECISION_NOISE = 8.0
SQUARED_NORM = 0.02
TUNING_SD = 30.0
GAIN = 0.1
START = float(np.log(0.9 / 0.1))  # the staircase moves the logit of coherence
BOUND = float(np.log(0.999 / 0.001))
MAX_STEP = 0.05  # of the reward slope: one undamped Newton step can overshoot
BLOCK = 4  # trials of noise at a time, few enough to stay in the cache


def draw(
    rng: np.random.Generator,
    neurons: int,
    trials: int,
    conditions: Sequence[Sequence[float]] = ((-90, 90),),
    prior: float = 0.5,
) -> tuple[dict, dict]:
    """The population's parameters, and the float32 inputs of the trial loop."""
    preferred = rng.uniform(-180, 180, neurons)
    baseline = rng.uniform(0, 20, neurons)
    gain = rng.uniform(0, 50, neurons)
    null = -rng.random(neurons) * baseline
    fano = rng.uniform(1, 5, neurons)
    offset = (np.array(conditions)[..., None] - preferred + 180) % 360 - 180
    weights = rng.standard_normal(neurons)
    population = {
        "preferred_direction": preferred,
        "baseline": baseline,
        "preferred_gain": gain,
        "null_gain": null,
        "fano": fano,
    }
    inputs = {
        "baseline": baseline,
        "slopes": null + (gain - null) * np.exp(-(offset**2) / (2 * TUNING_SD**2)),
        "root_fano": np.sqrt(fano),
        "weights": weights * np.sqrt(SQUARED_NORM / (weights @ weights)),
        "sides": np.where(rng.random(trials) < prior, 1, -1),
        "decision_noise": rng.normal(0, DECISION_NOISE, trials),
    }
    return population, {name: value.astype(f32) for name, value in inputs.items()}


def fill_normal(bits: np.random.BitGenerator, out: np.ndarray, scratch: np.ndarray) -> None:
    """Fill `out` with standard normal draws; `scratch` is half its size."""
    radius, angle = out.reshape(2, -1)
    raw = bits.random_raw(radius.size).view(np.int32).reshape(2, -1)
    np.copyto(scratch, raw[0], casting="unsafe")
    np.abs(scratch, out=scratch)
    scratch += f32(0.5)
    scratch *= f32(2.0**-31)
    np.log(scratch, out=scratch)
    scratch *= f32(-2)
    np.sqrt(scratch, out=scratch)
    np.copyto(angle, raw[1], casting="unsafe")
    angle *= f32(np.pi * 2.0**-31)
    np.cos(angle, out=radius)
    np.sin(angle, out=angle)
    radius *= scratch
    angle *= scratch


@np.errstate(over="ignore")  # exp may reach infinity, which gives the right probability
def train(
    targets: Sequence[float],
    trials: int = 500,
    neurons: int = 7200,
    seed: int = 0,
    window: int = 300,
    warmup: int = 50,
    soft_bound: float = 0,
) -> dict[str, np.ndarray]:
    """Train one learner for each target accuracy, on one population and one stream of noise.

    The staircase and the expected reward share `window` and `warmup`, as in the authors' code.
    With a `soft_bound`, each weight's update is multiplied by 1 − (weight / soft_bound)².
    """
    bits = np.random.SFC64(seed)
    population, inputs = draw(np.random.Generator(bits), neurons, trials)
    count = len(targets)
    tuning = [np.stack([inputs["baseline"], slope]) for slope in inputs["slopes"][0]]
    w = np.tile(inputs["weights"], (count, 1))
    x, mean = np.empty_like(w), np.empty_like(w)
    zeros = np.zeros(neurons, f32)  # `maximum` is faster with an array than with a scalar
    z, scratch = np.empty((BLOCK, neurons), f32), np.empty(BLOCK * neurons // 2, f32)
    drive = np.ones((count, 2), f32)  # 1 and the coherence
    margins = np.zeros((count, window), f32)  # side × decision variable: positive if rewarded
    p, weighted = np.empty_like(margins), np.empty_like(margins)
    rewards = np.zeros((trials, count), f32)
    # One learner's bookkeeping is faster on scalars than on arrays of length 1.
    each = 0 if count == 1 else slice(None)
    target = np.asarray(targets, f32)[each]
    recent, slope = 0 * target, 0 * target
    logit, scale = recent + START, recent + 1
    lower, upper = (min, max) if count == 1 else (np.minimum, np.maximum)

    for t, (side, noise) in enumerate(zip(inputs["sides"], inputs["decision_noise"], strict=True)):
        if t % BLOCK == 0:
            fill_normal(bits, z, scratch)
            z *= inputs["root_fano"]
        drive[each, 1] = 1 / (1 + np.exp(-logit))
        np.dot(drive, tuning[int(side > 0)], out=mean)
        np.sqrt(mean, out=x)
        x *= z[t % BLOCK]
        x += mean
        np.maximum(x, zeros, out=x)
        y = np.vecdot(w, x)[each] * scale + noise

        margins[each, t % window] = margin = side * y
        rewards[t, each] = margin > 0
        reward = rewards[t, each]
        recent = recent + reward - (rewards[t - window, each] if t >= window else 0)
        seen = min(t + 1, window)

        np.multiply(margins, slope[..., None], out=p)
        np.exp(p, out=p)
        p += 1
        np.divide(margins, p, out=weighted)
        np.subtract(margins, weighted, out=p)
        step = weighted.sum(1)[each] / (np.vecdot(weighted, p)[each] + 1e-6)
        mixed = (recent > 0) & (recent < seen)
        slope = slope + mixed * lower(upper(step, -MAX_STEP), MAX_STEP)

        expected = 0.5
        if t >= warmup:
            expected = mixed / (1 + np.exp(-slope * abs(y))) + (recent == seen)
            logit = lower(upper(logit + GAIN * (target - recent / seen), -BOUND), BOUND)
        x *= (np.sign(y) * (reward - expected) * LEARNING_RATE / scale)[..., None]
        if soft_bound:
            np.square(w, out=mean)
            mean *= (-((scale / soft_bound) ** 2))[..., None]
            mean += 1
            x *= mean
        w += x
        scale = np.sqrt(SQUARED_NORM / np.vecdot(w, w)[each])

    return {"weights": w * scale[..., None], "error_rate": 1 - rewards.mean(0), **population}
