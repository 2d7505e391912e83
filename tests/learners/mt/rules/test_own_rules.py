"""A user's function as the rule. Each new one costs about half a second to compile."""

import math
import threading
from functools import partial

import numpy as np
import pytest
import xarray as xr

import lawgold as lg
from lawgold.learners.mt.rules.built_in import mean_reward
from lawgold.simulation import running

SMALL = {"trials": 120, "learner.neurons": 800, "learner.learning_rate": 5e-6}
SMALL |= {"feedback.share": 0.7, "record.checkpoints": 1}
TRIALS = ["decision", "weights", "precision"]
FAULT = {"trial": 40}  # a dict, which also keeps any rule that reads it from compiling

pytestmark = pytest.mark.filterwarnings("error:the rule")  # so each must compile, or say it cannot


def run(rule, **changes):
    return lg.run(SMALL | {"learner.rule": rule} | changes)


def averaged(trial, memory, rate=0.02):
    """`mean-reward`, as a user might write it."""
    if not trial.feedback:
        return 0
    surprise = trial.reward - (0.5 + memory[0])
    memory[0] += rate * surprise
    return trial.choice * surprise


def by_synapse(trial, responses, weights, memory):
    return averaged(trial, memory) * responses * (1 - (weights / 0.02) ** 2)


class Recorder:
    """Gives what `rule` does, and keeps its arguments where no digest looks."""

    seen = threading.local()

    def __init__(self, rule):
        self.rule = rule

    def __call__(self, trial, memory, weights, responses):
        vars(self.seen).setdefault("calls", []).append((trial, weights, responses))
        return self.rule(trial, responses, weights, memory)


@pytest.fixture(scope="module")
def own():
    return run(averaged)


def test_a_copy_of_a_built_in_rule_gives_its_trials(own):
    xr.testing.assert_equal(own[TRIALS], run("mean-reward")[TRIALS])
    assert lg.experiment_of(own).learner.rule == lg.MT(rule=averaged).rule


def test_a_rule_that_cannot_be_compiled_says_why_and_gives_the_same(own):
    def looked_up(trial, memory):
        return averaged(trial, memory) if FAULT else 0

    with pytest.warns(UserWarning, match="looked_up runs as Python.*'FAULT'.*dict.*in line"):
        xr.testing.assert_equal(run(looked_up)[TRIALS], own[TRIALS])


def test_a_per_synapse_rule_is_told_the_truth_and_obeyed():
    changes = {"task.rewards": [2, 3], "feedback.false_share": 0.2, "record.checkpoints": 120}
    with pytest.warns(UserWarning, match="not a plain function"):
        r = run(Recorder(by_synapse), **changes).isel(replicate=0)
    trials, w, x = zip(*Recorder.seen.calls[-120:], strict=True)
    told = dict(zip(trials[0]._fields, np.array(trials).T, strict=True))
    for name in ("choice", "reward", "expected_reward", "decision", "level"):
        np.testing.assert_array_equal(told[name], r[name])
    np.testing.assert_array_equal(told["answer"], r.side)
    np.testing.assert_array_equal(told["told"], r.choice * np.sign(r.reward - 0.5).fillna(0))
    np.testing.assert_allclose(told["pooled"], np.vecdot(w, x), atol=1e-4)
    np.testing.assert_allclose(w, r.weights_curve[:-1], atol=1e-8)

    memory, after = np.zeros(1), []
    for trial, weights, responses in zip(trials, np.float64(w), np.float64(x), strict=True):
        moved = weights + 5e-6 * by_synapse(trial, responses, weights, memory)
        after.append(moved * math.sqrt(0.02 / (moved @ moved)))
    np.testing.assert_allclose(r.weights_curve[1:], after, atol=1e-8)
    np.testing.assert_allclose(run(by_synapse, **changes).weights[0], r.weights, atol=1e-7)


def test_rules_are_scanned_by_name_and_cells_equal_runs(own, tmp_path):
    rules = ["hebbian", averaged, partial(averaged, rate=0.5), by_synapse]
    lg.save(lg.scan(SMALL | {"replicates": 1}, {"learner.rule": rules}), tmp_path)
    scan = lg.load(tmp_path)
    assert list(scan.rule) == ["hebbian", "averaged", "averaged(rate=0.5)", "by_synapse"]
    assert np.unique(scan.precision).size == 4
    assert scan.precision.sel(rule="averaged") == own.precision
    assert scan.precision.sel(rule="by_synapse") == run(by_synapse).precision
    assert lg.experiment_of(scan.sel(rule="averaged")).learner.rule == lg.MT(rule=averaged).rule
    named = lg.scan(SMALL | {"replicates": 1}, {"learner.rule": {"a": "hebbian", "b": averaged}})
    assert named.precision.sel(rule="b") == own.precision


