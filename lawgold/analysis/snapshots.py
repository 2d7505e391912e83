"""What the analyses of an MT result share: its readouts at chosen trials, and their labels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Literal, cast

import numpy as np
import xarray as xr

from lawgold._numerics.noise import Seeds
from lawgold._support.errors import InputError
from lawgold._support.inputs import Inputs
from lawgold._support.status import Status
from lawgold._support.variables import Variable, Variables
from lawgold.experiment import Experiment, Stage
from lawgold.learners.batch import Setup
from lawgold.learners.mt.batch import PopulationBatch, check_possible
from lawgold.learners.mt.interventions import altered
from lawgold.learners.mt.parameters import PopulationLearner
from lawgold.learners.mt.population import HEADINGS, Population, gains_for, neurometric_threshold
from lawgold.learners.parameters import Outline
from lawgold.parameters.task import Task
from lawgold.results.conditions import each_condition, name_of, track_in
from lawgold.results.description import check_is_result, describe, experiment_of, stack
from lawgold.results.order import INNER
from lawgold.results.selections import as_run
from lawgold.simulation.running import each_replicate
from lawgold.simulation.training import Progress

At = Literal["all"] | int | Sequence[int] | None
TaskChanges = Task | Mapping[str, object] | None


def opened(result: xr.Dataset) -> tuple[xr.Dataset, Experiment]:
    """A run or one cell of a scan, with the dimension `replicate`; and its experiment."""
    check_is_result(result)
    if (kind := result.attrs.get("kind")) not in ("run", "scan"):
        raise InputError(f"this analysis needs the result of a run or a scan, not this {kind}.")
    if lost := sorted({"checkpoint", "phase"} - set(result.dims)):
        raise InputError(f"pass the result with every {lost[0]}, and choose trials with at=.")
    result = as_run(result)
    if failed := np.count_nonzero(result.get("status", 0) == Status.FAILED):
        raise InputError(f"{failed} replicates of this cell failed. Select the others.")
    experiment = experiment_of(result)
    check_two_choices(experiment.choices)
    return result, experiment


def check_two_choices(choices: int) -> None:
    if choices != 2:
        raise InputError(f"this analysis is of two choices, but the task has {choices}.")


def over_conditions(
    result: xr.Dataset, analyse: Callable[[xr.Dataset], xr.Dataset], differing: list[str]
) -> xr.Dataset:
    """An analysis of each condition that a result holds. `differing` are coordinates that may."""
    found = {name: analyse(part) for name, part in each_condition(result).items()}
    if "" in found:
        return found[""]
    each = [one.assign_coords(condition=name) for name, one in found.items()]
    if "condition" not in result.dims:
        return each[0]
    joined = xr.concat(each, "condition", "all", differing, compat="override", join="exact")
    return joined.transpose(*INNER, missing_dims="ignore")


def labelled(
    analysis: xr.Dataset,
    result: xr.Dataset,
    experiment: Experiment,
    name: str,
    long_names: Mapping[str, str],
) -> xr.Dataset:
    """An analysis that can be saved, and drawn by the function of its name in `lawgold.plot`."""
    describe(analysis, experiment, "analysis", result.attrs["fingerprint"])
    analysis.attrs["figure"] = name
    for key, text in long_names.items():
        analysis[key].attrs["long_name"] = text
    for other, variable in analysis.data_vars.items():
        if str(other).endswith("_status"):
            variable.attrs = analysis.status.attrs | variable.attrs
    return analysis


@dataclass(frozen=True)
class Snapshots:
    """One replicate's readouts at some checkpoints of one phase, which has one task."""

    seeds: Seeds
    stage: Stage
    outline: Outline
    drawn: Population
    weights: np.ndarray  # (checkpoint, neuron)

    @property
    def spec(self) -> PopulationLearner:
        return cast(PopulationLearner, self.stage.learner)

    @cached_property
    def cells(self) -> Population:
        """The neurons as they responded in this phase, after any interventions."""
        in_force = self.stage.scene.interventions
        return altered(self.drawn, self.spec.tuning_width, in_force, self.seeds)

    @property
    def gains(self) -> np.ndarray:
        """As (side, neuron)."""
        return gains_for(self.cells, self.stage.task, self.cells["tuning_width"])

    @contextmanager
    def learners(self) -> Iterator[PopulationBatch[PopulationLearner]]:
        """A batch with these weights, ready for frozen trials."""
        specs = [self.spec.model_copy(update={"cells": None})] * len(self.weights)
        with specs[0].build(specs, Setup(self.seeds, Inputs(), self.outline)) as built:
            learners = cast(PopulationBatch[PopulationLearner], built)
            learners.adopt(self.drawn, self.weights)
            learners.begin(specs, self.stage.scene)
            yield learners


