"""The rate model: the population and the readout, joined for the trial loop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import float32 as f32

from lawgold._numerics.compiled import kernel, rows, struct
from lawgold._numerics.noise import Noise, Seeds, normal
from lawgold.experiment import Task
from lawgold.learners.base import Learners
from lawgold.learners.mt.accuracy import fill_accuracy, level_with_accuracy, tabulate
from lawgold.learners.mt.population import draw_population, gain
from lawgold.learners.mt.readout import Readout
from lawgold.learners.mt.responses import Neurons

# With this many neurons' worth of independent variance, the pooled response counts as Gaussian.
ENOUGH_NEURONS = 200


class PopulationLearners(Learners):
    """What the rate and spiking models share: the neurons' parameters and the readout."""

    def __init__(self, specs: Sequence[Any], seeds: Seeds, data: Any) -> None:
        super().__init__(specs, seeds, data)
        self.spec = specs[0]
        self.population = draw_population(self.spec, seeds, data)
        self.readout = Readout.untrained(specs, seeds)
        self.state = {"weights": self.readout.weights, "scale": self.readout.scale}
        for name in ("confidence", "rewards", "slope", "seen"):
            self.state[name] = getattr(self.readout.expectation, name)

    def begin(self, specs: Sequence[Any], task: Task) -> None:
        for name in self.spec.adjustable:
            if hasattr(self.readout, name):
                getattr(self.readout, name)[:] = [getattr(spec, name) for spec in specs]
        self.task = task
        directions = np.array(task.directions)[:, None]
        self.gains = gain(self.population, directions, self.spec.tuning_width)  # (side, neuron)

    def weights(self) -> np.ndarray:
        return self.readout.weights[:, : self.spec.neurons] * f32(self.readout.scale[:, None])


class MTLearners(PopulationLearners):
    def begin(self, specs: Sequence[Any], task: Task) -> None:
        super().begin(specs, task)
        self.kernel = MTKernel(
            neurons=Neurons.of(self.spec, self.population, self.gains),
            readout=self.readout,
            subtract_baseline=self.spec.subtract_baseline,
            duration=np.array([task.duration]),
            decision_noise=np.zeros(1),
            responses=rows(self.size, self.spec.neurons),
            moments=rows(3, self.spec.neurons),
        )
        self.tables: dict[bytes, np.ndarray | None] = {}

    def settle(self) -> None:
        _settle(self.kernel)

    def accuracy(self, levels: np.ndarray) -> np.ndarray | None:
        if self.spec.correlation or self.spec.pooling_exponent != 1:
            return None  # the moments would be approximate
        neurons, key = self.kernel.neurons, levels.tobytes()
        if key not in self.tables:  # the moments do not depend on the weights
            table = rows(levels.size, 2, 3, self.spec.neurons, make=np.empty)
            fewest = tabulate(neurons, levels, self.task.duration, table)
            self.tables[key] = table if fewest >= ENOUGH_NEURONS else None
        if (known := self.tables[key]) is None:
            return None
        accuracy = np.zeros((self.size, levels.size))
        fill_accuracy(neurons, self.readout, known, accuracy)
        return accuracy


@struct
class MTKernel:
    neurons: Neurons
    readout: Readout
    subtract_baseline: bool
    # Scratch space for the current trial.
    duration: np.ndarray
    decision_noise: np.ndarray
    responses: np.ndarray  # (learner, neuron)
    moments: np.ndarray

    def draw(self, noise: Noise) -> None:
        self.neurons.draw_noise(noise.responses)
        self.decision_noise[0] = normal(noise.decisions)

    def respond(self, i: int, level: float, side: int, duration: float) -> tuple[float, int]:
        self.duration[0] = duration
        pooled = self.neurons.fire(level, side, duration, self.readout, i, self.responses[i])
        return self.readout.decide(i, pooled, self.decision_noise[0]), side

    def learn(self, i: int, decision: float, side: int, correct: bool) -> float:
        if self.subtract_baseline:
            self.neurons.subtract_rest(self.responses[i], self.duration[0])
        return self.readout.credit(i, self.responses[i], decision, correct)

    def catch_up(self, i: int) -> None:
        """Make a waiting update now, by the same pass as ever, so that it rounds the same."""
        if self.readout.step[i]:
            self.neurons.fire(0.0, 1, 0.0, self.readout, i, self.responses[i])

    def level_for(self, i: int, margin: float, guess: float) -> float:
        self.catch_up(i)
        neurons, duration = self.neurons, self.duration[0]
        return level_with_accuracy(neurons, self.readout, i, margin, guess, duration, self.moments)


@kernel
def _settle(learner: MTKernel) -> None:
    for i in range(learner.responses.shape[0]):
        learner.catch_up(i)
