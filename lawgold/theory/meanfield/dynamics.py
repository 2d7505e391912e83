"""How the mean and the covariance of the weights change over training."""

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple, cast

import numpy as np
from scipy.special import exprel

from lawgold._support.variables import column
from lawgold.experiment import Stage
from lawgold.experiment.stages import Track
from lawgold.learners.mt.parameters import MT
from lawgold.theory.meanfield.decisions import SIDES, DecisionNoise, Pooled, Weights, pool
from lawgold.theory.meanfield.levels import LEVELS, Levels
from lawgold.theory.meanfield.modes import Modes, Moments
from lawgold.theory.meanfield.rule import Lesson, Rule
from lawgold.theory.meanfield.steps import Stretch

RAREST = 1e-12  # a smaller share of the trials amounts to none


class Course(NamedTuple):
    """One phase, step by step."""

    ends: np.ndarray  # trials done, from 0
    weights: list[Weights]  # after those trials
    shares: np.ndarray  # (step, condition)
    level: np.ndarray  # these are means, as (step, condition, learner)
    accuracy: np.ndarray
    at_bound: np.ndarray
    noise: DecisionNoise


class Condition:
    """What is shown and told in one condition of a phase."""

    def __init__(self, track: Track, moments: Moments, schedule: Levels) -> None:
        self.track, self.moments, self.schedule = track, moments, schedule
        task, feedback, sides = track.task, track.feedback, moments.sides
        self.stimuli = np.resize(task.priors(2), sides.size) / len(task.durations)  # their chances
        false = np.resize(feedback.false_shares(2), sides.size)
        rewarded = np.where(SIDES[:, None] == sides, 1 - false, false)
        # The chance of each stimulus and its feedback, as (rewarded or not, choice, stimulus).
        self.outcomes = self.stimuli * feedback.share * np.stack([1 - rewarded, rewarded])

    def show(
        self, trials: float, weights: Weights, noise: DecisionNoise
    ) -> tuple[Pooled, list[np.ndarray]]:
        """Run the schedule. Gives the responses, and the step's level, accuracy and `at_bound`."""

        def accuracy_of(pooled: Pooled) -> np.ndarray:
            return noise.accuracy(pooled.mean, pooled.noise + pooled.spread) @ self.stimuli

        levels = self.schedule.next(trials, lambda c: accuracy_of(pool(self.moments, weights, c)))
        pooled, chances = pool(self.moments, weights, levels), self.schedule.chances
        accuracy = accuracy_of(pooled)
        self.schedule.update(trials, accuracy)
        return pooled, [levels @ chances, accuracy @ chances, self.schedule.at_bound]

    def lesson(self, share: float, pooled: Pooled, noise: DecisionNoise, rule: Rule) -> Lesson:
        mean, variance = pooled.mean * self.moments.sides, pooled.noise + pooled.spread
        nodes = noise.nodes(mean, variance, of_confidence=rule.expects)
        chances = share * self.schedule.chances[:, None] * self.outcomes[:, :, None]
        return Lesson(nodes, chances[:, None, ..., None] * nodes.weights, self.track.task.stakes(2))


