"""Refusing work that cannot fit in memory, before any of it is done."""

from contextlib import suppress
from pathlib import Path

import psutil

from lawgold._support.errors import InputError
from lawgold.experiment.experiment import Experiment

LIBRARIES = 400e6  # bytes


def memory_limit() -> float:
    """The machine's memory, or less under a cap such as `ulimit -v` or a container's."""
    limits = [psutil.virtual_memory().total]
    with suppress(AttributeError):  # not on macOS or Windows
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    with suppress(OSError, ValueError, IndexError):
        group = Path("/proc/self/cgroup").read_text().split("0::")[1].split()[0]
        limits.append(int(Path(f"/sys/fs/cgroup{group}/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)


def kept_bytes(experiment: Experiment) -> float:
    """About how much the result holds for one learner."""
    record, size = experiment.record, experiment.learner.size
    checkpoints = experiment.total_checkpoints
    kept = checkpoints * 56.0 + 24 * experiment.evaluation.levels
    if record.trials:
        kept += 27 * experiment.total_trials + experiment.learner.kept_bytes(experiment.outline)
    if record.weights:
        kept += 4 * size * checkpoints
    if record.weights or record.state:
        kept += 54 * size + 24 * experiment.evaluation.levels * checkpoints
    return kept


def working_bytes(experiment: Experiment) -> float:
    """About how much one replicate needs while it trains and is tested."""
    levels, trials = experiment.evaluation.levels, experiment.evaluation.trials_per_level
    return experiment.learner.size * (160 + 16 * levels) + 8 * levels * trials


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
    at_once = min(replicates, workers or psutil.cpu_count() or 1)
    check_memory(replicates * kept_bytes(experiment), at_once * working_bytes(experiment))
