"""Threshold and lapse over training. Options go to `lawgold.learning_curves`.

One result is drawn whole. Of several, the last phases are drawn, from their starts, so that a
transfer lies over its control. `phase` chooses another.
"""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold.plot.labelled import (
    Given,
    analyses_of,
    apart,
    curves,
    joined,
    legend,
    mark_phases,
    trial_axis,
)
from lawgold.plot.style import log_axis, make_room, panel, panels, styled
from lawgold.results.description import experiment_of

MOST_NAMED = 8  # curves in a legend
MOST_LETTERS = 45  # of time constants in its line


@styled
def learning_curves(results: Given, phase: int | None = None, **options: object) -> Figure:
    """Threshold and lapse side by side.

    Args:
        results: A run, its analysis, or a dict of either by label.
        phase: The phase to draw. By default all of one result, or the last of several.
        **options: Those of `lg.learning_curves`.

    Returns:
        The figure.
    """
    found = analyses_of(results, "learning_curves", options)
    figure, (left, right) = panels(1, 2)
    threshold_curve(found, left, phase)
    lapse_curve(found, right, phase)
    return figure


@styled
def threshold_curve(
    results: Given, ax: Axes | None = None, phase: int | None = None, **options: object
) -> Figure:
    """The threshold of each block, and its exponential fit. A × marks a block without one.

    Args:
        results: A run, its analysis, or a dict of either by label.
        ax: Axes to draw in. By default a new figure is made.
        phase: The phase to draw. By default all of one result, or the last of several.
        **options: Those of `lg.learning_curves`.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    found = analyses_of(results, "learning_curves", options)
    scale = experiment_of(next(iter(found.values()))).learner.scale
    _draw(ax, found, "threshold", phase)
    ax.set(ylabel=f"{scale.name.capitalize()} at 81.6 % correct")
    return figure


@styled
def lapse_curve(
    results: Given, ax: Axes | None = None, phase: int | None = None, **options: object
) -> Figure:
    """The error rate at the highest level in each block, and its exponential fit.

    Args:
        results: A run, its analysis, or a dict of either by label.
        ax: Axes to draw in. By default a new figure is made.
        phase: The phase to draw. By default all of one result, or the last of several.
        **options: Those of `lg.learning_curves`.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    _draw(ax, analyses_of(results, "learning_curves", options), "lapse", phase)
    ax.set(ylabel="Error rate at the highest level")
    return figure


def _draw(ax: Axes, found: dict[str, xr.Dataset], curve: str, phase: int | None) -> None:
    if phase is None and len(found) > 1:
        phase = -1
    each, gaps, bounded = _by_replicate(apart(found)), False, False
    for row, (label, colour, one) in enumerate(curves(each)):
        starts = np.cumsum(np.r_[0, one.phase_trials])
        shown = _shown(one, phase)
        origin, fits = starts[shown[0]], []
        if row == 0 and len(found) == 1:
            mark_phases(ax, [experiment_of(one).stages[number] for number in shown])
        for number in shown:
            fit = one.sel(curve=curve).isel(phase=number)
            if fit.time_constant_status == Status.NOT_TESTED:
                continue
            trial, value, good = _blocks(one, curve, number)
            trial, start = trial - origin, starts[number] - origin
            size = np.interp(trial.size, (50, 300), (4, 2))
            ax.plot(trial[good], value[good], ".", color=colour, ms=size, alpha=0.6, mew=0)
            top = np.full((~good).sum(), 0.98 - 0.03 * row)
            ax.plot(trial[~good], top, "x", color=colour, ms=3, transform=ax.get_xaxis_transform())
            gaps = gaps or not good.all()
            if fit.time_constant.notnull() and good.any():
                _exponential(ax, fit, start, trial[good], colour)
            fits.append(fit)
            bounded = bounded or bool(fit.time_constant_status == Status.OK)
        ax.plot([], [], color=colour, label=joined(label, _time_constants(fits)))
    has_values = np.isfinite(ax.dataLim.y0)
    if not has_values:
        ax.set_ylim(0, 1)
    elif curve == "threshold" and ax.dataLim.y0 > 0:
        log_axis(ax, "y")
    if len(each) <= MOST_NAMED:
        below_crosses = 0.6 * len(each) if gaps else 0
        title = "Time constant τ, in trials" + " (95 % interval)" * bounded
        legend(
            ax,
            title=title,
            alignment="right",
            loc="upper right",
            borderaxespad=0.3 + below_crosses,
            handlelength=1,
        )
        if has_values:
            make_room(ax, min(0.1 + 0.07 * len(each), 0.5))
    phased = phase is not None and any(a.sizes["phase"] > 1 for a in found.values())
    trial_axis(ax, "Trial of the phase" if phased else "Trial")
    ax.set_title(f"{curve.capitalize()} (×: none in range)" if gaps else curve.capitalize())


