"""A prediction as a few lines of text."""

from contextlib import suppress

import xarray as xr

from lawgold.analysis.cells import target_axis
from lawgold.analysis.optimum import optimum
from lawgold.errors import InputError
from lawgold.experiment.grid import Grid
from lawgold.meanfield.predicting import predict
from lawgold.summaries import run_summary, summary_table

MOST_ROWS = 60
# Where the optimum is sought. Nearer to chance, the choice bias is too large for the theory.
TARGETS = {"schedule.target_accuracy": "0.6:0.025:0.975"}


def prediction_summary(result: xr.Dataset, grid: Grid) -> str:
    """The predicted values, the best error rate, and whatever the theory does not cover."""
    lines, rows, curves = [], [], result
    if not grid.axes:
        lines.append(run_summary(result))
        with suppress(InputError):  # a schedule without a target has no optimum
            curves = predict(grid.base.replace({"record.checkpoints": 0}), TARGETS)
    elif len(grid.cells) <= MOST_ROWS:
        table = summary_table(result).rename(columns={"training_error_rate": "error_rate"})
        shown = table[[*grid.coordinates, "error_rate", "precision", "threshold"]]
        lines += [shown.to_string(index=False, float_format="{:.4g}".format, na_rep="-"), ""]
    if target_axis(curves):
        optima = str(optimum(curves)).splitlines()
        many = [f"lg.optimum gives one for each of {len(optima):,} curves."]
        rows += [("optimum", line) for line in (optima if len(optima) <= MOST_ROWS else many)]
    if reason := result.attrs.get("not_predicted"):
        rows.append(("left out", reason))
    return "\n".join(lines + [f"{name:<10} {text}" for name, text in rows])
