"""The most probable parameters, and Laplace's Gaussian approximation around them."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from lawgold.observers.learning.model import Model, around
from lawgold.observers.learning.priors import RATES, Gaussian
from lawgold.observers.learning.records import LANES

DIFFERENCE = 1e-3  # the step of the finite differences, in SDs of the default prior
LONGEST_STEP = 2.0  # of the search, likewise
SEARCHED = 2.5  # the first guesses at the rates reach this far, likewise
TOLERANCE, USUAL_TRIALS = 0.005, 10_000  # nats that are left to gain; a little more in longer data
MOST_STEPS = 100
LEAST_VARIANCE = 1e-12  # of a choice
DETERMINED = 0.5  # the data must leave no more than this share of the default prior's SD


@dataclass(frozen=True)
class Posterior:
    model: Model
    prior: Gaussian
    gaussian: Gaussian
    log_likelihood: float
    converged: bool

    @property
    def point(self) -> np.ndarray:
        return self.gaussian.mean

    @property
    def evidence(self) -> float:
        """The log probability of the choices, with the parameters integrated out."""
        occam = self.prior.log_density(self.point) - self.gaussian.log_density(self.point)
        return self.log_likelihood + float(occam)

    def estimates(self) -> dict[str, float]:
        return {name: float(value) for name, value in self.model.values(self.point).items()}

    def intervals(self, confidence: float) -> dict[str, tuple[float, float]]:
        reach = NormalDist().inv_cdf((1 + confidence) / 2) * self.gaussian.sd
        ends = self.model.values(np.array([self.point - reach, self.point + reach]))
        return {name: (float(low), float(high)) for name, (low, high) in ends.items()}

    def undetermined(self) -> list[str]:
        """The parameters that owe their intervals more to the prior than to this observer."""
        default = self.model.default_prior
        left = self.gaussian.with_prior(self.prior, default).sd / default.sd
        return [name for name, it in zip(self.model.names, left, strict=True) if it > DETERMINED]

    def with_mean_rate(self, sensitivity: np.ndarray) -> "Posterior":
        """For reporting: the sensitivity's rate is its mean over a path, slowed by any plateau.

        The data say much about that, and often little about the rate that is yet to come.
        """
        if "plateau" not in self.model.names:
            return self
        rate, plateau = map(self.model.names.index, ("sensitivity_rate", "plateau"))
        share = self.estimates()["plateau"]
        progress = np.maximum(sensitivity, 0) / self.model.reduction.constants.takeoff
        missing = share * np.mean(1 / (1 + progress**2))
        point, back = self.point.copy(), np.eye(self.point.size)  # the old parameters' slopes
        point[rate] += math.log(1 - missing)
        back[rate, plateau] = missing * (1 - share) / (1 - missing)
        return replace(self, gaussian=Gaussian(point, back.T @ self.gaussian.precision @ back))


def fit(
    model: Model, trials: np.ndarray, prior: Gaussian, guess: np.ndarray | None = None
) -> Posterior:
    """Climb by Fisher scoring in a trust region. Each step takes one run of the filter."""
    point = _first_guess(model, trials, prior) if guess is None else guess
    height, likelihood, slope, curvature = _survey(model, trials, prior, point)
    radius, converged = LONGEST_STEP, False
    tolerance = TOLERANCE * math.sqrt(max(trials.size / USUAL_TRIALS, 1))
    for _ in range(MOST_STEPS):
        step = model.scale * _best_step(
            slope * model.scale, curvature * np.outer(model.scale, model.scale), radius
        )
        promised = step @ (slope - curvature @ step / 2)
        if converged := promised < tolerance:
            break
        there = _survey(model, trials, prior, point + step)
        gain, length = there[0] - height, np.linalg.norm(step / model.scale)
        if gain > 0:
            point, (height, likelihood, slope, curvature) = point + step, there
        if gain > promised / 2:
            radius = min(max(radius, 2 * length), LONGEST_STEP)
        elif not gain > promised / 4:
            radius = length / 2
    return Posterior(model, prior, Gaussian(point, curvature), likelihood, converged)


def _best_step(slope: np.ndarray, curvature: np.ndarray, radius: float) -> np.ndarray:
    """Newton's step, damped as Levenberg and Marquardt do until it is no longer than `radius`."""
    values, axes = np.linalg.eigh(curvature)
    along, damping = slope @ axes, 0.0
    while np.linalg.norm(along / (values + damping)) > radius:
        damping = 1.3 * damping + 0.1
    return axes @ (along / (values + damping))


def log_likelihoods(model: Model, state: np.ndarray, trials: np.ndarray) -> np.ndarray:
    return np.sum([np.log(p).sum(0) for p in model.follow(state, trials)], 0)


def _first_guess(model: Model, trials: np.ndarray, prior: Gaussian) -> np.ndarray:
    """The prior's mean, with the best of a range of learning rates."""
    along = np.isin(model.names, RATES) * prior.sd
    if not along.any():
        return prior.mean
    points = prior.mean + np.linspace(-SEARCHED, SEARCHED, LANES)[:, None] * along
    heights = log_likelihoods(model, model.start(points), trials) + prior.log_density(points)
    return points[heights.argmax()]


def _survey(
    model: Model, trials: np.ndarray, prior: Gaussian, point: np.ndarray
) -> tuple[float, float, np.ndarray, np.ndarray]:
    """The log posterior, the log likelihood, and the former's gradient and expected curvature."""
    steps = DIFFERENCE * model.scale
    state = model.start(around(point, np.diag(steps)))
    likelihood, slope, curvature = 0.0, np.zeros(LANES), np.zeros((LANES, LANES))
    for p in model.follow(state, trials):
        own = p[:, 0].copy()
        p -= own[:, None]
        likelihood += np.log(own).sum()
        slope += (1 / own) @ p
        p /= np.sqrt(np.maximum(own * (1 - own), LEAST_VARIANCE))[:, None]
        curvature += p.T @ p
    used = slice(1, steps.size + 1)
    return (
        likelihood + float(prior.log_density(point)),
        float(likelihood),
        slope[used] / steps - prior.precision @ (point - prior.mean),
        curvature[used, used] / np.outer(steps, steps) + prior.precision,
    )
