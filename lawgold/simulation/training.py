"""The driver around the trial loop: phases, checkpoints and records, for one batch."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from lawgold._numerics.noise import Noise, Seeds
from lawgold._support.errors import InputError
from lawgold._support.inputs import Inputs
from lawgold._support.variables import Variable, Variables, joined
from lawgold.experiment import Experiment, Stage
from lawgold.learners.batch import LearnerBatch, Setup, restore_state
from lawgold.learners.parameters import Learner
from lawgold.schedules.parameters import Setting
from lawgold.trial.log import Log
from lawgold.trial.loop import advance
from lawgold.trial.players import LearnerKernel, ScheduleKernel

Progress = Callable[[int], None]  # called with the learner-trials done since the last call

# Between two looks at progress and Ctrl-C: weight updates that take about 30 ms, or else trials.
WORK_PER_CALL = 100_000_000
PLAIN_TRIALS_PER_CALL = 10
OVER_ALL_PHASES = {
    "training_error_rate": "phase_error_rate",
    "share_at_bound": "phase_share_at_bound",
}


def load_inputs(experiments: Iterable[Experiment]) -> Inputs:
    """Read and check, once, all that the experiments need: tables, data sets and teachers."""
    inputs = Inputs()
    for experiment in experiments:
        experiment.learner.prepare(inputs, experiment.seed)
        used = 0  # trials of the current schedule
        for stage in experiment.stages:
            used = used + stage.trials if stage.continues else stage.trials
            stage.schedule.prepare(inputs, stage.learner, stage.task, used)
    return inputs


def make_learners(
    experiments: Sequence[Experiment], seeds: Seeds, inputs: Inputs
) -> LearnerBatch[Learner]:
    specs = [experiment.learner for experiment in experiments]
    return specs[0].build(specs, Setup(seeds, inputs, experiments[0].outline))


def train(
    experiments: Sequence[Experiment],
    replicate: int,
    inputs: Inputs,
    progress: Progress = lambda _: None,
    saved: Variables | None = None,
) -> Variables:
    """Train one replicate of resolved experiments that share a `batch_key`.

    `saved` is what an earlier call returned for the first of these phases; the rest are run.
    """
    seeds = Seeds(experiments[0].seed, replicate)
    phases = list(zip(*(experiment.stages for experiment in experiments), strict=True))
    with make_learners(experiments, seeds, inputs) as learners:
        training = Training(experiments[0], learners, seeds, inputs, progress)
        done = 0
        if saved:
            done = saved["phase_error_rate"].values.shape[1]
            training.restore(saved, phases[done])
        for stages in phases[done:]:
            training.run(stages)
        return training.variables()


class Training:
    """A batch on its way through an experiment."""

    schedule: ScheduleKernel

    def __init__(
        self,
        experiment: Experiment,
        learners: LearnerBatch[Learner],
        seeds: Seeds,
        inputs: Inputs,
        progress: Progress,
    ) -> None:
        self.experiment, self.record = experiment, experiment.record
        self.learners, self.seeds, self.inputs, self.progress = learners, seeds, inputs, progress
        self.noise = Noise.of(seeds)
        self.saved: Variables | None = None
        self.history: dict[str, list[Variable]] = defaultdict(list)  # what grows with training
        self.latest_test: Variables = {}

    def restore(self, saved: Variables, next_phase: Sequence[Stage]) -> None:
        self.saved = saved
        self.learners.restore(saved)
        restore_state(self.noise._asdict(), "noise", saved)
        if next_phase[0].continues:
            self.schedule = self._new_schedule(next_phase)
            restore_state(self._schedule_state(), "schedule", saved)

    def run(self, stages: Sequence[Stage]) -> None:
        """One phase, given for each learner."""
        stage = stages[0]
        kernel = self.learners.begin([one.learner for one in stages], stage.task)
        if not stage.continues:
            self.schedule = self._new_schedule(stages)
        kept = stage.trials if self.record.trials else 0
        log = Log.empty(self.learners.size, kept, len(stage.learner.trial_variables))
        start = 0
        for stop in self.record.stops(stage.trials):
            if stop > start:
                self._block(kernel, stage, log, range(start, stop))
            self._checkpoint()
            start = stop
        self._add("phase", "phase_error_rate", log.errors / stage.trials)
        self._add("phase", "phase_share_at_bound", log.bounded / stage.trials)
        for name, values in _trial_variables(log, stage.learner).items():
            if self.record.keeps(name):
                self.history[name].append(Variable(("trial",), values))

    def _new_schedule(self, stages: Sequence[Stage]) -> ScheduleKernel:
        stage, specs = stages[0], [one.schedule for one in stages]
        if self.learners.scale != stage.learner.scale:  # it came from data, and is known only now
            specs = [spec.on_scale(self.learners.scale) for spec in specs]
        return specs[0].build(specs, Setting(self.learners, stage.task, stage.trials, self.inputs))

    def _schedule_state(self) -> dict[str, np.ndarray]:
        return {name: getattr(self.schedule, name) for name in self.schedule.state}

    def _block(self, kernel: LearnerKernel, stage: Stage, log: Log, trials: range) -> None:
        """The trials between two checkpoints."""
        size, errors_before = self.learners.size, log.errors.copy()
        log.level_sum[:] = 0
        step = PLAIN_TRIALS_PER_CALL
        if self.experiment.compiled:
            step = WORK_PER_CALL // (size * stage.learner.trial_cost) + 1
        for first in range(0, len(trials), step):
            some = trials[first : first + step]
            advance(kernel, self.schedule, self.noise, log, some, stage.task.duration)
            if log.broken.any() or (some.stop == stage.trials and not self._weights_are_finite()):
                raise InputError(
                    f"the learner diverged within {some.stop:,} trials: its answers are no longer "
                    "finite. Lower learner.learning_rate."
                )
            self.progress(size * len(some))
        self._add("block", "block_accuracy", 1 - (log.errors - errors_before) / len(trials))
        self._add("block", "block_level", log.level_sum / len(trials))

    def _weights_are_finite(self) -> bool:
        weights = self.learners.weights()
        return weights is None or bool(np.isfinite(weights).all())

    def _checkpoint(self) -> None:
        self.latest_test = self.learners.test(self.experiment.evaluation, self.seeds)
        for name, (dims, values) in self.latest_test.items():
            if not dims or self.record.state or self.record.weights:
                self._add("checkpoint", f"{name}_curve", values, dims)
        if self.record.weights and (weights := self.learners.weights()) is not None:
            self._add("checkpoint", "weights_curve", weights, ("neuron",))
        if work := self.experiment.test_work:
            self.progress(self.learners.size * work)

    def _add(self, dim: str, name: str, values: np.ndarray, dims: tuple[str, ...] = ()) -> None:
        self.history[name].append(Variable((dim, *dims), values[:, None]))

    def variables(self) -> Variables:
        """All that the result holds, once the last phase has been run."""
        learners, variables = self.learners, dict(self.latest_test)
        for name, chunks in self.history.items():
            variables[name] = joined([self.saved[name], *chunks] if self.saved else chunks)
        variables |= learners.records()
        trials = np.array([stage.trials for stage in self.experiment.stages])
        for total, by_phase in OVER_ALL_PHASES.items():
            counts = np.rint(variables[by_phase].values * trials)
            variables[total] = Variable((), counts.sum(1) / trials.sum())
        if self.record.weights or self.record.state:
            for name, values in learners.population().items():
                shared = np.broadcast_to(values, (learners.size, values.size))
                variables[name] = Variable(("neuron",), shared)
            if (weights := learners.weights()) is not None:
                variables["weights"] = Variable(("neuron",), weights)
        return variables | self._state() if self.record.state else variables

    def _state(self) -> Variables:
        owners = {
            "learner": self.learners.state(),
            "schedule": self._schedule_state(),
            "noise": {name: stream[None] for name, stream in self.noise._asdict().items()},
        }
        variables = {}
        for owner, state in owners.items():
            for name, values in state.items():
                key = f"state_{owner}_{name}"
                dims = tuple(f"{key}_{axis}" for axis in range(values.ndim - 1))
                variables[key] = Variable(dims, values)
        return variables


def _trial_variables(log: Log, learner: Learner) -> dict[str, np.ndarray]:
    names = ["level", "side", "duration", "choice", "correct", "decision"]
    if not learner.psychometric:  # it has no viewing time
        names.remove("duration")
    variables = {name: getattr(log, name) for name in names}
    for column, (name, dtype) in enumerate(learner.trial_variables.items()):
        variables[name] = log.notes[..., column].astype(dtype, copy=False)
    return variables
