"""A spiking trial beside a plain Brian2 network: `python benchmarks/spiking.py`.

The peer is a Poisson group and its synapses inside one `run()`, on the Cython target, with no
learning. Its first run compiles, which is not timed. Our time is all of `lg.run`: building the
network, training, and a frozen test of two trials.
"""

import resource
import subprocess
import sys
import tempfile
import time

from timing import best, one_core, row

one_core()

import brian2 as b2  # noqa: E402
import numpy as np  # noqa: E402

import lawgold as lg  # noqa: E402
from lawgold.learners.mt.population import gains_for  # noqa: E402

TRIALS = 200


def plain_network(rates: np.ndarray) -> b2.Network:
    b2.prefs.codegen.target = "cython"
    clock = b2.Clock(1 * b2.ms, name="steps")
    neurons = b2.PoissonGroup(rates.size, rates * b2.Hz, clock=clock, name="neurons")
    unit = b2.NeuronGroup(1, "y : 1", clock=clock, name="unit")
    synapses = b2.Synapses(neurons, unit, "w : 1", on_pre="y_post += w", clock=clock, name="links")
    synapses.connect(i=np.arange(rates.size), j=0)
    synapses.w = np.random.default_rng(0).normal(0, 0.002, rates.size)
    return b2.Network(neurons, unit, synapses)


def beside_brian(neurons: int, target: float) -> None:
    changes = {"trials": TRIALS, "learner.neurons": neurons}
    test = {"evaluation.levels": 2, "evaluation.trials_per_level": 1}
    experiment = lg.preset("spiking").replace(changes | test)
    learner = lg.run(experiment, progress=False).isel(replicate=0)
    rates = (
        learner.baseline
        + learner.level.mean().item()
        * gains_for({n: learner[n].values for n in learner}, lg.Task(), 30)[1]
    )
    network = plain_network(rates.values)
    calls = {
        "ours": lambda: lg.run(experiment, progress=False),
        "peer": lambda: network.run(TRIALS * b2.second, namespace={}),
    }
    times = best(calls, 2, time.process_time)
    ours, peer = (1000 * times[name] / TRIALS for name in calls)
    row(f"a 1 s trial of {neurons:,} neurons", ours, peer, target, "ms")


def command(*settings: str) -> None:
    """CPU time and peak memory of the preset. Call it in order of size: the peak never falls."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["run", "--preset", "spiking", *(f"--set={s}" for s in settings)]
        call = [sys.executable, "-m", "lawgold", *arguments, "--out", folder]
        subprocess.run(call, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    megabytes = after.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"lawgold {' '.join(arguments)}: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    command("trials=10", "evaluation.trials_per_level=1")
    command()
    beside_brian(7200, 2)
