"""The theory against closed forms, against its own limits, and against the simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, special, stats

import lawgold as lg
from lawgold.learners.mt.correlation import direction_correlation, rank_correlation
from lawgold.learners.mt.population import gains_for
from lawgold.theory.meanfield import dynamics, modes, steps
from lawgold.theory.meanfield.decisions import Weights, pool
from lawgold.theory.meanfield.expectation import SequentialFit, WindowFit
from lawgold.theory.meanfield.history import History
from lawgold.theory.meanfield.quadrature import representatives
from lawgold.theory.meanfield.steady import steady_optimum

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TARGET = "schedule.target_accuracy"
SMALL = lg.Experiment(
    trials=600,
    learner={"neurons": 1440, "learning_rate": 4e-6},
    evaluation={"method": "expected"},
    record={"checkpoints": 4},
)


def rectified(population, direction, level, width=30):
    mean = (
        population["baseline"]
        + level * gains_for(population, lg.Task(directions=(direction, 1)), width)[0]
    )
    sd = np.sqrt(population["fano_factor"] * mean)
    active, density = stats.norm.cdf(mean / sd), stats.norm.pdf(mean / sd)
    first = mean * active + sd * density
    return first, (mean**2 + sd**2) * active + mean * sd * density - first**2, sd * active


def test_warm_up_grows_the_signal_as_the_sum_over_a_million_drawn_neurons_says():
    rng, count = np.random.default_rng(0), 10**6
    ranges = {"baseline": (0, 20), "preferred_gain": (0, 50), "fano_factor": (1, 5)}
    cells = {name: rng.uniform(*ends, count) for name, ends in ranges.items()}
    cells["null_gain"] = -rng.random(count) * cells["baseline"]
    cells["preferred_direction"] = rng.uniform(-180, 180, count)
    signal = (rectified(cells, 90, 0.4)[0] - rectified(cells, -90, 0.4)[0]) / 2

    experiment = lg.Experiment(trials=50, schedule=lg.Fixed(level=0.4))
    found = modes.find_modes(experiment.learner, [experiment.task], None)
    theory = dynamics.MeanField(experiment.learner, found, 1)
    weights = theory.train(experiment.stages, steps.plan_steps(experiment)[0]).weights[-1]
    pooled = pool(found.moments[experiment.task], weights, np.array([[0.4]]))
    # While the expected reward is 1/2, each trial adds α·side·x/2.
    assert pooled.mean[0, 0] == pytest.approx(50 * 7e-7 / 2 * 7200 * np.mean(signal**2), rel=0.01)


def test_pooled_variance_equals_that_of_the_full_correlation_matrix():
    spec, task = lg.MT(neurons=12 * 25, copies=12, correlation=0.5), lg.Task()
    population, _ = representatives(spec, None)
    (left, _, _), (right, variance, slope) = (rectified(population, d, 1) for d in (-90, 90))
    covariance = np.kron(direction_correlation(spec), rank_correlation(spec)) * np.outer(
        slope, slope
    )
    np.fill_diagonal(covariance, variance)

    moments = modes.find_modes(spec, [task], None).moments[task]
    signal = np.diff(moments.mean.sum(0), axis=0)
    weights = Weights(signal, np.zeros((1, signal.size, signal.size)), np.zeros(1))
    expected = (right - left) @ covariance @ (right - left)
    assert pool(moments, weights, np.ones((1, 1))).noise[0, 0, 1] == pytest.approx(expected, 1e-3)


Z = np.linspace(-6, 6, 401)
CHANCES = stats.norm.pdf(Z) / stats.norm.pdf(Z).sum()


def fitted(kind, trials, margins):
    fit = kind(lg.MT(), np.array([8.0]))
    outcomes = np.array([margins <= 0, margins > 0]) * CHANCES
    fit.update(trials, fit.count(np.abs(margins), outcomes))
    return fit


@pytest.mark.parametrize("mean", [-3, 0.5, 8, 16])
def test_window_fit_finds_the_slope_of_the_log_odds(mean):
    fit = fitted(WindowFit, 10, mean + 8 * Z)
    assert fit.slope / 8 == pytest.approx(2 * mean / 64, rel=0.01)


def test_sequential_fit_matches_the_chain_that_it_stands_for():
    rng, slopes = np.random.default_rng(0), np.ones(4000)
    for _ in range(200):
        margins = rng.normal(8, 8, slopes.size)
        slopes += 0.1 * margins * special.expit(-slopes * margins)
    margins = rng.normal(8, 8, (100, slopes.size))
    after = slopes + 0.1 * margins * special.expit(-slopes * margins)

    missed, won = fitted(SequentialFit, 10**4, 8 + 8 * Z).chances(np.abs(8 + 8 * Z))
    surprise = np.where(8 + 8 * Z > 0, 1 - won, missed)
    assert surprise @ CHANCES == pytest.approx(special.expit(-after * margins).mean(), rel=0.02)


@given(st.lists(st.tuples(st.integers(1, 9), st.floats(0, 1)), min_size=1), st.integers(1, 30))
def test_history_averages_as_if_every_trial_were_kept(steps, window):
    history = History()
    for trials, value in steps:
        history.add(trials, np.array(value))
    each = np.repeat([value for _, value in steps], [trials for trials, _ in steps])
    assert history.mean(each.size, window) == pytest.approx(each[-window:].mean(), abs=1e-9)


def test_slow_steady_learning_has_the_optimum_of_the_closed_form():
    def loss(d):
        surprise = lambda n: stats.norm.pdf(n) * special.expit(-2 * d * (d + n))  # noqa: E731
        return -d * integrate.quad(surprise, -9, 9)[0]

    best = stats.norm.cdf(-optimize.minimize_scalar(loss, bounds=(0, 2)).x)
    assert steady_optimum() == pytest.approx(best, abs=2e-4)
    slow = {"trials": 300_000, "learner.learning_rate": 2e-8, "schedule.kind": "oracle"}
    prediction = lg.predict(slow, {TARGET: "0.7:0.025:0.9"})
    assert lg.optimum(prediction).error_rate == pytest.approx(best, abs=0.006)


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["wilson2019", "lawgold2009"])
def test_finer_numerics_change_nothing(monkeypatch, preset):
    usual = lg.predict(lg.preset(preset)).precision
    monkeypatch.setattr(steps, "GROWTH", steps.GROWTH / 3)
    monkeypatch.setattr(modes, "TOLERANCE", 1e-5)
    monkeypatch.setattr(modes, "PRODUCTS", 6)
    assert lg.predict(lg.preset(preset)).precision.item() == pytest.approx(usual.item(), rel=0.005)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"schedule.window": 300, "schedule.warmup": 50},
        {"schedule.kind": "oracle"},
        {"schedule.kind": "weighted-up-down"},
        {"schedule.kind": "constant-stimuli"},
        {"schedule.kind": "ramp"},
        {"schedule": {"kind": "fixed", "level": 0.3}},
        {"learner.multiplicative_noise": 2, "learner.decision_noise": 5},
        {"learner.expectation": "sequential"},
        {"trials": 400, "phases": [{}, {"task": {"directions": [-30, 150]}}]},
        {"trials": 300, "phases": [{}, {"learner": {"learning_rate": 1e-6}}]},
    ],
    ids=str,
)
def test_training_follows_the_simulation(changes):
    experiment = SMALL.replace(changes)
    simulated = lg.run(experiment.replace({"replicates": 40}), progress=False)
    mean, predicted = simulated.mean("replicate"), lg.predict(experiment).isel(replicate=0)
    assert predicted.precision_curve[1:].values == pytest.approx(mean.precision_curve[1:], rel=0.05)
    assert predicted.threshold.item() == pytest.approx(mean.threshold.item(), rel=0.05)
    assert predicted.block_accuracy.values == pytest.approx(mean.block_accuracy, abs=0.025)
    assert predicted.block_level.values == pytest.approx(mean.block_level, rel=0.12)
    direction, weights = simulated.preferred_direction.values, simulated.weights.values
    for centre in (-90, 0, 60, 90):
        near = weights[np.abs(direction - centre) < 5].mean()
        profile = predicted.weight_profile
        assert profile.sel(direction=centre) == pytest.approx(near, abs=0.15 * profile.max().item())


def test_a_library_of_cells_is_used(tmp_path):
    (tmp_path / "cells.csv").write_text("k0,kp,kn,fano\n5,60,-2,1\n20,20,-10,2\n10,5,0,4\n")
    experiment = SMALL.replace({"learner.cells": tmp_path / "cells.csv", "replicates": 20})
    result = lg.run(experiment, progress=False)
    assert abs(lg.compare(result).precision_error.item()) < 0.04
    assert lg.predict(experiment).precision > 1.15 * lg.predict(SMALL).precision


@pytest.mark.slow
@pytest.mark.parametrize(
    ("experiment", "tolerance"),
    [
        (lg.preset("wilson2019"), 0.05),
        *((lg.Experiment(trials=trials), 0.05) for trials in (500, 1000)),
        *((lg.Experiment(trials=trials), 0.03) for trials in (3000, 10_000)),
    ],
)
def test_the_default_learner_at_every_target(experiment, tolerance):
    changes = {"replicates": 50, "evaluation.method": "expected", "record.checkpoints": 0}
    result = lg.scan(experiment.replace(changes), {TARGET: "0.65:0.05:0.95"}, progress=False)
    table = lg.compare(result)
    assert table.precision_error.abs().max(skipna=False) < tolerance
    assert table.precision[table.predicted_precision.idxmax()] > 0.99 * table.precision.max()


@pytest.mark.slow
def test_twenty_random_learners():
    names, errors = ("neurons", "learning_rate", "decision_noise", "tuning_width"), []
    low, high = np.log([[1000, 7e-7 / 3, 8 / 3, 10], [20_000, 7e-7 * 3, 24, 90]])
    for neurons, *rest in np.exp(np.random.default_rng(0).uniform(low, high, (20, 4))).tolist():
        learner = dict(zip(names, [round(neurons), *rest], strict=True))
        experiment = {"learner": learner, "replicates": 30, "record.checkpoints": 0}
        errors.append(lg.compare(lg.run(experiment, progress=False)).precision_error.item())
    assert np.sum(np.abs(errors) < 0.05) >= 18


@pytest.mark.slow
def test_correlated_neurons():
    learner = {"copies": 36, "neurons": 2160, "learning_rate": 2.5e-6, "decision_noise": 3}
    independent = lg.Experiment(learner=learner, replicates=100, record={"checkpoints": 0})
    result = lg.run(independent.replace({"learner.correlation": 0.5}), progress=False)
    assert abs(lg.compare(result).precision_error.item()) < 0.04
    assert lg.predict(independent).precision > 1.2 * result.precision.mean()


def test_a_sequential_slope_is_followed_however_far_it_jumps():
    learner = {"expectation": "sequential", "neurons": 3600}
    values = {"learner": learner, "trials": 1000, "replicates": 16, "record.checkpoints": 0}
    axes = {"learner.expectation_rate": [10, 1000]}
    errors = lg.compare(lg.scan(values, axes)).precision_error
    assert errors.abs().max() < 0.05
