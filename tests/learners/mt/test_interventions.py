"""Each intervention against the same change made by hand to a result."""

import numpy as np
import pytest

import lawgold as lg
from lawgold._numerics.angles import wrap

SMALL = {"learner.neurons": 900, "learner.learning_rate": 5e-6, "record.checkpoints": 1}
RATES = ["baseline", "preferred_gain", "null_gain"]


@pytest.fixture(scope="module")
def trained():
    return lg.run({**SMALL, "trials": 1500, "replicates": 2})


def after(trained, *interventions):
    return lg.run({"interventions": list(interventions), "trials": 40}, start=trained)


def assert_same_trials(one, other):
    np.testing.assert_allclose(one.decision, other.decision, atol=1e-3)
    np.testing.assert_allclose(one.p_plus, other.p_plus, atol=1e-5)


def test_a_lesion_silences_the_neurons_of_a_direction(trained):
    result = after(trained, lg.Lesion(direction=-175, within=40))
    chosen = abs(wrap(trained.preferred_direction + 175)) <= 40
    assert np.array_equal(result.reached[:, 0], chosen)
    by_hand = trained.assign({name: trained[name] * ~chosen for name in RATES})
    assert_same_trials(result, after(by_hand))
    assert np.array_equal(result.baseline, trained.baseline)


def test_stimulation_adds_a_rate_for_one_phase_and_shifts_choices_its_way(trained):
    result = after(trained, lg.Microstimulation(direction=90, rate=20))
    by_hand = trained.assign(baseline=trained.baseline + 20 * result.reached[:, 0])
    assert_same_trials(result, after(by_hand))
    before, onset = np.moveaxis(result.pse_curve.values[:, 1:3], 1, 0)
    assert (onset < before - 0.01).all()
    offset = after(result).pse_curve.values[:, 3:5]
    assert (offset[:, 1] > offset[:, 0] + 0.01).all()


def test_retuning_changes_gains_and_widths(trained):
    result = after(trained, lg.Retuning(gain=1.5, share=0.5))
    factor = 1 + 0.5 * result.reached[:, 0]
    assert_same_trials(result, after(trained.assign({n: trained[n] * factor for n in RATES[1:]})))
    short = {**SMALL, "trials": 40}
    wide = lg.run(short | {"interventions": lg.Retuning(tuning_width=60)})
    assert_same_trials(wide, lg.run(short | {"learner.tuning_width": 60}))


def test_forgetting_keeps_the_norm_and_the_stated_share_of_the_weights(trained):
    result = after(trained, lg.Forgetting(amount=0.64))
    before, later = np.moveaxis(result.weights_curve.values[:, 1:3], 1, 0)
    np.testing.assert_allclose((later**2).sum(1), 0.02, rtol=1e-4)
    np.testing.assert_allclose((before * later).sum(1) / 0.02, 0.6, atol=0.1)
    some = after(trained, lg.Forgetting(amount=1, direction=90))
    changed = some.weights_curve[:, 1] != some.weights_curve[:, 2]
    assert np.array_equal(changed, some.reached[:, 0])


def test_linear_learners_forget_too():
    phases = [{}, {"trials": 1, "interventions": lg.Forgetting(amount=0.64)}]
    values = {"learner": "bayesian", "phases": phases, "record.checkpoints": 1, "replicates": 40}
    precision = lg.run(values).precision_curve.mean("replicate")
    assert precision[2] / precision[1] == pytest.approx(0.6, abs=0.07)


def test_neurons_are_chosen_by_sensitivity_or_anew_at_random(trained):
    ways = "most-sensitive", "least-sensitive", "random", "random"
    result = after(trained, *(lg.Lesion(share=0.1, choose=way) for way in ways))
    rank = lg.neurometric_thresholds(trained).sensitivity_rank
    assert np.array_equal(result.reached[:, 0], rank < 90)
    assert np.array_equal(result.reached[:, 1], rank >= 810)
    assert (result.reached.sum("neuron") == 90).all()
    assert ((result.reached[:, 2] & result.reached[:, 3]).sum("neuron") < 30).all()


def test_evaluate_takes_interventions_however_the_neurons_are_sorted(trained):
    both = [lg.Lesion(share=0.5), lg.Forgetting(amount=0.3)]
    expected = after(trained, *both).precision_curve[:, 2]
    assert (expected < 0.8 * trained.precision).all()
    for result in trained, trained.isel(neuron=slice(None, None, -1)):
        tested = lg.evaluate(result, interventions=both)
        np.testing.assert_allclose(tested.precision, expected, rtol=1e-4)


def test_an_intervention_can_be_scanned():
    phases = [{"trials": 1000}, {"trials": 1, "interventions": [lg.Lesion(share=0.5)]}]
    values = {**SMALL, "phases": phases, "replicates": 3}
    scan = lg.scan(values, {"phases.1.interventions.0.share": [0, 0.5, 0.9]}, workers=1)
    assert (scan.precision.diff("share") < 0).all()


HALVES = [lg.Lesion(direction=direction, within=90) for direction in (0, 180)]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"interventions": {"kind": "lesion"}}, "silence every neuron"),
        ({"phases": [{"trials": 10**7}, {"interventions": HALVES}]}, "silence every neuron"),
        ({"interventions": lg.Lesion(direction=0, within=0)}, "would reach no neuron"),
        ({"interventions": {"kind": "lesion", "share": 50}}, "Did you mean 0.5"),
        ({"interventions": {"kind": "lesion", "share": 0.5, "within": 9}}, "needs a direction"),
        ({"interventions": {"kind": "lession"}}, "Did you mean lesion"),
        ({"interventions": {"share": 0.5}}, "needs a kind"),
        ({"interventions": {"kind": "microstimulation"}}, "rate is needed"),
        ({"interventions": {"kind": "retuning"}}, "needs a tuning_width"),
        ({"interventions": HALVES[0], "phases": [{}]}, "belongs to the phase"),
        ({"interventions": HALVES[0], "learner": "gradient"}, "lesion does not apply"),
        (
            {"interventions": lg.Forgetting(amount=1, share=0.5), "learner": "bayesian"},
            "no neurons",
        ),
    ],
)
def test_refusal(changes, message):
    with pytest.raises(lg.InputError, match=message):
        lg.run({"record.trials": False, **changes})
