from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lawgold as lg
from lawgold.recipes.reference import Check, compare


@pytest.mark.slow
def test_the_full_figure_agrees_with_the_authors_code():
    report = lg.reproduce("wilson2019-fig4")
    table, result = report.tables["comparison"], report.results["scan"]
    assert result.precision.shape == (11, 100)
    np.testing.assert_allclose(result.precision.mean("replicate"), table.precision_reference, 0.06)
    np.testing.assert_allclose(table.error_rate, table.error_rate_reference, atol=0.02)
    assert "precision: 11 of 11 agree within 6 %." in report.notes
    assert len(report.figures["figure4"].axes) == 2


def test_a_small_figure_agrees_with_the_authors_code():
    report = lg.reproduce("wilson2019-fig4", {"replicates": 20}, workers=1)
    table = report.tables["comparison"]
    assert (abs(table.precision - table.precision_reference) < 4.5 * table.precision_sem).all()
    # The error rates are too skewed for standard errors alone, so the stated tolerance is added.
    assert (
        abs(table.error_rate - table.error_rate_reference) < 0.02 + 2 * table.error_rate_sem
    ).all()
    assert table.precision[3:7].min() > table.precision[[0, 1, 9, 10]].max()


def test_a_changed_experiment_disagrees_and_says_why(cli):
    done = cli("reproduce", "Wilson2019_Fig4", "--set", "trials=60", "--set", "replicates=2")
    assert done.status == 0 and "precision: 0 of 11 agree" in done.out
    assert "The experiment was changed" in done.out
    (folder,) = Path("runs").iterdir()
    assert (pd.read_csv(folder / "comparison.csv").precision_agrees == "no").all()
    assert (folder / "figure4.png").exists() and lg.load(folder).sizes["replicate"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["wilson2019-fig44"], "Did you mean wilson2019-fig4?"),
        (["wilson2019-fig4", "--set", "schedule.target_accuracy=0.8"], "cannot be set"),
    ],
)
def test_bad_input_is_refused(cli, arguments, message):
    done = cli("reproduce", *arguments)
    assert done.status == 2 and message in done.err


@pytest.mark.slow
def test_a_recipe_replaces_its_own_files_and_no_others(tmp_path):
    def reproduce(replicates, **options):
        changes = {"trials": 5, "learner.neurons": 600, "replicates": replicates}
        lg.reproduce("wilson2019-fig4", changes, out=tmp_path, figure_format="svg", **options)
        return figure.read_text()

    figure = tmp_path / "figure4.svg"
    figure.write_text("mine")
    with pytest.raises(lg.InputError, match=r"another figure4\.svg"):
        reproduce(1)
    assert figure.read_text() == "mine"
    assert "replicates" not in reproduce(1, overwrite=True)
    assert "replicates" in reproduce(2)


def test_the_comparison_judges_each_condition_and_counts_what_is_missing():
    ours = [[1.0, 1.1], [2.5, np.nan], [9, 9], [np.nan, np.nan]]
    check = Check("x", ours, [1, 2, 3, 4], [0.1, 0.1, np.nan, 0.1], relative=True)
    table, notes = compare({"condition": list("abcd")}, [check], fewest_replicates=10)
    assert table.x_agrees.tolist() == ["yes", "no", "-", "no"]
    assert notes == [
        "x: 1 of 3 agree within 10 %. 3 of 8 learners have none and are left out.",
        "The tolerances assume at least 10 replicates, and this has 2.",
    ]
