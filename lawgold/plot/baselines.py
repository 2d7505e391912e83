"""The figures of the recipes that put the 85 % rule to each learner."""

from collections.abc import Mapping
from itertools import cycle
from typing import cast

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from lawgold._support.errors import InputError
from lawgold.learners.gradient.parameters import Gradient
from lawgold.learners.mlp.parameters import MLP
from lawgold.plot.scans import curve
from lawgold.plot.style import (
    BLUE,
    COLOURS,
    DASHED,
    DOTTED,
    GREEN,
    ORANGE,
    REFERENCE,
    THEORY,
    Line,
    letter_panels,
    log_axis,
    panel,
    panels,
    styled,
)
from lawgold.plot.theory import error_rates, gain_curve
from lawgold.results.cells import axes_of, by_replicate, mean_and_margin, mean_and_sem
from lawgold.results.description import experiment_of
from lawgold.results.order import block_starts, in_order, need
from lawgold.theory import analytic

ACHIEVED = "Training error rate achieved"
TARGET = "target_accuracy"

Points = tuple[ArrayLike, ArrayLike]  # error rates, and what was learned at each


def recipe_scan(result: xr.Dataset, *axes: str) -> xr.Dataset:
    """A recipe's result, with exactly the axes that its figure shows, and its targets falling."""
    result = in_order(result)
    if set(axes_of(result)) != set(axes):
        raise InputError(f"this figure needs a result with these axes alone: {list(axes)}.")
    for name in "precision", "training_error_rate":
        need(result, name, "replicate")
    return result.sortby(TARGET, ascending=False) if TARGET in axes else result


