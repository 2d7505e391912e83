"""Feedback, priors, payoffs and viewing times, as the trials of a run show them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import lawgold as lg
from lawgold._numerics.noise import spun_off
from lawgold.trial.design import Design, UsualDesign, design_of
from lawgold.trial.feedback import give_feedback
from lawgold.trial.records import UNKNOWN, Response, trial_at

SMALL = {"learner.neurons": 200, "learner.learning_rate": 2e-5, "record.checkpoints": 1}
ABLE = {"learner.initial_alignment": 0.9, "learner.weight_norm": 0.1, "learner.neurons": 900}
RARELY = 1e-5  # the p-value below which a count is wrong


def run(changes, trials=4000):
    return lg.run({**SMALL, "trials": trials, **changes}).isel(replicate=0)


def has_share(happened, share):
    return stats.binomtest(int(np.sum(happened)), np.size(happened), share).pvalue > RARELY


def test_numbers_that_are_spun_off_are_uniform_and_independent():
    first = np.random.default_rng(0).random(4000)
    values = np.array([first, *([spun_off(u, use) for u in first] for use in range(5))])
    assert all(stats.kstest(row, "uniform").pvalue > RARELY for row in values)
    assert np.abs(np.corrcoef(values) - np.eye(6)).max() < 4.5 / np.sqrt(first.size)


def test_feedback_is_partial_and_false_as_often_as_asked():
    r = run({"feedback.share": 0.6, "feedback.false_share": [0.3, 0]})
    told = r.reward.notnull().values
    false = (r.reward != r.correct).values
    assert has_share(told, 0.6)
    assert has_share(false[told & (r.side.values < 0)], 0.3)
    assert not false[told & (r.side.values > 0)].any()


def test_the_staircase_follows_what_was_correct_and_not_the_reward():
    r = run({"feedback.false_share": 0.3, **ABLE})
    assert 1 - r.training_error_rate == pytest.approx(0.85, abs=0.01)
    assert r.reward.mean() < 0.7


def test_without_feedback_no_weight_changes():
    r = run({"feedback.share": 0}, 300)
    assert r.reward.isnull().all()
    assert np.array_equal(r.weights_curve[0], r.weights_curve[-1])


def test_priors_payoffs_and_viewing_times():
    r = run({"task": {"prior": 0.8, "rewards": [3, 0.5], "duration": [0.2, 0.2, 1]}})
    assert has_share(r.side > 0, 0.8)
    assert has_share(r.duration == 0.2, 2 / 3)
    assert np.array_equal(r.reward, r.correct * np.where(r.side > 0, 0.5, 3))


def test_designs_share_their_luck():
    plain, other = run({}, 200), run({"feedback.share": 0.5, "task.duration": [0.5, 1]}, 200)
    assert np.array_equal(plain.side, other.side)


def test_the_test_averages_over_viewing_times_and_shows_both_sides_alike():
    r = lg.run({**SMALL, "trials": 500, "learner.neurons": 900, "task.duration": [0.2, 1]})
    each = [lg.evaluate(r, task={"duration": seconds}).p_plus for seconds in (0.2, 1)]
    np.testing.assert_allclose(r.p_plus, sum(each) / 2, atol=1e-12)
    biased = lg.run({"trials": 1, "task.prior": 0.9}, start=r)
    assert np.array_equal(biased.test_correct_curve[:, -2], r.test_correct)


def test_the_oracle_meets_its_target_under_a_prior_and_mixed_viewing_times():
    task = {"prior": 0.7, "duration": [0.5, 1]}
    r = run({"schedule": "oracle", "task": task, **ABLE, "learner.learning_rate": 0})
    for seconds in task["duration"]:
        assert has_share(r.correct[r.duration == seconds], 0.85)
    assert r.level[r.duration == 0.5].min() > r.level[r.duration == 1].max()


@given(
    choices=st.integers(2, 6),
    kind=st.sampled_from(["reward", "answer"]),
    chances=st.tuples(*[st.floats(0.001, 0.999)] * 3),
)
def test_an_outcome_is_consistent(choices, kind, chances):
    feedback = lg.Feedback(share=0.7, false_share=0.4, kind=kind)
    design = design_of(choices, ((1.0, lg.Task(rewards=2), feedback),))
    offer = design.offer(0, *chances[:2])
    trial, response = trial_at(offer, 0.1), Response(int(chances[2] * choices), 0.0)
    terms = design.terms(design.luck(offer), trial, response)
    outcome = give_feedback(trial, response, terms)
    assert outcome.correct == (response.choice == trial.answer)
    if not outcome.feedback:
        assert np.isnan(outcome.reward) and outcome.told == UNKNOWN
        return
    assert outcome.reward == 2 * (outcome.told == response.choice)
    assert (outcome.reward > 0) == (outcome.correct != terms.false)
    if kind == "answer" or choices == 2:
        assert 0 <= outcome.told < choices
        assert (outcome.told == trial.answer) != terms.false


@pytest.mark.parametrize("learner", ["perceptron", "logistic-perceptron", "bayesian"])
def test_linear_learners_need_true_feedback(learner):
    def precision(feedback):
        values = {"learner": learner, "schedule": "fixed", "replicates": 8, "feedback": feedback}
        return lg.run(values | {"record.checkpoints": 1}).precision_curve.mean("replicate").values

    none, false, true = map(precision, [{"share": 0}, {"false_share": 1}, {}])
    assert none[-1] == none[0]
    assert false[-1] < 0 < true[-1] - true[0]


def test_a_simple_learner_of_ones_own_hears_only_what_it_is_told():
    class Counter:
        def __init__(self):
            self.heard = [0, 0]

        def respond(self, level, side, rng):
            return side

        def learn(self, correct):
            self.heard[correct] += 1

        def weights(self):
            return self.heard

    feedback = {"share": 0.5, "false_share": 0.3}
    few = {"evaluation.trials_per_level": 2, "record.checkpoints": 0}
    r = lg.run({"learner": Counter(), "trials": 200, "feedback": feedback, **few})
    assert r.weights.values[0].tolist() == [(r.reward == 0).sum(), (r.reward == 1).sum()]
    with pytest.raises(lg.InputError, match=r"would ignore task\.rewards"):
        lg.run({"learner": Counter(), "task.rewards": [1, 2]})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"feedback.share": 50}, "Did you mean 0.5"),
        ({"feedback.false_share": 20}, "Did you mean 0.2"),
        ({"feedback.false_share": [0, -0.1]}, "at least 0"),
        ({"feedback.false_share": [0, 0, 0.1]}, "one value for each of the 2 choices"),
        ({"feedback.share": 0, "feedback.false_share": 0.1}, "would have no effect"),
        ({"feedback.kind": "praise"}, "'reward' or 'answer'"),
        ({"task.prior": 1.5}, "between 0 and 1"),
        ({"task.prior": [0.5, 0.7]}, "add up to 1, not to 1.2"),
        ({"task.prior": [0.2, 0.3, 0.5]}, "one value for each"),
        ({"task.rewards": [1]}, "one value for each"),
        ({"task.rewards": [1, -1]}, "at least 0"),
        ({"task.duration": []}, "not be empty"),
        ({"task.duration": [1, 800]}, "at most 60"),
        ({"task.directions": [0, 90, 360]}, "the same direction"),
        ({"task.directions": np.linspace(0, 359, 361)}, "from 2 to 360"),
        ({"schedule.target_accuracy": 0.4}, "above chance"),
        ({"learner": "perceptron", "task.rewards": [1, 2]}, "task.rewards does not apply"),
    ],
)
def test_refusal(changes, message):
    with pytest.raises(lg.InputError, match=message):
        lg.run(changes)


def test_the_usual_design_gives_the_feedback_that_the_general_one_would():
    usual = design_of(2, ((1.0, lg.Task(rewards=[2, 3]), lg.Feedback()),))
    assert isinstance(usual, UsualDesign)
    for for_answer, chance in np.random.default_rng(0).random((20, 2)):
        offer = usual.offer(0, for_answer, chance)
        for choice in 0, 1:
            shown = trial_at(offer, 0.5), Response(choice, 0.0)
            terms = [one.terms(one.luck(offer), *shown) for one in (usual, Design(*usual))]
            assert terms[0] == terms[1]


@pytest.mark.parametrize("rule", ["perceptron", "hebbian"])
def test_a_rule_that_is_blind_to_amounts_earns_them_and_learns_the_same(rule):
    small = {"trials": 100, "learner": {"neurons": 200, "rule": rule}, "record.checkpoints": 0}
    plain, paid = lg.run(small), lg.run(small | {"task.rewards": [1, 3]})
    assert np.array_equal(paid.weights, plain.weights)
    assert np.array_equal(paid.reward, plain.correct * np.where(plain.side > 0, 3, 1))