class MeanField:
    """A batch of learners that share their modes and their steps."""

    rule: Rule
    schedules: Sequence[Levels] = ()

    def __init__(self, spec: MT, modes: Modes, size: int) -> None:
        self.spec, self.modes = spec, modes
        aligned = modes.aligned
        variance = spec.weight_norm * (1 - spec.initial_alignment**2) / spec.neurons
        across = np.eye(aligned.size) - np.outer(aligned, aligned) / (aligned @ aligned or 1)
        start = np.sqrt(spec.weight_norm) * aligned, variance * across, np.array(variance)
        self.weights = Weights(*(np.stack([one] * size) for one in start))

    def train(self, stages: Sequence[Stage], stretches: Sequence[Stretch]) -> Course:
        """One phase, given for each learner."""
        self.begin(stages)
        ends, weights, shares, records = [0], [self.weights], [], []
        for stretch in stretches:
            self.velocity = np.zeros_like(self.weights.mean)
            for trials in stretch.steps:
                records.append(self.step(trials, stretch.shares))
                ends.append(ends[-1] + trials)
                weights.append(self.weights)
                shares.append(stretch.shares)
        level, accuracy, at_bound = np.moveaxis(np.array(records), 2, 0)
        return Course(
            np.array(ends), weights, np.array(shares), level, accuracy, at_bound, self.noise
        )

    def begin(self, stages: Sequence[Stage]) -> None:
        stage, learners = stages[0], [one.learner for one in stages]
        self.rate = column(learners, "learning_rate")
        names = "decision_noise", "multiplicative_noise"
        self.noise = DecisionNoise(*(column(learners, name)[:, None, None] for name in names))
        moments = [self.modes.moments[track.task] for track in stage.tracks]
        if not self.schedules:  # this is the first phase
            pooled = pool(moments[0], self.weights, np.ones((len(stages), 1)))
            unit = np.sqrt(pooled.noise + pooled.spread + self.noise.additive**2).mean((1, 2))
            self.rule = Rule(self.spec, unit)
        self.rule.take_on(str(cast(MT, stage.learner).rule))
        if not stage.continues:
            self.schedules = [
                LEVELS[track.schedule.kind](
                    [one.tracks[k].schedule for one in stages], round(track.share * stage.trials)
                )
                for k, track in enumerate(stage.tracks)
            ]
        self.conditions = list(map(Condition, stage.tracks, moments, self.schedules))

    def step(self, trials: int, shares: Sequence[float]) -> np.ndarray:
        """Take some trials at once, all like the one in their middle. Gives what `show` does."""
        middle = self.weights._replace(mean=self.weights.mean + (trials - 1) / 2 * self.velocity)
        records = np.zeros((len(shares), 3, len(middle.mean)))
        shown, lessons, taught = [], [], 0.0
        for record, share, condition in zip(records, shares, self.conditions, strict=True):
            if share < RAREST:
                continue
            pooled, record[:] = condition.show(share * trials, middle, self.noise)
            if (told := share * condition.track.feedback.share) > RAREST:
                shown.append((condition.moments, pooled))
                lessons.append(condition.lesson(share, pooled, self.noise, self.rule))
                taught += told
        if lessons:
            credits = zip(shown, self.rule.credit(trials, taught, lessons), strict=True)
            parts = [self.update_moments(middle.mean, *one, credit) for one, credit in credits]
            self.learn(
                trials, middle.mean, *(reduce(add, each) for each in zip(*parts, strict=True))
            )
        return records

    def update_moments(
        self, mean: np.ndarray, moments: Moments, pooled: Pooled, credit: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """One condition's part in the update α·g·x: in its mean, Jacobian and second moment.

        Last come the Jacobian and the variance for a single weight outside the modes.
        """
        size, modes = mean.shape
        credit = credit * self.rate[:, None, None, None]
        drive, factors = credit[:, 0], credit[:, 1:]  # α·E[g]; and α·E[g′] and α²·E[g²]
        factors[:, 1] *= self.rate[:, None, None]
        by_power = (pooled.powers.transpose(0, 2, 1)[:, None] @ factors).reshape(size, 2, -1)
        noise = (by_power @ moments.covariance.reshape(-1, modes**2)).reshape(size, 2, modes, modes)
        responses = pooled.responses.reshape(size, 1, -1, modes)
        both = noise + responses.swapaxes(-1, -2) @ (factors.reshape(size, 2, -1, 1) * responses)
        # Stein's lemma: E[g·x] = E[g]·E[x] + E[g′]·Cov(x)·w.
        drift = (drive.reshape(size, 1, -1) @ responses[:, 0] + mean[:, None] @ noise[:, 0])[:, 0]
        outside = by_power @ moments.total_variance.ravel() / self.spec.neurons
        return drift, both[:, 0], both[:, 1], outside.T

    def learn(
        self,
        trials: int,
        middle: np.ndarray,
        drift: np.ndarray,
        jacobian: np.ndarray,
        squares: np.ndarray,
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

        kicks = squares - drift[:, :, None] * drift[:, None]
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
