"""The figures of the recipes for Law and Gold (2009). Each takes its analyses by task."""

from collections.abc import Mapping

import xarray as xr
from matplotlib.figure import Figure

from lawgold.plot.labelled import titled
from lawgold.plot.learning import lapse_curve, threshold_curve
from lawgold.plot.neurons import choice_probability, choice_probability_curve
from lawgold.plot.readout import weight_profile
from lawgold.plot.scans import curve
from lawgold.plot.style import ORANGE, heading, letter_panels, panels, styled
from lawgold.results.cells import mean_and_margin

ByTask = Mapping[str, xr.Dataset]


@styled
def learning(curves: ByTask) -> Figure:
    """Threshold and lapse, in a row for each task."""
    figure, axes = panels(len(curves), 2)
    for row, (task, found) in enumerate(curves.items()):
        for ax, draw in zip(axes[2 * row :], (threshold_curve, lapse_curve), strict=False):
            draw(found, ax)
            ax.set_title(f"{titled(task)}: {ax.get_title('left').lower()}")
    letter_panels(axes)
    heading(figure, "Dots: blocks of trials. Lines: exponential fits, dashed if τ is in doubt")
    return figure


@styled
def profiles(maps: ByTask) -> Figure:
    """The weights by preferred direction, in a panel for each task."""
    figure, axes = panels(1, len(maps), height=3)
    for ax, (task, found) in zip(axes, maps.items(), strict=True):
        weight_profile(found, ax)
        ax.set_title(titled(task))
    letter_panels(axes)
    return figure


@styled
def choices(probabilities: ByTask) -> Figure:
    """Choice probability by sensitivity, and below that over training."""
    count = len(probabilities)
    figure, axes = panels(2, count, height=5, sharey=True)
    for column, (task, found) in enumerate(probabilities.items()):
        choice_probability(found, axes[column])
        choice_probability_curve(found, axes[count + column])
        for ax in axes[column::count]:
            ax.set_title(titled(task))
            if column:
                ax.set_ylabel("")
    letter_panels(axes)
    return figure


@styled
def targets(scans: ByTask, constants: ByTask) -> Figure:
    """Each task's scan of the target, and its run with constant stimuli."""
    figure, axes = panels(1, len(scans), height=3.2)
    for ax, (task, scan) in zip(axes, scans.items(), strict=True):
        rate = constants[task].training_error_rate.mean()
        mean, margin = mean_and_margin(constants[task].precision.values)
        ax.errorbar(rate, mean, margin, fmt="D", color=ORANGE, label="constant stimuli", zorder=3)
        curve(scan, ax)
        ax.set_title(f"{titled(task)}, {scan.phase_trials.sum().item():,} trials")
    letter_panels(axes)
    return figure
