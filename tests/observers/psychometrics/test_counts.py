import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, xlogy

from lawgold._numerics.slope import fit_slopes
from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold.observers.psychometrics.counts import fit_counts

LEVELS = np.array([0.016, 0.032, 0.064, 0.128, 0.256, 0.512, 0.999])
SIGNED = np.concatenate([-LEVELS[4::-1], [0], LEVELS[:5]])


def weibull(x, shape, scale, lapse):
    return 0.5 + (0.5 - lapse) * (1 - np.exp(-((x / scale) ** shape)))


def logistic(x, slope, lapse, bias=0):
    return lapse + (1 - 2 * lapse) * expit(slope * x + bias)


OBSERVERS = {
    "weibull": (weibull, LEVELS, {"shape": 1.4, "scale": 0.09}),
    "logistic": (logistic, LEVELS, {"slope": 15.0}),
    "choice": (logistic, SIGNED, {"slope": 25.0, "bias": 0.4}),
}


@pytest.mark.parametrize("curve", OBSERVERS)
@pytest.mark.parametrize(("lapse", "asked"), [(0, 0), (0.04, 0.04), (0.04, "free"), (0, "free")])
def test_expected_counts_give_back_the_parameters(curve, lapse, asked):
    p, level, truth = OBSERVERS[curve]
    fits = fit_counts(level, 200 * p(level, lapse=lapse, **truth), 200, curve, asked, accuracy=0.7)
    assert fits.status == Status.OK
    for name, value in (truth | {"lapse": lapse}).items():
        assert fits.parameters[name] == pytest.approx(value, rel=1e-5, abs=1e-7)
    at = fits.threshold + fits.parameters.get("pse", 0)
    assert p(at, lapse=lapse, **truth) == pytest.approx(0.7)


@pytest.mark.parametrize("curve", OBSERVERS)
@pytest.mark.parametrize("lapse", [0, 0.03, "free"])
def test_scipy_finds_no_higher_likelihood(curve, lapse):
    p, level, truth = OBSERVERS[curve]
    hits = np.random.default_rng(1).binomial(60, p(level, lapse=0.03, **truth), (8, level.size))
    fits = fit_counts(level, hits, 60, curve, lapse)
    names = [*truth, "lapse"]
    limits = {"bias": (-9, 9), "lapse": (0, 0.49) if lapse == "free" else (lapse, lapse)}
    bounds = [limits.get(name, (1e-3, 500)) for name in names]
    start = [*truth.values(), 0.03 if lapse == "free" else lapse]

    def cost(values, k):
        chance = p(level, **dict(zip(names, values, strict=True))).clip(1e-15, 1 - 1e-15)
        return -np.sum(xlogy(k, chance) + xlogy(60 - k, 1 - chance))

    assert np.sum(fits.status == Status.OK) >= 7
    for i in np.flatnonzero(fits.status == Status.OK):
        theirs = minimize(cost, start, (hits[i],), "Nelder-Mead", bounds=bounds, tol=1e-8)
        ours = cost([fits.parameters[name][i] for name in names], hits[i])
        assert ours <= theirs.fun + 1e-7


@pytest.mark.parametrize("curve", ["weibull", "logistic"])
@pytest.mark.parametrize("lapse", [0, "free"])
def test_four_alternatives_match_scipy(curve, lapse):
    def p(lapse, gain, scale=None):
        if curve == "weibull":
            return 0.25 + (0.75 - lapse) * (1 - np.exp(-((LEVELS / scale) ** gain)))
        softmax = 1 / (1 + 3 * np.exp(-gain * LEVELS))
        return (1 - lapse) * softmax + lapse / 3 * (1 - softmax)

    truth = [0.04 if lapse else 0, *([1.4, 0.09] if curve == "weibull" else [20])]
    hits = np.random.default_rng(0).binomial(300, p(*truth))

    def cost(values):
        chance = p(*values).clip(1e-15, 1 - 1e-15)
        return -np.sum(xlogy(hits, chance) + xlogy(300 - hits, 1 - chance))

    bounds = [(0, 0.49 if lapse else 0)] + [(1e-3, 500)] * (len(truth) - 1)
    theirs = minimize(cost, truth, method="Nelder-Mead", bounds=bounds, tol=1e-10).x
    fits = fit_counts(LEVELS, hits, 300, curve, lapse, choices=4, accuracy=p(*theirs)[2])
    *others, fitted_lapse = fits.parameters.values()
    assert [fitted_lapse, *others] == pytest.approx(theirs, rel=1e-4)
    assert fits.threshold == pytest.approx(LEVELS[2], rel=1e-4)
    assert fit_counts(LEVELS, [5] * 7, 20, curve, lapse, choices=4).status == Status.AT_CHANCE


