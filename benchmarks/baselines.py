"""The perceptron and the network beside tuned NumPy and JAX, on one core.

    python benchmarks/baselines.py [FOLDER OF MNIST'S IDX FILES]

Without a folder, MNIST is downloaded. Ours is a whole `lg.scan` for the perceptron. For the
network, every program trains 28 students and tests them, on 100 images or on all. The peers neither
balance nor pre-train their students, so ours are set not to. The teacher is not timed.
"""

import sys
import time

import timing

timing.one_core()

import jax  # noqa: E402
import numpy as np  # noqa: E402
from peers import mlp_jax, mlp_numpy, perceptron_jax, perceptron_numpy  # noqa: E402

import lawgold as lg  # noqa: E402
from lawgold.learners.mlp.images import reordered  # noqa: E402
from lawgold.learners.mlp.teacher import material_for  # noqa: E402
from lawgold.simulation.training import load_inputs, train  # noqa: E402


def compare(name, calls, goals, repeats):
    """Time programs that each return their mean precision, which shows that they did the job."""
    means = {}
    timed = {key: lambda key=key: means.update({key: calls[key]()}) for key in calls}
    times = timing.best(timed, repeats, time.process_time)
    for peer, goal in goals.items():
        timing.row(f"{name}, {peer}", times["lawgold"], times[peer], goal)
    print("    mean precision:", ", ".join(f"{key} {mean:.3f}" for key, mean in means.items()))


def perceptron(replicates=1000, trials=1000):
    targets = np.arange(50, 100) / 100
    base = lg.Experiment(learner="perceptron", replicates=replicates, record={"checkpoints": 0})
    axes, size = {"schedule.target_accuracy": targets}, (targets, replicates, trials)
    calls = {
        "lawgold": lambda: lg.scan(base, axes, workers=1, progress=False).precision.values.mean(),
        "NumPy": lambda: perceptron_numpy.train(*size).mean(),
        "JAX": lambda: perceptron_jax.train(*size).mean(),
        "NumPy, two lengths": lambda: perceptron_numpy.train_reduced(*size).mean(),
    }
    compare("Figure 2", calls, {"NumPy": 5, "JAX": 2, "NumPy, two lengths": 2}, 2)


def network(data, replicates=4, trials=5000):
    targets = np.arange(65, 100, 5) / 100
    learner = lg.MLP(data=data, imbalance=1, pretraining=0)
    base = lg.Experiment(learner=learner, record={"checkpoints": 0}).resolved(scan=True)
    batch = [base.replace({"schedule.target_accuracy": target}) for target in targets]
    inputs = load_inputs(batch)
    material = material_for(base.learner, inputs, base.seed)
    training = *mlp_numpy.dense(material.training), np.float32(material.easiness)
    on_device = jax.device_put(training)

    def ours():
        return np.mean([train(batch, k, inputs)["precision"].values for k in range(replicates)])

    def peer(module, arrays):
        weights = module.train(np.tile(targets, replicates), trials, *arrays)
        return mlp_numpy.accuracy(*weights, *test).mean()

    calls = {
        "lawgold": ours,
        "NumPy": lambda: peer(mlp_numpy, training),
        "JAX": lambda: peer(mlp_jax, on_device),
    }
    for name, images, goals in (
        ("training", 100, {"NumPy": 5, "JAX": 2}),
        ("with the whole test", material.test.labels.size, {"NumPy": 2, "JAX": 2}),
    ):
        shorter = material._replace(test=reordered(material.test, np.arange(images)))
        inputs.loaded = dict.fromkeys(inputs.loaded, shorter)
        test = mlp_numpy.dense(shorter.test)
        compare(f"Network, {name}", calls, goals, 3)


if __name__ == "__main__":
    perceptron()
    network(sys.argv[1] if len(sys.argv) > 1 else "mnist")
