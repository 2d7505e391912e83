"""A real scheduler and two worker processes, all on 127.0.0.1."""

import asyncio
import importlib
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

import numpy as np
import psutil
import pytest
import xarray as xr

import lawgold as lg
from lawgold._support import code
from lawgold.schedules.parameters import Schedule

distributed = pytest.importorskip("distributed")
from lawgold.simulation.scans import cluster as cluster_module  # noqa: E402
from lawgold.simulation.scans import driver  # noqa: E402

AXES = {"schedule.target_accuracy": [0.7, 0.8, 0.9], "learner.neurons": [600, 700]}


@pytest.fixture(scope="module")
def cluster(python, tmp_path_factory):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, scheduler_port=0, **local) as scheduler,
        distributed.Client(scheduler, set_as_default=False) as client,
    ):
        workers = []

        def add_worker():
            options = "--host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard"
            options += " --dashboard-address 127.0.0.1:0"
            command = "-m", "distributed.cli.dask_worker", client.scheduler.address
            folder = tmp_path_factory.mktemp("worker")
            quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
            workers.append(python(*command, *options.split(), cwd=folder, **quiet))

        add_worker()
        add_worker()
        client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(client=client, workers=workers, add_worker=add_worker)
        for worker in workers:
            worker.kill()


@pytest.mark.slow
def test_dask_gives_the_serial_result_on_both_workers(small, cluster):
    small = small.replace({"replicates": 20})
    measures = {"worker": lambda _: __import__("os").getpid()}
    result = lg.scan(small, AXES, client=cluster.client, measures=measures)
    xr.testing.assert_identical(result.drop_vars("worker"), lg.scan(small, AXES, workers=1))
    assert set(np.unique(result.worker)) == {worker.pid for worker in cluster.workers[-2:]}
    left = cluster.client.run(lambda dask_worker: list(dask_worker.plugins))
    assert "lawgold" not in str(left)


@pytest.mark.slow
def test_nothing_listens_beyond_this_machine(cluster):
    processes = psutil.Process(), *(psutil.Process(w.pid) for w in cluster.workers[-2:])
    sockets = [s for process in processes for s in process.net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.mark.slow
def test_an_address_works_inside_an_event_loop_as_in_a_notebook(small, cluster):
    async def cell():
        return lg.scan(small, AXES, client=cluster.client.scheduler.address)

    xr.testing.assert_identical(asyncio.run(cell()), lg.scan(small, AXES))


@pytest.mark.slow
def test_workers_need_none_of_the_users_files(small, cluster, tmp_path, monkeypatch):
    file, text = tmp_path / "session.csv", "coherence\n" + "0.5\n0.1\n" * 30
    file.write_text(text)
    replay, axes = small.replace({"schedule": lg.Replay(file=file)}), {"seed": [0, 1]}
    serial = lg.scan(replay, axes, workers=1)
    load, close = driver.load_inputs, cluster_module.ClusterPool.close
    monkeypatch.setattr(driver, "load_inputs", lambda cells: (load(cells), file.unlink())[0])
    monkeypatch.setattr(
        cluster_module.ClusterPool, "close", lambda pool: (close(pool), file.write_text(text))
    )
    xr.testing.assert_identical(lg.scan(replay, axes, client=cluster.client), serial)


@pytest.mark.slow
def test_the_command_line_records_a_failed_cell(cluster, cli):
    settings = "--set", "trials=60", "--set", "replicates=2", "--out", "out"
    axis = "--over", "learner.learning_rate=1e-6,1e300"
    done = cli("scan", *settings, *axis, "--scheduler", cluster.client.scheduler.address)
    assert done.status == 1 and "2 of 4 learners failed" in done.err
    assert np.isfinite(lg.load("out").precision).values.tolist() == [[True] * 2, [False] * 2]


@pytest.mark.slow
def test_spiking_cells_run_on_fresh_workers(cluster):
    learner = {"kind": "spiking", "neurons": 50}
    test = {"levels": 3, "trials_per_level": 4}
    spiking = {"trials": 5, "replicates": 2, "learner": learner, "evaluation": test}
    spiking["record.checkpoints"], axes = 0, {"schedule.target_accuracy": [0.7, 0.9]}
    remote = lg.scan(spiking, axes, client=cluster.client)
    assert "failure" not in remote
    xr.testing.assert_identical(remote, lg.scan(spiking, axes, workers=2))


@pytest.mark.slow
def test_workers_with_other_versions_are_refused(small, cluster, monkeypatch):
    real = code.library_version
    monkeypatch.setattr(code, "library_version", lambda n: "1.0" if n == "numpy" else real(n))
    with pytest.raises(lg.InputError, match=r"a Dask worker has numpy .* this machine has 1\.0"):
        lg.scan(small, AXES, client=cluster.client)


@pytest.mark.slow
@pytest.mark.parametrize("module", ["lawgold.simulation.training", "lawgold.simulation.scans.work"])
def test_workers_with_an_edited_lawgold_are_refused(small, cluster, edit, module):
    edit(module, lambda source: source + b"\nEDITED = True\n")
    with pytest.raises(lg.InputError, match=f"a Dask worker has {module} "):
        lg.scan(small, AXES, client=cluster.client)


@pytest.mark.slow
def test_workers_must_have_the_module_that_the_user_has(small, cluster, tmp_path, monkeypatch):
    file = tmp_path / "my_steps.py"
    file.write_text("def level():\n    return 0.25\n")
    monkeypatch.syspath_prepend(tmp_path)
    my_steps = importlib.import_module("my_steps")

    class Steady:
        def next(self):
            return my_steps.level()

        def update(self, correct):
            pass

    monkeypatch.setattr(Schedule, "kinds", dict(Schedule.kinds))  # the kind goes with the test

    notebook = {"__name__": "__main__", "lg": lg, "Literal": Literal}
    exec("class Mine(lg.Fixed):\n kind: Literal['mine'] = 'mine'", notebook)

    def scan(schedule, **options):
        return lg.scan(small.replace({"schedule": schedule}), {"seed": [0]}, **options)

    with pytest.raises(lg.InputError, match=r"lacks some code.*my_steps"):
        scan(Steady(), client=cluster.client)
    cluster.client.run(lambda folder: sys.path.append(folder), str(tmp_path))
    for schedule in Steady(), notebook["Mine"](level=0.2):
        remote = scan(schedule, client=cluster.client)
        xr.testing.assert_identical(remote, scan(schedule, workers=1))
    file.write_text("def level():\n    return 0.5\n")  # the workers go on with what they imported
    importlib.reload(my_steps)
    with pytest.raises(lg.InputError, match=r"a Dask worker has .*Steady"):
        scan(Steady(), client=cluster.client)
    measures = {"mine": lambda run: my_steps.level()}
    with pytest.raises(lg.InputError, match=r"a Dask worker has .*lambda"):
        lg.scan(small, AXES, client=cluster.client, measures=measures)


@pytest.mark.slow
def test_killing_every_worker_loses_nothing(small, cluster, until, tmp_path):
    long = small.replace({"replicates": 100, "trials": 3000})
    with ThreadPoolExecutor() as background:
        scan = background.submit(lg.scan, long, AXES, client=cluster.client, out=tmp_path)
        until(lambda: scan.done() or any(tmp_path.glob("pieces/piece-*")))
        for worker in cluster.workers:
            worker.kill()
        assert not scan.done()
        cluster.add_worker()
        cluster.add_worker()
        xr.testing.assert_identical(scan.result(), lg.scan(long, AXES))
    cluster.client.wait_for_workers(2, timeout=120)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="SLURM runs on Linux")
