import errno
import os
import pickle
import random
import shutil
import signal
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
import xarray as xr

import lawgold as lg
from lawgold.results import pieces
from lawgold.simulation.scans import driver, store, work
from lawgold.simulation.scans.measures import measures_digest

TARGET = "schedule.target_accuracy"
AXES = {TARGET: [0.7, 0.8]}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.name[0] != "."}


def test_only_what_is_missing_is_computed_and_nothing_is_removed(small, trained, tmp_path):
    def computed(replicates, targets):
        trained.clear()
        experiment = small.replace({"replicates": replicates})
        result = lg.scan(experiment, {TARGET: targets}, out=tmp_path)
        count = sum(trained)
        xr.testing.assert_identical(result, lg.scan(experiment, {TARGET: targets}))
        xr.testing.assert_identical(result, lg.load(tmp_path))
        return count

    assert computed(3, [0.7, 0.8]) == 6
    assert computed(3, [0.7, 0.8]) == 0
    assert computed(4, [0.9, 0.8, 0.7]) == 6
    assert not list(tmp_path.glob("result-*"))
    assert computed(2, [0.8]) == 0
    assert lg.load(tmp_path / "result-1.nc").precision.shape == (3, 4)
    assert computed(4, [0.7, 0.8, 0.9]) == 0


