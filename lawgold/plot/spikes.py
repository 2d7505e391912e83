"""What only spikes give: rasters, firing rates, the decision within a trial, and its time.

Trials and neurons are chosen by their labels, from those that the run recorded.
"""

import math
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawgold._numerics.angles import wrap
from lawgold._support.checks import checked
from lawgold._support.errors import InputError
from lawgold.experiment import Stage
from lawgold.learners.spiking.parameters import Spiking
from lawgold.parameters.task import Task
from lawgold.plot.labelled import coloured, legend
from lawgold.plot.style import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    PINK,
    SHARED,
    THEORY,
    letter_panels,
    log_axis,
    panel,
    panels,
    styled,
)
from lawgold.results.conditions import names_in, tested
from lawgold.results.description import experiment_of
from lawgold.results.order import need
from lawgold.results.selections import as_run

Chosen = int | Sequence[int] | None
TIME = "Time in trial (s)"
OVER = "#EEEEEE"
NEAR = 45  # degrees within which a neuron counts as preferring a direction


def has_spikes_summary(result: xr.Dataset) -> bool:
    """Whether a result has anything for `spikes_summary` to draw.

    Args:
        result: A run.

    Returns:
        True for a run with spikes or reaction times.
    """
    return result.attrs.get("kind") != "scan" and bool(_panels(result))


def _panels(result: xr.Dataset) -> list[Callable[..., Figure]]:
    draws: list[Callable[..., Figure]] = []
    if "spikes" in result:
        draws += [raster, firing_rate, decision_variable]
    if _is_timed(result):
        draws += [chronometric]
    return draws


def _is_timed(result: xr.Dataset) -> bool:
    return "test_reaction_time" in result and bool(result.test_reaction_time.notnull().any())


@styled
def spikes_summary(result: xr.Dataset) -> Figure:
    """Spikes, firing rates, the decision variable and reaction times, where recorded.

    Args:
        result: A run of the spiking learner.

    Returns:
        The figure.
    """
    draws = _panels(result) or [raster]  # which says what to record
    figure, axes = panels(*((2, 2) if len(draws) == 4 else (1, len(draws))))
    for draw, ax in zip(draws, axes, strict=True):
        draw(result, ax=ax)
    if len(draws) > 1:
        letter_panels(axes)
    return figure


