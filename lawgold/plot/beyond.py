"""The figures of the recipes that take the rule to more choices, and to batches."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from lawgold.analysis.optimum import optimum
from lawgold.plot.baselines import ACHIEVED, TARGET, means_by_target, recipe_scan
from lawgold.plot.style import (
    COLOURS,
    DASHED,
    THEORY,
    Line,
    letter_panels,
    log_axis,
    make_room,
    panels,
    shades,
    styled,
)
from lawgold.theory import analytic

BEST = "Best error rate (95 % interval)"
APART = 0.025  # points that share a place on a logarithmic axis are moved apart by this factor


def _optima(
    ax: Axes, x: np.ndarray, optima: pd.DataFrame, colour: ColorType, marker: str, label: str
) -> None:
    """A curve that has no optimum leaves a gap."""
    best = optima.error_rate.to_numpy()
    errors = abs(optima[["interval_low", "interval_high"]].to_numpy().T - best)
    ax.errorbar(x, best, errors, color=colour, marker=marker, linewidth=1, label=label)


def _moved(x: np.ndarray, number: int, count: int, step: float) -> np.ndarray:
    return x * np.exp(step * (number - (count - 1) / 2))


def _counts_axis(ax: Axes, counts: np.ndarray, label: str) -> None:
    log_axis(ax)
    ax.set(xticks=counts, xlabel=label)
    ax.xaxis.set_ticks([], minor=True)


@styled
def many_choices(scans: Mapping[str, Mapping[int, xr.Dataset]], noise: str = "gaussian") -> Figure:
    """Each learner's optimum against the number of choices, and the scans that it comes from."""
    figure, (main, *others) = panels(2, (len(scans) + 2) // 2)
    figure.set_figheight(7)
    counts = np.array(sorted({count for by_count in scans.values() for count in by_count}))
    every = np.arange(counts[0], counts[-1] + 1)
    theory = [analytic.optimal_error_rate(noise, count) for count in every]
    main.plot(every, theory, color=THEORY, label="Theory", zorder=3, linewidth=1)
    colours = dict(zip(counts, shades(counts.size), strict=True))
    for number, (name, by_count) in enumerate(scans.items()):
        optima = pd.concat([optimum(result).to_frame() for result in by_count.values()])
        x = _moved(np.array(list(by_count)), number, len(scans), APART)
        _optima(main, x, optima, COLOURS[number], "os^Dv"[number], name)
        ax = others[number]
        for count, result in by_count.items():
            rates, means, margins = means_by_target(recipe_scan(result, TARGET))
            top = np.nanmax(means)
            line = Line(color=colours[count], label=str(count), linewidth=1, markersize=2.5)
            ax.errorbar(rates, means / top, margins / top, fmt="o-", **line)
        ax.set(title=name, xlabel=ACHIEVED, ylabel="Skill over its best (95 % interval)")
        ax.set_xlim(left=0)
    for ax in others[len(scans) :]:
        ax.remove()
    make_room(others[0], 0.15, "bottom")
    others[0].legend(title="Choices", loc="lower center", ncols=counts.size, columnspacing=0.8)
    _counts_axis(main, counts, "Choices")
    main.set(title="The optimum", ylabel=BEST)
    make_room(main, 0.3)
    main.legend(loc="upper left", labelspacing=0.2)
    letter_panels(figure.axes)
    return figure


@styled
def batches(scans: Mapping[str, xr.Dataset], theory: float) -> Figure:
    """For each learner a scan of learning rate, batch and target. `theory` is for a batch of 1."""
    figure = Figure(figsize=(8.8, 3.4 * len(scans)), layout="constrained")
    axes: list[Axes] = []
    rows = figure.subfigures(len(scans), squeeze=False)[:, 0]
    for row, (name, result) in zip(rows, scans.items(), strict=True):
        result = recipe_scan(result, "learning_rate", "batch", TARGET)
        left, right = row.subplots(1, 2)
        row.suptitle(name, fontsize=10)
        sizes, rates = result.batch.values, result.learning_rate.values
        left.axhline(theory, **DASHED | Line(label="theory"))
        for number, (rate, colour) in enumerate(zip(rates, shades(rates.size), strict=True)):
            part, x = result.sel(learning_rate=rate), _moved(sizes, number, rates.size, 3 * APART)
            _optima(left, x, optimum(part).to_frame(), colour, "o", f"learning rate {rate:g}")
            curves = np.array([means_by_target(part.sel(batch=size))[1:] for size in sizes])
            top = np.nan_to_num(curves[:, 0], nan=-np.inf).argmax(1)
            right.errorbar(x, *curves[range(sizes.size), :, top].T, fmt="o-", color=colour, lw=1)
        left.set(title="The optimum (a gap where none is found)", ylabel=BEST)
        right.set(title="Skill at the best target tried", ylabel="Precision (95 % interval)")
        if np.nanmax(result.precision) > 1:  # it is not a proportion
            log_axis(right, "y")
        for ax in left, right:
            _counts_axis(ax, sizes, "Trials in a batch")
        right.legend(*left.get_legend_handles_labels(), loc="center left", bbox_to_anchor=(1, 0.5))
        axes += left, right
    letter_panels(axes)
    return figure
