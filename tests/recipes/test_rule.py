import numpy as np
import pytest

import lawgold as lg

SMALL = {"replicates": 2, "trials": 40}


def small(name, **changes):
    return lg.reproduce(name, SMALL | changes, workers=1)


def texts(report):
    (figure,) = report.figures.values()
    legends = [ax.get_legend() for ax in figure.axes if ax.get_legend()] + figure.legends
    return " ".join([figure.get_suptitle(), *(t.get_text() for it in legends for t in it.texts)])


@pytest.mark.parametrize("name", ["wilson2019-fig1", "wilson2019-fig5"])
def test_the_theory_figures_take_the_noise(name):
    assert "0.1839" in str(small(name, **{"learner.noise": "laplace"}))


def test_figure_2_says_that_its_theory_is_fitted():
    report = small("wilson2019-fig2")
    assert "fitted" in texts(report) and len(report.tables["comparison"]) == 50
    assert "need not agree" in str(report)


def test_figure_3_says_when_it_is_not_mnist():
    report = small("wilson2019-fig3")
    assert "not MNIST" in texts(report) and "not MNIST" in str(report)
    assert "published" not in texts(report)


def test_targets_that_the_digits_cannot_hold_do_not_decide_the_optimum():
    report = lg.reproduce("wilson2019-fig3", {"replicates": 2}, workers=1)
    assert str(report).count("are left out, because they gave fewer errors") == 2


def test_figure_3_compares_other_images_with_the_published_results(tmp_path):
    rng = np.random.default_rng(0)
    np.savez(tmp_path / "own.npz", rng.random((100, 4, 4)), np.arange(100) % 10)
    report = small("wilson2019-fig3", **{"learner.data": tmp_path / "own.npz"})
    assert "0 of 12 agree" in str(report) and "own.npz" in texts(report)


def test_the_logistic_perceptron_agrees():
    assert "9 of 9 agree" in str(
        lg.reproduce("logistic-perceptron", {"replicates": 300}, workers=1)
    )


@pytest.mark.parametrize("noise", ["gaussian", "cauchy"])
def test_both_kinds_of_growth_follow_their_theory(noise):
    changes = {"trials": 10_000, "record.checkpoints": 20, "learner.noise": noise}
    table = small("fixed-vs-adaptive", **changes).tables["precision"]
    np.testing.assert_allclose(table["oracle"], table["theory, fixed error rate"], rtol=0.002)
    np.testing.assert_allclose(table["fixed"], table["theory, fixed difficulty"], rtol=0.002)
    assert table["fixed"].iloc[-1] < table["running-average"].iloc[-1] < table["oracle"].iloc[-1]


def test_the_optimum_moves_with_the_noise():
    changes = {"replicates": 20, "trials": 3000, "schedule.kind": "oracle"}
    table = small("noise-shapes", **changes).tables["optima"]
    np.testing.assert_allclose(table.error_rate, [0.1587, 0.1839, 0.25], atol=0.007)


def test_each_learner_gets_only_its_own_parameters():
    report = small("eighty-five", **{"learner.neurons": 500, "learner.dimensions": 10})
    assert len(report.tables["optima"]) == 6
    rows = " ".join(row.get_text() for row in report.figures["skill"].axes[1].get_yticklabels())
    assert "500 MT neurons" in rows and rows.split().count("10") == 3


@pytest.mark.parametrize(
    "name, changes, cause",
    [
        ("eighty-five", {"learner.kind": "mlp"}, "chooses learner.kind"),
        ("eighty-five", {"learner.nuerons": 5}, "Did you mean neurons"),
        ("wilson2019-fig2", {"learner.kind": "mt"}, "chooses learner.kind"),
        ("fixed-vs-adaptive", {"schedule.kind": "fixed"}, "chooses the schedules"),
    ],
)
def test_changes_that_defeat_a_recipe_are_refused(name, changes, cause):
    with pytest.raises(lg.InputError, match=cause):
        small(name, **changes)


@pytest.mark.slow
def test_figure_2_at_full_size():
    report = lg.reproduce("wilson2019-fig2", workers=1)
    assert "41 of 41 agree" in str(report)
    assert lg.optimum(report.results["scan"]).error_rate == pytest.approx(0.1587, abs=0.01)


@pytest.mark.slow
def test_the_bayesian_has_no_sweet_spot_where_others_do():
    table = lg.reproduce("eighty-five", workers=1).tables["optima"].set_index("learner")
    assert table.status["bayesian"] == "edge"
    assert (
        table.error_rate[["mt", "perceptron", "logistic-perceptron", "gradient"]]
        .between(0.1, 0.3)
        .all()
    )


@pytest.mark.parametrize(("changes", "drawn"), [({}, True), ({"trials": 50}, False)])
def test_the_reference_is_drawn_only_for_the_experiment_that_it_is_of(changes, drawn):
    report = lg.reproduce("logistic-perceptron", {"replicates": 3, **changes})
    assert ("an independent program" in texts(report)) == drawn
