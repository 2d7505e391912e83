"""`lawgold run` and `lawgold plot`."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
import xarray as xr

import lawgold as lg
from lawgold.cli import outputs

SMALL = "--set", "trials=30", "--set", "learner.neurons=64"


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing is most of a small run's time."""

    def touch(result, folder, ending, prefix=""):
        return folder.write({f"{prefix}summary.{ending}": result.attrs["fingerprint"]})

    monkeypatch.setattr(outputs, "write_figures", touch)


def names(folder):
    return sorted(path.name for path in Path(folder).glob("[!.]*"))


def test_a_run_fills_a_folder_and_any_label_stays_text(cli):
    label = "=Zoë $x^2$ ../<b>"
    done = cli("run", *SMALL, "--set", f"name={label}", "--format", "SVG")
    assert (done.status, done.err) == (0, "")
    (folder,) = Path("runs").iterdir()
    assert folder.name.startswith("Zoë-x-2-b-") and str(folder) in done.out
    assert {"experiment.toml", "result.nc", "summary.csv", "summary.svg"} <= {*names(folder)}
    result = lg.load(folder)
    assert f"{result.correct.mean().item():.1%} correct (target 85.0%" in done.out
    assert f"precision  {result.precision.item():.4g}" in done.out
    assert pd.read_csv(folder / "summary.csv").precision[0] == pytest.approx(
        result.precision.item()
    )
    assert label in "".join(ElementTree.parse(folder / "summary.svg").getroot().itertext())
    xr.testing.assert_identical(lg.run(lg.read_experiment(folder / "experiment.toml")), result)

    drawn = cli("plot", folder, "--format", "pdf", "--out", "mes figures/été")
    assert Path(drawn.out.strip()).read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("out", ["a dossier/été", "like-a-file.nc"])
def test_repeating_is_harmless_and_replacing_must_be_asked_for(cli, undrawn, out):
    first = cli("run", *SMALL, "--out", out, "--format", "pdf")
    notes = Path(out, "experiment.toml")
    notes.write_text(f"# mine\n{notes.read_text()}")
    before = {name: Path(out, name).read_bytes() for name in names(out)}
    assert cli("run", notes, "--out", out, "--format", "pdf").status == first.status == 0
    assert notes.read_text().startswith("# mine")
    refused = cli("run", *SMALL, "--set", "seed=1", "--out", out)
    assert refused.status == 2 and "--overwrite" in refused.err
    assert {name: Path(out, name).read_bytes() for name in names(out)} == before

    assert cli("run", *SMALL, "--set", "seed=1", "--out", out, "--overwrite").status == 0
    assert lg.experiment_of(lg.load(out)).seed == lg.read_experiment(notes).seed == 1
    assert "summary.pdf" not in names(out)  # it showed the old result


@pytest.mark.parametrize("name", ["experiment.toml", "summary.csv", "summary.png", "result.nc"])
def test_a_file_of_the_users_is_left_alone(cli, name):
    Path(name).write_text("mine")
    refused = cli("run", *SMALL, "--out", ".")
    assert refused.status == 2 and name in refused.err and "--overwrite" in refused.err
    assert Path(name).read_text() == "mine"


def test_from_goes_on_and_leaves_the_first_run(cli, undrawn):
    cli("run", *SMALL, "--out", "coarse")
    fine = "--from", "coarse/result.nc", "--set", "task.directions=-10,10"
    assert cli("run", *fine, "--out", "coarse").status == 2
    assert "cannot change" in cli("run", *fine, "--set", "learner.neurons=65").err
    assert "phase 1" in cli("run", *fine, "--out", "fine").out
    assert (lg.load("coarse").sizes["trial"], lg.load("fine").sizes["trial"]) == (30, 60)
    xr.testing.assert_equal(lg.run(lg.read_experiment("fine/experiment.toml")), lg.load("fine"))


def test_plot_leaves_another_results_figure_alone(cli, undrawn):
    for out in "ab":
        cli("run", *SMALL, "--set", f"name={out}", "--out", out)
    assert "different result" in cli("plot", "a", "--out", "b").err
    shutil.copy("a/result.nc", "b/older.nc")
    assert cli("plot", "b/older.nc").out.strip() == str(Path("b/older-summary.png"))


def test_a_narrow_encoding_does_not_stop_the_summary(cli, undrawn, monkeypatch):
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert cli("run", *SMALL, "--set", "replicates=2").status == 0
    pipe.seek(0)
    assert "(SEM)" in pipe.read()


def test_a_scan_table_is_never_ignored_and_notes_go_to_standard_error(cli, undrawn):
    Path("day.csv").write_text("level,note\n,hello\n0.5,\n")
    Path("e.toml").write_text('[schedule]\nkind = "replay"\nfile = "day.csv"\n[scan]\nseed = [1]\n')
    assert "[scan] table over seed" in cli("run", "e.toml", *SMALL, "--set", "trials=1").err
    done = cli("run", "e.toml", *SMALL, "--set", "trials=1", "--set", "seed=1")
    assert done.status == 0 and "skipped" not in done.out
    assert done.err.startswith("note: ") and "Rows skipped: 1 row without level" in done.err


@pytest.mark.slow
def test_recorded_spikes_get_a_figure_that_goes_with_its_result(cli):
    spiking = "learner=spiking", "learner.record_trials=1", "evaluation.trials_per_level=1"
    assert cli("run", *SMALL, *(f"--set={s}" for s in spiking), "--out", "a").status == 0
    assert cli("plot", "a").out.split() == [str(Path("a/summary.png")), str(Path("a/spikes.png"))]
    cli("run", *SMALL, "--out", "a", "--overwrite")
    assert "spikes.png" not in names("a")


@pytest.mark.slow
def test_it_runs_where_no_cache_can_be_written(tmp_path):
    """A file in the place of each cache folder stops even root, as a read-only install would."""
    package = tmp_path / "mes paquets é" / "lawgold"
    shutil.copytree(Path(lg.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in {source.parent for source in package.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "NUMBA_", "MPL"))}
    done = subprocess.run(
        [sys.executable, "-m", "lawgold", "run", *SMALL, "--out", "out"],
        cwd=tmp_path,
        env={**kept, "HOME": str(home), "PYTHONPATH": str(package.parent)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "summary.png" in names(tmp_path / "out")
    assert not list(tmp_path.rglob("kernels"))
