"""Threshold and lapse over training. Options go to `lawgold.learning_curves`.

One result is drawn whole. Of several, the last phases are drawn, from their starts, so that a
transfer lies over its control. `phase` chooses another.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold.plot.conditions import Given, analysed, curves, joined, legend, trial_axis
from lawgold.plot.style import GREY, log_axis, make_room, panel, panels, styled
from lawgold.results.files import experiment_of


@styled
def learning_curves(results: Given, phase: int | None = None, **options: Any) -> Figure:
    """Threshold and lapse side by side."""
    found = analysed(results, "learning_curves", options)
    figure, (left, right) = panels(1, 2)
    threshold_curve(found, left, phase)
    lapse_curve(found, right, phase)
    return figure


@styled
def threshold_curve(
    results: Given, ax: Axes | None = None, phase: int | None = None, **options: Any
) -> Figure:
    """The threshold of each block, and its exponential fit. A × marks a block without one."""
    figure, ax = panel(ax)
    found = analysed(results, "learning_curves", options)
    scale = experiment_of(next(iter(found.values()))).learner.scale
    _draw(ax, found, "threshold", phase)
    ax.set(ylabel=f"{scale.name.capitalize()} at 81.6 % correct")
    return figure


@styled
def lapse_curve(
    results: Given, ax: Axes | None = None, phase: int | None = None, **options: Any
) -> Figure:
    """The error rate at the highest level in each block, and its exponential fit."""
    figure, ax = panel(ax)
    _draw(ax, analysed(results, "learning_curves", options), "lapse", phase)
    ax.set(ylabel="Error rate at the highest level")
    return figure


def _draw(ax: Axes, found: dict[str, Any], curve: str, phase: int | None) -> None:
    prefix, gaps = "" if curve == "threshold" else "lapse_", False
    phase = -1 if phase is None and len(found) > 1 else phase
    each = {
        joined(label, "" if r is None else f"replicate {r}"): a if r is None else a.sel(replicate=r)
        for label, a in found.items()
        for r in (a.replicate.values if "replicate" in a.dims else [None])
    }
    for row, (label, colour, one) in enumerate(curves(each)):
        ends = np.cumsum(np.r_[0, one.phase_trials])
        count = ends.size - 1
        if phase is not None and phase not in range(-count, count):
            raise InputError(f"phase is {phase!r}, but the phases go from 0 to {count - 1}.")
        shown, constants = range(count) if phase is None else [phase % count], []
        for number in shown:
            inside = one[f"{prefix}block_phase"].values == number
            trial = one[f"{prefix}block_trial"].values[inside] - ends[shown[0]]
            value, good = one[curve].values[inside], one[f"{prefix}status"].values[inside] == 0
            size = 5 if trial.size < 50 else 3 if trial.size < 300 else 2
            ax.plot(trial[good], value[good], ".", color=colour, ms=size, alpha=0.6, mew=0)
            top = np.full((~good).sum(), 0.98 - 0.03 * row)
            ax.plot(trial[~good], top, "x", color=colour, ms=3, transform=ax.get_xaxis_transform())
            fit, gaps = one.sel(curve=curve).isel(phase=number), gaps or not good.all()
            start = ends[number] - ends[shown[0]]
            if number != shown[0]:
                ax.axvline(start, color=GREY, linewidth=0.6)
            if status := fit.time_constant_status.item():
                constants.append(f"none ({Status(status).label})")
                continue
            constant, initial, final = (
                fit[n].item() for n in ("time_constant", "initial", "final")
            )
            smooth = np.linspace(trial[good][0], trial[good][-1], 300)
            fitted = final + (initial - final) * np.exp((start - smooth) / constant)
            ax.plot(smooth, fitted, color=colour)
            constants.append(f"{float(f'{constant:.2g}'):,.0f}")
        ax.plot([], [], color=colour, label=joined(label, "τ = " + "; ".join(constants)))
    if not np.isfinite(ax.dataLim.y0):  # no block has a value
        ax.set_ylim(0, 1)
    elif curve == "threshold" and 0 < 6 * ax.dataLim.y0 < ax.dataLim.y1:
        log_axis(ax, "y")
    if len(each) <= 8:
        legend(ax, loc="upper right", borderaxespad=0.3 + 0.6 * len(each) * gaps, handlelength=1)
        if np.isfinite(ax.dataLim.y0):
            make_room(ax, min(0.05 + 0.08 * len(each), 0.5))
    phased = phase is not None and any(a.sizes["phase"] > 1 for a in found.values())
    trial_axis(ax, "Trial of the phase" if phased else "Trial")
    ax.set_title(curve.capitalize() + " (× none in range)" * gaps)
