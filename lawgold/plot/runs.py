"""The figure of a run, and each of its panels. Curves are means over replicates."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawgold._support.errors import InputError
from lawgold.plot.prediction import draw_learning, draw_prediction
from lawgold.plot.style import BLUE, GREY, ORANGE, THEORY, log_axis, panel, panels, styled
from lawgold.results.files import experiment_of
from lawgold.results.selections import as_run
from lawgold.results.summaries import status_counts
from lawgold.theory.meanfield.comparison import prediction_for

MAX_POINTS = 3000  # more than a panel can show


@styled
def summary(result: xr.Dataset, theory: bool = True) -> Figure:
    """The main figure of any result. `theory` draws the prediction over a run that has one."""
    from lawgold import plot

    experiment_of(result)  # refuses what is no result
    if name := result.attrs.get("figure"):  # an analysis names its own
        return getattr(plot, name)(result)
    _need(result, "precision")
    if set(result.precision.dims) - {"replicate"}:
        return plot.scan(result)
    result = as_run(result)
    experiment = experiment_of(result)
    if "precision_curve" in result and not {"checkpoint", "phase"} <= set(result.dims):
        raise InputError(
            "this figure needs the dimensions checkpoint and phase: select with lists."
        )
    prediction = prediction_for(result)[0] if theory else None
    checkpoints = result.sizes.get("checkpoint", 0)
    draws: list[Callable[..., Figure]] = [levels, accuracy] if checkpoints else []
    # A single precision is no curve, and the psychometric function states it as its slope.
    draws += [precision] if checkpoints > ("test_correct" in result) else []
    draws += [psychometric] if "test_correct" in result else []
    if "weight_profile" in result or ("preferred_direction" in result and "weights" in result):
        draws += [weights]
    if not draws:
        _need(result, "precision_curve")
    if len(draws) == 5:
        figure = Figure(figsize=(8, 6.2), layout="constrained")
        axes = list(figure.subplot_mosaic("ac;bc;de;de").values())
        axes[1:3] = axes[2], axes[1]
        axes[0].sharex(axes[1])
    else:
        figure, axes = panels(*((2, 2) if len(draws) == 4 else (1, len(draws))))
    for letter, draw, ax in zip("abcde", draws, axes, strict=False):
        draw(result, ax, prediction)
        ax.set_title(f"{letter}   {ax.get_title('left')}")
    if len(draws) == 5:
        axes[0].tick_params(labelbottom=False)
        axes[0].set_xlabel("")
    elif prediction is not None and checkpoints and precision not in draws:
        axes[0].legend(loc="upper right")  # to name the theory's line
    count = result.sizes["replicate"]
    name = f"{experiment.name}: " if experiment.name else ""
    mean = f", mean of {count:,} replicates" if count > 1 else ""
    mean = ", predicted by mean-field theory" if result.attrs["kind"] == "prediction" else mean
    figure.suptitle(f"{name}{experiment.learner.title}{mean}", fontsize=10)
    return figure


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
        return _block_middles(result), result.block_level.values.mean(0)
    step = -(-result.sizes["trial"] // MAX_POINTS)
    level = result.level.values.mean(0)
    # Unless the level moves gradually, single trials would fill the panel.
    if np.abs(np.diff(level)).sum() > 0.1 * level.size * np.ptp(level) and level.size > 200:
        step = max(step, level.size // 100)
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
            ax.plot(ends, [target] * 2, "--", color=THEORY, linewidth=0.8, label=label)
            ax.legend(loc="lower right")
            label = "_"
        start += stage.trials
    ax.set(title=title, ylabel="Correct", ylim=(min(0.5, running.min()) - 0.02, 1.01))
    _over_trials(ax, result)
    return figure


def _accuracies(result: xr.Dataset) -> tuple[np.ndarray, np.ndarray, str]:
    if "correct" not in result:
        running = result.block_accuracy.values.mean(0)
        return _block_middles(result), running, "Accuracy between checkpoints"
    count = result.sizes["trial"]
    window = max(min(100, count // 5), count // 100, 1)
    total = np.cumsum(np.r_[0, result.correct.values.mean(0)])
    step = -(-count // MAX_POINTS)
    trial = (np.arange(count - window + 1) + (window + 1) / 2)[::step]
    running = ((total[window:] - total[:-window]) / window)[::step]
    return trial, running, f"Accuracy in a window of {window:,} trials"


@styled
def precision(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None, **style: Any
) -> Figure:
    """Frozen precision at the checkpoints, with the SD over replicates."""
    figure, ax = panel(ax)
    result = as_run(result)
    style = {"color": BLUE, "marker": "o", "markersize": 3, **style}
    for phase in np.unique(result.checkpoint_phase):
        part = result.precision_curve[..., result.checkpoint_phase.values == phase]
        mean, sd = _mean_and_sd(part.values)
        ax.plot(part.checkpoint_trial, mean, **style)
        ax.fill_between(
            part.checkpoint_trial,
            mean - sd,
            mean + sd,
            color=style["color"],
            alpha=0.2,
            linewidth=0,
        )
        style.pop("label", None)
    if prediction is not None:
        draw_learning(ax, prediction, mean[-1])
    elif result.sizes["checkpoint"] == 1:
        ax.annotate(f"{mean[0]:.3g}", (part.checkpoint_trial[0], mean[0]), (-6, 0),
                    textcoords="offset points", ha="right", va="center")  # fmt: skip
    spread = " (± SD)" if result.sizes["replicate"] > 1 else ""
    ax.set(title=f"Frozen precision{spread}", ylabel="Precision")
    if (missing := np.isnan(result.precision_curve)).any():
        note = status_counts(result.status_curve.where(missing, 0))
        ax.set_title(f"Frozen precision{spread}\nno estimate: {note}")
    _over_trials(ax, result)
    return figure


@styled
def psychometric(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None
) -> Figure:
    """The frozen test and its logistic fit, before and after training."""
    figure, ax = panel(ax)
    result = as_run(result)
    _need(result, "test_correct")
    tests = [("after training", BLUE, result.test_correct, result.precision)]
    if "test_correct_curve" in result and result.checkpoint_trial[0] == 0:
        before = result.isel(checkpoint=0)
        tests.insert(
            0, ("before training", ORANGE, before.test_correct_curve, before.precision_curve)
        )
    level = result.test_level.values
    smooth = np.geomspace(level[0], level[-1], 200)
    for label, colour, correct, slopes in tests:
        slope = _mean_and_sd(slopes.values)[0]
        observed = correct.values.mean(0) / result.test_trials.values
        ax.plot(level, observed, "o", color=colour, label=f"{label}, slope {slope:.3g}")
        ax.plot(smooth, 0.5 + 0.5 * np.tanh(slope * smooth / 2), color=colour)
    if prediction is not None:
        draw_prediction(ax, level, prediction.test_correct / prediction.test_trials, label="_")
    log_axis(ax)
    name = experiment_of(result).learner.scale.name
    ax.set(title="Psychometric function", xlabel=name.capitalize(), ylabel="Correct")
    ax.legend(loc="upper left")
    return figure


@styled
def weights(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None
) -> Figure:
    """The trained weights by preferred direction: the first replicate's, and the mean of all."""
    figure, ax = panel(ax)
    result = as_run(result)
    if "weight_profile" in result:  # the result is itself a prediction
        ax.plot(result.direction, 1000 * result.weight_profile.values[0], color=BLUE, label="mean")
    else:
        _each_weight(ax, result)
    if prediction is not None:
        draw_prediction(ax, prediction.direction, 1000 * prediction.weight_profile, label="_")
    for i, stimulus in enumerate(experiment_of(result).stages[-1].task.directions):
        label = "_" if i else "stimuli"
        ax.axvline((stimulus + 180) % 360 - 180, color=THEORY, ls=":", linewidth=0.8, label=label)
    ax.set(title="Readout", xlabel="Preferred direction (°)", ylabel="Weight × 1000")
    ax.set_xticks(range(-180, 181, 90))
    ax.legend(loc="upper left")
    return figure


