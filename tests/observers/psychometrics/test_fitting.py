import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit
from scipy.stats import binom, chi2

import lawgold as lg
from lawgold import InputError, Status
from lawgold.observers.psychometrics import observations
from lawgold.observers.psychometrics.bootstrap import interval

LEVELS = np.array([0.032, 0.064, 0.128, 0.256, 0.512])
HITS = np.array([58, 69, 86, 97, 98])


def weibull(x, shape=1.4, scale=0.09, lapse=0.0):
    return 0.5 + (0.5 - lapse) * (1 - np.exp(-((x / scale) ** shape)))


def session(trials=600, seed=0):
    rng = np.random.default_rng(seed)
    coherence, side = rng.choice([0, *LEVELS], trials), rng.choice([-1, 1], trials)
    choice = np.where(rng.random(trials) < expit(15 * coherence * side + 0.5), 1, -1)
    columns = {"coherence": coherence, "side": side, "choice": choice, "correct": choice == side}
    return pd.DataFrame(columns)


def test_the_two_monkeys_of_roitman_and_shadlen(shared_data):
    path = shared_data / "roitman_rts.csv"
    slopes = [round(fit.slope, 3) for fit in lg.fit(path, by="monkey")]
    curves = lg.fit(path, by="monkey", curve="weibull")
    assert slopes == [18.822, 21.963]
    assert [round(fit.threshold, 5) for fit in curves] == [0.08236, 0.06741]
    assert [round(fit.shape, 3) for fit in curves] == [1.444, 1.199]


def test_one_table_saved_five_ways(shared_data):
    paths = sorted((shared_data / "trial_tables").iterdir())
    perfect, *others = map(lg.fit, paths)
    assert [round(fit.slope, 4) for fit in others] == [9.1146] * 5
    assert "no finite slope" in perfect.message


def test_choices_match_scikit_learn():
    from sklearn.linear_model import LogisticRegression

    table = session()
    signed = table.coherence * table.side
    model = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    model.set_params(**({"alpha": 0.0} if "alpha" in model.get_params() else {"C": np.inf}))
    model.fit(signed.to_frame(), table.choice)
    words = pd.DataFrame({"Coh": signed, "Response": table.choice.map({1: "right", -1: "left"})})
    for fit in (lg.fit(table, choice="choice"), lg.fit(words), lg.fit(signed, choice=table.choice)):
        assert fit.curve == "choice"
        assert (fit.slope, fit.bias) == pytest.approx((model.coef_[0, 0], model.intercept_[0]))
        assert fit.p(fit.pse) == pytest.approx(0.5)
        assert fit.p(fit.pse + fit.threshold) == pytest.approx(1 - 0.5 / np.e)


@pytest.mark.parametrize("curve", ["logistic", "weibull"])
def test_every_form_of_the_data_gives_one_fit(curve):
    table = session()
    counts = table.groupby("coherence").correct.agg(["sum", "size"])
    rows = counts.reset_index().to_numpy()
    expected = lg.fit(table, curve=curve)
    for arguments, options in [
        ((table.coherence, table.correct), {}),
        ((), {"level": list(table.coherence), "correct": list(table.correct)}),
        ((table.assign(coherence=table.coherence * table.side),), {}),
        ((table.assign(n=np.arange(600) + 1, n_correct=table.correct.cumsum()),), {}),
        ((table.sample(frac=1, random_state=0),), {}),
        ((rows,), {}),
        ((*rows.T,), {}),
        ((counts,), {"correct": "sum", "total": "size"}),
        ((counts.set_axis(["Correct", "Trials"], axis=1),), {}),
    ]:
        fit = lg.fit(*arguments, **options, curve=curve)
        assert (fit.parameters, fit.intervals) == (expected.parameters, expected.intervals)


@pytest.mark.parametrize("lapse", [0, 0.01, "free"])
@pytest.mark.parametrize("curve", ["logistic", "weibull"])
def test_units_thresholds_and_the_ceiling(curve, lapse):
    fit, scaled = (lg.fit(LEVELS * k, HITS, 100, curve=curve, lapse=lapse) for k in (1, 100))
    assert scaled.threshold == pytest.approx(100 * fit.threshold)
    if curve == "logistic":
        assert scaled.slope == pytest.approx(fit.slope / 100)
    assert fit.p([0, 1e6]) == pytest.approx([0.5, 1 - fit.lapse])
    for accuracy in (0.51, 0.75, 0.95):
        assert fit.p(fit.threshold_at(accuracy)) == pytest.approx(accuracy)
    with pytest.raises(InputError, match="accuracy"):
        fit.threshold_at(1 - fit.lapse / 2)


