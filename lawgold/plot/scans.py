"""Figures of a scan or a prediction: a curve for one axis, a heat map for two, facets beyond.

Along one axis each condition has a colour, and with more it has a facet.
"""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple, cast

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from lawgold._support.errors import InputError
from lawgold._support.text import counted
from lawgold.analysis.optimum import Optima, Optimum, optimum
from lawgold.plot.labelled import coloured, joined, legend, mark_phases, trial_axis
from lawgold.plot.optima import LEFT_OUT, draw_targets, mark_optimum
from lawgold.plot.prediction import LABEL, draw_prediction
from lawgold.plot.style import (
    BLUE,
    COLOURS,
    COLUMN,
    GREY,
    LETTERS_AN_INCH,
    THEORY,
    WIDTH,
    Line,
    distinct,
    heading,
    letter_panels,
    log_axis,
    make_room,
    number,
    panel,
    panels,
    shades,
    styled,
)
from lawgold.plot.theory import gain_curve
from lawgold.plot.words import axis_name, place_name, value_names, variable_name
from lawgold.results import cells
from lawgold.results.achieved import achieved
from lawgold.results.bias import is_biased, is_shared, leaning
from lawgold.results.cells import (
    axes_of,
    by_replicate,
    is_numeric,
    is_prediction,
    label,
    mean_and_sem,
    target_axis,
)
from lawgold.results.conditions import MOST_SHOWN, each_condition, name_of, names_in, tested
from lawgold.results.description import experiment_of
from lawgold.results.order import in_order
from lawgold.results.summaries import status_counts
from lawgold.theory.meanfield.comparison import theory_for

MOST_FACETS = 12
MOST_CURVES = 8
MOST_DOTS = 5000
MOST_MARKERS = 60
MOST_TICKS = 8
MOST_TRAINED = 3  # conditions whose learning curves each get a panel
DODGE = 0.5  # the width, in steps between words, over which several series are set apart
MISSING = "#BBBBBB"  # a cell without a value; white would look like the lowest
DOTS = "Dots: each labelled row's optimum, if any"


class Places(NamedTuple):
    """Where each value lies along x, and whether that is an error rate."""

    x: xr.DataArray
    by_rate: bool


@styled
def scan(result: xr.Dataset, ax: Axes | None = None, of: str = "precision") -> Figure:
    """The figure of a scan: a curve for one axis, a heat map for two, and facets for more.

    Args:
        result: A scan, or a prediction with axes.
        ax: Axes for the main panel alone, which takes one scanned axis or two.
        of: Any variable of which each learner has one, such as a measure.

    Returns:
        The figure.
    """
    result = tested(in_order(result))
    if not (dims := axes_of(result)):
        raise InputError("this result has no scanned axis. Use lg.plot.summary.")
    cells.check_variable(result, of)
    kept = [dim for dim in dims if result.sizes[dim] > 1] or dims[:1]
    result = result.squeeze([dim for dim in dims if dim not in kept])
    # Precisions that mean different things share no scale.
    mixed = cells.mixed_axes(result) if of == "precision" else []
    dims = _across_first(result)
    shown = ([dim for dim in dims if dim not in mixed] or dims)[:2]
    facets = [dim for dim in dims if dim not in shown]
    if len(shown) == 2 and "condition" in result[of].dims:
        facets.append("condition")
    if facets:
        if ax is not None:
            raise InputError(f"one panel cannot show {facets[0]} too. Select a value with .sel().")
        return _facets(result, shown, facets, of, common=not mixed)
    if ax is not None:
        return (curve if _as_curves(result, shown) else heat_map)(result, ax, of)
    draws = _draws(result, shown, of, comparable=not mixed)
    figure, axes = _panels(len(draws))
    if len(shown) == 2 and len(draws) == 1 and draws[0].func is curve:
        figure.set_figwidth((COLUMN + WIDTH) / 2)  # its legend stands beside it
    for draw, ax in zip(draws, axes, strict=True):
        draw(ax=ax)
    if len(axes) > 1:
        for ax in axes:
            ax.set_title(ax.get_title("left") or "After training")
        letter_panels(axes)
    _heading(figure, result)
    return figure


