"""The full Law and Gold model and its analyses, on one core: `python benchmarks/lawgold2009.py`.

Times are CPU times. The exit status is 1 if a target is missed.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

from timing import best, one_core, row

one_core()

import numpy as np  # noqa: E402
from peers import lawgold2009_numpy as peer  # noqa: E402

import lawgold as lg  # noqa: E402
from lawgold.analysis.choices import roc_areas  # noqa: E402

PRESET = lg.preset("lawgold2009")
TRIALS, DENSE_TRIALS = 20_000, 200
MEMORY_LIMIT = 500e6
UNTESTED = {"record.checkpoints": 0, "evaluation.trials_per_level": 1}  # the peers only train
timed = partial(best, clock=time.process_time)


def whole_run() -> bool:
    """The command as typed: start-up, 100,000 trials, 21 frozen tests, the files and the figure."""
    for trials in (100, PRESET.trials):  # the first fills the cache of compiled code
        with tempfile.TemporaryDirectory() as folder:
            command = f"-m lawgold run --preset lawgold2009 --set trials={trials} --out".split()
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            child = subprocess.Popen([sys.executable, *command, folder], **quiet)
            _, status, usage = os.wait4(child.pid, 0)
        if status:
            raise RuntimeError("lawgold run failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"lawgold run, {trials:,} trials: {usage.ru_utime + usage.ru_stime:.2f} s, peak memory "
        f"{peak / 1e6:.0f} MB   limit {MEMORY_LIMIT / 1e6:.0f} MB"
    )
    return peak < MEMORY_LIMIT


def training() -> bool:
    """The peers do not pay for factorising their matrices."""
    experiment = PRESET.replace({"trials": TRIALS, **UNTESTED})
    result = lg.run(experiment, progress=False).isel(replicate=0)
    names = ("baseline", "preferred_gain", "null_gain", "fano_factor")
    library = {name: result[name].values[:200] for name in names}
    kronecker, dense = peer.kronecker(), peer.dense()
    theirs = peer.train(kronecker, TRIALS, library)
    print(
        f"error rate over {TRIALS:,} trials of the same cells: lawgold "
        f"{result.training_error_rate:.3f}, peer {theirs['error_rate']:.3f}"
    )
    calls = {
        "ours": lambda: lg.run(experiment, progress=False),
        "kronecker": lambda: peer.train(kronecker, TRIALS, library),
        "dense": lambda: peer.train(dense, DENSE_TRIALS, library),
    }
    times = timed(calls)
    ours, fast, slow = 1e6 * np.divide([*times.values()], [TRIALS, TRIALS, DENSE_TRIALS])
    met = row("a trial, beside Kronecker NumPy", ours, fast, 3, "µs")
    return row("a trial, beside the authors' method", ours, slow, 3, "µs") and met


def ranking() -> bool:
    rng = np.random.default_rng(0)
    responses = np.maximum(rng.normal(10, 6, (2000, 7200)), 0).astype(np.float32)
    choices = rng.random(2000) < 0.5
    calls = {
        "ours": lambda: roc_areas(responses, choices[None])[0],
        "peer": lambda: peer.roc_areas(responses, choices),
    }
    np.testing.assert_allclose(calls["ours"](), calls["peer"](), atol=1e-5)
    return row("7,200 ROC areas, beside SciPy's ranks", *timed(calls, 3).values(), 2)


def analyses() -> None:
    result = lg.run(PRESET, progress=False)
    calls = {
        "lg.run": partial(lg.run, PRESET, progress=False),
        "learning_curves": partial(lg.learning_curves, result),
        "neurometric_thresholds": partial(lg.neurometric_thresholds, result),
        "weight_map": partial(lg.weight_map, result),
        "weight_map, 21 checkpoints": partial(lg.weight_map, result, at="all"),
        "choice_probability": partial(lg.choice_probability, result),
        "choice_probability, 21 checkpoints": partial(lg.choice_probability, result, at="all"),
        "specificity, 17 rotations": partial(lg.specificity, result),
    }
    for name, seconds in timed(calls, 3).items():
        print(f"{name:<40} lawgold {seconds:8.3g} s")


if __name__ == "__main__":
    # A child starts from its parent's peak memory, so the command goes first.
    met = [whole_run(), training(), ranking()]
    analyses()
    sys.exit(not all(met))
