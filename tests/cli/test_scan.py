import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import lawgold as lg

SMALL = "--set", "trials=60", "--set", "replicates=2", "--set", "learner.neurons=600"
TARGETS = "--over", "schedule.target_accuracy=0.7:0.1:0.9"


def test_a_scan_fills_one_folder_that_grows_and_reruns_from_its_own_file(cli):
    done = cli("scan", *SMALL, *TARGETS)
    assert done.status == 0 and "No optimum" in done.out
    (folder,) = Path("runs").iterdir()
    table = pd.read_csv(folder / "summary.csv")
    assert table.target_accuracy.tolist() == [0.7, 0.7, 0.8, 0.8, 0.9, 0.9]
    assert table.precision.tolist() == pytest.approx(lg.load(folder).precision.values.ravel())
    assert (folder / "summary.png").exists()

    compared = pd.read_csv(folder / "comparison.csv")
    assert compared.predicted_precision.tolist() == pytest.approx(
        lg.compare(lg.load(folder)).predicted_precision.tolist()
    )

    file = folder / "experiment.toml"
    file.write_text("# mine\n" + file.read_text())
    assert "6 of 6 learners are already" in cli("scan", file).err
    assert file.read_text().startswith("# mine")
    more = cli("scan", *SMALL, "--over", "schedule.target_accuracy=0.6:0.1:0.9", "--overwrite")
    assert f"6 of 8 learners are already in {folder}" in more.err


def test_when_every_cell_fails_the_status_and_the_table_say_so(cli):
    done = cli("scan", *SMALL, *TARGETS, "--set", "learner.learning_rate=1e300", "--out", "out")
    assert done.status == 1 and "6 of 6 learners failed" in done.err
    table = pd.read_csv("out/summary.csv")
    assert (table.status == "failed").all() and table.failure.str.contains("diverged").all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "nothing to scan"),
        (("--over", "trials"), "KEY=VALUES"),
        (("--over", "learner.nuerons=1,2"), "Did you mean neurons"),
        (("--over", "seed=1:1:11", "--set", "replicates=1000000"), "limit is 10,000,000"),
        (("--over", "trials=5,1000000000", "--set", "record.trials=true"), "GB of memory"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, arguments, message):
    done = cli("scan", *arguments)
    assert done.status == 2 and message in done.err
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_listing_recipes_and_refusing_a_grid_load_no_heavy_library():
    code = (
        "import sys; from lawgold.cli import main\n"
        "for command in ['reproduce'], ['scan', '--over', 'trials=5,5']:\n"
        "    try: main(command)\n"
        "    except SystemExit as stop: print(stop.code, 'numpy' in sys.modules)"
    )
    root = Path(lg.__file__).parents[1]
    out = subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True)
    assert "wilson2019-fig4" in out.stdout and out.stdout.endswith("0 False\n2 False\n")
