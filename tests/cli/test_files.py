"""A command's `files` line names all that it wrote."""

from pathlib import Path

import pytest

SMALL = "--set trials=40 --set replicates=2 --set record.checkpoints=0"
SPIKES = "--set learner.neurons=50 --set evaluation.levels=3 --set evaluation.trials_per_level=4"


@pytest.mark.parametrize(
    "line",
    [
        f"run {SMALL}",
        f"run {SMALL} --set learner=perceptron --format svg",
        f"predict {SMALL}",
        f"scan {SMALL} --over schedule.target_accuracy=0.7,0.8 --workers 1",
        pytest.param(f"reproduce wilson2019-fig4 {SMALL}", marks=pytest.mark.slow),
        pytest.param(f"reproduce staircases {SMALL}", marks=pytest.mark.slow),
        pytest.param(f"run --preset spiking --set trials=5 {SPIKES}", marks=pytest.mark.slow),
    ],
)
def test_the_last_line_names_every_file(cli, line):
    done = cli(*line.split(), "--out", "out")
    label, _, names = done.out.splitlines()[-1].partition(" out: ")
    assert (done.status, label.strip()) == (0, "files")
    assert sorted(names.split(", ")) == sorted(path.name for path in Path("out").glob("[!.]*"))


def test_repeating_a_run_leaves_the_users_own_comparison(cli):
    line = f"run {SMALL} --set learner=perceptron --out out".split()
    first = cli(*line)
    Path("out/comparison.csv").write_text("mine")
    assert cli(*line).out == first.out and Path("out/comparison.csv").read_text() == "mine"
