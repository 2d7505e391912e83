import numpy as np
import pytest

import lawgold as lg

SMALL = {"replicates": 2, "trials": 40}


@pytest.mark.slow
def test_many_choices_sets_each_learner_beside_the_theory():
    changes = {"replicates": 6, "trials": 1000, "learner.neurons": 64, "learner.hidden": 10}
    report = lg.reproduce("many-choices", changes, workers=1)
    table = report.tables["optima"]
    assert table.groupby("learner").choices.apply(tuple).tolist() == [(2, 3, 4, 6, 10)] * 5
    gradient = table[table.learner == "Gradient learner"]
    np.testing.assert_allclose(gradient.error_rate, gradient.theory, atol=0.03)
    for name, result in report.results.items():
        experiment = lg.experiment_of(result)
        assert name.endswith(f"-{experiment.outline.choices}")
        assert (experiment.feedback.kind == "answer") == ("answer" in name)
    assert "not MNIST" in report.figures["choices"].get_suptitle()


@pytest.mark.slow
def test_batches_leave_out_sizes_that_the_run_is_too_short_for():
    report = lg.reproduce("batches", SMALL | {"learner.choices": 4}, workers=1)
    table = report.tables["optima"]
    assert set(table.batch) == {1, 10} and len(table) == 12
    assert "0.2383" in str(report)
    assert report.results["gradient"].target_accuracy.min() < 0.5


@pytest.mark.parametrize("name", ["wilson2019-fig1", "noise-shapes", "eighty-five"])
def test_a_recipe_for_two_choices_refuses_more(name):
    with pytest.raises(lg.InputError, match="about two choices"):
        lg.reproduce(name, SMALL | {"learner.choices": 3})


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("many-choices", "learner.choices", 3),
        ("many-choices", "feedback.kind", "answer"),
        ("many-choices", "learner.kind", "mt"),
        ("batches", "learner.batch", 3),
    ],
)
def test_what_a_recipe_varies_cannot_be_set(name, key, value):
    with pytest.raises(lg.InputError, match=f"{key}, so it cannot be set"):
        lg.reproduce(name, SMALL | {key: value})