def _draws(
    result: xr.Dataset, shown: list[str], of: str, comparable: bool
) -> list[partial[Figure]]:
    """What draws each panel, for one axis or two."""
    if not _as_curves(result, shown):
        kinds: list[Callable[..., Figure]] = (
            [heat_map, curve] if target_axis(result) else [heat_map]
        )
        return [partial(kind, result, of=of) for kind in kinds]
    draws = [partial(curve, result, of=of)]
    if len(shown) == 1 and comparable and _has_curves(result, of):
        parts = each_condition(result).values()
        if len(parts) <= MOST_TRAINED:
            draws += [partial(learning_curves, part, of=of) for part in parts]
    if of == "precision" and is_biased(result):
        draws.append(partial(_bias, result))
    return draws


def _across_first(result: xr.Dataset) -> list[str]:
    """The axes, with the target first, and numbers before words if there are just those two."""
    dims, target = axes_of(result), target_axis(result)
    if len(dims) == 2:
        dims.sort(key=lambda dim: not is_numeric(result[dim]))
    return sorted(dims, key=lambda dim: dim != target)


def _as_curves(result: xr.Dataset, shown: list[str]) -> bool:
    """Words have no order, so a few are better as curves, which have intervals, than as a map."""
    if len(shown) == 1:
        return True
    second = result[shown[1]]
    return not (target_axis(result) or is_numeric(second)) and second.size <= len(COLOURS)


def _columns(count: int) -> int:
    return min(count, 2) if count <= 4 else 3


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(count / _columns(count))
    figure, axes = panels(rows, _columns(count), height=0.3 + rows * (2.7 if count <= 4 else 2.1))
    for ax in axes[count:]:
        ax.remove()
    return figure, axes[:count]


def _has_curves(result: xr.Dataset, of: str) -> bool:
    return f"{of}_curve" in result and result.sizes.get("checkpoint", 0) > 1


