"""The prediction's errors against simulation, which docs/prediction.md sums up.

python benchmarks/predict_errors.py [TABLE]...     (each takes one to three minutes on one core)

The tables are `targets`, `optimum`, `learners`, `variants` and `designs`. An error is
predicted / simulated − 1 of the mean precision, in per cent, ± the simulation's standard error.
"""

import sys
from contextlib import suppress

import numpy as np
import xarray as xr

import lawgold as lg
from lawgold.theory.meanfield import prediction_for
from lawgold.theory.meanfield.coverage import RULES

TARGET = "schedule.target_accuracy"
TARGETS = [0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95]
DESIGNS, DESIGN_SEED = 150, 4  # the theory's limits were placed with the seeds 0 to 3
PILOT, MOST_REPLICATES, WANTED_SEM = 40, 500, 0.006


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


def learners():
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


def random_design(rng):
    """A learner and a rule, with each thing that a design can have in about a third of them."""

    def around(value, factor):
        return float(f"{value * factor ** rng.uniform(-1, 1):.3g}")

    def between(low, high):
        return round(rng.uniform(low, high), 2)

    def some(chance, options):
        return {key: value for key, value in options.items() if rng.random() < chance}

    def pick(*options):
        return options[rng.integers(len(options))]

    def condition():
        middle, half = pick(0, 0, 30, 60, 90), pick(90, 90, 45, 20)
        options = {
            "task.prior": between(0.2, 0.8),
            "task.rewards": pick(around(1, 2), [around(1, 2), around(1, 2)]),
            "feedback.share": between(0.1, 1),
            "feedback.false_share": pick(between(0, 0.35), [between(0, 0.3), between(0, 0.3)]),
        }
        always = {"task.directions": [middle - half, middle + half], TARGET: between(0.65, 0.95)}
        return always | some(0.3, options) | some(0.1, {"task.duration": [around(0.4, 2), 1]})

    design = {
        "trials": round(around(1400, 3)),
        "learner.neurons": 2000,
        "learner.learning_rate": around(2.5e-6, 3),
        "learner.decision_noise": around(8, 2),
        "learner.rule": pick(*RULES),
    }
    design |= some(0.3, {"learner.initial_alignment": between(0, 0.4)})
    design |= some(0.1, {"learner.multiplicative_noise": around(1, 2)})
    if design["learner.rule"] == "law-gold":
        design |= some(0.2, {"learner.expectation": "sequential"})
    if rng.random() < 0.4:
        conditions = [condition() for _ in range(pick(2, 2, 3))]
        conditions[-1] |= pick({}, {}, {"share": pick(0, 0.2, 0.7)})
        if rng.random() < 0.15:
            conditions[-1].pop("feedback.false_share", None)
            conditions[-1]["feedback.share"] = 0
        return design | {"conditions": conditions} | some(0.3, {"block_trials": pick(100, 300)})
    design |= condition() | some(0.3, {"schedule.kind": pick("oracle", "weighted-up-down")})
    if rng.random() < 0.15:
        design |= {"phases": [{}, condition()], "trials": design["trials"] // 2}
    return design


def simulate_closely(design):
    """Precisions as (replicate, condition): as many as `WANTED_SEM` takes, by a pilot run."""

    def run(seed, replicates):
        record = {"checkpoints": 0, "trials": False, "weights": False, "state": False}
        changes = {"seed": seed, "replicates": replicates, "record": record}
        return lg.run(design | changes, workers=1, progress=False).precision

    pilot = run(0, PILOT)
    needed = (pilot.std("replicate") / pilot.mean("replicate") / WANTED_SEM).max().item() ** 2
    both = xr.concat(
        [pilot, run(1, int(np.clip(needed, 2 * PILOT, MOST_REPLICATES)) - PILOT)], "replicate"
    )
    return both.values.reshape(both.sizes["replicate"], -1)


def designs():
    """Each condition of random experiments. The design is shown where the error is over 3 %."""
    rng, rows, refused = np.random.default_rng(DESIGN_SEED), [], 0
    line("Design", "Precision", "Error", heading=True)
    for design in [random_design(rng) for _ in range(DESIGNS)]:
        refused += 1
        with suppress(lg.InputError):
            predicted = lg.predict(design, progress=False).precision.values.ravel()
            refused -= 1
            values = simulate_closely(design)
            means, sems = values.mean(0), values.std(0, ddof=1) / len(values) ** 0.5
            for guess, mean, sem in zip(predicted, means, sems, strict=True):
                rows.append((100 * (guess / mean - 1), 100 * sem / abs(mean)))
                if abs(rows[-1][0]) > 3:
                    line(design, f"{mean:.3g}", "{:+.1f} ± {:.1f}".format(*rows[-1]))
    error, sem = np.abs([row for row in rows if np.isfinite(row[0])]).T
    close = error[sem < 1]
    beyond = np.sum(error > 3 + 2 * sem)
    print(f"\nRefused designs: {refused} of {DESIGNS}. Other conditions: {len(rows) - error.size}.")
    print(f"Over 3 % by more than two standard errors: {beyond} of {error.size}.")
    print(f"With a standard error below 1 %: {close.size}, of which {np.sum(close > 3)} over 3 %.")
    print(f"Their median is {np.median(close):.1f} %, and the worst {close.max():.1f} %.")


if __name__ == "__main__":
    tables = {f.__name__: f for f in (targets, optimum, learners, variants, designs)}
    for name in sys.argv[1:] or tables:
        print(f"\n{name}\n")
        tables[name]()
