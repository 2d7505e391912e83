"""The prediction's errors against simulation, as the tables of docs/prediction.md.

python benchmarks/predict_errors.py [TABLE]...     (about five minutes on one core for all)

An error is predicted / simulated − 1 of the mean precision, in per cent, ± the simulation's
standard error. The simulations have the default test, which does not count answers.
"""

import sys
from unittest import mock

import numpy as np

import lawgold as lg
from lawgold.theory.meanfield import outcomes, prediction_for
from lawgold.theory.meanfield.dynamics import MeanField
from lawgold.theory.meanfield.modes import find_modes

TARGET = "schedule.target_accuracy"
TARGETS = [0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95]


def simulate(experiment, axes, replicates):
    changes = {"replicates": replicates, "record.checkpoints": 0, "evaluation.method": "expected"}
    experiment = experiment.replace(changes)
    return lg.scan(experiment, axes, progress=False)


def errors(result):
    if prediction_for(result)[0] is None:
        return ["refused"] * (result.precision.size // result.sizes["replicate"])
    return [
        f"{100 * row.precision_error:+.1f} ± {100 * row.precision_sem / row.precision:.1f}"
        if np.isfinite(row.precision_error)
        else "refused"
        for row in lg.compare(result).itertuples()
    ]


def line(*cells, heading=False):
    print("|", " | ".join(map(str, cells)).replace("| -", "| −"), "|", flush=True)
    if heading:
        print("|" + "---|" * len(cells))


def targets():
    line("Target", *TARGETS, heading=True)
    for trials in (500, 1000, 3000, 10_000):
        result = simulate(lg.Experiment(trials=trials), {TARGET: TARGETS}, 200)
        line(f"{trials:,} trials", *errors(result))
    line("`wilson2019`", *errors(simulate(lg.preset("wilson2019"), {TARGET: TARGETS}, 200)))
    sampled = {"replicates": 200, "record.checkpoints": 0, "evaluation.method": "auto"}
    result = lg.scan(sampled, {TARGET: TARGETS}, progress=False)
    line("3,000 trials, counted answers", *errors(result))


def optimum():
    line("Trials", "Predicted best target", "Its error rate", "Simulated best error rate",
         "Precision there, over the best simulated", heading=True)  # fmt: skip
    for trials in (1000, 3000, 10_000):
        experiment = lg.Experiment(trials=trials)
        fine = lg.predict(experiment, {TARGET: "0.65:0.005:0.9"}, progress=False)
        best = fine.isel(target_accuracy=int(fine.precision.argmax(...)["target_accuracy"]))
        target = best.target_accuracy.item()
        grid = sorted({target, *np.arange(0.68, 0.89, 0.02).round(2).tolist()})
        result = simulate(experiment, {TARGET: grid}, 100)
        means, found = result.precision.mean("replicate"), lg.optimum(result)
        low, high = found.interval
        line(f"{trials:,}", target, f"{best.training_error_rate.item():.3f}",
             f"{found.error_rate:.3f} ({low:.3f} to {high:.3f})",
             f"{means.sel(target_accuracy=target) / means.max():.4f}")  # fmt: skip


def random():
    names = "neurons", "learning_rate", "decision_noise", "tuning_width"
    line(*(f"`{name}`" for name in names), "Error", heading=True)
    low, high = np.log([[1000, 7e-7 / 3, 8 / 3, 10], [20_000, 7e-7 * 3, 24, 90]])
    for neurons, *rest in np.exp(np.random.default_rng(0).uniform(low, high, (20, 4))).tolist():
        learner = dict(zip(names, [round(neurons), *rest], strict=True))
        result = simulate(lg.Experiment(learner=learner), {TARGET: [0.85]}, 60)
        line(f"{round(neurons):,}", *(f"{value:.3g}" for value in rest), *errors(result))


def variants():
    small = lg.Experiment(learner={"neurons": 2160, "learning_rate": 2.5e-6})
    correlated = {"learner.copies": 36, "learner.correlation": 0.5}
    noisy = {"learner.decision_noise": 5, "learner.multiplicative_noise": 2}
    sequential = {"learner.expectation": "sequential", "learner.expectation_warmup": 0}

    def then(*directions):
        return {"trials": 1000, "phases": [{}, {"task": {"directions": directions}}]}

    some = [0.65, 0.85, 0.95]
    line("Target", *some, heading=True)
    for name, changes, replicates in [
        ("Oracle", {"schedule.kind": "oracle"}, 50),
        ("Weighted up-down", {"schedule.kind": "weighted-up-down"}, 50),
        ("Gain 1", {"schedule.gain": 1}, 50),
        ("Window 300, which swings", {"schedule.window": 300}, 50),
        ("Fine task, ±10°", {"task.directions": [-10, 10]}, 50),
        ("Axis turned by 60° after 1,000 of 2,000 trials", then(-30, 150), 100),
        ("Sides reversed after 1,000 of 2,000 trials", then(90, -90), 100),
        ("Multiplicative noise 2, additive 5", noisy, 50),
        ("Sequential expectation", sequential, 50),
        ("Expectation window 100", {"learner.expectation_window": 100}, 50),
        ("Correlation 0.5", correlated, 200),
        ("Correlation 0.5, decision noise 3", correlated | {"learner.decision_noise": 3}, 200),
        ("Pooling exponent 1.19", {"learner.pooling_exponent": 1.19}, 100),
        ("250 neurons, α = 2e-5", {"learner.neurons": 250, "learner.learning_rate": 2e-5}, 300),
        ("α = 2e-5", {"learner.learning_rate": 2e-5}, 200),
        ("No decision noise", {"learner.decision_noise": 0}, 200),
    ]:
        line(name, *errors(simulate(small.replace(changes), {TARGET: some}, replicates)))
    print()
    line("Experiment", "Error", heading=True)
    for name, experiment in {
        "Fixed at 0.05": small.replace({"schedule": lg.Fixed(level=0.05)}),
        "Fixed at 0.2": small.replace({"schedule": lg.Fixed(level=0.2)}),
        "Fixed at 0.9": small.replace({"schedule": lg.Fixed(level=0.9)}),
        "Target 1": small.replace({TARGET: 1}),
        "Constant stimuli": small.replace({"schedule": lg.ConstantStimuli()}),
        "Ramp from 0.9 to 0.1": small.replace({"schedule": lg.Ramp()}),
    }.items():
        line(name, *errors(simulate(experiment, {"seed": [0]}, 100)))
    for name in ("lawgold2009", "lawgold2009-fine"):
        experiment = lg.preset(name).replace({"trials": 30_000})
        line(f"`{name}`, 30,000 trials", *errors(simulate(experiment, {"seed": [0]}, 40)))


def limits():
    """Near the limits and beyond them, with the refusals lifted."""
    small = lg.Experiment(trials=2000, learner={"neurons": 2000, "learning_rate": 2.5e-6})
    line("Change", "Target", "Error", "Refused", heading=True)
    for changes, target in [
        ({"trials": 30_000, "learner.learning_rate": 1e-5}, 0.85),
        ({"trials": 30_000}, 1),
        ({"learner.decision_noise": 2, "learner.learning_rate": 5e-8}, 0.95),
        ({"learner.decision_noise": 0, "learner.learning_rate": 2e-7}, 0.85),
        ({"learner.decision_noise": 0, "learner.learning_rate": 5e-8}, 0.95),
        ({"learner.decision_noise": 0, "trials": 150}, 0.85),
        ({"trials": 10_000}, 0.5),
        ({"learner.learning_rate": 1e-4}, 0.6),
        ({"learner.expectation_window": 20}, 0.95),
        ({"schedule.gain": 3}, 0.95),
        ({"learner.neurons": 50, "learner.learning_rate": 1e-4}, 0.85),
    ]:
        experiment = small.replace(changes | {TARGET: target})
        result = simulate(experiment, {"seed": [0]}, 40 if experiment.trials > 10_000 else 150)
        with mock.patch.multiple(outcomes, MOST_BIAS=1e9, MOST_LUCK=1e9):
            mean, predicted = result.precision.mean().item(), unchecked(experiment)
        sem = result.precision.std(ddof=1).item() / result.precision.size**0.5
        name = ", ".join(f"`{key.rpartition('.')[2]}` {value:g}" for key, value in changes.items())
        error = f"{100 * (predicted / mean - 1):+.1f} ± {100 * sem / mean:.1f}"
        line(name, target, error, "yes" if errors(result) == ["refused"] else "no")


def unchecked(experiment, kind=MeanField):
    """The predicted precision, whether or not the parameters are covered."""
    experiment = experiment.resolved(scan=True)
    modes = find_modes(experiment.learner, [experiment.task], None)
    course = kind(experiment.learner, modes, 1).train(experiment.stages)
    return outcomes.measure(experiment, modes, [course])["precision"].values[0]


class Unbiased(MeanField):
    def step(self, trials):
        record = super().step(trials)
        self.weights.covariance[:] = 0
        return record


def ingredients():
    """The theory with a part of the learner left out, against the simulation of the whole."""
    experiments = {f"{n:,} trials": lg.Experiment(trials=n) for n in (500, 1000, 3000)}
    experiments["`wilson2019`"] = lg.preset("wilson2019")
    line("Left out", *experiments, heading=True)
    truths = [simulate(e, {TARGET: [0.85]}, 200).precision.mean() for e in experiments.values()]
    lag, warmup = {"learner.expectation_window": 1}, {"learner.expectation_warmup": 0}
    for name, changes, kind in [
        ("Nothing", {}, MeanField),
        ("The lag of b", lag, MeanField),
        ("The warm-up of E", warmup, MeanField),
        ("The choice bias", {}, Unbiased),
        ("All three", lag | warmup, Unbiased),
    ]:
        predicted = np.array([unchecked(e.replace(changes), kind) for e in experiments.values()])
        line(name, *(f"{error:+.1f}" for error in 100 * (predicted / truths - 1)))


if __name__ == "__main__":
    tables = {f.__name__: f for f in (targets, optimum, random, variants, limits, ingredients)}
    for name in sys.argv[1:] or tables:
        print(f"\n{name}\n")
        tables[name]()
