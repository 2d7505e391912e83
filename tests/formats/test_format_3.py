"""Files of format 3, which every later release must open whole. Never regenerate them."""

from pathlib import Path

import numpy as np
import pytest

import lawgold as lg
from lawgold.experiment import fingerprint

FOLDER = Path(__file__).parent / "3"


@pytest.mark.parametrize(
    ("name", "variables"), [("run", 78), ("pools", 60), ("scan", 37), ("inference", 82)]
)
def test_a_result_opens_whole(name, variables):
    result = lg.load(FOLDER / f"{name}.nc")
    assert result.attrs["format_version"] == 3 and len(result.variables) == variables
    assert lg.plot.summary(result).axes


@pytest.mark.slow
@pytest.mark.parametrize("name", ["run", "pools"])
def test_a_run_goes_on(name):
    run = lg.load(FOLDER / f"{name}.nc")
    assert fingerprint(lg.experiment_of(run)) == run.attrs["fingerprint"]
    np.testing.assert_allclose(lg.evaluate(run).test_correct, run.test_correct, rtol=1e-3)
    more = lg.run({"trials": 5}, start=run)
    np.testing.assert_allclose(more.decision, lg.run(lg.experiment_of(more)).decision, atol=1e-3)


def test_an_experiment_file_opens():
    assert lg.read_experiment(FOLDER / "scan.toml") == lg.experiment_of(lg.load(FOLDER / "scan.nc"))
