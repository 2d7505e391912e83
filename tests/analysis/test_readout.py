import numpy as np
import pytest
from scipy.stats import norm

import lawgold as lg
from lawgold.analysis.snapshots import Readouts

# Rates so high that rectification plays no part, and the specified moments are exact.
BRISK = {"learner.baseline": (200, 300), "learner.null_suppression": (0, 0.1)}
SMALL = lg.preset("lawgold2009").replace(
    {"trials": 200, "record.checkpoints": 2, "learner.neurons": 360, "learner.copies": 12}
)
ADDITIVE = {"learner.multiplicative_noise": 0, "learner.decision_noise": 2}


def specified(result, coherence):
    """Δm and the dense Σ, straight from the model's definition."""
    experiment, cells = lg.experiment_of(result), result.isel(replicate=0)
    spec, task = experiment.learner, experiment.task
    preferred = cells.preferred_direction.values
    k0, kp, kn = (cells[n].values for n in ("baseline", "preferred_gain", "null_gain"))
    correlation = np.zeros((spec.neurons, spec.neurons))
    if spec.correlation:
        rank = cells["rank"].values
        angle = abs((preferred[:, None] - preferred + 180) % 360 - 180)
        near = np.maximum(0, 1 - abs(rank[:, None] - rank) / spec.correlation_ranks)
        correlation = spec.correlation * near * np.exp(-angle / spec.correlation_angle)
    np.fill_diagonal(correlation, 1)
    offset = (np.array(task.directions)[:, None] - preferred + 180) % 360 - 180
    tuning = np.exp(-(offset**2) / (2 * spec.tuning_width**2))
    # Both moments are in proportion to the viewing time.
    means = np.mean(task.duration) * (k0 + coherence * (kn + (kp - kn) * tuning))
    sds = np.sqrt(cells.fano_factor.values * means)
    return means[1] - means[0], sum(np.outer(sd, sd) for sd in sds) / 2 * correlation


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"task.directions": (160, -170), "task.duration": 2},
        {"task.duration": [0.5, 3]},
        {"learner.decision_noise": 0},
        {"learner.correlation": 0.9, "learner.correlation_ranks": 45},
        {"learner.correlation_ranks": 1},
        {"learner.correlation": 0, "learner.copies": 1},
    ],
    ids=str,
)
def test_readouts_match_a_dense_solve(changes):
    result = lg.run(SMALL.replace(BRISK | changes))
    found = lg.optimal_readout(result, coherence=0.5).isel(replicate=0)
    signal, covariance = specified(result, 0.5)
    sd = lg.experiment_of(result).learner.decision_noise
    expected = {
        "learned": result.weights.values[0],
        "optimal": np.linalg.solve(covariance + sd**2 / 0.02 * np.eye(360), signal),
        "authors": signal / np.diag(covariance),
    }
    assert found.status == lg.Status.OK
    for name, w in expected.items():
        w, ours = w * np.sqrt(0.02 / (w @ w)), found.sel(readout=name)
        np.testing.assert_allclose(ours.weights, w, atol=1e-4 * abs(w).max())
        d_prime = w @ signal / np.sqrt(w @ covariance @ w + sd**2)
        assert ours.d_prime.item() == pytest.approx(d_prime, abs=1e-4)


def accuracy_with(result, weights, coherence, trials):
    """Simulated P(correct) of each replicate, with other weights in its readout."""
    changed = result.assign(weights=result.weights.copy(data=weights))
    levels = {"levels": 2, "max_level": coherence, "trials_per_level": trials, "method": "simulate"}
    return lg.evaluate(changed, evaluation=levels).test_correct.values[:, 1] / trials


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [{}, {"learner.pooling_exponent": 1.41}, {"learner.normalisation": "subtractive"}],
    ids=str,
)
def test_no_learned_readout_beats_the_optimal_one(changes):
    long = {"trials": 30_000, "replicates": 4, "learner.learning_rate": 3e-6, **ADDITIVE}
    result = lg.run(SMALL.replace(long | changes), progress=False)
    found = lg.optimal_readout(result, at="all")
    assert (found.d_prime <= found.d_prime.sel(readout="optimal")).all()
    last, trials = found.isel(checkpoint=-1), 20_000
    learned, optimal = (
        accuracy_with(result, last.weights.sel(readout=name).values, 0.128, trials)
        for name in ("learned", "optimal")
    )
    error = 0.5 / np.sqrt(trials)
    assert (learned > 0.6).all() and (learned < optimal + 3 * error).all()
    predicted = norm.cdf(last.d_prime.sel(readout="optimal") / 2)
    np.testing.assert_allclose(optimal, predicted, atol=4 * error)


def test_the_map_puts_each_weight_at_its_direction_and_rank():
    result = lg.run(SMALL.replace({"replicates": 2}))
    found = lg.weight_map(result, at=[100, 200]).weights.sel(readout="learned")
    assert found.dims == ("replicate", "checkpoint", "direction", "sensitivity_rank")
    np.testing.assert_array_equal(found.direction, np.arange(-180, 180, 30))
    np.testing.assert_allclose(found.values.reshape(2, 2, -1), result.weights_curve[:, 1:], 1e-5)


def test_neurons_without_a_signal_have_a_status():
    flat = {"learner.preferred_gain": (0, 0), "learner.null_suppression": (0, 0)}
    found = lg.optimal_readout(lg.run(SMALL.replace(flat)))
    assert found.status == lg.Status.AT_CHANCE and (found.d_prime == 0).all()


def test_without_any_noise_d_prime_is_infinite():
    exact = {"learner.fano_factor": (0, 0), "learner.decision_noise": 0}
    assert lg.optimal_readout(lg.run(SMALL.replace(exact))).d_prime[0, 1] == np.inf


def test_each_phase_has_the_optimum_of_its_own_task_and_noise():
    fine = {"task": {"directions": (-10, 10)}, "learner": {"decision_noise": 1}}
    result = lg.run(SMALL.replace({"phases": [{}, fine]}))
    found = lg.optimal_readout(result, at="all").sel(readout="optimal")
    for checkpoint, changes in ((2, {}), (3, fine)):
        alone = lg.optimal_readout(lg.run(SMALL.replace(changes))).sel(readout="optimal")
        np.testing.assert_array_equal(found.weights[:, checkpoint], alone.weights)
    assert Readouts(result, 200).phase.tolist() == [0]
    asked = lg.optimal_readout(result, at=200, task=fine["task"], decision_noise=1)
    np.testing.assert_array_equal(asked.weights.sel(readout="optimal"), found.weights[:, 3])
