"""Simulated observers like the fitted one: over the trials that were fitted, and over the next.

Each choice is drawn with the chance that the filter gives it, and then taken in as if it were
real. So a simulation is the fitted model itself, and needs no equations of its own.
"""

from typing import NamedTuple

import numpy as np

from lawgold.observers.learning.model import Model, chunks
from lawgold.observers.learning.posterior import Posterior, log_likelihoods
from lawgold.observers.learning.records import LANES, pick_lanes
from lawgold.observers.learning.trainer import fit_trainer

CANDIDATES = 16 * LANES  # sets of parameters that are drawn, and weighed by the trials
FORECAST_PATHS, REPLAY_PATHS = 32 * LANES, 8 * LANES
BAND = 0.9
WINDOW = 100  # trials over which the chance of being right is averaged, to meet a criterion


class Paths(NamedTuple):
    """Simulated observers, on the same levels."""

    accuracy: np.ndarray  # their mean chance of being right on each trial
    blocks: np.ndarray  # (path, block): the proportion correct
    block: int  # trials in each; the last may have fewer
    reached: np.ndarray  # the trial, from 1, on which each met the criterion; inf if it never did

    def band(self) -> np.ndarray:
        """The ends of the range that holds `BAND` of the paths, as (end, block)."""
        return np.quantile(self.blocks, [(1 - BAND) / 2, (1 + BAND) / 2], axis=0)


def forecast(
    posterior: Posterior,
    past: np.ndarray,
    future: np.ndarray,
    block: int,
    criterion: float | None,
    seed: int,
) -> Paths:
    """Go on from the `past`. Of the `future`, only the levels and the sessions are read."""
    rng = np.random.default_rng(seed)
    starts = chunks(_draw(posterior, past, FORECAST_PATHS, rng)[1], 1)
    return _simulate(posterior.model, starts, past, future, block, criterion, rng)


def replay(posterior: Posterior, past: np.ndarray, block: int, seed: int) -> Paths:
    """Start afresh, on the same levels and sessions, and never see the observer's choices."""
    rng = np.random.default_rng(seed)
    points, _ = _draw(posterior, past, REPLAY_PATHS, rng)
    starts = [posterior.model.start(lanes) for lanes in chunks(points, LANES)]
    return _simulate(posterior.model, starts, past, past, block, None, rng)


def _draw(
    posterior: Posterior, past: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Parameters from the posterior, and the filter's last state with each.

    Laplace's approximation proposes them. It allows more drift than the data do, for instance, so
    they are resampled by importance, with the weights truncated as Ionides (2008) does.
    """
    model, gaussian = posterior.model, posterior.gaussian
    noise = rng.standard_normal((CANDIDATES // 2, gaussian.mean.size))
    points = gaussian.mean + np.r_[noise, -noise] @ np.linalg.cholesky(gaussian.covariance).T
    states = [model.start(lanes) for lanes in chunks(points, LANES)]
    heights = np.concatenate([log_likelihoods(model, state, past) for state in states])
    heights += posterior.prior.log_density(points) - gaussian.log_density(points)
    weights = np.exp(heights - heights.max())
    shares = np.cumsum(np.minimum(weights, weights.mean() * np.sqrt(CANDIDATES)))
    chosen = rng.permutation(np.searchsorted(shares, (np.arange(count) + 0.5) / count * shares[-1]))
    return points[chosen], pick_lanes(np.concatenate(states), chosen)


def _simulate(
    model: Model,
    starts: list[np.ndarray],
    past: np.ndarray,
    plan: np.ndarray,
    block: int,
    criterion: float | None,
    rng: np.random.Generator,
) -> Paths:
    trainer, edges = fit_trainer(past), np.arange(0, plan.size, block)
    accuracy, blocks, reached = np.zeros(plan.size), [], []
    p, correct = np.empty((plan.size, LANES), np.float32), np.empty((plan.size, LANES), bool)
    for state in starts:
        # Viewing times and the giving of feedback are as on fitted trials picked at random.
        trials = past[rng.integers(past.size, size=plan.size)]
        trials["level"], trials["new_session"] = plan["level"], plan["new_session"]
        for chunk, chances, hits in zip(*map(chunks, (trials, p, correct)), strict=True):
            draws = rng.random((chunk.size, 2, LANES))
            chances[:], hits[:] = model.run(state, chunk, trainer, draws)
        accuracy += p.mean(1) / len(starts)
        blocks.append(np.add.reduceat(correct, edges, dtype=np.int32).T)
        if criterion is not None:
            reached += [_first_reaching(path, criterion) for path in p.T]
    sizes = np.diff(edges, append=plan.size)
    return Paths(accuracy, np.concatenate(blocks) / sizes, block, np.array(reached))


def _first_reaching(p: np.ndarray, criterion: float) -> float:
    """The middle of the first window whose mean meets the criterion; 0 if that is the first."""
    totals, window = np.cumsum(np.r_[0, p], dtype=float), min(WINDOW, p.size)
    met = totals[window:] - totals[:-window] >= criterion * window
    if not met.any():
        return np.inf
    return 0.0 if met[0] else float(met.argmax() + window // 2)
