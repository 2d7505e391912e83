"""The neurons' noisy responses on a trial, and the moments of those responses."""

import math
from typing import Self

import numpy as np
from numpy import float32 as f32
from numpy.polynomial.hermite_e import hermegauss

from lawgold._numerics.compiled import inline, kernel, rows, struct, vector_kernel
from lawgold._numerics.noise import fill_normal
from lawgold._numerics.vectormath import exp, log
from lawgold.learners.mt.correlation import Correlation, Independence
from lawgold.learners.mt.parameters import PopulationLearner
from lawgold.learners.mt.population import Population, padded
from lawgold.learners.mt.readout import Readout, updated
from lawgold.trial.records import Trial

MEAN, VARIANCE, SLOPE = range(3)  # the moments. The slope is the covariance with z
# Quadrature over a standard normal value.
NODES, _weights = hermegauss(24)
NODE_WEIGHTS = _weights / _weights.sum()


@struct
class Neurons:
    baseline: np.ndarray
    rest: np.ndarray  # the baseline without any stimulation
    gains: np.ndarray  # (condition, answer, neuron)
    spread: np.ndarray  # the root of the Fano factor
    exponent: float
    correlation: Correlation | Independence
    noise: np.ndarray  # this trial's z, times `spread`

    @classmethod
    def of(cls, spec: PopulationLearner, population: Population, gains: np.ndarray) -> Self:
        return cls(
            baseline=padded(population["baseline"]),
            rest=padded(population.get("rest", population["baseline"])),
            gains=padded(gains.reshape(-1, *gains.shape[-2:])),
            spread=padded(np.sqrt(population["fano_factor"])),
            exponent=spec.pooling_exponent,
            correlation=Correlation.of(spec) if spec.correlation else Independence(0.0),
            noise=rows(spec.neurons),
        )

    def draw_noise(self, stream: np.ndarray) -> None:
        fill_normal(stream, self.noise)
        self.correlation.correlate(self.noise, stream)
        _multiply(self.noise, self.spread)

    def fire(self, trial: Trial, readout: Readout, i: int, out: np.ndarray) -> float:
        """Fill `out` with what readout i receives, and return its weighted sum.

        The update that waits on the last responses in `out` is made on the way. One pass over
        memory for both takes two thirds of the time of two.
        """
        gain, weights = self.gains[trial.condition, trial.answer], readout.weights[i]
        terms = readout.update_terms(i)
        pooled, squares = _respond(self.baseline, gain, self.noise, trial, weights, terms, out)
        readout.normalise(i, squares)
        return float(pooled if self.exponent == 1 else _raise(out, self.exponent, weights))

    def fill_responses(self, trial: Trial, out: np.ndarray) -> None:
        """Fill `out` with what a readout receives."""
        _fill(self, self.gains[trial.condition, trial.answer], trial, out)

    def subtract_rest(self, responses: np.ndarray, duration: float) -> None:
        _subtract(responses, self.rest, duration, self.exponent)

    def fill_moments(self, trial: Trial, out: np.ndarray) -> None:
        """Fill `out` with the moments of what the readout receives."""
        gain = self.gains[trial.condition, trial.answer]
        if self.exponent == 1:
            _moments(self.baseline, gain, self.spread, trial, out)
        else:
            _power_moments(self.baseline, gain, self.spread, trial, self.exponent, out)

    def fill_remainder(self, trial: Trial, slopes: np.ndarray, out: np.ndarray) -> None:
        """Fill `out` with what the readout receives, less `slopes` times this trial's z."""
        self.fill_responses(trial, out)
        _subtract_linear(out, slopes, self.noise, self.spread)


@inline
def _mean_count(baseline: f32, gain: f32, trial: Trial) -> f32:
    return f32(trial.duration) * baseline + f32(trial.duration * trial.level) * gain


@inline
def _count(mean: f32, noise: f32) -> f32:
    x = mean + np.sqrt(abs(mean)) * noise
    return x if x > 0 else f32(0)


@inline
def _power(x: f32, exponent: float) -> f32:
    return exp(f32(exponent) * log(max(x, f32(1e-6)))) if x > 0 else f32(0)


@kernel
def _multiply(values: np.ndarray, factors: np.ndarray) -> None:
    for j in range(values.size):
        values[j] *= factors[j]


