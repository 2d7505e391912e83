"""The spiking learner beside the rate model that it stands in for."""

from typing import TYPE_CHECKING

import lawgold as lg
from lawgold.recipes.base import Bench, Report, recipe

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure

NAMES = {"mt": "rate", "spiking": "spiking"}
# Each frozen trial is simulated spike by spike, so the test leaves out the levels near chance.
SETTINGS = {
    "name": "spiking-vs-rate",
    "replicates": 8,
    "record.checkpoints": 4,
    "evaluation": {"levels": 10, "min_level": 0.05, "trials_per_level": 40},
}


@recipe("spiking-vs-rate")
def spiking_vs_rate(bench: Bench) -> Report:
    """Learning curves of spiking neurons in Brian2, beside those of the rate model."""
    import pandas as pd

    from lawgold.results.summaries import estimate, status_counts

    base = lg.preset("spiking").replace(SETTINGS)
    grid = bench.scan("learners", base, {"learner.kind": list(NAMES)})
    cells = {name: grid.sel(kind=kind) for kind, name in NAMES.items()}
    columns = "precision", "threshold", "training_error_rate"
    rows = [
        {"learner": name, **{column: estimate(cell[column]) for column in columns}}
        for name, cell in cells.items()
    ]
    notes = [
        "Each replicate gives both learners the same neurons, initial weights and sides.",
        "Final precision, spiking over rate: "
        f"{estimate(cells['spiking'].precision / cells['rate'].precision)}.",
    ]
    if problems := status_counts(grid.status):
        notes.append(f"Final tests that call for care: {problems}.")
    return Report({"curves": _figure(cells)}, {"learners": pd.DataFrame(rows)}, notes)


def _figure(cells: dict[str, "xr.Dataset"]) -> "Figure":
    from lawgold.plot.style import BLUE, ORANGE, log_axis, make_room, panels, styled
    from lawgold.results.cells import mean_and_margin

    @styled
    def draw() -> "Figure":
        figure, (learning, staircase, test) = panels(1, 3)
        for (name, cell), colour in zip(cells.items(), (BLUE, ORANGE), strict=True):
            curves = (
                (learning, cell.checkpoint_trial, cell.precision_curve),
                (staircase, cell.block_end, cell.block_level),
                (test, cell.test_level, cell.test_correct / cell.test_trials),
            )
            for ax, x, y in curves:
                points = mean_and_margin(y.transpose(..., "replicate").values)
                ax.errorbar(x, *points, fmt="o-", color=colour, label=f"{name} model")
        learning.set(title="a   Frozen precision", xlabel="Trial", ylabel="Precision")
        staircase.set(title="b   Schedule", xlabel="Last trial of block", ylabel="Mean coherence")
        test.set(title="c   After training", xlabel="Coherence", ylabel="Proportion correct")
        log_axis(test)
        make_room(learning, 0.25)
        learning.legend(
            title=f"mean of {count:,}, 95 % interval" if many else None, loc="upper left"
        )
        return figure

    count = cells["rate"].sizes["replicate"]
    many = count > 1
    return draw()
