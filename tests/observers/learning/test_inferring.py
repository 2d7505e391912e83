import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

import lawgold as lg
from lawgold import InputError, Status


@pytest.fixture(scope="module")
def run():
    return lg.run({"learner.learning_rate": 5e-7, "trials": 2000})


@pytest.fixture(scope="module")
def table(run):
    return lg.export.trials(run)[["level", "side", "choice", "correct"]]


@pytest.fixture(scope="module")
def found(table):
    return lg.infer(table)


def test_an_mt_observer_is_recognised_and_its_rate_recovered(found):
    low, high = found.intervals["learning_rate"]
    assert (found.status, found.like_mt, found.rule) == (Status.OK, True, "law-gold")
    assert found.learning_rate == pytest.approx(5e-7, rel=0.25) and 1.1 < high / low < 1.5
    assert found.rules.ruled_out.to_dict() == {"law-gold": False, "none": True}
    assert {"lapse", "bias_drift"} <= {*found.undetermined}
    assert np.isnan(found.bias_jump)  # there was one session


def test_the_experiment_is_the_observer_as_it_is_now(run, found):
    again = lg.run(found.experiment.replace({"trials": 1, "replicates": 8}))
    assert again.sensitivity.mean() == pytest.approx(run.sensitivity.item(), rel=0.2)


def test_the_theory_takes_the_experiment(found):
    targets = lg.predict(found.experiment, {"schedule.target_accuracy": [0.6, 0.8, 0.98]})
    assert targets.precision.squeeze().argmax(...)["target_accuracy"] == 1


def test_a_fit_survives_pickling(found):
    assert pickle.loads(pickle.dumps(found)).to_dict() == found.to_dict()


def test_the_rate_is_known_only_beside_the_decision_noise(table, found):
    doubled = lg.infer(table, set={"learner.decision_noise": 16, "learner.weight_norm": 0.08})
    assert doubled.learning_rate == pytest.approx(2 * found.learning_rate, rel=1e-3)
    assert doubled.experiment.learner.decision_noise == 16


def test_a_run_gives_its_own_parameters_rule_and_replicates():
    settings = {"learner.rule": "perceptron", "learner.decision_noise": 16, "task.rewards": 2}
    settings |= {"learner.initial_alignment": 0.4, "feedback.share": 0.7, "task.duration": [0.5, 1]}
    each = lg.infer(lg.run(settings | {"trials": 2000, "replicates": 2}))
    assert [one.group for one in each] == [{"replicate": "0"}, {"replicate": "1"}]
    for one in each:
        assert (one.rule, one.like_mt) == ("perceptron", True)
        assert one.learning_rate == pytest.approx(7e-7, rel=0.5)
        assert one.initial_alignment == pytest.approx(0.4, abs=0.2)


