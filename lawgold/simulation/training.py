"""The driver around the trial loop: phases, checkpoints and records, for one batch."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import closing
from pkgutil import resolve_name
from typing import Any

import numpy as np

from lawgold._numerics.noise import Noise, Seeds
from lawgold._support.errors import InputError
from lawgold._support.variables import Variable, Variables
from lawgold.experiment import Experiment, Record, Source, Stage
from lawgold.learners.base import Learners
from lawgold.learners.frozen import FrozenTest
from lawgold.schedules.base import ScheduleKernel, Setting, build_schedule, schedule_state
from lawgold.trial.loop import Log, loop_for

Inputs = dict[Source | None, Any]
Progress = Callable[[int], None]  # called with the learner-trials done since the last call

# Variables along these grow as training goes on.
HISTORY = ("trial", "checkpoint", "block", "phase", "recorded_trial")
# Weight updates between two looks at progress and Ctrl-C: about 30 ms.
WORK_PER_CALL = 100_000_000


def load_inputs(experiments: Iterable[Experiment]) -> Inputs:
    """Read and check, once, all that the experiments need: tables, data sets and teachers."""
    inputs: Inputs = {None: None}
    for experiment in experiments:
        used = 0
        for stage in experiment.stages:
            for part in (stage.learner, stage.schedule):
                if (source := part.source(experiment.seed)) and source not in inputs:
                    inputs[source] = resolve_name(source.loader)(*source.arguments)
            used = stage.trials + used * stage.continues
            if (plan := inputs[stage.schedule.source(experiment.seed)]) is not None:
                plan.check(stage, used)
    return inputs


def batch_key(experiment: Experiment) -> Hashable:
    """Experiments with the same key can be trained together, on the same random numbers."""
    learner = experiment.learner
    fixed = {k: v for k, v in learner.to_dict().items() if k not in learner.adjustable}
    stages = [
        (s.trials, s.task, s.schedule.implementation, s.schedule.source(0), s.continues)
        for s in experiment.stages
    ]
    return experiment.seed, repr(fixed), experiment.evaluation, experiment.record, *stages


def checkpoints(trials: int, record: Record) -> list[int]:
    """The trials of a phase after which the learner is tested."""
    count = min(record.checkpoints, trials)
    return [trials * k // count for k in range(count + 1)] if count else [trials]


def make_learners(
    experiments: Sequence[Experiment], seeds: Seeds, inputs: Inputs, saved: Variables | None = None
) -> Learners:
    """A batch of new learners, or the one in `saved`."""
    spec = experiments[0].learner
    cls = resolve_name(spec.implementation)
    learners: Learners = cls(
        [e.learner for e in experiments], seeds, inputs[spec.source(seeds.seed)]
    )
    learners.prepare(experiments[0])
    if saved:
        _restore(learners.population, "", saved)
        _restore(learners.state, "state_learner_", saved)
    return learners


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
    with closing(make_learners(experiments, seeds, inputs, saved)) as learners:
        training = _Training(experiments[0], learners, seeds, progress, saved or {})
        done = saved["phase_error_rate"].values.shape[1] if saved else 0
        for number, stages in enumerate(zip(*(e.stages for e in experiments), strict=True)):
            stage = stages[0]
            if number < done:
                continue
            learners.begin([s.learner for s in stages], stage.task)
            if number == done or not stage.continues:
                data = inputs[stage.schedule.source(seeds.seed)]
                schedule = training.schedule_for(stages, data)
            if saved and number == done and stage.continues:
                _restore(schedule_state(schedule), "state_schedule_", saved)
            training.run(stage, schedule)
        return training.outcome(schedule)


class _Training:
    def __init__(
        self,
        experiment: Experiment,
        learners: Learners,
        seeds: Seeds,
        progress: Progress,
        saved: Variables,
    ) -> None:
        self.experiment, self.record = experiment, experiment.record
        self.learners, self.seeds, self.progress = learners, seeds, progress
        self.noise = Noise.of(seeds)
        self.history: dict[str, list[Variable]] = defaultdict(list)
        self.latest: Variables = {}
        if saved:
            _restore(self.noise._asdict(), "state_noise_", saved)
            self.append({k: v for k, v in saved.items() if v.dims and v.dims[0] in HISTORY})

    def schedule_for(self, stages: Sequence[Stage], data: Any) -> ScheduleKernel:
        stage, scale = stages[0], self.learners.scale
        specs = [s.schedule for s in stages]
        if scale != stage.learner.scale:  # it came from data, and is known only now
            specs = [spec.on_scale(scale) for spec in specs]
        setting = Setting(scale, stage.task, stage.trials, self.learners.margin, data)
        return build_schedule(specs, setting)

    def append(self, variables: Variables) -> None:
        for name, variable in variables.items():
            self.history[name].append(variable)

    def add(self, dim: str, name: str, values: np.ndarray, dims: tuple[str, ...] = ()) -> None:
        self.history[name].append(Variable((dim, *dims), values[:, None]))

    def run(self, stage: Stage, schedule: ScheduleKernel) -> None:
        """One phase."""
        log = Log.empty(self.learners.size, stage.trials if self.record.trials else 0)
        test = FrozenTest(self.experiment.evaluation, stage.task, self.seeds)
        if stage.learner.slow_test:
            test.progress = self.progress
        start = 0
        for stop in checkpoints(stage.trials, self.record):
            if stop > start:
                errors, log.level_sum[:] = log.errors.copy(), 0
                self.advance(stage, schedule, log, start, stop)
                self.add("block", "block_accuracy", 1 - (log.errors - errors) / (stop - start))
                self.add("block", "block_level", log.level_sum / (stop - start))
            self.checkpoint(test)
            start = stop
        self.add("phase", "phase_error_rate", log.errors / stage.trials)
        self.add("phase", "phase_share_at_bound", log.bounded / stage.trials)
        if self.record.trials:
            self.append(_trial_variables(log, self.experiment) | self.learners.end())

    def advance(
        self, stage: Stage, schedule: ScheduleKernel, log: Log, start: int, stop: int
    ) -> None:
        kernel, size, duration = self.learners.kernel, self.learners.size, stage.task.duration
        advance = loop_for(kernel, schedule)
        step = WORK_PER_CALL // (size * stage.learner.trial_cost) if self.experiment.compiled else 9
        for first in range(start, stop, step + 1):
            last = min(first + step + 1, stop)
            advance(kernel, schedule, self.noise, log, first, last, duration, True)
            self.learners.settle()
            if log.broken.any() or (last == stage.trials and not self.weights_are_finite()):
                raise InputError(
                    f"the learner diverged within {last:,} trials: its answers are no longer "
                    "finite. Lower learner.learning_rate."
                )
            self.progress(size * (last - first))

    def weights_are_finite(self) -> bool:
        weights = self.learners.weights()
        return weights is None or bool(np.isfinite(weights).all())

    def checkpoint(self, test: FrozenTest) -> None:
        self.latest = self.learners.measure(test)
        for name, (dims, values) in self.latest.items():
            if not dims or self.record.state or self.record.weights:
                self.add("checkpoint", f"{name}_curve", values, dims)
        if self.record.weights and (weights := self.learners.weights()) is not None:
            self.add("checkpoint", "weights_curve", weights, ("neuron",))

    def outcome(self, schedule: ScheduleKernel) -> Variables:
        learners, variables = self.learners, dict(self.latest)
        for name, chunks in self.history.items():
            variables[name] = Variable(
                chunks[0].dims, np.concatenate([c.values for c in chunks], 1)
            )
        trials = np.array([stage.trials for stage in self.experiment.stages])
        for name, total in (("error_rate", "training_error_rate"), ("share_at_bound",) * 2):
            counts = np.rint(variables[f"phase_{name}"].values * trials)
            variables[total] = Variable((), counts.sum(1) / trials.sum())
        if self.record.weights or self.record.state:
            for name, values in learners.population.items():
                shared = np.broadcast_to(values, (learners.size, values.size))
                variables[name] = Variable(("neuron",), shared)
            if (weights := learners.weights()) is not None:
                variables["weights"] = Variable(("neuron",), weights)
        if self.record.state:
            noise = {name: stream[None] for name, stream in self.noise._asdict().items()}
            parts = {
                "learner": learners.state,
                "schedule": schedule_state(schedule),
                "noise": noise,
            }
            for part, state in parts.items():
                for name, values in state.items():
                    key = f"state_{part}_{name}"
                    dims = tuple(f"{key}_{axis}" for axis in range(values.ndim - 1))
                    variables[key] = Variable(dims, values)
        return variables


def _trial_variables(log: Log, experiment: Experiment) -> Variables:
    choice = np.where(log.decision > 0, np.int8(1), np.int8(-1))
    values = log._asdict() | {"choice": choice, "correct": (choice == log.side).astype(np.int8)}
    if np.isnan(log.expected_reward).all():  # this learner predicts none
        del values["expected_reward"]
    if not experiment.learner.psychometric:  # nor has it a viewing time
        del values["duration"]
    wanted = experiment.record.trial_variables
    return {name: Variable(("trial",), values[name]) for name in wanted if name in values}


def _restore(arrays: dict[str, np.ndarray], prefix: str, saved: Variables) -> None:
    for name, array in arrays.items():
        array[...] = saved[prefix + name].values.reshape(array.shape)
