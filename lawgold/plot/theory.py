"""Figures of the analytic theory."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawgold import analytic
from lawgold._numerics.distributions import Noise, distribution
from lawgold.plot.style import (
    BLUE,
    DOTTED,
    ORANGE,
    THEORY,
    Line,
    letter_panels,
    log_axis,
    panel,
    panels,
    styled,
)
from lawgold.theory.analytic.checks import check_positive

__all__ = ["flow", "gain_curve", "rule"]


def error_rates(choices: int = 2) -> np.ndarray:
    """From none to those of guessing, and denser towards both ends, where the curves are steep."""
    return (1 - np.cos(np.linspace(0, np.pi, 301))) / 2 * (1 - 1 / choices)


@styled
def gain_curve(
    ax: Axes | None = None,
    noise: Noise = "gaussian",
    scale: float = 1.0,
    choices: int = 2,
    **line: object,
) -> Figure:
    """Precision after long training, against the training error rate.

    Args:
        ax: Axes to draw in. By default a new figure is made.
        noise: The shape of the decision noise: a name, or a SciPy distribution.
        scale: The height of the peak. If it was fitted to data, say so in `label`.
        choices: The number of alternatives.
        **line: Options of `Axes.plot`.

    Returns:
        The figure.
    """
    check_positive("scale", scale)
    noise = distribution(noise, choices)
    rates = error_rates(noise.choices)
    curve = scale * analytic.relative_precision(rates, noise)
    figure, axes = panel(ax)
    axes.plot(rates, curve, color=THEORY, label="theory")[0].set(**line)
    if ax is None:
        axes.set(xlabel="Training error rate", ylabel="Relative precision")
    return figure


@styled
def rule(noise: Noise = "gaussian", before: float = 16.0, after: float = 8.0) -> Figure:
    """Figure 1 of Wilson et al. (2019): the optimal difficulty moves, and its error rate does not.

    Args:
        noise: The shape of the decision noise: a name, or a SciPy distribution.
        before: The scale of the noise before learning, 1/β, which is its SD if it is Gaussian.
        after: That after learning.

    Returns:
        The figure.
    """
    check_positive("before", before)
    check_positive("after", after)
    noise = distribution(noise)
    best = analytic.optimal_error_rate(noise)
    shown = noise.optimum * max(before, after)
    difficulty = np.linspace(0, 3.5 * shown, 400)
    h = shown * np.linspace(-2.5, 4.5, 701)

    figure, (density, errors, by_difficulty, by_error_rate) = panels(2, 2)
    for name, scale, colour in ("before", before, ORANGE), ("after", after, BLUE):
        beta = 1 / scale
        p = beta * noise.density(beta * abs(h - shown))
        density.plot(h, p, color=colour, label=f"{name}, noise {scale:g}")
        density.fill_between(h, p, where=h <= 1e-9 * shown, color=colour, alpha=0.3, linewidth=0)
        optimum, peak = noise.optimum * scale, noise.gain(best) * scale
        errors.plot(difficulty, analytic.error_rate(beta, difficulty, noise), color=colour)
        errors.plot(optimum, best, "o", color=colour)
        by_difficulty.plot(
            difficulty, analytic.learning_gain(beta, difficulty, noise), color=colour
        )
        by_difficulty.plot(optimum, peak, "o", color=colour)
        by_error_rate.plot(error_rates(), noise.gain(error_rates()) * scale, color=colour)
        by_error_rate.plot(best, peak, "o", color=colour)

    guide = DOTTED | Line(label=f"optimum, {best:.4f}")
    density.axvline(0, **DOTTED)
    errors.axhline(best, **guide)
    by_error_rate.axvline(best, **guide)
    strength, gain = (
        "Difficulty Δ (larger is easier)",
        "Learning gain, −∂(error rate)/∂precision",
    )
    density.set(
        title=f"a   Errors (shaded) at Δ = {shown:.3g}",
        xlabel="Decision variable",
        ylabel="Density",
    )
    errors.set(title="b   Learning lowers the error rate", xlabel=strength, ylabel="Error rate")
    by_difficulty.set(title="c   The optimal difficulty moves", xlabel=strength, ylabel=gain)
    by_error_rate.set(title="d   The optimal error rate stays", xlabel="Error rate", ylabel=gain)
    for ax in figure.axes:
        ax.margins(x=0)
        ax.set_ylim(bottom=0)
    for ax in density, errors, by_error_rate:
        ax.legend(loc="upper right", handlelength=1.2)
    return figure


@styled
def flow(noise: Noise = "gaussian", choices: int = 2) -> Figure:
    """Figure 5 of Wilson et al. (2019): accuracy and learning over skill β and challenge 1/Δ.

    Args:
        noise: The shape of the decision noise: a name, or a SciPy distribution.
        choices: The number of alternatives.

    Returns:
        The figure.
    """
    noise = distribution(noise, choices)
    best = analytic.optimal_error_rate(noise)
    axis = np.geomspace(0.1, 10, 201)
    error_rate = analytic.error_rate(axis, 1 / axis[:, None], noise)
    gain = analytic.relative_gain(error_rate, noise)

    figure, axes = panels(1, 2, height=2.9)
    maps = (
        ("Accuracy", 1 - error_rate, 1 - noise.guessing),
        ("Relative learning gain", gain, 0.0),
    )
    for ax, (title, values, lowest) in zip(axes, maps, strict=True):
        mesh = ax.pcolormesh(axis, axis, values, vmin=lowest, vmax=1, rasterized=True)
        figure.colorbar(mesh, ax=ax, label=title)
        ax.plot(axis, axis / noise.optimum, "--", color=THEORY, linewidth=1)
        log_axis(ax, "x")
        log_axis(ax, "y")
        ax.set(
            title=title,
            xlabel="Skill (precision β)",
            ylabel="Challenge (1 / stimulus strength Δ)",
            xlim=(0.1, 10),
        )
        ax.set(ylim=(0.1, 10))
    letter_panels(axes)
    axes[0].legend(axes[0].lines, [f"optimum, {100 * (1 - best):.1f} % correct"], loc="lower right")
    axes[1].text(0.14, 6, "anxiety", color="white")
    axes[1].text(7.5, 0.14, "boredom", color="white", ha="right")
    axes[1].annotate(
        "flow",
        (1, 1 / noise.optimum),
        (-4, 4),
        textcoords="offset points",
        ha="center",
        va="center",
        rotation=45,
    )
    return figure
