"""`responses`: what the MT neurons do when they are shown any stimuli."""

from typing import Protocol, cast

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from lawgold._numerics.noise import Noise, Seeds
from lawgold._support.checks import checked
from lawgold._support.errors import InputError
from lawgold._support.inputs import Inputs
from lawgold._support.variables import Variable, Variables
from lawgold.experiment import Experiment
from lawgold.experiment.continuing import planned
from lawgold.experiment.experiment import Described
from lawgold.experiment.memory import check_memory
from lawgold.learners.batch import Setup
from lawgold.learners.mt.batch import PopulationBatch
from lawgold.learners.mt.parameters import PopulationLearner
from lawgold.learners.parameters import Scene
from lawgold.parameters.task import MAX_DURATION, Task
from lawgold.results.description import meanings, stack
from lawgold.simulation.saved import SavedRun
from lawgold.trial.records import Trial

MEANINGS = {"rate": "mean rate, spikes/s", "response": "spikes on one trial"}
# These neurons do not depend on their readout, so it is as plain as can be.
ONLY_NEURONS = {"pooling_exponent": 1.0, "decision_bound": 0.0}


class HasResponses(Protocol):
    responses: np.ndarray  # of the latest trial, padded


def responses(
    source: xr.Dataset | Described,
    directions: ArrayLike,
    coherence: ArrayLike = 1.0,
    *,
    duration: float = 1.0,
    trials: int = 0,
    seed: int | None = None,
) -> xr.Dataset:
    """The responses of each replicate's neurons to some stimuli.

    Args:
        source: A run, whose neurons are taken as they are at its end; or an experiment, whose
            neurons are those that a run of it starts with.
        directions: Of the motion, degrees: one, or a list.
        coherence: One, or a list.
        duration: The viewing time, seconds.
        trials: Noisy trials of each stimulus. With 0, only the mean rates are given.
        seed: Gives other noise.

    Returns:
        `rate`, as (replicate, direction, coherence, neuron), and each neuron's parameters. With
        trials also `response`, which has the dimension `trial`.

    >>> found = responses({"learner.neurons": 50}, [-90, 90], 0.5, trials=3)
    >>> found.rate.dims, found.response.shape
    (('replicate', 'direction', 'neuron'), (1, 2, 3, 50))
    """
    angles = [
        checked("a direction", x, float, ge=-360, le=360) for x in np.ravel(directions).tolist()
    ]
    levels = [checked("coherence", x, float, ge=0, le=1) for x in np.ravel(coherence).tolist()]
    duration = checked("duration", duration, float, gt=0, le=MAX_DURATION)
    trials = checked("trials", trials, int, ge=0)
    if not (angles and levels):
        raise InputError("there is no stimulus: give at least one direction and one coherence.")
    saved = SavedRun(source) if isinstance(source, xr.Dataset) else None
    experiment = saved.experiment if saved else planned(cast(Described, source))
    spec, stage = _neurons_of(experiment), experiment.stages[-1 if saved else 0]
    replicates = saved.replicates if saved else range(experiment.replicates or 1)
    stimuli = len(angles) * len(levels)
    check_memory(len(replicates) * stimuli * (8 + 4 * trials) * spec.neurons, 0)
    seed = experiment.replace({} if seed is None else {"seed": seed}).seed

    # Each direction is the first of a condition of its own.
    tasks = tuple(Task(directions=(x, x % 360 - 180), duration=duration) for x in angles)
    outline = experiment.outline._replace(choices=2, tasks=tasks)
    inputs, found = Inputs(), []
    for replicate in replicates:
        setup = Setup(Seeds(experiment.seed, replicate), inputs, outline)
        with spec.build([spec], setup) as built:
            learners = cast(PopulationBatch[PopulationLearner], built)
            if saved:
                kept = saved.variables(replicate)
                cells = {name: kept[name].values[0] for name in learners.cells}
                learners.adopt(cells, learners.weights())
            learners.begin([spec], Scene(tasks, stage.scene.interventions))
            noise = Noise.of(Seeds(seed, replicate), test=True)
            found.append(_respond(learners, levels, duration, trials, noise))

    labels = {"replicate": replicates, "direction": angles, "coherence": levels}
    result = xr.Dataset(stack(found), labels)
    for name, text in (meanings() | MEANINGS).items():
        if name in result:
            result[name].attrs["long_name"] = text
    given = {"direction": directions, "coherence": coherence}
    return result.isel({dim: 0 for dim, values in given.items() if np.ndim(values) == 0})


def _neurons_of(experiment: Experiment) -> PopulationLearner:
    spec = experiment.learner
    if not isinstance(spec, PopulationLearner):
        raise InputError(f"the learner {spec.kind} has no MT neurons.")
    plain = {name: value for name, value in ONLY_NEURONS.items() if hasattr(spec, name)}
    return spec.model_copy(update=plain)


def _respond(
    learners: PopulationBatch[PopulationLearner],
    levels: list[float],
    duration: float,
    trials: int,
    noise: Noise,
) -> Variables:
    cells, kernel, neurons = learners.active, learners.kernel, learners.spec.neurons
    rates = cells["baseline"] + np.array(levels)[:, None] * learners.gains[:, None, 0]
    dims = "direction", "coherence"
    variables = {name: Variable(("neuron",), cells[name][None]) for name in learners.cells}
    variables["rate"] = Variable((*dims, "neuron"), rates.clip(0)[None])
    if trials:
        counts = np.empty((*rates.shape[:2], trials, neurons), np.float32)
        for direction, k, number in np.ndindex(counts.shape[:3]):
            kernel.draw(noise)
            kernel.respond(0, Trial(direction, 0, levels[k], duration))
            counts[direction, k, number] = cast(HasResponses, kernel).responses.ravel()[:neurons]
        variables["response"] = Variable((*dims, "trial", "neuron"), counts[None])
    return variables
