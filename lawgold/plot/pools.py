"""The panels of a run with more than two directions."""

import math

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from lawgold._numerics.angles import wrap
from lawgold._support.checks import checked
from lawgold._support.errors import InputError
from lawgold._support.status import threshold_accuracy
from lawgold._support.text import printable
from lawgold.plot.style import DOTTED, Line, make_room, panel, shades, styled
from lawgold.results.conditions import each_condition, tested, track_in
from lawgold.results.description import experiment_of
from lawgold.results.order import need
from lawgold.results.selections import as_run

MOST_TICKS = 8
MOST_NUMBERS = 8  # directions whose chances are also written out
MOST_CURVES = 12  # more pools are shown as an image
DIRECTION_BIN = 10  # degrees


@styled
def confusion(
    result: xr.Dataset,
    ax: Axes | None = None,
    prediction: xr.Dataset | None = None,
    *,
    level: float | None = None,
) -> Figure:
    """The frozen chance of each choice for each direction, as a mean over replicates.

    Of several conditions, it shows the first.

    Args:
        result: A run.
        ax: Axes to draw in. By default a new figure is made.
        prediction: What `lg.predict` gave for the same experiment, to draw over the run.
        level: The tested level nearest to this is shown. By default, that nearest to the threshold.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    name, result = next(iter(each_condition(tested(as_run(result))).items()))
    need(result, "confusion", "shown", "chosen")
    directions = _directions(result, name)
    chances = result.confusion.mean("replicate")
    if "test_level" in chances.dims:
        chances = chances.isel(test_level=_nearest_level(result, level))
    colours = Normalize(0, 1 if len(directions) <= MOST_CURVES else chances.max().item())
    image = ax.imshow(chances.transpose("shown", "chosen"), cmap="Greys", norm=colours)
    if len(directions) <= MOST_NUMBERS:
        for (row, column), chance in np.ndenumerate(image.get_array()):
            text, colour = f"{chance:.2f}".removeprefix("0"), "white" if chance > 0.5 else "black"
            ax.text(column, row, text, color=colour, fontsize=6, ha="center", va="center")
    for axis, answers in (ax.xaxis, result.chosen.values), (ax.yaxis, result.shown.values):
        ticks = range(0, answers.size, math.ceil(answers.size / MOST_TICKS))
        axis.set_ticks(ticks, [f"{directions[answers[k]]:.4g}" for k in ticks], fontsize=6)
    bar = _colour_bar(ax, image, "Probability (dotted: chance)")
    bar.axhline(1 / len(directions), **DOTTED)
    title = f"Choices at coherence {chances.test_level.item():.2g}"
    ax.set(xlabel="Direction chosen (°)", ylabel="Direction shown (°)")
    ax.set_title(f"{title}, {printable(name)}" if name else title)
    return figure


def _nearest_level(result: xr.Dataset, level: float | None) -> int:
    if level is None:
        chances = result.confusion.mean("replicate")
        right = chances.where(chances.shown == chances.chosen).mean(["shown", "chosen"])
        miss = right.values - threshold_accuracy(experiment_of(result).choices)
    else:
        miss = np.log(result.test_level.values / checked("level", level, float, gt=0, le=1))
    return int(np.abs(miss).argmin())


def _directions(result: xr.Dataset, condition: str) -> tuple[float, ...]:
    if not (track := track_in(experiment_of(result).stages[-1], condition)):
        raise InputError(f"the last phase has no condition {condition}, so there is no test of it.")
    return track.task.directions


def pool_weights(ax: Axes, result: xr.Dataset) -> None:
    """Each pool's mean weight by preferred direction, over all replicates."""
    need(result, "preferred_direction", "neuron")
    need(result, "weights", "neuron")
    if "pool" not in result.dims:
        result = result.assign(weights=result.weights.expand_dims("pool", 1))
    preferred = wrap(result.preferred_direction.values).ravel()
    edges = np.arange(-180, 181, DIRECTION_BIN)
    counts = np.histogram(preferred, edges)[0]
    each = 1000 * result.weights.transpose("pool", "replicate", "neuron").values
    sums = [np.histogram(preferred, edges, weights=one.ravel())[0] for one in each]
    means = np.array(sums) / np.where(counts, counts, np.nan)
    directions = np.array(experiment_of(result).stages[-1].tracks[0].task.directions)
    directions = directions[np.ravel(result.pool)]
    ax.set(title="Readout of each pool", xlabel="Preferred direction (°)")
    ax.set_xticks(range(-180, 181, 90))
    if directions.size > MOST_CURVES:
        _as_image(ax, means, wrap(directions))
        return
    centres = edges[:-1] + DIRECTION_BIN / 2
    for direction, mean, colour in zip(directions, means, shades(directions.size), strict=True):
        ax.plot(centres[counts > 0], mean[counts > 0], color=colour, label=f"{direction:.4g}°")
        ax.axvline(wrap(direction).item(), **DOTTED | Line(color=colour))
    ax.set_ylabel("Mean weight × 1000")
    make_room(ax, 0.09 * math.ceil(directions.size / 4))
    ax.legend(loc="upper center", ncols=4, frameon=True, framealpha=1, columnspacing=1)


def _as_image(ax: Axes, means: np.ndarray, directions: np.ndarray) -> None:
    order, most = np.argsort(directions), np.nanmax(np.abs(means))
    image = ax.imshow(
        means[order],
        cmap="RdBu_r",
        norm=Normalize(-most, most),
        aspect="auto",
        origin="lower",
        extent=(-180, 180, -0.5, order.size - 0.5),
    )
    ticks = range(0, order.size, math.ceil(order.size / MOST_TICKS))
    ax.set_yticks(ticks, [f"{directions[order[k]]:.4g}" for k in ticks])
    ax.set_ylabel("Pool's direction (°)")
    _colour_bar(ax, image, "Mean weight × 1000")


def _colour_bar(ax: Axes, image: ScalarMappable, label: str) -> Axes:
    return ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.04, 1)), label=label).ax