def test_the_plain_logistic_is_the_simulators_own():
    hits = np.random.default_rng(2).binomial(30, logistic(LEVELS, 9, 0), (2, 5, 7))
    slopes = fit_counts(LEVELS, hits, 30, "logistic").parameters["slope"]
    assert np.array_equal(slopes.ravel(), fit_slopes(LEVELS, hits.reshape(-1, 7), [30] * 7)[0])


@pytest.mark.parametrize("lapse", [0, 0.02, "free"])
@pytest.mark.parametrize(
    ("curve", "hits", "status"),
    [
        ("weibull", [20, 20, 20, 20], Status.ALL_CORRECT),
        ("logistic", [20, 20, 20, 20], Status.ALL_CORRECT),
        ("weibull", [0, 0, 0, 0], Status.ALL_WRONG),
        ("logistic", [0, 0, 0, 0], Status.ALL_WRONG),
        ("weibull", [10, 10, 10, 10], Status.AT_CHANCE),
        ("logistic", [10, 10, 10, 10], Status.AT_CHANCE),
        ("choice", [10, 10, 10, 10], Status.AT_CHANCE),
        ("weibull", [10, 8, 6, 2], Status.AT_CHANCE),
        ("weibull", [10, 10, 20, 20], Status.STEP),
        ("weibull", [9, 15, 20, 20], Status.STEP),
        ("weibull", [0, 0, 20, 20], Status.STEP),
        ("choice", [0, 0, 20, 20], Status.STEP),
        ("choice", [0, 7, 20, 20], Status.STEP),
        ("choice", [20, 20, 20, 20], Status.FLAT),
        ("weibull", [16, 16, 16, 16], Status.FLAT),
        ("weibull", [19, 17, 15, 14], Status.FLAT),
    ],
)
def test_counts_without_a_maximum_have_a_status_and_no_estimate(curve, hits, status, lapse):
    fits = fit_counts([0.1, 0.2, 0.3, 0.4], hits, 20, curve, lapse)
    assert fits.status == status
    assert np.isnan([fits.threshold, *fits.parameters.values()]).all()


@pytest.mark.parametrize("curve", ["weibull", "logistic"])
def test_too_few_levels(curve):
    for level, total in [([0.1, 0.1], 20), ([0, 0.1], 20), ([0, 0], 20), ([0.1, 0.2], [20, 0])]:
        assert (
            fit_counts(level, np.multiply(total, [0.6, 0.8]), total, curve).status
            == Status.SINGLE_LEVEL
        )


def test_each_row_has_its_own_lapse_and_totals():
    lapse, total = np.array([0.0, 0.1, 0.3]), np.arange(21).reshape(3, 7) * 10
    hits = total * weibull(LEVELS, 1.4, 0.09, lapse[:, None])
    fits = fit_counts(LEVELS[::-1], hits[:, ::-1], total[:, ::-1], lapse=lapse, max_level=0.1)
    assert fits.parameters["scale"] == pytest.approx(0.09)
    assert fits.status.tolist() == [Status.OK, *[Status.THRESHOLD_OUT_OF_RANGE] * 2]
    assert fits.threshold[1] > 0.1 and np.isnan(fits.threshold[2])


@pytest.mark.parametrize(
    "change",
    [
        {"correct": [5, 11]},
        {"correct": [5, np.nan]},
        {"level": [-1, 1]},
        {"level": [1]},
        {"lapse": 2},
        {"lapse": "fre"},
        {"curve": "probit"},
        {"accuracy": 85},
    ],
)
def test_bad_counts_are_refused(change):
    with pytest.raises(InputError):
        fit_counts(**{"level": [1, 2], "correct": [6, 9], "total": 10} | change)
