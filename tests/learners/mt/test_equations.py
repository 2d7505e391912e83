"""The kernel against a plain float64 statement of the model, on the same noise and choices."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtr

import lawgold as lg
from lawgold._numerics.compiled import rows
from lawgold._numerics.noise import Noise, Seeds, fill_normal, normal
from lawgold.learners.mt.correlation import Correlation
from lawgold.learners.mt.rules.built_in import RULES


def fitted_slope(confidence, reward):
    if reward.all() or not reward.any():
        return np.inf if reward[0] else -np.inf
    return brentq(lambda b: confidence @ (reward - expit(b * confidence)), -1e4, 1e4)


class PlainRule:
    """g for each rule, with all that it keeps from trial to trial. r is NaN without feedback."""

    def __init__(self, p):
        self.p, self.b, self.confidences, self.rewarded = p, 0, [], []
        if p.expectation == "sequential":
            self.b = p.initial_slope
        self.mean_reward, self.mean_output, self.expected = 0.5, 0, np.nan

    def g(self, choice, r, stake, y, pooled, sd):
        rule, heard = self.p.rule, not np.isnan(r)
        if rule == "hebbian":
            output = 0.5 * np.tanh(y / sd + (2 * choice * (2 * (r > 0) - 1) if heard else 0))
            g = output - self.mean_output
            self.mean_output += 0.02 * (output - self.mean_output)
            return g
        if rule == "mean-reward" and heard:
            g = choice * (r - self.mean_reward)
            self.mean_reward += 0.02 * (r - self.mean_reward)
            return g
        if rule == "reinforce" and heard:
            return r * choice * ndtr(-choice * pooled / sd)
        if rule == "perceptron" and heard:
            return -choice * (1 - r / stake)
        if rule == "law-gold":
            self.expected = stake * self.chance(choice, r, y)
            if heard:
                return choice * (
                    2 * r - stake if self.p.expectation == "none" else r - self.expected
                )
        return 0

    def chance(self, choice, r, y):
        p, warming = self.p, len(self.rewarded) < self.p.expectation_warmup
        if p.expectation == "none":
            return 0
        if not np.isnan(r):
            self.confidences.append(abs(y))
            self.rewarded.append(r > 0)
            if p.expectation == "sequential":
                plus = (choice if r > 0 else -choice) == 1
                self.b += p.expectation_rate * (plus - expit(self.b * y)) * y
            elif not warming:
                recent = slice(-p.expectation_window, None)
                self.b = fitted_slope(
                    *map(np.array, (self.confidences[recent], self.rewarded[recent]))
                )
        return p.initial_expectation if warming else expit(self.b * abs(y))


def restate(experiment, result):
    """Decision variables, expected rewards and final weights, given the run's choices."""
    p, run = experiment.learner, result.isel(replicate=0)
    k0, kp, kn, fano = (
        run[name].values for name in ("baseline", "preferred_gain", "null_gain", "fano_factor")
    )
    tasks, tuning = list(experiment.stages[0].tasks.values()), {}
    for k, task in enumerate(tasks):
        for side, direction in zip((-1, 1), task.directions, strict=True):
            d = (direction - run.preferred_direction.values + 180) % 360 - 180
            tuning[k, side] = np.exp(-(d**2) / (2 * p.tuning_width**2))
    noise, z, correlation = Noise.of(Seeds(experiment.seed, 0)), rows(p.neurons), Correlation.of(p)
    w, rule, mean_choice = run.weights_curve.values[0].astype(float), PlainRule(p), 0
    control = 2 * (p.rule == "hebbian") if p.bias_control is None else p.bias_control
    y, expected = np.zeros(run.trial.size), np.zeros(run.trial.size)
    conditions = run.get("trial_condition", 0 * run.side).values
    shown = conditions, run.level.values, run.side.values, run.choice.values, run.reward.values
    for t, (k, c, s, choice, r) in enumerate(zip(*shown, strict=True)):
        fill_normal(noise.responses, z)
        if p.correlation:
            correlation.correlate(z, noise.responses)
        T = tasks[k].duration
        m = T * (k0 + c * (kn + (kp - kn) * tuning[k, s]))
        x = np.maximum(0, m + np.sqrt(fano * np.abs(m)) * z[: p.neurons]) ** p.pooling_exponent
        sd = p.decision_noise + np.sqrt(p.multiplicative_noise * abs(w @ x))
        y[t] = w @ x + sd * normal(noise.decisions) - control * p.decision_noise * mean_choice
        mean_choice += 0.02 * (choice - mean_choice)
        g = rule.g(choice, r, tasks[k].stakes(2)[int(choice > 0)], y[t], w @ x, sd)
        expected[t] = rule.expected
        x = x - (T * k0) ** p.pooling_exponent * p.subtract_baseline
        change = p.learning_rate * g * x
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


UNRELIABLE = {"feedback.share": 0.6, "feedback.false_share": [0.3, 0.1], "task.rewards": [2, 0.5]}
INTERLEAVED = [
    {"task.prior": 0.8, "feedback.share": 0.5},
    {"task": {"directions": [-30, 40], "duration": 0.5, "rewards": [1, 3]}},
]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    "changes",
    [{}, UNRELIABLE, {"conditions": INTERLEAVED}, {"learner.multiplicative_noise": 2}],
    ids=["plain", "unreliable", "interleaved", "multiplicative"],
)
def test_rules(rule, changes):
    learner = {"rule": rule, "neurons": 1000, "learning_rate": 5e-6, "initial_alignment": 0.2}
    base = lg.Experiment(trials=300, seed=2, learner=learner, record={"checkpoints": 1})
    assert_agrees(base.replace(changes))


@pytest.mark.parametrize(
    "learner",
    [
        {"expectation": "none"},
        {"expectation": "sequential", "expectation_rate": 0.01},
        {"bias_control": 0.7},
        {"rule": "hebbian", "bias_control": 0},
        {"rule": "reinforce", "bias_control": 3, "normalisation": "subtractive"},
    ],
    ids=str,
)
def test_variants_under_unreliable_feedback(learner):
    assert_agrees(lg.Experiment(trials=300, learner=learner | {"neurons": 999}).replace(UNRELIABLE))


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
