"""Figures 1, 2, 3 and 5 of Wilson, Shenhav, Straccia and Cohen (2019)."""

import lawgold as lg
from lawgold.recipes.base import Bench, Report, recipe
from lawgold.recipes.reference import Check, compare, expected
from lawgold.recipes.rule import TARGET, own_learner


def _theory(bench: Bench, name: str, draw: str) -> Report:
    learner = own_learner(bench, lg.Experiment(learner="gradient"), lg.Gradient)
    best = lg.analytic.optimal_error_rate(learner.noise)
    note = f"With {learner.noise} noise the optimal error rate is {best:.4f}. Nothing is simulated."
    return Report({name: getattr(lg.plot.theory, draw)(learner.noise)}, notes=[note])


@recipe("wilson2019-fig1")
def figure_1(bench: Bench) -> Report:
    """The theory: the optimal difficulty moves with skill, and its error rate does not."""
    return _theory(bench, "figure1", "rule")


@recipe("wilson2019-fig5")
def figure_5(bench: Bench) -> Report:
    """The theory: accuracy and learning over skill and challenge."""
    return _theory(bench, "figure5", "flow")


@recipe("wilson2019-fig2")
def figure_2(bench: Bench) -> Report:
    """The 85 % rule in the perceptron: 50 targets × 1,000 replicates."""
    base = lg.Experiment(learner="perceptron", replicates=1000)
    own_learner(bench, base, lg.Perceptron)
    reference = expected("perceptron")
    rates = reference.target_error_rate
    result = bench.scan("", base, {TARGET: (1 - rates).round(2).tolist()})
    tolerance = [0.03 if 0.05 <= rate <= 0.45 else float("nan") for rate in rates]
    check = Check("precision", result.precision, reference.precision_trial_1000, tolerance, True)
    table, notes = compare({"target_error_rate": rates}, [check], 300, bench.as_published(base))
    figures = {"figure2": lg.plot.baselines.figure_2(result)}
    return Report(figures, {"comparison": table}, [*notes, str(lg.optimum(result))])


@recipe("wilson2019-fig3")
def figure_3(bench: Bench) -> Report:
    """The 85 % rule in a two-layer network; on MNIST with --set learner.data=mnist."""
    from lawgold.results.cells import mean_and_sem

    base = lg.Experiment(learner="mlp", replicates=100, record={"checkpoints": 0})
    learner = own_learner(bench, base, lg.MLP)
    reference = expected("mnist")
    axes = {"learner.task": reference.task.unique(), TARGET: reference.target_accuracy.unique()}
    result = bench.scan("", base, {key: values.tolist() for key, values in axes.items()})
    table = reference[["task", "target_accuracy"]]
    published = {}
    if learner.data == "digits":
        mean, sem = mean_and_sem(result.precision.values)
        table = table.assign(test_accuracy=mean.ravel(), test_accuracy_sem=sem.ravel())
        notes = [
            f"These are {learner.data_title}, so there is nothing published to compare with. For "
            "the paper's figure, set learner.data to mnist or to a folder of its IDX files."
        ]
    else:
        # At the lowest target, the result depends on the teacher that happens to be drawn.
        tolerance = [float("nan"), 0.04, 0.015, 0.015, 0.015, 0.04, 0.04] * 2
        check = Check("test_accuracy", result.precision, reference.test_accuracy, tolerance)
        unchanged = bench.as_published(base.replace({"learner.data": learner.data}))
        table, notes = compare(table.to_dict("list"), [check], 100, unchanged)
        notes.append(f"The data are {learner.data_title}; the reference is for MNIST.")
        for task, rows in reference.groupby("task") if unchanged else ():
            published[str(task)] = 1 - rows.training_accuracy, rows.test_accuracy
    figures = {"figure3": lg.plot.baselines.figure_3(result, published)}
    notes += [f"{task}: {lg.optimum(result.sel(task=task))}" for task in result.task.values]
    return Report(figures, {"comparison": table}, notes)
