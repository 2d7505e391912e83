import numpy as np
import pytest
import xarray as xr
from scipy import stats

import lawgold as lg

RATES = np.linspace(0.04, 0.4, 10)


def parabola(rate, peak=0.2):
    return 10 - 60 * (rate - peak) ** 2


def rule(rate):
    u = stats.norm.isf(rate)
    return 20 * np.sqrt(u * stats.norm.pdf(u))


def scan(curve, replicates=30, noise=0.15, seed=0, rates=RATES):
    """Replicates differ far more than cells do, as paired replicates can."""
    rng, dims = np.random.default_rng(seed), ("target_accuracy", "replicate")
    shape = len(rates), replicates
    precision = curve(rates)[:, None] + noise * (
        rng.normal(size=shape) + 5 * rng.normal(size=shape[1])
    )
    achieved = rates[:, None] + noise / 30 * rng.normal(size=shape)
    variables = {"precision": (dims, precision), "training_error_rate": (dims, achieved)}
    return xr.Dataset(variables, {"target_accuracy": 0.95 - rates})  # the targets are not met


def exact(curve, rates=RATES):
    return scan(curve, 1, 0, rates=rates).assign_attrs(kind="prediction")


def test_a_noise_free_parabola_gives_its_peak_and_band():
    best = lg.optimum(exact(parabola))
    half = np.sqrt(0.2 / 60)
    assert (best.error_rate, best.precision) == pytest.approx((0.2, 10), abs=0.003)
    assert best.band == pytest.approx((0.2 - half, 0.2 + half), abs=0.001)
    assert best.interval[0] < 0.2 < best.interval[1] and "the grid allows" in str(best)


@pytest.mark.parametrize("points", [10, 19, 200])
def test_the_skewed_curve_of_the_theory_peaks_at_its_optimum(points):
    best = lg.optimum(exact(rule, np.linspace(0.02, 0.47, points)))
    assert best.error_rate == pytest.approx(stats.norm.cdf(-1), abs=0.004)


@pytest.mark.parametrize(("curve", "peak"), [(parabola, 0.2), (rule, stats.norm.cdf(-1))])
@pytest.mark.parametrize("replicates", [6, pytest.param(40, marks=pytest.mark.slow)])
def test_the_interval_covers_the_true_peak(curve, peak, replicates):
    found = [lg.optimum(scan(curve, replicates, seed=seed)) for seed in range(100)]
    intervals = np.array([best.interval for best in found if best.status == "ok"])
    assert len(intervals) >= 95
    assert np.mean((intervals[:, 0] <= peak) & (peak <= intervals[:, 1])) >= 0.88
    spread = np.std([best.error_rate for best in found if best.status == "ok"])
    assert np.median(np.diff(intervals)) < 2 * 3.92 * spread  # and not by being wide


@pytest.mark.parametrize(("curve", "peak"), [(parabola, 0.2), (rule, stats.norm.cdf(-1))])
@pytest.mark.parametrize("step", [0.02, 0.05, 0.1])
def test_the_interval_allows_for_the_grid_when_replicates_agree(curve, peak, step):
    covered = []
    for seed, start in enumerate(np.linspace(0.02, 0.02 + min(step, 0.05), 12)):
        best = lg.optimum(scan(curve, 10, 0.002, seed, np.arange(start, 0.48, step)))
        covered.append(best.interval[0] < peak < best.interval[1])
        assert np.diff(best.interval) < 0.7 * step
    assert sum(covered) >= 10


@pytest.mark.parametrize("rates", [[0.05, 0.15, 0.3], [0.05, 0.15, 0.25, 0.35]])
def test_a_few_cells_place_the_peak_no_closer_than_half_a_step(rates):
    low, high = lg.optimum(exact(rule, np.array(rates))).interval
    assert low < 0.12 and high > 0.2


def along(values, means, noise=0.01):
    """A scan of an axis that leaves the error rate alone."""
    rng, dims = np.random.default_rng(0), ("x", "replicate")
    wobble = rng.normal(size=(2, len(values), 10))
    variables = {
        "precision": (dims, np.array(means)[:, None] + noise * wobble[0]),
        "training_error_rate": (dims, 0.15 + 0.01 * wobble[1]),
    }
    return xr.Dataset(variables, {"x": values})


@pytest.mark.parametrize("values", [np.geomspace(2e-8, 2e-5, 10), np.linspace(2e-7, 3e-6, 9)])
def test_the_best_value_of_any_axis_of_numbers_is_named(values):
    best = lg.optimum(along(values, 30 * (values / 1e-6) * np.exp(-values / 1e-6)))
    low, high = best.value_interval
    assert low < 1e-6 < high < 2 * low and best.value == pytest.approx(1e-6, rel=0.15)
    assert best.error_rate is None and str(best).startswith("The best x is ")


def test_an_edge_names_its_cell():
    best = lg.optimum(along([4, 1, 2], [3, 1, 2]))
    assert (best.status, best.value, best.best_cell) == ("edge", None, 4)
    assert "the highest x" in str(best) and "x=4" in str(best)