def test_a_saved_rule_is_inert_and_goes_on_when_it_is_given_again(own, cli):
    lg.save(run(averaged, trials=50), "saved")
    saved = lg.load("saved")
    assert "memory[0] += rate * surprise" in saved.attrs["experiment"]
    whole = lg.run({"learner.rule": averaged, "trials": 70}, start=saved)
    xr.testing.assert_equal(whole[TRIALS], own[TRIALS])

    missing = "your function averaged, and a saved one is never run"
    with pytest.raises(lg.InputError, match=missing):
        lg.run(start=saved)
    with pytest.raises(lg.InputError, match=missing):
        lg.scan(lg.experiment_of(saved), {"seed": [1, 2]})
    assert missing in cli("run", "--from", "saved").err
    with pytest.raises(lg.InputError, match="differs from the saved run's averaged"):
        lg.run({"learner.rule": by_synapse}, start=saved)
    changed = lg.run({"phases": [{"learner.rule": by_synapse}]}, start=saved)
    assert lg.run({"learner.rule": "hebbian"}, start=changed).trial.size == 150
    assert lg.evaluate(saved).precision == saved.precision


@pytest.mark.slow
def test_a_saved_result_needs_no_function_for_any_analysis(cli):
    changes = {"record.checkpoints": 4, "feedback.share": 1, "trials": 600}
    mine, built = run(averaged, **changes), run("mean-reward", **changes)
    lg.save(mine, "saved")
    saved = lg.load("saved")
    for analysis in (
        lg.choice_probability,
        lg.learning_curves,
        lg.optimal_readout,
        lg.specificity,
        lg.weight_map,
    ):
        found, meant = (
            analysis(one).drop_vars("origin", errors="ignore") for one in (saved, built)
        )
        xr.testing.assert_equal(found, meant)
    assert cli("plot", "saved").status == 0


def test_the_experiment_follows_what_a_rule_reads_and_not_its_name(monkeypatch):
    def rule(trial, memory):
        return FAULT["trial"]

    def namesake(trial, memory):
        """The same."""
        return FAULT["trial"]

    learner, before = lg.MT(rule=rule), lg.MT(rule=namesake).rule
    assert learner.rule == before
    monkeypatch.setitem(FAULT, "trial", 41)
    assert lg.Experiment(learner=learner).learner.rule != before
    assert lg.MT(rule=lambda t, m, w, x: w).rule != lg.MT(rule=lambda t, m, x, w: w).rule


@pytest.mark.parametrize(
    "rule, message",
    [
        (lambda trial: 0, r"takes \(trial\), but a rule takes \(trial, memory\)"),
        (lambda memory, t: 0, r"takes \(memory, t\)"),
        (lambda trial, memory, weights: 0, r"takes \(trial, memory, weights\)"),
        (Recorder, "the class Recorder"),
        (lambda t, m: t.rewrad, "AttributeError.* in line .* Did you mean reward"),
        (lambda t, m: 1 / t.condition, "ZeroDivisionError"),
        (lambda t, m: m[16], "memory holds 16 numbers"),
        (lambda t, m: t.reward, "returned NaN, on a trial .* no feedback.*test trial.feedback"),
        (lambda t, m: m.fill(math.inf) or 0, "infinity in its memory"),
        (lambda t, m: None, "returned None.* one number"),
        (lambda t, m: "1", "returned '1'"),
        (lambda t, m: 1j, "returned 1j"),
        (lambda t, m: m, r"shape \(16,\).*take weights and responses"),
        (lambda t, m, w, x: 1.0, "returned 1, .* 800 numbers"),
        (lambda t, m, w, x: x[1:], r"shape \(799,\).* 800 numbers"),
        (lambda t, m, w, x: np.log(w), "NaN or infinity for some neurons"),
        (lambda t, m, w, x: np.add(w, x, out=w), "leave weights and responses as they are"),
    ],
)
def test_a_fault_is_named_before_any_phase_is_trained(rule, message, monkeypatch):
    monkeypatch.delattr(running, "train")
    with pytest.raises(lg.InputError, match=message):
        lg.run(SMALL | {"phases": [{}, {"learner.rule": rule}]})


