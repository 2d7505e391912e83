"""MT training beside tuned NumPy and JAX, on one core: python benchmarks/mt.py

Every program draws its population and its noise. The peers have no frozen test, so ours is cut to
two levels; benchmarks/scan.py times it with the whole one.
"""

import timing

timing.one_core()

import numpy as np  # noqa: E402
from peers import mt_jax, mt_numpy  # noqa: E402

import lawgold as lg  # noqa: E402
from lawgold.learners.mt.learner import MTBatch  # noqa: E402
from lawgold.simulation.training import load_inputs, train  # noqa: E402

MTBatch.test = lambda *_: {}  # the peers only train. scan.py times the frozen test too


def compare(name, targets, trials, neurons, goals):
    changes = {"trials": trials, "learner.neurons": neurons, "record.checkpoints": 0}
    base = lg.preset("wilson2019").replace(changes).resolved(scan=True)
    batch = [base.replace({"schedule.target_accuracy": target}) for target in targets]
    inputs = load_inputs(batch)
    calls = {
        "lawgold": lambda: train(batch, 0, inputs),
        "NumPy": lambda: mt_numpy.train(targets, trials, neurons),
        "JAX": lambda: mt_jax.train(targets, trials, neurons),
    }
    each = {k: 1e6 * t / (len(targets) * trials) for k, t in timing.best(calls, 7).items()}
    for peer, goal in goals.items():
        timing.row(f"{name}, {peer}", each["lawgold"], each[peer], goal, "µs")


if __name__ == "__main__":
    eleven = np.linspace(0.5, 1, 11)
    print("Microseconds for each learner and trial")
    for trials in (500, 3000):
        compare(f"11 targets, {trials} trials", eleven, trials, 7200, {"NumPy": 10, "JAX": 4})
        compare(f"one learner, {trials} trials", [0.85], trials, 7200, {"NumPy": 5, "JAX": 2.5})
    for neurons in (650, 72_000):
        compare(f"11 targets, {neurons} neurons", eleven, 1000, neurons, {"NumPy": 2, "JAX": 2})
        compare(f"one learner, {neurons} neurons", [0.85], 1000, neurons, {"NumPy": 2, "JAX": 2})
