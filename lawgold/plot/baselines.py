"""The figures of the recipes that put the 85 % rule to each learner."""

import textwrap
from collections.abc import Mapping
from typing import Unpack, cast

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from lawgold._support.errors import InputError
from lawgold.analysis.optimum import Optimum, optimum
from lawgold.learners.gradient.parameters import Gradient
from lawgold.learners.mlp.parameters import MLP
from lawgold.plot.labelled import trial_axis
from lawgold.plot.optima import draw_targets, mark_optimum
from lawgold.plot.scans import curve
from lawgold.plot.style import (
    AMBER,
    BLUE,
    COLOURS,
    DASHED,
    DOTTED,
    GREEN,
    REFERENCE,
    SHARED,
    THEORY,
    WIDTH,
    Line,
    Sheet,
    distinct,
    heading,
    letter_panels,
    log_axis,
    panel,
    panels,
    shades,
    shared_legend,
    styled,
)
from lawgold.plot.theory import error_rates, gain_curve
from lawgold.results.cells import axes_of, by_replicate, mean_and_margin, mean_and_sem
from lawgold.results.description import experiment_of
from lawgold.results.order import block_starts, in_order, need
from lawgold.theory import analytic

ACHIEVED = "Training error rate achieved"
SKILL = "Skill over its best (95 % interval)"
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


def skill_curve(ax: Axes, result: xr.Dataset, **line: Unpack[Line]) -> None:
    """A scan of the target, with its best mean scaled to 1."""
    result = recipe_scan(result, TARGET)
    _, means, margins = means_by_target(result)
    rates, best = by_replicate(result.training_error_rate, TARGET), np.nanmax(means)
    line = Line(linewidth=0.9, markersize=2.5) | line
    draw_targets(ax, result[TARGET].values, rates, means / best, margins / best, **line)


@styled
def with_reference(
    result: xr.Dataset, reference: Points, source: str, ax: Axes | None = None
) -> Figure:
    """A scan of the target, and another program's error rates and precisions."""
    figure, axes = panel(ax)
    axes.plot(*reference, **REFERENCE | Line(label=source))
    curve(recipe_scan(result, TARGET), axes)
    if ax is None:
        figure.set_figheight(3.2)
        axes.set_title(experiment_of(result).learner.title)
    return figure


@styled
def figure_2(result: xr.Dataset, shown: tuple[float, ...] = (0.06, 0.16, 0.36)) -> Figure:
    """Figure 2 of Wilson et al. (2019), from a scan of the perceptron's target."""
    result = recipe_scan(result, TARGET)
    need(result, "precision_curve", "checkpoint")
    figure, (left, right) = panels(1, 2, height=2.9)
    means, trial = result.precision_curve.mean("replicate").values, result.checkpoint_trial.values
    rates, trained = 1 - result.target_accuracy.values, trial > 0
    relative = (means / means.max(0))[:, trained].T
    mesh = left.pcolormesh(rates, trial[trained], relative, vmin=0, vmax=1, rasterized=True)
    figure.colorbar(mesh, ax=left, label="Precision, as a share of that trial's best")
    left.axvline(analytic.optimal_error_rate(), **DASHED)
    left.set(title="a   Relative precision (dashed: the 85 % rule)", ylabel="Trial")
    left.yaxis.set_major_formatter("{x:,.0f}")
    left.set_xlabel("Target error rate")

    rows = [abs(rates - rate).argmin() for rate in shown]
    # β² − β₀² = η·2Kt, so the theory's one free number is a slope through the origin.
    start, growth = means[0, 0], 2 * analytic.gain_factor(rates[rows])[:, None] * (trial - trial[0])
    rate = max(np.sum(growth * (means[rows] ** 2 - start**2)) / max(np.sum(growth**2), 1e-300), 0)
    smooth = np.linspace(trial[0], trial[-1], 300)
    for row, colour in zip(rows, shades(len(rows)), strict=True):
        points = mean_and_margin(by_replicate(result.precision_curve[row], "checkpoint"))
        name = f"target error rate {rates[row]:.2f}"
        right.errorbar(trial, *points, fmt="o", color=colour, label=name)
        theory = analytic.precision_at_fixed_error_rate(smooth - trial[0], rates[row], start, rate)
        label = f"theory, with its rate fitted ({rate:.3g})" if row == rows[-1] else "_"
        right.plot(smooth, theory, **DASHED | Line(label=label))
    right.set(title="b   Learning curves", ylabel="Precision (95 % interval)")
    trial_axis(right)
    right.legend(loc="lower right")
    return figure


