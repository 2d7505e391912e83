"""The figures of the recipes that take the rule to more choices, and to batches."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from lawgold.analysis.optimum import optimum
from lawgold.plot.baselines import (
    ACHIEVED,
    SKILL,
    TARGET,
    means_by_target,
    recipe_scan,
    skill_curve,
)
from lawgold.plot.style import (
    AMBER,
    DASHED,
    GREY,
    ORANGE,
    PINK,
    SKY,
    THEORY,
    Line,
    heading,
    letter_panels,
    log_axis,
    panels,
    shades,
    shared_legend,
    sheet,
    styled,
)
from lawgold.theory import analytic

BEST = "Best error rate (95 % interval)"
LEARNERS = GREY, ORANGE, AMBER, PINK, SKY  # none is like a shade of the numbers of choices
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
def many_choices(
    scans: Mapping[str, Mapping[int, xr.Dataset]], noise: str = "gaussian", title: str = ""
) -> Figure:
    """Each learner's optimum against the number of choices, and the scans that it comes from."""
    figure, (main, *others) = panels(2, (len(scans) + 2) // 2, height=5.4)
    counts = np.array(sorted({count for by_count in scans.values() for count in by_count}))
    every = np.arange(counts[0], counts[-1] + 1)
    theory = [analytic.optimal_error_rate(noise, count) for count in every]
    main.plot(every, theory, color=THEORY, label="Theory", zorder=3, linewidth=1)
    colours = dict(zip(counts, shades(counts.size), strict=True))
    for number, (name, by_count) in enumerate(scans.items()):
        optima = pd.concat([optimum(result).to_frame() for result in by_count.values()])
        x = _moved(np.array(list(by_count)), number, len(scans), APART)
        _optima(main, x, optima, LEARNERS[number], "os^Dv"[number], name)
        ax = others[number]
        for count, result in by_count.items():
            skill_curve(ax, result, color=colours[count], label=f"{count} choices")
        ax.set(title=name, xlabel=ACHIEVED, ylabel=SKILL)
        ax.set_xlim(left=0)
    for ax in others[len(scans) :]:
        ax.remove()
    shared_legend(figure, 4)
    _counts_axis(main, counts, "Choices")
    main.set(title="The optimum", ylabel=BEST)
    letter_panels(figure.axes)
    heading(figure, title)
    return figure


@styled
def batches(scans: Mapping[str, xr.Dataset], theory: float) -> Figure:
    """For each learner a scan of learning rate, batch and target. `theory` is for a batch of 1."""
    figure = sheet(2.7 * len(scans))
    axes: list[Axes] = []
    rows = figure.subfigures(len(scans), squeeze=False)[:, 0]
    every = np.unique(np.concatenate([result.learning_rate for result in scans.values()]))
    colours = dict(zip(every, shades(every.size), strict=True))
    for row, (name, result) in zip(rows, scans.items(), strict=True):
        result = recipe_scan(result, "learning_rate", "batch", TARGET)
        left, right = row.subplots(1, 2)
        row.suptitle(name)
        sizes, rates = result.batch.values, result.learning_rate.values
        left.axhline(theory, **DASHED | Line(label="theory, trial by trial"))
        for number, rate in enumerate(rates):
            colour = colours[rate]
            part, x = result.sel(learning_rate=rate), _moved(sizes, number, rates.size, 3 * APART)
            _optima(left, x, optimum(part).to_frame(), colour, "o", f"learning rate {rate:g}")
            curves = np.array([means_by_target(part.sel(batch=size))[1:] for size in sizes])
            top = np.nan_to_num(curves[:, 0], nan=-np.inf).argmax(1)
            right.errorbar(x, *curves[range(sizes.size), :, top].T, fmt="o-", color=colour, lw=1)
        left.set(title="The optimum (a gap where none is found)", ylabel=BEST)
        right.set(title="Skill at the best target tried", ylabel="Test accuracy (95 % interval)")
        if np.nanmax(result.precision) > 1:  # it is not a proportion
            log_axis(right, "y")
            right.set_ylabel("Precision (95 % interval)")
        for ax in left, right:
            _counts_axis(ax, sizes, "Trials in a batch")
        right.legend(*left.get_legend_handles_labels(), loc="center left", bbox_to_anchor=(1, 0.5))
        axes += left, right
    letter_panels(axes)
    return figure
