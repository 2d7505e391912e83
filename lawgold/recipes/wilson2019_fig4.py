"""Figure 4 of Wilson, Shenhav, Straccia and Cohen (2019)."""

import lawgold as lg
from lawgold.recipes.base import Bench, Report, recipe
from lawgold.recipes.reference import Check, compare

# Means of 100 replicates from the authors' MATLAB code (bobUA/EightyFivePercentRule), run in GNU
# Octave 7.3 with a stand-in for glmfit: target accuracy, error rate, precision.
REFERENCE = (
    (0.5, 0.3794, 3.9927),
    (0.55, 0.3531, 4.2173),
    (0.6, 0.3225, 4.5255),
    (0.65, 0.2768, 5.0069),
    (0.7, 0.231, 5.2076),
    (0.75, 0.1698, 5.3802),
    (0.8, 0.109, 5.1874),
    (0.85, 0.07, 4.6924),
    (0.9, 0.0612, 4.4938),
    (0.95, 0.0588, 4.4009),
    (1.0, 0.058, 4.419),
)
REPLICATES = 100


@recipe("wilson2019-fig4")
def figure_4(bench: Bench) -> Report:
    """The 85 % rule in the MT learner: 11 targets × 100 replicates."""
    targets, error_rates, precisions = zip(*REFERENCE, strict=True)
    base = lg.preset("wilson2019").replace({"replicates": REPLICATES, "record.checkpoints": 0})
    result = bench.scan("", base, {"schedule.target_accuracy": targets})
    checks = [
        Check("error_rate", result.training_error_rate, error_rates, 0.02),
        Check("precision", result.precision, precisions, 0.06, relative=True),
    ]
    table, notes = compare(
        {"target_accuracy": targets}, checks, REPLICATES, bench.as_published(base)
    )

    reference = (error_rates, precisions) if bench.as_published(base) else None
    figure = lg.plot.baselines.figure_4(result, reference)
    return Report({"figure4": figure}, {"comparison": table}, [*notes, str(lg.optimum(result))])
