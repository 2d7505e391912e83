"""The pools' weights, and how they learn."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import kernel, rows, struct, vector_kernel
from lawgold.learners.mt.parameters import PopulationLearner
from lawgold.learners.mt.pools.expectation import PoolExpectation
from lawgold.learners.mt.readout import LEAST_STEP, MOST_SQUARES, update, update_finely
from lawgold.trial.choosing import response_among
from lawgold.trial.records import Outcome, Response

LEAST_SCALE = 0.5  # at which it is applied to the stored weights


@struct
class Pools:
    # As (learner, pool, neuron). The true weights are scale × (weights − their mean over pools),
    # so that learning from a reward changes one pool's, and not all.
    weights: np.ndarray
    scale: np.ndarray
    squares: np.ndarray  # the sum of the squared weights, less the part that is `common` to pools
    common: np.ndarray
    # Whether a learner's updates are too small for single precision, and what that has cut off.
    fine: np.ndarray
    residual: np.ndarray
    count: int
    neurons: int
    learning_rate: np.ndarray
    decision_noise: np.ndarray  # the SD of the difference of two pools' noise
    weight_norm: float  # of all pools together
    subtractive: bool
    expectation: PoolExpectation
    # Scratch space for the current trial.
    sums: np.ndarray  # of the stored weights times the responses
    outputs: np.ndarray
    steps: np.ndarray
    expected_reward: np.ndarray

    @classmethod
    def empty(cls, specs: Sequence[PopulationLearner], count: int) -> Self:
        spec, size = specs[0], len(specs)
        return cls(
            weights=rows(size, count, spec.neurons),
            scale=np.ones(size),
            squares=np.zeros(size),
            common=np.zeros(size),
            fine=np.zeros(size, bool),
            residual=rows(size, count, spec.neurons),
            count=count,
            neurons=spec.neurons,
            learning_rate=np.zeros(size),
            decision_noise=np.zeros(size),
            weight_norm=spec.weight_norm * (count - 1) / 2,
            subtractive=spec.normalisation == "subtractive",
            expectation=PoolExpectation.of(spec, size, count),
            sums=np.zeros(count),
            outputs=np.zeros(count),
            steps=np.zeros(count),
            expected_reward=np.zeros(size),
        )

    def true_weights(self) -> np.ndarray:
        stored = self.weights[:, :, : self.neurons]
        weights = stored - stored.mean(1, keepdims=True)
        weights *= self.scale[:, None, None].astype(f32)
        return weights

    def set_weights(self, weights: np.ndarray) -> None:
        self.weights[:, :, : self.neurons] = weights - weights.mean(-2, keepdims=True)
        self.squares[:] = [np.sum(np.square(own), dtype=float) for own in self.weights]
        self.scale[:], self.common[:], self.residual[:] = 1, 0, 0

    def noise_sd(self, i: int) -> float:
        """That of each pool's decision noise."""
        return self.decision_noise[i] / math.sqrt(2)

    def decide(self, i: int, noise: np.ndarray) -> Response:
        """From `sums` and standard normal values. A term that all pools share sways nothing."""
        for k in range(self.count):
            self.outputs[k] = self.scale[i] * self.sums[k] + self.noise_sd(i) * noise[k]
        return response_among(self.outputs)

    def learn(
        self, i: int, responses: np.ndarray, choice: int, outcome: Outcome, corrected: bool
    ) -> None:
        """Learn from the answer that was told if `corrected`, and else from the reward alone.

        `sums` must be those of these `responses`.
        """
        if outcome.feedback:
            self.expectation.observe(i, self.outputs, choice, outcome.told == choice)
        steps = self.steps  # they begin as each answer's chance
        self.expectation.fill_chances(i, self.outputs, steps)
        self.expected_reward[i] = outcome.stake * steps[choice]
        if not outcome.feedback:
            return
        for k in range(self.count):
            if corrected:
                steps[k] = 0.5 * outcome.stake * ((k == outcome.told) - steps[k])
            else:
                steps[k] = (k == choice) * (outcome.reward - self.expected_reward[i])
        self._add(i, responses)

    def _add(self, i: int, responses: np.ndarray) -> None:
        """Add each pool's step times the responses, and work out what that does to the norm."""
        weights, scale = self.weights[i], self.scale[i]
        total = squares = along = mean_sum = 0.0
        for k in range(self.count):
            step = self.learning_rate[i] * self.steps[k] / scale
            mean_sum += self.sums[k] / self.count
            if abs(step) < LEAST_STEP:
                continue
            if self.fine[i]:
                update_finely(weights[k], self.residual[i, k], 1.0, step, responses)
            else:
                update(weights[k], (f32(1), f32(step)), responses)
            total, squares, along = total + step, squares + step**2, along + step * self.sums[k]
        if not squares:
            return
        length = float(_squared_length(responses))
        in_common = 2 * total * mean_sum + total**2 / self.count * length
        self.common[i] += in_common
        self.squares[i] += 2 * along + squares * length - in_common
        if not self.squares[i] + self.common[i] < MOST_SQUARES:
            self.scale[i] = math.nan
        elif not self.subtractive:
            self.scale[i] = math.sqrt(self.weight_norm / self.squares[i])
        if self.common[i] > self.squares[i] or self.scale[i] < LEAST_SCALE:
            self.squares[i] = _make_true(weights, self.residual[i], self.scale[i])
            self.scale[i], self.common[i] = 1, 0


@vector_kernel
def _squared_length(values: np.ndarray) -> f32:
    total = f32(0)
    for j in range(values.size):
        total += values[j] * values[j]
    return total


@kernel
def _make_true(weights: np.ndarray, residual: np.ndarray, scale: float) -> float:
    """Take the pools' mean off, apply the scale, and give the new sum of squares."""
    count, squares = weights.shape[0], 0.0
    for j in range(weights.shape[1]):
        mean = 0.0
        for k in range(count):
            mean += weights[k, j] / count
        for k in range(count):
            weights[k, j], residual[k, j] = scale * (weights[k, j] - mean), 0
            squares += float(weights[k, j]) ** 2
    return squares
