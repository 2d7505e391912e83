"""The MT learner with more than two directions, on one core: python benchmarks/choices.py

First its training beside tuned JAX, and then how a whole default run grows with the directions.
With the argument `test`, it prints the table of the frozen test's errors in docs/choices.md.
"""

import timing

timing.one_core()

import sys  # noqa: E402
import time  # noqa: E402
import tracemalloc  # noqa: E402
from unittest.mock import patch  # noqa: E402

import numpy as np  # noqa: E402

import lawgold as lg  # noqa: E402
from lawgold.learners.mt.pools.learner import PoolsBatch  # noqa: E402
from lawgold.simulation.training import load_inputs, train  # noqa: E402

TRIALS = 3000
QUIET = {"learner.decision_noise": 0}
SMALL = {"learner.neurons": 720, "learner.learning_rate": 7e-6, "learner.weight_norm": 0.2}
CORRELATED = SMALL | {"learner.copies": 36, "learner.correlation": 0.5}
# A name, the directions, any changes, and the trials to count at each level.
CASES = [
    ("4", 4, {}, 4000),
    ("4, from 720 correlated neurons, without decision noise", 4, CORRELATED | QUIET, 15_000),
    (
        "4, from 50 neurons, without decision noise",
        4,
        SMALL | QUIET | {"learner.neurons": 50},
        40_000,
    ),
    ("36, from 720 neurons", 36, SMALL, 10_000),
    ("36, without decision noise", 36, QUIET, 2000),
]


def around(count):
    return [360 * k / count - 90 for k in range(count)]


def compare(name, count, targets):
    from peers import pools_jax

    changes = {"trials": TRIALS, "task.directions": around(count), "record.checkpoints": 0}
    base = lg.preset("wilson2019").replace(changes).resolved(scan=True)
    batch = [base.replace({"schedule.target_accuracy": target}) for target in targets]
    inputs = load_inputs(batch)
    calls = {
        "lawgold": lambda: train(batch, 0, inputs)["training_error_rate"].values.mean(),
        "JAX": lambda: pools_jax.train(around(count), targets, TRIALS)["error_rate"].mean(),
    }
    with patch.object(PoolsBatch, "test", lambda *_: {}):  # the peer only trains
        times, errors = timing.best(calls, 3, time.process_time), [f() for f in calls.values()]
    ours, peer = (1e6 * seconds / (len(targets) * TRIALS) for seconds in times.values())
    timing.row(
        f"{count} pools, {name} (errors {errors[0]:.2f}, {errors[1]:.2f})", ours, peer, 3, "µs"
    )


def growth(count):
    def run():
        lg.run({"task.directions": around(count)}, progress=False)

    seconds = timing.best({"run": run}, 3 if count < 100 else 1, time.process_time)["run"]
    tracemalloc.start()
    run()
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    each = f"{1000 * seconds / count:5.1f} ms and {megabytes / count:4.1f} MB for each"
    print(f"{count:3} directions {seconds:6.3f} s {megabytes:6.0f} MB   {each}", flush=True)


def test_errors(name, count, changes, trials):
    """The frozen test's noise, and its bias ± the standard error of counting."""
    told = {"task.directions": around(count), "feedback.kind": "answer", "record.checkpoints": 0}
    run = lg.run(told | changes, progress=False)
    counting = {"method": "simulate", "trials_per_level": trials}
    expected = np.array([lg.evaluate(run, seed=seed).precision.item() for seed in range(20)])
    counted = [lg.evaluate(run, evaluation=counting, seed=s).precision.item() for s in range(8)]
    spread = 100 * expected.std(ddof=1) / expected.mean()
    bias = 100 * (expected.mean() / np.mean(counted) - 1)
    error = 100 * np.std(counted, ddof=1) / np.sqrt(len(counted)) / np.mean(counted)
    print(f"| {name} | {spread:.2f} % | {bias:+.1f} ± {error:.1f} % |", flush=True)


if __name__ == "__main__" and sys.argv[1:] == ["test"]:
    for case in CASES:
        test_errors(*case)
elif __name__ == "__main__":
    print("Microseconds for each learner and trial")
    for count in (4, 8):
        compare("one learner", count, [0.75])
        compare("11 targets", count, np.linspace(0.45, 0.95, 11))
    print("A default run, with its 21 frozen tests: time and peak memory")
    for count in (4, 8, 16, 36, 120, 360):
        growth(count)
