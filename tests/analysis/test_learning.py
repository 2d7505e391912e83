import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit

import lawgold as lg
from lawgold.analysis.decay import fit_decay

SMALL = lg.preset("lawgold2009").replace({"record.checkpoints": 0, "learner.neurons": 36})


def falling(t, constant, initial, final):
    return final + (initial - final) * np.exp(-t / constant)


@given(st.integers(0, 1000), st.floats(3, 30))
def test_the_exponential_fit_is_that_of_scipy(seed, constant):
    rng, t = np.random.default_rng(seed), np.arange(2.0, 100)
    count = rng.integers(50, 200, t.size)
    y = falling(t, constant, 1, 0.2) + rng.normal(0, 0.2 / np.sqrt(count))
    expected, _ = curve_fit(falling, t, y, (constant, 1, 0.2), count**-0.5)
    np.testing.assert_allclose(fit_decay(t, y, count)[:3], expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("values", "status"),
    [
        (np.full(50, 0.3), "NO_DECAY"),
        (np.zeros(50), "NO_DECAY"),
        (np.linspace(0.1, 1, 50), "NO_DECAY"),
        (np.linspace(1, 0.99, 50), "NO_DECAY"),
        (np.r_[1, np.zeros(49)], "NO_DECAY"),
        (np.r_[3, 2, 1, np.full(47, np.nan)], "TOO_FEW"),
    ],
)
@pytest.mark.parametrize("relative", [False, True])
def test_no_time_constant_is_made_up(values, status, relative):
    fit = fit_decay(np.arange(50.0), values, np.ones(50), relative)
    assert fit.status.name == status and np.isnan(fit.time_constant)


def test_noise_is_seldom_taken_for_a_fall():
    noise = np.random.default_rng(0).normal(1, 0.1, (200, 40))
    assert sum(fit_decay(np.arange(40.0), y, np.ones(40)).status == 0 for y in noise) <= 4


@pytest.mark.parametrize("relative", [False, True])
def test_the_interval_covers_the_true_time_constant(relative):
    rng, t = np.random.default_rng(0), np.arange(60) + 0.5
    curve, count = falling(t, 8, 0.45, 0.05), np.full(t.size, 200)
    shape = 100, t.size
    drawn = (
        rng.normal(curve, 0.08 * curve, shape)
        if relative
        else rng.binomial(200, curve, shape) / 200
    )
    fits = [fit_decay(t, values, count, relative) for values in drawn]
    assert sum(fit.status == lg.Status.NOT_EXPONENTIAL for fit in fits) <= 7
    ends = np.array(
        [[fit.estimates()[f"time_constant_{e}"] for e in ("low", "high")] for fit in fits]
    )
    assert np.mean((ends[:, 0] < 8) & (ends[:, 1] > 8)) >= 0.86
    assert np.median(ends[:, 1] / ends[:, 0]) < 1.5


@pytest.mark.parametrize("blocks", [10, 25, 50, 100])
@pytest.mark.parametrize("noise", [0.01, 0.1])
def test_a_power_law_has_no_time_constant_at_any_length(blocks, noise):
    t = np.arange(blocks) + 0.5
    values = (1 + t) ** -0.5 * np.random.default_rng(0).normal(1, noise, blocks)
    status = fit_decay(t, values, np.ones(blocks), relative=True).status
    assert status in (lg.Status.NOT_EXPONENTIAL, lg.Status.UNDETERMINED)


def test_a_fall_that_has_not_levelled_off_is_undetermined():
    t = np.arange(30.0)
    values = falling(t, 20, 1, 0.2) + np.random.default_rng(0).normal(0, 0.01, t.size)
    assert fit_decay(t, values, np.ones(t.size)).status == lg.Status.UNDETERMINED


def observer(result, scale, lapse):
    """The run's trials, answered by a Weibull observer."""
    p = 0.5 + (0.5 - lapse) * (1 - np.exp(-((result.level.values / scale) ** 1.5)))
    correct = np.random.default_rng(0).random(p.shape) < p
    return result.assign(correct=result.correct.copy(data=correct.astype(np.int8)))


