"""The mean-field prediction, drawn over a simulation."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from lawgold.plot.style import THEORY
from lawgold.results import experiment_of

LABEL = "mean-field theory"


def draw_prediction(ax: Axes, x: Any, y: Any, **style: Any) -> None:
    """One predicted curve. Where the theory does not apply, it has a gap."""
    x, y = np.ravel(x), np.ravel(y)
    alone = {"marker": "_", "markersize": 10} if np.isfinite(y).sum() == 1 else {}
    ax.plot(
        x, y, **{"color": THEORY, "linewidth": 1, "label": LABEL, "zorder": 3, **alone, **style}
    )


def draw_learning(ax: Axes, prediction: xr.Dataset, last: float) -> None:
    """Predicted precision over training, and the classical curve scaled to end at `last`."""
    trial = prediction.checkpoint_trial.values
    draw_prediction(ax, trial, prediction.precision_curve)
    first, *others = experiment_of(prediction).stages
    # At any fixed error rate the classical theory gives √trials, with a scale that it leaves open.
    if first.schedule.target and trial.size > 1 and all(stage.continues for stage in others):
        root = np.linspace(0, 1, 100)
        style = {
            "linestyle": "--",
            "linewidth": 0.8,
            "label": "classical theory, scaled to the end",
        }
        draw_prediction(ax, trial[-1] * root**2, last * root, **style)
    ax.legend(loc="lower right")
