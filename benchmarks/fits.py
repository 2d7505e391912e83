"""Fits beside psignifit and beside pandas' reader: `python benchmarks/fits.py`.

With `--coverage`, how often the 95 % intervals hold the truth, over 1,000 simulated observers.
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from pathlib import Path

from timing import best, one_core, row

one_core()

import numpy as np  # noqa: E402
import openpyxl  # noqa: E402
import pandas as pd  # noqa: E402

import lawgold as lg  # noqa: E402
from lawgold.observers.psychometrics.curves import Curve  # noqa: E402
from lawgold.tables import TableOptions, read_trials  # noqa: E402

LEVELS = np.array([0.032, 0.064, 0.128, 0.256, 0.512])
WEIBULL = Curve("weibull", -1.4 * np.log(0.09), 1.4, 0.02)


def beside_psignifit() -> None:
    from psignifit import psignifit

    hits = np.random.default_rng(0).binomial(100, WEIBULL.p(LEVELS))
    # psignifit's Weibull takes logarithms of the levels.
    data = np.column_stack([np.log(LEVELS), hits, np.full(LEVELS.size, 100)])
    warnings.filterwarnings("ignore", module="psignifit")
    calls = {
        "ours": lambda: lg.fit(LEVELS, hits, 100, curve="weibull", lapse="free", bootstrap=1000),
        "peer": lambda: psignifit(data, sigmoid="weibull", experiment_type="2AFC"),
    }
    times = best(calls, 3, time.process_time)
    row("free-lapse Weibull, 1,000 samples", times["ours"], times["peer"], 5)
    print("  psignifit's default fit computes a posterior on a grid, which is a different job.")


def beside_reading(path: Path, name: str, level: np.ndarray) -> None:
    rng = np.random.default_rng(1)
    correct = (rng.random(level.size) < WEIBULL.p(level)).astype(int)
    columns = {"subject": rng.choice(["C", "Z"], level.size), "rt": rng.random(level.size).round(3)}
    pd.DataFrame(columns | {"coherence": level, "correct": correct}).to_csv(path, index=False)

    def read() -> object:
        trials = read_trials(path, TableOptions())
        return trials.level(), trials.correct()

    calls = {
        "pandas": lambda: pd.read_csv(path),
        "read and checked": read,
        "read and fitted": lambda: lg.fit(path),
        "the same, free-lapse Weibull": lambda: lg.fit(path, curve="weibull", lapse="free"),
        "the same, by subject": lambda: lg.fit(path, by="subject"),
    }
    times = best(calls, 5, time.process_time)
    peer = times.pop("pandas")
    print(f"a million trials, {name}, beside pandas only reading them")
    for job, seconds in times.items():
        row(f"  {job}", seconds, peer, 0.5)


def stray_cell(path: Path) -> None:
    book = openpyxl.Workbook()
    for cells in [
        ("coherence", "hits", "n"),
        *zip(LEVELS, [11, 13, 15, 18, 20], [20] * 5, strict=True),
    ]:
        book.active.append(cells)
    book.active["XFD1048576"] = "x"
    book.save(path)
    (seconds,) = best({"fit": lambda: lg.fit(path)}, 3, time.process_time).values()
    tracemalloc.start()
    lg.fit(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    print(f"a sheet with a stray cell at XFD1048576: {seconds:.3g} s and {peak / 1e6:.2g} MB more")


def commands(path: Path) -> None:
    lines = {
        "python -c 'pandas.read_csv(...)'": [
            "-c",
            f"import pandas; pandas.read_csv({str(path)!r})",
        ],
        "lawgold fit --json": ["-m", "lawgold", "fit", path, "--json"],
        "lawgold fit, with its figure": ["-m", "lawgold", "fit", path, "--out", path.parent],
    }
    calls = {
        name: lambda line=line: subprocess.run(
            [sys.executable, *line], check=True, capture_output=True
        )
        for name, line in lines.items()
    }
    for name, seconds in best(calls, 2).items():
        print(f"  {name:<34} {seconds:6.3g} s from a cold process")


def coverage() -> None:
    observers = {
        "logistic": (Curve("logistic", 0, 15.0, 0), LEVELS, 0),
        "Weibull": (WEIBULL._replace(lapse=0), LEVELS, 0),
        "free-lapse Weibull": (WEIBULL, LEVELS, "free"),
        "choices": (Curve("choice", 0.5, 15.0, 0), np.array([-0.256, -0.064, 0, 0.064, 0.256]), 0),
    }
    for name, (curve, level, lapse) in observers.items():
        truth = curve.parameters() | {"threshold": curve.threshold(1 - 0.5 / np.e)}
        for total in (20, 50, 100, 400):
            fits = []
            rows = np.random.default_rng(0).binomial(total, curve.p(level), (1000, level.size))
            for seed, hits in enumerate(rows):
                form = {"correct": hits, "curve": curve.kind}
                form = {"choice": hits} if curve.kind == "choice" else form
                fits.append(lg.fit(level, total=total, lapse=lapse, seed=seed, **form))
            fits = [fit for fit in fits if fit.status == lg.Status.OK]
            shares = {
                key: np.mean(
                    [f.intervals[key][0] <= truth[key] <= f.intervals[key][1] for f in fits]
                )
                for key in fits[0].intervals
            }
            covered = ", ".join(f"{key} {100 * share:.1f}" for key, share in shares.items())
            print(f"{name}, {total} trials a level, {len(fits)} fitted: {covered}", flush=True)


def coverage_with_many_levels(trials: int, observers: int = 1000) -> None:
    """Each trial has a level of its own, so the intervals come from pooled ones."""
    truth = WEIBULL.parameters()
    covered = dict.fromkeys(truth, 0)
    for seed in range(observers):
        rng = np.random.default_rng(seed)
        level = np.exp(rng.normal(-2.3, 1, trials))
        correct = rng.random(trials) < WEIBULL.p(level)
        fit = lg.fit(level, correct, curve="weibull", lapse="free", seed=seed)
        for name, (low, high) in fit.intervals.items():
            if name in truth:
                covered[name] += low <= truth[name] <= high
    shares = ", ".join(f"{name} {100 * count / observers:.1f}" for name, count in covered.items())
    print(f"free-lapse Weibull, {trials:,} trials at levels of their own: {shares}", flush=True)


if __name__ == "__main__":
    if "--coverage" in sys.argv:
        coverage()
        coverage_with_many_levels(1000)
        coverage_with_many_levels(30_000)
    else:
        beside_psignifit()
        rng = np.random.default_rng(2)
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "trials.csv")
            beside_reading(table, "each at its own level", rng.beta(1.5, 8, 10**6))
            beside_reading(table, "at five levels", rng.choice(LEVELS, 10**6))
            commands(table)
            stray_cell(Path(folder, "stray.xlsx"))