def test_the_future_changes_neither_the_forecast_nor_any_earlier_prediction(observer):
    table = observer(trials=900).assign(session=np.arange(900) // 250, reward=1.0)
    table["reward"] *= table.side == table.choice
    changed, rng = table.copy(), np.random.default_rng(1)
    for name in "side", "choice":
        changed.loc[600:, name] = rng.choice([-1, 1], 300)
    changed.loc[600:, "reward"] = rng.choice([0, 5, np.nan], 300)
    a, b = (lg.infer(one, train=600, criterion=0.9).to_dataset() for one in (table, changed))
    scores = ["held_out", "held_out_error", "ruled_out"]
    data = ["side", "choice", "correct", "p_choice"]
    assert a.drop_vars(scores + data).identical(b.drop_vars(scores + data))
    assert a.p_choice[:600].equals(b.p_choice[:600]) and not a.p_choice.equals(b.p_choice)
    assert a.forecast_accuracy[:600].isnull().all() and a.forecast_accuracy[600:].notnull().all()

    changed = table.copy()
    changed.loc[750, "choice"] *= -1
    p = lg.infer(changed, train=600).p_choice
    assert np.array_equal(p[:750], a.p_choice[:750])
    assert p[750] == pytest.approx(1 - a.p_choice[750].item())


def test_the_bands_and_the_forecast_follow_a_known_observer(observer):
    table = observer(trials=3000, end=2, bias=0.4, levels=[1])
    one = lg.infer(table, train=2000, criterion=0.92)
    truth = np.linspace(0, 2, 3000)
    _, low, high = one.states["sensitivity"]
    assert np.mean((low < truth[:2000]) & (truth[:2000] < high)) > 0.6
    assert one.states["bias"][0].mean() == pytest.approx(0.4, abs=0.12)
    accuracy = (ndtr(truth + 0.4) + ndtr(truth - 0.4)) / 2
    assert one.forecast_accuracy[2000:] == pytest.approx(accuracy[2000:], abs=0.06)
    assert (one.forecast.low < one.forecast.accuracy).all() and 0 < one.p_not_reached < 1
    assert one.criterion_band[0] < one.trials_to_criterion
    assert lg.infer(table[:2000], criterion=0.6, forecast=200).trials_to_criterion == 0


def test_easy_levels_that_happen_to_come_do_not_meet_a_criterion(observer):
    table = observer(trials=900, start=1, end=1.5)
    table.loc[700:, "level"] = 10
    one = lg.infer(table, train=600, criterion=0.93)
    assert one.forecast_accuracy[-1] > 0.93 and one.p_not_reached > 0.9


def test_an_observer_whom_no_mt_model_resembles_is_said_to_be_one(observer):
    one = lg.infer(observer(trials=3000, end=10, lapse=0.2))
    assert one.like_mt is False and "No MT model" in one.message and "lapses" in one.message
    assert one.lapse == pytest.approx(0.2, abs=0.07)


def test_the_units_of_level_and_reward_change_only_the_units_of_the_rates(observer):
    table = observer(trials=600)
    scaled = table.assign(level=40 * table.level, reward=3.0 * (table.side == table.choice))
    a, b = lg.infer(table), lg.infer(scaled)
    assert b.p_choice == pytest.approx(a.p_choice, abs=1e-3)
    assert b.sensitivity_rate * 40**2 * 3 == pytest.approx(a.sensitivity_rate, rel=0.01)
    assert "largest level, 40, is taken as full coherence" in b.message


def test_a_cohort_teaches_the_rate_and_never_holds_the_subject(observer):
    tables = [observer(800, seed=k).assign(subject=f"s{k}") for k in range(6)]
    cohort, own = pd.concat(tables), tables[0][:150]
    alone, helped, without = (
        lg.infer(own, cohort=given, forecast=650) for given in (None, cohort, cohort[800:])
    )
    assert helped.cohort == 5 and helped.to_dict() == without.to_dict()
    truth = ndtr(3 * np.array([0.25, 0.5, 1])).mean()
    errors = [abs(one.forecast_accuracy[-100:].mean() - truth) for one in (helped, alone)]
    assert errors[0] < errors[1] / 2
    with pytest.raises(InputError, match="takes 2 other subjects"):
        lg.infer(own, cohort=cohort[:1600])
    with pytest.raises(InputError, match="same units"):
        lg.infer(own.assign(level=own.level / 100), cohort=cohort[800:2400])


def test_subjects_are_fitted_apart_and_never_mixed(observer):
    tables = {"b": observer(400), "a": observer(500, seed=1), "c": observer(20)}
    table = pd.concat(tables, names=["rat"]).reset_index(0)
    each = {one.label: one for one in lg.infer(table, by="rat")}
    assert each["a"].estimates == lg.infer(tables["a"]).estimates
    assert each["c"].status == Status.TOO_FEW
    with pytest.raises(InputError, match="`by=rat`"):
        lg.infer(table)
    assert lg.infer(table, by="none").trials.size == 920


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"trials": 99}, Status.TOO_FEW),
        ({"bias": 20}, Status.ONE_CHOICE),
        ({"start": 50, "end": 50}, Status.ALL_CORRECT),
        ({"levels": [0]}, Status.SINGLE_LEVEL),
        ({"end": 0}, Status.NO_LEARNING),
        ({"start": 2, "end": 2}, Status.NO_LEARNING),
        ({"start": 3, "end": 1}, Status.NO_LEARNING),
        ({"end": -3}, Status.FALLING),
    ],
)
def test_what_shows_no_learning_gets_a_status_and_no_number(observer, changes, status):
    one = lg.infer(observer(**{"trials": 800} | changes))
    assert (one.status, one.experiment, one.to_dict()["learning_rate"]) == (status, None, None)
    assert np.isnan(one.sensitivity_rate) and one.message in str(one)


def test_any_two_of_side_choice_and_outcome_will_do(table, found):
    signed = pd.DataFrame({"signed_level": table.level * table.side, "correct": table.correct})
    for data, options in [
        (table.drop(columns="choice"), {}),
        (table.drop(columns="correct"), {}),
        (table.drop(columns="side"), {"side": "none"}),
        (signed, {}),
    ]:
        assert lg.infer(data, **options).estimates == found.estimates


