"""The pools against a plain float64 statement of the model, on the same noise and choices."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

import lawgold as lg
from lawgold._numerics.compiled import rows
from lawgold._numerics.noise import Noise, Seeds, fill_normal, normal
from lawgold.learners.mt.correlation import Correlation


def around(count):
    return [360 * k / count - 90 for k in range(count)]


def score(b, outputs, choices, rewarded):
    """The derivative of the rewards' log likelihood, where P(reward) = softmax(b·y)[choice]."""
    own = np.eye(outputs.shape[1], dtype=bool)[choices]
    rivals = np.where(own, -np.inf, b * outputs)
    right = np.exp(b * outputs[own] - logsumexp(b * outputs, 1))
    return (rewarded - right) @ (outputs[own] - (softmax(rivals, 1) * outputs).sum(1))


def likeliest(outputs, choices, rewarded):
    if rewarded.all() or not rewarded.any():
        return 1e9 if rewarded[0] else -1e9
    return brentq(score, -1e3, 1e3, (outputs, choices, rewarded))


def restate(experiment, result):
    """Each trial's outputs and expected reward, and the final weights, given the run's choices."""
    p, run, task = experiment.learner, result.isel(replicate=0), experiment.task
    k0, kp, kn, fano = (
        run[name].values for name in ("baseline", "preferred_gain", "null_gain", "fano_factor")
    )
    d = (np.array(task.directions)[:, None] - run.preferred_direction.values + 180) % 360 - 180
    gains = kn + (kp - kn) * np.exp(-(d**2) / (2 * p.tuning_width**2))
    count, choices, answers = len(gains), run.choice.values, run.answer.values
    noise, z, correlation = Noise.of(Seeds(experiment.seed, 0)), rows(p.neurons), Correlation.of(p)
    w, b, one_hot = run.weights_curve.values[0].astype(float), p.initial_slope, np.eye(count)
    y, expected = np.zeros((choices.size, count)), np.zeros(choices.size)
    rewards, fed = run.reward.values, []
    for t, (c, T) in enumerate(zip(run.level.values, run.duration.values, strict=True)):
        fill_normal(noise.responses, z)
        if p.correlation:
            correlation.correlate(z, noise.responses)
        m = T * (k0 + c * gains[answers[t]])
        x = np.maximum(0, m + np.sqrt(fano * np.abs(m)) * z[: p.neurons]) ** p.pooling_exponent
        y[t] = w @ x + [p.decision_noise / np.sqrt(2) * normal(noise.decisions) for _ in gains]
        given = not np.isnan(rewards[t])
        if given:
            fed.append(t)
        recent, warm = fed[-p.expectation_window :], len(fed) > p.expectation_warmup
        if given and p.expectation == "sequential":
            b += p.expectation_rate * score(b, y[[t]], choices[[t]], rewards[[t]] > 0)
        elif given and warm:
            b = likeliest(y[recent], choices[recent], rewards[recent] > 0)
        chances, stake = softmax(warm * b * y[t]), task.stakes(count)[choices[t]]
        expected[t] = stake * chances[choices[t]]
        if not given:
            continue
        if experiment.feedback.kind == "answer":
            g = stake / 2 * (one_hot[answers[t]] - chances)
        else:
            g = (rewards[t] - expected[t]) * (one_hot[choices[t]] - 1 / count)
        x = x - (T * k0) ** p.pooling_exponent * p.subtract_baseline
        if p.normalisation == "subtractive":
            w = w + p.learning_rate * np.outer(g, x - x.mean())
        else:
            w = w + p.learning_rate * np.outer(g, x)
            w *= np.sqrt(p.weight_norm * (count - 1) / 2 / np.sum(w**2))
    return y, expected, w


def assert_agrees(experiment):
    result = lg.run(experiment)
    y, expected, w = restate(experiment, result)
    lead, tolerance = np.diff(np.sort(y))[:, -1], 5e-4 * y.std()
    np.testing.assert_allclose(result.decision[0], lead, atol=tolerance)
    np.testing.assert_allclose(result.expected_reward[0], expected, atol=5e-4)
    np.testing.assert_allclose(result.weights[0], w, atol=5e-4 * w.std())
    assert (result.choice[0] == y.argmax(1))[lead > tolerance].all()
    assert (result.correct == (result.choice == result.answer)).all()


