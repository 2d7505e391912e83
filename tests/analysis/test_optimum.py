import numpy as np
import pytest
import xarray as xr
from scipy import stats

import lawgold as lg
from lawgold.results.cells import t_quantile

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
    assert best.interval is None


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


def test_a_flat_curve_is_seldom_given_a_peak():
    found = [lg.optimum(scan(lambda rate: 10 + 0 * rate, seed=seed)) for seed in range(200)]
    assert sum(best.status == "ok" for best in found) <= 10


@pytest.mark.parametrize(
    ("result", "status", "words"),
    [
        (scan(lambda rate: 10 - 9 * rate), "edge", "lowest error rate"),
        (scan(lambda rate: parabola(rate, 0.5)), "edge", "highest error rate"),
        (scan(parabola, 1), "too few replicates", "1 replicate is too few"),
        (scan(parabola, 3), "too few replicates", "3 replicates are too few"),
        (scan(parabola, rates=RATES[:2]), "too few points", "at least 3"),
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
        assert best == lg.optimum(result.drop_vars("target_accuracy").rename(target_accuracy="x"))


def test_missing_values_are_counted():
    result = scan(parabola)
    result.precision[0, :] = result.precision[4, 3] = np.nan
    best = lg.optimum(result)
    assert best.missing == 31 and "31 of 300" in str(best)
    assert best.error_rate == pytest.approx(0.2, abs=0.015)


def test_a_phases_target_is_judged_by_that_phases_error_rate():
    result = scan(parabola)
    rates = result.training_error_rate
    result["phase_error_rate"] = xr.concat([0 * rates, rates], "phase")
    result["training_error_rate"] = rates / 2
    result.target_accuracy.attrs["key"] = "phases.1.schedule.target_accuracy"
    assert lg.optimum(result).error_rate == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(
    "options", [{"over": "window"}, {"of": "skill"}, {"within": 2}, {"confidence": 95}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(lg.InputError):
        lg.optimum(scan(parabola), **options)


@pytest.mark.parametrize("freedom", [4, 9, 49])
def test_t_quantile_matches_scipy(freedom):
    for p in 0.975, 0.995:
        assert t_quantile(p, freedom) == pytest.approx(stats.t.ppf(p, freedom), rel=0.01)
