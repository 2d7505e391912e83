"""Observers' psychometric curves, the model's beside them, and thresholds over blocks or days."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from matplotlib.typing import ColorType

from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold._support.text import printable
from lawgold.observers.psychometrics.estimate import Fit
from lawgold.plot.labelled import trial_axis
from lawgold.plot.style import COLOURS, GREY, letter_panels, log_axis, panel, panels, shades, styled
from lawgold.results import export
from lawgold.results.description import experiment_of
from lawgold.tables.headings import words_of
from lawgold.tables.levels import Units

if TYPE_CHECKING:
    import xarray as xr

MOST_POINTS = 15  # more levels than this are pooled
TRIALS_A_POINT = 60  # when they are pooled
MOST_LABELS = 8
LONGEST_LABEL = 60
MOST_CURVES = 40
MOST_BLOCKS = 4
TIMES = {"session", "sess", "day", "date", "week", "block", "file"}  # words of ordered headings


@styled
def fit(
    fits: Fit | Sequence[Fit], model: "xr.Dataset | None" = None, ax: Axes | None = None
) -> Figure:
    """Data, curve and threshold interval of each fit, and the frozen test of a run as `model`.

    Fits in blocks, or by session or day, get a second panel with their thresholds, unless `ax`
    is given.

    Args:
        fits: What `lg.fit` returned, or a list of such fits.
        model: A run, whose frozen test is drawn beside the data.
        ax: Axes to draw in. By default a new figure is made.

    Returns:
        The figure.
    """
    fits = _listed(fits)
    first, choices = fits[0], fits[0].curve == "choice"
    if any((each.curve == "choice") != choices for each in fits):
        raise InputError("fits of choices and fits of accuracy need separate plots.")
    over_time = all(each.block for each in fits) or (len(fits) > 1 and bool(_time_heading(fits)))
    if both := ax is None and over_time:
        figure, (ax, second) = panels(1, 2)
        thresholds(fits, second)
    else:
        figure, ax = panel(ax)
    assert ax is not None
    grid, earlier = _level_axis(ax, fits), len(ax.lines)

    shown = _spread(fits, MOST_BLOCKS if over_time else MOST_CURVES)
    for i, (each, colour) in enumerate(zip(shown, _colours(len(shown), over_time), strict=True)):
        label = each.label or ("observer" if len(fits) == 1 else f"observer {i + 1}")
        label = label[:LONGEST_LABEL]
        if each.status != Status.OK:
            label += f" ({each.status.label})"
        _observer(ax, each, first.units, grid, colour, label if len(shown) <= MOST_LABELS else None)
    if any(line.get_marker() == "|" for line in ax.lines[earlier:]):
        name = "PSE" if choices else "threshold"
        ax.plot([], [], "|-", color=GREY, linewidth=0.8, label=f"interval of the {name}")
    if model is not None:
        _model(ax, model, first.units, choices)
    ax.axhline(first.function.chance, color=GREY, linewidth=0.5, zorder=0)
    name = " and ".join(sorted({each.curve.title() for each in fits}))
    name = "Logistic with bias" if choices else name
    name += " fit" if len(shown) == 1 else " fits"
    interval = f" ({100 * first.options.confidence:g} % interval)" * (len(shown) <= MOST_LABELS)
    ax.set(
        xlabel=_level_name(first),
        ylabel=f"Proportion {'of choices +1' if choices else 'correct'}{interval}",
        title=name + (f", {len(shown)} of {len(fits)}" if len(shown) < len(fits) else ""),
    )
    if ax.get_legend_handles_labels()[0]:
        # It has a ground, since the line at chance passes behind it.
        ax.legend(loc="best", handlelength=1.4, labelspacing=0.2, frameon=True, edgecolor="none")
    if both:
        letter_panels(figure.axes)
    return figure


@styled
def thresholds(fits: Sequence[Fit], ax: Axes | None = None) -> Figure:
    """Thresholds against trials, for fits in blocks; or else against their session or day.

    Without such a column it is the last of `by`. A cross at the top marks a fit with no threshold.

    Args:
        fits: What `lg.fit` returned, or a list of such fits.
        ax: Axes to draw in. By default a new figure is made.

    Returns:
        The figure.
    """
    fits = _listed(fits)
    in_blocks = all(each.block for each in fits)
    heading = None if in_blocks else _time_heading(fits) or [None, *fits[0].group][-1]
    if not in_blocks and not all(heading in each.group for each in fits):
        raise InputError("a learning curve needs fits in blocks, or `by` a session or a day.")
    figure, ax = panel(ax)
    if heading is None:
        places = np.array([np.mean(each.block or np.nan) for each in fits])
        trial_axis(ax)
    else:
        places = _label_axis(ax, heading, [each.group[heading] for each in fits])

    lines = defaultdict(list)
    for i in np.argsort(places, kind="stable"):
        others = (f"{key} {label}" for key, label in fits[i].group.items() if key != heading)
        lines[printable(", ".join(others))[:LONGEST_LABEL]].append(i)
    for (name, line), colour in zip(lines.items(), _colours(len(lines)), strict=True):
        _threshold_line(ax, places[line], [fits[i] for i in line], colour, name)
    missing = sum(not _has_threshold(each) for each in fits)
    units, confidence = fits[0].units, fits[0].options.confidence
    bounded = any("threshold" in each.intervals for each in fits)
    interval = f", {100 * confidence:g} % intervals" if bounded else ""
    if missing < len(fits) and not units.e_fold:
        log_axis(ax, "y")
    ax.set(
        ylabel=f"Threshold at {100 * fits[0].options.accuracy:.3g} % correct{_in(units)}",
        title=f"Learning curve{interval}" + (f" (×: {missing} with none)" if missing else ""),
    )
    ax.margins(y=0.15)  # room for the crosses and the legend
    if 1 < len(lines) <= MOST_LABELS:
        ax.legend()
    return figure


def _threshold_line(
    ax: Axes, places: np.ndarray, fits: list[Fit], colour: ColorType, name: str
) -> None:
    value = np.array([each.threshold if _has_threshold(each) else np.nan for each in fits])
    ax.plot(places, value, "o-", color=colour, markersize=3, label=name or None)
    if np.isfinite(value).any():
        units = fits[0].units
        linear = units.linear(value)
        reach = units.stated([np.nanmin(linear) / 2, np.nanmax(linear) * 2])
        ends = np.array([each.intervals.get("threshold", (np.nan, np.nan)) for each in fits])
        ends[np.isnan(value)] = np.nan
        ax.vlines(places, *ends.clip(*reach).T, color=colour, alpha=0.4, linewidth=1)
    lost = places[np.isnan(value)]
    ax.plot(lost, np.full(lost.size, 0.98), "x", color=colour, transform=ax.get_xaxis_transform())


def _has_threshold(fit: Fit) -> bool:
    return fit.status in (Status.OK, Status.FALLING) and np.isfinite(fit.threshold)


def _time_heading(fits: list[Fit]) -> str | None:
    """The last heading that all these fits are grouped by, and that names a time."""
    shared = [heading for heading in fits[0].group if all(heading in each.group for each in fits)]
    timed = [heading for heading in shared if TIMES.intersection(words_of(heading))]
    return timed[-1] if timed else None


def _label_axis(ax: Axes, heading: str, labels: list[str]) -> np.ndarray:
    """Each label's place: its number, or else its rank by date or in the table's order."""
    ax.set_xlabel(printable(heading))
    distinct = list(dict.fromkeys(labels))
    if all(label.isdecimal() and len(label) < 6 for label in distinct):  # longer ones are dates
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        return np.array(labels, float)
    dates = pd.to_datetime(pd.Series(distinct), format="ISO8601", errors="coerce", utc=True)
    if dates.notna().all():
        distinct = [distinct[i] for i in dates.argsort()]
    ticks = range(0, len(distinct), -(-len(distinct) // MOST_LABELS))
    names = [printable(distinct[i])[:20] for i in ticks]
    if sum(map(len, names)) > 30:
        ax.set_xticks(ticks, names, rotation=30, ha="right")
    else:
        ax.set_xticks(ticks, names)
    return pd.Index(distinct).get_indexer(labels).astype(float)


def _listed(fits: Fit | Sequence[Fit]) -> list[Fit]:
    listed = list(fits) if isinstance(fits, Sequence) else [fits]
    if not listed or not all(isinstance(each, Fit) for each in listed):
        raise InputError("give what `lawgold.fit` returned, or a list of such fits.")
    if len({each.units for each in listed}) > 1:
        raise InputError("fits in different units need separate plots.")
    return listed


def _spread(fits: list[Fit], most: int) -> list[Fit]:
    """At most `most` fits, evenly spaced from the first to the last."""
    return [fits[i] for i in np.unique(np.linspace(0, len(fits) - 1, most).round().astype(int))]


def _colours(count: int, ordered: bool = False) -> list[ColorType]:
    return list(shades(count) if ordered or count > len(COLOURS) else COLOURS[:count])


def _level_axis(ax: Axes, fits: list[Fit]) -> np.ndarray:
    """Set up the axis in the user's units, and give the linear levels at which to draw curves."""
    level, units = np.concatenate([each.counts.level for each in fits]), fits[0].units
    if fits[0].curve == "choice":
        margin = 0.04 * np.ptp(level)
        grid = np.linspace(level.min() - margin, level.max() + margin, 300)
        ax.locator_params(axis="x", nbins=6)
    else:  # level 0 has no place on a logarithmic axis
        level = level[level > 0] if level.any() else np.ones(1)
        grid = np.geomspace(level.min() / 2, level.max() * 1.25, 200)
        if not units.e_fold:
            log_axis(ax)
            if grid[-1] < 500 * grid[0]:
                ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
    if grid[0] < grid[-1]:
        ax.set_xlim(*units.stated(grid[[0, -1]]))
    return grid


