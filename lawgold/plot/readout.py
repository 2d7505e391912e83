"""Learned weights beside the optimal readout. Options go to `lawgold.weight_map`."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from lawgold._numerics.angles import wrap
from lawgold.analysis.readout import mapped
from lawgold.plot.labelled import (
    Given,
    analysed,
    band,
    curves,
    joined,
    mean,
    moments,
    titled,
    trial_label,
)
from lawgold.plot.style import (
    SHARED,
    THEORY,
    heading,
    letter_panels,
    make_room,
    panel,
    sheet,
    styled,
)
from lawgold.results.order import need

TITLES = {"optimal": "optimal", "authors": "signal / variance"}


def _maps(results: Given, options: dict[str, object]) -> dict[str, xr.Dataset]:
    maps = {label: mapped(a) for label, a in analysed(results, "weight_map", options).items()}
    for one in maps.values():
        need(one, "weights", "direction", "sensitivity_rank")
    return maps


@styled
def weight_map(results: Given, **options: object) -> Figure:
    """Mean weights by direction and sensitivity: learned, optimal, and the authors' version.

    Args:
        results: A run, its analysis, or a dict of either by label.
        **options: Those of `lg.weight_map`.

    Returns:
        The figure.
    """
    rows = []
    for label, found in _maps(results, options).items():
        shown = moments(found, 3)
        row = [(trial_label(one), one.sel(readout="learned")) for one in shown]
        rows.append((label, row + [(t, shown[-1].sel(readout=n)) for n, t in TITLES.items()]))
    columns = max(len(row) for _, row in rows)
    figure = sheet(0.6 + 1.8 * len(rows), 1 + 1.8 * columns)
    grid = figure.subplots(len(rows), columns, squeeze=False)
    panels = [one for _, row in rows for _, one in row]
    limit = 1000 * max(abs(mean(one.weights)).quantile(0.99).item() for one in panels)
    for axes, (label, row) in zip(grid, rows, strict=True):
        for ax in axes[: columns - len(row)]:
            ax.set_axis_off()
        for column, (ax, (title, one)) in enumerate(zip(axes[-len(row) :], row, strict=True)):
            weights = 1000 * mean(one.weights)
            image = ax.pcolormesh(
                weights.direction,
                weights.sensitivity_rank,
                weights.T,
                cmap="RdBu_r",
                norm=CenteredNorm(halfrange=limit),
                rasterized=True,
            )
            ax.invert_yaxis()
            d_prime = f"{mean(one.d_prime).item():z.2f}".replace("-", "−")
            ax.set_title(f"{titled(title)}\nd′ = {d_prime}")
            _direction_axis(ax, [one])
            ax.set(xlabel="", xticks=[-90, 0, 90])
            if column:
                ax.tick_params(labelleft=False)
            else:
                ax.set_ylabel(f"{titled(label)}\nSensitivity rank (0 is best)".strip())
    figure.colorbar(image, ax=grid, label="Weight × 1000", extend="both", aspect=20 * len(rows))
    figure.supxlabel("Preferred direction (°); ▲ the stimuli", fontsize="medium")
    letter_panels(ax for ax in grid.flat if ax.axison)
    coherence = one.coherence.item()
    heading(
        figure, f"Learned and ideal readouts, with their sensitivity d′ at coherence {coherence:g}"
    )
    return figure


@styled
def weight_profile(results: Given, ax: Axes | None = None, **options: object) -> Figure:
    """Mean weight by preferred direction, and the optimum if results share a task or a readout.

    Args:
        results: A run, its analysis, or a dict of either by label.
        ax: Axes to draw in. By default a new figure is made.
        **options: Those of `lg.weight_map`.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    found = _maps(results, options)
    last = {label: moments(a)[-1] for label, a in found.items()}
    learned = [_profile(one, "learned").variable for one in last.values()]
    of_conditions = len(last) > 1 and all("condition" in one.coords for one in last.values())
    if of_conditions and all(map(learned[0].equals, learned)):
        _shared_readout(ax, last)
    else:
        _readouts(ax, found, last)
    _direction_axis(ax, list(last.values()))
    ax.set(title="Readout", ylabel="Mean weight × 1000 (± SD)")
    lines = ax.legend(loc="upper left", handlelength=1.2).get_lines()
    if len(lines) > 5:  # more than fit above the negative weights
        make_room(ax, 0.2)
    return figure


def _shared_readout(ax: Axes, conditions: dict[str, xr.Dataset]) -> None:
    """The one readout of several conditions, and what would be best for each."""
    for label, colour, one in curves(conditions):
        best = mean(_profile(one, "optimal"))
        ax.plot(one.direction, best, color=colour, linewidth=0.9, label=f"optimal, {label}")
    band(ax, one.direction, _profile(one, "learned"), label="learned", color=SHARED)
    make_room(ax, 0.2)


def _readouts(ax: Axes, found: dict[str, xr.Dataset], last: dict[str, xr.Dataset]) -> None:
    for label, colour, one in curves(found):
        band(ax, one.direction, _profile(one, "learned"), label=label or "learned", color=colour)
    tasks = {(a.direction_minus.item(), a.direction_plus.item()) for a in last.values()}
    if len(tasks) == 1:
        # Different populations or noise have different optima: say whose this is.
        label, one = [*last.items()][-1]
        best = [_profile(a, "optimal") for a in last.values()]
        whose = "" if all(b.variable.equals(best[0].variable) for b in best) else label
        for (name, title), dashes in zip(TITLES.items(), ("-", "--"), strict=True):
            line = one.direction, mean(_profile(one, name)), dashes
            ax.plot(*line, color=THEORY, linewidth=0.9, label=joined(title, whose))


def _profile(analysis: xr.Dataset, readout: str) -> xr.DataArray:
    return 1000 * analysis.weights.sel(readout=readout).mean("sensitivity_rank")


def _direction_axis(ax: Axes, analyses: list[xr.Dataset]) -> None:
    """Triangles mark the stimuli."""
    stimuli = wrap(np.ravel([(a.direction_minus, a.direction_plus) for a in analyses]))
    place = ax.get_xaxis_transform()
    ax.plot(stimuli, 0 * stimuli, "^", color=THEORY, transform=place, clip_on=False)
    ax.set(xlabel="Preferred direction (°); ▲ the stimuli", xticks=range(-180, 181, 90))
