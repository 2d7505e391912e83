"""The population in Brian2: the built-in Poisson neurons, or a user's own equations.

Both take each trial's expected counts, and tell which neurons fired in which step.
"""

from collections.abc import Sized
from typing import NamedTuple

import numpy as np

from lawgold._numerics.compiled import kernel, rows
from lawgold._numerics.noise import LANES, Purpose, Seeds, fill_normal, uniform
from lawgold._support.errors import InputError
from lawgold.learners.mt.population import Population
from lawgold.learners.spiking.brian import array, b2
from lawgold.learners.spiking.model import NeuronModel

UNITS = {"baseline": "Hz", "preferred_gain": "Hz", "null_gain": "Hz"}

Where = np.ndarray | int  # the neurons for which Brian2 wants values; a number asks for one value
Values = np.ndarray | float


class Spikes(NamedTuple):
    """A trial's spikes. Those of step k are `neurons[starts[k] : starts[k + 1]]`."""

    neurons: np.ndarray
    starts: np.ndarray


class Chance:
    """One trial's random numbers, also as the functions that Brian2's equations call."""

    def start(self, seed: int) -> None:
        self.seeds = Seeds(seed, 0)
        self.rng = self.seeds.generator(Purpose.POPULATION)
        self.stream = self.seeds.stream(Purpose.RESPONSES, LANES)

    def supply(self, group: b2.NeuronGroup) -> None:
        """Put these functions in a running group's code. Brian2's use NumPy's global generator."""
        for code in filter(None, (member.codeobj for member in group.contained_objects)):
            for name in code.namespace.keys() & {"rand", "randn", "poisson"}:
                code.namespace[name] = getattr(self, name)

    def rand(self, where: Where) -> Values:
        return self.rng.random(_size(where))

    def randn(self, where: Where) -> Values:
        size = _size(where)
        values = rows(size or 1)
        fill_normal(self.stream, values)
        return float(values[0]) if size is None else values[:size].astype(float)

    def poisson(self, mean: Values, where: Where) -> Values:
        return self.rng.poisson(mean, _size(where))


def _size(where: Where) -> int | None:
    return len(where) if isinstance(where, Sized) else None


def _group(
    population: Population, clock: b2.Clock, equations: str = "", **options: object
) -> b2.NeuronGroup:
    inputs = [f"{name} : {UNITS.get(name, 1)} (constant)" for name in population]
    model = b2.Equations(equations) + b2.Equations("\n".join(["rate : Hz", *inputs]))
    group = b2.NeuronGroup(population["baseline"].size, model, clock=clock, name="mt", **options)
    for name, values in population.items():
        array(group, name)[:] = values
    return group


class PoissonNeurons:
    """Each draws its count as a trial begins, and fires in that many different steps.

    So random numbers are drawn only for spikes, and none is lost by sharing a step with another.
    """

    def __init__(self, population: Population, clock: b2.Clock, chance: Chance) -> None:
        self.group = _group(population, clock, threshold="False", reset="")
        self.chance = chance
        self.group.thresholder["spike"].active = self.group.resetter["spike"].active = False
        self.firing = array(self.group, "_spikespace")  # indices, and last of all how many

    def start(self, expected: np.ndarray, steps: int) -> None:
        counts = np.minimum(self.chance.rng.poisson(expected), steps)
        self.drawn = Spikes(np.empty(counts.sum(), np.int32), np.zeros(steps + 1, np.int32))
        chosen, owner = np.empty_like(self.drawn.neurons), np.full(steps, -1, np.int32)
        _place(counts, self.chance.seeds.stream(Purpose.TRIALS), *self.drawn, chosen, owner)
        # Slices of a memoryview cost half as much as those of an array.
        self.source, self.target = self.drawn.neurons.data, self.firing.data
        self.starts = self.drawn.starts.tolist()

    def before_step(self, step: int) -> None:
        first, last = self.starts[step], self.starts[step + 1]
        self.target[: last - first] = self.source[first:last]
        self.target[-1] = last - first

    def spikes(self, steps: int) -> Spikes:
        return Spikes(self.drawn.neurons[: self.starts[steps]], self.drawn.starts[: steps + 1])


@kernel
def _place(
    counts: np.ndarray,
    stream: np.ndarray,
    neurons: np.ndarray,
    starts: np.ndarray,
    chosen: np.ndarray,
    owner: np.ndarray,
) -> None:
    """Choose each neuron's steps without replacement, and sort all the spikes by step.

    The scratch arrays hold each spike's step, and the last neuron to have chosen each step.
    """
    spike = 0
    for j in range(counts.size):
        last = spike + counts[j]
        while spike < last:
            step = int(uniform(stream) * owner.size)
            if owner[step] != j:
                owner[step], chosen[spike] = j, step
                starts[step] += 1
                spike += 1
    for step in range(owner.size):
        starts[step + 1] += starts[step]
    for j in range(counts.size - 1, -1, -1):  # fill each step from its end back to its start
        for _ in range(counts[j]):
            spike -= 1
            starts[chosen[spike]] -= 1
            neurons[starts[chosen[spike]]] = j


class OwnNeurons:
    """A user's equations. Nothing passes from one trial to the next, so any can be run alone."""

    def __init__(self, population: Population, clock: b2.Clock, model: NeuronModel) -> None:
        strings = b2.utils.stringtools
        constants = {name: f"({value})" for name, value in dict(model.namespace).items()}
        names = "equations", "threshold", "reset", "refractory", "initial"
        code = {
            name: strings.deindent(strings.word_substitute(getattr(model, name), constants))
            for name in names
        }
        lines = (line.partition("#")[0] for text in code.values() for line in text.splitlines())
        if any("t" in strings.get_identifiers(line) for line in lines):
            raise ValueError("t runs on from trial to trial. Use elapsed, the time within a trial")
        self.group = _group(
            population,
            clock,
            "elapsed : second (shared)\n" + code["equations"],
            threshold=code["threshold"],
            reset=code["reset"],
            refractory=code["refractory"] or False,
            method=model.method,
        )
        runner = self.group.run_regularly(code["initial"])
        self.initialise = runner.run
        runner.run = lambda: None  # it runs once a trial, not once a step
        changing = set(self.group.equations.names) - self.group.equations.subexpr_names
        self.state = {name: array(self.group, name) for name in changing - {"rate", *population}}
        self.blank = {name: values.copy() for name, values in self.state.items()}
        self.firing, self.time_step = array(self.group, "_spikespace"), clock.dt_

    def start(self, expected: np.ndarray, steps: int) -> None:
        for name, values in self.state.items():
            values[:] = self.blank[name]
        self.initialise()
        self.fired: list[np.ndarray] = []

    def before_step(self, step: int) -> None:
        self.state["elapsed"][0] = step * self.time_step
        if step:
            self.fired.append(self.firing[: self.firing[-1]].copy())

    def spikes(self, steps: int) -> Spikes:
        for name, values in self.state.items():
            if not np.isfinite(values).all():
                raise InputError(
                    f"in learner.model, {name} is no longer finite. Check the equations, or use a "
                    "smaller learner.time_step."
                )
        fired = [*self.fired, self.firing[: self.firing[-1]]]
        return Spikes(np.concatenate(fired), np.cumsum([0, *map(len, fired)]))