@styled
def figure_3(result: xr.Dataset, published: Mapping[str, Points]) -> Figure:
    """Figure 3 of Wilson et al. (2019), from a scan of the network's task and target."""
    result = recipe_scan(result, "task", TARGET)
    figure, axes = panels(1, result.sizes["task"], height=3.4)
    for task, ax in zip(result.task.values, axes, strict=True):
        if task in published:
            ax.plot(*published[task], **REFERENCE | Line(label="published"))
        # The rule's curve is for precision, which test accuracy is not.
        part = result.sel(task=task)
        curve(part.assign(test_accuracy=part.precision), ax, "test_accuracy")
        ax.axvline(analytic.optimal_error_rate(), **DASHED | Line(label="85 % rule"))
        ax.set_title(f"{task.capitalize()} task")
        if isinstance(best := optimum(part), Optimum) and best.error_rate and best.interval:
            mark_optimum(ax, best.error_rate, best.interval)
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, columnspacing=1)
    letter_panels(axes)
    network = cast(MLP, experiment_of(result).learner)
    heading(figure, f"Two-layer network on {network.data_title}")
    return figure


@styled
def figure_4(result: xr.Dataset, reference: Points | None = None) -> Figure:
    """Figure 4 of Wilson et al. (2019), from a scan of the MT learner's target."""
    result = recipe_scan(result, TARGET)
    figure = Sheet(figsize=(WIDTH, 3.1))  # with fixed margins: finding them draws it all twice
    margins = {"left": 0.07, "right": 0.985, "bottom": 0.12, "top": 0.93, "wspace": 0.2}
    left, right = figure.subplots(1, 2, gridspec_kw=margins)
    if reference is not None:
        left.plot(*reference, **REFERENCE | Line(label="the authors' code"))
    curve(result, left, theory=False)
    left.set_title("a   Precision after training")
    right.set(title="b   Accuracy after training", xlabel="Coherence")
    right.set_ylabel("Proportion correct (95 % interval)")
    rates, means, _ = means_by_target(result)
    if "test_correct" in result and np.isfinite(means).any():
        need(result, "test_correct", "test_level")
        level = result.test_level.values
        smooth = np.linspace(0, level[-1], 200)
        chosen = np.nanargmin(rates), np.nanargmax(means), np.nanargmax(rates)
        for i, colour in zip(chosen, (AMBER, SHARED, GREEN), strict=True):
            left.plot(rates[i], means[i], "o", color=colour, mfc="none", markersize=8, mew=1.2)
            correct = mean_and_margin((result.test_correct.values[i] / result.test_trials.values).T)
            name = f"{rates[i]:.2f}"
            right.errorbar(level, *correct, fmt="o", color=colour, ms=2.5, lw=0.8, label=name)
            right.plot(smooth, 0.5 + 0.5 * np.tanh(means[i] * smooth / 2), color=colour)
        right.legend(
            title="Training error rate (ringed in a),\nwith logistic fits", loc="lower right"
        )
    return figure


@styled
def fixed_and_adaptive(runs: Mapping[str, xr.Dataset], theory: Mapping[str, np.ndarray]) -> Figure:
    """Runs of one learner under several schedules. `theory` has precisions at their checkpoints."""
    figure, (left, right) = panels(1, 2, height=2.9)
    for (name, run), colour, marker in zip(runs.items(), COLOURS, "osx", strict=False):
        run = recipe_scan(run)
        need(run, "precision_curve", "checkpoint")
        need(run, "block_accuracy", "block")
        ends = run.block_end.values
        if not np.array_equal(run.checkpoint_trial[-ends.size :], ends):
            raise InputError("this figure needs every checkpoint and every block.")
        kept = np.unique(np.geomspace(1, ends.size, 16).round().astype(int)) - 1
        curves = by_replicate(run.precision_curve, "checkpoint")[-ends.size :][kept]
        style = Line(color=colour, marker=marker, markerfacecolor="none", linewidth=0.9)
        left.errorbar(
            ends[kept], *mean_and_margin(curves), **style | Line(linestyle="", label=name)
        )
        errors = (1 - by_replicate(run.block_accuracy, "block").T) * (ends - block_starts(run))
        rates = np.diff(errors.cumsum(1)[:, kept], prepend=0) / np.diff(ends[kept], prepend=0)
        right.errorbar(ends[kept], *mean_and_margin(rates.T), **style)
    for (name, values), line in zip(theory.items(), ("-", "--"), strict=True):
        left.plot(ends, values[-ends.size :], line, color=THEORY, linewidth=1, label=name)
    for ax, name in (left, "Precision"), (right, "Error rate"):
        log_axis(ax)
        ax.set(xlabel="Trial", ylabel=f"{name} (95 % interval)")
    log_axis(left, "y")
    left.set_title("a   Precision (the theory has nothing fitted)")
    right.set_title("b   Errors since the point before")
    left.legend(loc="upper left")
    return figure


