import numpy as np
import pytest
from scipy import stats

import lawgold as lg
from lawgold._numerics.compiled import rows
from lawgold._numerics.noise import LANES, Seeds, fill_normal
from lawgold.learners.mt.correlation import Correlation, direction_correlation, rank_correlation
from lawgold.learners.mt.population import draw_population, gains_for, neurometric_threshold
from lawgold.learners.mt.responses import rectified_moments

SMALL = lg.MT(neurons=150, copies=6, correlation=0.5, correlation_ranks=7, correlation_angle=70)


def specified_correlation(spec):
    cells = draw_population(spec, Seeds(0, 0))
    rank = np.abs(np.subtract.outer(cells["rank"], cells["rank"]))
    angle = np.abs(np.subtract.outer(cells["preferred_direction"], cells["preferred_direction"]))
    matrix = 0.5 * np.maximum(0, 1 - rank / 7) * np.exp(-np.minimum(angle, 360 - angle) / 70)
    np.fill_diagonal(matrix, 1)
    return matrix


def test_parameters_have_their_stated_distributions():
    cells = draw_population(lg.MT(), Seeds(0, 0))
    cells["suppression"] = -cells.pop("null_gain") / cells["baseline"]
    ranges = [(-180, 360), (0, 20), (0, 50), (1, 4), (0, 1)]
    for values, limits in zip(cells.values(), ranges, strict=True):
        assert stats.kstest(values, stats.uniform(*limits).cdf).pvalue > 0.001


def test_tuning_wraps():
    cell = {"preferred_direction": 175, "null_gain": 0, "preferred_gain": 1}
    assert gains_for(cell, lg.Task(directions=(-155, 0)), 30)[0] == pytest.approx(np.exp(-0.5))


def test_copies_are_ranked_by_sensitivity():
    cells = draw_population(lg.preset("lawgold2009").learner, Seeds(0, 0))
    threshold = neurometric_threshold(cells).reshape(36, 200)
    assert (np.diff(threshold) > 0).all() and (threshold == threshold[0]).all()
    assert (cells["preferred_direction"][::200] == np.arange(-180, 180, 10)).all()


def test_neurometric_threshold_is_where_the_roc_area_is_81_6_percent():
    cell = {"baseline": 12, "preferred_gain": 40, "null_gain": -5, "fano_factor": 2}
    c = neurometric_threshold(cell, duration=0.5)
    preferred, null = 0.5 * (12 + 40 * c), 0.5 * (12 - 5 * c)
    area = stats.norm.cdf((preferred - null) / np.sqrt(2 * (preferred + null)))
    assert area == pytest.approx(0.8160603)


def test_sampled_covariance_is_the_specified_one():
    correlation, stream, z = Correlation.of(SMALL), Seeds(0, 0).stream(0, LANES), rows(20_000, 150)
    for trial in z:
        fill_normal(stream, trial)
        correlation.correlate(trial, stream)
    error = (np.cov(z[:, :150].T) - specified_correlation(SMALL)) * np.sqrt(len(z))
    assert np.abs(error).max() < 5.5 and error.std() < 1.1


def test_kronecker_factors_and_pooled_covariance_match_the_dense_matrix():
    dense = specified_correlation(SMALL)
    factors = np.kron(direction_correlation(SMALL), rank_correlation(SMALL))
    np.testing.assert_allclose(factors + 0.5 * np.eye(150), dense)
    w, a = np.random.default_rng(0).normal(1, 1, (2, 150)).astype(np.float32)
    expected = (w * a) @ (dense - np.eye(150)) @ (w * a)
    assert Correlation.of(SMALL).covariance(w, a) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("mean", [-3, 0, 0.5, 4, 40])
def test_rectified_moments(mean):
    def expect(f):
        return stats.norm.expect(lambda z: f(mean + 2 * z, z), lb=-mean / 2, ub=12)

    first = expect(lambda x, z: x)
    exact = first, expect(lambda x, z: x * x) - first**2, expect(lambda x, z: x * z)
    assert rectified_moments(np.float32(mean), np.float32(2)) == pytest.approx(exact, abs=1e-5)


def run_with_cells(tmp_path, text):
    (tmp_path / "cells.csv").write_text(text)
    learner = {"cells": tmp_path / "cells.csv", "neurons": 8, "copies": 4}
    return lg.run({"trials": 10, "learner": learner}).isel(replicate=0)


@pytest.mark.parametrize(
    "text",
    [
        "k0,kp,kn,fano\n10,5,-1,2\n4,30,-6.5,1.5\n",
        "My cells\n\nFano factor;KN;Kp;K0\n2;-1;5;10\n\n1,5;-6,5;30;4\n",
    ],
)
def test_library_of_cells(tmp_path, text):
    result = run_with_cells(tmp_path, text)
    assert list(result.null_gain) == [-6.5, -1] * 4
    assert list(result.fano_factor) == [1.5, 2] * 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k0,kp,fano\n10,5,2\n", "kn"),
        ("k0,kp,kn,fano\n10,5,-1,2\n4,30,-1,-1.5\n", "row 3.*negative"),
        ("k0,kp,kn,fano\n10,5,-1,2\n4,30,,2\n", "incomplete"),
    ],
)
def test_bad_library(tmp_path, text, message):
    with pytest.raises(lg.InputError, match=message):
        run_with_cells(tmp_path, text)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ({"copies": 36, "correlation": -0.1}, "at least 0"),
        ({"copies": 36, "correlation": 1.2}, "correlation is 1.2"),
        ({"correlation": 0.5}, "copies=36"),
        ({"copies": 36, "neurons": 1000}, "Did you mean 1008"),
    ],
)
def test_bad_structure(learner, message):
    with pytest.raises(lg.InputError, match=message):
        lg.MT(**learner)
