"""Refusing work that cannot fit in memory, before any of it is done."""

from lawgold._support.errors import InputError
from lawgold._support.machine import allowed_cores, memory_limit
from lawgold.experiment.experiment import Experiment
from lawgold.learners.mt.parameters import MOST_GAUSSIAN_POOLS

LIBRARIES = 400e6  # bytes


def kept_bytes(experiment: Experiment) -> float:
    """About how much the result holds for one learner."""
    record, size = experiment.record, experiment.learner.size
    checkpoints, pools = experiment.total_checkpoints, experiment.stages[0].pools
    conditions = len(experiment.condition_names) or 1
    kept = conditions * (checkpoints * 56.0 + (20 + 4 * pools**2) * experiment.evaluation.levels)
    if record.trials:
        kept += 37 * experiment.total_trials + experiment.learner.kept_bytes(experiment.outline)
    if record.weights:
        kept += 4 * size * pools * checkpoints
    if record.weights or record.state:
        kept += (
            42 + 12 * pools
        ) * size + 24 * experiment.evaluation.levels * checkpoints * conditions
    return kept


def working_bytes(experiment: Experiment) -> float:
    """About how much one replicate needs while it trains and is tested."""
    levels, trials = experiment.evaluation.levels, experiment.evaluation.trials_per_level
    size, pools = experiment.learner.size, experiment.stages[0].pools
    if pools == 1:
        return size * (160 + 16 * levels) + 8 * levels * trials
    moments = 12 * levels * pools * (pools <= MOST_GAUSSIAN_POOLS)
    return size * (160 + 60 * pools + moments) + 8 * pools * (3 * levels * pools + 15 * trials)


def check_memory(kept: float, working: float) -> None:
    needed, limit = LIBRARIES + 2 * kept + working, memory_limit()  # saving copies the result
    if needed > limit:
        advice = (
            "Use fewer replicates, or keep less: record.trials=false, record.weights=false, "
            "record.state=false."
            if 2 * kept > working
            else "Use a smaller learner, fewer evaluation.levels or fewer workers."
        )
        raise InputError(
            f"this needs about {needed / 1e9:,.1f} GB of memory, but there are "
            f"{limit / 1e9:,.1f} GB. {advice}"
        )


def check_run_memory(experiment: Experiment, workers: int | None = 1) -> None:
    """`workers` replicates train at once; None means one for each core."""
    replicates = experiment.replicates or 1
    at_once = min(replicates, workers or allowed_cores()) if replicates > 1 else 1
    check_memory(replicates * kept_bytes(experiment), at_once * working_bytes(experiment))
