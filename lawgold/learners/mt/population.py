"""The MT neurons: their tuning, and their noisy responses."""

import math
from typing import Any

import numpy as np
from numpy import float32 as f32

from lawgold.compiled import inline, rows, vector_kernel
from lawgold.noise import Purpose, Seeds
from lawgold.vectormath import exp

Population = dict[str, np.ndarray]


def draw_population(spec: Any, seeds: Seeds) -> Population:
    rng: Any = seeds.generator(Purpose.POPULATION)
    names = ("preferred_direction", "baseline", "preferred_gain", "null_suppression", "fano_factor")
    population = {name: rng.uniform(*getattr(spec, name), size=spec.neurons) for name in names}
    population["null_gain"] = -population.pop("null_suppression") * population["baseline"]
    return population


def wrap(angle: Any) -> Any:
    """An angle in degrees, between −180 and 180."""
    return angle - 360 * np.rint(angle / 360)


def gain(population: Any, direction: Any, tuning_width: float) -> Any:
    """Each neuron's change of rate for each unit of coherence in this direction."""
    distance = wrap(direction - population["preferred_direction"])
    tuning = np.exp(-0.5 * (distance / tuning_width) ** 2)
    null, preferred = population["null_gain"], population["preferred_gain"]
    return null + (preferred - null) * tuning


def padded(values: np.ndarray) -> np.ndarray:
    """Values for a kernel. The neurons added as padding never fire."""
    out = rows(*values.shape)
    out[..., : values.shape[-1]] = values
    # Denormal numbers are slow to multiply, and far too small to matter.
    out[np.abs(out) < 1e-20] = 0
    return out


@inline
def mean_count(baseline: f32, gain: f32, level: float, duration: float) -> f32:
    return f32(duration) * baseline + f32(duration * level) * gain


@vector_kernel
def respond(
    baseline: np.ndarray,
    gain: np.ndarray,
    noise: np.ndarray,
    level: float,
    duration: float,
    weights: np.ndarray,
    responses: np.ndarray,
) -> Any:
    """Fill `responses` and return their weighted sum. `noise` has the Fano factors as variance."""
    pooled = f32(0)
    for j in range(responses.size):
        mean = mean_count(baseline[j], gain[j], level, duration)
        x = mean + np.sqrt(abs(mean)) * noise[j]
        x = x if x > 0 else f32(0)
        responses[j] = x
        pooled += weights[j] * x
    return pooled


@inline
def rectified_moments(mean: f32, sd: f32) -> tuple[f32, f32]:
    """The mean and variance of max(0, N(mean, sd²)), for mean ≥ 0."""
    r = min(mean / max(sd, f32(1e-15)), f32(8))
    density = f32(1 / math.sqrt(2 * math.pi)) * exp(f32(-0.5) * r * r)
    # The tail beyond r, to 7.5e-8: Abramowitz and Stegun, formula 26.2.17.
    t = f32(1) / (f32(1) + f32(0.2316419) * r)
    series = f32(1.781477937) + t * (f32(-1.821255978) + t * f32(1.330274429))
    tail = density * t * (f32(0.319381530) + t * (f32(-0.356563782) + t * series))
    lift = density - r * tail
    return mean + sd * lift, sd * sd * (f32(1) - tail - lift * (r + lift))


@vector_kernel
def moments(
    baseline: np.ndarray,
    gain: np.ndarray,
    spread: np.ndarray,
    level: float,
    duration: float,
    means: np.ndarray,
    variances: np.ndarray,
) -> None:
    """Fill in each response's mean and variance. `spread` is the root of the Fano factor."""
    for j in range(means.size):
        mean = abs(mean_count(baseline[j], gain[j], level, duration))
        means[j], variances[j] = rectified_moments(mean, spread[j] * np.sqrt(mean))
