"""The MT learner with more than two directions, on one core: python benchmarks/choices.py

First its training beside tuned JAX, and then how a whole default run grows with the directions.
With the argument `test`, it prints the frozen test's errors, which docs/choices.md sums up.
"""

import timing

timing.one_core()

import sys  # noqa: E402
import time  # noqa: E402
import tracemalloc  # noqa: E402
from unittest.mock import patch  # noqa: E402

import numpy as np  # noqa: E402
from frozen_test import print_errors  # noqa: E402

import lawgold as lg  # noqa: E402
from lawgold.experiment.grid import Grid  # noqa: E402
from lawgold.learners.mt.pools.learner import PoolsBatch  # noqa: E402
from lawgold.simulation.scans.plan import Plan  # noqa: E402
from lawgold.simulation.training import load_inputs, train  # noqa: E402

TRIALS = 3000


def around(count):
    return [360 * k / count - 90 for k in range(count)]


def compare(name, count, targets):
    from peers import pools_jax

    changes = {"trials": TRIALS, "task.directions": around(count), "record.checkpoints": 0}
    base = lg.preset("wilson2019").replace(changes)
    grid = Grid(base.given(), {"schedule.target_accuracy": targets})
    inputs = load_inputs(grid.cells)
    # As a scan divides them, so that each batch's weights stay in the cache.
    jobs = Plan(grid, np.ones((len(targets), 1), bool)).jobs(workers=1)
    batches = [batch.experiments for job in jobs for batch in job]

    def error_rate():
        return np.hstack(
            [train(one, 0, inputs)["training_error_rate"].values for one in batches]
        ).mean()

    calls = {
        "lawgold": error_rate,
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


def test_cases():
    """Each learner, and the trials a level that it is quick enough to count."""
    told = {"task.directions": around(4), "feedback.kind": "answer"}
    four, quiet = lg.Experiment().replace(told), {"learner.decision_noise": 0}
    many = four.replace({"task.directions": around(36)})
    small = {"learner.neurons": 720, "learner.learning_rate": 7e-6, "learner.weight_norm": 0.2}
    correlated = small | quiet | {"learner.copies": 36, "learner.correlation": 0.5}
    few = small | quiet | {"learner.neurons": 50}
    return {
        "4": (four, 3000),
        "4, from 720 correlated neurons, without decision noise": (
            four.replace(correlated),
            10_000,
        ),
        "4, from 50 neurons, without decision noise": (four.replace(few), 30_000),
        "36, from 720 neurons": (many.replace(small), 8000),
        "36, without decision noise": (many.replace(quiet), 1500),
    }


if __name__ == "__main__" and sys.argv[1:] == ["test"]:
    print_errors(test_cases())
elif __name__ == "__main__":
    print("Microseconds for each learner and trial")
    for count in (4, 8):
        compare("one learner", count, [0.75])
        compare("11 targets", count, np.linspace(0.45, 0.95, 11))
    print("A default run, with its 21 frozen tests: time and peak memory")
    for count in (4, 8, 16, 36, 120, 360):
        growth(count)