BASE = lg.Experiment(
    trials=120, seed=1, task={"directions": around(4)}, learner={"neurons": 1000}
).replace({"record.checkpoints": 1, "evaluation.levels": 2})
SLOW = pytest.mark.slow


@pytest.mark.parametrize(
    "changes",
    [
        {"learner.neurons": 7200, "learner.expectation_window": 40},
        {"feedback.kind": "answer", "task.directions": around(7), "task.duration": [0.3, 1]},
        {"feedback.share": 0.7, "feedback.false_share": 0.2, "task.rewards": [1, 2, 0.5, 1]},
        {
            "feedback.kind": "answer",
            "task.rewards": [1, 2, 0.5, 1],
            "learner.subtract_baseline": True,
        },
        {"learner.expectation": "sequential", "learner.expectation_rate": 0.01},
        {"learner.normalisation": "subtractive", "learner.learning_rate": 1e-4},
        {"learner.learning_rate": 1e-4, "task.directions": [0, 10, 170]},
        {"learner.pooling_exponent": 1.41, "learner.subtract_baseline": True},
        pytest.param({"task.directions": around(40), "schedule": "fixed"}, marks=SLOW),
        pytest.param({"learner.neurons": 7200, "trials": 1500}, marks=SLOW),
        pytest.param({"learner.copies": 20, "learner.correlation": 0.5}, marks=SLOW),
    ],
    ids=str,
)
def test_every_trial_follows_the_equations(changes):
    assert_agrees(BASE.replace(changes))


def test_the_weights_start_centred_at_their_norm():
    start = lg.run(BASE).weights_curve[0, 0].astype(float)
    assert (start**2).sum() == pytest.approx(0.02 * 3 / 2)
    np.testing.assert_allclose(start.sum("pool"), 0, atol=1e-8)


def test_updates_below_single_precision_still_add_up():
    experiment = BASE.replace({"learner.learning_rate": 1e-11, "feedback.kind": "answer"})
    result = lg.run(experiment)
    start, end = result.weights_curve[0].values.astype(float)
    true = restate(experiment, result)[2] - start
    assert np.linalg.norm(end - start - true) < 0.25 * np.linalg.norm(true)


@pytest.mark.parametrize("normalisation", ["divisive", "subtractive"])
def test_divergence_is_an_error_and_not_a_result(normalisation):
    with pytest.raises(lg.InputError, match="learning_rate"):
        lg.run(BASE.replace({"learner": {"learning_rate": 1e40, "normalisation": normalisation}}))


# From an independent NumPy program: 3,000 trials, 12–16 replicates. The accuracy is frozen, at a
# coherence of 0.2.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("count", "target", "kind", "error_rate", "accuracy"),
    [
        (2, 0.85, "reward", 0.135, 0.930),
        (4, 0.85, "reward", 0.149, 0.672),
        (4, 0.75, "reward", 0.241, 0.717),
        (4, 0.65, "reward", 0.337, 0.724),
        (4, 0.55, "reward", 0.436, 0.702),
        (4, 0.75, "answer", 0.237, 0.738),
        (8, 0.70, "reward", 0.380, 0.361),
    ],
)
def test_the_reference(count, target, kind, error_rate, accuracy):
    result = lg.run(
        {
            "replicates": 40,
            "task.directions": around(count),
            "schedule.target_accuracy": target,
            "feedback.kind": kind,
            "evaluation": {"levels": 2, "min_level": 0.2},
            "record": {"checkpoints": 0, "state": False, "weights": False, "trials": False},
        }
    )
    assert result.training_error_rate.mean() == pytest.approx(error_rate, abs=0.015)
    assert result.test_correct[:, 0].mean() / 100 == pytest.approx(accuracy, abs=0.015)
