"""What the trial loop and its driver need from a kind of learner."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from lawgold._numerics.noise import Noise, Seeds
from lawgold._support.variables import Variables
from lawgold.experiment import Experiment, Scale, Task

if TYPE_CHECKING:
    from lawgold.learners.frozen import FrozenTest


class LearnerKernel(Protocol):
    """A batch inside the loop: a class marked `@struct`, or any plain object.

    `learn(i, ...)` directly follows `respond(i, ...)`, so the batch can share scratch space.
    Within a trial the learners come in any order.
    """

    def draw(self, noise: Noise) -> None:
        """Draw the noise that all of the batch shares on this trial."""

    def respond(self, i: int, level: float, side: int, duration: float) -> tuple[float, int]:
        """The decision variable, and the side shown: the one asked for, if that can be chosen."""

    def learn(self, i: int, decision: float, side: int, correct: bool) -> float:
        """Learn from that trial. Returns the expected reward, or NaN if there is none."""

    def level_for(self, i: int, margin: float, guess: float) -> float:
        """For the oracle only: the level that gives the accuracy which `margin` stands for."""


class Learners(ABC):
    """A batch of learners: one replicate, under conditions that share its random numbers.

    The specs differ only in their `adjustable` parameters. `data` is what their `source` loaded.
    """

    kernel: Any  # a LearnerKernel, from `begin` on

    def __init__(self, specs: Sequence[Any], seeds: Seeds, data: Any) -> None:
        self.size = len(specs)
        self.scale: Scale = specs[0].scale
        # Both hold live arrays: a saved run is restored by copying into them, before `begin`.
        self.population: dict[str, np.ndarray] = {}  # fixed, with one value for each weight
        self.state: dict[str, np.ndarray] = {}  # all that training changes; learner first

    def prepare(self, experiment: Experiment) -> None:  # noqa: B027
        """Take note of what all of the batch will record, before the first phase."""

    @abstractmethod
    def begin(self, specs: Sequence[Any], task: Task) -> None:
        """Set `kernel` for a phase."""

    def settle(self) -> None:  # noqa: B027
        """Finish any work that the kernel put off, because the state is about to be read."""

    def weights(self) -> np.ndarray | None:
        """A copy of the weights, as (learner, neuron), if it has such a vector."""
        return None

    def measure(self, test: "FrozenTest") -> Variables:
        """`precision`, `threshold`, `status` and anything else, leaving the state untouched."""
        return test.psychometric(self)

    def accuracy(self, levels: np.ndarray) -> np.ndarray | None:
        """P(correct) as (learner, level), if it is known without simulating trials."""
        return None

    def margin(self, accuracy: np.ndarray) -> np.ndarray:
        """A target accuracy in whatever form `level_for` wants, worked out once."""
        return accuracy

    def end(self) -> Variables:
        """Further records of the phase just ended, along `trial` or `recorded_trial`."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Release whatever it holds."""
