"""Tables in the layouts of real public ones. The values are from statsmodels and SciPy."""

import json
import shlex

import pytest

ACCURACY = {"trials": 40, "slope": 7.9564}
CHOICES = {"trials": 40, "slope": 8.0558, "bias": 0.0838}
MONKEYS = [{"slope": 13.467}, {"slope": 8.256}]
SIDES = "--left-level contrastLeft --right-level contrastRight"

# The command, the options that it must be refused without, and the values.
CASES = [
    ("session_labels.csv --by session", "", MONKEYS),
    ("merged_cells.xlsx --by monkey", "", MONKEYS),
    ("percent_format.xlsx", "", {"slope": 1.908}),
    ("response_means_correct.csv", "--correct response", {"threshold": 0.1036}),
    ("staircase_response.csv", "--correct stairs.response", {"threshold": 0.1036}),
    ("long_counts.csv", "--total n", {"trials": 500, "slope": 11.069}),
    ("log_contrast.csv --curve weibull", "--units log10", {"threshold": -1.027}),
    ("side_is_hemifield.csv --choice response", "--side none", {"slope": 0.717, "pse": 8}),
    ("falling_accuracy.csv", "", {"status": "flat"}),
    ("plus_is_left.csv", "", {"status": "falling", "slope": -6.19}),
    ("many_subjects.csv --curve weibull", "", {"threshold": 0.579}),
    ("four_alternatives.csv --curve weibull --choices 4", "", {"threshold": 0.1795}),
    ("summary_sheet.csv", "", {"trials": 20, "slope": 8.023}),
    ("summary_sheet.csv --correct resp.corr_raw", "--correct resp.corr_mean", {"slope": 8.023}),
    ("proportion_and_n.csv", "", {"slope": 9.6768}),
    ("stray_quotes.csv", "--no-multiline", ACCURACY),
    ("numpy_savetxt.txt", "", ACCURACY),
    ("r_write_table.txt", "", ACCURACY),
    ("trials.mat", "", ACCURACY),
    ("day1.csv day2.csv", "", ACCURACY),
    ("days_joined.csv", "", ACCURACY),
    ("no_header.csv", "--level 1 --correct 2", ACCURACY),
    ("row_taken_for_header.csv", "--level motion --correct result", ACCURACY),
    ("stimulus_and_response.csv --measure accuracy", "", ACCURACY),
    ("missing_markers.csv", "--missing --,TIMEOUT", ACCURACY),
    ("percent_coherence.csv", "--units percent", ACCURACY | {"threshold": 18.725}),
    ("signed_tilt.csv --level tilt", "--signed", ACCURACY),
    ("coded_1_2.csv --side Stimulus", "--left-code 1 --right-code 2", CHOICES),
    ("direction_in_degrees.csv", "--left-code 180 --right-code 0", CHOICES),
    ("two_contrast_columns.csv --left-code 1 --right-code -1", SIDES, CHOICES),
]


@pytest.mark.parametrize(("line", "cure", "expected"), CASES)
def test_the_right_value_or_a_refusal_that_names_its_cure(
    cli, shared_data, monkeypatch, line, cure, expected
):
    monkeypatch.chdir(shared_data / "misread")
    command = ["fit", *shlex.split(line), "--json", "--bootstrap", "0"]
    if cure:
        refused = cli(*command)
        assert refused.status == 2 and cure.split()[0] in refused.err
    found = json.loads(cli(*command, *cure.split()).out)
    pairs = zip(found, expected, strict=True) if "--by" in line else [(found, expected)]
    for fit, values in pairs:
        for name, value in values.items():
            assert fit[name] == (value if name == "status" else pytest.approx(value, rel=6e-4))
