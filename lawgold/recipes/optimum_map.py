"""Where the MT learner's best error rate lies, by theory and by simulation."""

from dataclasses import replace
from typing import cast

import lawgold as lg
from lawgold._support.text import normal_key
from lawgold.recipes.base import Bench, Report, recipe

# Each axis is a set of multiples of the experiment's own value, so that --set moves the map.
LENGTHS, SIMULATED_LENGTHS = (0.03, 0.1, 0.3, 1, 3, 10), (0.1, 1)
RATES, NOISES = (1 / 3, 1, 3), (0.5, 1, 2)
TARGETS = "0.6:0.04:0.96"


@recipe("optimum-map")
def optimum_map(bench: Bench) -> Report:
    """The predicted best error rate over training length, learning rate and decision noise."""
    from lawgold.theory.meanfield.coverage import uncovered

    defaults = {"record.checkpoints": 0}
    base = bench.experiment(lg.Experiment(trials=10_000, replicates=30).replace(defaults))
    uncovered([base])
    learner = cast(lg.MT, base.learner)

    def multiples(value: float, factors: tuple[float, ...]) -> list[float]:
        return sorted({float(f"{value * factor:.3g}") for factor in factors})

    def axes(lengths: tuple[float, ...]) -> dict[str, object]:
        return {
            "learner.decision_noise": multiples(learner.decision_noise, NOISES),
            "learner.learning_rate": multiples(learner.learning_rate, RATES),
            "trials": sorted({max(round(base.trials * length), 1) for length in lengths}),
            "schedule.target_accuracy": TARGETS,
        }

    from lawgold.plot.prediction import optimum_map
    from lawgold.theory.analytic import optimal_error_rate
    from lawgold.theory.meanfield.steady import steady_optimum

    centres = ("learner.decision_noise", "learner.learning_rate", "trials")
    others = {key: value for key, value in bench.changes.items() if normal_key(key) not in centres}
    prediction = lg.predict(base, axes(LENGTHS))
    scan = replace(bench, changes=others).scan("", base, axes(SIMULATED_LENGTHS))
    predicted, simulated = (lg.optimum(result).to_frame() for result in (prediction, scan))

    place = ["decision_noise", "learning_rate", "trials"]
    predicted = predicted[[*place, "error_rate", "band_low", "band_high"]]
    simulated = simulated[[*place, "error_rate", "interval_low", "interval_high"]]
    table = predicted.rename(columns={"error_rate": "predicted"}).merge(
        simulated.rename(columns={"error_rate": "simulated"}), how="left"
    )
    limits = {"85 % rule": optimal_error_rate(), "slow, steady learning": steady_optimum()}
    notes = [
        "predicted and simulated are the best error rates achieved over all of training. The band "
        "is predicted to be within 2 % of the best precision; the interval is the simulation's.",
        f"Only {' and '.join(f'{n:,}' for n in scan.trials.values)} trials were simulated. Any "
        "other gap is a curve with no clear peak inside its targets.",
        prediction.attrs.get("not_predicted", ""),
    ]
    figures = {"optimum_map": optimum_map(table, limits)}
    return Report(figures, {"optima": table}, notes, results={"prediction": prediction})
