import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, log_softmax, logsumexp, softmax

import lawgold as lg
from lawgold._support.inputs import Inputs
from lawgold.learners.mlp.images import training_and_test
from lawgold.learners.mlp.learner import Picker
from lawgold.learners.mlp.loss import fill_steps
from lawgold.learners.mlp.network import Networks, margins, randomise, study
from lawgold.learners.mlp.teacher import material_for


@pytest.mark.parametrize("hidden", [1, 50, 64, 130])
@pytest.mark.parametrize("shape", [(28, 28), (5, 6), (7,)])
def test_learning_is_plain_backpropagation(hidden, shape):
    rng = np.random.default_rng(0)
    raw = rng.integers(256, size=(40, *shape)) * (rng.random((40, *shape)) < 0.4)
    raw[0], raw[1] = 0, 255
    labels = np.arange(40) % 2
    images, _ = training_and_test([raw, labels, raw, labels], None, None)
    if len(shape) == 1:
        x = raw - raw.mean(0)
        x *= 7 / np.sqrt(np.mean(np.sum(x**2, 1)))
    else:
        x = (raw[:, 4:24, 4:24] if shape == (28, 28) else raw).reshape(40, -1) / 255
        x -= x.mean(1, keepdims=True)
    networks = Networks.blank(1, x.shape[1], hidden, choices=2, squared=True)
    randomise(networks, rng)
    first, second = (
        networks.layers.first[0, :, :hidden].astype(float),
        networks.layers.second[0, 0, :hidden].astype(float),
    )

    order = rng.integers(40, size=200)
    study(networks, 0, images, order, 0.1)
    for k in order:
        units = expit(x[k] @ first)
        answer = expit(units @ second)
        step = 0.1 * (labels[k] - answer) * answer * (1 - answer)
        first += np.outer(x[k], step * second * units * (1 - units))
        second += step * units
    expected = (2 * labels - 1) * (expit(x @ first) @ second)
    np.testing.assert_allclose(margins(networks, 0, images), expected, atol=2e-4)


@given(st.integers(0, 2**32), st.integers(2, 6), st.booleans(), st.sampled_from([1, 10, 1000]))
def test_the_outputs_step_down_the_loss_of_what_was_told(seed, choices, squared, spread):
    rng = np.random.default_rng(seed)
    outputs = spread * rng.standard_normal(1 if choices == 2 else choices)
    told = rng.integers(-(choices > 2), choices)

    def loss(outputs):
        logs = log_softmax(np.r_[0, outputs] if choices == 2 else outputs)
        log_p = logs[told] if told >= 0 else logsumexp(np.delete(logs, logs.argmax()))
        return np.expm1(log_p) ** 2 / 2 if squared else -log_p

    slopes = [(loss(outputs + h) - loss(outputs - h)) / 2e-6 for h in 1e-6 * np.eye(outputs.size)]
    steps = np.empty(outputs.size)
    with np.errstate(over="ignore"):
        fill_steps(outputs, told, 0.5, squared, steps)
    np.testing.assert_allclose(steps, -0.5 * np.array(slopes), atol=1e-5)


@pytest.mark.parametrize("batch", [1, 7])
@pytest.mark.parametrize("kind", ["reward", "answer"])
def test_ten_digits_in_batches_are_plain_backpropagation(kind, batch):
    learner = lg.MLP(choices=10, batch=batch, no_repeat=0)
    feedback = {"kind": kind, "share": 0.8}
    start = lg.run({"learner": learner, "feedback": feedback, "trials": 7})
    result = lg.run({"trials": 100}, start=start).squeeze("replicate").isel(trial=slice(7, None))
    material = material_for(learner, Inputs(), 0)
    images = material.training
    x = np.zeros((images.labels.size, images.inputs))
    x[np.repeat(np.arange(len(x)), np.diff(images.starts)), images.pixels] = images.values
    x -= images.means[:, None]
    first = start.state_learner_first.values[0, :, :50].astype(float)
    second = start.state_learner_second.values[0].reshape(10, -1)[:, :50].astype(float)

    held, choices, leads = (first.copy(), second.copy()), [], []
    shown = abs(material.easiness - result.level.values[:, None]).argmin(1)
    for number, (k, reward) in enumerate(zip(shown, result.reward.values, strict=True), 1):
        units = expit(x[k] @ held[0])
        outputs = held[1] @ units
        choices.append(outputs.argmax())
        leads.append(np.diff(np.sort(outputs))[-1])
        wanted = np.eye(10)[images.labels[k]]
        if kind == "reward" and reward == 0:
            wanted = softmax(np.where(np.arange(10) == choices[-1], -np.inf, outputs))
        if not np.isnan(reward):
            step = 0.1 * (wanted - softmax(outputs))
            first += np.outer(x[k], step @ held[1] * units * (1 - units))
            second += np.outer(step, units)
        if number % batch == 0:
            held = first.copy(), second.copy()
    np.testing.assert_array_equal(result.answer, images.labels[shown])
    np.testing.assert_array_equal(result.choice, choices)
    np.testing.assert_allclose(result.decision, leads, atol=1e-3)


