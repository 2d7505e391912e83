"""The figures of the recipes that put the 85 % rule to the baseline learners."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawgold import analytic
from lawgold.plot.scans import curve
from lawgold.plot.style import COLOURS, GREY, ORANGE, THEORY, log_axis, panel, panels, styled
from lawgold.plot.theory import ERROR_RATES, gain_curve
from lawgold.results.files import experiment_of

DASHED: dict[str, Any] = {"color": THEORY, "linestyle": "--", "linewidth": 1}
ACHIEVED = "Training error rate achieved"


def _means(result: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The error rate and the precision of each cell."""
    means = result[["training_error_rate", "precision"]].mean("replicate")
    return means.training_error_rate.values, means.precision.values


@styled
def with_reference(
    result: xr.Dataset, reference: tuple[Any, Any], source: str, ax: Axes | None = None
) -> Figure:
    """A scan of the target, and another program's error rates and precisions."""
    figure, axes = panel(ax)
    axes.plot(*reference, "s", color=ORANGE, mfc="none", label=source, zorder=3)
    curve(result, axes)
    if ax is None:
        figure.set_size_inches(4.8, 3.8)
        axes.set_title(experiment_of(result).learner.title)
    return figure


@styled
def figure_2(result: xr.Dataset, shown: tuple[float, ...] = (0.06, 0.16, 0.36)) -> Figure:
    """Figure 2 of Wilson et al. (2019), from a scan of the perceptron's target."""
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
        right.plot(smooth, theory, **DASHED, label=label)
    right.set(title="b   Learning curves", xlabel="Trial", ylabel="Precision, cot θ")
    right.legend(loc="lower right")
    return figure


@styled
def figure_3(result: xr.Dataset, published: Mapping[str, tuple[Any, Any]]) -> Figure:
    """Figure 3 of Wilson et al. (2019), from a scan of the network's task and target."""
    figure, axes = panels(1, 2)
    figure.set_size_inches(8.8, 3.8)
    for letter, task, ax in zip("ab", result.task.values, axes, strict=True):
        if task in published:
            ax.plot(*published[task], "s", color=ORANGE, mfc="none", label="published", zorder=3)
        # The rule's curve is for precision, which test accuracy is not.
        part = result.sel(task=task)
        curve(part.assign(test_accuracy=part.precision), ax, "test_accuracy")
        ax.axvline(analytic.optimal_error_rate(), **DASHED, label="85 % rule")
        ax.set_title(f"{letter}   {task.capitalize()}")
        ax.legend().remove()
    figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle(f"Two-layer network on {experiment_of(result).learner.data_title}", fontsize=10)  # type: ignore[attr-defined]
    return figure


@styled
def fixed_and_adaptive(runs: Mapping[str, xr.Dataset], theory: Mapping[str, np.ndarray]) -> Figure:
    """Runs of one learner under several schedules. `theory` has precisions at their checkpoints."""
    figure, (left, right) = panels(1, 2)
    figure.set_size_inches(8.8, 3.6)
    for (name, run), colour, marker in zip(runs.items(), COLOURS, "osx", strict=False):
        ends = run.block_end.values
        kept = np.unique(np.geomspace(1, ends.size, 16).round().astype(int))
        precision = run.precision_curve.mean("replicate").values[-ends.size :][kept - 1]
        style: dict[str, Any] = {"color": colour, "marker": marker, "mfc": "none"}
        left.plot(ends[kept - 1], precision, linestyle="", label=name, **style)
        errors = np.cumsum(
            (1 - run.block_accuracy.mean("replicate").values) * np.diff(ends, prepend=0)
        )
        rates = np.diff(errors[kept - 1], prepend=0) / np.diff(ends[kept - 1], prepend=0)
        right.plot(ends[kept - 1], rates, linewidth=1, **style)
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
    experiment: Any = experiment_of(result)
    given = experiment.learner.initial_precision, experiment.learner.learning_rate
    figure, axes = panels(1, result.sizes["noise"])
    for letter, noise, colour, ax in zip(
        "abcdef", result.noise.values, COLOURS, axes, strict=False
    ):
        ax.plot(*_means(result.sel(noise=noise)), "o", color=colour, label="staircase, simulated")
        trials = experiment.total_trials
        theory = analytic.precision_at_fixed_error_rate(trials, ERROR_RATES, *given, str(noise))
        ax.plot(ERROR_RATES, theory, color=THEORY, linewidth=1, label="theory, nothing fitted")
        best = analytic.optimal_error_rate(str(noise))
        ax.axvline(best, color=GREY, linestyle=":", label=f"its optimum, {best:.4f}")
        ax.set(
            title=f"{letter}   {noise.capitalize()} noise", xlabel=ACHIEVED, ylabel="Precision, β"
        )
        ax.legend(loc="lower center", frameon=True, edgecolor="none", framealpha=1)
    return figure


@styled
def relative_skill(scans: Mapping[str, xr.Dataset], ax: Axes | None = None) -> Figure:
    """Each learner's precision over its best, against the error rate that it achieved."""
    figure, axes = panel(ax)
    for name, result in scans.items():
        rates, means = _means(result)
        axes.plot(rates, means / np.nanmax(means), "o-", linewidth=1, markersize=3, label=name)
    gain_curve(axes, label="theory (peak scaled to 1)", **DASHED)
    axes.axvline(analytic.optimal_error_rate(), color=GREY, linestyle=":", linewidth=1)
    axes.set(xlabel=ACHIEVED, ylabel="Skill relative to the learner's best", ylim=(0.3, 1.02))
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15))
    if ax is None:
        figure.set_size_inches(6, 5.6)
    return figure
