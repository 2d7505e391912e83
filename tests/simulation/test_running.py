"""`run`, `evaluate`, and the driver beneath them."""

import numpy as np
import pytest
import xarray as xr

import lawgold as lg
from lawgold.experiment.identity import batch_key
from lawgold.simulation.training import load_inputs, train

SMALL = lg.Experiment(trials=120, replicates=2, learner={"neurons": 500, "learning_rate": 2e-5})
FINE = {"directions": (-10, 10)}


@pytest.fixture(scope="module")
def result():
    return lg.run(SMALL)


def same(first, second, names):
    for name in names.split():
        np.testing.assert_array_equal(first[name], second[name], name)


def test_the_records_agree_with_each_other(result):
    assert (result.correct == (result.choice == result.side)).all()
    assert (result.choice == np.sign(result.decision)).all()
    np.testing.assert_allclose(result.training_error_rate, 1 - result.correct.mean("trial"))
    assert result.checkpoint_trial.values.tolist() == list(range(0, 121, 6))
    for block, each in (("block_accuracy", result.correct), ("block_level", result.level)):
        np.testing.assert_allclose(result[block], each.values.reshape(2, 20, 6).mean(2))
    for name in ("precision", "weights", "test_correct"):
        np.testing.assert_array_equal(result[name], result[f"{name}_curve"].isel(checkpoint=-1))
    assert "logistic regression" in result.precision.attrs["definition"]


@pytest.mark.parametrize("method", ["auto", "simulate"])
@pytest.mark.parametrize(
    "record",
    [
        {"checkpoints": 0},
        {"checkpoints": 7, "trials": ["correct"]},
        {"checkpoints": 1000, "weights": False, "trials": False, "state": False},
    ],
)
def test_what_is_recorded_changes_nothing(record, method):
    base = SMALL.replace({"evaluation": {"method": method, "trials_per_level": 5}})
    names = "precision threshold test_correct training_error_rate"
    same(lg.run(base), lg.run(base.replace({"record": record})), names)


def test_only_what_is_asked_for_is_kept():
    record = {"trials": ["correct"], "weights": False, "state": False}
    result = lg.run(SMALL.replace({"record": record}))
    assert [name for name in result if "trial" in result[name].dims] == ["correct"]
    assert "neuron" not in result.dims
    with pytest.raises(lg.InputError, match="holds no trained learner"):
        lg.evaluate(result)


def test_a_replicate_depends_on_the_seed_and_its_index_alone(result):
    more = lg.run(SMALL.replace({"replicates": 3}), workers=1)
    xr.testing.assert_equal(more.sel(replicate=[0, 1]), result)
    other = lg.run(SMALL.replace({"seed": 1}))
    assert len({row.tobytes() for row in [*more.side.values, *other.side.values]}) == 5


def test_a_learner_in_a_batch_equals_its_own_run():
    changes = [{}, {"schedule.window": 7, "learner.decision_noise": 1}, {"schedule.gain": 0.5}]
    batch = [SMALL.replace(change).resolved() for change in changes]
    assert (
        len({batch_key(e) for e in batch})
        == 1
        != len({batch_key(SMALL), batch_key(lg.Experiment())})
    )
    together = train(batch, 1, load_inputs(batch))
    for i, experiment in enumerate(batch):
        alone = lg.run(experiment).sel(replicate=1)
        for name in ("decision", "level", "weights", "precision_curve"):
            np.testing.assert_array_equal(together[name].values[i], alone[name])


@pytest.mark.parametrize("kind", ["running-average", "up-down", "constant-stimuli", "oracle"])
def test_a_saved_and_continued_run_equals_one_that_was_not(kind, tmp_path):
    base = SMALL.replace({"schedule": kind, "learner.expectation_window": 60})
    result = lg.run(base.replace({"trials": 37}))
    for trials in (46, 37):
        saved = lg.load(lg.save(result, tmp_path, overwrite=True))
        result = lg.run({"trials": trials}, start=saved)
    same(
        result, lg.run(base), "level decision expected_reward weights precision training_error_rate"
    )


def test_continuing_on_another_task_equals_phases(result):
    before = result.copy(deep=True)
    change = {"trials": 50, "task": FINE, "learner": {"learning_rate": 1e-5}}
    continued, phased = (
        lg.run(change, start=result),
        lg.run(SMALL.replace({"phases": [{}, change]})),
    )
    xr.testing.assert_equal(continued, phased)
    assert continued.attrs["fingerprint"] == phased.attrs["fingerprint"]
    xr.testing.assert_identical(result, before)


def test_some_replicates_can_go_on_alone(result):
    alone = lg.run({"trials": 9}, start=result.sel(replicate=[1]))
    xr.testing.assert_equal(alone, lg.run({"trials": 9}, start=result).sel(replicate=[1]))
    xr.testing.assert_identical(alone, lg.run({"trials": 9}, start=result.sel(replicate=1)))
    other = lg.run({"trials": 9}, start=result.sel(replicate=[0]))
    assert alone.attrs["fingerprint"] != other.attrs["fingerprint"]


def test_evaluating_again_repeats_the_final_test_and_changes_nothing(result):
    before = result.copy(deep=True)
    same(lg.evaluate(result), result, "precision test_correct")
    assert not np.array_equal(lg.evaluate(result, seed=1).test_correct, result.test_correct)
    xr.testing.assert_identical(result, before)


def test_evaluating_on_another_task_equals_the_first_test_of_a_phase_there(result):
    moved = lg.run({"trials": 1, "task": FINE}, start=result)
    first = moved.precision_curve.values[:, moved.checkpoint_phase == 1][:, 0]
    np.testing.assert_array_equal(lg.evaluate(result, task=lg.Task(**FINE)).precision, first)


@pytest.mark.parametrize("task", [{"prior": 0.9}, {"rewards": [1, 2]}])
def test_a_frozen_test_refuses_what_only_training_has(result, task):
    for test in lg.evaluate, lg.optimal_readout:
        with pytest.raises(lg.InputError, match="would have no effect on a frozen test"):
            test(result, task=task)


def test_a_replayed_run_can_be_tested_without_its_table(tmp_path):
    (table := tmp_path / "day.csv").write_text("level\n0.5\n")
    result = lg.run(SMALL.replace({"trials": 1, "schedule": lg.Replay(file=table)}))
    table.unlink()
    same(lg.evaluate(result), result, "precision")


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: lg.run("wilson2019"), "lg.preset"),
        (lambda: lg.run(SMALL, workers=0), "workers is 0"),
        (lambda: lg.run(SMALL.replace({"learner.learning_rate": 1e300})), "diverged"),
        (lambda: lg.evaluate(xr.Dataset()), "not a lawgold result"),
    ],
)
def test_refusals(call, said):
    with pytest.raises(lg.InputError, match=said):
        call()