@styled
def noise_shapes(result: xr.Dataset) -> Figure:
    """A scan of the gradient learner's noise and target, beside the theory."""
    result = recipe_scan(result, "noise", TARGET)
    experiment = experiment_of(result)
    learner = cast(Gradient, experiment.learner)
    given = learner.initial_precision, learner.learning_rate
    figure, axes = panels(1, result.sizes["noise"], height=2.6)
    for noise, ax in zip(result.noise.values, axes, strict=True):
        means = means_by_target(result.sel(noise=noise))
        ax.errorbar(*means, fmt="o", color=BLUE, label="staircase")
        trials, rates = experiment.total_trials, error_rates()
        theory = analytic.precision_at_fixed_error_rate(trials, rates, *given, str(noise))
        ax.plot(rates, theory, color=THEORY, linewidth=1, label="theory, nothing fitted")
        best = analytic.optimal_error_rate(str(noise))
        ax.axvline(best, **DOTTED | Line(label="the theory's optimum"))
        ax.set(title=f"{noise.capitalize()} noise: optimum {best:.3f}", xlabel=ACHIEVED)
    axes[0].set_ylabel("Precision (95 % interval)")
    shared_legend(figure)
    letter_panels(axes)
    return figure


@styled
def relative_skill(scans: Mapping[str, xr.Dataset], ax: Axes | None = None) -> Figure:
    """Each learner's precision over its best, and, unless `ax` is given, a panel of the optima."""
    figure, axes = panels(1, 2, height=3.2) if ax is None else (panel(ax)[0], [ax])
    for (name, result), colour in zip(scans.items(), distinct(len(scans)), strict=True):
        skill_curve(axes[0], result, color=colour, label="_" if ax is None else name)
    gain_curve(axes[0], label="85 % rule (peak scaled to 1)", linestyle="--", linewidth=1)
    axes[0].set(xlabel=ACHIEVED, ylabel=SKILL, ylim=(0.2, 1.03))
    axes[0].legend(loc="lower center")
    if ax is None:
        axes[0].set_title("Skill after training")
        _optima(axes[1], scans)
        axes[1].get_gridspec().set_width_ratios([4, 3])  # type: ignore[union-attr]
        letter_panels(axes)
    return figure


def _optima(ax: Axes, scans: Mapping[str, xr.Dataset]) -> None:
    """A row for each learner, whose colour it names."""
    for row, (result, colour) in enumerate(zip(scans.values(), distinct(len(scans)), strict=True)):
        best = cast(Optimum, optimum(result))
        if best.error_rate and best.interval and best.band:
            ax.plot(best.band, [row] * 2, color=colour, alpha=0.25, lw=6, solid_capstyle="butt")
            ax.plot(best.interval, [row] * 2, "|-", color=colour)
            ax.plot(best.error_rate, row, "o", color=colour)
        else:
            place, why = ax.get_yaxis_transform(), best.status.replace("edge", "best at an edge")
            ax.plot(0.04, row, "x", color=colour, transform=place)
            ax.text(0.08, row, why, va="center", transform=place)
    ax.axvline(analytic.optimal_error_rate(), **DASHED)
    ax.set_yticks(range(len(scans)), [textwrap.fill(name, 26) for name in scans])
    ax.set(title="The optimum (dashed: 85 % rule)", ylim=(len(scans) - 0.5, -0.5))
    ax.set_xlabel("Best error rate (95 % interval;\npale: within 2 % of the best skill)")
