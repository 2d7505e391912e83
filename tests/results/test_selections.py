"""Cells of scans, phases and other selections, as the functions that read results meet them."""

import numpy as np
import pytest

import lawgold as lg
from lawgold.results.selections import as_run

SMALL = lg.Experiment(trials=60, replicates=2, learner={"neurons": 800}, record={"trials": True})


@pytest.fixture(scope="module")
def transfer():
    return lg.run({"task.directions": (-10, 10)}, start=lg.run(SMALL))


def test_a_cell_is_drawn_with_its_own_experiment():
    axes = {"learner.kind": ["mt", "gradient"], "schedule.target_accuracy": [0.7, 0.8]}
    grid = lg.scan({"trials": 60, "replicates": 2}, axes)
    figure = lg.plot.summary(grid.sel(kind="gradient", target_accuracy=0.7))
    assert "MT" not in figure.get_suptitle()
    assert not any("Psychometric" in ax.get_title("left") for ax in figure.axes)
    (target,) = (line for ax in figure.axes for line in ax.lines if line.get_label() == "target")
    assert list(target.get_ydata()) == [0.7, 0.7]


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("trials", [30, 60]),
        ("evaluation.levels", [5, 10]),
        ("evaluation.max_level", [0.5, 1]),
        ("task.duration", [0.5, 1]),
        ("schedule.level", [0.2, 0.5]),
    ],
)
def test_a_cell_exports_and_plots_as_its_run(key, values):
    base = SMALL.replace({"schedule": "fixed"})
    grid, run = lg.scan(base, {key: values}), lg.run(base.replace({key: values[0]}))
    cell = grid.sel({key.rpartition(".")[2]: values[0]})
    assert as_run(cell).level.equals(run.level)
    trials = lg.export.trials(run)
    np.testing.assert_array_equal(lg.export.trials(cell)[trials.columns], trials)
    np.testing.assert_allclose(lg.export.counts(cell, test=True), lg.export.counts(run, test=True))
    assert len(lg.export.trials(grid)) == len(trials) + 120
    assert lg.plot.summary(cell).axes


def test_replaying_an_exported_replay_gives_the_same_run(tmp_path):
    (tmp_path / "day.csv").write_text("coherence,duration\n" + "0.5,0.3\n0.2,0.8\n" * 30)
    base = SMALL.replace({"replicates": 1, "schedule": lg.Replay(file=tmp_path / "day.csv")})
    first = lg.run(base)
    lg.export.trials(first).to_csv(tmp_path / "again.csv", index=False)
    again = lg.run(base.replace({"schedule.file": tmp_path / "again.csv"}))
    assert again.decision.equals(first.decision)


def test_phases_with_different_tasks_are_kept_apart(transfer):
    assert list(lg.export.trials(transfer).phase) == ([0] * 60 + [1] * 60) * 2
    for pooled in lg.fit, lg.export.counts:
        with pytest.raises(lg.InputError, match="different tasks"):
            pooled(transfer)
    assert len(lg.fit(transfer, by="phase")) == len(lg.fit(transfer, block=60)) == 2
    assert lg.export.counts(transfer.sel(trial=slice(61, None))).n_total.sum() == 120
    assert lg.export.counts(lg.run({}, start=lg.run(SMALL))).n_total.sum() == 240


@pytest.mark.parametrize("part", [{"phase": 0}, {"checkpoint": [0, 1]}, {"trial": slice(9)}])
def test_part_of_a_run_cannot_be_continued(transfer, part):
    with pytest.raises(lg.InputError, match="whole run"):
        lg.run({}, start=transfer.isel(part))


def test_a_selection_that_cannot_be_drawn_is_refused(transfer):
    for selection in transfer.isel(checkpoint=-1), transfer[["precision"]], transfer[["level"]]:
        with pytest.raises(lg.InputError, match="this needs"):
            lg.plot.summary(selection)


def test_a_threshold_is_not_maximised():
    grid = lg.scan(SMALL, {"schedule.target_accuracy": [0.7, 0.8, 0.9]})
    with pytest.raises(lg.InputError, match="lower threshold"):
        lg.optimum(grid, of="threshold")


def test_analyse_keeps_the_figures_of_other_runs(cli):
    for name, seed in ("a", 0), ("b", 1):
        lg.save(lg.run(SMALL.replace({"seed": seed, "replicates": 1})), name)
    assert cli("analyse", "a", "--out", "both").status == 0
    refused = cli("analyse", "b", "--out", "both")
    assert refused.status == 2 and "different result" in refused.err


def test_a_selection_carries_the_values_that_were_selected():
    base = {"learner": "gradient", "trials": 5, "replicates": 2}
    scan = lg.scan(base, {"learner.learning_rate": [0.1, 0.2], "seed": [3, 4]})
    row = lg.experiment_of(scan.sel(learning_rate=0.2))
    assert (row.learner.learning_rate, row.seed) == (0.2, 0)
    cell = scan.sel(learning_rate=0.2, seed=4)
    assert (
        lg.run(lg.experiment_of(cell)).precision.values.tolist() == cell.precision.values.tolist()
    )


def test_reading_one_cell_does_not_build_the_others(monkeypatch):
    scan = lg.scan({"learner": "gradient", "trials": 5, "replicates": 1}, {"seed": range(100)})
    built, build = [], lg.Experiment.__init__

    def counted(self, **values):
        built.append(values.get("seed"))
        build(self, **values)

    monkeypatch.setattr(lg.Experiment, "__init__", counted)
    assert lg.experiment_of(scan.sel(seed=70)).seed == 70
    assert 70 in built and 71 not in built
