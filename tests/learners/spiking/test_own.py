import dataclasses

import numpy as np
import pytest
import xarray as xr

import lawgold as lg
from lawgold.experiment import to_toml
from lawgold.learners.spiking.brian import b2

LIF = lg.NeuronModel(
    "dv/dt = rate - leak * v + sigma * xi : 1 (unless refractory)",
    threshold="v > 1",
    reset="v = 0",
    refractory=4 * b2.ms,
    initial="v = rand()",
    namespace={"leak": 5 * b2.Hz, "sigma": b2.second**-0.5},
)


@pytest.mark.slow
def test_leaky_integrate_and_fire_neurons_learn():
    learner = lg.Spiking(neurons=1000, time_step=0.004, learning_rate=3e-5, model=LIF)
    test = {"levels": 2, "min_level": 0.5, "trials_per_level": 30}
    experiment = lg.Experiment(
        trials=100,
        learner=learner,
        task={"duration": 0.5},
        evaluation=test,
        record={"checkpoints": 1},
    )
    result = lg.run(experiment, progress=False)
    before, after = result.test_correct_curve.sum("test_level").values[0] / 60
    assert before < 0.7 and after > 0.85


def test_own_neurons_follow_their_equations(small):
    equations = b2.Equations("dv/dt = (drive - v) / tau : volt\non = elapsed > 49*ms : boolean")
    constants = {"drive": 20 * b2.mV, "tau": 10 * b2.ms}
    model = lg.NeuronModel(
        equations, "on and v > 19*mV", "v = 0*mV", method="exact", namespace=constants
    )
    result = lg.run(small({"learner.model": model, "learner.record_trials": [1, 9]}))
    # After a reset, v takes 10 ms × ln 20 = 29.96 ms to reach the threshold.
    expected = np.isin(result.time, [0.05, 0.08, 0.11, 0.14])
    assert expected.sum() == 4 and (result.spikes.values == expected).all()


@pytest.mark.slow
def test_noisy_equations_repeat_and_go_on_exactly(small, tmp_path):
    experiment = small({"learner.model": LIF})
    whole = lg.run(experiment.replace({"record.checkpoints": 3}))
    lg.save(lg.run(experiment.replace({"trials": 5})), tmp_path)
    continued = lg.run({"trials": 7}, start=lg.load(tmp_path))
    for name in ("weights", "decision", "test_correct"):
        xr.testing.assert_equal(continued[name], whole[name])


def test_equations_from_a_file_are_kept_but_never_run(small, cli, tmp_path):
    text = to_toml(small({"learner.model": LIF})).replace("v > 1", "v > 1.25")
    (tmp_path / "theirs.toml").write_text(text)
    assert to_toml(lg.read_experiment(tmp_path / "theirs.toml")) == text
    refused = cli("run", "theirs.toml")
    assert refused.status == 2 and "equations in files are never run" in refused.err
    model = dataclasses.replace(LIF, threshold="v > 1.25")
    assert lg.read_experiment(tmp_path / "theirs.toml").learner.model == model


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"equations": "dv/dt = rate"}, "Parsing failed"),
        ({"equations": "dv/dt = -v : 1"}, "[Ii]nconsistent units"),
        ({"threshold": "v > theta"}, "theta"),
        ({"equations": "rate : Hz"}, "Duplicate definition of variable 'rate'"),
        ({"threshold": "t > 1*ms"}, "Use elapsed"),
        ({"equations": "dv/dt = (1 + v**2) * 1e6*Hz : 1", "reset": ""}, "v is no longer finite"),
    ],
)
def test_bad_equations_get_a_message(small, changes, message):
    model = dataclasses.replace(LIF, refractory="", **changes)
    with pytest.raises(lg.InputError, match=f"(?s)learner.model.*{message}"):
        lg.run(small({"learner.model": model}))


@pytest.mark.slow
def test_monitors_see_the_training_trials_that_the_result_holds(small):
    def watch(neurons, decision):
        return b2.SpikeMonitor(neurons), b2.StateMonitor(decision, "y", record=0)

    changes = {"learner.record_trials": range(1, 13), "record.checkpoints": 2}
    with lg.monitors(watch) as made:
        one = lg.run(small(changes)).isel(replicate=0)
    [(spikes, state)] = made
    seen = np.zeros((60, 12 * 75), np.int8)
    seen[spikes.i[:], np.rint(spikes.t / (2 * b2.ms)).astype(int)] = 1
    np.testing.assert_array_equal(seen.reshape(60, 12, 75).swapaxes(0, 1), one.spikes)
    np.testing.assert_array_equal(state.y.reshape(12, 75)[:, 1:], one.decision_trace[:, :-1])


def test_a_model_needs_a_threshold_and_single_constants():
    with pytest.raises(lg.InputError, match="needs a threshold"):
        dataclasses.replace(LIF, threshold="")
    with pytest.raises(lg.InputError, match="single number"):
        dataclasses.replace(LIF, namespace={"leak": [1, 2] * b2.Hz})
