"""The MT model as it is seen from behaviour: a few numbers in place of thousands of neurons.

The mean responses are nearly rest + side·level·signal + level·even. An update along them moves
the decision variable for any other stimulus by α·g times the product of the two responses, so the
three vectors' lengths turn α into the rates of the filter's three learned states.
"""

import math
from typing import NamedTuple, cast

import numpy as np

from lawgold._support.errors import InputError
from lawgold._support.inputs import Inputs
from lawgold.experiment import Experiment
from lawgold.learners.mt.parameters import MT
from lawgold.learners.mt.population import library_of
from lawgold.observers.learning.records import Constants
from lawgold.parameters.task import Task
from lawgold.theory.meanfield.coverage import FEWEST_INFORMATIVE
from lawgold.theory.meanfield.modes import Moments, find_modes, powers

TAKEOFF = 0.5  # a sensitivity times the usual level, which gives 69 % correct
TINY = 1e-30  # stands for the length of a vector of zeros


class Reduction(NamedTuple):
    """In SDs of the noise in y, and in the table's units of level. Arrays are by learned state."""

    experiment: Experiment
    constants: Constants
    level: float  # the root mean square of the levels
    reward: float  # the usual amount
    gains: np.ndarray  # the states' rates, for α = 1
    start_variance: np.ndarray  # of the states, from the random first weights
    ceiling: float  # the sensitivity with all of the weights' length along the signal
    luck: float  # the SD of log(gains) from one population of neurons to the next

    @property
    def spec(self) -> MT:
        return cast(MT, self.experiment.learner)

    def noise_for(self, ceiling: float) -> float:
        """The decision noise that would give another ceiling; 0 if even that is too much."""
        unit, noise = self.constants.unit, self.constants.decision_noise
        return math.sqrt(max((unit * self.ceiling / ceiling) ** 2 - unit**2 + noise**2, 0))


def reduce(experiment: Experiment, levels: np.ndarray) -> Reduction:
    """For an observer who saw these levels. If they exceed 1, the largest is full coherence."""
    spec, task = cast(MT, experiment.learner), experiment.task
    moments = _moments(spec, task)
    if moments.informative < FEWEST_INFORMATIVE:
        raise InputError(
            f"infer averages over many neurons, but in effect only {moments.informative:.0f} tell "
            f"the two directions apart, and it needs {FEWEST_INFORMATIVE}."
        )
    level, coherence = math.sqrt(np.mean(levels**2)), 1 / max(float(levels.max()), 1.0)
    terms = powers(np.array([0, level * coherence]))
    (rest, _), (left, right) = np.tensordot(terms, moments.mean, 1)
    signal, even = (right - left) / 2 / level, ((right + left) / 2 - rest) / level
    coupling = even @ rest / max(rest @ rest, TINY)
    squares = np.array([vector @ vector for vector in (signal, rest, even - coupling * rest)])

    per_weight = spec.weight_norm / spec.neurons
    neural_variance = per_weight * np.mean(terms[1] @ moments.total_variance)
    unit = math.sqrt(spec.decision_noise**2 + neural_variance)
    rewards = task.stakes(2)
    constants = Constants(
        unit=unit,
        decision_noise=float(spec.decision_noise),
        coupling=float(coupling),
        coherence=coherence,
        warmup=spec.expectation_warmup,
        initial_expectation=float(spec.initial_expectation),
        window=spec.expectation_window,
        takeoff=TAKEOFF / level,
        left_reward=float(rewards[0]),
        right_reward=float(rewards[1]),
    )
    return Reduction(
        experiment=experiment,
        constants=constants,
        level=level,
        reward=float(np.mean(rewards)),
        gains=squares / unit,
        start_variance=per_weight * squares / unit**2,
        ceiling=math.sqrt(spec.weight_norm * squares[0]) / unit,
        luck=1 / math.sqrt(min(moments.informative, spec.neurons / spec.copies)),
    )


def _moments(spec: MT, task: Task) -> Moments:
    return find_modes(spec, [task], library_of(spec, Inputs())).moments[task]
