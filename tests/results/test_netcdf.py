"""Result files in other programs, and on other filesystems."""

import os
import shutil
import subprocess
import sys

import netCDF4
import pytest
import xarray as xr

import lawgold as lg

NAMES = {"très lent": {"kind": "running-average"}, "fixed": {"kind": "fixed"}}
SMALL = {"name": "Zoë", "trials": 5, "replicates": 1, "learner": {"neurons": 64}}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    result = lg.scan(SMALL, {"schedule": NAMES}, workers=1)
    return result, lg.save(result, tmp_path_factory.mktemp("text"))


def test_text_is_saved_as_characters_and_comes_back_as_it_was(saved, tmp_path):
    result, path = saved
    with netCDF4.Dataset(path) as file:
        assert file["schedule"].dtype == "S1"
    loaded = lg.load(lg.save(lg.load(path), tmp_path))
    xr.testing.assert_identical(loaded, result)
    assert list(loaded.data_vars) == list(result.data_vars)
    assert loaded.precision.sel(schedule="très lent").item() == result.precision[0].item()
    one = result.sel(schedule="très lent")
    xr.testing.assert_identical(lg.load(lg.save(one, tmp_path / "one.nc")), one)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("octave-cli"), reason="needs Octave and its netcdf package")
def test_octave_reads_a_name_and_a_text_axis(saved):
    code = """pkg load netcdf
        disp(ncreadatt('result.nc', '/', 'experiment')); disp(ncread('result.nc', 'schedule')')"""
    done = subprocess.run(["octave-cli", "--eval", code], cwd=saved[1].parent, capture_output=True)
    assert 'name = "Zoë"' in done.stdout.decode() and "\ntrès lent\nfixed" in done.stdout.decode()


NO_FLOCK = "#include <errno.h>\nint flock(int file, int how) { errno = ENOLCK; return -1; }"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs LD_PRELOAD")
def test_a_filesystem_without_flock(saved, tmp_path):
    library = tmp_path / "no_flock.so"
    subprocess.run(
        ["cc", "-shared", "-o", library, "-xc", "-"], input=NO_FLOCK.encode(), check=True
    )
    code = (
        f"import os, lawgold as lg; lg.load({str(saved[1])!r})\n"
        f"lg.scan({SMALL}, {{'seed': [1]}}, out={str(tmp_path / 'out')!r})\n"
        "assert 'HDF5_USE_FILE_LOCKING' not in os.environ"
    )
    environment = {k: v for k, v in os.environ.items() if k != "HDF5_USE_FILE_LOCKING"}
    subprocess.run(
        [sys.executable, "-c", code], env=environment | {"LD_PRELOAD": str(library)}, check=True
    )
    assert lg.load(tmp_path / "out").precision.shape == (1, 1)