def test_the_best_word_is_named_with_those_that_cannot_be_told_from_it():
    result = along(["a", "b", "c"], [1, 2, 2], noise=0.1)
    best = lg.optimum(result)
    assert {best.value, *best.rivals} == {"b", "c"} and "cannot be told from" in str(best)
    clear = lg.optimum(result.sel(x=["a", "c"]))
    assert (clear.value, clear.rivals) == ("c", ())


@pytest.mark.slow
def test_the_best_level_is_where_the_theory_puts_it():
    learner = lg.Gradient(initial_precision=2, learning_rate=1e-4)
    base = lg.Experiment(learner=learner, schedule="fixed", trials=400, replicates=30)
    best = lg.optimum(lg.scan(base, {"schedule.level": "0.2:0.1:0.9"}, workers=1))
    assert best.value == pytest.approx(0.5, abs=0.01)
    assert best.error_rate == pytest.approx(stats.norm.cdf(-1), abs=0.015)


def test_a_flat_curve_is_seldom_given_a_peak():
    found = [lg.optimum(scan(lambda rate: 10 + 0 * rate, seed=seed)) for seed in range(200)]
    assert sum(best.status == "ok" for best in found) <= 10


@pytest.mark.parametrize(
    ("result", "status", "words"),
    [
        (scan(lambda rate: 10 - 9 * rate), "edge", "lowest error rate"),
        (scan(lambda rate: parabola(rate, 0.5)), "edge", "highest error rate"),
        (scan(parabola, 1), "too few replicates", "1 replicate cannot"),
        (scan(parabola, 3), "too few replicates", "3 replicates cannot"),
        (scan(parabola, rates=RATES[:2]), "too few points", "too few cells"),
        (scan(lambda rate: rate * np.nan), "too few points", "300 of 300 have no precision"),
        (exact(lambda rate: rate * np.nan), "too few points", "10 of 10 are not predicted"),
    ],
)
def test_a_statement_takes_the_place_of_a_number(result, status, words):
    best = lg.optimum(result)
    assert (best.status, best.error_rate, best.interval) == (status, None, None)
    assert words in str(best)


def test_each_value_of_a_further_axis_has_its_own_optimum():
    parts = [scan(lambda rate, p=peak: parabola(rate, p)) for peak in (0.15, 0.25, 0.6)]
    found = lg.optimum(xr.concat(parts, xr.DataArray([1, 2, 3], dims="noise", name="noise")))
    table = found.to_frame().set_index("noise")
    assert table.error_rate[[1, 2]].tolist() == pytest.approx([0.15, 0.25], abs=0.01)
    assert table.status[3] == "edge"
    assert str(found).startswith("noise=1: The best error rate is 0.1")


@pytest.mark.parametrize("replicates", [1, 30])
@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1), np.r_[1:13:2, 0:13:2]])
def test_targets_at_which_the_error_rate_folds_back_are_left_out(replicates, order):
    rates = np.r_[RATES, 0.25, 0.21, 0.17]
    result = scan(parabola, replicates, 0.15 * (replicates > 1), rates=rates)
    result = result.assign_coords(target_accuracy=np.linspace(0.98, 0.5, 13))
    result.attrs["kind"] = "scan" if replicates > 1 else "prediction"
    result.precision[10:] -= 6
    best = lg.optimum(result.isel(target_accuracy=order))
    assert best.error_rate == pytest.approx(0.2, abs=0.01)
    assert best.band == lg.optimum(result.isel(target_accuracy=slice(10))).band
    assert "Targets below 0.62 are left out" in str(best)


def test_noise_on_a_plateau_of_error_rates_leaves_nothing_out():
    targets = np.linspace(0.98, 0.5, 14)
    for seed in range(20):
        result = scan(parabola, 6, seed=seed, rates=np.r_[RATES, [0.4] * 4])
        best = lg.optimum(result.assign_coords(target_accuracy=targets))
        assert best.status == "ok" and "left out" not in str(best)


def test_missing_values_are_counted():
    result = scan(parabola)
    result.precision[0, :] = result.precision[4, 3] = np.nan
    best = lg.optimum(result)
    assert best.missing == 31 and "31 of 300" in str(best)
    assert best.error_rate == pytest.approx(0.2, abs=0.015)


def test_a_target_is_judged_by_the_phases_that_it_changes():
    phases = [{"trials": 3000, "schedule": {"kind": "fixed", "level": 5}}, {"trials": 1000}]
    base = lg.Experiment(learner="gradient", replicates=10, phases=phases)
    keys = "schedule.target_accuracy", "phases.1.schedule.target_accuracy"
    whole, own = (lg.scan(base, {key: "0.6:0.05:0.95"}, workers=1) for key in keys)
    assert lg.optimum(whole) == lg.optimum(own)
    assert lg.optimum(whole).error_rate == pytest.approx(stats.norm.cdf(-1), abs=0.02)
    with pytest.raises(lg.InputError, match="every phase"):
        lg.optimum(whole.isel(phase=[0]))


@pytest.mark.parametrize(
    "options", [{"over": "window"}, {"of": "skill"}, {"within": 2}, {"confidence": 95}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(lg.InputError):
        lg.optimum(scan(parabola), **options)
