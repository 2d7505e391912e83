"""Result files: whole or absent, and never replaced unasked."""

import psutil
import pytest
import xarray as xr

import lawgold as lg

SMALL = lg.Experiment(name='Zoë\'s $5 = "x"\n', seed=2**63 - 1, trials=20, learner={"neurons": 64})


@pytest.fixture(scope="module")
def result():
    return lg.run(SMALL)


@pytest.mark.parametrize(
    ("given", "written"), [("a b/é.nc", "a b/é.nc"), ("größe 0.85", "größe 0.85/result.nc")]
)
def test_a_round_trip_is_exact_and_leaves_nothing_open(result, tmp_path, given, written):
    assert lg.save(result, tmp_path / given) == tmp_path / written
    loaded = lg.load(str(tmp_path / given))
    assert not [file for file in psutil.Process().open_files() if str(tmp_path) in file.path]
    xr.testing.assert_identical(loaded, result)
    assert [loaded[name].dtype for name in result] == [result[name].dtype for name in result]
    assert lg.experiment_of(loaded) == SMALL.resolved()


@pytest.mark.parametrize("change", [{"seed": 1}, {"name": "the same numbers"}])
def test_a_different_result_replaces_one_only_when_asked(result, tmp_path, change):
    other, path = lg.run(SMALL.replace(change)), lg.save(result, tmp_path)
    before = path.read_bytes()
    lg.save(result, tmp_path)
    with pytest.raises(lg.InputError, match="different result"):
        lg.save(other, tmp_path)
    assert path.read_bytes() == before
    xr.testing.assert_identical(lg.load(lg.save(other, tmp_path, overwrite=True)), other)


@pytest.mark.parametrize(
    ("fault", "seen"), [(KeyboardInterrupt, KeyboardInterrupt), (RuntimeError, OSError)]
)
def test_an_interrupted_save_keeps_the_old_file(result, tmp_path, monkeypatch, fault, seen):
    def half(self, store):
        store.set_attribute("written", "half")
        raise fault

    path = lg.save(result, tmp_path)
    monkeypatch.setattr(xr.Dataset, "dump_to_store", half)
    with pytest.raises(seen):
        lg.save(result, tmp_path, overwrite=True)
    assert list(tmp_path.iterdir()) == [path]
    xr.testing.assert_identical(lg.load(path), result)


@pytest.mark.parametrize("share", [0, 0.001, 0.1, 0.5, 0.999])
def test_a_truncated_result_is_refused(result, tmp_path, share):
    whole = (path := lg.save(result, tmp_path)).read_bytes()
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(lg.InputError, match="damaged"):
        lg.load(path)


def test_other_files_are_refused(result, tmp_path):
    result.assign_attrs(format_version=99).to_netcdf(tmp_path / "newer.nc")
    xr.Dataset({"x": 1}).to_netcdf(tmp_path / "foreign.nc")
    for name, said in (("newer", "Upgrade"), ("foreign", "not a lawgold"), ("no", "not exist")):
        with pytest.raises(lg.InputError, match=said):
            lg.load(tmp_path / f"{name}.nc")
    with pytest.raises(lg.InputError, match="not a lawgold result"):
        lg.save(xr.Dataset({"x": 1}), tmp_path)
