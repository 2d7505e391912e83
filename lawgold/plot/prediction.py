"""The mean-field prediction, drawn over a simulation."""

from collections.abc import Mapping
from typing import Unpack

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from lawgold.plot.style import (
    COLOURS,
    GREY,
    THEORY,
    WIDTH,
    Line,
    heading,
    letter_panels,
    log_axis,
    number,
    panels,
    shared_legend,
    styled,
)
from lawgold.results.description import experiment_of

LABEL = "mean-field theory"


def draw_prediction(ax: Axes, x: ArrayLike, y: ArrayLike, **style: Unpack[Line]) -> None:
    """One predicted curve. Where the theory does not apply, it has a gap."""
    x, y = np.ravel(x), np.ravel(y)
    line = Line(color=THEORY, linewidth=0.8, label=LABEL, zorder=3)
    if LABEL in ax.get_legend_handles_labels()[1]:  # once is enough
        line["label"] = "_"
    if np.isfinite(y).sum() == 1:
        line |= Line(marker="_", markersize=10)
    ax.plot(x, y, **line | style)


def draw_learning(
    ax: Axes, prediction: xr.Dataset, end: int, last: float, colour: ColorType
) -> None:
    """Predicted precision over training, and the classical curve through (`end`, `last`)."""
    trial = prediction.checkpoint_trial.values
    draw_prediction(ax, trial, prediction.precision_curve, color=colour)
    experiment = experiment_of(prediction)
    first, *others = experiment.stages
    # At any fixed error rate the classical theory gives √trials, with a scale that it leaves open.
    if (
        not experiment.condition_names
        and first.schedule.target
        and trial.size > 1
        and all(stage.continues for stage in others)
    ):
        root = np.linspace(0, 1, 100)
        name = "classical theory, scaled to the end"
        draw_prediction(ax, end * root**2, last * root, linestyle="--", label=name)
    ax.legend(loc="lower right")


@styled
def optimum_map(table: pd.DataFrame, limits: Mapping[str, float]) -> Figure:
    """The best error rate over training: a panel for each noise, a line for each learning rate."""
    noises = table.groupby("decision_noise")
    figure, axes = panels(1, len(noises), height=3.1, sharex=True, sharey=True)
    figure.set_figwidth(WIDTH)
    for ax, (noise, rows) in zip(axes, noises, strict=True):
        for k, (rate, one) in enumerate(rows.groupby("learning_rate")):
            name = f"learning rate {number(rate)}"
            ax.plot(one.trials, one.predicted, "_-", color=COLOURS[k], label=name)
            ends = one.simulated - one.interval_low, one.interval_high - one.simulated
            aside = one.trials * 1.06 ** (k - 1)  # so that the intervals do not hide each other
            ax.errorbar(aside, one.simulated, ends, fmt="o", color=COLOURS[k], linewidth=1)
        for (name, limit), dashes in zip(limits.items(), ("--", ":"), strict=True):
            ax.axhline(
                limit, color=GREY, linestyle=dashes, linewidth=1, label=f"{name}, {limit:.3f}"
            )
        log_axis(ax)
        ax.set(title=f"Decision noise {noise:g}", xlabel="Training trials")
    axes[0].set_ylabel("Best error rate achieved")
    shared_legend(figure, 2)
    letter_panels(axes)
    heading(figure, "Lines: mean-field theory. Dots: simulation, with 95 % intervals")
    return figure
