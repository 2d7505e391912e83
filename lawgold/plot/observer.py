"""An observer's learning, as `infer` fitted and forecast it."""

import math

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold.observers.learning.dataset import KIND
from lawgold.observers.learning.inference import Inference, Inferences
from lawgold.observers.learning.options import NO_RULE
from lawgold.plot.labelled import trial_axis
from lawgold.plot.style import (
    BLUE,
    DASHED,
    DOTTED,
    GREEN,
    GREY,
    ORANGE,
    WIDTH,
    letter_panels,
    make_room,
    panels,
    shared_legend,
    styled,
)

MOST_SUBJECTS, COLUMNS = 24, 4
MOST_POINTS = 2000  # in a line
PLAIN_BLOCK = 20  # trials, where nothing was fitted
LONGEST_LABEL = 28


@styled
def inference(found: Inference | Inferences | xr.Dataset) -> Figure:
    """The data, simulations of the fitted model, the forecast, the fitted states and the rules.

    Args:
        found: What `infer` returned, or its `result.nc`. Of several subjects, the first 24 are
            drawn, with a panel of accuracy for each.

    Returns:
        The figure.
    """
    result = found.to_dataset() if isinstance(found, Inference | Inferences) else found
    if getattr(result, "attrs", {}).get("kind") != KIND:
        raise InputError("this is not a result of infer.")
    if result.sizes.get("subject", 1) > 1:
        return _subjects(result)
    result = result.squeeze("subject") if "subject" in result.dims else result
    if not result.block_trials:
        figure, (ax,) = panels()
        _accuracy(result, ax, f"No fit: {Status(result.status.item()).label}")
        return figure
    figure, axes = panels(2, 2)
    _accuracy(result, axes[0], "Accuracy")
    make_room(axes[0], 0.22, "bottom")
    axes[0].legend(loc="lower right", labelspacing=0.25, ncols=2, columnspacing=1, handlelength=1.4)
    _state(result, axes[1], "sensitivity", "Sensitivity", "SDs of noise per unit of level")
    _state(result, axes[2], "bias", "Bias", "SDs of noise towards the right")
    _rules(result, axes[3])
    letter_panels(axes)
    return figure


def _subjects(result: xr.Dataset) -> Figure:
    count = min(result.sizes["subject"], MOST_SUBJECTS)
    columns = min(count, COLUMNS if count > COLUMNS else 2)
    rows = math.ceil(count / columns)
    figure, axes = panels(rows, columns, sharey=True)
    figure.set_size_inches(WIDTH, 0.6 + 1.4 * rows)
    for k, ax in enumerate(axes[:count]):
        one = result.isel(subject=k)
        name, status = str(one.subject.item())[:LONGEST_LABEL], Status(one.status.item())
        _accuracy(one, ax, name if status == Status.OK else f"{name}: {status.label}")
        ax.set(ylabel="" if k % columns else ax.get_ylabel())
        ax.set(xlabel="" if k + columns < count else ax.get_xlabel())
    for ax in axes[count:]:
        ax.remove()
    letter_panels(axes[:count])
    shared_legend(figure)
    if count < result.sizes["subject"]:
        figure.suptitle(f"The first {count} of {result.sizes['subject']:,} subjects")
    return figure


def _accuracy(result: xr.Dataset, ax: Axes, title: str) -> None:
    fitted = int(result.fitted_trials)
    block = int(result.block_trials) or max(PLAIN_BLOCK, fitted // PLAIN_BLOCK)
    is_fitted, trial = result.trial.values <= fitted, result.trial.values
    # Blocks count from the first trial, and again from the first that is forecast.
    blocks = np.where(is_fitted, trial - 1, trial - 1 - fitted + block * fitted) // block

    def by_block(
        name: str, rows: np.ndarray | slice = slice(None)
    ) -> tuple[np.ndarray, np.ndarray]:
        frame = result[name].to_series().rename("value").reset_index().assign(block=blocks)
        groups = frame[rows].dropna().groupby("block")
        # A stub of a block would be mostly noise.
        means = groups.mean()[groups.size() >= min(block / 2, groups.size().max())]
        return means.trial.to_numpy(), means.value.to_numpy()

    band = f"{100 * result.attrs['band']:g} %"
    for name, label, colour in (
        ("simulated_accuracy", f"simulated, {band}", BLUE),
        ("forecast_accuracy", f"forecast, {band}", GREEN),
    ):
        middle, mean = by_block(name)
        low, high = by_block(f"{name}_low")[1], by_block(f"{name}_high")[1]
        if middle.size == 1:
            ax.vlines(middle, low, high, color=colour, alpha=0.2, linewidth=8)
            ax.plot(middle, mean, "_", color=colour, markersize=8, label=label)
        elif middle.size:
            ax.fill_between(middle, low, high, color=colour, alpha=0.2, linewidth=0)
            ax.plot(middle, mean, color=colour, label=label)
    for rows, label, face in ((is_fitted, "observer", ORANGE), (~is_fitted, "held out", "white")):
        middle, mean = by_block("correct", rows)
        if middle.size:
            ax.plot(middle, mean, "o", color=ORANGE, markerfacecolor=face, label=label)
    if np.isfinite(criterion := result.attrs["criterion"]):
        ax.axhline(criterion, label="criterion", **DASHED)
    ax.axhline(0.5, **DOTTED)
    ax.set(title=title, ylabel="Proportion correct")
    ax.set_xlim(left=0)
    trial_axis(ax)


def _state(result: xr.Dataset, ax: Axes, name: str, title: str, unit: str) -> None:
    fitted = int(result.fitted_trials)
    shown = result.isel(trial=slice(0, fitted, math.ceil(fitted / MOST_POINTS)))
    low, high = shown[f"{name}_low"], shown[f"{name}_high"]
    ax.fill_between(shown.trial, low, high, color=BLUE, alpha=0.2, linewidth=0)
    ax.plot(shown.trial, shown[name], color=BLUE, linewidth=0.8 if name == "bias" else 1.4)
    ax.axhline(0, **DOTTED)
    ax.set(title=f"{title}, with its {100 * result.attrs['confidence']:g} % band", ylabel=unit)
    ax.set_xlim(left=0)
    trial_axis(ax)


def _rules(result: xr.Dataset, ax: Axes) -> None:
    rules = result[["evidence", "evidence_error", "ruled_out"]].dropna("rule").sortby("evidence")
    names = [
        "drift alone" if name == NO_RULE else name[:LONGEST_LABEL] for name in rules.rule.values
    ]
    places, evidence = np.arange(len(names)), rules.evidence.values
    ax.errorbar(evidence, places, xerr=2 * rules.evidence_error, fmt="none", ecolor=GREY)
    ax.axvline(0, ymin=0.15, **DOTTED)
    for out, label, face in ((0, "not ruled out", "black"), (1, "ruled out", "white")):
        if (which := rules.ruled_out.values == out).any():
            style = {"color": "black", "markerfacecolor": face, "markersize": 6}
            ax.plot(evidence[which], places[which], "s", label=label, **style)  # type: ignore[arg-type]
    ax.set_yticks(places, names)
    ax.set(title="Learning rules", xlabel="Log evidence, less the best rule's (± 2 SE)")
    ax.set_ylim(-0.5, len(names) - 0.5)
    make_room(ax, 0.15, "bottom")
    ax.legend(loc="lower left", ncols=2, frameon=True, edgecolor=GREY, framealpha=1)
