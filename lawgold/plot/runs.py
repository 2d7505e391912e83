"""The figure of a run, and each of its panels. Curves are means over replicates."""

import math
from collections.abc import Callable
from typing import Unpack

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawgold import plot
from lawgold._numerics.angles import wrap
from lawgold._support.status import THRESHOLD_ACCURACY
from lawgold._support.text import printable
from lawgold.plot.conditions import band
from lawgold.plot.prediction import draw_learning, draw_prediction
from lawgold.plot.style import (
    BLUE,
    DASHED,
    DOTTED,
    GREY,
    ORANGE,
    Line,
    letter_panels,
    log_axis,
    make_room,
    panel,
    panels,
    styled,
)
from lawgold.results.cells import axes_of, is_prediction, mean_and_sem
from lawgold.results.description import check_is_result, experiment_of
from lawgold.results.order import block_starts, need
from lawgold.results.selections import as_run
from lawgold.results.summaries import status_counts
from lawgold.theory.meanfield.comparison import prediction_for

MAX_POINTS = 3000  # more than a panel can show
MAX_WEIGHTS = 10_000
BINS = 100  # for a level that jumps about
WINDOW = 100  # trials of the running accuracy, in a run of a usual length
DIRECTION_BIN = 10  # degrees


@styled
def summary(result: xr.Dataset, theory: bool = True) -> Figure:
    """The main figure of any result. `theory` draws the prediction over a run that has one."""
    check_is_result(result)
    if name := result.attrs.get("figure"):  # an analysis names its own
        return getattr(plot, name)(result)
    need(result, "precision")
    if axes_of(result):
        return plot.scan(result)
    result = as_run(result)
    prediction = prediction_for(result)[0] if theory else None
    draws = _panels(result)
    if len(draws) == 5:
        figure = Figure(figsize=(8, 6.2), layout="constrained")
        mosaic = figure.subplot_mosaic("ac;bc;de;de")
        axes = [mosaic[letter] for letter in "abcde"]
        axes[0].sharex(axes[1])
    elif len(draws) == 4:
        figure, axes = panels(2, 2)
    else:
        figure, axes = panels(1, len(draws))
    for draw, ax in zip(draws, axes, strict=True):
        draw(result, ax, prediction)
    letter_panels(axes)
    if len(draws) == 5:
        axes[0].tick_params(labelbottom=False)
        axes[0].set_xlabel("")
    elif prediction is not None and levels in draws and precision not in draws:
        axes[0].legend(loc="upper right")  # to name the theory's line
    figure.suptitle(_title(result), fontsize=10)
    return figure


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
    return draws


def _title(result: xr.Dataset) -> str:
    experiment, count = experiment_of(result), result.sizes["replicate"]
    title = experiment.learner.title
    if experiment.name:
        title = f"{printable(experiment.name)}: {title}"
    if is_prediction(result):
        return f"{title}, predicted by mean-field theory"
    return f"{title}, mean of {count:,} replicates" if count > 1 else title


@styled
def levels(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None
) -> Figure:
    """The level over training."""
    figure, ax = panel(ax)
    result = as_run(result)
    scale = experiment_of(result).learner.scale
    trial, level = _levels(result)
    ax.plot(trial, level, linewidth=1, marker="o" if level.size == 1 else "")
    if prediction is not None:
        draw_prediction(ax, *_levels(prediction))
    if scale.steps != "linear" and 0 < 4 * level.min() < level.max():
        log_axis(ax, "y")
    ax.set(title="Schedule", ylabel=scale.name.capitalize())
    _over_trials(ax, result)
    return figure


