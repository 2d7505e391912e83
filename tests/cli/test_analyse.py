from pathlib import Path

import xarray as xr

import lawgold as lg

SMALL = lg.preset("lawgold2009").replace({"trials": 300, "learner.neurons": 72})


def test_runs_side_by_side(cli):
    lg.save(first := lg.run(SMALL), "a")
    lg.save(lg.run(SMALL.replace({"seed": 1})), "b")
    done = cli("analyse", "a", "b/result.nc", "--out", "both", "--format", "svg")
    assert done.status == 0 and "note" not in done.err
    assert len(done.out.split()) == 12 and all(Path(path).exists() for path in done.out.split())
    xr.testing.assert_equal(lg.load("both/a.specificity.nc"), lg.specificity(first))
    lg.save(lg.run(SMALL.replace({"seed": 2})), "a", overwrite=True)
    again = cli("analyse", "a", "--out", "both")
    assert again.status == 2 and "--overwrite" in again.err


def test_what_cannot_be_analysed_is_named(cli):
    lg.save(lg.run(SMALL.replace({"record.weights": False, "record.state": False})), "bare")
    done = cli("analyse", "bare", "--format", "svg")
    assert done.status == 0 and "no weight_map: this result holds no weights" in done.err
    missing = cli("analyse", "absent")
    assert (missing.status, missing.err) == (2, "error: absent does not exist.\n")