def test_the_student_sorts_all_ten_digits():
    experiment = lg.Experiment(learner=lg.MLP(choices=10), feedback={"kind": "answer"})
    result = lg.run(experiment)
    assert set(result.answer.values[result.correct == 1]) == set(range(10))
    assert result.precision.item() > 0.6 and result.teacher_accuracy.item() > 0.9


@pytest.mark.parametrize(
    ("task", "choices", "classes"),
    [("parity", 3, "0120120120"), ("magnitude", 5, "0011223344"), (None, 10, "0123456789")],
)
def test_the_digits_make_any_number_of_classes(task, choices, classes):
    arrays = [np.eye(10), np.arange(10.0)] * 2
    images, _ = training_and_test(arrays, task, None, choices)
    assert "".join(map(str, images.labels)) == classes


def test_feedback_that_is_always_false_teaches_the_opposite():
    schedule = {"kind": "constant-stimuli", "levels": [1, 2, 3, 4, 5]}
    experiment = lg.Experiment(learner=lg.MLP(pretraining=0), schedule=schedule)
    assert lg.run(experiment.replace({"feedback.false_share": 1})).precision.item() < 0.3
    untold = lg.run(experiment.replace({"feedback.share": 0}))
    assert np.ptp(untold.precision_curve.values) == 0


@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(0, 29))
def test_the_image_is_the_nearest_not_recently_shown(seed, count, no_repeat):
    rng, no_repeat = np.random.default_rng(seed), no_repeat % count
    easiness = np.sort(rng.integers(-20, 20, count)).astype(float)  # with ties
    picker = Picker(
        easiness, np.full((1, no_repeat + 1), -1), np.zeros(1, int), np.zeros((1, count), bool)
    )
    shown = []
    for level in np.repeat(rng.uniform(-25, 25, 20), 5):
        free = np.setdiff1d(np.arange(count), shown[max(len(shown) - no_repeat, 0) :])
        shown.append(picker.nearest_free(0, level))
        picker.bar(0, shown[-1])
        assert shown[-1] in free
        assert abs(easiness[shown[-1]] - level) == abs(easiness[free] - level).min()


def test_the_level_starts_at_the_median_and_stays_within_the_images():
    experiment = lg.Experiment(learner="mlp", schedule={"target_accuracy": 1}, trials=500)
    easiness = material_for(experiment.learner, Inputs(), 0).easiness
    level = lg.run(experiment).level.values[0]
    assert (level[0], level.max()) == pytest.approx((np.median(easiness), easiness.max()))


def test_new_students_are_balanced():
    def spread(imbalance):
        learner = {"kind": "mlp", "pretraining": 0, "learning_rate": 0, "imbalance": imbalance}
        learner["no_repeat"] = 1435  # so that it sees each training image once
        result = lg.run({"learner": learner, "trials": 1436, "replicates": 10})
        return abs((result.choice == 1).mean("trial") - 0.5).max() * 2

    assert spread(0.1) < 0.15 < 0.5 < spread(1)


def test_too_few_images_for_no_repeat_are_refused():
    with pytest.raises(lg.InputError, match=r"no_repeat is 2,000.*1,436"):
        lg.run({"learner": {"kind": "mlp", "no_repeat": 2000}})