def test_deviance_and_its_p_value_match_scipy():
    hits = np.array([580, 690, 800, 915, 990])
    fit = lg.fit(LEVELS * [1, 1, 1, 0.9, 0.8], hits, 1000, curve="weibull", bootstrap=4000)
    best, ours = (binom.logpmf(hits, 1000, p).sum() for p in (hits / 1000, fit.p(fit.counts.level)))
    assert fit.deviance == pytest.approx(2 * (best - ours))
    assert 0.01 < fit.p_value == pytest.approx(chi2.sf(fit.deviance, 3), abs=0.02)
    assert "fits poorly" in lg.fit(LEVELS, [0, 0, 20, 20, 20], 20).message


def test_the_lapse_interval_is_the_profile_likelihoods():
    fit = lg.fit(LEVELS, 10 * HITS, 1000, lapse="free")

    def drop(lapse):
        def cost(slope):
            return -binom.logpmf(
                10 * HITS, 1000, lapse + (1 - 2 * lapse) * expit(slope * LEVELS)
            ).sum()

        least = minimize_scalar(cost, bounds=(1, 60)).fun
        return 2 * (least + binom.logpmf(10 * HITS, 1000, fit.p(LEVELS)).sum()) - chi2.ppf(0.95, 1)

    ends = brentq(drop, 1e-6, fit.lapse), brentq(drop, fit.lapse, 0.3)
    assert fit.intervals["lapse"] == pytest.approx(ends, abs=1e-4)
    # No lapse in n easy trials: the rule of three, where χ² alone would give 1.92 / n.
    none = lg.fit([0.01, 0.02, 10], [600, 690, 1000], 1000, lapse="free")
    assert none.intervals["lapse"] == pytest.approx((0, 3 / 1000), rel=0.03)


@pytest.mark.parametrize(
    ("hits", "curve", "status"),
    [
        ([20] * 5, "logistic", Status.ALL_CORRECT),
        ([0] * 5, "weibull", Status.ALL_WRONG),
        ([10] * 5, "logistic", Status.AT_CHANCE),
        ([9, 11, 10, 12, 11], "logistic", Status.AT_CHANCE),
        ([9, 11, 10, 12, 11], "weibull", Status.AT_CHANCE),
        ([10, 10, 10, 20, 20], "weibull", Status.STEP),
        ([16] * 5, "weibull", Status.FLAT),
        ([15], "logistic", Status.SINGLE_LEVEL),
        ([15], "weibull", Status.SINGLE_LEVEL),
    ],
)
def test_no_threshold_is_passed_off_as_an_estimate(hits, curve, status):
    fit = lg.fit(LEVELS[: len(hits)], hits, 20, curve=curve)
    assert fit.status == status
    assert fit.to_dict()["threshold"] is None and fit.message in repr(fit)
    with pytest.raises(InputError, match="no threshold"):
        fit.threshold_at(0.75)


