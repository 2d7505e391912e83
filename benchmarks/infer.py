"""`infer` beside PsyTrack, on one core; and how its time and memory grow with the trials.

python benchmarks/infer.py
"""

import resource
import sys
import time

from timing import best, one_core, row

one_core()

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
from peers import psytrack_model  # noqa: E402
from scipy.special import ndtr  # noqa: E402

import lawgold as lg  # noqa: E402


def animal(trials: int) -> pd.DataFrame:
    """One that learns, with a bias that comes and goes, in sessions of 500 trials."""
    rng, trial = np.random.default_rng(0), np.arange(trials)
    signed = rng.choice([-1, -0.5, -0.25, 0.25, 0.5, 1], trials)
    sensitivity, bias = 2 * (1 - np.exp(-2 * trial / trials)), 0.4 * np.sin(trial / 300)
    choice = np.where(rng.random(trials) < ndtr(sensitivity * signed + bias), 1, -1)
    return pd.DataFrame({"signed_level": signed, "choice": choice, "session": trial // 500})


def main() -> None:
    table = animal(10_000)
    calls = {
        "10,000 trials, with intervals and bands": lambda: lg.infer(table, progress=False),
        "and a forecast of 5,000": lambda: lg.infer(table, forecast=5000, progress=False),
        "all five rules": lambda: lg.infer(table, rule="all", progress=False),
    }
    (name, ours), *others = best(calls, 3, time.process_time).items()
    choice = table.choice.to_numpy()
    start = time.process_time()
    psytrack_model.fit(psytrack_model.features(table.signed_level.to_numpy(), choice), choice)
    row(name, ours, time.process_time() - start, 30)
    for name, seconds in others:
        print(f"{name:<40} lawgold {seconds:8.4g} s")

    for trials in 100_000, 1_000_000:
        table, start = animal(trials), time.process_time()
        lg.infer(table, progress=False)
        print(f"{f'{trials:,} trials':<40} lawgold {time.process_time() - start:8.4g} s")
    unit = 1 if sys.platform == "darwin" else 1024
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