def _levels(result: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    if "level" not in result:
        return _by_block(result, "block_level")
    need(result, "level", "trial")
    level = result.level.values.mean(0)
    step = math.ceil(level.size / MAX_POINTS)
    # Unless the level moves gradually, single trials would fill the panel.
    jumps = np.abs(np.diff(level)).sum() > 0.1 * level.size * np.ptp(level)
    if jumps and level.size > 2 * BINS:
        step = max(step, level.size // BINS)
    return _binned(result.trial.values, step), _binned(level, step)


@styled
def accuracy(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None
) -> Figure:
    """Running accuracy over training, beside its target."""
    figure, ax = panel(ax)
    result = as_run(result)
    trial, running, title = _accuracies(result)
    ax.plot(trial, running, linewidth=1, marker="o" if running.size == 1 else "")
    if prediction is not None:
        draw_prediction(ax, *_accuracies(prediction)[:2], label="_")
    start, label = 0, "target"
    for stage in experiment_of(result).stages:
        if (target := stage.schedule.target) is not None:
            ends = [start, start + stage.trials]
            ax.plot(ends, [target] * 2, **DASHED | Line(label=label))
            ax.legend(loc="lower right")
            label = "_"
        start += stage.trials
    ax.set(title=title, ylabel="Correct", ylim=(min(0.5, running.min()) - 0.02, 1.01))
    _over_trials(ax, result)
    return figure


def _accuracies(result: xr.Dataset) -> tuple[np.ndarray, np.ndarray, str]:
    if "correct" not in result:
        return *_by_block(result, "block_accuracy"), "Accuracy between checkpoints"
    need(result, "correct", "trial")
    count = result.sizes["trial"]
    window = max(min(WINDOW, count // 5), count // WINDOW, 1)

    def running(values: np.ndarray) -> np.ndarray:
        total = np.cumsum(np.r_[0, values])
        return ((total[window:] - total[:-window]) / window)[:: math.ceil(count / MAX_POINTS)]

    title = f"Accuracy in a window of {window:,} trials"
    return running(result.trial.values), running(result.correct.values.mean(0)), title


@styled
def precision(
    result: xr.Dataset,
    ax: Axes | None = None,
    prediction: xr.Dataset | None = None,
    **style: Unpack[Line],
) -> Figure:
    """Frozen precision at the checkpoints, with the SD over replicates."""
    figure, ax = panel(ax)
    result = as_run(result)
    need(result, "precision_curve", "checkpoint")
    style = Line(color=BLUE, marker="o", markersize=3) | style
    for phase in np.unique(result.checkpoint_phase):
        part = result.precision_curve.isel(checkpoint=result.checkpoint_phase.values == phase)
        band(ax, part.checkpoint_trial, part, **style)
        style.pop("label", None)
    trial, last = part.checkpoint_trial.values[-1], mean_and_sem(part.values[:, -1])[0].item()
    if prediction is not None:
        draw_learning(ax, prediction, trial, last)
    elif result.sizes["checkpoint"] == 1:
        ax.annotate(f"{last:.3g}", (trial, last), (-6, 0),
                    textcoords="offset points", ha="right", va="center")  # fmt: skip
    title = "Frozen precision (± SD)" if result.sizes["replicate"] > 1 else "Frozen precision"
    if (missing := np.isnan(result.precision_curve)).any() and "status_curve" in result:
        title += f"\nno estimate: {status_counts(result.status_curve.where(missing, 0))}"
    ax.set(title=title, ylabel="Precision")
    _over_trials(ax, result)
    return figure


@styled
def psychometric(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None
) -> Figure:
    """The learner's own curve and its threshold, before and after training."""
    figure, ax = panel(ax)
    result = as_run(result)
    need(result, "test_correct", "test_level")
    checkpoints = np.ravel(result.get("checkpoint_trial", []))
    first, last = (experiment_of(result).stages[n].task for n in (0, -1))
    before, after = "before", "after"
    if first != last:
        before, after = f"before, {first.label}", f"after, {last.label}"
    if "test_correct_curve" in result and checkpoints.size > 1 and checkpoints[0] == 0:
        _frozen_test(ax, result.isel(checkpoint=0), "_curve", before, ORANGE)
    _frozen_test(ax, result, "", after, BLUE)
    if prediction is not None:
        predicted = prediction.test_correct / prediction.test_trials
        draw_prediction(ax, prediction.test_level, predicted, label="_")
    ax.axhline(THRESHOLD_ACCURACY, **DOTTED)
    log_axis(ax)
    name = experiment_of(result).learner.scale.name
    ax.set(title="Psychometric function", xlabel=name.capitalize(), ylabel="Correct")
    ax.set_yticks([tick for tick in ax.get_yticks()[1:-1] if tick < 1.001])
    make_room(ax, 0.15)
    ax.legend(loc="upper left")
    return figure


def _frozen_test(ax: Axes, result: xr.Dataset, suffix: str, when: str, colour: str) -> None:
    """One test, whose variables end in `suffix`: the curve, any sampled counts, the threshold."""
    for name in "precision", "threshold":
        need(result, name + suffix)
    level = result.test_level.values
    counted = own = result[f"test_correct{suffix}"].values.mean(0) / result.test_trials.values
    if experiment_of(result).evaluation.method != "expected":
        ax.plot(level, counted, "o", color=colour, markersize=3)
    if f"p_plus{suffix}" in result:
        need(result, f"p_plus{suffix}", "signed_level")
        p_plus = result[f"p_plus{suffix}"].mean("replicate")
        plus, minus = (p_plus.reindex(signed_level=side * level).values for side in (1, -1))
        own = (plus + 1 - minus) / 2 if np.isfinite(plus).any() else counted
    label = f"{when}: precision {result[f'precision{suffix}'].mean().item():.3g}"
    # A mean over only those learners that have a threshold would flatter the curve.
    if np.isfinite(threshold := result[f"threshold{suffix}"].values.mean()):
        ax.plot(threshold, THRESHOLD_ACCURACY, "D", color=colour, markerfacecolor="white", zorder=4)
        label += f", threshold ◇ {threshold:.3g}"
    ax.plot(level, own, color=colour, linewidth=2.6, label=label)  # wider than the theory's


@styled
def weights(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None
) -> Figure:
    """The trained weights by preferred direction: the first replicate's, and the mean of all."""
    figure, ax = panel(ax)
    result = as_run(result)
    if "weight_profile" in result:  # the result is itself a prediction
        need(result, "weight_profile", "direction")
        ax.plot(result.direction, 1000 * result.weight_profile.values[0], color=BLUE, label="mean")
    else:
        _each_weight(ax, result)
    if prediction is not None:
        draw_prediction(ax, prediction.direction, 1000 * prediction.weight_profile, label="_")
    for i, stimulus in enumerate(experiment_of(result).stages[-1].task.directions):
        label = "_" if i else "stimuli"
        ax.axvline(wrap(stimulus).item(), **DOTTED | Line(label=label))
    ax.set(title="Readout", xlabel="Preferred direction (°)", ylabel="Weight × 1000")
    ax.set_xticks(range(-180, 181, 90))
    ax.legend(loc="upper left")
    return figure


def _each_weight(ax: Axes, result: xr.Dataset) -> None:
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
    ax.plot(*means, color=BLUE, label="mean")


def _over_trials(ax: Axes, result: xr.Dataset) -> None:
    ends = np.cumsum([stage.trials for stage in experiment_of(result).stages])
    for end in ends[:-1]:
        ax.axvline(end, color=GREY, linewidth=0.6)
    ax.set(xlabel="Trial", xlim=(-0.02 * ends[-1], 1.02 * ends[-1]))
    ax.locator_params("x", nbins=6 if ends[-1] < 1e5 else 4, integer=True)
    ax.xaxis.set_major_formatter("{x:,.0f}")


def _by_block(result: xr.Dataset, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The middle of each block, and a variable's mean there."""
    need(result, name, "block")
    return (block_starts(result) + result.block_end.values) / 2, result[name].values.mean(0)


def _binned(values: np.ndarray, step: int) -> np.ndarray:
    starts = np.arange(0, values.size, step)
    return np.add.reduceat(values, starts) / np.diff(np.r_[starts, values.size])
