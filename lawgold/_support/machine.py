"""What this process may use of the machine, which under SLURM or in a container is not all."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

MEMBERSHIPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")
# By controller, which is also its folder. Version 2 of cgroups has one tree, and names none.
LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}


def allowed_cores() -> int:
    """The number of cores, or fewer under an affinity mask or a container's quota."""
    from loky import cpu_count

    return cpu_count()


def memory_limit() -> float:
    """The machine's memory in bytes, or less under `ulimit -v` or in a control group."""
    limits = [psutil.virtual_memory().total, *_group_limits()]
    with suppress(AttributeError):  # not on macOS or Windows
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def _group_limits() -> Iterator[int]:
    """The limits of this process's groups and of their parents, where SLURM sets a job's."""
    memberships = MEMBERSHIPS.read_text().splitlines() if MEMBERSHIPS.exists() else []
    for line in memberships:
        _, controller, name = line.split(":", 2)
        if controller in LIMIT_FILES:
            group = Path(name.lstrip("/"))
            for folder in group, *group.parents:
                with suppress(OSError, ValueError):  # there is no such file, or it says "max"
                    yield int((CGROUPS / controller / folder / LIMIT_FILES[controller]).read_text())
