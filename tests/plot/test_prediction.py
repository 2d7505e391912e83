import numpy as np

import lawgold as lg
from lawgold.plot.prediction import LABEL

SMALL = lg.Experiment(trials=300, learner={"neurons": 1000, "learning_rate": 4e-6})


def lines(figure):
    return [line for ax in figure.axes for line in ax.lines if line.get_label() == LABEL]


def test_a_run_shows_the_prediction_where_there_is_one():
    result = lg.run(SMALL)
    precision = lines(lg.plot.summary(result))[-1].get_ydata()
    np.testing.assert_allclose(precision, lg.predict(SMALL).precision_curve[0])
    assert not lines(lg.plot.summary(result, theory=False))
    assert not lines(lg.plot.summary(lg.run(SMALL.replace({"schedule.kind": "up-down"}))))


def test_a_prediction_draws_its_weight_profile():
    prediction = lg.predict(SMALL)
    direction, weight = lg.plot.weights(prediction).axes[0].lines[0].get_data()
    assert (direction[np.argmin(weight)], direction[np.argmax(weight)]) == (-90, 90)


def test_a_run_without_checkpoints_states_its_precision_and_draws_no_lone_point():
    result = lg.run(SMALL.replace({"record.checkpoints": 0}))
    figure = lg.plot.summary(result)
    assert not any("Frozen precision" in ax.get_title("left") for ax in figure.axes)
    said = [text.get_text() for ax in figure.axes for text in ax.get_legend().get_texts()]
    assert f"after training, slope {result.precision.mean().item():.3g}" in said
    assert "mean-field theory" in said