@pytest.mark.parametrize(
    ("interface", "srun", "status"), [("lo", '"$@"', 0), ("absent", '"$@"', 1), ("lo", "false", 1)]
)
def test_the_slurm_script_ends_with_the_scan_or_with_a_failure(interface, srun, status, tmp_path):
    project = Path(lg.__file__).parents[1]
    manual = (Path(__file__).parents[3] / "docs" / "cluster.md").read_text("utf-8")
    script = manual.partition("#!/bin/bash")[2].partition("```")[0].replace("ib0", interface)
    script = script.replace("runs/population.toml", "--over seed=1,2").replace("=1000", "=1")
    stand_ins = f'srun() {{ {srun}; }}; lawgold() {{ python -m lawgold "$@"; }}'
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(project)}
    command = ["bash", "-c", stand_ins + script]
    job = subprocess.Popen(command, cwd=tmp_path, env=environment, start_new_session=True)
    try:
        assert job.wait(timeout=120) == status
    finally:
        with suppress(ProcessLookupError):
            os.killpg(job.pid, signal.SIGKILL)  # as SLURM does
    assert (tmp_path / "population" / "result.nc").exists() == (status == 0)


@pytest.mark.parametrize("listens", [False, True])
def test_a_scheduler_that_does_not_answer_is_refused_first(cli, monkeypatch, tmp_path, listens):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        done = cli("scan", "--over", "seed=1,2", "--scheduler", address)
    assert done.status == 2 and f"no Dask scheduler answers at {address}" in done.err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_users_rules_reach_the_workers(small, cluster):
    def scalar(trial, memory):
        return trial.choice * (trial.reward - 0.5)

    axes = {"learner.rule": ["hebbian", scalar, lambda t, m, w, x: scalar(t, m) * (x - w)]}
    result = lg.scan(small, axes, client=cluster.client)
    xr.testing.assert_identical(result, lg.scan(small, axes, workers=1))
    assert np.isfinite(result.precision).all()
