"""Predicting beside simulating, on one core: python benchmarks/predict.py"""

import timing

timing.one_core()

import subprocess  # noqa: E402
import sys  # noqa: E402
import tempfile  # noqa: E402

import lawgold as lg  # noqa: E402

# `lawgold run`, as it would be with no theory.
WITHOUT = """
from lawgold.__main__ import program
import lawgold.theory.meanfield.coverage as coverage
coverage.SCHEDULES = ()
program()
"""
WITH = "from lawgold.__main__ import program; program()"


def curve(name, experiment, axes, goal):
    experiment = experiment.replace({"replicates": 100})
    calls = {
        "predict": lambda: lg.predict(experiment, axes, progress=False),
        "scan": lambda: lg.scan(experiment, axes, workers=1, progress=False),
    }
    times = timing.best(calls, 3)
    timing.row(name, times["predict"], times["scan"], goal)


def run(name, *arguments):
    def call(script):
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-c", script, "run", *arguments, "--out", folder]
            subprocess.run(command, check=True, capture_output=True)

    times = timing.best({"with": lambda: call(WITH), "without": lambda: call(WITHOUT)})
    timing.row(name, times["with"], times["without"], 0.9)


if __name__ == "__main__":
    eleven = {"schedule.target_accuracy": "0.5:0.05:1"}
    print("The peer is lawgold's own scan, with 100 replicates")
    curve("11 targets, 3,000 trials", lg.Experiment(), eleven, 20)
    curve("11 targets, wilson2019", lg.preset("wilson2019"), eleven, 5)
    print("The peer is the same command without the prediction")
    run("lawgold run")
    run("lawgold run --preset lawgold2009", "--preset", "lawgold2009")