def _facets(result: xr.Dataset, shown: list[str], dims: list[str], of: str, common: bool) -> Figure:
    places = list(np.ndindex(*(result.sizes[dim] for dim in dims)))
    chosen = _spread(len(places), MOST_FACETS)
    figure, axes = _panels(len(chosen))
    means = mean_and_sem(by_replicate(result[of], *shown, *_rest(result[of], shown)))[0]
    known = means[np.isfinite(means)]
    norm = Normalize(known.min(), known.max()) if common and known.size else None
    for ax, i in zip(axes, chosen, strict=True):
        steps = dict(zip(dims, places[i], strict=True))
        if not _as_curves(result, shown):
            heat_map(result.isel(steps), ax, of, norm)
        else:
            curve(result.isel(steps), ax, of)
            if common and len(shown) == 2:
                ax.sharey(axes[0])
                ax.autoscale(axis="y")
            if len(shown) == 2 and ax is not axes[-1]:  # they all have the same
                ax.legend().remove()
        ax.set_title(textwrap.fill(place_name(result, steps), 80 // _columns(len(axes))))
    letter_panels(axes)
    some = [f"{len(chosen)} of {len(places)} panels"] if len(chosen) < len(places) else []
    if axes[0].images and norm is not None:
        _colour_bar(figure, axes, of)
    if any(ax.images and ax.lines for ax in axes):
        some.append(DOTS.lower())
    _heading(figure, result, *some)
    return figure


def _rest(values: xr.DataArray, dims: list[str]) -> list[str]:
    return [str(dim) for dim in values.dims if dim not in (*dims, "replicate")]


def _heading(figure: Figure, result: xr.Dataset, *notes: str) -> None:
    source = f"{counted(result.sizes.get('replicate', 1), 'replicate')} in each cell"
    if is_prediction(result):
        source = "Predicted by the mean-field theory"
    if len(names := names_in(result)) == 1:
        source = f"Condition {label(names[0])}; {source}"
    elif len(names) > MOST_SHOWN and len(axes_of(result)) == 1:
        source += f"; {MOST_SHOWN} of {len(names):,} conditions"
    problems = status_counts(result.status) if "status" in result else ""
    heading(figure, "; ".join(filter(None, [source, *notes, problems])))


@styled
def curve(
    result: xr.Dataset, ax: Axes | None = None, of: str = "precision", theory: bool = True
) -> Figure:
    """Replicates, means and 95 % intervals along an axis; with a second axis, a line for each.

    Along the target, they are placed at the error rates achieved. `theory` adds the mean-field
    prediction where it applies.
    """
    figure, ax = panel(ax)
    dim, *others = _across_first(result)
    x, by_rate = across = _places(result, dim, of)
    ax.set(ylabel=variable_name(of), xlabel="Training error rate achieved")
    if not by_rate:
        _value_axis(ax, result[dim])
    elif names_in(result):
        ax.set_xlabel(f"Error rate achieved under each\n{axis_name(result[dim], capital=False)}")
    if others:
        name_of(result[[of]])  # colours are taken, so this refuses several conditions
        steps = _spread(result.sizes[others[0]], MOST_CURVES)
        names = value_names(result[others[0]].values[steps])
        colours = (shades if is_numeric(result[others[0]]) else distinct)(len(steps))
        places = [{others[0]: step} for step in steps]
        _several(ax, result, across, of, zip(places, names, colours, strict=True), theory)
        title = axis_name(result[others[0]])
        ax.legend(
            *_series_first(ax),
            title=title,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            handlelength=1.2,
        )
        return figure
    if "condition" in result[of].dims:
        held = names_in(result)
        series = [
            ({"condition": held.index(name_of(part))}, name, colour)
            for name, colour, part in coloured(result)
        ]
        _several(ax, result, across, of, series, theory)
        ax.legend(*_series_first(ax), title="Condition", frameon=True)
        return figure

    y = by_replicate(result[of], dim)
    name = LABEL if is_prediction(result) else None
    if y.shape[1] > 1:
        name, kept = "mean, 95 % interval", slice(max(MOST_DOTS // len(y), 1))
        dots = by_replicate(x, dim)[:, kept].ravel(), y[:, kept].ravel()
        alpha = 0.3 if y.size < MOST_DOTS / 2 else 0.15
        ax.plot(*dots, "o", color=GREY, alpha=alpha, markersize=2, mew=0, label="replicates")
    _means(ax, result, across, of, Line(color=BLUE, label=name or "_"))
    if theory and of == "precision":
        _predicted(ax, result, [{}], [0], [THEORY])
    if by_rate and of == "precision":
        _rule(ax, mean_and_sem(y)[0], _choices(result))
    if of == "precision" and not cells.mixed_axes(result):
        _mark(ax, cast(Optimum, optimum(result)), by_rate)
    legend(ax, loc="lower center" if by_rate else "best", frameon=True)
    return figure


def _series_first(ax: Axes) -> tuple[list[Artist], list[str]]:
    """A legend's entries, with those that its title names directly below it."""
    entries = zip(*ax.get_legend_handles_labels(), strict=True)
    ordered = sorted(entries, key=lambda entry: entry[1] in (LABEL, LEFT_OUT))
    return [handle for handle, _ in ordered], [name for _, name in ordered]


def _bias(result: xr.Dataset, ax: Axes) -> Figure:
    lean = leaning(result.p_plus)
    figure = curve(result.assign(bias=lean), ax, "bias")
    ax.set_ylim(*np.clip(ax.get_ylim(), 0, 1))
    ax.axhline(0.5, color=GREY, linewidth=0.6)
    title = "Bias, the same in every condition" if is_shared(lean) else "Bias"
    ax.set(title=title, ylabel="Choices of +1 at the weakest level")
    return figure


def _places(result: xr.Dataset, dim: str, of: str) -> Places:
    if target_axis(result) and (rates := achieved(result, dim, of)).notnull().any():
        return Places(rates, True)
    labels = result[dim]
    places = labels if is_numeric(labels) else labels.copy(data=np.arange(labels.size))
    return Places(places.broadcast_like(result[of]), False)


def _several(
    ax: Axes,
    result: xr.Dataset,
    across: Places,
    of: str,
    series: Iterable[tuple[dict[str, int], str, ColorType]],
    theory: bool,
) -> None:
    """The means at some places on a second dimension, each with a label and a colour."""
    places, names, colours = zip(*series, strict=True)
    if result.sizes.get("replicate", 1) > 1:
        ax.set_ylabel(f"{ax.get_ylabel()} (95 % interval)")
    shifts = np.zeros(len(places))
    if not _is_ordered(result):
        shifts = DODGE * ((np.arange(len(places)) + 0.5) / len(places) - 0.5)
    for at, name, colour, shift in zip(places, names, colours, shifts, strict=True):
        own = across._replace(x=across.x.isel(at) + shift)
        _means(ax, result.isel(at), own, of, Line(color=colour, label=name))
    if theory and of == "precision":
        _predicted(ax, result, places, shifts, colours)


def _is_ordered(result: xr.Dataset) -> bool:
    """Whether the points along x are joined."""
    return is_numeric(result[_across_first(result)[0]]) or bool(target_axis(result))


def _means(ax: Axes, result: xr.Dataset, across: Places, of: str, line: Line) -> None:
    """The means along a result's one axis, with their intervals."""
    (dim,) = axes_of(result)
    x = by_replicate(across.x, dim)
    mean, margin = cells.mean_and_margin(by_replicate(result[of], dim))
    line |= Line(marker="o", markersize=3, linewidth=0.9)
    if not _is_ordered(result):
        line |= Line(linestyle="")
    if len(x) > MOST_MARKERS:
        line |= Line(marker="" if _is_ordered(result) else ".")
    if across.by_rate:
        draw_targets(ax, cells.targets_along(result, dim)[0], x, mean, margin, **line)
        return
    places = mean_and_sem(x)[0]
    order = np.argsort(places)
    ax.errorbar(places[order], mean[order], margin[order], **line)


def _predicted(
    ax: Axes,
    result: xr.Dataset,
    places: Sequence[dict[str, int]],
    shifts: Iterable[float],
    colours: Sequence[ColorType],
) -> None:
    """The theory's precision at those places, where it applies, each in its series' colour."""
    prediction = theory_for(result)[0]
    if prediction is None or prediction.precision.isnull().all():
        return
    dim = _across_first(result)[0]
    x = _places(prediction, dim, "precision")[0]
    line = Line() if _is_ordered(result) else Line(linestyle="", marker="_", markersize=10)
    if len(places) > 1:
        line = Line(linestyle="--") | line
        draw_prediction(ax, [], [], **line)  # the legend's entry belongs to no one series
    for at, shift, colour in zip(places, shifts, colours, strict=True):
        labels = {other: result[other].values[step] for other, step in at.items()}
        across, up = (by_replicate(a.sel(labels), dim)[:, 0] for a in (x, prediction.precision))
        order = np.argsort(result[dim].values if is_numeric(result[dim]) else across)
        draw_prediction(ax, across[order] + shift, up[order], **line | Line(color=colour))


def _mark(ax: Axes, best: Optimum, by_error_rate: bool) -> None:
    place, interval = best.value, best.value_interval
    if by_error_rate:
        place, interval = best.error_rate, best.interval
    if isinstance(place, float) and interval is not None:
        mark_optimum(ax, place, interval)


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
    names = value_names(result[dim].values[steps])
    for i, name, colour in zip(steps, names, shades(len(steps)), strict=True):
        part = in_order(result.isel({dim: i}))
        mean, margin = cells.mean_and_margin(by_replicate(part[f"{of}_curve"], "checkpoint"))
        trial = part.checkpoint_trial.values
        ax.plot(trial, mean, color=colour, label=name)
        ax.fill_between(trial, mean - margin, mean + margin, color=colour, alpha=0.15, linewidth=0)
    if "experiment" in result.attrs and result.checkpoint_trial.ndim == 1:
        mark_phases(ax, experiment_of(part).stages)
    condition = label(name_of(result))
    ax.set(title=joined("During training", condition), ylabel=variable_name(of))
    if result.sizes.get("replicate", 1) > 1:
        ax.set_ylabel(f"{ax.get_ylabel()} (95 % interval)")
    trial_axis(ax)
    ax.legend(title=axis_name(result[dim]))
    return figure


@styled
def heat_map(
    result: xr.Dataset, ax: Axes | None = None, of: str = "precision", norm: Normalize | None = None
) -> Figure:
    """The mean over two axes. Along the target, a dot marks a labelled row's optimum.

    Maps that share a `norm` are left to share a colour bar.
    """
    figure, ax = panel(ax)
    across, up = _across_first(result)
    result = result.sortby([dim for dim in (across, up) if is_numeric(result[dim])])
    mean = mean_and_sem(by_replicate(result[of], up, across))[0]
    # Not viridis, whose shades stand for the values of an axis in the panel beside it.
    ax.imshow(mean, "Oranges", norm, origin="lower", aspect="auto", interpolation="nearest")
    ax.set_facecolor(MISSING)
    if norm is None:
        _colour_bar(figure, [ax], of)
    _ticks(ax.xaxis, result[across])
    _ticks(ax.yaxis, result[up])
    if across == target_axis(result) and of == "precision":
        _row_optima(ax, result, across, up)
    return figure


def _colour_bar(figure: Figure, axes: list[Axes], of: str) -> None:
    figure.colorbar(axes[0].images[0], ax=axes, label=f"Mean {variable_name(of, capital=False)}")


def _row_optima(ax: Axes, result: xr.Dataset, across: str, up: str) -> None:
    """Those that `optimum` finds: the best cell of a row without a peak would be noise."""
    labels = result[across].values
    ax.set_title("No labelled row has a clear optimum")
    rows = ax.get_yticks().astype(int)  # all rows of a large map would outlast the drawing
    optima = cast(Optima, optimum(result.isel({up: rows}), across))
    for row, best in zip(rows, optima, strict=True):
        if isinstance(best.value, float) and best.value_interval:
            x, *ends = np.interp([best.value, *best.value_interval], labels, range(labels.size))
            ax.plot(ends, [row, row], color="black", linewidth=0.8)
            ax.plot(x, row, "o", color="white", mec="black", ms=4.5, mew=0.6)
            ax.set_title(DOTS)


def _value_axis(ax: Axes, labels: xr.DataArray) -> None:
    """Set x up to suit the values of an axis."""
    if not is_numeric(labels):
        _ticks(ax.xaxis, labels)
        ax.set_xlim(-0.5, labels.size - 0.5)
        return
    ax.set_xlabel(axis_name(labels))
    if cells.is_log_spaced(labels.values):
        log_axis(ax)
    elif not 1e-3 < abs(labels.values).max() < 1e4:  # or else "1e-7" would stand in a corner
        ax.locator_params("x", nbins=4)
        ax.xaxis.set_major_formatter(lambda value, _: number(value))


def _ticks(axis: Axis, labels: xr.DataArray) -> None:
    step = math.ceil(labels.size / (MOST_TICKS if is_numeric(labels) else 2 * MOST_TICKS))
    texts = value_names(labels.values[::step])
    axis.set_ticks(range(0, labels.size, step), texts)
    inches = axis.axes.bbox.width / axis.axes.figure.dpi
    if isinstance(axis, XAxis) and len(texts) * max(map(len, texts)) > LETTERS_AN_INCH * inches:
        for text in axis.get_ticklabels():
            text.set(rotation=30, horizontalalignment="right")
    axis.set_label_text(axis_name(labels))


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()