@vector_kernel
def _respond(
    baseline: np.ndarray,
    gain: np.ndarray,
    noise: np.ndarray,
    trial: Trial,
    weights: np.ndarray,
    terms: tuple[f32, f32],
    out: np.ndarray,
) -> tuple[f32, f32]:
    pooled = squares = f32(0)
    for j in range(out.size):
        weight = updated(weights[j], terms, out[j])
        x = _count(_mean_count(baseline[j], gain[j], trial), noise[j])
        weights[j], out[j] = weight, x
        pooled += weight * x
        squares += weight * weight
    return pooled, squares


@vector_kernel
def _raise(responses: np.ndarray, exponent: float, weights: np.ndarray) -> f32:
    pooled = f32(0)
    for j in range(responses.size):
        responses[j] = _power(responses[j], exponent)
        pooled += weights[j] * responses[j]
    return pooled


@vector_kernel
def _fill(neurons: Neurons, gain: np.ndarray, trial: Trial, out: np.ndarray) -> None:
    baseline, noise = neurons.baseline, neurons.noise
    for j in range(out.size):
        out[j] = _count(_mean_count(baseline[j], gain[j], trial), noise[j])
    if neurons.exponent != 1:
        for j in range(out.size):
            out[j] = _power(out[j], neurons.exponent)


@vector_kernel
def _subtract_linear(
    out: np.ndarray, slopes: np.ndarray, noise: np.ndarray, spread: np.ndarray
) -> None:
    for j in range(out.size):
        out[j] -= slopes[j] * noise[j] / max(spread[j], f32(1e-15))


@vector_kernel
def _subtract(
    responses: np.ndarray, baseline: np.ndarray, duration: float, exponent: float
) -> None:
    for j in range(responses.size):
        rest = f32(duration) * baseline[j]
        responses[j] -= rest if exponent == 1 else _power(rest, exponent)


@inline
def rectified_moments(mean: f32, sd: f32) -> tuple[f32, f32, f32]:
    """The mean and variance of max(0, mean + sd·z), and its covariance with z."""
    r = min(abs(mean) / max(sd, f32(1e-15)), f32(8))
    density = f32(1 / math.sqrt(2 * math.pi)) * exp(f32(-0.5) * r * r)
    # The tail beyond r, to 7.5e-8: Abramowitz and Stegun, formula 26.2.17.
    t = f32(1) / (f32(1) + f32(0.2316419) * r)
    series = f32(1.781477937) + t * (f32(-1.821255978) + t * f32(1.330274429))
    tail = density * t * (f32(0.319381530) + t * (f32(-0.356563782) + t * series))
    lift = density - r * tail
    active = f32(1) - tail if mean > 0 else tail
    return max(mean, f32(0)) + sd * lift, sd * sd * (active - lift * (r + lift)), sd * active


@vector_kernel
def _moments(
    baseline: np.ndarray,
    gain: np.ndarray,
    spread: np.ndarray,
    trial: Trial,
    out: np.ndarray,
) -> None:
    means, variances, slopes = out[MEAN], out[VARIANCE], out[SLOPE]
    for j in range(means.size):
        mean = _mean_count(baseline[j], gain[j], trial)
        means[j], variances[j], slopes[j] = rectified_moments(mean, spread[j] * np.sqrt(abs(mean)))


@vector_kernel
def _power_moments(
    baseline: np.ndarray,
    gain: np.ndarray,
    spread: np.ndarray,
    trial: Trial,
    exponent: float,
    out: np.ndarray,
) -> None:
    means, variances, slopes = out[MEAN], out[VARIANCE], out[SLOPE]
    out[:] = 0
    for k in range(NODES.size):
        z, weight = f32(NODES[k]), f32(NODE_WEIGHTS[k])
        for j in range(means.size if weight > 1e-7 else 0):
            mean = _mean_count(baseline[j], gain[j], trial)
            x = _power(mean + spread[j] * np.sqrt(abs(mean)) * z, exponent)
            means[j] += weight * x
            variances[j] += weight * x * x
            slopes[j] += weight * x * z
    for j in range(means.size):
        variances[j] = max(variances[j] - means[j] * means[j], f32(0))
