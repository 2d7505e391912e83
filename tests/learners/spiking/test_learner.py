import tracemalloc

import numpy as np
import pytest
import xarray as xr
from scipy.signal import lfilter
from scipy.special import ndtr

import lawgold as lg
from lawgold.learners.mt.rules.built_in import reinforce
from lawgold.simulation.training import load_inputs, train

RECORDING = {"learner.record_trials": range(1, 13), "learner.decision_bound": 6}


@pytest.fixture(scope="module")
def recorded(small):
    return lg.run(small(RECORDING | {"record.checkpoints": 12}))


def test_the_weights_learn_from_the_spikes_up_to_the_bound(recorded):
    one = recorded.isel(replicate=0)
    before = one.weights_curve.values[:-1].astype(float)
    step = 1e-4 * one.choice * (one.correct - one.expected_reward)
    after = before + step.values[:, None] * one.spikes.sum("time").values
    after *= np.sqrt(0.02 / (after**2).sum(1, keepdims=True))
    np.testing.assert_allclose(one.weights_curve[1:], after, atol=1e-7)

    steps = one.decision_trace.count("time").values
    np.testing.assert_allclose(one.reaction_time, 0.002 * steps)
    np.testing.assert_array_equal(one.decision_trace.values[range(12), steps - 1], one.decision)
    np.testing.assert_array_equal(one.timed_out, abs(one.decision) < 6)
    assert 0 < one.timed_out.sum() < 12 and (steps[one.timed_out == 1] == 75).all()
    assert not one.spikes.where(one.decision_trace.isnull(), 0).any()


def test_a_batch_and_what_is_recorded_change_nothing(small, recorded):
    other = {"learner.decision_bound": 3, "learner.learning_rate": 1e-3}
    batch = [small(changes).resolved() for changes in (other, {"learner.decision_bound": 6})]
    work = []
    both = train(batch, 0, load_inputs(batch), work.append)
    for name in ("weights", "decision", "reaction_time", "test_correct", "test_reaction_time"):
        np.testing.assert_array_equal(both[name].values[1], recorded[name].values[0])
    assert sum(work) == 2 * batch[0].work == 2 * (12 + 6)


def test_a_saved_run_goes_on_exactly(small, recorded, tmp_path):
    lg.save(lg.run(small(RECORDING | {"trials": 5})), tmp_path)
    whole = lg.run({"trials": 7}, start=lg.load(tmp_path))
    for name in ("weights", "spikes", "decision_trace", "reaction_time", "test_reaction_time"):
        xr.testing.assert_equal(whole[name], recorded[name])


def test_each_neuron_fires_at_the_rate_of_its_tuning_curve(small):
    changes = {"trials": 100, "learner.record_trials": range(1, 101)}
    fixed = {"schedule": {"kind": "fixed", "level": 0.8}, "task.directions": [0, 170]}
    one = lg.run(small(changes | fixed)).isel(replicate=0)
    away = (np.where(one.side > 0, 170, 0)[:, None] - one.preferred_direction.values + 180) % 360
    k0, kp, kn = one.baseline.values, one.preferred_gain.values, one.null_gain.values
    mean = 0.15 * (k0 + 0.8 * (kn + (kp - kn) * np.exp(-((away - 180) ** 2) / (2 * 30**2))))
    misses = (one.spikes.sum("time").values - mean) * one.side.values[:, None] ** [[[0]], [[1]]]
    z = misses.sum(1) / np.sqrt(one.fano_factor.values * mean.sum(0))
    assert abs(z.mean()) < 0.3 and 0.8 < z.std() < 1.2
    assert one.reaction_time.isnull().all()


def test_reaction_time_falls_as_coherence_rises():
    learner = lg.Spiking(neurons=1000, time_step=0.004, learning_rate=2e-5, decision_bound=4)
    result = lg.run(
        lg.Experiment(
            trials=200,
            learner=learner,
            evaluation={"levels": 3, "min_level": 0.2, "trials_per_level": 120},
        ),
        progress=False,
    )
    hard, middle, easy = result.test_reaction_time.values[0]
    assert hard > middle > easy and hard > 1.3 * easy


