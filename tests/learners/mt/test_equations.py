"""The kernel against a plain float64 statement of the model, on the same noise and choices."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit

import lawgold as lg
from lawgold._numerics.compiled import rows
from lawgold._numerics.noise import Noise, Seeds, fill_normal, normal
from lawgold.learners.mt.correlation import Correlation


def fitted_expectation(confidence, reward):
    if reward.all() or not reward.any():
        return float(reward[0])
    slope = brentq(lambda b: confidence @ (reward - expit(b * confidence)), -1e4, 1e4)
    return expit(slope * confidence[-1])


def restate(experiment, result):
    """Decision variables, expected rewards and final weights, given the run's choices."""
    p, run, T = experiment.learner, result.isel(replicate=0), experiment.task.duration
    k0, kp, kn, fano = (
        run[name].values for name in ("baseline", "preferred_gain", "null_gain", "fano_factor")
    )
    tuning = {}
    for side, direction in zip((-1, 1), experiment.task.directions, strict=True):
        d = (direction - run.preferred_direction.values + 180) % 360 - 180
        tuning[side] = np.exp(-(d**2) / (2 * p.tuning_width**2))
    noise, z, correlation = Noise.of(Seeds(experiment.seed, 0)), rows(p.neurons), Correlation.of(p)
    w, b = run.weights_curve.values[0].astype(float), p.initial_slope
    y, expected, r = np.zeros(run.trial.size), np.zeros(run.trial.size), run.correct.values
    trials = zip(run.level.values, run.side.values, run.choice.values, strict=True)
    for t, (c, s, choice) in enumerate(trials):
        fill_normal(noise.responses, z)
        if p.correlation:
            correlation.correlate(z, noise.responses)
        m = T * (k0 + c * (kn + (kp - kn) * tuning[s]))
        x = np.maximum(0, m + np.sqrt(fano * np.abs(m)) * z[: p.neurons]) ** p.pooling_exponent
        sd = p.decision_noise + np.sqrt(p.multiplicative_noise * abs(w @ x))
        y[t] = w @ x + sd * normal(noise.decisions)
        b += p.expectation_rate * ((s == 1) - expit(b * y[t])) * y[t]
        recent = slice(max(0, t + 1 - p.expectation_window), t + 1)
        if p.expectation == "none":
            expected[t] = 0
        elif t < p.expectation_warmup:
            expected[t] = p.initial_expectation
        elif p.expectation == "sequential":
            expected[t] = expit(b * abs(y[t]))
        else:
            expected[t] = fitted_expectation(np.abs(y[recent]), r[recent])
        surprise = 2 * r[t] - 1 if p.expectation == "none" else r[t] - expected[t]
        x = x - (T * k0) ** p.pooling_exponent * p.subtract_baseline
        change = p.learning_rate * choice * surprise * x
        if p.normalisation == "subtractive":
            w = w + change - change.mean()
        else:
            w = (w + change) * np.sqrt(p.weight_norm / np.sum((w + change) ** 2))
    return y, expected, w


def assert_agrees(experiment):
    result = lg.run(experiment)
    y, expected, w = restate(experiment, result)
    np.testing.assert_allclose(result.decision[0], y, atol=2e-4 * y.std())
    np.testing.assert_allclose(result.expected_reward[0], expected, atol=2e-4)
    np.testing.assert_allclose(result.weights[0], w, atol=2e-4 * w.std())
    clear = np.abs(y) > 2e-4 * y.std()
    assert (result.choice[0] == np.sign(y))[clear].all()
    assert (result.correct == (result.choice == result.side)).all()
    return result


def test_the_published_model():
    run = assert_agrees(lg.preset("wilson2019")).isel(replicate=0)
    r = run.correct.values
    moves = [0.1 * (0.85 - r[max(0, t - 299) : t + 1].mean()) * (t >= 50) for t in range(499)]
    np.testing.assert_allclose(logit(run.level), logit(0.9) + np.cumsum([0, *moves]))


@pytest.mark.parametrize(
    "changes",
    [
        {"learner.neurons": 1},
        {"learner.neurons": 777, "task.directions": (170, 200), "task.duration": 0.3},
        {"learner.expectation_window": 7, "learner.expectation_warmup": 0},
        {"learner.expectation": "none"},
        {"learner.expectation": "sequential", "learner.expectation_rate": 0.01},
        {"learner.subtract_baseline": True, "task.duration": 0.5},
        {"learner.normalisation": "subtractive", "learner.neurons": 1000},
        {"learner.multiplicative_noise": 2, "learner.decision_noise": 5},
        {"learner.pooling_exponent": 1.41, "learner.subtract_baseline": True},
        {"learner.copies": 36, "learner.correlation": 0.5, "schedule": "constant-stimuli"},
        {"schedule": "oracle"},
    ],
    ids=str,
)
def test_variants(changes):
    assert_agrees(lg.Experiment(trials=300, seed=1).replace(changes))


@pytest.mark.slow
def test_no_drift_in_100_000_trials():
    result = assert_agrees(lg.Experiment(trials=100_000))
    assert (result.weights.astype(float) ** 2).sum() == pytest.approx(0.02, rel=1e-6)


def test_weights_stay_finite_when_every_recent_trial_is_rewarded():
    result = lg.run({"trials": 1500, "learner.decision_noise": 0, "schedule": "fixed"})
    assert result.correct[0, -400:].all()
    assert (result.expected_reward[0, -100:] == 1).all()
    assert (result.weights**2).sum() == pytest.approx(0.02, rel=1e-5)


@pytest.mark.parametrize("trials", [1, 200])
@pytest.mark.parametrize("normalisation", ["divisive", "subtractive"])
def test_divergence_is_an_error_and_not_a_result(trials, normalisation):
    learner = {"learning_rate": 1e40, "normalisation": normalisation}
    with pytest.raises(lg.InputError, match="learning_rate"):
        lg.run({"trials": trials, "learner": learner})
