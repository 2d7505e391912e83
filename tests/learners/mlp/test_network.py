import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import lawgold as lg
from lawgold._support.inputs import Inputs
from lawgold.learners.mlp.images import training_and_test
from lawgold.learners.mlp.learner import Picker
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
    networks = Networks.blank(1, x.shape[1], hidden)
    randomise(networks, rng)
    first, second = (
        networks.first[0, :, :hidden].astype(float),
        networks.second[0, :hidden].astype(float),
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
