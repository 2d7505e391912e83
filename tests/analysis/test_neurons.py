import numpy as np
import pytest
from scipy.stats import norm

import lawgold as lg


@pytest.fixture(scope="module")
def result():
    task = {"directions": (150, -170), "duration": 0.5}
    return lg.run(lg.Experiment(trials=10, replicates=2, task=task, learner={"neurons": 1600}))


def test_at_its_task_threshold_a_neuron_is_81_6_percent_correct(result):
    found = lg.neurometric_thresholds(result)
    assert ((found.task_status == lg.Status.OK) == (found.task_threshold <= 1)).all()
    cells = result.isel(replicate=1, neuron=found.task_status.values[1] == lg.Status.OK)
    coherence = found.task_threshold.values[1][found.task_status.values[1] == lg.Status.OK]
    means = []
    for direction in 150, -170:
        offset = (direction - cells.preferred_direction + 180) % 360 - 180
        tuned = (cells.preferred_gain - cells.null_gain) * np.exp(-(offset**2) / (2 * 30**2))
        means.append(0.5 * (cells.baseline + coherence * (cells.null_gain + tuned)))
    area = norm.cdf(abs(means[1] - means[0]) / np.sqrt(cells.fano_factor * sum(means)))
    assert area.size > 50
    np.testing.assert_allclose(area, 0.816, atol=1e-3)


def test_independent_neurons_are_ranked_and_binned(result):
    found = lg.neurometric_thresholds(result, task={"duration": 1})
    one = found.isel(replicate=1)
    assert (np.diff(one.threshold.values[np.argsort(one.sensitivity_rank.values)]) >= 0).all()
    mapped = lg.neuron_map(found.threshold)
    assert mapped.shape == (2, 16, 10)
    inside = (abs(one.preferred_direction) > 180 - 11.25) & (one.sensitivity_rank < 160)
    assert mapped[1, 0, 0].item() == pytest.approx(one.threshold[inside].mean().item())
    np.testing.assert_array_equal(lg.neuron_map(one.threshold), mapped[1])