def test_thresholds_that_no_coherence_reaches():
    shallow = {"coherence": LEVELS, "n_correct": 1000 * expit(LEVELS) // 1, "n": 1000}
    assert lg.fit(shallow).status == Status.THRESHOLD_OUT_OF_RANGE
    low = lg.fit(
        LEVELS, 1000 * weibull(LEVELS, lapse=0.25) // 1, 1000, curve="weibull", lapse="free"
    )
    assert low.status == Status.THRESHOLD_OUT_OF_RANGE and np.isnan(low.threshold)
    assert low.lapse == pytest.approx(0.25, abs=0.002)


def test_failed_samples_are_counted_and_open_the_interval():
    fit = lg.fit([0.1, 0.2], [9, 10], 10, bootstrap=4000)
    perfect = np.prod(fit.p([0.1, 0.2]) ** 10)
    assert fit.failed_samples / 4000 == pytest.approx(perfect, abs=0.03)
    assert fit.intervals["slope"][1] == np.inf and fit.intervals["threshold"][0] == 0
    assert interval(np.append(np.arange(95.0), [np.nan] * 5), 47, 0.95) == (-np.inf, np.inf)


def test_a_level_for_every_trial():
    rng = np.random.default_rng(3)
    level = np.append(0, np.exp(rng.normal(-2.3, 1, 30_000)))
    correct = rng.random(level.size) < weibull(level, lapse=0.03)
    fit = lg.fit(level, correct, curve="weibull", lapse="free")
    exact = lg.fit_counts(level, correct, 1, lapse="free")
    assert fit.threshold == pytest.approx(exact.threshold, rel=1e-5)
    # Pooling the levels leaves each interval as wide as Fisher's information of all of them says.
    at = np.array([fit.shape, fit.scale, fit.lapse])
    p = weibull(level, *at)
    slopes = np.array([(weibull(level, *(at + step)) - p) / 1e-7 for step in 1e-7 * np.eye(3)])
    errors = np.sqrt(np.diag(np.linalg.inv(slopes / (p * (1 - p)) @ slopes.T)))
    truths = {"shape": 1.4, "scale": 0.09, "lapse": 0.03}
    for (name, truth), error in zip(truths.items(), errors, strict=True):
        assert np.ptp(fit.intervals[name]) == pytest.approx(2 * 1.96 * error, rel=0.15)
        assert abs(fit.parameters[name] - truth) < 4 * error
    assert fit.p_value > 0.001


@pytest.mark.parametrize(
    ("units", "stated"),
    [("percent", lambda x: 100 * x), ("log10", np.log10), ("db", lambda x: 20 * np.log10(x))],
)
@pytest.mark.parametrize("curve", ["logistic", "weibull"])
def test_thresholds_come_back_in_the_users_units(curve, units, stated):
    plain = lg.fit(LEVELS, HITS, 100, curve=curve)
    fit = lg.fit(stated(LEVELS), HITS, 100, curve=curve, units=units)
    assert fit.function.gain == pytest.approx(plain.function.gain)
    assert fit.threshold == pytest.approx(stated(plain.threshold))
    assert fit.intervals["threshold"] == pytest.approx(
        stated(np.array(plain.intervals["threshold"]))
    )
    assert fit.p(fit.threshold_at(0.75)) == pytest.approx(0.75)


def test_choices_over_logarithms():
    table = session().query("coherence > 0")
    logs, left = np.log10(table.coherence), table.side < 0
    linear = lg.fit(table, choice="choice").slope
    for columns in (
        {"level": logs, "side": table.side},
        {"left_level": logs.where(left), "right_level": logs.where(~left)},
    ):
        assert lg.fit(choice=table.choice, units="log10", **columns).slope == pytest.approx(linear)
    along = lg.fit(logs, choice=table.correct, units="log10")
    assert along.pse == pytest.approx(lg.fit(logs + 5, choice=table.correct).pse - 5)


def test_a_scale_without_a_zero_gives_one_threshold_wherever_it_starts():
    level = np.array([-600, -300, 0, 300, 600])
    hits = 1e6 * (1 - 0.5 * np.exp(-np.exp(0.003 * (level - 50)))) // 1
    for shift in (0, -1000):
        fit = lg.fit(level + shift, hits, 10**6, signed=False, bootstrap=0)
        assert (fit.threshold, fit.shape) == pytest.approx((50 + shift, 0.003), rel=1e-3)


@pytest.mark.parametrize("lapse", [0, "free"])
def test_a_falling_curve_is_the_mirror_image_of_a_rising_one(lapse):
    rising = lg.fit(LEVELS, HITS, 100, curve="weibull", lapse=lapse, bootstrap=4000)
    fit = lg.fit(1 / LEVELS, HITS, 100, curve="weibull", lapse=lapse, bootstrap=4000)
    assert fit.status == Status.FALLING and "falls" in fit.message
    assert (fit.shape, fit.threshold) == pytest.approx((-rising.shape, 1 / rising.threshold))
    ends = 1 / np.array(rising.intervals["threshold"][::-1])
    assert fit.intervals["threshold"] == pytest.approx(ends, rel=0.05)
    assert fit.intervals["shape"][0] < fit.shape < fit.intervals["shape"][1] < 0

    table = session()
    signed = table.coherence * table.side
    rising, fit = (lg.fit(signed, choice=sign * table.choice, lapse=lapse) for sign in (1, -1))
    assert fit.status == Status.FALLING and "`left_code`" in fit.message
    assert (-fit.slope, fit.pse, fit.threshold) == pytest.approx(
        (rising.slope, rising.pse, rising.threshold), rel=1e-4
    )


def test_the_logistic_claims_no_threshold_for_accuracy_that_does_not_rise():
    level = [3, 3.25, 3.5, 3.75, 4]
    flat, falling = (lg.fit(level, k * np.arange(18, 13, -1), k * 20) for k in (1, 10))
    assert (flat.status, falling.status) == (Status.FLAT, Status.FALLING)
    assert np.isnan([flat.threshold, falling.threshold]).all()
    assert "`curve=weibull` gives a threshold near 3.4" in falling.message
    reversed_coding = lg.fit(LEVELS, 100 - HITS, 100)
    assert reversed_coding.status == Status.FALLING
    assert reversed_coding.slope == pytest.approx(-lg.fit(LEVELS, HITS, 100).slope)


def test_a_better_curve_and_a_lower_floor_are_pointed_out():
    steep = lg.fit(LEVELS, 200 * weibull(LEVELS, shape=3.5) // 1, 200)
    assert "where a Weibull does not" in steep.message and "shape near 3.4" in steep.message
    assert not lg.fit(LEVELS, 200 * expit(9 * LEVELS) // 1, 200).message
    assert "`choices`" in lg.fit(LEVELS, [30, 45, 70, 90, 99], 100, curve="weibull").message


def test_no_message_is_dropped_from_a_long_list():
    rows = [(who, x, k, 100) for who in "abcde" for x, k in zip(LEVELS, HITS, strict=True)]
    rows += [("weak", x, k, 100) for x, k in zip(LEVELS, [51, 52, 54, 58, 66], strict=True)]
    table = pd.DataFrame(rows, columns=["who", "level", "hits", "n"])
    assert "who weak: The threshold lies beyond" in repr(lg.fit(table, by="who"))


def test_different_tasks_are_not_pooled():
    table = session().assign(task=np.repeat(["-90 v 90", "0 v 180"], 300), phase=np.arange(600))
    table["phase"] //= 300
    with pytest.raises(InputError, match="different tasks: -90 v 90, 0 v 180"):
        lg.fit(table)
    first = lg.fit(table[:300]).slope
    assert lg.fit(table, by="task")[0].slope == lg.fit(table, by="phase")[0].slope == first
    assert lg.fit(table, keep="task = -90 v 90").slope == first
    assert lg.fit(table, task="none").trials == 600
    assert [fit.label for fit in lg.fit(table, block=400)] == [
        "task -90 v 90, trials 1–300",
        "task 0 v 180, trials 301–400",
        "task 0 v 180, trials 401–600",
    ]


def test_groups_and_blocks_equal_their_own_fits():
    table = session(1000).assign(who=["b", "a"] * 500, day=np.repeat([10, 9], 500))
    fits = lg.fit(table, by="who", block=200)
    assert [fit.label for fit in fits[2:4]] == ["who b, trials 401–500", "who a, trials 1–200"]
    alone = lg.fit(table[table.who == "a"][200:400])
    assert (fits[4].slope, fits[4].intervals) == (alone.slope, alone.intervals)
    frame = lg.fit(table, by=["day", "who"], bootstrap=0).to_frame()
    assert list(frame.day + frame.who) == ["10b", "10a", "9b", "9a"]
    assert frame.slope[3] == lg.fit(table[501::2]).slope
    assert len(lg.fit(table.coherence, table.correct, by=table.who)) == 2
    assert len(lg.fit(table, by="coherence")) == 6
    assert len(lg.fit(table.assign(replicate=table.day), block=250)) == 4


def test_a_fit_is_seeded_and_survives_pickling():
    fit = lg.fit(LEVELS, HITS, 100)
    assert pickle.loads(pickle.dumps(fit)).to_dict() == lg.fit(LEVELS, HITS, 100).to_dict()
    assert fit.intervals != lg.fit(LEVELS, HITS, 100, seed=1).intervals


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"coherence": [6.4, 51.2]}, {}, "row 0, column coherence: 6.4 .*`units=percent`"),
        ({"correct": [1, 2]}, {}, "row 1, column correct: 2 is not known as correct"),
        ({"correct": [1, 2], "n": [5, 6]}, {}, "2 is not known.*give `total`"),
        ({"correct": [3, 7], "n": [5, 6]}, {}, "7 is more than the total"),
        ({"correct": [3, 4], "n": [5, 6]}, {"block": 1}, "holds counts"),
        ({"correct": [0, 0], "n": [0, 0]}, {"total": "n"}, "0 trials"),
        ({"contrast": [1, 2]}, {}, "coherence .* and contrast"),
        ({"x": [-1, 1]}, {"level": "x"}, "column x: -1 is negative"),
        ({"x": [-1, 1]}, {"level": "x", "signed": False, "curve": "logistic"}, "`curve=weibull`"),
        ({"choice": [0, 1]}, {"choice": "choice"}, "signed levels"),
        ({"choice": [1, 2], "side": [1, 0]}, {"choice": "choice"}, "2 is not known as left"),
        ({"c": [0, 1], "side": [1, 0]}, {"choice": "c", "curve": "weibull"}, "not choices"),
        ({"c": [0, 1]}, {"choice": "c", "correct": "correct"}, "`measure=accuracy` or"),
        ({}, {"choices": 1}, "choices is 1"),
        ({}, {"unit": "db"}, "Did you mean units"),
        ({}, {"by": "subject"}, "no column subject"),
        ({}, {"accuracy": 85}, r"Did you mean 0.85\?"),
        ({}, {"confidence": 95}, r"Did you mean 0.95\?"),
        ({}, {"lapse": 2}, r"Did you mean 0.02\?"),
        ({}, {"lapse": 0.2}, "ceiling"),
        ({}, {"lapse": "fre"}, "the word free"),
        ({}, {"curve": "weibul"}, "Did you mean weibull"),
        ({}, {"block": 0}, "block is 0"),
        ({}, {"bootstrap": 10}, "from 39"),
        ({}, {"correct": [1, 0]}, "a flat array for each column"),
    ],
)
def test_bad_input_is_refused(change, options, message):
    with pytest.raises(InputError, match=message):
        lg.fit({"coherence": [0.1, 0.2], "correct": [0, 1]} | change, **options)


