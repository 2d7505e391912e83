"""`run` and `evaluate`: an experiment goes in, and a Dataset comes out."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

import xarray as xr

from lawgold._numerics.noise import Seeds
from lawgold._support.checks import checked_workers
from lawgold._support.inputs import Inputs
from lawgold._support.machine import allowed_cores
from lawgold._support.progress import ProgressBar
from lawgold._support.variables import Labels, Variables
from lawgold.experiment import fingerprint
from lawgold.experiment.continuing import last_phase, planned
from lawgold.experiment.experiment import Described
from lawgold.experiment.memory import check_run_memory
from lawgold.parameters.evaluation import Evaluation
from lawgold.parameters.task import Task
from lawgold.results.description import dataset
from lawgold.results.labels import labels_of
from lawgold.simulation.saved import SavedRun
from lawgold.simulation.training import Progress, load_inputs, make_learners, train


def run(
    experiment: Described = None,
    *,
    start: xr.Dataset | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> xr.Dataset:
    """Train an experiment's replicates, and measure them frozen.

    Args:
        experiment: An `Experiment`, or a dict of its values. By default the MT model.
        start: A saved run to go on from. Whatever `experiment` leaves out is then as in its last
            phase. Any edit to its weights or neurons is honoured.
        workers: How many cores to use. By default all that are allowed.
        progress: Whether long work shows a progress bar.

    Returns:
        The result, which with `start` holds the whole history.

    >>> result = run({"trials": 100, "replicates": 2})
    >>> result.precision.shape, result.level.shape
    ((2,), (2, 100))
    """
    workers = checked_workers(workers)
    saved = None if start is None else SavedRun(start)
    whole = planned(experiment, saved.experiment if saved else None)
    check_run_memory(whole, workers)
    inputs = load_inputs([whole])
    replicates = saved.replicates if saved else range(whole.replicates or 1)
    work = whole.work - saved.experiment.work if saved else whole.work

    def one(replicate: int, tick: Progress) -> Variables:
        history = saved.history(replicate, inputs) if saved else None
        return train([whole], replicate, inputs, tick, history)

    with ProgressBar("training", len(replicates) * work, progress) as bar:
        outcomes = each_replicate(one, replicates, bar, workers if whole.compiled else 1)
    labels: Labels = {"replicate": ("replicate", replicates), **labels_of(whole)}
    digest = fingerprint(whole, *saved.departures()) if saved else fingerprint(whole)
    return dataset(outcomes, labels, whole, "run", digest)


def evaluate(
    result: xr.Dataset,
    *,
    task: Task | Mapping[str, object] | None = None,
    evaluation: Evaluation | Mapping[str, object] | None = None,
    seed: int | None = None,
) -> xr.Dataset:
    """Test a run's trained learners again, frozen.

    Args:
        result: A run that kept its state. Any edit to its weights or neurons is honoured.
        task: Changes to the task of its last phase.
        evaluation: Changes to its test.
        seed: Gives other trials, where the test samples any.

    Returns:
        The test's variables, for each replicate.
    """
    saved = SavedRun(result)
    changes = {"task": task, "evaluation": evaluation, "seed": seed}
    trained = last_phase(saved.experiment)
    tested = trained.replace({name: value for name, value in changes.items() if value is not None})
    check_run_memory(tested)
    inputs = Inputs()
    trained.learner.prepare(inputs, trained.seed)

    def one(replicate: int, _: Progress) -> Variables:
        with make_learners([trained], Seeds(trained.seed, replicate), inputs) as learners:
            learners.restore(saved.variables(replicate))
            learners.begin([trained.learner], tested.task)
            return learners.test(tested.evaluation, Seeds(tested.seed, replicate))

    workers = None if tested.learner.compiled else 1
    outcomes = each_replicate(one, saved.replicates, lambda _: None, workers)
    used = {dim for dims, _ in outcomes[0].values() for dim in dims}
    labels = {name: label for name, label in labels_of(tested).items() if label[0] in used}
    labels["replicate"] = "replicate", saved.replicates
    digest = fingerprint(tested, result.attrs["fingerprint"], *saved.departures())
    return dataset(outcomes, labels, tested, "evaluation", digest)


def each_replicate(
    job: Callable[[int, Progress], Variables],
    replicates: Sequence[int],
    progress: Progress,
    workers: int | None,
) -> list[Variables]:
    """Run replicates on threads, which is enough because kernels release the GIL."""
    if workers == 1 or len(replicates) == 1:
        return [job(replicate, progress) for replicate in replicates]
    stopped = threading.Event()

    def tick(work: int) -> None:
        if stopped.is_set():
            raise CancelledError
        progress(work)

    with ThreadPoolExecutor(workers or allowed_cores()) as pool:
        try:
            return list(pool.map(lambda replicate: job(replicate, tick), replicates))
        finally:
            stopped.set()
