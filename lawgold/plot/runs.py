"""The figure of a run, and each of its panels. Curves are means over replicates.

With several conditions each has a colour. Otherwise orange is before training, and blue after.
"""

import math
from collections.abc import Callable
from string import ascii_lowercase
from typing import Unpack

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from lawgold import plot
from lawgold._numerics.angles import wrap
from lawgold._support.status import Status, threshold_accuracy
from lawgold._support.text import printable
from lawgold.plot.labelled import legend
from lawgold.plot.pools import confusion, pool_weights
from lawgold.plot.prediction import LABEL, draw_learning, draw_prediction
from lawgold.plot.sides import bias_curve, choice_curve
from lawgold.plot.style import (
    BLUE,
    DASHED,
    DOTTED,
    GREY,
    SHARED,
    Line,
    heading,
    letter_panels,
    log_axis,
    make_room,
    panel,
    panels,
    sheet,
    styled,
)
from lawgold.plot.training import Part, before_and_after, over_checkpoints, over_trials, parts_of
from lawgold.results.bias import is_biased
from lawgold.results.cells import axes_of, is_prediction, mean_and_sem
from lawgold.results.conditions import (
    MOST_SHOWN,
    name_of,
    names_in,
    own_trials,
    track_in,
)
from lawgold.results.description import check_is_result, experiment_of
from lawgold.results.order import block_starts, need
from lawgold.results.selections import as_run
from lawgold.results.summaries import status_counts
from lawgold.theory.meanfield.comparison import prediction_for

MAX_POINTS = 3000  # more than a panel can show
MAX_WEIGHTS = 10_000
BINS = 100  # for a level that jumps about
WINDOW = 100  # trials of the running accuracy, in a run of a usual length
TARGET = DASHED | Line(color=GREY, label="target")  # black would be a theory
SPARSE = 0.25  # a window with less than this share of a condition's most trials is left out
DIRECTION_BIN = 10  # degrees


@styled
def summary(result: xr.Dataset, theory: bool = True) -> Figure:
    """The main figure of any result.

    Args:
        result: A run, a scan, a prediction or an analysis.
        theory: Whether to draw the prediction over a run that has one.

    Returns:
        The figure.
    """
    if name := getattr(result, "attrs", {}).get("figure"):  # an analysis or a fit names its own
        return getattr(plot, name)(result)
    check_is_result(result)
    need(result, "precision")
    if axes_of(result):
        return plot.scan(result)
    result = as_run(result)
    prediction = prediction_for(result)[0] if theory else None
    draws = _panels(result)
    figure, axes = _layout(len(draws), stacked := levels in draws and len(draws) in (5, 7))
    for draw, ax in zip(draws, axes, strict=True):
        draw(result, ax, prediction)
    letter_panels(axes)
    if stacked:
        axes[0].tick_params(labelbottom=False)
        axes[0].set_xlabel("")
    elif prediction is not None and levels in draws and precision not in draws:
        axes[0].legend(loc="upper right")  # to name the theory's line
    heading(figure, _title(result))
    return figure


