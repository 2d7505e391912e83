import os

import psutil
import pytest

import lawgold as lg
from lawgold._support import machine
from lawgold.experiment import memory

NO_LIMIT = 9223372036854771712  # as version 1 writes it


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        ("0::/slurm/job_7/step_0", {"slurm/job_7/step_0": "max", "slurm/job_7": 10**9}),
        ("0::/a b/c:d", {"a b/c:d": 10**9, "a b": 2 * 10**9}),
        ("0::/", {"": 10**9}),
        ("4:memory:/job/step\n0::/", {"memory/job/step": NO_LIMIT, "memory/job": 10**9}),
        ("3:cpu,cpuacct:/docker/7\n4:memory:/docker/7", {"memory": 10**9}),
    ],
)
def test_the_tightest_control_group_is_the_limit(memberships, files, tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIPS", tmp_path / "cgroup")
    assert machine.memory_limit() == psutil.virtual_memory().total
    machine.MEMBERSHIPS.write_text(memberships + "\n")
    for folder, limit in files.items():
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        name = "memory.limit_in_bytes" if "memory" in folder else "memory.max"
        (tmp_path / folder / name).write_text(f"{limit}\n")
    assert machine.memory_limit() == 10**9


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs affinity masks")
def test_the_estimate_counts_only_the_allowed_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5})
    estimates = []
    monkeypatch.setattr(memory, "check_memory", lambda _, working: estimates.append(working))
    for workers in None, 1, 2:
        memory.check_run_memory(lg.Experiment(replicates=200), workers)
    assert estimates[0] == estimates[1] < estimates[2]
