"""Law and Gold's effects in the presets as they stand. Each must hold in every replicate."""

import numpy as np
import pytest

import lawgold as lg

pytestmark = pytest.mark.slow

# With no effect, eight replicates agree in its favour once in 256 times.
SETTINGS = {"replicates": 8, "record.checkpoints": 2}


@pytest.fixture(scope="module")
def coarse():
    return lg.run(lg.preset("lawgold2009").replace(SETTINGS), progress=False)


@pytest.fixture(scope="module")
def fine():
    return lg.run(lg.preset("lawgold2009-fine").replace(SETTINGS), progress=False)


def test_the_lapse_falls_long_before_the_threshold(coarse):
    constants = lg.learning_curves(coarse, pool=False).time_constant
    assert (constants.sel(curve="threshold") > 2 * constants.sel(curve="lapse")).all()
    pooled = lg.learning_curves(coarse)
    assert pooled.lapse[58:62].mean() < 0.03  # around trial 15,000
    assert pooled.threshold[14:16].mean() > 1.5 * pooled.threshold[-5:].mean()


@pytest.mark.parametrize("task", ["coarse", "fine"])
def test_weight_gathers_on_sensitive_cells_and_approaches_the_optimum(task, request):
    found = lg.weight_map(request.getfixturevalue(task), at="all")
    learned = found.sel(readout="learned")
    signed = (learned.weights * np.sign(learned.direction)).mean("direction")
    best, middle, worst = (signed[..., k : k + 40].mean("sensitivity_rank") for k in (0, 80, 160))
    assert ((best > middle) & (middle > worst))[:, -1].all()
    assert ((best - worst).diff("checkpoint") > 0).all()
    assert (learned.similarity.diff("checkpoint") > 0).all()
    assert (learned.d_prime.diff("checkpoint") > 0).all()
    assert (learned.d_prime < found.d_prime.sel(readout="optimal")).all()


def growth(result):
    found = lg.choice_probability(result, at="all", trials=5000).group_choice_probability
    return found.isel(checkpoint=-1) - found.isel(checkpoint=0)


@pytest.mark.parametrize("task", ["coarse", "fine"])
def test_choice_probability_grows_most_in_the_sensitive_half(task, request):
    grown = growth(request.getfixturevalue(task))
    sensitive, rest = np.average(grown[:, :-1], 1, [2, 3, 5, 10, 30]), grown[:, -1]
    assert ((sensitive > rest) & (rest > 0)).all()


def test_with_equal_noise_choice_probability_follows_sensitivity_further():
    equal = {"learner.baseline": (10, 10), "learner.fano_factor": (3, 3), "trials": 50_000}
    grown = growth(lg.run(lg.preset("lawgold2009").replace(SETTINGS | equal), progress=False))
    top = np.average(grown[:, :3], 1, [2, 3, 5])
    assert ((top > grown.sel(group="20–50 %")) & (grown[:, -2] > grown[:, -1])).all()


@pytest.mark.parametrize(("task", "low", "high"), [("coarse", 70, 110), ("fine", 30, 60)])
def test_only_in_the_fine_task_do_the_largest_weights_lie_off_the_stimuli(task, low, high, request):
    weights = lg.weight_map(request.getfixturevalue(task)).weights.sel(readout="learned")
    profile = weights.mean("sensitivity_rank")
    for peak in profile.idxmax("direction"), -profile.idxmin("direction"):
        assert ((low <= peak) & (peak <= high)).all()


def test_fine_learning_transfers_less(coarse, fine):
    broad, narrow = (
        lg.specificity(result, rotations=[-40, -20, 20, 40]).transfer.drop_sel(rotation=0)
        for result in (coarse, fine)
    )
    assert (narrow < broad - 0.3).all()
