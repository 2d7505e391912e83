"""An optimum and the means that it comes from, which look the same in every figure."""

from typing import Unpack

import numpy as np
from matplotlib.axes import Axes

from lawgold.analysis.optimum import fold
from lawgold.plot.style import GREY, PINK, Line, make_room, number
from lawgold.results.cells import mean_and_sem

LEFT_OUT = "left out: errors fall again"


def draw_targets(
    ax: Axes,
    targets: np.ndarray,
    rates: np.ndarray,
    means: np.ndarray,
    margins: np.ndarray,
    **line: Unpack[Line],
) -> None:
    """Means at the error rates achieved, which are as (target, replicate).

    Those that `optimum` leaves out are hollow and not joined, or the curve would fold back.
    """
    points = np.array([mean_and_sem(rates)[0], means, margins])
    order = np.argsort(targets)
    kept = targets[order] >= (fold(targets, rates) or -np.inf)
    ax.errorbar(*points[:, order[kept]], **Line(marker="o") | line)
    if not kept.all():
        hollow = Line(marker="o", markerfacecolor="white", linestyle="")
        ax.errorbar(*points[:, order[~kept]], **line | hollow | Line(label="_"))
        if LEFT_OUT not in ax.get_legend_handles_labels()[1]:
            ax.plot([], [], **hollow | Line(color=GREY, label=LEFT_OUT))


def mark_optimum(ax: Axes, place: float, interval: tuple[float, float]) -> None:
    """A triangle on its interval, along the top of a panel, where no curve or legend hides it."""
    make_room(ax, 0.05)
    best, low, high = (
        f"{value:.3f}" if 0.01 < value < 1 else number(float(f"{value:.3g}"))
        for value in (place, *interval)
    )
    top = ax.get_xaxis_transform()
    ax.plot(interval, [0.975] * 2, "|-", color=PINK, linewidth=0.8, transform=top)
    label = f"optimum, {best} ({low} to {high})"
    ax.plot(place, 0.975, "v", color=PINK, markersize=4.5, mew=0, transform=top, label=label)