def _level_name(fit: Fit) -> str:
    columns = fit.columns
    name = columns.get("level") or f"{columns['right_level']} − {columns['left_level']}"
    if fit.units.name not in words_of(name):
        name += _in(fit.units)
    return printable(name + (" × side" if fit.curve == "choice" and "side" in columns else ""))


def _in(units: Units) -> str:
    return {"plain": "", "percent": " (%)", "db": " (dB)"}.get(units.name, f" ({units.name})")


def _observer(
    ax: Axes, fit: Fit, units: Units, grid: np.ndarray, colour: ColorType, label: str | None
) -> None:
    points = MOST_POINTS
    if fit.counts.level.size > points:  # as from a staircase: pool enough to beat the noise
        points = min(max(fit.trials // TRIALS_A_POINT, 4), points)
    level, hits, total = fit.counts.pooled(fit.counts.bins(fit.curve, points))
    seen = (level > 0) | (fit.curve == "choice")
    area = 3 + 10 * total / total.max(initial=1)  # grows with the number of trials
    x, y = units.stated(level[seen]), (hits / total)[seen]
    ax.scatter(x, y, area[seen], color=colour, linewidths=0, zorder=3)
    if label:  # among many curves, bars would hide them
        ends = _wilson(hits[seen], total[seen], fit.options.confidence)
        ax.vlines(x, *ends, color=colour, alpha=0.6, linewidth=0.6)
    ax.plot(units.stated(grid), fit.function.p(grid), color=colour, label=label)
    name, height = ("pse", 0.5) if fit.curve == "choice" else ("threshold", fit.options.accuracy)
    if name in fit.intervals and label and not fit.block:
        ends = np.clip(fit.intervals[name], *units.stated(grid[[0, -1]]))
        ax.plot(ends, [height, height], "|-", color=colour, linewidth=0.8)


def _wilson(hits: np.ndarray, total: np.ndarray, confidence: float) -> np.ndarray:
    """The ends of each proportion's score interval, which has a width even at 0 and 1."""
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    reach = z * np.sqrt(hits * (total - hits) / total + z**2 / 4)
    return (hits + z**2 / 2 + np.array([-reach, reach])) / (total + z**2)


def _model(ax: Axes, result: "xr.Dataset", units: Units, choices: bool) -> None:
    """The frozen test itself, pooled over replicates. No function is fitted to it."""
    if "test_correct" not in getattr(result, "data_vars", ()):
        raise InputError("the model must be the result of a run with a psychometric test.")
    level, correct, total = export.counts(result, test=True).to_numpy().T
    chance = 1 / experiment_of(result).choices
    if choices and chance < 0.5:
        raise InputError("a curve of choices has two alternatives, but the model has more.")
    p = correct / total
    if choices and "p_plus" in result and result["p_plus"].notnull().any():
        level = result["signed_level"].to_numpy()
        p = result["p_plus"].mean({*result["p_plus"].dims} - {"signed_level"}).to_numpy()
    elif choices:  # this test pooled the sides
        level, p = np.append(-level[::-1], level), np.append(1 - p[::-1], p)
    ax.plot(units.stated(level), p, "s--", color=GREY, mfc="white", label="model's frozen test")
