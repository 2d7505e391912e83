"""The driver around the trial loop: phases, checkpoints and records, for one batch."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from lawgold._numerics.noise import Noise, Seeds
from lawgold._support.errors import InputError
from lawgold._support.inputs import Inputs
from lawgold._support.variables import BY_CONDITION, Variable, Variables
from lawgold.experiment import Experiment, Stage
from lawgold.experiment.heeding import check_not_overruled
from lawgold.learners.batch import LearnerBatch, Setup, restore_state
from lawgold.learners.parameters import Learner
from lawgold.schedules.interleaved import build_schedule
from lawgold.schedules.parameters import Setting
from lawgold.simulation.history import History, frozen_tests, over_phases, trial_variables
from lawgold.trial.design import Design, design_of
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


class Pause(NamedTuple):
    """All that it takes to go on from the middle of a block."""

    history: dict[str, list[Variable]]  # what grows with training, and never changes once made
    state: Variables

    def number(self, name: str) -> int:
        return int(self.state[f"pause_{name}"].values.item())

    @property
    def work(self) -> int:
        """The progress that had been reported."""
        return self.number("work")


class Keeper(Protocol):
    """What saves a pause now and then."""

    def is_due(self) -> bool: ...

    def save(self, pause: Pause) -> None: ...


def load_inputs(experiments: Iterable[Experiment]) -> Inputs:
    """Read and check, once, all that the experiments need: tables, data sets and teachers."""
    inputs = Inputs()
    for experiment in experiments:
        experiment.learner.prepare(inputs, experiment.seed)
        for stage in experiment.stages:
            stage.learner.prepare_phase(inputs, [track.feedback for track in stage.tracks])
            tasks, trials = stage.tasks, stage.since + stage.trials
            for track in stage.tracks:
                if overruled := track.schedule.prepare(inputs, stage.learner, tasks, trials):
                    check_not_overruled(experiment, stage, overruled)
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
    keeper: Keeper | None = None,
    pause: Pause | None = None,
    weights: np.ndarray | None = None,
) -> Variables:
    """Train one replicate of resolved experiments that share a `batch_key`.

    `saved` is what an earlier call returned for the first of these phases; the rest are run.
    `pause` is one that the `keeper` of an interrupted call, with the same arguments, was given.
    `weights` are those to start from.
    """
    seeds = Seeds(experiments[0].seed, replicate)
    phases = list(zip(*(experiment.stages for experiment in experiments), strict=True))
    with make_learners(experiments, seeds, inputs) as learners:
        training = Training(experiments[0], learners, seeds, inputs, progress, saved, keeper)
        if pause:
            training.resume(pause, phases)
        elif saved:
            training.phase = saved["phase_error_rate"].values.shape[1]
            training.restore(saved, phases[training.phase], phases[training.phase][0].continues)
        if weights is not None and not pause:
            learners.set_weights(weights)
        for stages in phases[training.phase :]:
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
        saved: Variables | None,
        keeper: Keeper | None,
    ) -> None:
        self.experiment, self.record = experiment, experiment.record
        self.learners, self.seeds, self.inputs, self.progress = learners, seeds, inputs, progress
        self.noise = Noise.of(seeds)
        self.conditions = experiment.condition_names
        kinds = experiment.learner, *experiment.schedules
        self.keeper = keeper if all(kind.saves_state for kind in kinds) else None
        self.history = History(self.conditions, saved)
        self.latest_test: Variables = {}
        self.phase = self.work = 0
        self.trial = self.kept = 0  # of this phase: those done, and those in the history
        # What the history still lacks. Adding it bit by bit would outweigh a small learner's work.
        self.blocks: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        self.checkpoints: list[Variables] = []
        self.paused: Variables = {}

    def restore(self, saved: Variables, stages: Sequence[Stage], with_schedule: bool) -> None:
        self.learners.restore(saved)
        restore_state(self.noise._asdict(), "noise", saved)
        if with_schedule:
            self.schedule = self._new_schedule(stages)
            restore_state(self.schedule.arrays(), "schedule", saved)

    def resume(self, pause: Pause, phases: Sequence[Sequence[Stage]]) -> None:
        self.history.chunks = pause.history
        self.phase, self.work = pause.number("phase"), pause.work
        self.trial = self.kept = pause.number("trial")
        self.restore(pause.state, phases[self.phase], with_schedule=True)
        self.paused = pause.state

    def run(self, stages: Sequence[Stage]) -> None:
        """What is left of one phase, which is given for each learner."""
        stage = stages[0]
        if self.trial == 0:
            for number, one in enumerate(stage.interventions, len(stage.earlier_interventions)):
                self.learners.intervene(number, one)
        kernel = self.learners.begin([one.learner for one in stages], stage.scene)
        if self.trial == 0 and not stage.continues:
            self.schedule = self._new_schedule(stages)
        kept, notes = stage.trials if self.record.trials else 0, len(stage.learner.trial_variables)
        log = Log.empty(self.learners.size, len(stage.tracks), kept, notes)
        # The phase's totals before this block.
        self.earlier_errors, self.earlier_shown = log.errors.copy(), log.shown.copy()
        if self.trial:
            restore_state(self._totals(log), "totals", self.paused)
        stops, resumed_at, design = self.record.stops(stage.trials), self.trial, _design(stage)
        for start, stop in pairwise([0, *stops]):
            if stop < resumed_at:
                continue
            if stop > start:
                self._block(kernel, stage, design, log, stop)
            self._checkpoint(stage)
        for name, sums in ("phase_error_rate", log.errors), ("phase_share_at_bound", log.bounded):
            self.history.add_means("phase", name, stage, sums[None], log.shown[None])
        self.history.add_shares(stage, log.shown, self.learners.size)
        self._update_history(log, stage)
        self.phase, self.trial, self.kept = self.phase + 1, 0, 0

    def _new_schedule(self, stages: Sequence[Stage]) -> ScheduleKernel:
        stage, scale = stages[0], self.learners.scale
        specs = [[track.schedule for track in one.tracks] for one in stages]
        if scale != stage.learner.scale:  # it came from data, and is known only now
            specs = [[spec.on_scale(scale) for spec in own] for own in specs]
        trials = [round(track.share * stage.trials) for track in stage.tracks]
        return build_schedule(specs, Setting(self.learners, stage.tasks, trials, self.inputs))

    def _block(
        self, kernel: LearnerKernel, stage: Stage, design: Design, log: Log, stop: int
    ) -> None:
        """The trials up to the next checkpoint."""
        size, step = self.learners.size, PLAIN_TRIALS_PER_CALL
        if kernel.compiled and self.schedule.compiled:
            step = WORK_PER_CALL // (size * stage.trial_cost) + 1
        while self.trial < stop:
            some = range(self.trial, min(self.trial + step, stop))
            advance(kernel, self.schedule, self.noise, log, some, design)
            broken = np.count_nonzero(log.broken)
            if broken or (some.stop == stage.trials and not self._weights_are_finite()):
                raise InputError(
                    f"the learner diverged within {some.stop:,} trials: its answers are no longer "
                    "finite. Lower learner.learning_rate."
                )
            self.trial = some.stop
            self._report(len(some))
            if self.keeper and self.keeper.is_due():
                self._update_history(log, stage)
                self.keeper.save(self._pause(log))
        shown, errors = log.shown - self.earlier_shown, log.errors - self.earlier_errors
        self.blocks.append((shown, errors, log.level_sum.copy()))
        self.earlier_errors, self.earlier_shown = log.errors.copy(), log.shown.copy()
        log.level_sum.fill(0)

    def _report(self, trials: int) -> None:
        self.work += trials
        self.progress(self.learners.size * trials)

    def _update_history(self, log: Log, stage: Stage) -> None:
        if self.blocks:
            shown, errors, levels = map(np.array, zip(*self.blocks, strict=True))
            correct = shown[..., None] - errors
            self.history.add_means("block", "block_accuracy", stage, correct, shown)
            self.history.add_means("block", "block_level", stage, levels, shown)
        for name, first in self.checkpoints[0].items() if self.checkpoints else ():
            if first.dims in ((), ("condition",)) or self.record.state or self.record.weights:
                steps = [checkpoint[name] for checkpoint in self.checkpoints]
                self.history.add("checkpoint", f"{name}_curve", steps)
        if self.record.trials:
            new = trial_variables(log, stage, self.conditions, slice(self.kept, self.trial))
            for name in filter(self.record.keeps, new):
                self.history.extend(name, Variable(("trial",), new[name]))
        self.kept, self.blocks, self.checkpoints = self.trial, [], []

    def _totals(self, log: Log) -> dict[str, np.ndarray]:
        """With the learner first."""
        totals = {name: getattr(log, name) for name in ("shown", "errors", "bounded", "level_sum")}
        totals |= {"earlier_errors": self.earlier_errors, "earlier_shown": self.earlier_shown}
        return {name: values.reshape(len(values), -1).T for name, values in totals.items()}

    def _pause(self, log: Log) -> Pause:
        place = {"phase": self.phase, "trial": self.trial, "work": self.work}
        state = {f"pause_{name}": Variable((), np.array([value])) for name, value in place.items()}
        state |= _state_variables("totals", self._totals(log))
        state |= self._state() | self._neurons() | self.learners.records()
        return Pause(self.history.chunks, state)

    def _weights_are_finite(self) -> bool:
        weights = self.learners.weights()
        return weights is None or bool(np.isfinite(weights).all())

    def _checkpoint(self, stage: Stage) -> None:
        evaluation = self.experiment.evaluation
        self.latest_test = frozen_tests(
            self.learners, stage, self.conditions, evaluation, self.seeds
        )
        # A matrix is not kept for each checkpoint: it grows as the square of the choices.
        most = 2 if self.conditions else 1
        self.checkpoints.append({n: v for n, v in self.latest_test.items() if len(v.dims) <= most})
        if self.record.weights and (weights := self.learners.weights()) is not None:
            self.checkpoints[-1]["weights"] = Variable(self.learners.weight_dims, weights)
        if work := self.experiment.test_work:
            self._report(work)

    def variables(self) -> Variables:
        """All that the result holds, once the last phase has been run."""
        variables = self.latest_test | self.history.variables()
        variables |= self.learners.records()
        trials = np.array([stage.trials for stage in self.experiment.stages])
        for total, by_phase in OVER_ALL_PHASES.items():
            counts = np.rint(variables[by_phase].values * trials)
            variables[total] = Variable((), counts.sum(1) / trials.sum())
            if self.conditions:
                variables[total + BY_CONDITION] = over_phases(variables, by_phase, trials)
        if self.record.weights or self.record.state:
            variables |= self._neurons()
        return variables | self._state() if self.record.state else variables

    def _neurons(self) -> Variables:
        variables = {}
        for name, values in self.learners.population().items():
            shared = np.broadcast_to(values, (self.learners.size, values.size))
            variables[name] = Variable(("neuron",), shared)
        if (weights := self.learners.weights()) is not None:
            variables["weights"] = Variable(self.learners.weight_dims, weights)
        return variables

    def _state(self) -> Variables:
        noise = {name: stream[None] for name, stream in self.noise._asdict().items()}
        return (
            _state_variables("learner", self.learners.state())
            | _state_variables("schedule", self.schedule.arrays())
            | _state_variables("noise", noise)
        )


def _state_variables(owner: str, arrays: dict[str, np.ndarray]) -> Variables:
    """As `restore_state` reads them."""
    variables = {}
    for name, values in arrays.items():
        key = f"state_{owner}_{name}"
        variables[key] = Variable(tuple(f"{key}_{axis}" for axis in range(values.ndim - 1)), values)
    return variables


def _design(stage: Stage) -> Design:
    conditions = tuple((track.share, track.task, track.feedback) for track in stage.tracks)
    return design_of(stage.choices, conditions, stage.block_trials, stage.since)
