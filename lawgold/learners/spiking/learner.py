"""The spiking model: the network and the rate model's readout, joined for the trial loop."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from lawgold._numerics.compiled import rows
from lawgold._numerics.noise import Noise, Seeds, uniform
from lawgold._support.inputs import Inputs
from lawgold._support.variables import Variable, Variables
from lawgold.learners.batch import Setup
from lawgold.learners.frozen import Viewing, levels_of
from lawgold.learners.mt.batch import PopulationBatch
from lawgold.learners.mt.population import draw_population, library_of
from lawgold.learners.parameters import Scene
from lawgold.learners.spiking.decision import mean_decision
from lawgold.learners.spiking.model import NeuronModel
from lawgold.learners.spiking.monitors import attaching
from lawgold.learners.spiking.network import Activity, Network
from lawgold.learners.spiking.parameters import Spiking, check_fano_factor
from lawgold.parameters.evaluation import Evaluation
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import Outcome, Response, Trial, response_to

RECORDS = {
    "spikes": ("recorded_trial", "recorded_neuron", "time"),
    "decision_trace": ("recorded_trial", "time"),
}
# Reaction times and time-outs, by learner and level.
Timings = dict[tuple[int, float], list[tuple[float, float]]]


def try_out(spec: Spiking, inputs: Inputs) -> None:
    """Read the table of cells and try the equations, before anything is trained."""
    if library := library_of(spec, inputs):
        check_fano_factor(f"the Fano factor in {spec.cells}", library["fano_factor"].min())
    if isinstance(spec.model, NeuronModel):
        inputs.get(_try_equations, spec.model)


def _try_equations(model: NeuronModel) -> None:
    few = Spiking(neurons=36, copies=36)
    with closing(Network(draw_population(few, Seeds(0, 0)), 1e-5, model)) as network:
        network.trial(0, np.zeros(few.neurons), 2, 0)


class SpikingBatch(PopulationBatch[Spiking], LearnerKernel):
    """The learners take turns in one network, and are their own kernel."""

    def __init__(self, specs: Sequence[Spiking], setup: Setup) -> None:
        super().__init__(specs, setup)
        self.kernel = self
        self.trained = np.zeros(self.size, int)
        self.responses = rows(self.spec.neurons)  # the spike counts of the latest trial
        self.networks: list[Network] = []  # for training, and last for frozen tests
        self.testing = False
        trials, _, self.recorded_steps = self.spec.recording_shape(setup.outline)
        self.recorded_trials = self.spec.record_trials[:trials]
        self.recorded: dict[str, list[list[np.ndarray]]] = {
            name: [[] for _ in specs] for name in RECORDS
        }
        self.active = self.cells
        for task in setup.outline.tasks:
            for duration in task.durations:
                self._check(duration)

    def _check(self, duration: float) -> None:
        cells = self.active
        rates = cells["baseline"] + np.maximum(cells["preferred_gain"], cells["null_gain"]).clip(0)
        self.spec.check_trial(duration, rates.max().clip(0), cells["fano_factor"].max())

    def begin(self, specs: Sequence[Spiking], scene: Scene) -> LearnerKernel:
        self.tune(specs, scene)
        self.bounds = [spec.decision_bound or math.inf for spec in specs]
        if not self.networks:
            model = self.spec.model if isinstance(self.spec.model, NeuronModel) else None
            if attach := attaching.get():
                self.networks.append(Network(self.cells, self.spec.time_step, model, attach))
            self.networks.append(Network(self.cells, self.spec.time_step, model))
        return self

    def __exit__(self, *_: object) -> None:
        while self.networks:
            self.networks.pop().close()

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | {"trials": self.trained}

    def records(self) -> Variables:
        kept = {name: each for name, each in self.recorded.items() if each[0]}
        own = {name: Variable(RECORDS[name], np.array(each)) for name, each in kept.items()}
        return super().records() | own

    def restore(self, saved: Variables) -> None:
        super().restore(saved)
        for name in RECORDS.keys() & saved.keys():
            self.recorded[name] = [list(trials) for trials in saved[name].values]

    # A trial.

    def draw(self, noise: Noise) -> None:
        self.seed = int(uniform(noise.decisions) * 2**52)

    def _network(self, i: int) -> Network:
        network = self.networks[-1 if self.testing else 0]
        network.weights[:] = self.readout.scale[i] * self.readout.weights[i, : self.spec.neurons]
        return network

    def _mean_counts(self, trial: Trial) -> np.ndarray:
        rates = self.active["baseline"] + trial.level * self.gains[trial.condition, trial.answer]
        return (trial.duration * rates).clip(0)

    def respond(self, i: int, trial: Trial) -> Response:
        self._check(trial.duration)  # a replayed session has a duration for each trial
        count, bound = self.spec.neurons, self.bounds[i]
        steps, noise = self.spec.steps(trial.duration), self.readout.decision_noise[i]
        mean, bias = self._mean_counts(trial), 0.0 if self.testing else self.readout.bias(i)
        network = self._network(i)
        self.activity = spikes, trace = network.trial(self.seed, mean, steps, noise, bound, bias)
        self.responses[:count] = np.bincount(spikes.neurons, minlength=count)
        self.readout.rules[i]["pooled"] = np.sum(network.weights * self.responses[:count])
        self.readout.rules[i]["noise_sd"] = noise * math.sqrt(len(trace) / steps)
        self.timing = math.nan, False
        if bound < math.inf:
            self.timing = trial.duration * len(trace) / steps, abs(trace[-1]) < bound
        if self.testing:
            self.counted[i, trial.level].append(self.timing)
        return response_to(trace[-1])

    def learn(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        self.trained[i] += 1
        if self.trained[i] in self.recorded_trials:
            self._record(i, self.activity)
        self.readout.reinforce(i, self.responses, self.readout.tell(i, trial, response, outcome))

    def note(self, i: int, row: np.ndarray) -> None:
        row[:] = self.readout.rules[i]["expected_reward"], *self.timing

    def _record(self, i: int, activity: Activity) -> None:
        chosen, steps = self.spec.recorded_neurons, self.recorded_steps
        neurons, starts = activity.spikes
        row = np.full(self.spec.neurons, -1)
        row[chosen] = np.arange(len(chosen))
        step = np.repeat(np.arange(starts.size - 1), np.diff(starts))
        kept = (row[neurons] >= 0) & (step < steps)
        spikes, trace = np.zeros((len(chosen), steps), np.int8), np.full(steps, np.nan)
        spikes[row[neurons[kept]], step[kept]] = 1
        trace[: len(activity.trace)] = activity.trace[:steps]
        self.recorded["spikes"][i].append(spikes)
        self.recorded["decision_trace"][i].append(trace)

    # The frozen test.

    def test(self, evaluation: Evaluation, seeds: Seeds, condition: int) -> Variables:
        self.counted: Timings = defaultdict(list)
        self.averaged: Timings = defaultdict(list)
        self.testing = True
        variables = super().test(evaluation, seeds, condition)
        self.testing = False
        timings, levels = self.counted or self.averaged, levels_of(evaluation)
        means = [[np.mean(timings[i, level], 0) for level in levels] for i in range(self.size)]
        seconds, timed_out = np.moveaxis(np.array(means), 2, 0)
        return variables | {
            "test_reaction_time": Variable(("test_level",), seconds),
            "test_timed_out": Variable(("test_level",), timed_out * evaluation.trials_per_level),
        }

    def curve(self, viewing: Viewing, levels: np.ndarray, trials: int, seeds: Seeds) -> np.ndarray:
        """The chance of being right given each simulated trial's spikes, averaged over trials."""
        right, (condition, duration) = np.empty((self.size, levels.size, 2)), viewing
        for i in range(self.size):
            noise = Noise.of(seeds, test=True)
            sd, bound = self.readout.decision_noise[i], self.bounds[i]
            for k, answer in np.ndindex(levels.size, 2):
                drifts = self._drifts(
                    i, Trial(condition, answer, levels[k], duration), trials, noise
                )
                decisions = [mean_decision(one, sd, bound, noise.responses) for one in drifts]
                plus, time, timed_out = np.mean(decisions, 0)
                right[i, k, answer] = plus if answer else 1 - plus
                self.averaged[i, levels[k]].append((duration * time, timed_out))
        return right

    def _drifts(self, i: int, trial: Trial, trials: int, noise: Noise) -> np.ndarray:
        """The decision variable without its noise, as (trial, step)."""
        network, mean = self._network(i), self._mean_counts(trial)
        steps, drifts = self.spec.steps(trial.duration), []
        for _ in range(trials):
            self.draw(noise)
            drifts.append(network.drift(self.seed, mean, steps))
        if self.spec.model:
            return np.array(drifts)
        # The mean drift of the built-in neurons is known, so its sampling error can be taken out.
        known = network.weights @ mean * np.arange(1, steps + 1) / steps
        return drifts + (known - np.mean(drifts, 0))
