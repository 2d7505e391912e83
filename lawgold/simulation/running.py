"""`run` and `evaluate`: an experiment goes in, and a Dataset comes out."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
import xarray as xr

from lawgold._numerics.noise import Seeds
from lawgold._support.checks import checked_workers
from lawgold._support.errors import InputError
from lawgold._support.progress import ProgressBar
from lawgold._support.variables import Variables
from lawgold.experiment import Evaluation, Experiment, Task, fingerprint
from lawgold.experiment.continuing import continued
from lawgold.experiment.experiment import as_values
from lawgold.experiment.memory import check_run_memory
from lawgold.learners.base import Learners
from lawgold.learners.frozen import FrozenTest, evaluation_levels
from lawgold.results.files import describe, experiment_of, stack, unstack
from lawgold.simulation.training import (
    Inputs,
    Progress,
    checkpoints,
    load_inputs,
    make_learners,
    train,
)


def run(
    experiment: Experiment | Mapping[str, Any] | None = None,
    *,
    start: xr.Dataset | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Train an experiment's replicates, and measure them frozen.

    With `start`, a saved run goes on for more trials. Whatever `experiment` leaves out is then as
    in that run's last phase, and the result holds the whole history.

    >>> result = run(Experiment(trials=100, replicates=2))
    >>> result.precision.shape, result.level.shape
    ((2,), (2, 100))
    """
    given = as_values(experiment)
    workers = checked_workers(workers)
    if start is None:
        whole, done = Experiment(**given).resolved(), 0
    else:
        before = saved_experiment(start)
        whole, done = continued(before, given), before.work
    check_run_memory(whole, workers)
    inputs, digest = load_inputs([whole]), fingerprint(whole)  # files may change while it trains
    replicates = range(whole.replicates or 1) if start is None else start.replicate.values.tolist()

    def one(replicate: int, tick: Progress) -> Variables:
        saved = None if start is None else unstack(start, replicate)
        return train([whole], replicate, inputs, tick, saved)

    with ProgressBar("training", len(replicates) * (whole.work - done), progress) as bar:
        outcomes = each_replicate(one, replicates, bar, workers if whole.compiled else 1)
    labels = {"replicate": list(replicates), **coordinates(whole)}
    return describe(xr.Dataset(stack(outcomes), labels), whole, "run", digest)


def evaluate(
    result: xr.Dataset,
    *,
    task: Task | Mapping[str, Any] | None = None,
    evaluation: Evaluation | Mapping[str, Any] | None = None,
    seed: int | None = None,
) -> xr.Dataset:
    """Test a run's trained learners again, frozen.

    Whatever is left out is as at the end of that run. Another `seed` gives other test trials.
    """
    saved = saved_experiment(result)
    changes = {"task": task, "evaluation": evaluation, "seed": seed}
    last = saved.replace({"phases": [], **saved.stages[-1].to_dict()})
    tested = last.replace({name: value for name, value in changes.items() if value is not None})
    check_run_memory(tested)
    inputs = load_learner_inputs(saved)

    def one(replicate: int, _: Progress) -> Variables:
        test = FrozenTest(tested.evaluation, tested.task, Seeds(tested.seed, replicate))
        with trained(result, saved, replicate, inputs, tested.task) as learners:
            return learners.measure(test)

    replicates = result.replicate.values.tolist()
    outcomes = each_replicate(one, replicates, lambda _: None, None if saved.compiled else 1)
    labels = {"replicate": replicates, **_test_coordinates(tested)}
    digest = fingerprint(tested, result.attrs["fingerprint"])
    return describe(xr.Dataset(stack(outcomes), labels), tested, "evaluation", digest)


def saved_experiment(result: xr.Dataset) -> Experiment:
    """The experiment of a run whose learners can be brought back."""
    experiment = experiment_of(result)
    if "state_noise_trials" not in result:
        raise InputError("this result holds no trained learner. A run with record.state=true does.")
    if "replicate" not in result.dims:
        raise InputError("select replicates with a list, as in result.sel(replicate=[0]).")
    for dim, labels in coordinates(experiment).values():
        if result.sizes.get(dim) != len(labels):
            raise InputError(f"this needs the whole run, but it is a selection along {dim}.")
    if experiment.learner.kind == "own":
        raise InputError("the state of your own learner is not saved. Use phases instead.")
    return experiment


def load_learner_inputs(experiment: Experiment) -> Inputs:
    return load_inputs([experiment.replace({"phases": [], "schedule": "fixed"})])


@contextmanager
def trained(
    result: xr.Dataset, experiment: Experiment, replicate: int, inputs: Inputs, task: Task
) -> Iterator[Learners]:
    """One of a run's learners as training left it, ready for frozen trials on `task`."""
    seeds, saved = Seeds(experiment.seed, replicate), unstack(result, replicate)
    with closing(make_learners([experiment], seeds, inputs, saved)) as learners:
        learners.begin([experiment.stages[-1].learner], task)
        yield learners


def coordinates(experiment: Experiment) -> dict[str, Any]:
    """The labels of what `train` returns, each as (dimension, values)."""
    tested, phases, blocks, done = [], [], [], 0
    for number, stage in enumerate(experiment.stages):
        stops = checkpoints(stage.trials, experiment.record)
        tested += [done + stop for stop in stops]
        blocks += [done + stop for stop in stops if stop]
        phases += [number] * len(stops)
        done += stage.trials
    labels = {
        "checkpoint_trial": ("checkpoint", np.array(tested)),
        "checkpoint_phase": ("checkpoint", np.array(phases)),
        "block_end": ("block", np.array(blocks)),
        "phase_trials": ("phase", np.array([stage.trials for stage in experiment.stages])),
    }
    if experiment.record.trials:
        labels["trial"] = ("trial", np.arange(1, done + 1))
        labels |= experiment.learner.coordinates(experiment)
    return labels | _test_coordinates(experiment)


def _test_coordinates(experiment: Experiment) -> dict[str, Any]:
    if not experiment.learner.psychometric:
        return {}
    levels = evaluation_levels(experiment.evaluation)
    trials = np.full(levels.size, experiment.evaluation.trials_per_level)
    return {"test_level": ("test_level", levels), "test_trials": ("test_level", trials)}


def each_replicate(
    job: Callable[[int, Progress], Variables],
    replicates: Sequence[int],
    progress: Progress,
    workers: int | None,
) -> list[Variables]:
    """Run replicates on threads, which is enough because kernels release the GIL."""
    if workers == 1 or len(replicates) == 1:
        return [job(replicate, progress) for replicate in replicates]
    from loky import cpu_count

    stopped = threading.Event()

    def tick(work: int) -> None:
        if stopped.is_set():
            raise CancelledError
        progress(work)

    with ThreadPoolExecutor(workers or cpu_count()) as pool:
        try:
            return list(pool.map(lambda replicate: job(replicate, tick), replicates))
        finally:
            stopped.set()