def test_limits_and_lengths(monkeypatch):
    with pytest.raises(InputError, match="level has 2, correct has 3"):
        lg.fit([1, 2], [0, 1, 1])
    monkeypatch.setattr(observations, "MAX_FITS", 5)
    with pytest.raises(InputError, match="6 fits"):
        lg.fit(session(), block=100)


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.tuples(st.integers(0, 8), st.integers(0, 12), st.integers(0, 4)), min_size=1),
    st.sampled_from(["logistic", "weibull", "choice"]),
    st.sampled_from([0, 0.02, "free"]),
)
def test_any_counts_give_a_status_or_estimates_inside_their_intervals(rows, curve, lapse):
    level, hits, misses = np.array([*rows, (3, 1, 0)]).T
    response = {"choice": hits} if curve == "choice" else {"correct": hits, "curve": curve}
    fit = lg.fit(level, total=hits + misses, lapse=lapse, bootstrap=99, **response)
    record = json.loads(json.dumps(fit.to_dict(), allow_nan=False))
    if fit.status != Status.FALLING:
        assert (record["threshold"] is not None) == (fit.status == Status.OK)
    for name, (low, high) in fit.intervals.items():
        assert low <= record[name] <= high


@pytest.mark.slow
@pytest.mark.parametrize(
    ("curve", "lapse", "truth"),
    [
        ("logistic", 0, {"slope": 15}),
        ("weibull", 0, {"shape": 1.4, "scale": 0.09}),
        ("weibull", "free", {"shape": 1.4, "scale": 0.09, "lapse": 0.02}),
    ],
)
def test_intervals_cover_the_truth(curve, lapse, truth):
    def p(x):
        return weibull(x, **truth) if curve == "weibull" else expit(truth["slope"] * x)

    values = truth | {"threshold": brentq(lambda x: p(x) - (1 - 0.5 / np.e), 0, 1)}
    observers = np.random.default_rng(0).binomial(100, p(LEVELS), (1000, LEVELS.size))
    fits = [
        lg.fit(LEVELS, k, 100, curve=curve, lapse=lapse, seed=i) for i, k in enumerate(observers)
    ]
    for name, value in values.items():
        low, high = np.array([fit.intervals.get(name, (np.nan,) * 2) for fit in fits]).T
        assert 0.92 <= np.mean((low <= value) & (value <= high)) <= 0.98, name
