"""Figures of a scan or a prediction: a curve for one axis, a heat map for two, facets beyond."""

import math
import textwrap
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawgold._support.errors import InputError
from lawgold.analysis.optimum import optimum
from lawgold.plot.conditions import trial_axis
from lawgold.plot.prediction import LABEL, draw_prediction
from lawgold.plot.style import (
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    ORANGE,
    log_axis,
    make_room,
    panel,
    panels,
    shades,
    styled,
)
from lawgold.results import cells
from lawgold.results.cells import axes_of, by_replicate, label, mean_and_sem, target_axis
from lawgold.results.summaries import status_counts
from lawgold.theory.meanfield.comparison import theory_for

MOST_FACETS = 12
MOST_CURVES = 8
MOST_DOTS = 5000
MOST_MARKERS = 60
MOST_TICKS = 8


@styled
def scan(result: xr.Dataset, ax: Axes | None = None, of: str = "precision") -> Figure:
    """The figure of a scan. `of` is any variable of which each learner has one, such as a measure.

    With `ax`, it draws the main panel alone, which takes one axis or two.
    """
    if not axes_of(result):
        raise InputError("this result has no scanned axis. Use lg.plot.summary.")
    cells.check_variable(result, of)
    single = [dim for dim in axes_of(result) if result.sizes[dim] == 1]
    result = result.squeeze(single[len(single) == len(axes_of(result)) :])
    # Precisions that mean different things share no scale.
    kinds = [
        d for d in axes_of(result) if result[d].attrs.get("key") in ("learner", "learner.kind")
    ]
    mixed = bool(kinds) and of == "precision" and "; " in result.precision.attrs["definition"]
    dims = sorted(axes_of(result), key=lambda dim: dim != target_axis(result))
    shown = ([dim for dim in dims if not (mixed and dim in kinds)] or dims)[:2]
    if facets := [dim for dim in dims if dim not in shown]:
        if ax is not None:
            raise InputError(f"one panel cannot show {facets[0]} too. Select a value with .sel().")
        return _facets(result, shown, facets, of, common=not mixed)
    draws: list[Any] = [curve] if len(shown) == 1 else [heat_map]
    if ax is not None:
        return draws[0](result, ax, of)
    if len(shown) == 2:
        draws += [curve] if target_axis(result) else []
    elif result.sizes.get("checkpoint", 0) > 1 and f"{of}_curve" in result and not mixed:
        draws += [learning_curves]
    figure, axes = panels(1, len(draws))
    figure.set_size_inches(4.4 * len(draws) + 1.2 * (draws == [heat_map, curve]), 3.6)
    for draw, ax in zip(draws, axes, strict=True):
        draw(result, ax, of)
    _heading(figure, result)
    return figure


def _facets(result: xr.Dataset, shown: list[str], dims: list[str], of: str, common: bool) -> Figure:
    places = list(np.ndindex(*(result.sizes[dim] for dim in dims)))
    chosen = _spread(len(places), MOST_FACETS)
    columns = 2 if len(chosen) == 4 else min(len(chosen), 3)
    figure, axes = panels(math.ceil(len(chosen) / columns), columns)
    means = mean_and_sem(by_replicate(result[of], *axes_of(result)))[0]
    known = means[np.isfinite(means)]
    limits = {"vmin": known.min(), "vmax": known.max()} if common and known.size else {}
    for ax, i in zip(axes, chosen, strict=False):
        steps = dict(zip(dims, places[i], strict=True))
        part = result.isel(steps)
        _ = heat_map(part, ax, of, **limits) if len(shown) == 2 else curve(part, ax, of)
        ax.set_title(textwrap.fill(cells.where(result, steps), 42))
    for ax in axes[len(chosen) :]:
        ax.remove()
    _heading(
        figure, result, f"; {len(chosen)} of {len(places)} panels" * (len(places) > len(chosen))
    )
    return figure