def means_by_target(result: xr.Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each target's error rate and precision, and half the width of the precision's interval."""
    rates = mean_and_sem(by_replicate(result.training_error_rate, TARGET))[0]
    return rates, *mean_and_margin(by_replicate(result.precision, TARGET))


@styled
def with_reference(
    result: xr.Dataset, reference: Points, source: str, ax: Axes | None = None
) -> Figure:
    """A scan of the target, and another program's error rates and precisions."""
    figure, axes = panel(ax)
    axes.plot(*reference, **REFERENCE | Line(label=source))
    curve(recipe_scan(result, TARGET), axes)
    if ax is None:
        figure.set_size_inches(4.8, 3.8)
        axes.set_title(experiment_of(result).learner.title)
    return figure


@styled
def figure_2(result: xr.Dataset, shown: tuple[float, ...] = (0.06, 0.16, 0.36)) -> Figure:
    """Figure 2 of Wilson et al. (2019), from a scan of the perceptron's target."""
    result = recipe_scan(result, TARGET)
    need(result, "precision_curve", "checkpoint")
    figure, (left, right) = panels(1, 2)
    figure.set_size_inches(8.8, 3.6)
    means, trial = result.precision_curve.mean("replicate").values, result.checkpoint_trial.values
    rates, trained = 1 - result.target_accuracy.values, trial > 0
    relative = (means / means.max(0))[:, trained].T
    mesh = left.pcolormesh(rates, trial[trained], relative, vmin=0, vmax=1, rasterized=True)
    figure.colorbar(mesh, ax=left, label="Share of that trial's best")
    left.axvline(best := analytic.optimal_error_rate(), **DASHED)
    left.set(title=f"a   Relative precision (dashed: {best:.4f})", ylabel="Trial")
    left.set_xlabel("Target error rate")

    rows = [abs(rates - rate).argmin() for rate in shown]
    # β² − β₀² = η·2Kt, so the theory's one free number is a slope through the origin.
    start, growth = means[0, 0], 2 * analytic.gain_factor(rates[rows])[:, None] * (trial - trial[0])
    rate = max(np.sum(growth * (means[rows] ** 2 - start**2)) / max(np.sum(growth**2), 1e-300), 0)
    smooth = np.linspace(trial[0], trial[-1], 300)
    for row, colour in zip(rows, COLOURS, strict=False):
        right.plot(trial, means[row], "o", color=colour, label=f"error rate {rates[row]:.2f}")
        theory = analytic.precision_at_fixed_error_rate(smooth - trial[0], rates[row], start, rate)
        label = f"theory, with η = {rate:.3g} fitted" if row == rows[-1] else "_"
        right.plot(smooth, theory, **DASHED | Line(label=label))
    right.set(title="b   Learning curves", xlabel="Trial", ylabel="Precision, cot θ")
    right.legend(loc="lower right")
    return figure


@styled
def figure_3(result: xr.Dataset, published: Mapping[str, Points]) -> Figure:
    """Figure 3 of Wilson et al. (2019), from a scan of the network's task and target."""
    result = recipe_scan(result, "task", TARGET)
    figure, axes = panels(1, result.sizes["task"])
    figure.set_size_inches(8.8, 3.8)
    for task, ax in zip(result.task.values, axes, strict=True):
        if task in published:
            ax.plot(*published[task], **REFERENCE | Line(label="published"))
        # The rule's curve is for precision, which test accuracy is not.
        part = result.sel(task=task)
        curve(part.assign(test_accuracy=part.precision), ax, "test_accuracy")
        ax.axvline(analytic.optimal_error_rate(), **DASHED | Line(label="85 % rule"))
        ax.set_title(task.capitalize())
        ax.legend().remove()
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    letter_panels(axes)
    network = cast(MLP, experiment_of(result).learner)
    figure.suptitle(f"Two-layer network on {network.data_title}", fontsize=10)
    return figure


@styled
def figure_4(result: xr.Dataset, reference: Points | None = None) -> Figure:
    """Figure 4 of Wilson et al. (2019), from a scan of the MT learner's target."""
    result = recipe_scan(result, TARGET)
    figure = Figure(figsize=(8.8, 3.6))  # with fixed margins: finding them draws it all twice
    margins = {"left": 0.07, "right": 0.985, "bottom": 0.13, "top": 0.92, "wspace": 0.17}
    left, right = figure.subplots(1, 2, gridspec_kw=margins)
    if reference is not None:
        left.plot(*reference, **REFERENCE | Line(label="the authors' code"))
    curve(result, left, theory=False)
    left.set_title("a   Precision after training")
    right.set(title="b   Accuracy after training", xlabel="Coherence", ylabel="Correct")
    rates, means, _ = means_by_target(result)
    if "test_correct" in result and np.isfinite(means).any():
        need(result, "test_correct", "test_level")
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


@styled
def fixed_and_adaptive(runs: Mapping[str, xr.Dataset], theory: Mapping[str, np.ndarray]) -> Figure:
    """Runs of one learner under several schedules. `theory` has precisions at their checkpoints."""
    figure, (left, right) = panels(1, 2)
    figure.set_size_inches(8.8, 3.6)
    for (name, run), colour, marker in zip(runs.items(), COLOURS, "osx", strict=False):
        run = recipe_scan(run)
        need(run, "precision_curve", "checkpoint")
        need(run, "block_accuracy", "block")
        ends = run.block_end.values
        if not np.array_equal(run.checkpoint_trial[-ends.size :], ends):
            raise InputError("this figure needs every checkpoint and every block.")
        kept = np.unique(np.geomspace(1, ends.size, 16).round().astype(int)) - 1
        precision = run.precision_curve.mean("replicate").values[-ends.size :][kept]
        style = Line(color=colour, marker=marker, markerfacecolor="none")
        left.plot(ends[kept], precision, **style | Line(linestyle="", label=name))
        errors = (1 - run.block_accuracy.mean("replicate").values) * (ends - block_starts(run))
        rates = np.diff(errors.cumsum()[kept], prepend=0) / np.diff(ends[kept], prepend=0)
        right.plot(ends[kept], rates, **style | Line(linewidth=1))
    for (name, values), line in zip(theory.items(), ("-", "--"), strict=True):
        left.plot(ends, values[-ends.size :], line, color=THEORY, linewidth=1, label=name)
    for ax in left, right:
        log_axis(ax)
        ax.xaxis.set_major_formatter("{x:,.0f}")
    log_axis(left, "y")
    left.set(title="a   Precision (the theory has nothing fitted)", xlabel="Trial", ylabel="β")
    right.set(title="b   Errors since the point before", xlabel="Trial", ylabel="Error rate")
    left.legend(loc="upper left")
    return figure


@styled
def noise_shapes(result: xr.Dataset) -> Figure:
    """A scan of the gradient learner's noise and target, beside the theory."""
    result = recipe_scan(result, "noise", TARGET)
    experiment = experiment_of(result)
    learner = cast(Gradient, experiment.learner)
    given = learner.initial_precision, learner.learning_rate
    figure, axes = panels(1, result.sizes["noise"])
    for noise, colour, ax in zip(result.noise.values, cycle(COLOURS), axes):
        means = means_by_target(result.sel(noise=noise))
        ax.errorbar(*means, fmt="o", color=colour, label="staircase, with 95 % intervals")
        trials, rates = experiment.total_trials, error_rates()
        theory = analytic.precision_at_fixed_error_rate(trials, rates, *given, str(noise))
        ax.plot(rates, theory, color=THEORY, linewidth=1, label="theory, nothing fitted")
        best = analytic.optimal_error_rate(str(noise))
        ax.axvline(best, **DOTTED | Line(label=f"its optimum, {best:.4f}"))
        ax.set(title=f"{noise.capitalize()} noise", xlabel=ACHIEVED, ylabel="Precision, β")
        ax.legend(loc="lower center", frameon=True, framealpha=1)
    letter_panels(axes)
    return figure


@styled
def relative_skill(scans: Mapping[str, xr.Dataset], ax: Axes | None = None) -> Figure:
    """Each learner's precision over its best, against the error rate that it achieved."""
    figure, axes = panel(ax)
    for name, result in scans.items():
        rates, means, margins = means_by_target(recipe_scan(result, TARGET))
        best = np.nanmax(means)
        axes.errorbar(rates, means / best, margins / best, fmt="o-", lw=1, markersize=3, label=name)
    gain_curve(axes, label="theory (peak scaled to 1)", linestyle="--", linewidth=1)
    axes.axvline(analytic.optimal_error_rate(), **DOTTED)
    axes.set(
        xlabel=ACHIEVED, ylabel="Skill over the learner's best (95 % interval)", ylim=(0.3, 1.02)
    )
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15))
    if ax is None:
        figure.set_size_inches(6, 5.6)
    return figure
