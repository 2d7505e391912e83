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
from lawgold.learners.mt.population import Population, gains_for
from lawgold.learners.mt.rules.built_in import AVERAGING
from lawgold.learners.mt.rules.calling import call_rule
from lawgold.learners.mt.rules.loading import MISSING, load, tag_of
from lawgold.learners.mt.rules.parameters import reads_expectation
from lawgold.learners.mt.rules.record import MEMORY, RuleTrial
from lawgold.parameters.task import Task
from lawgold.trial.records import Outcome, Response, Trial, side_of

LEAST_STEP = 1e-30  # less would change no weight, and denormal numbers are slow
MOST_SQUARES = 1e38  # about the largest float32
# A learner's rule, and what it needs. An array for each would make every kernel slower to compile.
RULE = np.dtype(
    [
        ("address", int),
        ("per_synapse", bool),
        ("expects", bool),  # whether it reads the expected reward
        ("memory_of", int),  # the tag of the rule that wrote the memory
        ("bias_control", float),  # in units of the decision variable
        ("mean_choice", float),
        # Of the last trial.
        ("pooled", float),
        ("noise_sd", float),
        ("expected_reward", float),
    ],
    align=True,
)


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
    rules: np.ndarray  # a `RULE` for each learner
    memory: np.ndarray

    @classmethod
    def untrained(
        cls, specs: Sequence[PopulationLearner], seeds: Seeds, cells: Population, task: Task
    ) -> Self:
        """`task` is the first, to which `initial_alignment` refers."""
        spec, size = specs[0], len(specs)
        start = seeds.generator(Purpose.WEIGHTS).standard_normal(spec.neurons)
        if spec.initial_alignment:
            minus, plus = gains_for(cells, task, spec.tuning_width)
            start = aligned(start, plus - minus, spec.initial_alignment)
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
            rules=np.zeros(size, RULE),
            memory=np.zeros((size, MEMORY)),
        )

    def take_on(self, specs: Sequence[PopulationLearner]) -> None:
        """A phase's adjustable parameters. A new rule starts with an empty memory."""
        for name in ("learning_rate", "decision_noise", "multiplicative_noise"):
            getattr(self, name)[:] = column(specs, name)
        for spec, rule, memory in zip(specs, self.rules, self.memory, strict=True):
            rule["address"], rule["per_synapse"], _ = load(spec.rule, spec.compiled)
            rule["expects"] = reads_expectation(spec.rule)
            rule["bias_control"] = spec.bias_strength * spec.decision_noise
            if not spec.bias_strength:
                rule["mean_choice"] = 0
            if rule["memory_of"] != tag_of(spec.rule):
                memory[:], rule["memory_of"] = 0, tag_of(spec.rule)

    def decide(self, i: int, pooled: float, noise: float) -> float:
        """The decision variable, from `weights[i]`·responses and a standard normal value."""
        pooled *= self.scale[i]
        sd = self.decision_noise[i] + math.sqrt(self.multiplicative_noise[i] * abs(pooled))
        rule = self.rules[i]
        rule["pooled"], rule["noise_sd"] = pooled, sd
        return pooled + sd * noise

    def bias(self, i: int) -> float:
        """What bias control takes off the decision variable, in training."""
        return self.rules[i]["bias_control"] * self.rules[i]["mean_choice"]

    def tell(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> RuleTrial:
        """Take note of a trial, and give it as the rule sees it."""
        rule, choice, reward = self.rules[i], side_of(response.choice), outcome.reward
        if rule["bias_control"]:
            rule["mean_choice"] += AVERAGING * (choice - rule["mean_choice"])
        if not rule["expects"]:
            chance = math.nan
        elif self.expectation.method == NONE:
            chance, reward = 0.0, 2 * reward - outcome.stake
        elif outcome.feedback:
            rewarded = 1.0 * (outcome.told == response.choice)
            chance = self.expectation.expect(i, response.decision, rewarded)
        else:
            chance = self.expectation.chance(i, response.decision)
        rule["expected_reward"] = outcome.stake * chance
        return RuleTrial(
            choice,
            side_of(trial.answer),
            outcome.feedback,
            side_of(outcome.told) if outcome.feedback else 0,
            reward,
            rule["expected_reward"],
            response.decision,
            rule["pooled"],
            rule["noise_sd"],
            trial.level,
            trial.condition,
        )

    def credit(self, i: int, responses: np.ndarray, trial: RuleTrial) -> None:
        """Work out the learning rule's update, which may then wait for the next pass."""
        rule, memory = self.rules[i], self.memory[i]
        if rule["address"] == MISSING:
            raise InputError("learner.rule is known only from a file, so it cannot be run.")
        if rule["per_synapse"]:
            weights, x = self.weights[i][: self.neurons], responses[: self.neurons]
            g = call_rule(rule["address"], trial, (memory, weights, self.scale[i], x))
        else:
            g = call_rule(rule["address"], trial, (memory,))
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
