"""What the rate and spiking models share: the neurons' parameters, and the readout."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from lawgold._support.errors import InputError
from lawgold._support.variables import Variable, Variables
from lawgold.learners.batch import Setup
from lawgold.learners.frozen import PsychometricBatch
from lawgold.learners.mt.interventions import altered, forgotten, reached
from lawgold.learners.mt.parameters import PopulationLearner
from lawgold.learners.mt.population import (
    Population,
    copy_directions,
    draw_population,
    gains_for,
    library_of,
)
from lawgold.learners.mt.readout import Readout
from lawgold.learners.parameters import Scene
from lawgold.parameters.interventions import Forgetting, Intervention

Spec = TypeVar("Spec", bound=PopulationLearner)

# An update below this share of a typical weight would lose over 1 % to single precision.
FINEST_UPDATE = 500 * 2.0**-24


class NeuronsBatch(PsychometricBatch[Spec]):
    """The neurons and what is done to them, whatever reads them out."""

    def __init__(self, specs: Sequence[Spec], setup: Setup) -> None:
        super().__init__(specs, setup)
        self.cells = draw_population(self.spec, setup.seeds, library_of(self.spec, setup.inputs))
        self.seeds, self.outline = setup.seeds, setup.outline
        if every := dict(enumerate(self.outline.interventions)):  # to refuse any before training
            altered(self.cells, self.spec.tuning_width, every, self.seeds)

    @abstractmethod
    def weights(self) -> np.ndarray: ...

    @abstractmethod
    def overwrite(self, weights: np.ndarray) -> None:
        """Put these in the place of the weights, unchecked."""

    def meet(self, scene: Scene) -> None:
        """Take on a phase's tasks and interventions."""
        self.tasks = scene.tasks
        self.active = altered(self.cells, self.spec.tuning_width, scene.interventions, self.seeds)
        width = self.active["tuning_width"]
        self.gains = np.array([gains_for(self.active, task, width) for task in self.tasks])

    def too_fine(self, learning_rate: np.ndarray) -> np.ndarray:
        """Whether each learner's updates in this phase are too small for single precision."""
        spec, shortest = self.spec, min(min(task.durations) for task in self.tasks)
        response = abs(shortest * self.cells["baseline"].mean()) ** spec.pooling_exponent
        weight = np.sqrt(spec.weight_norm / spec.neurons)
        return learning_rate * response < FINEST_UPDATE * weight

    def intervene(self, number: int, intervention: Intervention) -> None:
        if isinstance(intervention, Forgetting):
            weights = forgotten(self.weights(), self.cells, number, intervention, self.seeds)
            self.adopt(self.cells, weights)

    def records(self) -> Variables:
        record, every = self.outline.record, enumerate(self.outline.interventions)
        if not (self.outline.interventions and (record.weights or record.state)):
            return {}
        chosen = np.array([reached(self.cells, *one, self.seeds) for one in every], np.int8)
        return {"reached": Variable(("intervention", "neuron"), np.array([chosen] * self.size))}

    def population(self) -> Population:
        return self.cells

    def restore(self, saved: Variables) -> None:
        """The result's own `weights` and neurons count, so that an edit to them is honoured."""
        super().restore(saved)
        if "weights" in saved and saved["weights"].dims != self.weight_dims:
            raise InputError(f"this result's weights must be by {' and '.join(self.weight_dims)}.")
        weights = saved["weights"].values if "weights" in saved else self.weights()
        self.adopt({name: saved[name].values[0] for name in self.cells}, weights)

    def set_weights(self, weights: np.ndarray) -> None:
        needed = self.weights().shape
        if weights.shape != needed[1:]:
            raise InputError(
                f"the weights have the shape {weights.shape}, but a replicate's are {needed[1:]}."
            )
        self.adopt(self.cells, np.broadcast_to(weights, needed))

    def adopt(self, cells: Population, weights: np.ndarray) -> None:
        """Take these neurons and weights, before `begin`."""
        check_possible(self.spec, cells, weights)
        self.cells = cells
        if not np.array_equal(weights, self.weights()):
            self.overwrite(weights)


class PopulationBatch(NeuronsBatch[Spec]):
    """With two choices, and so one readout."""

    def __init__(self, specs: Sequence[Spec], setup: Setup) -> None:
        super().__init__(specs, setup)
        self.readout = Readout.untrained(specs, setup.seeds, self.cells, setup.outline.tasks[0])

    def tune(self, specs: Sequence[Spec], scene: Scene) -> None:
        """Take on a phase's tasks and adjustable parameters."""
        readout = self.settled()
        self.meet(scene)
        readout.take_on(specs)
        readout.fine[:] = self.too_fine(readout.learning_rate)

    def settled(self) -> Readout:
        """The readout, with no update still waiting to be made."""
        return self.readout

    def weights(self) -> np.ndarray:
        readout = self.settled()
        return readout.weights[:, : self.spec.neurons] * readout.scale[:, None].astype(np.float32)

    def state(self) -> dict[str, np.ndarray]:
        readout = self.settled()
        state = {
            name: getattr(readout, name) for name in ("weights", "scale", "residual", "memory")
        }
        state |= {name: readout.rules[name] for name in ("memory_of", "mean_choice")}
        names = "confidence", "rewards", "slope", "seen"
        return state | {name: getattr(readout.expectation, name) for name in names}

    def overwrite(self, weights: np.ndarray) -> None:
        self.readout.weights[:, : self.spec.neurons] = weights
        self.readout.scale[:] = 1
        self.readout.residual[:] = 0


def check_possible(spec: PopulationLearner, cells: Population, weights: np.ndarray) -> None:
    """Refuse neurons or weights of a result that an edit has made meaningless."""
    for name, values in (cells | {"weights": weights}).items():
        if not np.isfinite(values).all() or (name == "fano_factor" and values.min() < 0):
            raise InputError(f"this result's {name} has values that are missing or impossible.")
    if not spec.correlation:
        return
    count = spec.neurons // spec.copies
    grid = np.repeat(copy_directions(spec), count), np.tile(np.arange(count), spec.copies)
    if not np.array_equal([cells["preferred_direction"], cells["rank"]], grid):
        raise InputError(
            "these neurons are correlated by their place in the result, so they must stay in "
            "their order. Sort what comes out instead."
        )