@pytest.fixture(scope="module")
def long():
    return lg.run(SMALL.replace({"trials": 40_100, "replicates": 10}), progress=False)


def test_known_time_constants_are_recovered(long):
    t = long.trial.values
    fits = lg.learning_curves(observer(long, falling(t, 8000, 0.4, 0.05), 0)).isel(phase=0)
    found = fits.sel(curve="threshold")
    assert [found.time_constant, found.initial, found.final] == pytest.approx(
        [8000, 0.4, 0.05], 0.1
    )
    fits = lg.learning_curves(observer(long, 0.05, falling(t, 2000, 0.4, 0.02))).isel(phase=0)
    found = fits.sel(curve="lapse")
    assert [found.time_constant, found.initial, found.final] == pytest.approx(
        [2000, 0.4, 0.02], 0.1
    )
    assert fits.scale[3:].mean().item() == pytest.approx(0.05, rel=0.03)


def test_the_interval_allows_for_learners_that_differ(long):
    def width(constants):
        lapse = falling(long.trial.values, constants[:, None], 0.4, 0.02)
        fit = lg.learning_curves(observer(long, 0.05, lapse)).sel(curve="lapse", phase=0)
        return np.log(fit.time_constant_high / fit.time_constant_low).item()

    assert width(np.geomspace(500, 8000, 10)) > 2 * width(np.full(10, 2000))


def test_blocks_hold_their_own_trials(long):
    result = observer(long, 0.2, 0.05)
    found = lg.learning_curves(result, pool=False)
    assert found.block_trial[[0, -1]].values.tolist() == [500, 40_050]
    block = result.isel(replicate=3, trial=slice(2000, 3000))
    fit = lg.fit(
        block.level.values, block.correct.values, curve="weibull", lapse="free", bootstrap=0
    )
    assert found.threshold[3, 2].item() == pytest.approx(fit.threshold, rel=1e-4)
    easiest = block.correct[250:500][block.level[250:500] == 0.999]
    assert found.lapse_trials[3, 9] == easiest.size
    assert found.lapse[3, 9].item() == pytest.approx(1 - easiest.mean().item())


def test_blocks_and_fits_keep_to_their_phase():
    second = {"trials": 20_000, "schedule": {"levels": [0.03, 0.1, 0.2, 0.6]}}
    result = lg.run(SMALL.replace({"replicates": 10, "phases": [{"trials": 1500}, second]}))
    t = result.trial.values
    scale = np.where(t > 1500, falling(t - 1500, 4000, 0.3, 0.08), 0.1)
    found = lg.learning_curves(observer(result, scale, 0), lapse=0)
    assert found.block_trial[:3].values.tolist() == [500, 1250, 2000]
    assert found.lapse_level.values.tolist() == [0.999, 0.6]
    fits = found.sel(curve="threshold")
    assert fits.time_constant_status.values.tolist() == [lg.Status.TOO_FEW, lg.Status.OK]
    assert [fits.time_constant[1], fits.initial[1]] == pytest.approx([4000, 0.3], rel=0.1)


def test_a_staircase_is_measured_by_its_frozen_tests():
    result = lg.run(lg.Experiment(replicates=2))
    found = lg.learning_curves(result)
    assert found.source == "tests"
    np.testing.assert_array_equal(found.block_trial, result.checkpoint_trial)
    np.testing.assert_allclose(
        found.lapse, 1 - result.test_correct_curve[..., -1].mean(axis=0) / 100
    )
    assert found.threshold[-1].item() == pytest.approx(result.threshold.mean().item(), rel=0.15)
    trials = lg.learning_curves(result, source="trials")
    assert trials.threshold[-1].item() == pytest.approx(found.threshold[-4].item(), rel=0.2)
    assert (trials.lapse.isnull() == (trials.lapse_status == lg.Status.TOO_FEW)).all()