def _each_weight(ax: Axes, result: xr.Dataset) -> None:
    _need(result, "preferred_direction")
    direction, weight = result.preferred_direction.values, 1000 * result.weights.values
    shown = slice(None, None, -(-direction.shape[1] // 10_000))
    points = direction[0, shown], weight[0, shown]
    ax.plot(*points, ".", color=GREY, markersize=1.5, alpha=0.35, mew=0, rasterized=True)
    _, bins, counts = np.unique(np.rint(direction / 10), return_inverse=True, return_counts=True)
    means = (np.bincount(bins.ravel(), values.ravel()) / counts for values in (direction, weight))
    ax.plot(*means, color=BLUE, label="mean")


def _need(result: xr.Dataset, name: str) -> None:
    if name not in result:
        raise InputError(f"this figure needs {name}, which the result does not hold.")


def _over_trials(ax: Axes, result: xr.Dataset) -> None:
    ends = np.cumsum(result.phase_trials.values)
    for end in ends[:-1]:
        ax.axvline(end, color=GREY, linewidth=0.6)
    ax.set(xlabel="Trial", xlim=(-0.02 * ends[-1], 1.02 * ends[-1]))
    ax.locator_params("x", nbins=6 if ends[-1] < 1e5 else 4, integer=True)
    ax.xaxis.set_major_formatter("{x:,.0f}")


def _block_middles(result: xr.Dataset) -> np.ndarray:
    ends = result.block_end.values
    return (ends + np.r_[0, ends[:-1]]) / 2


def _binned(values: np.ndarray, step: int) -> np.ndarray:
    starts = np.arange(0, values.size, step)
    return np.add.reduceat(values, starts) / np.diff(np.r_[starts, values.size])


def _mean_and_sd(values: np.ndarray) -> tuple[Any, Any]:
    """Over the replicates that have a value."""
    known = np.ma.masked_invalid(values)
    return np.ma.filled(known.mean(0), np.nan), np.ma.filled(known.std(0), np.nan)
