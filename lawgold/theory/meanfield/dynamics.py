"""How the mean and the covariance of the weights change over training."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple, cast

import numpy as np
from scipy.special import exprel

from lawgold._support.variables import column
from lawgold.experiment import Stage
from lawgold.learners.mt.parameters import MT
from lawgold.theory.meanfield.coverage import RINGS, STAIRCASES, SWINGS, running_average
from lawgold.theory.meanfield.decisions import SIDES, DecisionNoise, Pooled, Weights, pool
from lawgold.theory.meanfield.expectation import EXPECTATIONS
from lawgold.theory.meanfield.levels import LEVELS
from lawgold.theory.meanfield.modes import Modes

# Learning slows as it goes, so a step is this share of the trials since the phase began.
GROWTH = 1 / 16


class Course(NamedTuple):
    """One phase. The first axis is the step, and the second the learner."""

    ends: np.ndarray  # trials done, from 0
    weights: list[Weights]  # after those trials
    level: np.ndarray  # the rest are means within each step
    accuracy: np.ndarray
    at_bound: np.ndarray
    noise: DecisionNoise


def step_ends(stage: Stage, done: int) -> tuple[int, ...]:
    """Where the steps of a phase end, after `done` trials in earlier phases."""
    learner = cast(MT, stage.learner)
    stops = {1, stage.trials, learner.expectation_warmup - done}
    longest, until = stage.trials, math.inf
    if stage.schedule.kind in STAIRCASES:
        gain, window, warmup = running_average(stage.schedule)
        stops.add(warmup)
        if gain * window > RINGS:  # follow each swing, for as long as they last
            longest = max(window // 12, 2)
            until = math.inf if gain * window > SWINGS else warmup + window / GROWTH
    if stage.schedule.kind == "ramp":
        longest = max(stage.trials // 64, 1)
    ends = [0]
    for stop in sorted(stop for stop in stops if 0 < stop <= stage.trials):
        while (end := ends[-1]) < stop:
            step = max(round(GROWTH * end), 2)
            ends.append(min(end + (min(step, longest) if end < until else step), stop))
    return tuple(ends)


def steps_key(stage: Stage, done: int) -> Hashable:
    """Learners whose phases agree in this can take their steps together."""
    spec = stage.schedule
    delays = running_average(spec)[1:] if spec.kind in STAIRCASES else None
    multiplicative = cast(MT, stage.learner).multiplicative_noise > 0
    return step_ends(stage, done), delays, len(getattr(spec, "levels", ())), multiplicative


class MeanField:
    """A batch of learners that share their modes and their steps."""

    def __init__(self, spec: MT, modes: Modes, size: int) -> None:
        self.spec, self.modes, self.done = spec, modes, 0
        count, variance = len(modes.profiles), np.full(size, spec.weight_norm / spec.neurons)
        covariance = variance[:, None, None] * np.eye(count)
        self.weights = Weights(np.zeros((size, count)), covariance, variance)

    def train(self, stages: Sequence[Stage]) -> Course:
        """One phase, given for each learner."""
        stage, learners = stages[0], [s.learner for s in stages]
        self.moments, self.rate = self.modes.moments[stage.task], column(learners, "learning_rate")
        additive, multiplicative = (
            column(learners, name)[:, None, None]
            for name in ("decision_noise", "multiplicative_noise")
        )
        self.noise = DecisionNoise(additive, multiplicative if multiplicative.any() else None)
        if not stage.continues:
            self.schedule = LEVELS[stage.schedule.kind]([s.schedule for s in stages], stage.trials)
        if not self.done:
            pooled = pool(self.moments, self.weights, np.ones((len(stages), 1)))
            unit = np.sqrt(pooled.noise + pooled.spread + additive**2).mean((1, 2))
            self.expectation = EXPECTATIONS[self.spec.expectation](self.spec, unit)
        self.velocity = np.zeros_like(self.weights.mean)
        ends, weights, records = np.array(step_ends(stage, self.done)), [self.weights], []
        for trials in np.diff(ends).tolist():
            records.append(self.step(trials))
            weights.append(self.weights)
            self.done += trials
        level, accuracy, at_bound = np.stack(records, 1)
        return Course(ends, weights, level, accuracy, at_bound, self.noise)

    def step(self, trials: int) -> tuple[np.ndarray, ...]:
        """Take some trials at once, all like the one in their middle."""
        middle = self.weights._replace(mean=self.weights.mean + (trials - 1) / 2 * self.velocity)

        def accuracy_of(pooled: Pooled) -> np.ndarray:
            return self.noise.accuracy(pooled.mean, pooled.noise + pooled.spread).sum(-1) / 2

        levels = self.schedule.next(trials, lambda c: accuracy_of(pool(self.moments, middle, c)))
        pooled, chances = pool(self.moments, middle, levels), self.schedule.chances
        accuracy = accuracy_of(pooled)
        self.schedule.update(trials, accuracy)
        self.learn(trials, middle.mean, *self.update_moments(trials, middle.mean, pooled))
        return levels @ chances, accuracy @ chances, self.schedule.at_bound

    def update_moments(
        self, trials: int, mean: np.ndarray, pooled: Pooled
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For one trial's update α·g·x: its mean, that mean's Jacobian, and its covariance.

        Last come the Jacobian and the variance for a single weight outside the modes.
        """
        margins, weights, slopes = self.noise.margins(pooled.mean, pooled.noise + pooled.spread)
        chances, size = self.schedule.chances[:, None] / 2, len(mean)
        each = np.broadcast_to(chances[..., None] * weights, margins.shape[1:]).ravel()
        surprise = self.expectation.surprise(trials, margins.reshape(size, -1), each)
        surprise = surprise.reshape(margins.shape)
        if self.done < self.spec.expectation_warmup:
            surprise[:] = 0.5
        rate = self.rate[:, None, None]
        drive = rate * chances * SIDES * (surprise @ weights)  # α·E[g]
        # α·E[g′] and α²·E[g²], as (learner, 2, level, side)
        factors = np.stack([(surprise * slopes).sum(-1), rate * (surprise**2 @ weights)], 1)
        factors *= (rate * chances)[:, None]
        by_power = (pooled.powers.transpose(0, 2, 1)[:, None] @ factors).reshape(size, 2, -1)
        covariance = self.moments.covariance
        noise = by_power @ covariance.reshape(by_power.shape[-1], -1)
        noise = noise.reshape(size, 2, *covariance.shape[-2:])
        responses = pooled.responses.reshape(size, 1, -1, mean.shape[1])
        both = noise + responses.swapaxes(-1, -2) @ (factors.reshape(size, 2, -1, 1) * responses)
        # Stein's lemma: E[g·x] = E[g]·E[x] + E[g′]·Cov(x)·w.
        drift = (drive.reshape(size, 1, -1) @ responses[:, 0] + mean[:, None] @ noise[:, 0])[:, 0]
        outside = by_power @ self.moments.total_variance.ravel() / self.spec.neurons
        return drift, both[:, 0], both[:, 1] - drift[:, :, None] * drift[:, None], outside.T

    def learn(
        self,
        trials: int,
        middle: np.ndarray,
        drift: np.ndarray,
        jacobian: np.ndarray,
        kicks: np.ndarray,
        outside: np.ndarray,
    ) -> None:
        """Advance the weights. The bias relaxes within a step, so this is done mode by mode."""
        mean, covariance, variance = self.weights
        shrink = (middle * drift).sum(1, keepdims=True) / self.spec.weight_norm  # by rescaling
        rates, axes = np.linalg.eigh(jacobian)
        rates, back = trials * (rates - shrink), axes.transpose(0, 2, 1)

        change = (drift - shrink * middle - self.velocity)[:, None] @ axes
        damping = 1 - np.minimum(rates, 0) * (1 - 1 / trials)
        self.velocity = self.velocity + (change / damping[:, None] @ back)[:, 0]
        mean = mean + trials * self.velocity

        pairs = rates[:, :, None] + rates[:, None]
        covariance = (
            axes @ _relax(back @ covariance @ axes, pairs, trials * back @ kicks @ axes) @ back
        )
        variance = _relax(variance, 2 * trials * (outside[0] - shrink[:, 0]), trials * outside[1])

        norm = (mean**2).sum(1) + covariance.trace(axis1=1, axis2=2)
        scale = self.spec.weight_norm / (norm + (self.spec.neurons - mean.shape[1]) * variance)
        self.weights = Weights(
            mean * np.sqrt(scale)[:, None], covariance * scale[:, None, None], variance * scale
        )


def _relax(value: np.ndarray, rate: np.ndarray, source: np.ndarray) -> np.ndarray:
    """Where value′ = rate·value + source leads in unit time."""
    rate = np.minimum(rate, 20)  # only a learner that is refused comes near this
    return value * np.exp(rate) + source * exprel(rate)
