"""Figures of a scan or a prediction: a curve for one axis, a heat map for two, facets beyond."""

import math
import textwrap
from collections.abc import Callable
from typing import cast

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from lawgold._support.errors import InputError
from lawgold._support.text import counted
from lawgold.analysis.optimum import Optimum, optimum
from lawgold.plot.conditions import trial_axis
from lawgold.plot.prediction import LABEL, draw_prediction
from lawgold.plot.style import (
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    Line,
    log_axis,
    make_room,
    panel,
    panels,
    shades,
    styled,
)
from lawgold.plot.theory import gain_curve
from lawgold.results import cells
from lawgold.results.cells import (
    axes_of,
    by_replicate,
    is_numeric,
    is_prediction,
    label,
    mean_and_sem,
    target_axis,
)
from lawgold.results.description import experiment_of
from lawgold.results.order import in_order
from lawgold.results.summaries import status_counts
from lawgold.theory.meanfield.comparison import theory_for

MOST_FACETS = 12
MOST_CURVES = 8
MOST_DOTS = 5000
MOST_MARKERS = 60
MOST_TICKS = 8
MOST_LETTERS = 40  # in the labels along x, before they are tilted


@styled
def scan(result: xr.Dataset, ax: Axes | None = None, of: str = "precision") -> Figure:
    """The figure of a scan. `of` is any variable of which each learner has one, such as a measure.

    With `ax`, it draws the main panel alone, which takes one axis or two.
    """
    result = in_order(result)
    if not (dims := axes_of(result)):
        raise InputError("this result has no scanned axis. Use lg.plot.summary.")
    cells.check_variable(result, of)
    kept = [dim for dim in dims if result.sizes[dim] > 1] or dims[:1]
    result = result.squeeze([dim for dim in dims if dim not in kept])
    # Precisions that mean different things share no scale.
    mixed = cells.mixed_axes(result) if of == "precision" else []
    dims = _target_first(result)
    shown = ([dim for dim in dims if dim not in mixed] or dims)[:2]
    if facets := [dim for dim in dims if dim not in shown]:
        if ax is not None:
            raise InputError(f"one panel cannot show {facets[0]} too. Select a value with .sel().")
        return _facets(result, shown, facets, of, common=not mixed)
    draws: list[Callable[..., Figure]] = [curve] if len(shown) == 1 else [heat_map]
    if ax is not None:
        return draws[0](result, ax, of)
    outside = 0.0  # inches for a legend beside the panels
    if len(shown) == 2 and target_axis(result):
        draws, outside = [heat_map, curve], 1.2
    elif len(shown) == 1 and not mixed and _has_curves(result, of):
        draws.append(learning_curves)
    figure, axes = panels(1, len(draws))
    figure.set_size_inches(4.4 * len(draws) + outside, 3.6)
    for draw, ax in zip(draws, axes, strict=True):
        draw(result, ax, of)
    _heading(figure, result)
    return figure


def _target_first(result: xr.Dataset) -> list[str]:
    return sorted(axes_of(result), key=lambda dim: dim != target_axis(result))


def _has_curves(result: xr.Dataset, of: str) -> bool:
    return f"{of}_curve" in result and result.sizes.get("checkpoint", 0) > 1


def _facets(result: xr.Dataset, shown: list[str], dims: list[str], of: str, common: bool) -> Figure:
    places = list(np.ndindex(*(result.sizes[dim] for dim in dims)))
    chosen = _spread(len(places), MOST_FACETS)
    columns = 2 if len(chosen) == 4 else min(len(chosen), 3)
    figure, axes = panels(math.ceil(len(chosen) / columns), columns)
    means = mean_and_sem(by_replicate(result[of], *axes_of(result)))[0]
    known = means[np.isfinite(means)]
    norm = Normalize(known.min(), known.max()) if common and known.size else None
    for ax, i in zip(axes, chosen, strict=False):
        steps = dict(zip(dims, places[i], strict=True))
        part = result.isel(steps)
        if len(shown) == 2:
            heat_map(part, ax, of, norm)
        else:
            curve(part, ax, of)
        ax.set_title(textwrap.fill(cells.where(result, steps), 42))
    for ax in axes[len(chosen) :]:
        ax.remove()
    some = [f"{len(chosen)} of {len(places)} panels"] if len(chosen) < len(places) else []
    _heading(figure, result, *some)
    return figure


