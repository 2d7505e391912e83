"""Neurometric thresholds, choice probability and specificity. Options go to the analysis."""

from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawgold._support.errors import InputError
from lawgold.plot.labelled import (
    Given,
    analysed,
    band,
    by_label,
    curves,
    joined,
    legend,
    mean,
    trial_axis,
)
from lawgold.plot.style import COLOURS, GREY, log_axis, panel, shades, styled


@styled
def neurometric_thresholds(results: Given, ax: Axes | None = None, **options: object) -> Figure:
    """The share of neurons that reach 81.6 % correct by each coherence.

    Args:
        results: A run, its analysis, or a dict of either by label.
        ax: Axes to draw in. By default a new figure is made.
        **options: Those of `lg.neurometric_thresholds`.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    coherence = np.geomspace(0.01, 1, 200)
    found = analysed(results, "neurometric_thresholds", options)
    # Paired runs have the same neurons, so each line is thinner than the one that it covers.
    widths = np.linspace(1.1, 2.4, len(found))[::-1]
    for (label, colour, one), width in zip(curves(found), widths, strict=True):
        kinds = ("task_threshold", "on the task", "-"), ("threshold", "preferred or null", ":")
        for name, text, dashes in kinds:
            share = np.searchsorted(np.sort(one[name], None), coherence) / one[name].size
            ax.plot(coherence, share, dashes, color=colour, lw=width, label=joined(label, text))
    log_axis(ax)
    ax.set(title="Neurometric thresholds", xlabel="Coherence", ylabel="Share of neurons below it")
    legend(ax, loc="upper left")
    return figure


@styled
def choice_probability(results: Given, ax: Axes | None = None, **options: object) -> Figure:
    """Mean choice probability in groups of neurons, against their sensitivity on the task.

    Args:
        results: A run, its analysis, or a dict of either by label.
        ax: Axes to draw in. By default a new figure is made.
        **options: Those of `lg.choice_probability`.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    for label, colour, one in curves(analysed(results, "choice_probability", options)):
        sensitivity, areas = mean(one.group_sensitivity), one.group_choice_probability
        band(ax, sensitivity, areas, label=label, color=colour, marker="o")
    ax.set_xlabel("Sensitivity on the task (1 / threshold)")
    _choice_axis(ax)
    return figure


@styled
def choice_probability_curve(results: Given, ax: Axes | None = None, **options: object) -> Figure:
    """Choice probability over training: in each group, or for several results in the top one.

    Args:
        results: A run, its analysis, or a dict of either by label.
        ax: Axes to draw in. By default a new figure is made.
        **options: Those of `lg.choice_probability`.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    made = all("figure" in getattr(r, "attrs", ()) for r in by_label(results).values())
    found = analysed(results, "choice_probability", options if made else {"at": "all", **options})
    for (label, one), colour in zip(found.items(), cycle(COLOURS)):
        if "checkpoint" not in one.dims:
            raise InputError('this figure needs several checkpoints. Use at="all".')
        groups = one.group.values[: 1 if len(found) > 1 else None]
        # Viridis stands for the checkpoints.
        colours = shades(groups.size, "plasma") if groups.size > 1 else [colour]
        for group, shade in zip(groups, colours, strict=True):
            values = one.group_choice_probability.sel(group=group)
            band(ax, one.checkpoint_trial, values, label=joined(label, group), color=shade)
    trial_axis(ax)
    _choice_axis(ax, title="Neurons, most sensitive first", ncols=2 if len(found) == 1 else 1)
    return figure


def _choice_axis(ax: Axes, **options: object) -> None:
    ax.axhline(0.5, color=GREY, linewidth=0.6)
    ax.set(title="Choice probability", ylabel="Choice probability (ROC area ± SD)")
    box = ax.dataLim
    ax.update_datalim([(box.x0, box.y1 + 0.5 * box.height)])  # room for the legend
    ax.autoscale_view()
    legend(ax, loc="upper left", **options)


@styled
def specificity(results: Given, ax: Axes | None = None, **options: object) -> Figure:
    """Frozen precision as the axis of motion turns, relative to that on the trained axis.

    Args:
        results: A run, its analysis, or a dict of either by label.
        ax: Axes to draw in. By default a new figure is made.
        **options: Those of `lg.specificity`.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    for label, colour, one in curves(analysed(results, "specificity", options)):
        band(ax, one.rotation, one.transfer, label=label, color=colour, marker="o", markersize=3)
    ax.axhline(0, color=GREY, linewidth=0.6)
    ax.set(
        title="Specificity",
        xlabel="Rotation from the trained axis (°)",
        ylabel="Relative precision (± SD)",
    )
    legend(ax, loc="upper left", handlelength=1.2)
    return figure
