"""What every analysis accepts, and what it refuses."""

import numpy as np
import pytest
import xarray as xr

import lawgold as lg

NAMES = [
    "learning_curves",
    "neurometric_thresholds",
    "optimal_readout",
    "weight_map",
    "choice_probability",
    "specificity",
]
SMALL = lg.preset("lawgold2009").replace(
    {"trials": 400, "replicates": 2, "record.checkpoints": 2, "learner.neurons": 72}
)


@pytest.fixture(scope="module")
def result():
    return lg.run(SMALL)


@pytest.fixture(scope="module")
def scan():
    kept = SMALL.replace({"record.weights": True, "record.trials": True})
    axes = {
        "trials": [400, 500],
        ("learner.neurons", "learner.decision_noise"): [(108, 1), (72, 5)],
    }
    return lg.scan(kept, axes, workers=1)


@pytest.mark.parametrize("name", NAMES)
def test_an_analysis_survives_saving_and_leaves_the_result_alone(result, name, tmp_path):
    before = result.copy(deep=True)
    found = getattr(lg, name)(result)
    xr.testing.assert_identical(result, before)
    xr.testing.assert_equal(lg.load(lg.save(found, tmp_path / "found.nc")), found)
    assert all("long_name" in array.attrs for array in found.data_vars.values())


@pytest.mark.parametrize("name", NAMES)
def test_a_cell_of_a_scan_is_analysed_as_the_same_run(result, scan, name):
    cell = scan.sel(trials=400, neurons=72)
    xr.testing.assert_allclose(getattr(lg, name)(cell), getattr(lg, name)(result))
    with pytest.raises(lg.InputError, match=r"one cell of a scan, as in result.sel\(neurons=108\)"):
        getattr(lg, name)(scan.sel(trials=400))


def test_the_table_of_cells_is_no_longer_needed(tmp_path):
    (table := tmp_path / "cells.csv").write_text("k0,kp,kn,fano\n5,40,-2,1.5\n10,20,-5,2\n")
    result = lg.run(SMALL.replace({"learner.cells": table}))
    table.unlink()
    found = lg.specificity(result, rotations=[0]).precision
    np.testing.assert_allclose(found[:, 0], result.precision, rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("weight_map", {"at": 150}, "no checkpoint after trial 150; the nearest: 0 and 200"),
        ("weight_map", {"at": "last"}, '"all", or trials'),
        ("weight_map", {"at": []}, '"all", or trials'),
        ("weight_map", {"coherence": 12.8}, "Did you mean 0.128"),
        ("weight_map", {"coherence": 0}, "coherence is 0"),
        ("weight_map", {"decision_noise": -1}, "decision_noise is -1"),
        ("weight_map", {"task": {"directions": (5, 5)}}, "the same direction"),
        ("choice_probability", {"trials": 100.5}, "whole number"),
        ("choice_probability", {"seed": -1}, "seed is -1"),
        ("specificity", {"rotations": [np.nan]}, "a rotation is nan"),
        ("specificity", {"evaluation": {"levels": 1}}, "evaluation.levels"),
        ("learning_curves", {"block": 0}, "block is 0"),
        ("learning_curves", {"lapse": 2}, "lapse"),
        ("learning_curves", {"source": "blocks"}, '"trials" or "tests"'),
        ("neuron_map", {}, "one variable of an analysis"),
    ],
)
def test_bad_options(result, name, options, message):
    with pytest.raises(lg.InputError, match=message):
        getattr(lg, name)(result, **options)


def test_results_that_lack_what_is_needed(result):
    bare = lg.run(SMALL.replace({"record": {"trials": False, "weights": False, "state": False}}))
    final = lg.run(SMALL.replace({"record.weights": False}))
    for call, message in [
        (lambda: lg.weight_map(bare), "record.weights=true"),
        (lambda: lg.weight_map(final, at="all"), "weights at its checkpoints"),
        (lambda: lg.learning_curves(bare), "record.trials=true"),
        (lambda: lg.learning_curves(result.isel(trial=slice(100))), "all of its trials"),
        (lambda: lg.weight_map(result.isel(checkpoint=0)), "choose trials with at="),
        (lambda: lg.weight_map(result.isel(neuron=slice(10))), "every neuron"),
        (lambda: lg.specificity(lg.evaluate(result)), "not this evaluation"),
        (lambda: lg.specificity("result.nc"), "not a lawgold result"),
    ]:
        with pytest.raises(lg.InputError, match=message):
            call()