@styled
def raster(
    result: xr.Dataset, trials: Chosen = None, neurons: Chosen = None, ax: Axes | None = None
) -> Figure:
    """Spikes, in a row for each trial and neuron. By default, all neurons on the last trial.

    The time after a trial ended is grey.

    Args:
        result: A run of the spiking learner.
        trials: Recorded trials, by their numbers.
        neurons: Recorded neurons, by their numbers.
        ax: Axes to draw in. By default a new figure is made.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    data = _recorded(result, trials, neurons, last=neurons is None)
    labels, chosen = data.recorded_trial.values, data.recorded_neuron.values
    trial, neuron, step = np.nonzero(data.spikes.values)
    title, edges = _trial_title(data), _edges(data)
    ends = edges[data.decision_trace.count("time").values]
    if labels.size == 1 and chosen.size > 20 and "preferred_direction" in data:
        height = wrap(data.preferred_direction.values[chosen])[neuron]
        ax.set(ylabel="Preferred direction (°)", ylim=(-185, 185), yticks=range(-180, 181, 90))
        ax.axvspan(ends[0], edges[-1], color=OVER, linewidth=0)
    else:
        height, count = neuron * labels.size + trial, labels.size * chosen.size
        if labels.size == 1:
            name, names = "Neuron", [f"{n}" for n in chosen]
        elif chosen.size == 1:
            name, names, title = "Trial", [f"{t}" for t in labels], f"Neuron {chosen[0]}"
        else:
            name, names = "Neuron, trial", [f"{n}, {t}" for n in chosen for t in labels]
        ticks = range(0, count, math.ceil(count / 10))
        ax.set_yticks(ticks, [names[tick] for tick in ticks])
        ax.set(ylabel=name, ylim=(-0.7, count - 0.3))
        rows, after = np.arange(count + 1) - 0.5, np.resize(ends, count + 1)
        ax.fill_betweenx(rows, after, edges[-1], step="post", color=OVER, linewidth=0)
    size = float(np.clip(120 / (labels.size * chosen.size), 1.5, 12))
    points = data.time.values[step], height
    ax.plot(*points, "|", color=BLUE, markersize=size, mew=0.6, rasterized=step.size > 20_000)
    ended = "; grey: after the decision" if (ends < edges[-1]).any() else ""
    ax.set(title=title, xlabel=TIME + ended, xlim=(0, edges[-1]))
    return figure


@styled
def firing_rate(
    result: xr.Dataset,
    trials: Chosen = None,
    neurons: Chosen = None,
    bin_width: float = 0.05,
    ax: Axes | None = None,
) -> Figure:
    """The mean rate in bins of time, over the trials that had not yet ended.

    By default it is over all recorded trials, for neurons that prefer the motion shown, and for
    those that prefer the other side's.

    Args:
        result: A run of the spiking learner.
        trials: Recorded trials, by their numbers.
        neurons: Recorded neurons, by their numbers.
        bin_width: In seconds.
        ax: Axes to draw in. By default a new figure is made.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    bin_width = checked("bin_width", bin_width, float, gt=0)
    data = _recorded(result, trials, neurons)
    chosen, edges = data.recorded_neuron.values, _edges(data)
    groups = {"_": np.ones(data.spikes.shape[:2], bool)}  # each as (trial, neuron)
    if neurons is None and "preferred_direction" in data and "side" in data:
        both = np.array([_task(data, t).directions for t in data.recorded_trial.values])
        near = abs(wrap(both[..., None] - data.preferred_direction.values[chosen])) <= NEAR
        row, shown = np.arange(len(both)), (data.side.values > 0).astype(int)
        if near.any((0, 2)).all():
            groups = {"shown": near[row, shown], "other": near[row, 1 - shown]}
    starts = np.arange(0, edges.size - 1, max(round(bin_width / edges[1]), 1))
    running = data.decision_trace.notnull().values
    for (name, member), colour in zip(groups.items(), (GREEN, PINK), strict=False):
        spikes = np.add.reduceat(data.spikes.values[member].sum(0), starts)
        seconds = np.add.reduceat(member.sum(1) @ running, starts) * edges[1]
        rate = spikes / np.where(seconds, seconds, np.nan)
        label = name if name == "_" else f"prefer the {name} direction"
        ax.stairs(rate, edges[[*starts, -1]], baseline=None, color=colour, lw=1.1, label=label)
    if len(groups) > 1:
        ax.legend(loc="upper left")
    ax.set(title=_trial_title(data), xlabel=TIME, ylabel="Firing rate (spikes/s)")
    ax.set(xlim=(0, edges[-1]), ylim=(0, 1.3 * ax.get_ylim()[1]))
    return figure


@styled
def decision_variable(result: xr.Dataset, trials: Chosen = None, ax: Axes | None = None) -> Figure:
    """The decision variable within each recorded trial, and the bound if there is one.

    Args:
        result: A run of the spiking learner.
        trials: Recorded trials, by their numbers.
        ax: Axes to draw in. By default a new figure is made.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    data = _recorded(result, trials, None)
    edges, traces = _edges(data), np.pad(data.decision_trace.values, ((0, 0), (1, 0)))
    sides = data.side.values if "side" in data else np.zeros(len(traces))
    for side, colour, label in ((1, SHARED, "side +1"), (-1, AMBER, "side −1"), (0, GREY, "")):
        if (sides == side).any():
            ax.plot(edges, traces[sides == side].T, color=colour, linewidth=0.7)[0].set_label(label)
    learners = [cast(Spiking, _stage(data, t).learner) for t in data.recorded_trial.values]
    for bound in {learner.decision_bound for learner in learners} - {0}:
        ax.hlines([-bound, bound], 0, edges[-1], THEORY, "--", linewidth=0.8, label="bound")
    ax.axhline(0, color=GREY, linewidth=0.5)
    top = 1.35 * max(map(abs, ax.get_ylim()))
    if sides.any():
        ax.legend(loc="upper left", ncols=3)
    ax.set(title=_trial_title(data), xlabel=TIME, ylabel="Decision variable")
    ax.set(xlim=(0, edges[-1]), ylim=(-top, top))
    return figure


@styled
def chronometric(result: xr.Dataset, ax: Axes | None = None) -> Figure:
    """Mean reaction time in the frozen test, over replicates. A time-out counts as the duration.

    Args:
        result: A run of the spiking learner.
        ax: Axes to draw in. By default a new figure is made.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    if not _is_timed(result):
        raise InputError("this figure needs reaction times. Set learner.decision_bound for them.")
    result = tested(as_run(result))
    for name in "test_reaction_time", "test_timed_out":
        need(result, name, "test_level")
    level = result.test_level.values
    for label, colour, part in coloured(result):
        seconds = part.test_reaction_time.values.reshape(-1, level.size)
        sem = seconds.std(0, ddof=1) / np.sqrt(len(seconds)) if len(seconds) > 1 else None
        ax.errorbar(level, seconds.mean(0), sem, fmt="o-", color=colour, label=label)
    log_axis(ax)
    legend(ax)
    share = (result.test_timed_out / result.test_trials).mean().item()
    title = f"Frozen test{'' if sem is None else ' (± SEM)'}; {100 * share:.0f} % timed out"
    ax.set(title=title, xlabel="Coherence", ylabel="Mean reaction time (s)")
    ax.set_ylim(0, 1.1 * result.test_reaction_time.max().item())
    return figure


