"""Observers' psychometric curves, the model's beside them, and thresholds over blocks of trials."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold.observers.psychometrics.curves import Curve
from lawgold.observers.psychometrics.estimate import Fit
from lawgold.plot.conditions import trial_axis
from lawgold.plot.style import COLOURS, GREY, log_axis, panel, panels, shades, styled
from lawgold.results import export

if TYPE_CHECKING:
    import xarray as xr

MOST_POINTS = 15  # more levels than this are pooled
MOST_LABELS = 8
MOST_CURVES = 40
MOST_BLOCKS = 4


@styled
def fit(
    fits: Fit | Sequence[Fit], model: "xr.Dataset | None" = None, ax: Axes | None = None
) -> Figure:
    """Data, curve and threshold interval of each fit, and the frozen test of a run as `model`.

    Fits in blocks get a second panel with the learning curve, unless `ax` is given.
    """
    fits = _listed(fits)
    if len({each.curve == "choice" for each in fits}) > 1:
        raise InputError("fits of choices and fits of accuracy need separate plots.")
    if ax is None and all(each.block for each in fits):
        figure, (ax, second) = panels(1, 2)
        thresholds(fits, second)
    else:
        figure, ax = panel(ax)
    choices = fits[0].curve == "choice"
    level = np.concatenate([each.counts.level for each in fits])
    if choices:
        grid = np.linspace(level.min(), level.max(), 300)
    else:  # level 0 has no place on a logarithmic axis, and every curve is ½ there
        level = level[level > 0] if level.any() else np.ones(1)
        grid = np.geomspace(level.min() / 2, level.max() * 1.25, 200)
        log_axis(ax)
        if grid[-1] < 500 * grid[0]:
            ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())

    shown = _spread(fits, MOST_BLOCKS if fits[0].block else MOST_CURVES)
    for i, (each, colour) in enumerate(zip(shown, _colours(shown), strict=True)):
        label = each.label or ("observer" if len(fits) == 1 else f"observer {i + 1}")
        if each.status != Status.OK:
            label += f" ({each.status.label})"
        _observer(ax, each, grid, colour, label[:60] if len(shown) <= MOST_LABELS else None)
    if model is not None:
        _model(ax, model, grid, choices)
    ax.axhline(0.5, color=GREY, linewidth=0.5, zorder=0)
    if grid[0] < grid[-1]:
        ax.set_xlim(
            grid[0] - 0.04 * np.ptp(grid) * choices, grid[-1] + 0.04 * np.ptp(grid) * choices
        )
    name = (
        "Logistic with bias" if choices else " and ".join(sorted({f.curve.title() for f in fits}))
    )
    ax.set(
        xlabel=fits[0].columns["level"] + (" × side" if "side" in fits[0].columns else ""),
        ylabel="Proportion of choices +1" if choices else "Proportion correct",
        title=name + (f", {len(shown)} of {len(fits)} fits" if len(shown) < len(fits) else ""),
    )
    if ax.get_legend_handles_labels()[0]:
        ground: Any = {"frameon": True, "edgecolor": "none"}  # the chance line passes behind it
        ax.legend(loc="best", handlelength=1.4, labelspacing=0.2, **ground)
    return figure


@styled
def thresholds(fits: Sequence[Fit], ax: Axes | None = None) -> Figure:
    """The learning curve of fits in blocks. A cross at the top marks a block with no threshold."""
    fits = _listed(fits)
    groups: dict[str, list[Fit]] = {}
    for each in fits:
        if not each.block:
            raise InputError("a learning curve needs fits in blocks: give `block` to `fit`.")
        groups.setdefault(", ".join(f"{k} {v}" for k, v in each.group.items()), []).append(each)
    figure, ax = panel(ax)
    for i, (name, blocks) in enumerate(groups.items()):
        colour = COLOURS[i] if len(groups) <= len(COLOURS) else shades(len(groups))[i]
        trial = np.array([np.mean(each.block) for each in blocks])  # type: ignore[arg-type]
        value = np.array([f.threshold if f.status == Status.OK else np.nan for f in blocks])
        ends = np.array([f.intervals.get("threshold", (np.nan, np.nan)) for f in blocks])
        ax.plot(trial, value, "o-", color=colour, markersize=3, label=name[:60] or None)
        if np.isfinite(value).any():
            ends = ends.clip(np.nanmin(value) / 2, np.nanmax(value) * 2)
            ends[np.isnan(value)] = np.nan
            ax.vlines(trial, *ends.T, color=colour, alpha=0.4, linewidth=1)
        lost = trial[np.isnan(value)]
        top = ax.get_xaxis_transform()
        ax.plot(lost, np.full(lost.size, 0.98), "x", color=colour, transform=top)
    missing = sum(each.status != Status.OK for each in fits)
    if missing < len(fits):
        log_axis(ax, "y")
    ax.set(
        ylabel=f"Threshold at {100 * fits[0].options.accuracy:.3g} % correct",
        title="Learning curve" + (f" (×: {missing} without a threshold)" if missing else ""),
    )
    trial_axis(ax)
    ax.margins(y=0.15)  # room for the crosses and the legend
    if 1 < len(groups) <= MOST_LABELS:
        ax.legend()
    return figure


def _listed(fits: Fit | Sequence[Fit]) -> list[Fit]:
    listed = list(fits) if isinstance(fits, Sequence) else [fits]
    if not listed or not all(isinstance(each, Fit) for each in listed):
        raise InputError("give what `lawgold.fit` returned, or a list of such fits.")
    return listed


def _spread(fits: list[Fit], most: int) -> list[Fit]:
    """At most `most` fits, evenly spaced from the first to the last."""
    return [fits[i] for i in np.unique(np.linspace(0, len(fits) - 1, most).round().astype(int))]


def _colours(fits: list[Fit]) -> Any:
    ordered = fits[0].block or len(fits) > len(COLOURS)
    return shades(len(fits)) if ordered else COLOURS[: len(fits)]


def _observer(ax: Axes, fit: Fit, grid: np.ndarray, colour: Any, label: str | None) -> None:
    points = MOST_POINTS
    if fit.counts.level.size > points:  # as from a staircase: pool enough to beat the noise
        points = min(max(fit.trials // 60, 4), points)
    level, hits, total = fit.counts.pooled(fit.counts.bins(fit.curve, points))
    seen = (level > 0) | (fit.curve == "choice")
    area = 4 + 18 * total / total.max(initial=1)  # grows with the number of trials
    ax.scatter(level[seen], (hits / total)[seen], area[seen], color=colour, linewidths=0, zorder=3)
    ax.plot(grid, fit.p(grid), color=colour, label=label)
    name, height = ("pse", 0.5) if fit.curve == "choice" else ("threshold", fit.options.accuracy)
    if name in fit.intervals and label and not fit.block:
        ends = np.clip(fit.intervals[name], grid[0], grid[-1])
        ax.plot(ends, [height, height], "|-", color=colour, linewidth=0.8)


def _model(ax: Axes, result: "xr.Dataset", grid: np.ndarray, choices: bool) -> None:
    """The frozen test, pooled over replicates, and the logistic of their mean precision."""
    if "test_correct" not in getattr(result, "data_vars", ()):
        raise InputError("the model must be the result of a run with a psychometric test.")
    level, correct, total = export.counts(result, test=True).to_numpy().T
    accuracy = correct / total
    if choices:  # the test does not keep the sides apart, so the model is drawn without a bias
        level, accuracy = np.append(-level, level), np.append(1 - accuracy, accuracy)
    seen = (grid[0] <= level) & (level <= grid[-1])
    ax.plot(level[seen], accuracy[seen], "s", color=GREY, markerfacecolor="none")
    slope = result["precision"].to_numpy().ravel()
    known = slope[np.isfinite(slope)]
    label = "model" + (f" ({known.size} of {slope.size} fitted)" if known.size < slope.size else "")
    curve = Curve("logistic", 0, known.mean() if known.size else np.nan, 0)
    ax.plot(grid, curve.p(grid), "--", color=GREY, label=label)
