"""An observer's learning curve beside those of a scan."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawgold.observers.matching import Match
from lawgold.plot.labelled import trial_axis
from lawgold.plot.style import BLUE, GREY, ORANGE, make_room, panel, styled
from lawgold.plot.words import value_name, variable_name

MOST_CURVES = 12


@styled
def match(found: Match, ax: Axes | None = None) -> Figure:
    """The observer's accuracy in each block, with the best cell's and the next best.

    Args:
        found: What `lg.match` returned.
        ax: Axes to draw in. By default a new figure is made.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    curves = found.curves
    trial, p = (curves.block_end - curves.block_trials / 2).values, curves.observer.values
    error = np.sqrt(p * (1 - p) / curves.block_trials.values)
    ax.errorbar(trial, p, error, fmt="o", color=ORANGE, linewidth=0.8, label="observer (± SE)")
    best, *others = np.argsort(found.table.deviance.to_numpy(), kind="stable")[:MOST_CURVES]
    values = (f"{variable_name(key, False)} {value_name(it)}" for key, it in found.best.items())
    name = textwrap.fill(f"best: {', '.join(values)}", 44)
    ax.plot(trial, curves.model[best], color=BLUE, label=name)
    for i, other in enumerate(others):
        label = "_" if i else "other cells"
        ax.plot(trial, curves.model[other], color=GREY, linewidth=0.5, zorder=1, label=label)
    ax.set(title="Learning curves", ylabel="Proportion correct")
    make_room(ax, 0.2, "bottom")
    trial_axis(ax)
    ax.legend(loc="lower right", labelspacing=0.25)
    return figure
