"""`run` and `evaluate`: an experiment goes in, and a Dataset comes out."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache
from pathlib import Path

import xarray as xr
from numpy.typing import ArrayLike

from lawgold._numerics.noise import Seeds
from lawgold._support.checks import checked_workers
from lawgold._support.digest import digest
from lawgold._support.errors import InputError
from lawgold._support.inputs import Inputs
from lawgold._support.machine import allowed_cores
from lawgold._support.progress import ProgressBar, tell
from lawgold._support.variables import Labels, Variables
from lawgold.experiment import fingerprint
from lawgold.experiment.continuing import last_phase
from lawgold.experiment.experiment import Described
from lawgold.experiment.heeding import check_reaches
from lawgold.experiment.layers import leaves, merge
from lawgold.experiment.memory import check_run_memory
from lawgold.parameters.evaluation import Evaluation
from lawgold.parameters.interventions import Intervention
from lawgold.parameters.task import Task
from lawgold.results.description import checksums, dataset
from lawgold.results.labels import labels_of
from lawgold.results.result_folder import ResultFolder
from lawgold.simulation.code import code_versions, has_users_kinds
from lawgold.simulation.history import frozen_tests
from lawgold.simulation.journal import Journal, Page
from lawgold.simulation.planned import PlannedRun
from lawgold.simulation.saved import SavedRun
from lawgold.simulation.training import Progress, load_inputs, make_learners, train


def run(
    experiment: Described = None,
    *,
    start: xr.Dataset | None = None,
    weights: ArrayLike | None = None,
    workers: int | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> xr.Dataset:
    """Train an experiment's replicates, and measure them frozen.

    Progress in `out` is saved every 3 seconds, or less often for a learner of over 15 MB, and never
    half way through a frozen test. Until the end, the folder needs room for the result twice. The
    saved experiment does not hold `weights`: the result does, as its first `weights_curve`.

    Args:
        experiment: An `Experiment`, or a dict of its values. By default the MT model.
        start: A saved run to go on from. Whatever `experiment` leaves out is then as in its last
            phase. Any edit to its weights or neurons is honoured.
        weights: The readout's weights to start from: one for each neuron, or a row of them for
            each replicate. `lg.responses` gives the neurons.
        workers: How many cores to use. By default all that are allowed.
        out: A folder for the result. Progress is saved there too, and the same call resumes it.
        overwrite: Whether to replace files in `out` that came from other work, or were edited.
        progress: Whether long work shows a progress bar.

    Returns:
        The result, which with `start` holds the whole history.

    >>> result = run({"trials": 100, "replicates": 2})
    >>> result.precision.shape, result.level.shape
    ((2,), (2, 100))
    """
    plan = PlannedRun(experiment, start, checked_workers(workers), weights)
    if out is None:
        return _carry_out(plan, None, progress)
    with ResultFolder(out, plan.work, plan.experiment, overwrite) as folder:
        return run_into(folder, plan, progress)


def run_into(folder: ResultFolder, plan: PlannedRun, progress: bool = True) -> xr.Dataset:
    """Go on from any progress in a locked folder, and leave the result there in its place."""
    start = digest(checksums(plan.saved.result)) if plan.saved else "untrained"
    code = cache(lambda: code_versions([plan.experiment]) | {"the learners": start})
    if has_users_kinds(plan.experiment):
        code()  # before training can change what their code refers to
    journal = Journal(folder, code)
    if progress and (journal.finished or journal.states):
        tell(f"Resuming the run in {folder.path}.")
    result = _carry_out(plan, journal, progress)
    folder.write_result(result)
    folder.remove_pieces()
    return result


def _carry_out(plan: PlannedRun, journal: Journal | None, progress: bool) -> xr.Dataset:
    whole, saved = plan.experiment, plan.saved
    inputs = load_inputs([whole])
    replicates = saved.replicates if saved else range(whole.replicates or 1)
    work = whole.work - saved.experiment.work if saved else whole.work
    bar = ProgressBar("training", len(replicates) * work, progress)

    def one(replicate: int, tick: Progress) -> Variables:
        page = Page(journal, replicate) if journal else None
        if page and (variables := page.finished()):
            bar.skip(work)
            return variables
        history = saved.history(replicate, inputs) if saved else None
        pause = page.pause() if page else None
        weights = None if plan.weights is None else plan.weights[replicates.index(replicate)]
        if pause:
            bar.skip(pause.work)
        variables = train([whole], replicate, inputs, tick, history, page, pause, weights)
        if page:
            page.finish(variables)
        return variables

    with bar, journal or nullcontext():
        outcomes = each_replicate(one, replicates, bar, plan.workers if whole.compiled else 1)
    labels: Labels = {"replicate": ("replicate", replicates), **labels_of(whole)}
    return dataset(outcomes, labels, whole, "run", plan.fingerprint)


def evaluate(
    result: xr.Dataset,
    *,
    task: Task | Mapping[str, object] | None = None,
    evaluation: Evaluation | Mapping[str, object] | None = None,
    interventions: Sequence[Intervention | Mapping[str, object]] = (),
    seed: int | None = None,
) -> xr.Dataset:
    """Test a run's trained learners again, frozen.

    Args:
        result: A run that kept its state. Any edit to its weights or neurons is honoured.
        task: Changes to the task of its last phase.
        evaluation: Changes to its test.
        interventions: What is done to the learners first, besides what has been.
        seed: Gives other trials, where the test samples any.

    Returns:
        The test's variables, for each replicate.
    """
    saved = SavedRun(result)
    asked = {"task": task, "evaluation": evaluation, "seed": seed}
    changes = merge({}, {name: value for name, value in asked.items() if value is not None})
    trained, before = last_phase(saved.experiment), saved.experiment.stages[-1]
    check_reaches(trained.given(), dict(leaves(changes)))
    tested = trained.replace(changes | {"interventions": interventions})
    if tested.choices != trained.choices:
        raise InputError(
            f"task.directions has {tested.choices} directions, but these learners have "
            f"{trained.choices} choices."
        )
    tested.task.check_testable(trained.task)
    # The last phase is not over, so what it was given is still in force.
    stage = tested.top._replace(
        earlier_interventions=before.earlier_interventions,
        interventions=before.interventions + tested.interventions,
    )
    check_run_memory(tested)
    inputs = Inputs()
    trained.learner.prepare(inputs, trained.seed)

    def one(replicate: int, _: Progress) -> Variables:
        with make_learners([trained], Seeds(trained.seed, replicate), inputs) as learners:
            learners.restore(saved.variables(replicate))
            done = len(saved.experiment.outline.interventions)
            for number, intervention in enumerate(tested.interventions, done):
                learners.intervene(number, intervention)
            learners.begin([trained.learner], stage.scene)
            seeds = Seeds(tested.seed, replicate)
            return frozen_tests(learners, stage, tested.condition_names, tested.evaluation, seeds)

    workers = None if tested.learner.compiled else 1
    outcomes = each_replicate(one, saved.replicates, lambda _: None, workers)
    used = {dim for dims, _ in outcomes[0].values() for dim in dims}
    labels = {name: label for name, label in labels_of(tested).items() if label[0] in used}
    labels["replicate"] = "replicate", saved.replicates
    tested_fingerprint = fingerprint(tested, result.attrs["fingerprint"], *saved.departures())
    return dataset(outcomes, labels, tested, "evaluation", tested_fingerprint)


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
