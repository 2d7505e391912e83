"""What the plots of analyses accept: a run, an analysis of it, or a dict of either by label."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import Unpack

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

import lawgold
from lawgold._support.errors import InputError
from lawgold._support.text import printable
from lawgold.experiment import Stage
from lawgold.plot.style import COLOURS, GREY, Line, distinct, shades
from lawgold.results.conditions import MOST_SHOWN, each_condition
from lawgold.results.description import experiment_of
from lawgold.results.order import in_order, need

Given = xr.Dataset | Mapping[str, xr.Dataset]
MAX_CHECKPOINTS = 5  # drawn in one panel
# What the figures of each analysis read: variables, and the dimensions that those must still have.
NEEDS: dict[str, dict[str, tuple[str, ...]]] = {
    "learning_curves": {
        "threshold": ("block",),
        "lapse": ("lapse_block",),
        "time_constant": ("phase", "curve"),
    },
    "weight_map": {"weights": ("readout",), "d_prime": ("readout",), "checkpoint_trial": ()},
    "neurometric_thresholds": {"threshold": ("neuron",), "task_threshold": ("neuron",)},
    "choice_probability": {"group_choice_probability": ("group",), "checkpoint_trial": ()},
    "specificity": {"transfer": ("rotation",), "checkpoint_trial": ()},
}
LABELS = {"curve": 2, "readout": 3}  # the figures set all of these side by side


def by_label(given: Given) -> dict[str, xr.Dataset]:
    results = {"": given} if isinstance(given, xr.Dataset) else given
    if not isinstance(results, Mapping) or not results:
        raise InputError('give a result, or a dict of them, such as {"trained": a, "control": b}.')
    return {printable(str(label)): result for label, result in results.items()}


def analysed(given: Given, name: str, options: Mapping[str, object]) -> dict[str, xr.Dataset]:
    """`analyses_of`, with each condition under a label of its own."""
    return apart(analyses_of(given, name, options))


def apart(analyses: Mapping[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    return {
        label if label == name else joined(label, legible(name)): part
        for label, analysis in analyses.items()
        for name, part in each_condition(analysis).items()
    }


def analyses_of(given: Given, name: str, options: Mapping[str, object]) -> dict[str, xr.Dataset]:
    """The analysis of this name for each label, made now unless it was given."""
    found = {}
    for label, result in by_label(given).items():
        result = in_order(result)
        made = result.attrs.get("figure") == name
        if made and options:
            raise InputError(f"this analysis is already made. Give its options to lg.{name}.")
        found[label] = (
            _drawable(result, name) if made else getattr(lawgold, name)(result, **options)
        )
    return found


def _drawable(analysis: xr.Dataset, name: str) -> xr.Dataset:
    for variable, dims in NEEDS[name].items():
        need(analysis, variable, *dims)
    for dim, count in LABELS.items():
        if analysis.sizes.get(dim, count) != count:
            raise InputError(f"this figure needs every {dim} of the analysis.")
    return analysis


def moments(analysis: xr.Dataset, most: int = MAX_CHECKPOINTS) -> list[xr.Dataset]:
    """The analysis at each of a few checkpoints, closer together early on, when change is fast."""
    if "checkpoint" not in analysis.dims:
        return [analysis]
    count = analysis.sizes["checkpoint"]
    spread = np.ceil(np.linspace(0, 1, most) ** 2 * (count - 1)).astype(int)
    return [analysis.isel(checkpoint=k) for k in (range(count) if count <= most else spread)]


def curves(analyses: Mapping[str, xr.Dataset]) -> Iterator[tuple[str, ColorType, xr.Dataset]]:
    """A label, a colour and an analysis without checkpoints, for each line of a panel."""
    lines = [
        (joined(label, trial_label(one) if "checkpoint" in analysis.dims else ""), one)
        for label, analysis in analyses.items()
        for one in moments(analysis)
    ]
    ordered = len(lines) > (len(COLOURS) if len(analyses) > 1 else 1)
    colours = shades(len(lines)) if ordered else cycle(COLOURS)
    for (label, one), colour in zip(lines, colours, strict=False):
        yield label, colour, one


def coloured(result: xr.Dataset) -> Iterator[tuple[str, ColorType, xr.Dataset]]:
    """A label, a colour and a result for each condition. A few keep their colours in the whole."""
    parts = each_condition(result, MOST_SHOWN)
    names = list(parts)
    if len(parts) > 1 and len(every := experiment_of(result).condition_names) <= len(COLOURS):
        names = list(every)
    for name, part in parts.items():
        yield legible(name), distinct(len(names))[names.index(name)], part


def legible(text: str) -> str:
    """A legend drops a label that starts with an underscore, unless a space precedes it."""
    return printable(f" {text}" if text.startswith("_") else text)


def titled(text: str) -> str:
    """With a capital. Unlike `str.capitalize`, it leaves "MT" alone."""
    return text[:1].upper() + text[1:]


def trial_label(analysis: xr.Dataset) -> str:
    return f"trial {analysis.checkpoint_trial.item():,}"


def joined(*words: str) -> str:
    return ", ".join(filter(None, words))


def mean(values: xr.DataArray) -> xr.DataArray:
    return values.mean("replicate") if "replicate" in values.dims else values


def band(ax: Axes, x: ArrayLike, values: xr.DataArray, **style: Unpack[Line]) -> None:
    """The mean over replicates, ± SD. The label counts the replicates that lack a value."""
    lacking = np.atleast_2d(values.isnull()).any(1)
    if lacking.any() and "label" in style:
        style["label"] = joined(style["label"], f"{lacking.sum()} of {lacking.size} with gaps")
    known = np.ma.masked_invalid(np.atleast_2d(values))
    centre, sd = known.mean(0), known.std(0, ddof=int(len(known) > 1))
    ax.plot(x, centre, **style)
    ax.fill_between(x, centre - sd, centre + sd, color=style["color"], alpha=0.2, linewidth=0)


def legend(ax: Axes, **options: object) -> None:
    if ax.get_legend_handles_labels()[0]:
        ax.legend(**options)


def trial_axis(ax: Axes, label: str = "Trial") -> None:
    ax.set_xlabel(label)
    ax.locator_params("x", nbins=4, integer=True)
    ax.xaxis.set_major_formatter("{x:,.0f}")


def mark_phases(ax: Axes, stages: Sequence[Stage]) -> None:
    """A line where one phase follows another, and beside it any interventions. Trials are on x."""
    start = 0
    for stage in stages:
        if start or stage.interventions:
            ax.axvline(start, color=GREY, linewidth=0.6)
        if kinds := dict.fromkeys(one.kind for one in stage.interventions):
            ax.annotate(
                ", ".join(kinds),
                (start, 0),
                (2, 3),
                xycoords=ax.get_xaxis_transform(),
                textcoords="offset points",
                rotation=90,
                va="bottom",
                fontsize=6,
                color=GREY,
                in_layout=False,
            )
        start += stage.trials
