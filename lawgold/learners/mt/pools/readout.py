"""The pools' weights, and how they learn."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import rows, struct, vector_kernel
from lawgold.learners.mt.parameters import PopulationLearner
from lawgold.learners.mt.pools.expectation import PoolExpectation
from lawgold.learners.mt.readout import LEAST_STEP, MOST_SQUARES, centre, update, update_finely
from lawgold.trial.records import Outcome

DRIFT = 2  # the factor by which the stored weights may differ from the true ones


@struct
class Pools:
    # As (learner, pool, neuron), with a last row for their mean. The true weights are
    # scale × (weights − mean), so that learning from a reward changes two rows, not all.
    weights: np.ndarray
    squares: np.ndarray  # of each row
    scale: np.ndarray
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
    outputs: np.ndarray
    steps: np.ndarray
    expected_reward: np.ndarray

    @classmethod
    def empty(cls, specs: Sequence[PopulationLearner], count: int) -> Self:
        spec, size = specs[0], len(specs)
        return cls(
            weights=rows(size, count + 1, spec.neurons),
            squares=np.zeros((size, count + 1)),
            scale=np.ones(size),
            fine=np.zeros(size, bool),
            residual=rows(size, count + 1, spec.neurons),
            count=count,
            neurons=spec.neurons,
            learning_rate=np.zeros(size),
            decision_noise=np.zeros(size),
            weight_norm=spec.weight_norm * (count - 1) / 2,
            subtractive=spec.normalisation == "subtractive",
            expectation=PoolExpectation.of(spec, size, count),
            outputs=np.zeros(count),
            steps=np.zeros(count + 1),
            expected_reward=np.zeros(size),
        )

    def true_weights(self) -> np.ndarray:
        stored = self.weights[:, :, : self.neurons]
        weights = stored[:, :-1] - stored[:, -1:]
        weights *= self.scale[:, None, None].astype(f32)
        return weights

    def set_weights(self, weights: np.ndarray) -> None:
        self.weights[:, :-1, : self.neurons] = weights
        self.weights[:, -1] = self.weights[:, :-1].mean(1)
        self.squares[:] = np.einsum("lpn,lpn->lp", self.weights, self.weights, dtype=float)
        self.scale[:] = 1
        self.residual[:] = 0

    def noise_sd(self, i: int) -> float:
        """That of each pool's decision noise."""
        return self.decision_noise[i] / math.sqrt(2)

    def pool(self, i: int, responses: np.ndarray, out: np.ndarray) -> None:
        """Each pool's weighted sum, apart from a term that is the same for all."""
        _project(self.weights[i, : self.count], responses, out)
        for k in range(self.count):
            out[k] *= self.scale[i]

    def learn(
        self, i: int, responses: np.ndarray, choice: int, outcome: Outcome, corrected: bool
    ) -> None:
        """Learn from the answer that was told if `corrected`, and else from the reward alone."""
        if not outcome.feedback:
            self.expected_reward[i] = math.nan
            return
        steps = self.steps  # they begin as each answer's chance
        self.expectation.expect(i, self.outputs, choice, outcome.told == choice, steps)
        self.expected_reward[i] = outcome.stake * steps[choice]
        total = 0.0
        for k in range(self.count):
            if corrected:
                steps[k] = 0.5 * outcome.stake * ((k == outcome.told) - steps[k])
            else:
                steps[k] = (k == choice) * (outcome.reward - self.expected_reward[i])
                total += steps[k]
        steps[self.count] = total / self.count
        if self.subtractive:
            centre(responses[: self.neurons])
        if self._add(i, responses):
            self._rescale(i)

    def _add(self, i: int, responses: np.ndarray) -> bool:
        """Add each row's step times the responses, and say whether there was any."""
        changed = False
        for k in range(self.count + 1):
            row, step = self.weights[i, k], self.learning_rate[i] * self.steps[k] / self.scale[i]
            if abs(step) < LEAST_STEP:
                continue
            if self.fine[i]:
                self.squares[i, k] = update_finely(row, self.residual[i, k], 1.0, step, responses)
            else:
                self.squares[i, k] = update(row, (f32(1), f32(step)), responses)
            changed = True
        return changed

    def _rescale(self, i: int) -> None:
        stored = 0.0
        for k in range(self.count):
            stored += self.squares[i, k]
        centred = stored - self.count * self.squares[i, self.count]
        if not stored < MOST_SQUARES:
            self.scale[i] = math.nan
        elif not self.subtractive:
            self.scale[i] = math.sqrt(self.weight_norm / centred)
        if stored > DRIFT * centred or self.scale[i] < 1 / DRIFT:
            _make_true(self.weights[i], self.residual[i], self.scale[i], self.squares[i])
            self.scale[i] = 1


@vector_kernel
def _project(weights: np.ndarray, responses: np.ndarray, out: np.ndarray) -> None:
    """out = weights·responses, four rows to a pass."""
    last = weights.shape[0] - 1
    for first in range(0, last + 1, 4):
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        w1, w2, w3, w4 = weights[first], weights[second], weights[third], weights[fourth]
        y1 = y2 = y3 = y4 = f32(0)
        for j in range(responses.size):
            y1 += w1[j] * responses[j]
            y2 += w2[j] * responses[j]
            y3 += w3[j] * responses[j]
            y4 += w4[j] * responses[j]
        out[first], out[second], out[third], out[fourth] = y1, y2, y3, y4


@vector_kernel
def _make_true(
    weights: np.ndarray, residual: np.ndarray, scale: float, squares: np.ndarray
) -> None:
    """Subtract the last row from each in turn, and so from itself last, and apply the scale."""
    mean = weights[-1]
    for k in range(squares.size):
        row, total = weights[k], f32(0)
        for j in range(row.size):
            row[j] = f32(scale) * (row[j] - mean[j])
            residual[k, j] = 0
            total += row[j] * row[j]
        squares[k] = total