class Readouts:
    """A result's readouts: at the end, or at the checkpoints after the trials in `at`.

    Each is tested with the neurons and on the task of its own phase, with any changes in `task`.
    A condition that the phase lacks has the task that it last had, or else its first.
    """

    def __init__(self, result: xr.Dataset, at: At = None, task: TaskChanges = None) -> None:
        self.result, self.experiment = result, experiment = opened(result)
        if not isinstance(experiment.learner, PopulationLearner):
            raise InputError(
                f"this analysis needs MT neurons, but the learner is {experiment.learner.kind}."
            )
        self.spec = experiment.learner
        self.cell_names = [
            "preferred_direction",
            *HEADINGS,
            *(["rank"] if self.spec.copies > 1 else []),
        ]
        needed = "weights" if at is None else "weights_curve"
        if needed not in result:
            raise InputError(
                f"this result holds no {'weights' if at is None else 'weights at its checkpoints'}."
                " A run with record.weights=true does."
            )
        if dropped := [name for name in self.cell_names if name not in result]:
            raise InputError(f"this analysis needs the result's {dropped[0]}, which was dropped.")
        if result.sizes.get("neuron") != experiment.learner.size:
            raise InputError("pass the result with every neuron, and select from the analysis.")
        self.task = task
        self.single = at is None or isinstance(at, Real)
        if at is None:
            self.weights = result.weights.values[:, None]
            self.trial = np.array([experiment.total_trials])
            self.phase = np.array([len(experiment.stages) - 1])
        else:
            chosen = result[["weights_curve"]].isel(checkpoint=_checkpoints(result, at))
            self.weights = chosen.weights_curve.values
            self.trial, self.phase = chosen.checkpoint_trial.values, chosen.checkpoint_phase.values

    def _stage(self, phase: int, condition: str) -> Stage:
        stages = self.experiment.stages
        tracks = (track_in(one, condition) for one in (*stages[phase::-1], *stages[phase:]))
        track = next(filter(None, tracks))
        if self.task is not None:
            changed = Experiment(task=track.task).replace({"task": self.task})
            check_two_choices(changed.choices)
            changed.task.check_testable(track.task)
            track = track._replace(task=changed.task)
        return stages[phase]._replace(tracks=(track,))

    def measure(
        self, method: Callable[[Snapshots], Variables], workers: int | None = 1, **coords: object
    ) -> xr.Dataset:
        """Apply a method whose values have the checkpoint first, and label what it returns."""
        analyse = partial(self._measure, method, workers, coords)
        return over_conditions(self.result, analyse, ["direction_minus", "direction_plus"])

    def _measure(
        self,
        method: Callable[[Snapshots], Variables],
        workers: int | None,
        coords: Mapping[str, object],
        part: xr.Dataset,
    ) -> xr.Dataset:
        stages = {n: self._stage(n, name_of(part)) for n in np.unique(self.phase).tolist()}
        outline = self.experiment.outline
        labels = self.result.replicate.values.tolist()
        cells = {name: self.result[name].values for name in self.cell_names}

        def one(row: int, _: Progress) -> Variables:
            seeds = Seeds(self.experiment.seed, labels[row])
            drawn = {name: values[row] for name, values in cells.items()}
            check_possible(self.spec, drawn, self.weights[row])
            phases = [
                method(Snapshots(seeds, stage, outline, drawn, self.weights[row, self.phase == n]))
                for n, stage in stages.items()
            ]
            joined = {n: np.concatenate([phase[n].values for phase in phases]) for n in phases[0]}
            return {
                n: Variable(("checkpoint", *phases[0][n].dims), joined[n][None]) for n in joined
            }

        workers = workers if self.experiment.learner.compiled else 1
        replicates = each_replicate(one, range(len(labels)), lambda _: None, workers)
        directions = np.array([stages[n].task.directions for n in self.phase])
        coords = {
            **coords,
            "replicate": self.result.replicate.values,
            "checkpoint_trial": ("checkpoint", self.trial),
            "checkpoint_phase": ("checkpoint", self.phase),
            "direction_minus": ("checkpoint", directions[:, 0]),
            "direction_plus": ("checkpoint", directions[:, 1]),
        }
        found = xr.Dataset(stack(replicates), coords)
        if "neuron" in found.dims:
            found = found.assign_coords(self.neurons())
        return found.isel(checkpoint=0) if self.single else found

    def neurons(self) -> dict[str, object]:
        """Each neuron's preferred direction, and its rank: 0 is the most sensitive."""
        if self.spec.copies > 1:
            rank = self.result["rank"].values.astype(int)
        else:
            thresholds = neurometric_threshold({n: self.result[n].values for n in HEADINGS})
            rank = thresholds.argsort(kind="stable").argsort()
        dims = ("replicate", "neuron")
        return {
            "preferred_direction": (dims, self.result.preferred_direction.values),
            "sensitivity_rank": (
                dims,
                rank,
                {"long_name": "0 is the most sensitive in 1 s, as drawn"},
            ),
        }


def _checkpoints(result: xr.Dataset, at: At) -> np.ndarray:
    """Where two phases meet, a trial stands for the end of the first."""
    trials = result.checkpoint_trial.values
    if isinstance(at, str) and at == "all":
        return np.arange(trials.size)
    wanted = np.asarray(at).ravel()
    if not wanted.size or wanted.dtype.kind not in "iuf":
        raise InputError(f'at is {at!r}, but it should be "all", or trials that have a checkpoint.')
    if (missing := np.setdiff1d(wanted, trials)).size:
        trial = missing[0]
        close = np.unique(trials)
        close = np.sort(close[np.argsort(np.abs(close - trial))[:2]])
        raise InputError(
            f"there is no checkpoint after trial {trial:.10g}; the nearest: "
            f"{' and '.join(map(str, close))}. record.checkpoints sets how many a run has."
        )
    return np.searchsorted(trials, np.unique(wanted))