def _heading(figure: Figure, result: xr.Dataset, more: str = "") -> None:
    count = result.sizes.get("replicate", 1)
    text = f"{count:,} replicate{'s' * (count > 1)} in each cell"
    text = "Predicted by the mean-field theory" if _predicted(result) else text
    problems = status_counts(result.status) if "status" in result else ""
    text += more + f"; {problems}" * bool(problems)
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
    target = target_axis(result)
    dim, *others = sorted(axes_of(result), key=lambda dim: dim != target)
    parts: dict[Any, xr.Dataset] = {None: result}
    if others:
        steps = _spread(result.sizes[others[0]], MOST_CURVES)
        parts = {
            _short(cells.where(result, {others[0]: i})): result.isel({others[0]: i}) for i in steps
        }
    colours = shades(len(parts)) if others else [BLUE]
    ax.set(ylabel=_title(of), xlabel="Training error rate achieved")
    positions = None if target else _positions(ax, result[dim])
    ordered = bool(target) or _numeric(result[dim])
    for (name, part), colour in zip(parts.items(), colours, strict=True):
        y = by_replicate(part[of], dim)
        x = by_replicate(cells.achieved(part, dim), dim) if target else positions[:, None] + 0 * y  # type: ignore[index]
        centre = mean_and_sem(x)[0] if positions is None else positions
        order = np.argsort(result[dim].values if _numeric(result[dim]) else centre)
        count, (mean, sem) = np.isfinite(y).sum(1), mean_and_sem(y)
        if not others and y.shape[1] > 1:
            kept = slice(max(MOST_DOTS // len(y), 1))
            dots: Any = {"color": GREY, "alpha": 0.3, "markersize": 2.5, "markeredgewidth": 0}
            ax.plot(x[:, kept].ravel(), y[:, kept].ravel(), "o", **dots, label="replicates")
        half = sem * cells.t_quantile(0.975, np.maximum(count - 1.0, 1))
        name = name or ("mean, 95 % interval" if y.shape[1] > 1 else None)
        name = name or (LABEL if _predicted(result) else None)
        style = ("o" if len(y) <= MOST_MARKERS else "") + "-" * ordered
        ax.errorbar(centre[order], mean[order], half[order], fmt=style or ".", color=colour,
                    label=name, markersize=3.5, linewidth=1)  # fmt: skip
        predicted = theory_for(part)[0] if theory and of == "precision" else None
        if predicted is not None and predicted.precision.notnull().any():
            x = cells.achieved(predicted, dim).values[:, 0] if target else centre
            line: Any = {} if ordered else {"linestyle": "", "marker": "_", "markersize": 14}
            line["label"] = None if LABEL in ax.get_legend_handles_labels()[1] else LABEL
            draw_prediction(ax, x[order], predicted.precision.values[order], **line)
    if target and not others and of == "precision":
        _rule(ax, centre, mean)
        if (best := optimum(result)).error_rate is not None:  # type: ignore[union-attr]
            _mark(ax, best)
    if others:
        ax.legend(labelspacing=0.25, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.2)
    elif ax.get_legend_handles_labels()[0]:
        ax.legend(labelspacing=0.25, loc="lower center" if target else "best")
    return figure


def _mark(ax: Axes, best: Any) -> None:
    above: Any = {"ymin": 0.4, "color": GREEN}  # the legend lies below
    ax.axvline(best.error_rate, **above, linewidth=1, label=f"optimum, {best.error_rate:.3f}")
    if best.interval:
        ax.axvspan(*best.interval, **above, alpha=0.15, linewidth=0)


def _rule(ax: Axes, error_rates: np.ndarray, means: np.ndarray) -> None:
    """The classical curve, whose height is unknown and so is set to the best mean."""
    from lawgold.plot.theory import gain_curve

    if (means > 0).any():
        up, across = ax.get_ylim(), ax.get_xlim()
        name = "85 % rule (scale fitted to the peak)"
        gain_curve(ax, scale=np.nanmax(means), label=name, linestyle="--", linewidth=1)
        ax.set(xlim=across, ylim=up)
        make_room(ax, 0.27, "bottom")


@styled
def learning_curves(result: xr.Dataset, ax: Axes | None = None, of: str = "precision") -> Figure:
    """The mean at each checkpoint, for a few values of one axis."""
    figure, ax = panel(ax)
    (dim,) = axes_of(result)
    steps = _spread(result.sizes[dim], MOST_CURVES)
    ordered = _numeric(result[dim]) or len(steps) > len(COLOURS)
    for i, colour in zip(steps, shades(len(steps)) if ordered else COLOURS, strict=False):
        part = result.isel({dim: i})
        mean = mean_and_sem(by_replicate(part[f"{of}_curve"], "checkpoint"))[0]
        ax.plot(part.checkpoint_trial, mean, color=colour, label=_short(result[dim].values[i]))
    ax.set_ylabel(_title(of))
    trial_axis(ax)
    ax.legend(title=dim, labelspacing=0.25)
    return figure


@styled
def heat_map(
    result: xr.Dataset, ax: Axes | None = None, of: str = "precision", **limits: float
) -> Figure:
    """The mean over two axes. Along the target, a ring marks each row's best cell."""
    figure, ax = panel(ax)
    across, up = sorted(axes_of(result), key=lambda dim: dim != target_axis(result))
    result = result.sortby([dim for dim in (across, up) if _numeric(result[dim])])
    mean = mean_and_sem(by_replicate(result[of], up, across))[0]
    image = ax.imshow(mean, origin="lower", aspect="auto", interpolation="nearest", **limits)  # type: ignore[arg-type]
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


@styled
def figure_4(result: xr.Dataset, reference: tuple[Any, Any] | None = None) -> Figure:
    """Figure 4 of Wilson et al. (2019), from a scan of the target alone."""
    figure = Figure(figsize=(8.8, 3.6))  # with fixed margins: finding them draws it all twice
    margins = {"left": 0.07, "right": 0.985, "bottom": 0.13, "top": 0.92, "wspace": 0.17}
    left, right = figure.subplots(1, 2, gridspec_kw=margins)
    if reference is not None:
        left.plot(*reference, "s", color=ORANGE, mfc="none", label="the authors' code", zorder=3)
    curve(result, left, theory=False)
    left.set_title("a   Precision after training")
    right.set(title="b   Accuracy after training", xlabel="Coherence", ylabel="Correct")
    rates, means = (mean_and_sem(result[n].values)[0] for n in ("training_error_rate", "precision"))
    if "test_correct" in result and np.isfinite(means).any():
        level = result.test_level.values
        smooth = np.linspace(0, level[-1], 200)
        chosen = np.nanargmin(rates), np.nanargmax(means), np.nanargmax(rates)
        for i, colour in zip(chosen, (GREEN, BLUE, ORANGE), strict=True):
            correct = mean_and_sem(result.test_correct.values[i].T)[0] / result.test_trials.values
            right.plot(level, correct, "o", color=colour, markersize=3)
            fitted = 0.5 + 0.5 * np.tanh(means[i] * smooth / 2)
            right.plot(smooth, fitted, color=colour, label=f"{rates[i]:.2f}")
        right.legend(title="Training error rate", loc="lower right")
    return figure


def _predicted(result: xr.Dataset) -> bool:
    return result.attrs.get("kind") == "prediction"


def _numeric(labels: xr.DataArray) -> bool:
    return labels.dtype.kind in "if"


def _positions(ax: Axes, labels: xr.DataArray) -> np.ndarray:
    """Where an axis's values lie along x, which is set up to suit them."""
    if not _numeric(labels):
        _ticks(ax.xaxis, labels)
        ax.set_xlim(-0.5, labels.size - 0.5)
        return np.arange(labels.size, dtype=float)
    ax.set_xlabel(str(labels.name))
    values = np.sort(labels.values)
    if values.size > 2 and 0 < 8 * values[0] < values[-1] and np.median(values) < values[-1] / 2.5:
        log_axis(ax)
    return labels.values.astype(float)


def _ticks(axis: Any, labels: xr.DataArray) -> None:
    step = math.ceil(labels.size / (MOST_TICKS if _numeric(labels) else 2 * MOST_TICKS))
    texts = [_short(value) for value in labels.values[::step]]
    tilt = {"rotation": 30, "ha": "right"} if axis.axis_name == "x" else {}
    axis.set_ticks(
        range(0, labels.size, step), texts, **tilt if len(texts) * max(map(len, texts)) > 40 else {}
    )
    axis.set_label_text(str(labels.name))


def _spread(count: int, most: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def _short(value: Any) -> str:
    # A legend drops a label that starts with an underscore, unless a space precedes it.
    return textwrap.fill(label(value)[:90], 30).replace("_", " _", label(value).startswith("_"))


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()
