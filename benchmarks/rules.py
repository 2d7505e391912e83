"""Rules and designs on 11 targets, on one core: python benchmarks/rules.py

The built-in rules and the designs are set against tuned JAX, a user's scalar rule against the
built-in one, and a per-synapse rule against tuned NumPy. Users' rules are timed once compiled.
"""

import time

import timing

timing.one_core()

import numpy as np  # noqa: E402
from peers import mt_jax, mt_numpy  # noqa: E402

import lawgold as lg  # noqa: E402
from lawgold.learners.mt.learner import MTBatch  # noqa: E402
from lawgold.simulation.training import load_inputs, train  # noqa: E402

MTBatch.test = lambda *_: {}  # the peers only train

TARGETS, TRIALS, SOFT_BOUND = np.linspace(0.5, 1, 11), 2000, 0.02
PAIRS = (-90, 90), (-180, 0)
# Our changes, and the peer's.
CASES = {rule: ({"learner.rule": rule}, {"rule": rule}) for rule in mt_jax.RULES} | {
    "partial feedback": ({"feedback.share": 0.5}, {"share": 0.5}),
    "false feedback": ({"feedback.false_share": 0.2}, {"false_share": 0.2}),
    "a prior": ({"task.prior": 0.8}, {"prior": 0.8}),
    "two conditions": (
        {"conditions": [{"task.directions": pair} for pair in PAIRS]},
        {"conditions": PAIRS},
    ),
}


def scalar(trial, memory):
    return trial.choice * (trial.reward - trial.expected_reward) if trial.feedback else 0.0


def soft_bounds(trial, memory, weights, responses):
    return scalar(trial, memory) * responses * (1 - (weights / SOFT_BOUND) ** 2)


def ours(changes):
    base = lg.preset("wilson2019").replace({"trials": TRIALS, "record.checkpoints": 0} | changes)
    base = base.resolved(scan=True)
    batch = [base.replace({"schedule.target_accuracy": target}) for target in TARGETS]
    inputs = load_inputs(batch)
    return lambda: train(batch, 0, inputs)


def compare(name, call, peer, goal):
    seconds = timing.best({"ours": call, "peer": peer}, 5, time.process_time).values()
    timing.row(name, *(1e6 * each / (TARGETS.size * TRIALS) for each in seconds), goal, "µs")


if __name__ == "__main__":
    print("Microseconds for each learner and trial")
    for name, (changes, same) in CASES.items():
        compare(f"{name}, JAX", ours(changes), lambda k=same: mt_jax.train(TARGETS, TRIALS, **k), 4)
    compare("own scalar rule, the built-in", ours({"learner.rule": scalar}), ours({}), 0.67)
    compare(
        "own per-synapse rule, NumPy",
        ours({"learner.rule": soft_bounds}),
        lambda: mt_numpy.train(TARGETS, TRIALS, soft_bound=SOFT_BOUND),
        2,
    )