def test_aborted_trials_zero_levels_missing_rewards_and_several_files(observer, tmp_path):
    table = observer(trials=600, levels=(0, 0.5, 1)).astype(float)
    table["reward"] = np.where(np.arange(600) % 7, table.side == table.choice, np.nan)
    table.loc[table.level == 0, ["side", "reward"]] = np.nan
    table.loc[::50, "choice"] = np.nan
    files = [tmp_path / f"day{day}.csv" for day in (1, 2, 10)]
    for k, file in enumerate(files):
        table[200 * k : 200 * k + 200].to_csv(file, index=False)
    one = lg.infer(files)
    same = lg.infer(
        table.assign(visit=np.arange(600) // 200).dropna(subset="choice"), session="visit"
    )
    assert one.estimates == same.estimates and one.status == Status.OK
    assert [one.to_dict()[key] for key in ("trials", "sessions", "skipped")] == [588, 3, 12]
    with pytest.warns(UserWarning, match="day10 comes before day2"):
        lg.infer(sorted(files))


def per_synapse(trial, memory, weights, responses):
    return responses


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"data": {"level": [0.1, 0.2], "n_correct": [6, 9], "n_total": [10, 10]}}, "holds counts"),
        ({"data": {"level": [0.1, 0.2], "correct": [0, 1]}}, "which side was shown"),
        (
            {"data": {"level": [1, 1], "side": [1, -1], "choice": [-1, 1], "correct": [1, 1]}},
            "codes",
        ),
        ({"data": {"level": [1, 1], "answer": [0, 2], "choice": [0, 1], "correct": [1, 0]}}, "two"),
        ({"rule": "hebian"}, "Did you mean hebbian"),
        ({"rule": per_synapse}, "takes weights and responses"),
        ({"set": {"learner.learning_rate": 1e-6}}, "is what infer estimates"),
        ({"set": {"decision_noise": 4}}, "Did you mean learner.decision_noise"),
        ({"set": {"learner.pooling_exponent": 2}}, "has no learner.pooling_exponent"),
        ({"set": {"task.directions": [0, 90, 180]}}, "two choices"),
        ({"set": {"learner.neurons": 100}}, "many neurons"),
        ({"train": 150.5}, "whole number"),
        ({"train": 10**6}, "no observer has over"),
        ({"criterion": 85}, "Did you mean 0.85"),
        ({"forecast": 10**7}, "at most"),
    ],
)
def test_refusals(table, options, said):
    with pytest.raises(InputError, match=said):
        lg.infer(**{"data": table} | options)


@pytest.mark.slow
def test_a_user_s_rule_is_fitted_as_a_built_in_one_is(table):
    def mine(trial, memory):
        surprise = trial.reward - (0.5 + memory[3])
        memory[3] += 0.02 * surprise
        return trial.choice * surprise

    one = lg.infer(table, rule=[mine, "mean-reward"])
    assert one.rules.loc["mine"].to_numpy(float) == pytest.approx(
        one.rules.loc["mean-reward"].to_numpy(float), abs=1e-6
    )
    assert "cannot tell" in str(one) and one.experiment.learner.rule.function is mine


@pytest.mark.slow
def test_a_rule_with_large_steps_gets_a_small_rate(table, found):
    def large(trial, memory):
        return 100 * trial.choice * (trial.reward - trial.expected_reward)

    assert lg.infer(table, rule=large).learning_rate == pytest.approx(
        found.learning_rate / 100, rel=0.02
    )


@pytest.mark.slow
@pytest.mark.parametrize("schedule", ["constant-stimuli", "running-average"])
def test_the_rate_is_unbiased_and_its_intervals_cover_it(schedule):
    each = lg.infer(lg.run({"schedule": schedule, "replicates": 50})).to_frame()
    assert each.learning_rate.mean() == pytest.approx(7e-7, rel=0.05)
    assert ((each.learning_rate_low < 7e-7) & (each.learning_rate_high > 7e-7)).mean() > 0.82


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["law-gold", "reinforce", "hebbian"])
def test_a_very_different_rule_is_ruled_out_and_the_true_one_is_not(rule):
    other = "law-gold" if rule == "hebbian" else "hebbian"
    each = lg.infer(lg.run({"learner.rule": rule, "replicates": 8}), rule=[rule, other])
    assert sum(one.rules.ruled_out[rule] for one in each) <= 1
    assert sum(one.rules.ruled_out[other] for one in each) >= 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "subject", "psytrack"),
    [("rats", "AL1", 0.6664), ("rats", "AN1", 0.3580), ("tones_rat", "W053", 0.6393)],
)
def test_a_rat_s_next_choices_are_predicted_about_as_well_as_by_psytrack(
    shared_data, file, subject, psytrack
):
    """PsyTrack's losses are from benchmarks/infer_animals.py. Single rats differ by 0.005."""
    table = pd.read_csv(shared_data / "learning" / f"{file}.csv")
    one = lg.infer(table[table.subject == subject][:10_000], train=0.5)
    assert -np.log(one.p_choice[5000:]).mean() < psytrack + 0.005
