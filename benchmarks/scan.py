"""Scans: python benchmarks/scan.py [kernel] [figure] [workers] [size]

Each measurement has a process of its own, because they differ in the cores that they may use.
`figure` and `workers` are wall times, and need two idle cores.
"""

import os
import subprocess
import sys
import tempfile
import time

import timing

TARGETS = [round(0.5 + 0.05 * i, 2) for i in range(11)]
AXIS = {"schedule.target_accuracy": TARGETS}


def two_cores():
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


def command(*arguments):
    """Run the command line into a new folder. Gives wall seconds, CPU seconds and peak GB."""
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, "-m", "lawgold", *arguments, "--out", folder]
        start = time.perf_counter()
        process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
    if status:
        raise RuntimeError(f"{' '.join(line)} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e9


def kernel():
    """A scan on one worker, with its frozen test and its Dataset, beside the peers' training."""
    timing.one_core()
    from peers import mt_jax, mt_numpy

    import lawgold as lg
    from lawgold.experiment.grid import Grid
    from lawgold.simulation.training import train

    count = 100
    base = lg.preset("wilson2019").replace({"replicates": count})
    final = base.replace({"record.checkpoints": 0})
    batch = Grid(final.given(), AXIS).cells
    calls = {
        "bare": lambda: [train(batch, replicate, {None: None}) for replicate in range(count)],
        "final test only": lambda: lg.scan(final, AXIS, workers=1, progress=False),
        "21 tests": lambda: lg.scan(base, AXIS, workers=1, progress=False),
        "NumPy": lambda: [mt_numpy.train(TARGETS, seed=seed) for seed in range(count)],
        "JAX": lambda: [mt_jax.train(TARGETS, seed=seed) for seed in range(count)],
    }
    times = timing.best(calls, 2, time.process_time)
    for ours in "final test only", "21 tests":
        for peer, target in ("NumPy", 10), ("JAX", 4):
            timing.row(f"one worker, {ours}, {peer}", times[ours], times[peer], target)
    print(f"  the scan adds {times['final test only'] / times['bare'] - 1:.1%} to bare training")


def figure():
    """The whole warm command on two cores, beside the NumPy peer's training on one."""
    two_cores()
    wall, cpu, _ = min([command("reproduce", "wilson2019-fig4") for _ in range(6)][1:])
    timing.one_core()
    from peers import mt_numpy

    calls = {"NumPy": lambda: [mt_numpy.train(TARGETS, seed=seed) for seed in range(100)]}
    timing.row("reproduce wilson2019-fig4", wall, timing.best(calls, 1)["NumPy"], 4)
    print(f"  of which CPU time on both cores: {cpu:.2f} s")


def workers():
    """Two workers beside one, on a scan bound by the kernel and on one bound by Python."""
    two_cores()
    import lawgold as lg

    for name, values in {
        "MT": {"replicates": 200},
        "perceptron": {"learner.kind": "perceptron", "replicates": 30_000},
    }.items():
        axis = {"schedule.target_accuracy": TARGETS[1:-1]}
        lg.scan(values | {"replicates": 1}, axis)
        times = []
        for count in 2, 1:
            start = time.perf_counter()
            lg.scan(values, axis, workers=count, progress=False)
            times.append(time.perf_counter() - start)
        timing.row(f"two workers against one, {name}", *times, 1.8)


def size():
    """Whole commands, as the learners and the cells grow tenfold. Ideally time grows no faster."""
    tiny = "--set", "learner.neurons=600", "--set", "trials=100", "--workers", "1"
    targets = "--over", "schedule.target_accuracy=0.5:0.005:0.995"
    cases = {
        "100 cells × 100 replicates": (*targets, "--set", "replicates=100"),
        "100 cells × 1,000 replicates": (*targets, "--set", "replicates=1000"),
    }
    for key, kind in ("learner.decision_noise", "batched"), ("seed", "none batched"):
        for count in 10, 100:
            axes = (*targets, "--over", f"{key}=1:1:{count}")
            axes = ("--over", f"seed=1:1:{100 * count}") if key == "seed" else axes
            cases[f"{100 * count:,} cells × 1, {kind}"] = (*axes, "--set", "replicates=1")
    command("scan", *tiny, "--over", "seed=0", "--set", "replicates=1")
    for name, arguments in cases.items():
        wall, cpu, peak = command("scan", *tiny, *arguments)
        print(f"{name:<40} {wall:6.2f} s   CPU {cpu:6.2f} s   peak {peak:.2f} GB", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (kernel, figure, workers, size)}
    if len(sys.argv) == 2:
        parts[sys.argv[1]]()
    else:
        for name in sys.argv[1:] or parts:
            subprocess.run([sys.executable, __file__, name], check=True)
