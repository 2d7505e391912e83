"""The two questions that Wilson et al. (2019) leave open: more choices, and batches."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

import lawgold as lg
from lawgold._support.errors import InputError
from lawgold._support.text import normal_key
from lawgold.parameters.base import Values
from lawgold.recipes.base import Bench, Report, recipe
from lawgold.recipes.rule import TARGET, bench_for, optima_table, own_learner

if TYPE_CHECKING:
    import xarray as xr

CHOICES = (2, 3, 4, 6, 10)
# Each learner, what its feedback tells, and its replicates.
STUDIED = (
    ("gradient", None, 100),
    ("mt", "reward", 30),
    ("mt", "answer", 30),
    ("mlp", "reward", 100),
    ("mlp", "answer", 100),
)
FEEDBACK = {None: "", "reward": ", rewarded", "answer": ", told the answer"}
NAMES = {"gradient": "Gradient learner", "mt": "MT learner", "mlp": "Network"}
# The error rates to aim for, as shares of that of guessing.
SHARES = (0.04, 0.1, 0.17, 0.24, 0.31, 0.38, 0.45, 0.52, 0.6, 0.7, 0.8)
FOLDS = "Where it runs out of hard images its curve turns back. Optima leave those targets out."
BRIEFLY = {"trials": 500, "learner.pretraining": 100}  # on the few digits that are bundled

BATCHES = (1, 10, 100, 250, 1000)
RATES = {"gradient": [0.01, 0.1, 1.0], "mlp": [0.03, 0.1, 0.3]}


def _base(bench: Bench, values: Values, replicates: int) -> lg.Experiment:
    base = lg.Experiment(**values, replicates=replicates, record={"checkpoints": 0})
    learner = own_learner(bench, base, type(base.learner), binary=False)
    if isinstance(learner, lg.MLP) and learner.data == "digits":
        return base.replace(BRIEFLY)
    return base


def _targets(choices: int) -> list[float]:
    return [round(1 - share * (1 - 1 / choices), 3) for share in SHARES]


def _about(experiment: lg.Experiment) -> str:
    network = cast(lg.MLP, experiment.learner)
    text = f"The network sorts {network.data_title} for {experiment.total_trials:,} trials."
    if network.data == "digits":
        text += " More would use up their hard images; --set learner.data=mnist has more."
    return text


def _with_choices(kind: str, feedback: str | None, choices: int) -> Values:
    values: Values = {"learner.kind": kind}
    if feedback and choices > 2:
        values["feedback.kind"] = feedback
    if kind == "mt":
        return values | {"task.directions": [360 * k / choices - 90 for k in range(choices)]}
    if kind == "mlp":  # by default two classes have another loss
        values["learner.loss"] = "cross-entropy"
    return values | {"learner.choices": choices}


@recipe("many-choices")
def many_choices(bench: Bench) -> Report:
    """The best error rate against the number of choices, in theory and in three learners."""
    for key in map(normal_key, bench.changes):
        if key in ("learner.choices", "task.directions", "feedback.kind"):
            raise InputError(f"this recipe chooses {key}, so it cannot be set. Use lawgold scan.")
    jobs, examples = [], {}
    for kind, feedback, replicates in STUDIED:  # all are checked before any is run
        own = bench_for(bench, kind, NAMES)
        for choices in CHOICES:
            base = _base(own, _with_choices(kind, feedback, choices), replicates)
            examples[kind] = own.experiment(base)
            jobs.append((kind, feedback, choices, own, base))

    from lawgold.analysis.optimum import Optima, Optimum

    scans: dict[str, dict[int, xr.Dataset]] = {}
    optima = Optima()
    for kind, feedback, choices, own, base in jobs:
        # With two choices a reward tells the answer, so one scan serves both.
        folder = "-".join([kind, *([feedback] if feedback and choices > 2 else []), str(choices)])
        if folder not in bench.results:
            own.scan(folder, base, {TARGET: _targets(choices)})
        name = NAMES[kind] + FEEDBACK[feedback]
        scans.setdefault(name, {})[choices] = bench.results[folder]
        best = cast(Optimum, lg.optimum(bench.results[folder]))
        optima.append(replace(best, at={"learner": name, "choices": choices}))

    noise = cast(lg.Gradient, examples["gradient"].learner).noise
    table = optima_table(optima.to_frame(), "learner", "choices")
    table.insert(2, "theory", [lg.analytic.optimal_error_rate(noise, m) for m in table.choices])
    network = cast(lg.MLP, examples["mlp"].learner)
    notes = [
        f"The theory is for {noise} noise. The MT learner's directions are evenly spaced.",
        _about(examples["mlp"]),
        FOLDS,
        *(str(best) for best in optima if best.status != "ok"),
    ]
    figure = lg.plot.beyond.many_choices(scans, noise, f"The network sorts {network.data_title}")
    return Report({"choices": figure}, {"optima": table}, notes)


@recipe("batches")
def batches(bench: Bench) -> Report:
    """The best error rate, and what is learned at it, against batch size and learning rate."""
    jobs = {}
    for kind in RATES:
        own = bench_for(bench, kind, RATES)
        base = _base(own, {"learner.kind": kind}, replicates=100)
        jobs[kind] = own, base, own.experiment(base)

    import pandas as pd

    scans, tables = {}, []
    for kind, (own, base, experiment) in jobs.items():
        axes = {
            "learner.learning_rate": RATES[kind],
            "learner.batch": [batch for batch in BATCHES if batch <= experiment.total_trials],
            TARGET: _targets(experiment.outline.choices),
        }
        scans[experiment.learner.title] = result = own.scan(kind, base, axes)
        found = lg.optimum(result).to_frame().assign(learner=kind)
        table = optima_table(found, "learner", "learning_rate", "batch")
        tables.append(table.assign(precision=found.precision))

    gradient = cast(lg.Gradient, jobs["gradient"][2].learner)
    best = lg.analytic.optimal_error_rate(gradient.noise, gradient.choices)
    notes = [
        f"For one trial at a time, the theory's optimum is {best:.4f}.",
        _about(jobs["mlp"][2]),
        "The updates of a batch add up, and are not averaged. Precision at the optimum is:",
        *(f"  {it.learner.title}: the {it.learner.precision_means}" for *_, it in jobs.values()),
    ]
    figures = {"batches": lg.plot.beyond.batches(scans, best)}
    return Report(figures, {"optima": pd.concat(tables, ignore_index=True)}, notes)
