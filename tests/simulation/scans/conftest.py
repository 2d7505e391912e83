import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import lawgold as lg
from lawgold.simulation.scans import work


@pytest.fixture
def small():
    return lg.Experiment(
        trials=60, replicates=3, learner={"neurons": 600}, record={"checkpoints": 2}
    )


@pytest.fixture
def trained(monkeypatch):
    """The size of each batch that this process trains."""
    sizes, train = [], work.train

    def counting(experiments, *rest):
        sizes.append(len(experiments))
        return train(experiments, *rest)

    monkeypatch.setattr(work, "train", counting)
    return sizes


@pytest.fixture(scope="session")
def python():
    """Start Python in a new process that finds this lawgold. All are ended with the session."""
    started = []
    environment = os.environ | {"PYTHONPATH": str(Path(lg.__file__).parents[1])}

    def start(*arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        command = [sys.executable, *map(str, arguments)]
        started.append(subprocess.Popen(command, env=environment, **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait
