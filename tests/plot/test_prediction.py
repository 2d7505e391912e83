import numpy as np
import pytest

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
    assert any(text.startswith(f"after: precision {result.precision.item():.3g}") for text in said)
    assert "mean-field theory" in said


@pytest.mark.parametrize("method", ["expected", "auto"])
def test_the_threshold_is_marked_where_the_drawn_curve_reaches_it(method):
    result = lg.run(SMALL.replace({"evaluation.method": method, "record.checkpoints": 0}))
    *counts, mark, curve, _ = lg.plot.psychometric(result).axes[0].lines
    assert len(counts) == (method == "auto")
    assert mark.get_xdata() == result.threshold.item()
    level, correct = curve.get_data()
    assert np.interp(np.log(mark.get_xdata()), np.log(level), correct) == pytest.approx(
        0.816, abs=0.005
    )