def _heading(figure: Figure, result: xr.Dataset, *notes: str) -> None:
    source = f"{counted(result.sizes.get('replicate', 1), 'replicate')} in each cell"
    if is_prediction(result):
        source = "Predicted by the mean-field theory"
    problems = status_counts(result.status) if "status" in result else ""
    text = "; ".join(filter(None, [source, *notes, problems]))
    figure.suptitle(textwrap.fill(text, int(14 * figure.get_figwidth())), fontsize=9)


@styled
def curve(
    result: xr.Dataset, ax: Axes | None = None, of: str = "precision", theory: bool = True
) -> Figure:
    """Replicates, means and 95 % intervals along an axis; with a second axis, a line for each.

    Along the target, they are placed at the error rates achieved. `theory` adds the mean-field
    prediction where it applies.
    """
    figure, ax = panel(ax)
    dim, *others = _target_first(result)
    ax.set(ylabel=_title(of), xlabel="Training error rate achieved")
    if not (target := target_axis(result)):
        _value_axis(ax, result[dim])
    if others:
        steps = _spread(result.sizes[others[0]], MOST_CURVES)
        for step, colour in zip(steps, shades(len(steps)), strict=True):
            at = {others[0]: step}
            _means(ax, result.isel(at), of, colour, _short(cells.where(result, at)), theory)
        ax.legend(labelspacing=0.25, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.2)
        return figure

    x, y = _places(result), by_replicate(result[of], dim)
    name = LABEL if is_prediction(result) else None
    if y.shape[1] > 1:
        name, kept = "mean, 95 % interval", slice(max(MOST_DOTS // len(y), 1))
        dots = x[:, kept].ravel(), y[:, kept].ravel()
        ax.plot(*dots, "o", color=GREY, alpha=0.3, markersize=2.5, mew=0, label="replicates")
    _means(ax, result, of, BLUE, name, theory)
    if target and of == "precision":
        _rule(ax, mean_and_sem(y)[0], _choices(result))
    if of == "precision" and not cells.mixed_axes(result):
        _mark(ax, cast(Optimum, optimum(result)), bool(target))
    if ax.get_legend_handles_labels()[0]:
        ax.legend(loc="lower center" if target else "best", labelspacing=0.25, frameon=True)
    return figure


def _places(result: xr.Dataset) -> np.ndarray:
    """Where each learner lies along x, as (cell, replicate)."""
    (dim,) = axes_of(result)
    if target_axis(result):
        return by_replicate(cells.achieved(result, dim), dim)
    labels = result[dim]
    places = labels.values if is_numeric(labels) else np.arange(labels.size)
    return np.broadcast_to(places[:, None], by_replicate(result.precision, dim).shape)


def _means(
    ax: Axes, result: xr.Dataset, of: str, colour: ColorType, name: str | None, theory: bool
) -> None:
    """The means along a result's one axis, with their intervals and their prediction."""
    (dim,) = axes_of(result)
    x = mean_and_sem(_places(result))[0]
    mean, margin = cells.mean_and_margin(by_replicate(result[of], dim))
    order = np.argsort(result[dim].values if is_numeric(result[dim]) else x)
    joined = is_numeric(result[dim]) or target_axis(result)
    style = "o-" if joined else "o"
    if x.size > MOST_MARKERS:
        style = "-" if joined else "."
    ax.errorbar(x[order], mean[order], margin[order], fmt=style, color=colour, label=name,
                markersize=3.5, linewidth=1)  # fmt: skip
    predicted = theory_for(result)[0] if theory and of == "precision" else None
    if predicted is not None and predicted.precision.notnull().any():
        line = Line() if joined else Line(linestyle="", marker="_", markersize=14)
        line["label"] = "_" if LABEL in ax.get_legend_handles_labels()[1] else LABEL
        draw_prediction(ax, _places(predicted)[order], predicted.precision.values[order], **line)


def _mark(ax: Axes, best: Optimum, by_error_rate: bool) -> None:
    place, interval = best.value, best.value_interval
    if by_error_rate:
        place, interval = best.error_rate, best.interval
    if isinstance(place, float) and interval is not None:
        ax.axvline(place, color=GREEN, linewidth=1, label=f"optimum, {place:#.3g}")
        ax.axvspan(*interval, color=GREEN, alpha=0.15, linewidth=0)


def _choices(result: xr.Dataset) -> int:
    return experiment_of(result).outline.choices if "experiment" in result.attrs else 2


def _rule(ax: Axes, means: np.ndarray, choices: int) -> None:
    """The classical curve, whose height is unknown and so is set to the best mean."""
    if (means > 0).any():
        up, across = ax.get_ylim(), ax.get_xlim()
        rule = "85 % rule" if choices == 2 else f"theory for {choices} choices"
        name = f"{rule} (scale fitted to the peak)"
        gain_curve(
            ax, scale=np.nanmax(means), choices=choices, label=name, linestyle="--", linewidth=1
        )
        ax.set(xlim=across, ylim=up)
        make_room(ax, 0.27, "bottom")


@styled
def learning_curves(result: xr.Dataset, ax: Axes | None = None, of: str = "precision") -> Figure:
    """The mean at each checkpoint, for a few values of one axis."""
    figure, ax = panel(ax)
    (dim,) = axes_of(result)
    steps = _spread(result.sizes[dim], MOST_CURVES)
    ordered = is_numeric(result[dim]) or len(steps) > len(COLOURS)
    for i, colour in zip(steps, shades(len(steps)) if ordered else COLOURS, strict=False):
        part = in_order(result.isel({dim: i}))
        mean = mean_and_sem(by_replicate(part[f"{of}_curve"], "checkpoint"))[0]
        ax.plot(part.checkpoint_trial, mean, color=colour, label=_short(result[dim].values[i]))
    ax.set_ylabel(_title(of))
    trial_axis(ax)
    ax.legend(title=dim, labelspacing=0.25)
    return figure


@styled
def heat_map(
    result: xr.Dataset, ax: Axes | None = None, of: str = "precision", norm: Normalize | None = None
) -> Figure:
    """The mean over two axes. Along the target, a ring marks each row's best cell."""
    figure, ax = panel(ax)
    across, up = _target_first(result)
    result = result.sortby([dim for dim in (across, up) if is_numeric(result[dim])])
    mean = mean_and_sem(by_replicate(result[of], up, across))[0]
    image = ax.imshow(mean, origin="lower", aspect="auto", interpolation="nearest", norm=norm)
    figure.colorbar(image, ax=ax, label=f"Mean {_title(of).lower()}")
    _ticks(ax.xaxis, result[across])
    _ticks(ax.yaxis, result[up])
    if across == target_axis(result) and of == "precision":
        rows = np.flatnonzero(np.isfinite(mean).any(1))
        size = min(6, 150 / len(mean))
        ax.plot(
            np.nanargmax(mean[rows], 1), rows, "o", color="white", mec="black", ms=size, mew=0.6
        )
        ax.set_xlabel(f"{across} (dot: the best of its row)")
    return figure


def _value_axis(ax: Axes, labels: xr.DataArray) -> None:
    """Set x up to suit the values of an axis."""
    if not is_numeric(labels):
        _ticks(ax.xaxis, labels)
        ax.set_xlim(-0.5, labels.size - 0.5)
        return
    ax.set_xlabel(str(labels.name))
    if cells.is_log_spaced(labels.values):
        log_axis(ax)


def _ticks(axis: Axis, labels: xr.DataArray) -> None:
    step = math.ceil(labels.size / (MOST_TICKS if is_numeric(labels) else 2 * MOST_TICKS))
    texts = [_short(value) for value in labels.values[::step]]
    axis.set_ticks(range(0, labels.size, step), texts)
    if isinstance(axis, XAxis) and len(texts) * max(map(len, texts)) > MOST_LETTERS:
        for text in axis.get_ticklabels():
            text.set(rotation=30, horizontalalignment="right")
    axis.set_label_text(str(labels.name))


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def _short(value: object) -> str:
    text = textwrap.fill(label(value)[:90], 30)
    # A legend drops a label that starts with an underscore, unless a space precedes it.
    return f" {text}" if text.startswith("_") else text


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()
