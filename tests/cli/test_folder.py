"""One owner of the output folder: nothing is lost unasked, whatever the command."""

import os
import shutil
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest
import xarray as xr
from matplotlib.figure import Figure

import lawgold as lg
from lawgold._support import lock
from lawgold.results import folder as folders
from lawgold.simulation import running
from lawgold.simulation.scans import work

SMALL = "--set trials=30 --set learner.neurons=64 --set replicates=3 --set record.checkpoints=2"
RUN = f"run {SMALL}"
SCAN = f"scan {SMALL} --over seed=1,2 --workers 1"
PREDICT = "predict --set trials=30 --over seed=1,2"
OLD = Path(__file__).parents[1] / "formats" / "1"


@pytest.fixture
def do(cli, monkeypatch):
    """The command line with empty figures, since drawing is most of a small run's time."""

    def summary(result):
        return Figure(figsize=(0.1, 0.1))

    monkeypatch.setattr(lg.plot, "summary", summary)
    return lambda line: cli(*line.split())


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def assert_refused(do, line, folder, reason):
    before = contents(folder)
    done = do(line)
    assert done.status == 2 and reason in done.err and "--overwrite" in done.err
    assert contents(folder) == before


def test_plot_replaces_only_its_own_figure(do):
    do(f"{RUN} --out a")
    assert do("plot a --out paper").status == do("plot a --out paper").status == 0
    assert do("plot a").status == 0
    Path("paper/summary.png").write_text("mine")
    assert_refused(do, "plot a --out paper", "paper", "summary.png")
    assert do("plot a --out paper --overwrite").status == 0


@pytest.mark.parametrize(
    "command", [RUN, *(pytest.param(line, marks=pytest.mark.slow) for line in (SCAN, PREDICT))]
)
def test_an_edited_file_is_refused_before_any_work(do, monkeypatch, command):
    assert do(f"{command} --out a").status == do(f"{command} --out a").status == 0
    Path("a/summary.csv").write_text("my notes")
    with monkeypatch.context() as patch:
        patch.delattr(running, "train")
        assert_refused(do, f"{command} --out a", "a", "summary.csv has been changed")
    assert do(f"{command} --out a --overwrite").status == do(f"{command} --out a").status == 0
    assert not list(Path("a").glob("result-*"))


def test_comments_in_the_experiment_file_are_kept(do):
    do(f"{SCAN} --out s")
    file = Path("s/experiment.toml")
    file.write_text(f"# mine\n{file.read_text()}")
    assert do(f"scan {file} --out s").status == 0 and file.read_text().startswith("# mine")
    assert_refused(do, f"scan {file} --set replicates=2 --out s", "s", "experiment.toml")


@pytest.mark.slow
def test_overwriting_removes_only_what_lawgold_made_of_the_old_result(do):
    do(f"{SCAN} --out a --format svg")
    do("plot a --format pdf")
    Path("a/summary.svg").write_text("retouched")
    assert do(f"{RUN} --out a --overwrite").status == 0
    assert Path("a/summary.svg").read_text() == "retouched"
    assert not Path("a/summary.pdf").exists() and not Path("a/pieces").exists()


def test_of_two_runs_into_one_folder_one_is_refused(do, monkeypatch):
    monkeypatch.setattr(lock, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(lock, "TOUCH_SECONDS", 0.01)
    train, second = running.train, []

    def train_and_start_another(*arguments, **options):
        if not second:
            second.append(None)
            second.append(do(f"{RUN} --set seed=2 --out a --overwrite"))
        return train(*arguments, **options)

    monkeypatch.setattr(running, "train", train_and_start_another)
    assert do(f"{RUN} --set seed=1 --workers 1 --out a").status == 0
    assert second[1].status == 2 and "another lawgold is working in a" in second[1].err
    assert lg.read_experiment("a/experiment.toml").seed == lg.experiment_of(lg.load("a")).seed == 1


def test_a_run_and_an_unfinished_scan_leave_each_other_alone(do, monkeypatch):
    train = work.train

    def interrupted(experiments, replicate, *rest):
        if replicate == 2:
            raise KeyboardInterrupt
        return train(experiments, replicate, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(work, "train", interrupted)
        assert "The same command resumes it" in do(f"{SCAN} --out s").err
    assert_refused(do, f"{RUN} --out s", "s", "pieces of a different result, made by scan")
    lg.save(lg.run({"trials": 5, "learner": {"neurons": 64}}), "s")
    assert_refused(do, f"{SCAN} --out s", "s", "result.nc")


@pytest.mark.parametrize("line", [RUN, SCAN, "plot old"])
def test_a_folder_of_the_first_release_loses_nothing(do, line):
    Path("old/pieces").mkdir(parents=True)
    shutil.copy(OLD / "scan.nc", "old/result.nc")
    shutil.copy(OLD / "scan.toml", "old/experiment.toml")
    for name in "summary.png", "scan.json", "pieces/piece-0.npz":
        Path("old", name).write_text("as it was")
    assert_refused(do, f"{line} --out old", "old", "old")


@pytest.mark.parametrize("record", ["", '{"result.nc": {"work": 1}}'])
def test_with_a_damaged_record_every_file_is_the_users(do, record):
    do(f"{RUN} --out a")
    Path("a", folders.RECORD).write_text(record)
    assert_refused(do, f"{RUN} --out a", "a", "result.nc")


def test_a_tilde_is_the_home_folder(do, monkeypatch, tmp_path):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    assert do(f"{RUN} --out=~/res").status == 0
    assert do("export home/res --out=~/t.csv").status == 0
    assert Path("home/res/summary.png").exists() and Path("home/t.csv").exists()
    assert os.listdir() == ["home"]  # noqa: PTH208


def test_a_folder_whose_name_is_not_utf8(do):
    name = os.fsdecode(b"caf\xe9")
    try:
        Path(name).mkdir()
    except OSError:
        pytest.skip("this filesystem has no such names")
    done = do(f"{RUN} --out {name}")
    assert done.status == 0 and r"caf\udce9: result.nc" in done.out
    assert lg.load(lg.save(lg.load(name), "back\\slash")).sizes["trial"] == 30


def test_an_escape_character_reaches_neither_the_terminal_nor_an_svg(cli):
    label = "a\x1b[31mb"
    done = cli(*RUN.split(), "--set", f"name={label}", "--out", label, "--format", "svg")
    refused = cli("run", "--set", f"{label}=1")
    assert (done.status, refused.status) == (0, 2)
    assert r"a\x1b[31mb" in done.out and r"a\x1b[31mb" in refused.err
    assert "\x1b" not in done.out + done.err + refused.err
    assert r"a\x1b[31mb" in "".join(ElementTree.parse(f"{label}/summary.svg").getroot().itertext())


def test_threads_can_save_and_load_at_once(tmp_path):
    result = lg.run({"trials": 5, "learner": {"neurons": 64}})
    loaded = []

    def save_and_load(number):
        loaded.append(lg.load(lg.save(result, tmp_path / str(number % 4))))

    threads = [threading.Thread(target=save_and_load, args=[number]) for number in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(loaded) == 8
    for one in loaded:
        xr.testing.assert_identical(one, result)
