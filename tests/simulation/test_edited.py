"""A result that was edited, sorted, averaged or joined gives the right answer, or a refusal."""

import numpy as np
import pytest
import xarray as xr

import lawgold as lg

BASE = lg.Experiment(
    trials=150,
    replicates=2,
    learner={"neurons": 1440, "learning_rate": 5e-6},
    record={"checkpoints": 2},
    phases=[{"trials": 100}, {}],
)
FUNCTIONS = {
    "evaluate": lambda r: lg.evaluate(r).precision.values,
    "run": lambda r: lg.run({"trials": 5}, start=r).precision_curve.values,
    "trials": lambda r: lg.export.trials(r).to_numpy(),
    "counts": lambda r: lg.export.counts(r, test=True).to_numpy(),
    "fit": lambda r: lg.fit(r, bootstrap=0).slope,
    "compare": lambda r: lg.compare(r).to_numpy(),
    "readout": lambda r: lg.optimal_readout(r, at="all").d_prime.values,
    "specificity": lambda r: lg.specificity(r, rotations=[30]).precision.values,
}


@pytest.fixture(scope="module")
def run():
    return lg.run(BASE)


@pytest.fixture(scope="module")
def other():
    return lg.run(BASE.replace({"learner.decision_noise": 4}))


def backwards(result, *dims):
    return result.isel(dict.fromkeys(dims, slice(None, None, -1)))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_order_makes_no_difference(run, name):
    dims = "trial", "checkpoint", "block", "phase", "test_level", "signed_level"
    shuffled = backwards(run, *dims).transpose(*reversed(list(run.dims)))
    np.testing.assert_array_equal(FUNCTIONS[name](shuffled), FUNCTIONS[name](run))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_averaged_joined_and_empty_results_are_refused(run, other, name):
    joined = xr.concat([run, other], "new")
    for result in (
        run.mean("replicate", keep_attrs=True),
        joined,
        joined.isel(new=1),
        joined.mean("new", keep_attrs=True),
        xr.concat([run, run], "replicate"),
        xr.concat([run.isel(replicate=[0]), other.isel(replicate=[1])], "replicate"),
        run.isel(replicate=[]),
        run.precision,
    ):
        with pytest.raises(lg.InputError):
            FUNCTIONS[name](result)


@pytest.mark.parametrize("name", ["evaluate", "run", "readout"])
def test_a_part_of_a_learner_is_refused(run, name):
    broken = run.assign(weights=run.weights * np.nan, weights_curve=run.weights_curve * np.nan)
    for result in (run.isel(neuron=slice(100)), run.drop_vars("baseline"), broken):
        with pytest.raises(lg.InputError):
            FUNCTIONS[name](result)


def test_a_masked_run_has_lost_its_random_numbers(run):
    with pytest.raises(lg.InputError):
        lg.run(start=run.where(run.precision > -np.inf, drop=True))


def test_edited_weights_are_honoured(run):
    silent = run.assign(weights=0 * run.weights)
    assert (lg.evaluate(silent).precision == 0).all()
    more, usual = (lg.run({"trials": 5}, start=result) for result in (silent, run))
    assert (more.precision_curve[:, run.sizes["checkpoint"]] == 0).all()
    assert more.attrs["fingerprint"] != usual.attrs["fingerprint"]
    flipped = lg.evaluate(run.assign(weights=-run.weights))
    np.testing.assert_allclose(flipped.precision, -run.precision, rtol=1e-4)
    unsaid = run.assign(state_learner_weights=-run.state_learner_weights)
    np.testing.assert_allclose(lg.evaluate(unsaid).precision, -run.precision, rtol=1e-4)


def test_independent_neurons_may_be_sorted(run):
    one = run.isel(replicate=[0])
    in_order = one.isel(neuron=one.preferred_direction.values[0].argsort())
    assert lg.evaluate(in_order).precision.item() == pytest.approx(one.precision.item(), rel=1e-4)


def test_correlated_neurons_may_not():
    run = lg.run({"trials": 5, "learner": {"neurons": 144, "copies": 12, "correlation": 0.5}})
    for function in (lg.evaluate, lg.specificity, lg.optimal_readout):
        with pytest.raises(lg.InputError, match="must stay in their order"):
            function(backwards(run, "neuron"))
