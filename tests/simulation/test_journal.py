"""An interrupted run resumes to the identical result."""

import errno
import os
import random
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import lawgold as lg
from lawgold.results.pieces import read_piece
from lawgold.simulation import journal, running, training

SMALL = lg.Experiment(trials=60, replicates=2, learner={"neurons": 128}, record={"checkpoints": 2})
PHASES = [
    {"schedule": "ramp"},
    {"schedule": "up-down", "task.directions": (-20, 20)},
    {"learner.learning_rate": 1e-12},
]
SPIKING = {
    "learner": {"kind": "spiking", "neurons": 72, "record_trials": [3, 25], "decision_bound": 30},
    "evaluation": {"levels": 2, "trials_per_level": 2},
    "trials": 30,
    "replicates": 1,
}


@pytest.fixture
def calls(monkeypatch):
    """The trials of each call of the loop, which are made short. `budget` of them are allowed."""

    class Calls(list):
        budget = np.inf

    def advance(learner, schedule, noise, log, trials, *rest):
        if made.budget == 0:
            raise KeyboardInterrupt
        made.budget -= 1
        made.append(len(trials))
        real(learner, schedule, noise, log, trials, *rest)

    made, real = Calls(), training.advance
    monkeypatch.setattr(training, "advance", advance)
    monkeypatch.setattr(training, "WORK_PER_CALL", 1500)
    monkeypatch.setattr(journal.Page, "is_due", lambda _: True)
    return made


def interrupt(calls, after, *arguments, **options):
    calls.budget = after
    with pytest.raises(KeyboardInterrupt):
        lg.run(*arguments, workers=1, **options)
    calls.budget = np.inf


def assert_resumes(calls, folder, experiment, **options):
    """Stop it again and again: no trial is done twice, and the result is as if it never was."""
    calls.clear()
    whole = lg.run(experiment, workers=1, **options)
    trials, budget = sum(calls), max(len(calls) // 5, 1)
    calls.clear()
    for attempt in count():
        calls.budget = budget + attempt % 2
        try:
            result = lg.run(experiment, workers=1, out=folder, **options)
            break
        except KeyboardInterrupt:
            assert attempt < 10
    assert attempt > 1 and sum(calls) == trials
    xr.testing.assert_identical(result, whole)
    xr.testing.assert_identical(lg.load(folder), whole)
    assert list(result.variables) == list(whole.variables)
    assert not (folder / "pieces").exists()


def slow(*changes):
    return [pytest.param(one, marks=pytest.mark.slow) for one in changes]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"phases": PHASES},
        {"record": {"checkpoints": 0, "trials": False, "weights": False, "state": False}},
        *slow(
            {"schedule": "oracle"},
            {"task.directions": (0, 120, 240), "feedback.kind": "answer"},
            {"schedule": "constant-stimuli", "learner.expectation": "sequential"},
            *({"learner": kind, "trials": 3000} for kind in ("perceptron", "gradient", "bayesian")),
            {"learner": {"kind": "mlp", "data": "digits"}},
            SPIKING,
        ),
    ],
)
def test_ctrl_c_loses_nothing(calls, tmp_path, changes):
    assert_resumes(calls, tmp_path, SMALL.replace(changes))


def test_a_continued_run_resumes_with_its_edits_but_not_from_another_start(calls, tmp_path):
    start = lg.run(SMALL.replace({"replicates": 3}), workers=1).sel(replicate=[0, 2])
    start["weights"] *= -1
    assert_resumes(calls, tmp_path / "a", {"trials": 50}, start=start)
    calls.budget = np.inf
    interrupt(calls, 2, {"trials": 50}, start=start, out=tmp_path / "b")
    start["weights"] *= 2
    with pytest.raises(lg.InputError, match="pieces of a different result"):
        lg.run({"trials": 50}, start=start, out=tmp_path / "b")


class Steady:
    def next(self):
        return 0.5

    def update(self, correct):
        pass


def test_with_your_own_class_finished_replicates_are_kept(calls, tmp_path):
    own = SMALL.replace({"schedule": Steady()})
    interrupt(calls, 8, own, out=tmp_path)
    calls.clear()
    result = lg.run(own, out=tmp_path)
    assert sum(calls) == 60
    xr.testing.assert_identical(result, lg.run(own))


def test_history_is_written_once_and_a_damaged_piece_is_made_again(calls, tmp_path):
    one = SMALL.replace({"replicates": 1})
    for _ in range(2):
        interrupt(calls, 2, one, out=tmp_path)
    files = [path for path in tmp_path.glob("pieces/*") if "states" not in path.name]
    groups = [group for path in files for group in read_piece(path)]
    levels = [v.values.size for group in groups for k, v in group.items() if k.startswith("level@")]
    assert sum(levels) == sum(calls)
    files[0].write_bytes(files[0].read_bytes()[:100])
    xr.testing.assert_identical(lg.run(one, out=tmp_path), lg.run(one))


def test_other_work_or_code_never_goes_on_from_it(calls, tmp_path, monkeypatch):
    interrupt(calls, 2, SMALL, out=tmp_path)
    with pytest.raises(lg.InputError, match="its seed is the default, not 1"):
        lg.run(SMALL.replace({"seed": 1}), out=tmp_path)
    newer = running.code_versions([SMALL]) | {"numpy": "99"}
    monkeypatch.setattr(running, "code_versions", lambda _: newer)
    with pytest.raises(lg.InputError, match=r"used numpy .*, not 99"):
        lg.run(SMALL, out=tmp_path)
    calls.clear()
    lg.run(SMALL, out=tmp_path, overwrite=True, workers=1)
    assert sum(calls) == 120


def test_a_full_disk_stops_the_run_and_keeps_what_was_saved(calls, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def due_once_the_writer_has_failed(page):
        if page.journal.unwritten:
            page.journal.writer.join()
        page._check()
        return True

    interrupt(calls, 2, SMALL, out=tmp_path)
    saved = sum(calls)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(np.lib.format, "write_array_header_1_0", full)
        patch.setattr(journal, "SECONDS", 0.02)
        patch.setattr(journal, "NOTICE_SECONDS", 0.01)
        patch.setattr(journal.Page, "is_due", due_once_the_writer_has_failed)
        lg.run(SMALL, out=tmp_path, workers=1)
    calls.clear()
    result = lg.run(SMALL, out=tmp_path, workers=1)
    assert sum(calls) == 120 - saved
    xr.testing.assert_identical(result, lg.run(SMALL))


HURRIED = """
import sys, lawgold as lg
from lawgold.simulation import journal
journal.SECONDS, journal.NOTICE_SECONDS = 0.06, 0.02
lg.run({"trials": 150_000, "replicates": 5}, out=sys.argv[1], workers=2)
"""


@pytest.mark.slow
def test_kills_at_random_moments(tmp_path):
    def saved():
        return set(tmp_path.glob("pieces/piece-*"))

    environment = os.environ | {"PYTHONPATH": str(Path(lg.__file__).parents[1])}
    command, rng = [sys.executable, "-c", HURRIED, tmp_path], random.Random(0)
    for _ in range(3):
        before, process = saved(), subprocess.Popen(command, env=environment)
        while process.poll() is None and len(saved() - before) < 2:
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.06))
        process.kill()
        assert process.wait() != 0
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "Resuming" in done.stderr
    xr.testing.assert_identical(lg.load(tmp_path), lg.run({"trials": 150_000, "replicates": 5}))
