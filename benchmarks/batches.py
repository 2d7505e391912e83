"""The network learning in batches, beside tuned NumPy with its BLAS, on one core.

    python benchmarks/batches.py [FOLDER OF MNIST'S IDX FILES]

Without a folder, MNIST is downloaded. Every program trains 28 students and tests them on 100
images. The peers neither balance nor pre-train their students, so ours are set not to. The teacher
is not timed. A second peer has an easier job: random images, and no staircase.
"""

import sys
import time
from functools import partial

import timing

timing.one_core()

import numpy as np  # noqa: E402
from peers import mlp_batches_numpy as peer  # noqa: E402
from peers.mlp_numpy import dense  # noqa: E402

import lawgold as lg  # noqa: E402
from lawgold.learners.mlp.images import reordered  # noqa: E402
from lawgold.learners.mlp.teacher import material_for  # noqa: E402
from lawgold.simulation.training import load_inputs, train  # noqa: E402

TARGETS, REPLICATES, TRIALS = np.arange(65, 100, 5) / 100, 4, 5120


def network(data, choices):
    extra = {"learner.imbalance": 1} if choices == 2 else {"feedback.kind": "answer"}
    learner = lg.MLP(data=data, choices=choices, pretraining=0)
    base = lg.Experiment(learner=learner, trials=TRIALS, record={"checkpoints": 0}).replace(extra)
    inputs = load_inputs([base])
    material = material_for(base.learner, inputs, base.seed)
    material = material._replace(test=reordered(material.test, np.arange(100)))
    inputs.loaded = dict.fromkeys(inputs.loaded, material)
    training, test = (
        (*dense(material.training), np.float32(material.easiness)),
        dense(material.test),
    )
    means = {}

    def ours(cells):
        results = [train(cells, k, inputs)["precision"].values for k in range(REPLICATES)]
        means["lawgold"] = np.mean(results)

    def theirs(program, batch):
        weights = program(np.tile(TARGETS, REPLICATES), TRIALS, *training, choices, batch)
        means[f"NumPy's {program.__name__}"] = peer.accuracy(*weights, *test).mean()

    for batch in 2, 32, 256:
        changes = ({"learner.batch": batch, "schedule.target_accuracy": it} for it in TARGETS)
        calls = {
            "ours": partial(ours, [base.replace(it).resolved(scan=True) for it in changes]),
            "same": partial(theirs, peer.train, batch),
            "easier": partial(theirs, peer.train_unscheduled, batch),
        }
        times = timing.best(calls, 2, time.process_time)
        timing.row(f"{choices} classes, batch {batch}", times["ours"], times["same"], 1)
        print(f"    with no staircase, NumPy takes {times['easier'] / times['ours']:.2f}× our time")
        print("    test accuracy:", ", ".join(f"{key} {mean:.2f}" for key, mean in means.items()))


if __name__ == "__main__":
    for choices in 2, 10:
        network(sys.argv[1] if len(sys.argv) > 1 else "mnist", choices)