def test_a_scan_refuses_what_is_no_rule():
    with pytest.raises(lg.InputError, match="tanh"):
        lg.scan(SMALL, {"learner.rule": ["hebbian", np.tanh]})


def test_a_schedule_of_ones_own_gives_the_same_trials():
    class Steady:
        def next(self):
            return 0.5

        def update(self, correct):
            pass

    for rule in "hebbian", by_synapse:
        plain, compiled = (run(rule, schedule=s) for s in (Steady(), lg.Fixed(level=0.5)))
        np.testing.assert_allclose(plain.decision, compiled.decision, atol=1e-4)


def late_scalar(trial, memory):
    """Fails on trial 40, in the way that the level picks."""
    memory[0] += 1
    if memory[0] == 40:
        if trial.level == 0.1:
            raise ValueError("too late")
        if trial.level == 0.2:
            memory[int(memory[0])] = 1
        if trial.level == 0.3:
            memory[1] = math.nan
        return math.inf if trial.level == 0.4 else None
    return 0.0


def late_synapses(trial, memory, weights, responses):
    memory[0] += 1
    if memory[0] != 40:
        return responses.copy()
    if trial.level == 0.1:
        return responses * responses[responses.size]
    return responses[1:].copy() if trial.level == 0.2 else np.log(weights)


@pytest.mark.parametrize(
    "rule, level, message",
    [
        (late_scalar, 0.1, r"late_scalar raised ValueError \(too late\) in line"),
        (late_scalar, 0.2, "index 40 .* memory holds 16"),
        (late_scalar, 0.3, "in its memory"),
        (late_scalar, 0.4, "returned inf"),
        (late_scalar, 0.5, "returned None"),
        pytest.param(late_synapses, 0.1, "IndexError", marks=pytest.mark.slow),
        pytest.param(late_synapses, 0.2, r"shape \(799,\)", marks=pytest.mark.slow),
        pytest.param(late_synapses, 0.3, "NaN or infinity for some", marks=pytest.mark.slow),
    ],
)
def test_a_compiled_rule_that_fails_in_training_is_named(rule, level, message):
    schedule = {"kind": "fixed", "level": level}
    assert run(rule, schedule=schedule, trials=39).trial.size == 39
    with pytest.raises(lg.InputError, match=message):
        run(rule, schedule=schedule, trials=40, replicates=2)


def test_a_learner_that_diverges_does_not_blame_its_rule():
    with pytest.raises(lg.InputError, match=r"diverged.*learning_rate"):
        run(by_synapse, **{"learner.learning_rate": 1e40})


def test_ctrl_c_gets_through_a_rule_in_python():
    def interrupted(trial, memory):
        memory[0] += 1
        if memory[0] == FAULT["trial"]:
            raise KeyboardInterrupt
        return 0

    with pytest.warns(UserWarning, match="as Python"), pytest.raises(KeyboardInterrupt):
        run(interrupted)


@pytest.mark.slow
def test_python_decides_where_numba_would_differ():
    with pytest.warns(UserWarning, match="gives other answers"):
        whole = run(lambda trial, memory: 2**trial.choice)
    xr.testing.assert_equal(whole[TRIALS], run(lambda t, m: 2.0**t.choice)[TRIALS])


@pytest.mark.slow
def test_a_random_rule_is_warned_of():
    with pytest.warns(UserWarning, match="the rule") as notes:
        run(lambda trial, memory: np.random.default_rng().normal())
    assert "a seed will not repeat" in str(notes[0].message)


@pytest.mark.slow
def test_worker_processes_give_the_serial_result():
    rules = [
        "mean-reward",
        lambda t, m: mean_reward(t, m),
        lambda t, m: mean_reward(t, m) if FAULT else 0,
    ]
    values, axes = SMALL | {"replicates": 3}, {"learner.rule": rules}
    with pytest.warns(UserWarning, match="FAULT"):
        result, serial = (lg.scan(values, axes, workers=workers) for workers in (2, 1))
    xr.testing.assert_identical(result, serial)
    assert (result.precision == result.precision[0]).all()
