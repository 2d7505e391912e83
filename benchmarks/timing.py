"""Fair timings. Import this first, and call `one_core()` before importing any numerical library."""

import os
import sys
import time
from collections.abc import Callable, Mapping

THREAD_VARIABLES = (
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def one_core() -> None:
    """Keep this process, and any that it starts, to one thread of work on one core."""
    if "numpy" in sys.modules:
        raise RuntimeError("call one_core() before importing NumPy, which sizes its threads once")
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"), JAX_PLATFORMS="cpu")
    flags = os.environ.get("XLA_FLAGS", "")
    os.environ["XLA_FLAGS"] = f"--xla_cpu_multi_thread_eigen=false {flags}".strip()
    if hasattr(os, "sched_setaffinity"):  # macOS and Windows have only the variables
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def best(
    calls: Mapping[str, Callable[[], object]],
    repeats: int = 5,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """The best time of each call, in seconds, after a warm-up.

    The calls take turns, so that a change in the machine's load reaches all of them. On a busy
    machine, `clock=time.process_time` is steadier, but it misses child processes.
    """
    for call in calls.values():
        call()
    times = dict.fromkeys(calls, float("inf"))
    for _ in range(repeats):
        for name, call in calls.items():
            start = clock()
            call()
            times[name] = min(times[name], clock() - start)
    return times


def row(name: str, ours: float, peer: float, target: float, unit: str = "s") -> bool:
    """Print one comparison, and say whether the peer took at least `target` times as long."""
    met = peer / ours >= target
    print(
        f"{name:<40} lawgold {ours:8.4g} {unit}   peer {peer:8.4g} {unit}   "
        f"{peer / ours:6.2f}×   target {target:g}×   {'met' if met else 'missed'}",
        flush=True,
    )
    return met