def test_memory_stays_flat_over_trials(small):
    experiment = small({"trials": 100, "learner.neurons": 2000, "record.trials": False}).resolved()
    held = []

    def note(_):
        if not tracemalloc.is_tracing():
            tracemalloc.start()
        held.append(tracemalloc.get_traced_memory()[0])

    try:
        train([experiment], 0, {None: None}, note)
    finally:
        tracemalloc.stop()
    assert held[9] - held[2] < 30_000  # 70 trials, each with 14,000 bytes of spikes


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"learner.time_step": 0.01}, "too coarse.*Use 0.005 or less"),
        ({"learner.time_step": 1}, "in seconds.*Did you mean 0.001"),
        ({"learner.preferred_gain": [0, 950]}, "too coarse.*970 spikes/s"),
        ({"phases": [{}, {"task.duration": 0.005}]}, "too coarse.*in 0.005 s"),
        ({"task.duration": 1e-7}, "too coarse.*longer trials"),
        ({"learner.neurons": 10**7}, "limit is 100,000,000"),
        ({"learner.correlation": 0.5}, "only the learner mt"),
        ({"learner.fano_factor": [0.5, 2]}, "down to 0.5"),
        ({"schedule.kind": "oracle"}, "only by simulating"),
        ({"learner.record_trials": [0]}, "from 1"),
        ({"learner.record_neurons": [7200]}, "from 0 to 7199"),
        ({"learner.record_neurons": 0}, "positive number"),
        ({"learner.decision_bound": -1}, "decision_bound"),
        ({"learner.model": "dv/dt = 1"}, "only Python"),
    ],
)
def test_bad_input_is_refused_with_the_experiment(changes, message):
    with pytest.raises(lg.InputError, match=message):
        lg.preset("spiking").replace(changes)


@pytest.mark.parametrize("cell, message", [("5,20,-2,0.7", "down to 0.7"), ("5,900,0,2", "coarse")])
def test_a_table_of_cells_is_checked_too(small, tmp_path, cell, message):
    (tmp_path / "cells.csv").write_text(f"k0,kp,kn,fano\n10,30,-5,1.5\n{cell}\n")
    with pytest.raises(lg.InputError, match=message):
        lg.run(small({"learner.cells": tmp_path / "cells.csv"}))


def test_a_change_of_kind_does_not_drop_correlations():
    full, spiking = lg.preset("lawgold2009"), {"learner.kind": "spiking"}
    with pytest.raises(lg.InputError, match=r"correlation is 0\.5"):
        full.replace(spiking)
    off = {"learner.correlation": 0, "learner.multiplicative_noise": 0}
    assert full.replace(spiking | off).learner.copies == 36


def test_the_kind_alone_is_the_preset():
    assert lg.Experiment(name="spiking", learner="spiking") == lg.preset("spiking")
    assert lg.preset("spiking").work == 500 + 1000


@pytest.mark.slow
def test_full_size_precision_is_that_of_the_rate_model():
    # The preset's own test has an SD of 12 %, so this one spends its trials on the steep levels.
    # The trained weights are scored by the rate model's exact test as well, which has no noise.
    test = {"levels": 5, "min_level": 0.2, "max_level": 0.8, "trials_per_level": 100}
    spiking = lg.preset("spiking").replace({"replicates": 6, "evaluation": test})
    exact = spiking.replace({"learner.kind": "mt", "evaluation.method": "expected"})
    ours, rate = lg.run(spiking, progress=False), lg.run(exact)
    assert ours.precision.mean() == pytest.approx(rate.precision.mean().item(), rel=0.1)
    swapped = rate.assign({k: ours[k] for k in ("state_learner_weights", "state_learner_scale")})
    scored = lg.evaluate(swapped).precision.mean()
    assert scored == pytest.approx(rate.precision.mean().item(), rel=0.06)


def test_a_replayed_trial_too_short_for_the_step_is_refused_before_training(tmp_path):
    (tmp_path / "day.csv").write_text("coherence,duration\n0.5,1\n0.5,0.002\n")
    replay = lg.Replay(file=tmp_path / "day.csv")
    with pytest.raises(lg.InputError, match="too coarse"):
        load_inputs([lg.Experiment(learner="spiking", schedule=replay, trials=2)])


def test_the_rules_learn_from_spikes_and_bias_control_leans_on_the_decision(small):
    changes = {"learner.record_trials": range(1, 13), "record.checkpoints": 12}
    for rule in "reinforce", lambda t, m, w, x: reinforce(t, m) * x:
        one = lg.run(small(changes | {"learner.rule": rule})).isel(replicate=0)
        w, x = one.weights_curve.values.astype(float), one.spikes.sum("time").values
        choice = one.choice.values
        g = one.reward.values * choice * ndtr(-choice * np.vecdot(w[:-1], x) / 8)
        after = w[:-1] + 1e-4 * g[:, None] * x
        after *= np.sqrt(0.02 / (after**2).sum(1, keepdims=True))
        np.testing.assert_allclose(w[1:], after, atol=1e-7)

    still = {"learner.learning_rate": 0, "schedule": "fixed"}
    free, held = (lg.run(small(still | {"learner.bias_control": k})) for k in (0, 3))
    mean_choice = lfilter([0, 0.02], [1, -0.98], held.choice[0])
    np.testing.assert_allclose(held.decision[0], free.decision[0] - 3 * 8 * mean_choice, atol=1e-9)
    assert held.test_correct.equals(free.test_correct)
