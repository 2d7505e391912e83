"""The schedules side by side, on one learner."""

from typing import TYPE_CHECKING

import lawgold as lg
from lawgold._support.errors import InputError
from lawgold.experiment import Experiment
from lawgold.recipes.base import Bench, Report, recipe

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.figure import Figure

BLOCKS = 15  # of 200 trials, by default
DEFAULT = "running average"
# Each has its default steps; none is tuned to this learner.
SCHEDULES: dict[str, dict[str, str | float]] = {
    DEFAULT: {"kind": "running-average"},
    "published (2019)": {"kind": "running-average", "window": 300, "gain": 0.1, "warmup": 50},
    "weighted up-down": {"kind": "weighted-up-down"},
    "oracle": {"kind": "oracle"},
    "2-down 1-up": {"kind": "up-down", "down": 2},
    "3-down 1-up": {"kind": "up-down", "down": 3},
    "4-down 1-up": {"kind": "up-down", "down": 4},
    "ramp": {"kind": "ramp"},
    "constant stimuli": {"kind": "constant-stimuli"},
    "fixed, easy": {"kind": "fixed"},
}


@recipe("staircases")
def staircases(bench: Bench) -> Report:
    """Which schedule teaches the MT learner most, and how closely each holds its target."""
    base = Experiment(name="staircases", record={"checkpoints": BLOCKS})
    experiment = bench.experiment(base)
    if experiment.phases or experiment.schedule.kind != "running-average":
        raise InputError("this recipe chooses the schedules, so it takes no other, and no phases.")
    result = bench.scan("", base, {"schedule": SCHEDULES})
    targets = [experiment.replace({"schedule": s}).schedule.target for s in SCHEDULES.values()]
    table = _table(result, targets)

    from lawgold.results.summaries import status_counts

    notes = [
        f"After {experiment.trials:,} trials: {lg.optimum(result)} The targets differ, so compare "
        "like with like.",
        f"advantage: precision less that under the {DEFAULT}, paired by replicate.",
        "block_rms: how far one learner's accuracy in a block misses the target.",
        f"It and accuracy are over the last {_settled(result).sizes['block']} of "
        f"{result.sizes['block']} blocks.",
    ]
    if problems := status_counts(result.status):
        notes.append(f"Statuses: {problems}. Means are of the learners that have a precision.")
    return Report({"staircases": _figure(result, table)}, {"schedules": table}, notes)


def _settled(result: "xr.Dataset") -> "xr.Dataset":
    """The last two thirds of training."""
    return result.isel(block=slice(result.sizes["block"] // 3, None))


def _table(result: "xr.Dataset", targets: list[float | None]) -> "pd.DataFrame":
    import numpy as np
    import pandas as pd

    from lawgold.results.cells import mean_and_sem

    blocks, target = _settled(result).block_accuracy.values, np.array(targets, float)
    table = pd.DataFrame({"target": target}, pd.Index(SCHEDULES, name="schedule"))
    table["accuracy"], table["accuracy_sem"] = mean_and_sem(blocks.mean(2))
    square, sem = mean_and_sem(np.mean((blocks - target[:, None, None]) ** 2, 2))
    table["block_rms"], table["block_rms_sem"] = np.sqrt(square), sem / (2 * np.sqrt(square))
    table["precision"], table["precision_sem"] = mean_and_sem(result.precision.values)
    paired = result.precision - result.precision.sel(schedule=DEFAULT)
    table["advantage"], table["advantage_sem"] = mean_and_sem(paired.values)
    return table


def _figure(result: "xr.Dataset", table: "pd.DataFrame") -> "Figure":
    from lawgold.plot.style import BLUE, THEORY, panels, styled
    from lawgold.results.cells import mean_and_margin

    @styled
    def draw() -> "Figure":
        figure, (learned, held) = panels(1, 2, height=2.9, sharey=True)
        rows = table.sort_values("precision", na_position="first")
        blocks = _settled(result).block_accuracy.sel(schedule=list(rows.index)).values
        margins = mean_and_margin(result.precision.sel(schedule=list(rows.index)).values)[1]
        learned.errorbar(rows.precision, rows.index, xerr=margins, fmt="o", color=BLUE)
        learned.set(title="a   What was learned", xlabel="Frozen precision (95 % interval)")
        spread = blocks.std((1, 2))
        held.errorbar(rows.accuracy, rows.index, xerr=spread, fmt="o", color=BLUE, label="achieved")
        held.plot(rows.target, rows.index, "|", color=THEORY, markersize=9, label="target")
        held.set(title="b   Accuracy once settled", xlabel="Proportion correct (± SD over blocks)")
        figure.legend(loc="outside upper right", ncols=2)
        for ax in (learned, held):
            ax.grid(axis="y", linewidth=0.4, alpha=0.5)
        return figure

    return draw()
