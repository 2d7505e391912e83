"""What goes wrong on Windows, as far as it can be made to happen anywhere."""

import re
from pathlib import Path

import netCDF4
import pytest
import xarray as xr

import lawgold as lg
from lawgold._support import files
from lawgold.results import netcdf

TINY = {"trials": 5, "learner.neurons": 64, "record.checkpoints": 1}


@pytest.fixture
def hold(monkeypatch):
    """Keep a file from being replaced for so many attempts, as an open one is on Windows."""
    attempts, replace = {}, Path.replace

    def refusing(new, old):
        if attempts.get(old.name, 0) > 0:
            attempts[old.name] -= 1
            raise PermissionError(13, "Access is denied")
        return replace(new, old)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(files, "PATIENCE", (0, 0, 0))
    return attempts


def test_a_file_that_is_held_is_waited_for_and_then_named(hold, tmp_path):
    hold["a.csv"] = 3
    files.write_text(tmp_path / "a.csv", "first")
    hold["a.csv"] = 100
    with pytest.raises(OSError, match=r"a\.csv\. If another program has it open"):
        files.write_text(tmp_path / "a.csv", "second")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["first"]


def test_a_live_staircase_loses_nothing_while_its_file_is_held(hold, tmp_path):
    stairs, path = lg.Staircase(), tmp_path / "s.json"
    stairs.save(path)
    hold["s.json"] = 100
    stairs.update(True)
    with pytest.warns(UserWarning, match="s.json.newer"):
        stairs.save(path)
    assert lg.Staircase.load(path).correct == stairs.correct
    hold.clear()
    stairs.update(False)
    stairs.save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert lg.Staircase.load(path).correct == stairs.correct


def test_results_open_in_a_folder_whose_name_netcdf_cannot_take(monkeypatch, tmp_path):
    library = netCDF4.Dataset

    def ascii_only(name, *arguments, **options):
        assert str(name).isascii()
        return library(name, *arguments, **options)

    result = lg.run(TINY)
    monkeypatch.setattr(netcdf, "MISREAD", re.compile(r"[^ -~]"))
    monkeypatch.setattr(netcdf, "_library", lambda: ascii_only)
    xr.testing.assert_identical(lg.load(lg.save(result, tmp_path / "Zoë")), result)
