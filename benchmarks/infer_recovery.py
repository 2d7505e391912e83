"""How well `infer` recovers observers that the full 7,200-neuron model simulates.

python benchmarks/infer_recovery.py rates|rules|forecasts [OBSERVERS]
"""

import sys

import numpy as np
import pandas as pd

import lawgold as lg
from lawgold.learners.mt.rules.built_in import RULES

CONSTANT, UP_DOWN = {"schedule": "constant-stimuli"}, {"schedule": "up-down"}
SETTINGS = {
    "Constant stimuli": CONSTANT,
    "Running-average staircase": {},
    "Constant stimuli, α = 2e-7": CONSTANT | {"learner.learning_rate": 2e-7},
    "Running average, α = 3e-6": {"learner.learning_rate": 3e-6},
    "Up-down, decision noise 3": UP_DOWN | {"learner.decision_noise": 3},
    "Up-down, initial alignment 0.3": UP_DOWN | {"learner.initial_alignment": 0.3},
    "Constant stimuli, ±10°": CONSTANT | {"task.directions": [-10, 10]},
    "Running average, feedback on half": {"feedback.share": 0.5},
}


def rates(observers: int) -> None:
    print(f"{'3,000 trials':<36} error of α, %   SD, %   covered, %   like MT, %")
    for seed, (name, settings) in enumerate(SETTINGS.items(), 100):
        experiment = lg.Experiment(seed=seed, replicates=observers).replace(settings)
        found = lg.infer(lg.run(experiment, progress=False), progress=False).to_frame()
        rate = experiment.learner.learning_rate
        errors = 100 * (found.learning_rate / rate - 1)
        covered = (found.learning_rate_low < rate) & (rate < found.learning_rate_high)
        print(
            f"{name:<36} {errors.mean():+6.1f} ± {errors.sem():.1f}   {errors.std():6.1f}   "
            f"{100 * covered.mean():10.0f}   {100 * found.like_mt.mean():10.0f}",
            flush=True,
        )


def rules(observers: int) -> None:
    """Half of the observers are on constant stimuli, and half on the staircase."""
    rows = {}
    for seed, rule in enumerate([*RULES, "none"], 200):
        learner = {"learner.rule": rule}
        if rule == "none":
            learner = {"learner.learning_rate": 0, "learner.initial_alignment": 0.3}
        found = []
        for k, settings in enumerate([CONSTANT, {}]):
            common = {"seed": seed + 100 * k, "replicates": observers // 2}
            run = lg.run(settings | learner | common, progress=False)
            found += lg.infer(run, rule="all", progress=False)
        rows[rule] = pd.Series([one.rules.index[0] for one in found]).value_counts()
        rows[rule]["alone"] = sum((~one.rules.ruled_out).to_dict() == _only(rule) for one in found)
        rows[rule]["ruled out"] = sum(one.rules.ruled_out[rule] for one in found)
    table = pd.DataFrame(rows).T.reindex(columns=[*RULES, "none", "alone", "ruled out"])
    print("Rows are the true rule, and columns the one with the most evidence.")
    print(table.fillna(0).astype(int).to_string())


def _only(rule: str) -> dict[str, bool]:
    return {name: name == rule for name in [*RULES, "none"]}


def forecasts(observers: int) -> None:
    print("Fitted trials of 3,000, α = 2e-7   mean error   rms error   blocks in the 90 % band, %")
    for seed, train in enumerate([500, 1500], 400):
        settings = {"learner.learning_rate": 2e-7, "seed": seed, "replicates": observers}
        run = lg.run(CONSTANT | settings, progress=False)
        found = lg.infer(run, train=train, block=500, progress=False)
        blocks = pd.concat([one.forecast for one in found])
        seen = run.correct.values[:, train:].reshape(-1, 500).mean(1)
        errors, inside = blocks.accuracy - seen, (blocks.low <= seen) & (seen <= blocks.high)
        rms = np.sqrt(np.mean(errors**2))
        print(f"{train:<34} {errors.mean():+10.3f}   {rms:9.3f}   {100 * inside.mean():8.0f}")


if __name__ == "__main__":
    check, usual = {"rates": (rates, 200), "rules": (rules, 40), "forecasts": (forecasts, 40)}[
        sys.argv[1]
    ]
    check(int(sys.argv[2]) if len(sys.argv) > 2 else usual)
