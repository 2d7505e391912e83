"""Brian2's known traps: its import, its global state, and its builds."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import lawgold as lg
from lawgold.experiment import to_toml
from lawgold.learners.spiking.brian import b2
from lawgold.simulation.training import train

NOISY = {"equations": "dv/dt = rate + xi / second**0.5 : 1", "threshold": "v > rand()"}

FRESH = f"""
import logging, os, signal, sys, warnings
from concurrent.futures import ThreadPoolExecutor
import numpy as np
import scipy.linalg, scipy.sparse, scipy.special  # which add warning filters of their own
import lawgold as lg, lawgold.simulation.running

model = lg.NeuronModel(**{NOISY}, reset="v = 0")
experiment = lg.read_experiment(sys.argv[1]).replace({{"learner.model": model}})
assert "brian2" not in sys.modules

def state():
    hooks = sys.excepthook, signal.signal, signal.getsignal(signal.SIGINT), warnings.showwarning
    generator = np.random.get_state()
    logs = [list(logging.getLogger(name).handlers) for name in ("", "py.warnings")]
    return hooks, logs, list(warnings.filters), generator[1].tolist(), generator[2:], np.geterr()

before = state()
with ThreadPoolExecutor(1) as pool:
    result = pool.submit(lg.run, experiment, progress=False).result()
changed = [(old, new) for old, new in zip(before, state()) if old != new]
assert not changed, changed
import brian2
assert brian2.prefs.codegen.target == "auto" and brian2.defaultclock.t == 0 * brian2.ms
print(result.decision.values.tolist())
"""


@pytest.mark.slow
def test_a_fresh_thread_without_a_compiler_gives_the_same_and_leaves_no_trace(small, tmp_path):
    experiment = small({"seed": 2**63 - 1})
    (tmp_path / "small.toml").write_text(to_toml(experiment))
    (folder := tmp_path / "empty").mkdir()
    environment = {"PYTHONPATH": str(Path(lg.__file__).parents[1]), "HOME": str(folder)}
    done = subprocess.run(
        [sys.executable, "-c", FRESH, tmp_path / "small.toml"],
        cwd=folder,
        env=os.environ
        | environment
        | dict.fromkeys(("CC", "CXX", "PATH"), "absent")
        | {"MPLCONFIGDIR": b2.matplotlib.get_cachedir()},
        capture_output=True,
        text=True,
    )
    assert done.stderr == "" and not any(folder.iterdir())
    here = lg.run(experiment.replace({"learner.model": lg.NeuronModel(**NOISY, reset="v = 0")}))
    assert done.stdout.strip() == str(here.decision.values.tolist())


def test_all_the_trials_share_one_call_of_run(small, monkeypatch):
    calls, run = [], b2.Network.run
    monkeypatch.setattr(b2.Network, "run", lambda *a, **k: calls.append(1) or run(*a, **k))
    lg.run(small({"record.checkpoints": 2, "phases": [{}, {"task.duration": 0.2}]}))
    assert len(calls) == 1 and not b2.Network._globally_running


@pytest.mark.skipif(not hasattr(b2, "_InterruptHandler"), reason="needs Brian2 2.9")
def test_ctrl_c_interrupts_even_when_brian_handles_it(small):
    handler = b2._InterruptHandler(signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        train([small().resolved()], 0, {None: None}, lambda _: handler(signal.SIGINT, None))


@pytest.mark.slow
def test_the_users_preferences_change_nothing_and_are_kept(small, monkeypatch):
    model = lg.NeuronModel(**NOISY, reset="v = 0", refractory="3 * ms")
    experiment = small({"learner.model": model})
    usual = lg.run(experiment)
    theirs = {
        "core.network.default_schedule": [
            "start",
            "synapses",
            "groups",
            "thresholds",
            "resets",
            "end",
        ],
        "legacy.refractory_timing": True,
        "core.default_float_dtype": np.float32,
        "core.default_integer_dtype": np.int8,
        "codegen.loop_invariant_optimisations": False,
    }
    for name, value in theirs.items():
        monkeypatch.setitem(b2.prefs, name, value)
    xr.testing.assert_identical(lg.run(experiment), usual)
    assert {name: b2.prefs[name] for name in theirs} == theirs


def test_a_standalone_device_is_refused(small):
    b2.set_device("cpp_standalone")
    try:
        with pytest.raises(lg.InputError, match="standalone"):
            lg.run(small())
    finally:
        b2.set_device("runtime")


@pytest.mark.slow
@pytest.mark.parametrize("own", [False, True])
def test_parallel_scans_and_fresh_dask_workers_agree_with_a_run(small, own, tmp_path, monkeypatch):
    from distributed import Client

    monkeypatch.setenv("PYTHONPATH", str(Path(lg.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    changes = {"replicates": 2, "record.trials": True, "learner.record_trials": [3]}
    model = {"learner.model": lg.NeuronModel(**NOISY, reset="v = 0")} if own else {}
    experiment = small(changes | model | {"learner.decision_bound": 6})
    axes = {"learner.time_step": [0.002, 0.001]}
    serial = lg.scan(experiment, axes, workers=1)
    xr.testing.assert_equal(lg.scan(experiment, axes, workers=2), serial)
    with Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as c:
        xr.testing.assert_equal(lg.scan(experiment, axes, client=c), serial)
    assert not any(tmp_path.iterdir())
    alone = lg.run(experiment.replace({"learner.time_step": 0.001}))
    cell = serial.sel(time_step=0.001)
    for name in ("decision", "reaction_time", "spikes", "test_reaction_time"):
        assert (cell[name].values == alone[name].values).all()
    (marks,) = lg.plot.raster(serial.sel(time_step=0.002)).axes[0].lines
    (same,) = lg.plot.raster(lg.run(experiment)).axes[0].lines
    assert (marks.get_xdata() == same.get_xdata()).all()
    assert (alone.decision[0] != alone.decision[1]).all()
