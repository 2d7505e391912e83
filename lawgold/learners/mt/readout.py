"""The readout: weights, decision noise and the learning rule."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import inline, rows, struct, vector_kernel
from lawgold._numerics.noise import Purpose, Seeds
from lawgold._support.errors import InputError
from lawgold._support.variables import column
from lawgold.learners.mt.expectation import NONE, Expectation
from lawgold.learners.mt.parameters import PopulationLearner
from lawgold.learners.mt.rules.built_in import AVERAGING
from lawgold.learners.mt.rules.calling import call_rule
from lawgold.learners.mt.rules.loading import MISSING, load, tag_of
from lawgold.learners.mt.rules.parameters import reads_expectation
from lawgold.learners.mt.rules.record import MEMORY, RuleTrial
from lawgold.trial.records import Outcome, Response, Trial, side_of

LEAST_STEP = 1e-30  # less would change no weight, and denormal numbers are slow
MOST_SQUARES = 1e38  # about the largest float32


@struct
class Readout:
    # The true weights are scale × weights: rescaling waits for the next pass over them.
    weights: np.ndarray
    scale: np.ndarray
    step: np.ndarray  # times the last responses: an update that is still to be made, or 0
    # Whether a learner's updates are too small for single precision, and what that has cut off.
    fine: np.ndarray
    residual: np.ndarray
    neurons: int
    learning_rate: np.ndarray
    decision_noise: np.ndarray
    multiplicative_noise: np.ndarray
    weight_norm: float
    subtractive: bool
    expectation: Expectation
    expects: np.ndarray  # whether the rule reads it
    rule: np.ndarray  # its address
    per_synapse: np.ndarray
    memory: np.ndarray
    memory_of: np.ndarray  # the tag of the rule that wrote it
    bias_control: np.ndarray
    mean_choice: np.ndarray
    # Of the last trial.
    pooled: np.ndarray
    noise_sd: np.ndarray
    expected_reward: np.ndarray

    @classmethod
    def untrained(cls, specs: Sequence[PopulationLearner], seeds: Seeds, axis: np.ndarray) -> Self:
        """`axis` is the difference of gains that `initial_alignment` refers to."""
        spec, size = specs[0], len(specs)
        start = seeds.generator(Purpose.WEIGHTS).standard_normal(spec.neurons)
        if spec.initial_alignment:
            start = aligned(start, axis, spec.initial_alignment)
        weights = rows(size, spec.neurons)
        weights[:, : spec.neurons] = start * math.sqrt(spec.weight_norm / np.sum(start**2))
        return cls(
            weights=weights,
            scale=np.ones(size),
            step=np.zeros(size),
            fine=np.zeros(size, bool),
            residual=rows(size, spec.neurons),
            neurons=spec.neurons,
            learning_rate=column(specs, "learning_rate"),
            decision_noise=column(specs, "decision_noise"),
            multiplicative_noise=np.zeros(size),
            weight_norm=spec.weight_norm,
            subtractive=spec.normalisation == "subtractive",
            expectation=Expectation.of(spec, size),
            expects=np.zeros(size, bool),
            rule=np.full(size, MISSING),
            per_synapse=np.zeros(size, bool),
            memory=np.zeros((size, MEMORY)),
            memory_of=np.zeros(size, int),
            bias_control=np.zeros(size),
            mean_choice=np.zeros(size),
            pooled=np.zeros(size),
            noise_sd=np.zeros(size),
            expected_reward=np.zeros(size),
        )

    def take_on(self, specs: Sequence[PopulationLearner]) -> None:
        """A phase's adjustable parameters. A new rule starts with an empty memory."""
        for name in ("learning_rate", "decision_noise", "multiplicative_noise"):
            getattr(self, name)[:] = column(specs, name)
        self.bias_control[:] = column(specs, "bias_strength")
        self.mean_choice[self.bias_control == 0] = 0
        for i, spec in enumerate(specs):
            self.rule[i], self.per_synapse[i], _ = load(spec.rule, spec.compiled)
            self.expects[i] = reads_expectation(spec.rule)
            if self.memory_of[i] != tag_of(spec.rule):
                self.memory[i], self.memory_of[i] = 0, tag_of(spec.rule)

    def decide(self, i: int, pooled: float, noise: float) -> float:
        """The decision variable, from `weights[i]`·responses and a standard normal value."""
        pooled *= self.scale[i]
        sd = self.decision_noise[i] + math.sqrt(self.multiplicative_noise[i] * abs(pooled))
        self.pooled[i], self.noise_sd[i] = pooled, sd
        return pooled + sd * noise

    def bias(self, i: int) -> float:
        """What bias control takes off the decision variable, in training."""
        return self.bias_control[i] * self.decision_noise[i] * self.mean_choice[i]

    def tell(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> RuleTrial:
        """Take note of a trial, and give it as the rule sees it."""
        choice, reward = side_of(response.choice), outcome.reward
        if self.bias_control[i]:
            self.mean_choice[i] += AVERAGING * (choice - self.mean_choice[i])
        if not self.expects[i]:
            chance = math.nan
        elif self.expectation.method == NONE:
            chance, reward = 0.0, 2 * reward - outcome.stake
        elif outcome.feedback:
            rewarded = 1.0 * (outcome.told == response.choice)
            chance = self.expectation.expect(i, response.decision, rewarded)
        else:
            chance = self.expectation.chance(i, response.decision)
        self.expected_reward[i] = outcome.stake * chance
        return RuleTrial(
            choice,
            side_of(trial.answer),
            outcome.feedback,
            side_of(outcome.told) if outcome.feedback else 0,
            reward,
            self.expected_reward[i],
            response.decision,
            self.pooled[i],
            self.noise_sd[i],
            trial.level,
            trial.condition,
        )

    def credit(self, i: int, responses: np.ndarray, trial: RuleTrial) -> None:
        """Work out the learning rule's update, which may then wait for the next pass."""
        if self.rule[i] == MISSING:
            raise InputError("learner.rule is known only from a file, so it cannot be run.")
        if self.per_synapse[i]:
            weights, x = self.weights[i][: self.neurons], responses[: self.neurons]
            g = call_rule(self.rule[i], trial, (self.memory[i], weights, self.scale[i], x))
        else:
            g = call_rule(self.rule[i], trial, (self.memory[i],))
        step = self.learning_rate[i] * g
        self.step[i] = 0.0 if abs(step) < LEAST_STEP else step
        if self.subtractive:
            centre(responses[: self.neurons])
        if self.fine[i] and self.step[i]:
            weights, residual = self.weights[i], self.residual[i]
            self.normalise(i, update_finely(weights, residual, self.scale[i], step, responses))

    def update_terms(self, i: int) -> tuple[f32, f32]:
        """What `updated` needs. With no update waiting, they leave a weight exactly as it is."""
        return f32(self.scale[i] if self.step[i] else 1), f32(self.step[i])

    def normalise(self, i: int, squares: float | f32) -> None:
        """Close an update, given the new sum of squares."""
        if self.step[i] and not self.subtractive:
            self.scale[i] = (
                math.sqrt(self.weight_norm / squares) if squares < MOST_SQUARES else math.nan
            )
        self.step[i] = 0

    def reinforce(self, i: int, responses: np.ndarray, trial: RuleTrial) -> None:
        """`credit`, with the update made at once."""
        self.credit(i, responses, trial)
        self.normalise(i, update(self.weights[i], self.update_terms(i), responses))


def aligned(start: np.ndarray, axis: np.ndarray, cosine: float) -> np.ndarray:
    """A unit array with this cosine to `axis`, whose rest lies along what `start` has of it."""
    if axis.size < 2 or not np.sum(axis**2):
        raise InputError(
            "learner.initial_alignment needs at least two neurons, and some that tell the first "
            "task's directions apart."
        )
    along = axis / math.sqrt(np.sum(axis**2))
    across = start - np.sum(start * along) * along
    return cosine * along + math.sqrt((1 - cosine**2) / np.sum(across**2)) * across


@inline
def updated(weight: f32, terms: tuple[f32, f32], response: f32) -> f32:
    return terms[0] * weight + terms[1] * response


@vector_kernel
def update(weights: np.ndarray, terms: tuple[f32, f32], responses: np.ndarray) -> f32:
    squares = f32(0)
    for j in range(weights.size):
        weights[j] = updated(weights[j], terms, responses[j])
        squares += weights[j] * weights[j]
    return squares


@vector_kernel
def update_finely(
    weights: np.ndarray, residual: np.ndarray, scale: float, step: float, responses: np.ndarray
) -> float:
    squares = 0.0
    for j in range(weights.size):
        exact = scale * weights[j] + (scale * residual[j] + step * responses[j])
        weights[j] = exact
        residual[j] = exact - weights[j]
        squares += exact * exact
    return squares


@vector_kernel
def centre(responses: np.ndarray) -> None:
    total = f32(0)
    for j in range(responses.size):
        total += responses[j]
    for j in range(responses.size):
        responses[j] -= f32(total / responses.size)