def _by_replicate(found: dict[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    each = {}
    for label, analysis in found.items():
        if "replicate" not in analysis.dims:
            each[label] = analysis
            continue
        for replicate in analysis.replicate.values:
            each[joined(label, f"replicate {replicate}")] = analysis.sel(replicate=replicate)
    return each


def _shown(analysis: xr.Dataset, phase: int | None) -> list[int]:
    count = len(experiment_of(analysis).stages)
    if analysis.sizes["phase"] != count:
        raise InputError("this figure needs every phase of the analysis. Choose one with phase=.")
    if phase is None:
        return list(range(count))
    if phase not in range(-count, count):
        raise InputError(f"phase is {phase!r}, but the phases go from 0 to {count - 1}.")
    return [phase % count]


def _blocks(analysis: xr.Dataset, curve: str, phase: int) -> tuple[np.ndarray, ...]:
    """The trial and the value of each block of a phase, and whether the value can be trusted."""
    prefix = "" if curve == "threshold" else "lapse_"
    inside = analysis[f"{prefix}block_phase"].values == phase
    names = f"{prefix}block_trial", curve, f"{prefix}status"
    trial, value, status = (analysis[name].values[inside] for name in names)
    return trial, value, status == Status.OK


def _exponential(
    ax: Axes, fit: xr.Dataset, start: int, trial: np.ndarray, colour: ColorType
) -> None:
    """The fitted curve, dashed unless its time constant can be trusted."""
    constant, initial, final = (fit[name].item() for name in ("time_constant", "initial", "final"))
    smooth = np.linspace(trial[0], trial[-1], 300)
    fitted = final + (initial - final) * np.exp((start - smooth) / constant)
    ax.plot(smooth, fitted, "-" if fit.time_constant_status == Status.OK else "--", color=colour)


def _time_constants(fits: list[xr.Dataset]) -> str:
    """With their intervals or statuses if there is room, and otherwise only the trusted ones."""
    texts = list(map(_time_constant, fits))
    if len("; ".join(texts)) > MOST_LETTERS:
        trusted = [fit.time_constant_status == Status.OK for fit in fits]
        if not any(trusted):
            return "no τ to be trusted"
        texts = [t.split()[0] if ok else "?" for t, ok in zip(texts, trusted, strict=True)]
    return f"τ = {'; '.join(texts) or 'none'}"


def _time_constant(fit: xr.Dataset) -> str:
    def rounded(name: str) -> str:
        return f"{float(f'{fit[name].item():.2g}'):,.0f}"

    status = Status(fit.time_constant_status.item())
    text = rounded("time_constant") if fit.time_constant.notnull() else "none"
    if status != Status.OK:
        return f"{text} ({status.label})"
    if "time_constant_low" not in fit:  # an analysis saved by 0.1.0
        return text
    return f"{text} ({rounded('time_constant_low')} to {rounded('time_constant_high')})"
