import numpy as np
import pytest

import lawgold as lg

SMALL = lg.preset("lawgold2009").replace(
    {"trials": 6000, "replicates": 2, "record.checkpoints": 2, "learner.neurons": 360}
    | {"learner.learning_rate": 3e-6, "learner.decision_noise": 1}
)
FINE = {"task": {"directions": (-10, 10)}}


@pytest.fixture(scope="module")
def runs():
    coarse = lg.run(SMALL)
    return {"after $coarse$": lg.run(FINE, start=coarse), "control": lg.run(SMALL.replace(FINE))}


def labels(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_transfer_is_drawn_over_its_control(runs):
    axes = lg.plot.analyses(runs).axes
    assert len(axes) == 6
    for ax in axes:
        assert all(any(text.startswith(name) for text in labels(ax)) for name in runs)
    points = axes[1].lines[0]
    expected = lg.learning_curves(runs["after $coarse$"]).lapse[24:]
    np.testing.assert_array_equal(points.get_ydata(), expected)
    assert points.get_xdata()[0] == 125
    assert labels(axes[2])[-2:] == ["optimal", "signal / variance"]


def test_the_map_shows_the_mean_weights(runs):
    found = lg.optimal_readout(runs["control"], at="all")
    figure = lg.plot.summary(found)
    titles = [ax.get_title("left").split("\n")[0] for ax in figure.axes[:5]]
    assert titles[2:] == ["c   Trial 6,000", "d   Optimal", "e   Signal / variance"]
    expected = 1000 * runs["control"].weights.values.mean(0).reshape(36, 10).T
    np.testing.assert_allclose(figure.axes[2].collections[0].get_array(), expected, atol=1e-3)


def test_choice_probability_over_training(runs):
    found = lg.choice_probability(runs["control"], at="all", trials=200)
    (ax,) = lg.plot.choice_probability_curve(runs["control"], trials=200).axes
    np.testing.assert_allclose(
        ax.lines[0].get_ydata(), found.group_choice_probability[..., 0].mean(axis=0)
    )
    (ax,) = lg.plot.choice_probability(found).axes
    assert labels(ax) == ["trial 0", "trial 3,000", "trial 6,000"]


def test_refusals(runs):
    found = lg.choice_probability(runs["control"], trials=50)
    for call, message in [
        (lambda: lg.plot.choice_probability_curve(found), 'at="all"'),
        (lambda: lg.plot.choice_probability(found, trials=10), "already made"),
        (lambda: lg.plot.specificity(found), "not this analysis"),
        (lambda: lg.plot.specificity(list(runs.values())), "a dict of them"),
        (lambda: lg.plot.learning_curves(runs, phase=1), "phases go from 0 to 0"),
    ]:
        with pytest.raises(lg.InputError, match=message):
            call()


def test_a_learner_without_any_threshold_gets_no_negative_coherences():
    slow = {"trials": 2000, "learner.neurons": 360, "learner.learning_rate": 1e-12}
    result = lg.run(lg.preset("lawgold2009-fine").replace(slow | {"record.checkpoints": 1}))
    assert lg.plot.threshold_curve(result).axes[0].get_ylim() == (0, 1)
