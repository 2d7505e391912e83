"""The most probable parameters, and Laplace's Gaussian approximation around them."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from lawgold.observers.learning.model import Model, around
from lawgold.observers.learning.priors import RATES, Gaussian
from lawgold.observers.learning.records import LANES

DIFFERENCE = 1e-3  # the step of the finite differences, in SDs of the default prior
LONGEST_STEP = 1.5  # of the search, likewise
SEARCHED = 2.5  # the first guesses at the rates reach this far, likewise
TOLERANCE = 0.005  # nats that are left to gain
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


def fit(
    model: Model, trials: np.ndarray, prior: Gaussian, guess: np.ndarray | None = None
) -> Posterior:
    """Climb by Fisher scoring. One run of the filter gives the height, slope and curvature."""
    point = _first_guess(model, trials, prior) if guess is None else guess
    height, likelihood, slope, curvature = _survey(model, trials, prior, point)
    stride, converged = 1.0, False
    for _ in range(MOST_STEPS):
        step = np.linalg.solve(curvature, slope)
        if converged := stride * (step @ slope) / 2 < TOLERANCE:
            break
        step *= min(stride, LONGEST_STEP / np.abs(step / model.scale).max())
        there = _survey(model, trials, prior, point + step)
        if there[0] > height:
            point, (height, likelihood, slope, curvature) = point + step, there
            stride = min(2 * stride, 1.0)
        else:
            stride /= 3
    return Posterior(model, prior, Gaussian(point, curvature), likelihood, converged)


def log_likelihoods(model: Model, state: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Each lane's. It is −inf for a lane whose state has run away."""
    total = sum(np.log(p).sum(0) for p in model.follow(state, trials))
    return np.where(np.isfinite(state[0]["means"]).all(0), total, -np.inf)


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
    if not np.isfinite(state[0]["means"][:, : point.size + 1]).all():
        likelihood = -np.inf
    used = slice(1, steps.size + 1)
    return (
        likelihood + float(prior.log_density(point)),
        float(likelihood),
        slope[used] / steps - prior.precision @ (point - prior.mean),
        curvature[used, used] / np.outer(steps, steps) + prior.precision,
    )