@pytest.mark.parametrize(
    ("changes", "axes", "message"),
    [
        ({"trials": 61}, AXES, "its trials is 60, not 61"),
        ({"record.trials": True}, AXES, "record.trials"),
        ({}, {"seed": [1]}, f"its list of axes is {TARGET}"),
    ],
)
def test_a_different_experiment_is_refused(small, tmp_path, changes, axes, message):
    lg.scan(small, AXES, out=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(lg.InputError, match=message):
        lg.scan(small.replace(changes), axes, out=tmp_path)
    assert contents(tmp_path) == before
    replaced = lg.scan(small.replace(changes), axes, out=tmp_path, overwrite=True)
    xr.testing.assert_identical(replaced, lg.scan(small.replace(changes), axes))


def test_another_version_is_refused(small, tmp_path, monkeypatch):
    lg.scan(small, AXES, out=tmp_path)
    newer = driver.code_versions([small]) | {"numpy": "99"}
    monkeypatch.setattr(driver, "code_versions", lambda _: newer)
    with pytest.raises(lg.InputError, match=r"used numpy .*, not 99"):
        lg.scan(small, AXES, out=tmp_path)


def test_a_changed_input_file_is_never_served_stale(small, tmp_path):
    table, out = tmp_path / "a.csv", tmp_path / "out"
    table.write_text("coherence\n" + "0.5\n" * 60)
    replay = small.replace({"schedule": lg.Replay(file=table)})
    lg.scan(replay, {"seed": [1]}, out=out)
    table.write_text("coherence\n" + "0.4\n" * 60)
    with pytest.raises(lg.InputError, match=r"its schedule\.file is"):
        lg.scan(small.replace({"schedule": lg.Replay(file=table)}), {"seed": [1]}, out=out)


def test_without_pieces_an_earlier_result_with_the_same_labels_is_kept(small, tmp_path):
    def scan(window):
        shutil.rmtree(tmp_path / "pieces", ignore_errors=True)
        named = {"slow": {"kind": "running-average", "window": window}, "other": {"kind": "oracle"}}
        return lg.scan(small, {"schedule": named}, out=tmp_path)

    first = scan(10)
    scan(10)
    assert not list(tmp_path.glob("result-*"))
    second = scan(20)
    assert not first.equals(second)
    xr.testing.assert_identical(lg.load(tmp_path / "result-1.nc"), first)
    xr.testing.assert_identical(lg.load(tmp_path), second)


@pytest.mark.slow
def test_a_moved_project_resumes_in_the_same_default_folder(cli, monkeypatch, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "day.csv").write_text("coherence\n" + "0.5\n" * 20)
    line = [
        "scan",
        "--set",
        "trials=20",
        "--set",
        "replicates=1",
        "--set",
        "learner.neurons=64",
        "--workers",
        "1",
    ]
    line += "--set", "schedule.kind=replay", "--set", "schedule.file=day.csv", "--over"
    monkeypatch.chdir(project)
    assert cli(*line, "seed=1").status == 0
    monkeypatch.chdir(tmp_path)
    monkeypatch.chdir(project.rename(tmp_path / "moved"))
    assert "1 of 2 learners are already" in cli(*line, "seed=1,2").err
    Path("day.csv").unlink()
    (folder,) = Path("runs").iterdir()
    assert "2 of 2 learners are already" in cli("scan", folder / "experiment.toml").err


def test_a_changed_measure_is_never_served_stale(small, trained, tmp_path):
    for factor, computed in (1, 6), (1, 0), (2, 6):
        trained.clear()
        measures = {"scaled": lambda run, factor=factor: factor * run.precision}
        result = lg.scan(small, AXES, measures=measures, out=tmp_path)
        np.testing.assert_array_equal(result.scaled, factor * result.precision)
        assert sum(trained) == computed


def test_a_measures_code_is_part_of_its_name():
    measures = (
        (lambda run: 1),
        (lambda run: 2),
        partial(lambda run, k: k, k=1),
        partial(lambda run, k: -k, k=1),
    )
    assert len({measures_digest({"m": measure}) for measure in measures}) == 4


@pytest.mark.parametrize("keep", [0, 0.5, 0.99])
def test_damaged_files_are_computed_again(small, tmp_path, keep):
    whole = lg.scan(small, AXES, out=tmp_path)
    for path in next(tmp_path.glob("pieces/*")), tmp_path / "result.nc":
        path.write_bytes(path.read_bytes()[: int(keep * path.stat().st_size)])
    with pytest.raises(lg.InputError, match=r"result\.nc has been changed"):
        lg.scan(small, AXES, out=tmp_path)
    lg.scan(small, AXES, out=tmp_path, overwrite=True)
    xr.testing.assert_identical(lg.load(tmp_path), whole)


def test_a_piece_with_a_flipped_bit_is_read_right_or_not_at_all(small, tmp_path):
    lg.scan(small, AXES, out=tmp_path)
    path, rng = next(tmp_path.glob("pieces/*")), random.Random(0)
    whole = path.read_bytes()
    right = pickle.dumps(pieces.read_piece(path))
    assert len(right) > 500
    for bit in rng.sample(range(8 * len(whole)), 300):
        damaged = bytearray(whole)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        found = pieces.read_piece(path)
        assert not found or pickle.dumps(found) == right  # a member's date, say, does not matter


def test_ctrl_c_keeps_all_that_had_finished(small, trained, tmp_path, monkeypatch):
    train = work.train

    def interrupted(experiments, replicate, *rest):
        if replicate == 2:
            raise KeyboardInterrupt
        return train(experiments, replicate, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(work, "train", interrupted)
        lg.scan(small, AXES, out=tmp_path, workers=1)
    result = lg.scan(small, AXES, out=tmp_path, workers=1)
    assert sum(trained) == 6
    xr.testing.assert_identical(result, lg.scan(small, AXES))


def test_a_full_disk_leaves_no_half_file(small, trained, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    lg.scan(small, {TARGET: [0.7]}, out=tmp_path)
    before = contents(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(np.lib.format, "write_array_header_1_0", full)
        lg.scan(small, AXES, out=tmp_path)
    assert contents(tmp_path) == before
    xr.testing.assert_identical(lg.scan(small, AXES, out=tmp_path), lg.scan(small, AXES))


def command(folder, replicates, *more):
    settings = ("--set", f"replicates={replicates}", "--set", "record.checkpoints=2")
    axis = "--over", f"{TARGET}=0.7,0.8"
    return (
        "-m",
        "lawgold",
        "scan",
        "--preset",
        "wilson2019",
        *settings,
        *axis,
        "--out",
        folder,
        *more,
    )


@pytest.mark.slow
def test_fifty_kills_at_random_moments_lose_nothing(python, until, tmp_path):
    rng, saved, replicates = random.Random(0), {}, 0
    for kill in range(50):
        replicates += 60  # so that there is always work to interrupt
        process = python(*command(tmp_path, replicates, "--workers", rng.choice([1, 2])))
        if kill % 5:  # most strike in training or saving, and the rest in start-up
            until(lambda p=process: p.poll() or len([*tmp_path.glob("pieces/p*")]) > len(saved))  # noqa: B023
        time.sleep(rng.uniform(0, 0.8))
        process.kill()
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode in (0, 1 if os.name == "nt" else -signal.SIGKILL)
        now = {path: path.read_bytes() for path in tmp_path.glob("pieces/piece-*")}
        assert saved.items() <= now.items()
        saved = now
        if (tmp_path / "result.nc").exists():
            assert np.isfinite(lg.load(tmp_path).precision).all()
    assert python(*command(tmp_path, replicates)).wait() == 0
    # Each learner was saved exactly once, so no saved work was ever done again.
    groups = [group for path in tmp_path.glob("pieces/*") for group in pieces.read_piece(path)]
    assert sum(group[store.KEY].values.size for group in groups) == 2 * replicates
    experiment = lg.preset("wilson2019").replace(
        {"replicates": replicates, "record.checkpoints": 2}
    )
    xr.testing.assert_identical(lg.load(tmp_path), lg.scan(experiment, AXES))


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_a_second_process_is_refused_and_ctrl_c_says_how_to_resume(python, until, tmp_path):
    def interruptible():  # a job in the background starts with Ctrl-C ignored
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    first = python(*command(tmp_path, 100_000), preexec_fn=interruptible)
    until(lambda: any(tmp_path.glob("pieces/piece-*")))
    second = python(*command(tmp_path, 100_000))
    assert "another lawgold is working" in second.communicate()[1]
    assert second.returncode == 2
    first.send_signal(signal.SIGINT)
    err = first.communicate(timeout=60)[1]
    assert "The same command resumes it" in err and "Traceback" not in err
    assert first.returncode != 0


OWN = """
import sys, lawgold as lg

class Constant:
    def next(self): return 0.5
    def update(self, correct): pass

own = lg.Experiment(schedule=Constant(), replicates=9999)
lg.scan(own, {"seed": [1]}, workers=2, out=sys.argv[1])
"""


@pytest.mark.slow
def test_worker_processes_end_with_a_killed_scan(python, until, tmp_path):
    process = python("-c", OWN, tmp_path)
    until(lambda: any(tmp_path.glob("pieces/piece-*")))
    children = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    assert len(children) >= 2
    alive = psutil.wait_procs(children, timeout=10)[1]
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)
