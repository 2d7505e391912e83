"""Rules and designs, simulated and in theory, against an independent NumPy program.

Its numbers are means of 40 replicates of the default experiment with 2,000 trials and the stated
changes, tested without sampling noise. With two conditions they are the mean of both.
"""

import pytest

import lawgold as lg

ALIGNED = {"learner.initial_alignment": 0.2}
HEBBIAN = ALIGNED | {"learner.rule": "hebbian"}
HARD, SILENT = {"schedule.target_accuracy": 0.65}, {"feedback.share": 0}


def interleaved(*pairs):
    return {"conditions": [{"task.directions": pair} for pair in pairs]}


# Changes; precision and its SEM; P(choice +1) at coherence 0.001; accuracy in training.
REFERENCE = [
    ({}, 10.65, 0.04, 0.50, 0.870),
    ({"feedback.share": 0.5}, 7.94, 0.04, 0.49, 0.868),
    ({"feedback.false_share": 0.2}, 8.84, 0.07, 0.49, 0.869),
    ({"task.prior": 0.8}, 6.82, 0.14, 0.81, 0.872),
    ({"learner.rule": "mean-reward"}, 11.57, 0.05, 0.50, 0.871),
    ({"learner.rule": "reinforce"}, 8.16, 0.02, 0.50, 0.868),
    ({"learner.rule": "perceptron"}, 8.86, 0.04, 0.50, 0.869),
    (ALIGNED, 11.86, 0.04, 0.50, 0.869),
    (HEBBIAN, 16.40, 0.10, 0.51, 0.871),
    (HEBBIAN | SILENT, 14.09, 0.15, 0.52, 0.870),
    (HEBBIAN | HARD, 11.61, 0.09, 0.52, 0.674),
    (HEBBIAN | HARD | SILENT, 8.06, 0.13, 0.53, 0.672),
    (interleaved((-90, 90), (-180, 0)), 7.23, 0.04, 0.50, 0.886),
    (interleaved((-10, 10), (20, 40)), 0.86, 0.06, 0.51, 0.631),
]


def check(result, precision, sem, p_plus, accuracy):
    found = result.precision, result.p_plus.sel(signed_level=0.001), 1 - result.training_error_rate
    found = [variable.values.mean() for variable in found]
    assert found[0] == pytest.approx(precision, abs=max(0.03 * precision, 3 * sem))
    assert found[1] == pytest.approx(p_plus, abs=0.05)
    assert found[2] == pytest.approx(accuracy, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("row", REFERENCE, ids=str)
def test_the_simulation_meets_it(row):
    record = {"checkpoints": 0, "trials": False, "weights": False, "state": False}
    check(lg.run({"trials": 2000, "replicates": 120, "record": record} | row[0]), *row[1:])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "row", [row for row in REFERENCE if row[0].get("learner.rule") != "hebbian"], ids=str
)
def test_the_theory_meets_it(row):
    check(lg.predict({"trials": 2000, "record.checkpoints": 0} | row[0]), *row[1:])
