"""What the panels of a run share: its conditions, its tests, and an axis of trials."""

from collections.abc import Iterator
from typing import NamedTuple, Unpack

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.typing import ColorType

from lawgold.plot.labelled import band, coloured, joined, mark_phases
from lawgold.plot.style import BLUE, ORANGE, THEORY, Line
from lawgold.results.conditions import each_condition, name_of, track_in
from lawgold.results.description import experiment_of

AFTER_WIDTH = 2.2  # wider than the theory's line
DARK = 0.55


class Part(NamedTuple):
    """One condition of a run, or the whole of a run that has none."""

    label: str
    colour: ColorType
    result: xr.Dataset
    prediction: xr.Dataset | None

    @property
    def theory(self) -> ColorType:
        """The colour of its prediction. Among several, black would not say whose that is."""
        if not self.label:
            return THEORY
        red, green, blue = to_rgb(self.colour)
        return DARK * red, DARK * green, DARK * blue


def parts_of(result: xr.Dataset, prediction: xr.Dataset | None = None) -> list[Part]:
    predicted = {} if prediction is None else each_condition(prediction)
    return [
        Part(label, colour, part, predicted.get(name_of(part)))
        for label, colour, part in coloured(result)
    ]


def before_and_after(part: Part, alone: bool) -> Iterator[tuple[xr.Dataset, Line]]:
    """A condition's first and last tests, each with its line. Among others, only its last."""
    result, stages = part.result, experiment_of(part.result).stages
    tracks = [track_in(stage, name_of(result)) for stage in stages]
    tasks = [track.task.label for track in tracks if track]
    first, last = (tasks[0], tasks[-1]) if tasks[0] != tasks[-1] else ("", "")
    tested = np.zeros(0, int)
    if "checkpoint" in result.dims and "test_correct_curve" in result:
        tested = np.flatnonzero([tracks[n] is not None for n in result.checkpoint_phase.values])
    if alone and tested.size > 1:
        test = at_checkpoint(result, tested[0])
        starts = np.cumsum([0, *(stage.trials for stage in stages)])
        if test.checkpoint_trial == starts[[bool(track) for track in tracks].index(True)]:
            yield test, Line(color=ORANGE, linewidth=AFTER_WIDTH, label=joined("before", first))
    name = "after" if alone else part.label
    line = Line(color=BLUE if alone else part.colour, linewidth=AFTER_WIDTH)
    if tracks[-1]:
        yield result, line | Line(label=joined(name, last))
    elif tested.size:
        test = at_checkpoint(result, tested[-1])
        yield test, line | Line(label=joined(name, f"trial {test.checkpoint_trial.item():,}", last))


def at_checkpoint(result: xr.Dataset, step: int) -> xr.Dataset:
    """With the test of that checkpoint in place of the final one."""
    then = result.isel(checkpoint=step)
    curves = [str(name) for name in then.data_vars if str(name).endswith("_curve")]
    return then.assign({name.removesuffix("_curve"): then[name] for name in curves})


def over_checkpoints(ax: Axes, values: xr.DataArray, **style: Unpack[Line]) -> None:
    """The mean ± SD, with a break between phases."""
    style = Line(marker="o", markersize=3) | style
    for phase in np.unique(values.checkpoint_phase):
        part = values.isel(checkpoint=values.checkpoint_phase.values == phase)
        if part.notnull().any():
            band(ax, part.checkpoint_trial, part, **style)
            style.pop("label", None)


def over_trials(ax: Axes, result: xr.Dataset, named: bool = True) -> None:
    """`named` is whether interventions are."""
    stages = experiment_of(result).stages
    mark_phases(ax, stages if named else [stage._replace(interventions=()) for stage in stages])
    end = sum(stage.trials for stage in stages)
    ax.set(xlabel="Trial", xlim=(-0.02 * end, 1.02 * end))
    ax.locator_params("x", nbins=6 if end < 1e5 else 4, integer=True)
    ax.xaxis.set_major_formatter("{x:,.0f}")
