"""The spiking model: the network and the rate model's readout, joined for the trial loop."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from lawgold._numerics.compiled import rows
from lawgold._numerics.noise import Noise, Seeds, uniform
from lawgold._support.variables import Variable, Variables
from lawgold.experiment import Experiment, Task
from lawgold.learners.frozen import FrozenTest
from lawgold.learners.mt.learner import PopulationLearners
from lawgold.learners.mt.population import Population, draw_population, read_cells
from lawgold.learners.spiking.monitors import attaching
from lawgold.learners.spiking.network import Network, Trial
from lawgold.learners.spiking.parameters import NeuronModel, Spiking, check_fano_factor

Records = dict[str, list[Any]]


def load(cells: Path | None, model: NeuronModel | None) -> Population | None:
    """Read the table of cells and try the equations, before anything is trained."""
    library = read_cells(cells) if cells else None
    if library is not None:
        check_fano_factor(f"the Fano factor in {cells}", library["fano_factor"].min())
    if model is not None:
        spec = Spiking(neurons=36, copies=36)
        with closing(Network(draw_population(spec, Seeds(0, 0)), 1e-5, model)) as network:
            network.trial(0, np.zeros(spec.neurons), 2, 0)
    return library


class SpikingLearners(PopulationLearners):
    """They take turns in one network, and are their own kernel."""

    def __init__(self, specs: Sequence[Any], seeds: Seeds, data: Any) -> None:
        super().__init__(specs, seeds, data)
        self.kernel = self
        self.trained = self.state["trials"] = np.zeros(self.size, int)
        self.responses = rows(self.spec.neurons)  # the spike counts of the latest trial
        self.networks: list[Network] = []  # for training, and last for frozen tests
        self.tested: list[list[tuple[float, bool]]] | None = None  # only during a frozen test

    def prepare(self, experiment: Experiment) -> None:
        self.keeps_trials = bool(experiment.record.trials)
        self.recorded_steps = self.spec.recording_shape(experiment)[2]
        for stage in experiment.stages:
            self._check(stage.task.duration)

    def _check(self, duration: float) -> None:
        cells = self.population
        rates = cells["baseline"] + np.maximum(cells["preferred_gain"], cells["null_gain"]).clip(0)
        self.spec.check_trial(duration, rates.max().clip(0), cells["fano_factor"].max())

    def begin(self, specs: Sequence[Any], task: Task) -> None:
        super().begin(specs, task)
        self.bounds = [spec.decision_bound or math.inf for spec in specs]
        self.records: list[Records] = [defaultdict(list) for _ in specs]
        if not self.networks:
            parts = self.population, self.spec.time_step, self.spec.model
            if attach := attaching.get():
                self.networks.append(Network(*parts, attach))
            self.networks.append(Network(*parts))

    def draw(self, noise: Noise) -> None:
        self.seed = int(uniform(noise.decisions) * 2**52)

    def respond(self, i: int, level: float, side: int, duration: float) -> tuple[float, int]:
        self._check(duration)  # a replayed session has a duration for each trial
        count, bound = self.spec.neurons, self.bounds[i]
        network = self.networks[0 if self.tested is None else -1]
        network.weights[:] = self.readout.scale[i] * self.readout.weights[i, :count]
        mean = duration * (self.population["baseline"] + level * self.gains[int(side > 0)])
        steps, noise = self.spec.steps(duration), self.readout.decision_noise[i]
        self.trial = network.trial(self.seed, mean.clip(0), steps, noise, bound)
        self.responses[:count] = np.bincount(self.trial.spikes.neurons, minlength=count)
        decision, seconds = self.trial.trace[-1], duration * len(self.trial.trace) / steps
        self.timing = (seconds, abs(decision) < bound) if bound < math.inf else (math.nan, False)
        if self.tested is not None:
            self.tested[i].append(self.timing)
        return decision, side

    def learn(self, i: int, decision: float, side: int, correct: bool) -> float:
        self.trained[i] += 1
        if self.keeps_trials:
            self.records[i]["reaction_time"].append(self.timing[0])
            self.records[i]["timed_out"].append(np.int8(self.timing[1]))
            if self.trained[i] in self.spec.record_trials:
                self._record(self.trial, self.records[i])
        return self.readout.reinforce(i, self.responses, decision, correct)

    def _record(self, trial: Trial, records: Records) -> None:
        chosen, steps, (neurons, starts) = self.spec.recorded_neurons, self.recorded_steps, trial[0]
        row = np.full(self.spec.neurons, -1)
        row[chosen] = np.arange(len(chosen))
        step = np.repeat(np.arange(starts.size - 1), np.diff(starts))
        kept = (row[neurons] >= 0) & (step < steps)
        spikes, trace = np.zeros((len(chosen), steps), np.int8), np.full(steps, np.nan)
        spikes[row[neurons[kept]], step[kept]] = 1
        trace[: len(trial.trace)] = trial.trace[:steps]
        records["spikes"].append(spikes)
        records["decision_trace"].append(trace)

    def end(self) -> Variables:
        dims = {
            "spikes": ("recorded_trial", "recorded_neuron", "time"),
            "decision_trace": ("recorded_trial", "time"),
        }
        return {
            name: Variable(dims.get(name, ("trial",)), np.array([r[name] for r in self.records]))
            for name in self.records[0]
        }

    def measure(self, test: FrozenTest) -> Variables:
        self.tested = [[] for _ in range(self.size)]
        variables = super().measure(test)
        timings = np.reshape(self.tested, (self.size, test.levels.size, -1, 2))
        seconds, timed_out = np.moveaxis(timings, -1, 0)  # each (learner, level, trial)
        self.tested = None
        return variables | {
            "test_reaction_time": Variable(("test_level",), seconds.mean(2)),
            "test_timed_out": Variable(("test_level",), timed_out.sum(2).astype(int)),
        }

    def close(self) -> None:
        while self.networks:
            self.networks.pop().close()
