"""Summaries, optima and figures read each condition as itself, however it was selected."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import lawgold as lg
from lawgold.results.achieved import achieved
from lawgold.results.summaries import run_summary, summary_table

# Not in alphabetical order, so that sorting moves them.
CONDITIONS = [
    {"name": "z", "share": 0.7},
    {"name": "a", "task.directions": [-180, 0], "schedule.target_accuracy": 0.6},
    {"name": "idle", "share": 0},
]
SMALL = lg.Experiment(
    trials=150,
    replicates=2,
    learner={"neurons": 300, "learning_rate": 2e-5},
    record={"checkpoints": 2, "trials": True},
    conditions=CONDITIONS,
    phases=[{}, {"conditions.z.share": 0.2, "interventions": [{"kind": "lesion", "share": 0.5}]}],
)


@pytest.fixture(scope="module")
def run():
    return lg.run(SMALL)


def error_rate(result, *numbers, after=0):
    own = result.trial_condition.isin(numbers) & (result.trial > after)
    return 1 - result.correct.astype(float).where(own).mean("trial")


def test_the_table_has_each_conditions_own_error_rate(run):
    table = summary_table(run.sortby("condition")).set_index(["condition", "replicate"])
    for number, name in enumerate(["z", "a", "idle"]):
        np.testing.assert_allclose(table.training_error_rate[name], error_rate(run, number))
        np.testing.assert_array_equal(table.precision[name], run.precision.sel(condition=name))
    alone = summary_table(run.sel(condition="a"))
    np.testing.assert_allclose(alone.training_error_rate, error_rate(run, 1))


def test_a_run_that_gains_conditions_keeps_its_error_rates():
    plain = lg.run(SMALL.replace({"conditions": [], "phases": []}))
    longer = lg.run({"conditions": CONDITIONS}, start=plain)
    rates = longer.training_error_rate_by_condition
    np.testing.assert_allclose(rates.sel(condition="main"), plain.training_error_rate)
    np.testing.assert_allclose(rates.sel(condition="a"), error_rate(longer, 2))
    assert "main: not in the last phase" in run_summary(longer)
    assert "status" not in run_summary(longer.sel(condition="main"))


def test_a_summary_is_the_same_in_any_order_and_names_what_it_reads(run):
    text = run_summary(run)
    assert text == run_summary(run.sortby("condition"))
    assert "lesion of 50% of the neurons" in text and "idle: -90° v 90°, tested but not" in text
    own = run_summary(run.sel(condition="a")).splitlines()
    assert set(own) < set(text.splitlines()) and not any("z:" in line for line in own)
    assert any(f"{100 * (1 - error_rate(run, 1, after=150).mean()):.1f}%" in line for line in own)


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda run: run.mean("condition", keep_attrs=True), "lost its conditions"),
        (lambda run: run.sel(condition="a", drop=True), "lost its conditions"),
        (lambda run: run.assign_coords(condition=["x", "y", "w"]), "no condition x"),
    ],
)
def test_conditions_without_their_names_are_refused(run, edit, said):
    for read in run_summary, lg.plot.accuracy, lg.learning_curves:
        with pytest.raises(lg.InputError, match=said):
            read(edit(run))


def test_panels_draw_each_conditions_own_trials_and_tests(run):
    def drawn(panel, result):
        ax = Figure().subplots()
        panel(result, ax)
        return {line.get_label(): line for line in ax.lines}, ax

    whole, ax = drawn(lg.plot.precision, run)
    some, _ = drawn(lg.plot.precision, run.sel(condition=["idle", "a"]))
    expected = run.precision_curve.sel(condition="a").mean("replicate")[:3]
    np.testing.assert_allclose(some["a"].get_ydata(), expected)
    assert some["a"].get_color() == whole["a"].get_color() != whole["z"].get_color()
    assert [text.get_text() for text in ax.texts] == ["lesion"]
    levels, _ = drawn(lg.plot.levels, run.sel(condition="a"))
    own = run.level.where(run.trial_condition == 1).values.reshape(2, -1, 3)
    expected = np.ma.masked_invalid(own).mean((0, 2)).filled(np.nan)
    np.testing.assert_allclose(levels["a"].get_ydata(), expected)


@pytest.fixture(scope="module")
def scan():
    axes = {"phases.1.conditions.a.schedule.target_accuracy": [0.55, 0.75, 0.95]}
    return lg.scan(SMALL, axes | {"learner.decision_noise": [4, 8]})


def test_an_axis_goes_with_the_errors_of_the_training_that_it_changes(scan):
    rates = achieved(scan.sortby("condition"), "target_accuracy")
    for name in "z", "a", "idle":
        np.testing.assert_allclose(rates.sel(condition=name), error_rate(scan, 1, after=150))
    rates = achieved(scan, "decision_noise")
    for name, numbers in ("z", [0]), ("a", [1]), ("idle", [0, 1]):
        np.testing.assert_allclose(rates.sel(condition=name), error_rate(scan, *numbers))
    # The errors in a are no longer there, and no others stand in for them.
    assert achieved(scan.sel(condition="z"), "target_accuracy").isnull().all()


def test_there_is_an_optimum_for_each_condition(scan):
    one = scan.sel(decision_noise=8)
    optima = {best.at["condition"]: best for best in lg.optimum(one.sortby("condition"))}
    assert optima["a"].message == lg.optimum(one.sel(condition="a")).message
    means = one.precision.sel(condition="z").mean("replicate")
    assert optima["z"].best_cell == means.idxmax() == lg.optimum(one.sel(condition="z")).best_cell


def test_a_sorted_cell_of_a_scan_keeps_its_labels(scan):
    cell = scan.isel(target_accuracy=0, decision_noise=0)
    assert run_summary(cell.sortby("condition")) == run_summary(cell)


@pytest.mark.slow
def test_the_commands_work_with_conditions(cli, tmp_path):
    (tmp_path / "e.toml").write_text(
        'trials = 200\nreplicates = 4\n[[conditions]]\nname = "$a$"\ntask.prior = 0.7\n'
        '[[conditions]]\nname = "_b"\nshare = 0\n'
    )
    done = cli("run", "e.toml", "--out", "run", "--format", "svg")
    figure = (tmp_path / "run/summary.svg").read_text()
    assert done.status == 0 and all(word in figure for word in ("$a$", "_b", "Bias", "PSE"))
    overs = "--over", "learner.normalisation=divisive,subtractive"
    for more in (), ("--over", "feedback.share=0.5,1"):
        done = cli("scan", "e.toml", *overs, *more, "--out", f"scan{len(more)}")
        assert done.status == 0 and "pse_sem" in done.out
    assert cli("plot", "scan0", "--format", "svg").status == 0
    assert "Bias" in (tmp_path / "scan0/summary.svg").read_text()


@pytest.mark.slow
def test_the_theory_is_set_beside_each_condition():
    base = lg.Experiment(trials=300, replicates=4, conditions=CONDITIONS)
    axes = {"conditions.a.schedule.target_accuracy": [0.6, 0.9]}
    scan = lg.scan(base, axes)
    table = lg.compare(scan).dropna(subset="error_rate")
    assert table.condition.tolist() == ["z", "a"] * 2
    own = scan.training_error_rate_by_condition.sel(condition=["z", "a"]).mean("replicate")
    np.testing.assert_allclose(table.error_rate, own.values.ravel())
    own = lg.predict(base, axes).phase_error_rate_by_condition.sel(condition=["z", "a"])
    np.testing.assert_allclose(table.predicted_error_rate, own.values.ravel())
    drawn = [line for line in lg.plot.scan(scan).axes[0].lines if line.get_linestyle() == "--"]
    predicted = lg.compare(scan).query("condition == 'a'")  # after the legend's line, and z's
    np.testing.assert_allclose(
        drawn[2].get_xydata().T, predicted[["predicted_error_rate", "predicted_precision"]].T
    )
    run = lg.run(base)
    assert run_summary(run, lg.compare(run)).count("predicts") == 3
    thin = [line for line in lg.plot.summary(run).axes[1].lines if line.get_linewidth() == 0.8]
    assert len({line.get_color() for line in thin}) == 3
