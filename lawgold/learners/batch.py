"""What training needs from a kind of learner, around its kernel."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from lawgold._numerics.noise import Seeds
from lawgold._support.errors import InputError
from lawgold._support.inputs import Inputs
from lawgold._support.variables import Variables
from lawgold.learners.parameters import Learner, Outline, Scene
from lawgold.parameters.evaluation import Evaluation
from lawgold.parameters.interventions import Intervention
from lawgold.trial.players import LearnerKernel

Spec = TypeVar("Spec", bound=Learner)


class Setup(NamedTuple):
    """What a new batch is given, besides its parameters."""

    seeds: Seeds
    inputs: Inputs
    outline: Outline


class LearnerBatch(ABC, Generic[Spec]):
    """One replicate, under conditions that share its random numbers. Use it in a `with` block.

    The specs differ only in their `adjustable` parameters.
    """

    weight_dims: ClassVar[tuple[str, ...]] = ("neuron",)

    def __init__(self, specs: Sequence[Spec], setup: Setup) -> None:
        self.spec, self.size = specs[0], len(specs)
        self.scale, self.choices = self.spec.scale, setup.outline.choices

    @abstractmethod
    def begin(self, specs: Sequence[Spec], scene: Scene) -> LearnerKernel:
        """Start a phase, and give its kernel."""

    @abstractmethod
    def test(self, evaluation: Evaluation, seeds: Seeds, condition: int) -> Variables:
        """`precision`, `threshold`, `status` and any others. It leaves the state as it is."""

    def intervene(self, number: int, intervention: Intervention) -> None:
        """Make an intervention's change to the state, once, before `begin`."""

    def state(self) -> dict[str, np.ndarray]:
        """All that training changes, as live arrays with the learner first."""
        return {}

    def population(self) -> dict[str, np.ndarray]:
        """What is fixed about each of its weights."""
        return {}

    def weights(self) -> np.ndarray | None:
        """A copy of the weights, as (learner, *weight_dims), if it has such an array."""
        return None

    def set_weights(self, weights: np.ndarray) -> None:
        """Take these for every learner, before `begin`."""
        raise InputError(f"the weights of the learner {self.spec.kind} cannot be set.")

    def records(self) -> Variables:
        """Any long records of its own, since training began."""
        return {}

    def restore(self, saved: Variables) -> None:
        """Become the learner of a saved run, before `begin`."""
        restore_state(self.state(), "learner", saved)

    def margin(self, accuracy: np.ndarray) -> np.ndarray:
        """A target accuracy in whatever form the kernel's `level_for` wants, worked out once."""
        return accuracy

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass


def restore_state(arrays: dict[str, np.ndarray], owner: str, saved: Variables) -> None:
    for name, array in arrays.items():
        values = saved[f"state_{owner}_{name}"].values
        if (values.size, values.dtype) != (array.size, array.dtype):
            raise InputError(
                f"this result's state_{owner}_{name} has been cut or computed on, as `where` does. "
                "Select replicates with sel, and edit only the weights and the neurons."
            )
        array[...] = values.reshape(array.shape)