def _layout(count: int, stacked: bool) -> tuple[Figure, list[Axes]]:
    """If `stacked`, the first two panels share the room of one, and their x axis."""
    if not stacked:
        return panels(count // 2, 2) if count in (4, 6) else panels(1, count)
    letters = ascii_lowercase[:count]
    rows = [letters[k : k + 2] for k in range(3, count, 2)]
    figure = sheet(2.6 * (1 + len(rows)))
    mosaic = figure.subplot_mosaic(";".join(["ac", "bc", *np.repeat(rows, 2)]))
    mosaic["a"].sharex(mosaic["b"])
    return figure, [mosaic[letter] for letter in letters]


def _panels(result: xr.Dataset) -> list[Callable[..., Figure]]:
    tested, trained = "test_correct" in result, "precision_curve" in result
    if trained or not tested:
        need(result, "precision_curve", "checkpoint")
    draws: list[Callable[..., Figure]] = [levels, accuracy] if trained else []
    # A single precision is no curve, and the psychometric function states it.
    if trained and (result.sizes["checkpoint"] > 1 or not tested):
        draws.append(precision)
    if tested:
        draws.append(psychometric)
    if "weight_profile" in result or ("preferred_direction" in result and "weights" in result):
        draws.append(weights)
    if "confusion" in result:
        draws.append(confusion)
    if is_biased(result):
        draws.append(choice_curve)
        if precision in draws and "p_plus_curve" in result:
            draws.append(bias_curve)
    return draws


def _title(result: xr.Dataset) -> str:
    experiment, count = experiment_of(result), result.sizes["replicate"]
    title = experiment.title
    if experiment.name:
        title = f"{printable(experiment.name)}: {title}"
    if len(names := names_in(result)) == 1:
        title += f", condition {printable(names[0])}"
    elif len(names) > MOST_SHOWN:
        title += f", {MOST_SHOWN} of {len(names):,} conditions"
    if is_prediction(result):
        return f"{title}, predicted by mean-field theory"
    return f"{title}, mean of {count:,} replicates" if count > 1 else title


@styled
def levels(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None
) -> Figure:
    """The level over training.

    Args:
        result: A run.
        ax: Axes to draw in. By default a new figure is made.
        prediction: What `lg.predict` gave for the same experiment, to draw over the run.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    result = as_run(result)
    scale = experiment_of(result).learner.scale
    for part in parts_of(result, prediction):
        _over_training(ax, part, _levels, theory=LABEL)
    if scale.steps != "linear" and 0 < 4 * ax.dataLim.y0 < ax.dataLim.y1:
        log_axis(ax, "y")
    ax.set(title="Schedule", ylabel=scale.name.capitalize())
    over_trials(ax, result)
    return figure


def _over_training(
    ax: Axes, part: Part, curve: Callable[[xr.Dataset], tuple[np.ndarray, np.ndarray]], theory: str
) -> None:
    trial, value = curve(part.result)
    known = np.pad(np.isfinite(value), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]  # a line would not show these
    (line,) = ax.plot(trial, value, color=part.colour, linewidth=1, label=part.label)
    if alone.any():
        line.set(marker="o", markevery=alone)
    if part.prediction is not None:
        draw_prediction(ax, *curve(part.prediction), color=part.theory, label=theory)


def _has_trials(result: xr.Dataset, name: str) -> bool:
    """A prediction's trials are means over the conditions, so those are drawn by block."""
    return name in result and not (is_prediction(result) and names_in(result))


def _levels(result: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    if not _has_trials(result, "level"):
        return _by_block(result, "block_level")
    need(result, "level", "trial")
    own = own_trials(result)
    level, shown = (result.level.values * own).mean(0), own.mean(0)
    step = math.ceil(level.size / MAX_POINTS)
    # Unless the level moves gradually, single trials would fill the panel.
    jumps = np.abs(np.diff(level)).sum() > 0.1 * level.size * np.ptp(level)
    if (jumps and level.size > 2 * BINS) or not own.all():
        step = max(step, level.size // BINS)
    shown = _binned(shown, step)
    return _binned(result.trial.values, step), _binned(level, step) / np.where(shown, shown, np.nan)


@styled
def accuracy(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None
) -> Figure:
    """Running accuracy over training, beside its target.

    Args:
        result: A run.
        ax: Axes to draw in. By default a new figure is made.
        prediction: What `lg.predict` gave for the same experiment, to draw over the run.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    result = as_run(result)
    stages, targets = experiment_of(result).stages, set()
    ends = np.cumsum([0, *(stage.trials for stage in stages)])
    for part in parts_of(result, prediction):
        _over_training(ax, part, _accuracies, theory="_")
        for number, stage in enumerate(stages):
            track = track_in(stage, name_of(part.result))
            if track and track.share and track.schedule.target is not None:
                targets.add((number, track.schedule.target))
    lowest = min(1 / stages[0].choices, ax.dataLim.y0)
    for number, target in sorted(targets):
        (line,) = ax.plot(ends[number : number + 2], [target] * 2, **TARGET)
    if targets:
        ax.legend(handles=[line], loc="lower right")
    title = "Accuracy between checkpoints"
    if _has_trials(result, "correct"):
        title = f"Accuracy in a window of {_window(result):,} trials"
    ax.set(title=title, ylabel="Proportion correct", ylim=(lowest - 0.02, 1.01))
    over_trials(ax, result, named=False)
    return figure


def _window(result: xr.Dataset) -> int:
    count = result.sizes["trial"]
    return max(min(WINDOW, count // 5), count // WINDOW, 1)


def _accuracies(result: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    if not _has_trials(result, "correct"):
        return _by_block(result, "block_accuracy")
    need(result, "correct", "trial")
    window, step = _window(result), math.ceil(result.sizes["trial"] / MAX_POINTS)

    def running(values: np.ndarray) -> np.ndarray:
        total = np.cumsum(np.r_[0, values])
        return ((total[window:] - total[:-window]) / window)[::step]

    own = own_trials(result)
    correct, shown = running((result.correct.values * own).sum(0)), running(own.sum(0))
    enough = shown > SPARSE * shown.max()
    return running(result.trial.values), correct / np.where(enough, shown, np.nan)


@styled
def precision(
    result: xr.Dataset,
    ax: Axes | None = None,
    prediction: xr.Dataset | None = None,
    **style: Unpack[Line],
) -> Figure:
    """Frozen precision at the checkpoints, with the SD over replicates.

    Args:
        result: A run.
        ax: Axes to draw in. By default a new figure is made.
        prediction: What `lg.predict` gave for the same experiment, to draw over the run.
        **style: Options of `Axes.plot`.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    result = as_run(result)
    need(result, "precision_curve", "checkpoint")
    parts = parts_of(result, prediction)
    for part in parts:
        curve = part.result.precision_curve
        over_checkpoints(ax, curve, **Line(color=part.colour, label=part.label) | style)
        trial, last = curve.checkpoint_trial.values[-1], mean_and_sem(curve.values[:, -1])[0].item()
        if part.prediction is not None:
            draw_learning(ax, part.prediction, trial, last, part.theory)
        elif result.sizes["checkpoint"] == 1:
            ax.annotate(f"{last:.3g}", (trial, last), (-6, 0),
                        textcoords="offset points", ha="right", va="center")  # fmt: skip
    if len(parts) > 1:
        legend(ax, loc="best", ncols=math.ceil(len(parts) / 6))
    title = "Frozen precision (± SD)" if result.sizes["replicate"] > 1 else "Frozen precision"
    if "status_curve" in result:
        status = result.status_curve
        missing = np.isnan(result.precision_curve) | (status == Status.NOT_TESTED)
        if problems := status_counts(status.where(missing, Status.OK.value)):
            title += f"\nno estimate: {problems}"
    ax.set(title=title, ylabel="Precision")
    over_trials(ax, result)
    return figure


@styled
def psychometric(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None
) -> Figure:
    """The learner's own curve and its threshold, before and after training.

    Args:
        result: A run.
        ax: Axes to draw in. By default a new figure is made.
        prediction: What `lg.predict` gave for the same experiment, to draw over the run.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    result = as_run(result)
    need(result, "test_correct", "test_level")
    parts = parts_of(result, prediction)
    for part in parts:
        for test, line in before_and_after(part, alone=len(parts) == 1):
            _frozen_test(ax, test, line)
        if part.prediction is not None:
            predicted = part.prediction.test_correct / part.prediction.test_trials
            draw_prediction(ax, part.prediction.test_level, predicted, color=part.theory, label="_")
    choices = experiment_of(result).choices
    ax.axhline(threshold_accuracy(choices), **DOTTED)
    if choices > 2:
        ax.axhline(1 / choices, color=GREY, linewidth=0.6, label=f"chance, 1/{choices}")
    log_axis(ax)
    name = experiment_of(result).learner.scale.name
    ax.set(title="Psychometric function", xlabel=name.capitalize(), ylabel="Proportion correct")
    ax.set_yticks([tick for tick in ax.get_yticks()[1:-1] if tick < 1.001])
    make_room(ax, 0.17 if choices == 2 else 0.22)
    legend(ax, loc="upper left", fontsize=6.5 if len(parts) < 4 else 5.5)
    return figure


def _frozen_test(ax: Axes, test: xr.Dataset, line: Line) -> None:
    """One test: the curve, any sampled counts, and the threshold."""
    for name in "precision", "threshold":
        need(test, name)
    level, colour = test.test_level.values, line["color"]
    counted = own = test.test_correct.values.mean(0) / test.test_trials.values
    if experiment_of(test).evaluation.method != "expected":
        ax.plot(level, counted, "o", color=colour, markersize=3)
    if "p_plus" in test:
        need(test, "p_plus", "signed_level")
        p_plus = test.p_plus.mean("replicate")
        plus, minus = (p_plus.reindex(signed_level=side * level).values for side in (1, -1))
        own = (plus + 1 - minus) / 2 if np.isfinite(plus).any() else counted
    label = f"{line['label']}: precision " + f"{test.precision.mean().item():.3g}".replace("-", "−")
    # A mean over only those learners that have a threshold would flatter the curve.
    if np.isfinite(threshold := test.threshold.values.mean()):
        height = threshold_accuracy(experiment_of(test).choices)
        ax.plot(threshold, height, "D", color=colour, markerfacecolor="white", zorder=4)
        label += f", threshold ◇ {threshold:.3g}"
    ax.plot(level, own, **line | Line(label=label))


@styled
def weights(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None
) -> Figure:
    """The trained weights by preferred direction: the first replicate's, and the mean of all.

    Args:
        result: A run.
        ax: Axes to draw in. By default a new figure is made.
        prediction: What `lg.predict` gave for the same experiment, to draw over the run.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    result = as_run(result)
    if experiment_of(result).stages[-1].pools > 1:
        pool_weights(ax, result)
        return figure
    parts, stage = parts_of(result), experiment_of(result).stages[-1]
    colour = BLUE if len(parts) == 1 else SHARED  # the conditions share one readout
    if "weight_profile" in result:  # the result is itself a prediction
        need(result, "weight_profile", "direction")
        ax.plot(
            result.direction, 1000 * result.weight_profile.values[0], color=colour, label="mean"
        )
    else:
        _each_weight(ax, result, colour)
    if prediction is not None:
        draw_prediction(ax, prediction.direction, 1000 * prediction.weight_profile, label="_")
    stimuli = [
        (direction, part.colour if len(parts) > 1 else GREY)
        for part in parts
        if (track := track_in(stage, name_of(part.result)))
        for direction in track.task.directions
    ]
    for i, (direction, shade) in enumerate(stimuli):
        line = DOTTED | Line(color=shade, label="_" if i else "stimuli")
        ax.axvline(wrap(direction).item(), **line)
    ax.set(title="Readout", xlabel="Preferred direction (°)", ylabel="Weight × 1000")
    ax.set_xticks(range(-180, 181, 90))
    ax.legend(loc="upper left", frameon=True)
    return figure


def _each_weight(ax: Axes, result: xr.Dataset, colour: ColorType) -> None:
    for name in "preferred_direction", "weights":
        need(result, name, "neuron")
    direction, weight = result.preferred_direction.values, 1000 * result.weights.values
    shown = slice(None, None, math.ceil(direction.shape[1] / MAX_WEIGHTS))
    points = direction[0, shown], weight[0, shown]
    ax.plot(*points, ".", color=GREY, markersize=1.5, alpha=0.35, mew=0, rasterized=True)
    _, bins, counts = np.unique(
        np.rint(direction / DIRECTION_BIN), return_inverse=True, return_counts=True
    )
    means = (np.bincount(bins.ravel(), values.ravel()) / counts for values in (direction, weight))
    ax.plot([], [], ".", color=GREY, markersize=2, label="neurons")
    ax.plot(*means, color=colour, label="mean")


def _by_block(result: xr.Dataset, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The middle of each block, and a variable's mean there."""
    need(result, name, "block")
    return (block_starts(result) + result.block_end.values) / 2, result[name].values.mean(0)


def _binned(values: np.ndarray, step: int) -> np.ndarray:
    starts = np.arange(0, values.size, step)
    return np.add.reduceat(values, starts) / np.diff(np.r_[starts, values.size])
