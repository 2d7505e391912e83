"""The Brian2 network, and one trial of it: neurons, synapses and the decision unit."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple, cast

import numpy as np

from lawgold._numerics.noise import Purpose
from lawgold._support.errors import InputError
from lawgold.learners.mt.population import Population
from lawgold.learners.spiking.brian import Stepper, array, b2, preparing
from lawgold.learners.spiking.model import NeuronModel
from lawgold.learners.spiking.monitors import Attach
from lawgold.learners.spiking.neurons import Chance, OwnNeurons, PoissonNeurons, Spikes


class Activity(NamedTuple):
    spikes: Spikes
    trace: list[float]  # the decision variable after each step


class Network:
    def __init__(
        self,
        population: Population,
        time_step: float,
        model: NeuronModel | None = None,
        attach: Attach | None = None,
    ) -> None:
        self.model, self.time_step, self.chance = model, time_step, Chance()
        self.excess = np.maximum(population["fano_factor"] - 1, 1e-9)
        with preparing():
            clock = b2.Clock(time_step * b2.second)
            with self._blaming_the_model():
                self.neurons = (
                    OwnNeurons(population, clock, model)
                    if model
                    else PoissonNeurons(population, clock, self.chance)
                )
            group = self.neurons.group
            decision = b2.NeuronGroup(1, "y : 1", clock=clock, name="decision")
            synapses = b2.Synapses(group, decision, "w : 1", on_pre="y_post += w", clock=clock)
            synapses.connect(i=np.arange(len(group)), j=0)
            watchers = attach(group, decision) if attach else []
            if wrong := [w for w in watchers if not isinstance(w, b2.BrianObject)]:
                raise InputError(f"lg.monitors needs Brian2 monitors, but was given {wrong[0]!r}.")
            with nullcontext() if watchers else self._blaming_the_model():
                self.stepper = Stepper([group, decision, synapses, *watchers], clock)
        self.chance.supply(group)
        self.rate, self.weights = array(group, "rate"), array(synapses, "w")
        self.decision = cast("memoryview[float]", array(decision, "y").data)

    def trial(
        self,
        seed: int,
        mean: np.ndarray,
        steps: int,
        noise: float,
        bound: float = math.inf,
        bias: float = 0.0,
    ) -> Activity:
        """Run until the decision variable reaches ±`bound`, or for `steps`.

        `mean` is each neuron's mean count, and `noise` the SD of the decision noise, at the end.
        By then `bias` has been taken off, evenly.
        """
        self._start(seed, mean, steps)
        rng = self.chance.seeds.generator(Purpose.DECISIONS)
        walk = rng.normal(-bias / steps, noise / steps**0.5, steps)
        y, before_step, run_step = self.decision, self.neurons.before_step, self.stepper.step
        y[0], trace = 0.0, []
        with self._blaming_the_model():
            for step, jolt in enumerate(walk.tolist()):
                before_step(step)
                run_step()
                y[0] = value = y[0] + jolt
                trace.append(value)
                if abs(value) >= bound:
                    break
        return Activity(self.neurons.spikes(len(trace)), trace)

    def drift(self, seed: int, mean: np.ndarray, steps: int) -> np.ndarray:
        """The decision variable after each step of a whole trial, without decision noise."""
        if self.model:
            return np.array(self.trial(seed, mean, steps, 0).trace)
        self._start(seed, mean, steps)  # the built-in neurons draw all of their spikes here
        neurons, starts = self.neurons.spikes(steps)
        return np.r_[0, self.weights.take(neurons).cumsum()][starts[1:]]

    def _start(self, seed: int, mean: np.ndarray, steps: int) -> None:
        self.chance.start(seed)
        # A Poisson count of a gamma-distributed expectation has variance (1 + excess) × mean.
        expected = self.chance.rng.standard_gamma(mean / self.excess) * self.excess
        self.rate[:] = expected / (steps * self.time_step)
        with self._blaming_the_model():
            self.neurons.start(expected, steps)

    def close(self) -> None:
        self.stepper.close()

    @contextmanager
    def _blaming_the_model(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.model is None or isinstance(error, MemoryError):
                raise
            cause = (isinstance(error, b2.BrianObjectException) and error.__cause__) or error
            reason = str(cause.args[0] if isinstance(cause, KeyError) else cause).rstrip(". \n")
            raise InputError(f"Brian2 cannot run learner.model: {reason}.") from None
