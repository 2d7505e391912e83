"""The noise and the bias of the default frozen test, where it simulates responses.

docs/model.md sums up what it prints. The bias is given ± the standard error of counting.
"""

import numpy as np

import lawgold as lg

FULL = lg.preset("lawgold2009").replace({"trials": 20_000})
QUIET = {"learner.decision_noise": 0, "learner.multiplicative_noise": 0}
POWER = {"learner.pooling_exponent": 1.41, "learner.learning_rate": 2e-8}
SQUARE = POWER | {"learner.pooling_exponent": 2, "learner.neurons": 1440}
FEW = lg.Experiment(learner={"neurons": 20, "learning_rate": 1e-4})
# Each learner, and the trials a level that it is quick enough to count, ten times over.
CASES = {
    "`lawgold2009` after 20,000 trials": (FULL, 2000),
    "The same with `pooling_exponent=1.41`": (FULL.replace(POWER), 2000),
    "That without decision noise": (FULL.replace(POWER | QUIET), 2000),
    "That with `pooling_exponent=2` and 1,440 neurons": (FULL.replace(SQUARE | QUIET), 2000),
    "50 neurons": (lg.Experiment(learner={"neurons": 50}), 200_000),
    "20 neurons, without decision noise": (FEW.replace(QUIET), 50_000),
    "5 neurons, without decision noise": (FEW.replace(QUIET | {"learner.neurons": 5}), 50_000),
}


def print_errors(cases):
    for name, (experiment, trials) in cases.items():
        run = lg.run(experiment.replace({"record.checkpoints": 0}), progress=False)
        counting = {"method": "simulate", "trials_per_level": trials}
        expected = np.array([lg.evaluate(run, seed=seed).precision.item() for seed in range(20)])
        counted = [
            lg.evaluate(run, evaluation=counting, seed=s).precision.item() for s in range(10)
        ]
        spread = 100 * expected.std(ddof=1) / expected.mean()
        bias = 100 * (expected.mean() / np.mean(counted) - 1)
        error = 100 * np.std(counted, ddof=1) / np.sqrt(len(counted)) / np.mean(counted)
        print(f"| {name} | {spread:.2f} % | {bias:+.1f} ± {error:.1f} % |", flush=True)


if __name__ == "__main__":
    print_errors(CASES)
