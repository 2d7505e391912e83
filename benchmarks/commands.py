"""Every command and public function, on small, usual and tenfold inputs.

    python benchmarks/commands.py [commands] [functions]

Commands are timed whole, in wall seconds on all cores. "Cold" is the small input with an empty
cache of kernels, as on first use. Functions are timed warm, in this process.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import lawgold as lg

TARGETS = "--over schedule.target_accuracy=0.55:0.04:0.95"
BIG_GRID = "--over schedule.target_accuracy=0.5:0.005:0.995 --over learner.decision_noise=1:1:100"
TRIALS = 230, 3000, 1_000_000
FULL = "--preset lawgold2009 --set trials="
COMMANDS = {
    "--help": ["--help"],
    "theory": ["theory"],
    "run": [f"run --set trials={n} --out run{i}" for i, n in enumerate(TRIALS)],
    "run, by neurons": [f"run --set learner.neurons={n}" for n in (310, 7200, 72_000)],
    "run --from": [f"run --from run{i} --set trials={n}" for i, n in enumerate(TRIALS)],
    "run, 2009 model": [f"run {FULL}{n} --out full{i}" for i, n in enumerate((2300, 10**5, 10**6))],
    "run, perceptron": [f"run --set learner=perceptron --set trials={n}" for n in TRIALS],
    "run, network": [f"run --set learner=mlp --set trials={n}" for n in TRIALS],
    "run, spiking": [
        "run --preset spiking --set trials=20 --set evaluation.trials_per_level=1",
        "run --preset spiking",
    ],
    "scan": [
        f"scan {TARGETS} --set trials=230 --set replicates=3 --out scan0",
        f"scan {TARGETS} --out scan1",
        f"scan {BIG_GRID} --set replicates=1 --out scan2",
    ],
    "predict": [
        "predict",
        f"predict {TARGETS}",
        f"predict {TARGETS} --over trials=1000:1000:10000",
    ],
    "plot, a run": [f"plot run{i}" for i in range(3)],
    "plot, a scan": [f"plot scan{i}" for i in range(3)],
    "analyse": [f"analyse full{i} --out analysis{i}" for i in range(3)],
    "export": [f"export run{i} --out trials{i}.csv" for i in range(3)],
    "fit": [f"fit trials{i}.csv --curve weibull --lapse free" for i in range(3)],
}


def shell(line, folder, **environment):
    """Wall seconds and peak GB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "lawgold", *line.split()],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"lawgold {line} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e9


def commands():
    print("| Command | Cold | Small | Usual | Tenfold | Peak GB |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as cold, tempfile.TemporaryDirectory() as warm:
        for number, (name, lines) in enumerate(COMMANDS.items()):
            cache = {"NUMBA_CACHE_DIR": str(Path(cold, f"cache{number}"))}
            first = shell(lines[0], cold, **cache)
            seconds, peaks = zip(first, *(shell(x, warm, **cache) for x in lines), strict=True)
            cells = [f"{s:.1f}" for s in seconds] + [""] * (3 - len(lines))
            print(f"| `{name}` | {' | '.join(cells)} | {max(peaks):.2f} |", flush=True)


def calls(trials, full_trials, replicates, folder):
    """Each public function, on inputs of one size."""
    values, axes = {"trials": trials}, {"schedule.target_accuracy": "0.55:0.04:0.95"}
    many = {"trials": min(trials, 3000), "replicates": replicates}
    run, scan = lg.run(values, progress=False), lg.scan(many, axes, progress=False)
    full = lg.run(lg.preset("lawgold2009").replace({"trials": full_trials}), progress=False)
    table, path = pd.DataFrame(lg.export.trials(run)), Path(folder, "result.nc")
    rates = np.linspace(0.001, 0.5, trials)

    def staircase():
        stairs = lg.Staircase(lg.UpDown())
        for correct in run.correct.values[0, :30_000].tolist():
            stairs.next()
            stairs.update(correct)

    return {
        "run": lambda: lg.run(values, progress=False),
        "evaluate": lambda: lg.evaluate(run),
        "save": lambda: lg.save(run, path, overwrite=True),
        "load": lambda: lg.load(path),
        "plot.summary": lambda: lg.plot.save(lg.plot.summary(run), path.with_suffix(".png")),
        "scan": lambda: lg.scan(many, axes, progress=False),
        "optimum": lambda: lg.optimum(scan),
        "plot.scan": lambda: lg.plot.save(lg.plot.scan(scan), path.with_suffix(".png")),
        "predict": lambda: lg.predict(values, {"schedule.target_accuracy": "0.7:0.025:0.95"}),
        "learning_curves": lambda: lg.learning_curves(full),
        "optimal_readout": lambda: lg.optimal_readout(full),
        "weight_map": lambda: lg.weight_map(full),
        "neurometric_thresholds": lambda: lg.neurometric_thresholds(full),
        "choice_probability": lambda: lg.choice_probability(full),
        "specificity": lambda: lg.specificity(full),
        "fit": lambda: lg.fit(table, curve="weibull", lapse="free"),
        "export.trials": lambda: lg.export.trials(run),
        "analytic.relative_gain": lambda: lg.analytic.relative_gain(rates),
        "Staircase": staircase,
    }


def functions():
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        sizes = zip((230, *TRIALS), (2300, 2300, 10**5, 10**6), (5, 5, 50, 500), strict=True)
        for size in sizes:  # the first is a warm-up
            for name, call in calls(*size, folder).items():
                start = time.perf_counter()
                call()
                rows.setdefault(name, []).append(time.perf_counter() - start)
    print("| Function | Small | Usual | Tenfold |\n|---|---|---|---|")
    for name, seconds in rows.items():
        print(f"| `lg.{name}` | {' | '.join(f'{s:.3f}' for s in seconds[1:])} |")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["commands", "functions"]:
        {"commands": commands, "functions": functions}[part]()
