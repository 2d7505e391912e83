"""How far the 85 % rule carries: other learners, other noise, and a difficulty that is fixed."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar, cast

import lawgold as lg
from lawgold._support.errors import InputError
from lawgold._support.text import normal_key
from lawgold.learners.parameters import Learner
from lawgold.recipes.base import Bench, Report, recipe
from lawgold.recipes.reference import Check, compare, expected

if TYPE_CHECKING:
    import pandas as pd

    from lawgold.analysis.optimum import Optimum

Kind = TypeVar("Kind", bound=Learner)

TARGET = "schedule.target_accuracy"
# Each learner, and its replicates.
LEARNERS = {
    "mt": 50,
    "perceptron": 500,
    "logistic-perceptron": 500,
    "mlp": 50,
    "gradient": 100,
    "bayesian": 500,
}


def own_learner(bench: Bench, base: lg.Experiment, kind: type[Kind], binary: bool = True) -> Kind:
    """The recipe's learner with the user's changes, which may not make it another kind."""
    experiment = bench.experiment(base)
    learner = experiment.learner
    if type(learner) is not kind:
        raise InputError("this recipe chooses learner.kind, so it cannot be set. Use lawgold scan.")
    if binary and experiment.outline.choices > 2:
        raise InputError("this recipe is about two choices. For more, use the recipe many-choices.")
    return learner


def bench_for(bench: Bench, kind: str, kinds: Collection[str]) -> Bench:
    """A learner's parameter goes to those that have it; if none does, to all, who refuse it."""

    def applies(key: str) -> bool:
        table, _, name = normal_key(key).partition(".")
        owners = [other for other in kinds if name in Learner.kinds[other].model_fields]
        return table != "learner" or kind in owners or not owners

    return replace(bench, changes={key: it for key, it in bench.changes.items() if applies(key)})


def optima_table(table: "pd.DataFrame", *labels: str) -> "pd.DataFrame":
    estimates = "error_rate", "interval_low", "interval_high", "band_low", "band_high"
    return table[[*labels, "status", *estimates, "missing"]]


@recipe("logistic-perceptron")
def logistic_perceptron(bench: Bench) -> Report:
    """A perceptron that learns from every trial: 9 targets × 1,000 replicates."""
    base = lg.Experiment(learner="logistic-perceptron", replicates=1000, record={"checkpoints": 0})
    own_learner(bench, base, lg.LogisticPerceptron)
    reference = expected("logistic_perceptron")
    rates = reference.target_error_rate
    result = bench.scan("", base, {TARGET: (1 - rates).round(2).tolist()})
    check = Check("precision", result.precision, reference.precision, 0.01)
    table, notes = compare({"target_error_rate": rates}, [check], 300, bench.as_published(base))
    points = rates, reference.precision
    if bench.as_published(base):
        figure = lg.plot.baselines.with_reference(result, points, "an independent program")
    else:
        figure = lg.plot.scan(result)
    return Report({"precision": figure}, {"comparison": table}, [*notes, str(lg.optimum(result))])


@recipe("fixed-vs-adaptive")
def fixed_vs_adaptive(bench: Bench) -> Report:
    """Precision grows as sqrt(t) at a fixed error rate, and sqrt(log t) at a fixed difficulty."""
    import numpy as np
    import pandas as pd

    from lawgold.results.cells import mean_and_sem

    record = {"checkpoints": 1000, "trials": False}
    base = lg.Experiment(learner="gradient", trials=100_000, replicates=10, record=record)
    learner, analytic = own_learner(bench, base, lg.Gradient), lg.analytic
    if any(normal_key(key).startswith("schedule") for key in bench.changes):
        raise InputError(
            "this recipe chooses the schedules, so they cannot be set. Use lawgold run."
        )
    best = analytic.optimal_error_rate(learner.noise)
    level = float(analytic.optimal_difficulty(learner.initial_precision, learner.noise))
    schedules = {
        "oracle": {"target_accuracy": 1 - best},
        "running-average": {"target_accuracy": 1 - best},
        "fixed": {"level": level},
    }
    runs = {
        kind: bench.run(kind, base.replace({"schedule": {"kind": kind, **values}}))
        for kind, values in schedules.items()
    }
    trial = runs["fixed"].checkpoint_trial.values
    given = learner.initial_precision, learner.learning_rate, learner.noise
    theory = {
        "theory, fixed error rate": analytic.precision_at_fixed_error_rate(trial, best, *given),
        "theory, fixed difficulty": analytic.precision_at_fixed_difficulty(trial, level, *given),
    }
    simulated = {}
    for kind, run in runs.items():
        simulated[kind], simulated[f"{kind}_sem"] = mean_and_sem(run.precision_curve.values.T)
    rows = np.unique(trial.searchsorted(trial[-1] // np.array([1000, 100, 10, 1])))
    table = pd.DataFrame({"trial": trial, **simulated, **theory}).iloc[rows]
    note = f"All three start at the optimum: an error rate of {best:.4f}, at Δ = {level:.4g}."
    names = "exact error rate (oracle)", "running-average staircase", "fixed difficulty"
    named = dict(zip(names, runs.values(), strict=True))
    figure = lg.plot.baselines.fixed_and_adaptive(named, theory)
    return Report({"growth": figure}, {"precision": table}, [note])


@recipe("noise-shapes")
def noise_shapes(bench: Bench) -> Report:
    """The gradient learner's optimum under Gaussian, Laplace and Cauchy noise."""
    base = lg.Experiment(learner="gradient", replicates=100, record={"checkpoints": 0})
    own_learner(bench, base, lg.Gradient)
    noises = ["gaussian", "laplace", "cauchy"]
    targets = [percent / 100 for percent in range(54, 100, 2)]
    result = bench.scan("", base, {"learner.noise": noises, TARGET: targets})
    table = optima_table(lg.optimum(result).to_frame(), "noise")
    table.insert(1, "theory", [lg.analytic.optimal_error_rate(noise) for noise in noises])
    note = (
        "The theory holds the error rate exactly. A staircase wanders around it, which costs some "
        "precision and can move the optimum; --set schedule.kind=oracle removes that."
    )
    return Report({"noise": lg.plot.baselines.noise_shapes(result)}, {"optima": table}, [note])


@recipe("eighty-five")
def eighty_five(bench: Bench) -> Report:
    """Every learner's relative skill against its error rate, and each one's optimum."""
    targets = [0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98]
    jobs = {}
    for kind, replicates in LEARNERS.items():  # all are checked before any is run
        base = lg.Experiment(learner=kind, replicates=replicates, record={"checkpoints": 0})
        own = bench_for(bench, kind, LEARNERS)
        jobs[kind] = own, base, own_learner(own, base, type(base.learner))
    scans = {kind: own.scan(kind, base, {TARGET: targets}) for kind, (own, base, _) in jobs.items()}
    optima = {kind: cast("Optimum", lg.optimum(result)) for kind, result in scans.items()}

    from lawgold.analysis.optimum import Optima

    table = optima_table(Optima(optima.values()).to_frame())
    table.insert(0, "learner", list(scans))
    titled = {jobs[kind][2].title: result for kind, result in scans.items()}
    notes = [f"{kind}: {best}" for kind, best in optima.items()]
    notes.append(f"The theory's optimum is {lg.analytic.optimal_error_rate():.4f}. Skill is:")
    notes += [f"  {it.title}: the {it.precision_means}" for *_, it in jobs.values()]
    return Report({"skill": lg.plot.baselines.relative_skill(titled)}, {"optima": table}, notes)
