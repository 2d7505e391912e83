"""Reading the neurons' responses, and setting the weights."""

import numpy as np
import pytest

import lawgold as lg

SMALL = lg.Experiment(trials=30, replicates=2, learner={"neurons": 200}, record={"checkpoints": 1})


def test_rates_follow_the_tuning_curves_of_a_runs_neurons():
    run, found = lg.run(SMALL), lg.responses(SMALL, [-170, 0, 360], [0, 0.4])
    distance = (found.direction - run.preferred_direction + 180) % 360 - 180
    tuning = np.exp(-0.5 * (distance / 30) ** 2)
    gain = run.null_gain + (run.preferred_gain - run.null_gain) * tuning
    expected = (run.baseline + found.coherence * gain).transpose(*found.rate.dims)
    np.testing.assert_allclose(found.rate, expected, atol=1e-9)
    assert lg.responses(run, [-170, 0, 360], [0, 0.4]).identical(found)


def test_edits_and_interventions_are_honoured():
    run = lg.run(SMALL.replace({"interventions": lg.Lesion(share=0.5)}))
    found = lg.responses(run.assign(baseline=run.baseline + 100), 0, 0, trials=2)
    np.testing.assert_allclose(found.rate, (run.baseline + 100) * (1 - run.reached[:, 0]))
    assert np.array_equal(found.response.sum("trial") == 0, run.reached[:, 0])


@pytest.mark.parametrize(
    "changes",
    [
        {"learner.pooling_exponent": 2},
        pytest.param({"learner.kind": "spiking"}, marks=pytest.mark.slow),
    ],
)
def test_responses_have_the_mean_and_fano_factor_of_their_neurons(changes):
    experiment = SMALL.replace({"learner.baseline": [60, 80], "replicates": 1, **changes})
    found = lg.responses(experiment, 45, 0.5, duration=0.5, trials=300)
    mean = 0.5 * found.rate
    z = (found.response - mean) / np.sqrt(found.fano_factor * mean)
    assert z.mean() == pytest.approx(0, abs=0.03)
    assert z.std() == pytest.approx(1, abs=0.03)
    other = lg.responses(experiment, 45, 0.5, duration=0.5, trials=1, seed=1)
    assert not np.array_equal(other.response[:, 0], found.response[:, 0])


def test_a_run_starts_from_the_weights_that_it_is_given():
    rates = lg.responses(SMALL, [-90, 90]).rate
    weights = 0.01 * (rates.sel(direction=90) - rates.sel(direction=-90))
    given = lg.run(SMALL, weights=weights.T.sortby("replicate", ascending=False))
    np.testing.assert_allclose(given.weights_curve[:, 0], weights, rtol=1e-6)
    plain = lg.run(SMALL)
    edited = lg.evaluate(plain.assign(weights=weights))
    np.testing.assert_allclose(given.precision_curve[:, 0], edited.precision, rtol=1e-5)
    assert given.attrs["fingerprint"] != plain.attrs["fingerprint"]
    later = lg.run(start=plain, weights=np.ones(200))
    assert (later.weights_curve[:, 2] == 1).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lg.run(SMALL, weights=np.ones(7)), r"shape \(7,\), but a replicate's are"),
        (lambda: lg.run(SMALL, weights=np.ones((3, 200))), "for 3 replicates"),
        (lambda: lg.run(SMALL, weights=np.full(200, np.nan)), "missing or infinite"),
        (lambda: lg.run(SMALL, weights=lg.responses(SMALL, [0, 9]).rate[0]), "one direction"),
        (lambda: lg.run(SMALL, weights="ones"), "array of numbers"),
        (lambda: lg.run({"learner": "gradient"}, weights=[1]), "cannot be set"),
        (lambda: lg.responses(SMALL, 0, 50), "Did you mean 0.5"),
        (lambda: lg.responses(SMALL, []), "no stimulus"),
        (lambda: lg.responses(SMALL, 0, trials=10**12), "GB of memory"),
        (lambda: lg.responses({"learner": "gradient"}, 0), "no MT neurons"),
    ],
)
def test_refusal(call, message):
    with pytest.raises(lg.InputError, match=message):
        call()