def _recorded(
    result: xr.Dataset, trials: Chosen, neurons: Chosen, last: bool = False
) -> xr.Dataset:
    """The first replicate's chosen records. Each trial's level and side are narrowed to match."""
    if "spikes" not in result:
        raise InputError(
            "this result holds no spikes. Run the spiking learner with learner.record_trials set "
            "to some of its trials, and with record.trials on."
        )
    data = as_run(result).isel(replicate=0, missing_dims="ignore")
    need(data, "spikes", "recorded_trial", "recorded_neuron", "time")
    need(data, "decision_trace")
    need(data, "trial", "trial")
    if names := names_in(data):
        data = _of_conditions(data, names)
    if last and trials is None:
        trials = data.recorded_trial.values[-1]
    for name, chosen in (("trial", trials), ("neuron", neurons)):
        held = data[f"recorded_{name}"].values
        wanted = held if chosen is None else np.atleast_1d(chosen)
        if not wanted.size or not np.isin(wanted, held).all():
            listed = np.array2string(held, separator=", ", threshold=12)
            raise InputError(
                f"{name}s is {chosen}, but learner.record_{name}s kept only these: {listed}."
            )
        data = data.sel({f"recorded_{name}": wanted})
    whole = {
        "trial": np.isin(data.recorded_trial, data.trial).all(),
        "time": np.allclose(data.time, _edges(data)[:-1]),
        "neuron": data.sizes.get("neuron") == experiment_of(data).learner.size
        or "preferred_direction" not in data,
    }
    if cut := [dim for dim, is_whole in whole.items() if not is_whole]:
        raise InputError(f"this figure needs every {cut[0]}. Choose with trials= and neurons=.")
    return data.sel(trial=data.recorded_trial.values)


def _of_conditions(data: xr.Dataset, names: list[str]) -> xr.Dataset:
    """The recorded trials of these conditions."""
    need(data, "trial_condition", "trial")
    every = np.array(experiment_of(data).condition_names)
    others = data.trial.values[~np.isin(every[data.trial_condition.values], names)]
    if (foreign := np.isin(data.recorded_trial, others)).all():
        raise InputError(f"none of the recorded trials is of the condition {' or '.join(names)}.")
    return data.isel(recorded_trial=~foreign)


def _stage(result: xr.Dataset, trial: int) -> Stage:
    stages = experiment_of(result).stages
    return stages[np.searchsorted(np.cumsum([stage.trials for stage in stages]), trial)]


def _task(result: xr.Dataset, trial: int) -> Task:
    stage, names = _stage(result, trial), experiment_of(result).condition_names
    if not names:
        return stage.task
    return stage.tasks[names[result.trial_condition.sel(trial=trial).item()]]


def _edges(data: xr.Dataset) -> np.ndarray:
    step = cast(Spiking, experiment_of(data).learner).time_step
    return step * np.arange(data.time.size + 1)


def _trial_title(data: xr.Dataset) -> str:
    if data.trial.size > 1:
        return f"{data.trial.size:,} trials"
    title = f"Trial {data.trial.item():,}"
    if "level" in data and "side" in data:
        direction = _task(data, data.trial.item()).directions[int(data.side.item() > 0)]
        title += f": {direction:g}°, coherence {data.level.item():.2g}".replace("-", "−")
    return title
