"""A run's bias towards one of two sides, in its frozen tests."""

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lawgold._support.errors import InputError
from lawgold.plot.labelled import legend
from lawgold.plot.prediction import draw_prediction
from lawgold.plot.style import GREY, SHARED, Line, panel, styled
from lawgold.plot.training import before_and_after, over_checkpoints, over_trials, parts_of
from lawgold.results.bias import has_sides, is_shared, leaning
from lawgold.results.description import experiment_of
from lawgold.results.order import need
from lawgold.results.selections import as_run


def _opened(result: xr.Dataset) -> xr.Dataset:
    result = as_run(result)
    if not has_sides(result):
        raise InputError("this figure needs p_plus, from a learner that tells two sides apart.")
    need(result, "p_plus", "signed_level")
    return result


@styled
def choice_curve(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None
) -> Figure:
    """The chance of choosing +1 at each signed level, and where both choices are as likely.

    Args:
        result: A run.
        ax: Axes to draw in. By default a new figure is made.
        prediction: What `lg.predict` gave for the same experiment, to draw over the run.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    result = _opened(result)
    parts = parts_of(result, prediction)
    for part in parts:
        for test, line in before_and_after(part, alone=len(parts) == 1):
            if "pse" in test and test.pse.notnull().all():
                pse = test.pse.mean().item()
                ax.plot(pse, 0.5, "D", color=line["color"], markerfacecolor="white", zorder=4)
                line |= Line(label=f"{line['label']}: PSE ◇ {pse:.2g}".replace(" -", " −"))
            ax.plot(test.signed_level, test.p_plus.mean("replicate"), **line)
        if part.prediction is not None and "p_plus" in part.prediction:
            draw_prediction(
                ax,
                part.prediction.signed_level,
                part.prediction.p_plus,
                color=part.theory,
                label="_",
            )
    ax.axhline(0.5, color=GREY, linewidth=0.6)
    ax.axvline(0, color=GREY, linewidth=0.6)
    name = experiment_of(result).learner.scale.name
    ax.set(title="Choices", xlabel=f"Signed {name}", ylabel="Choices of +1", ylim=(-0.02, 1.02))
    legend(ax, loc="best", handlelength=1)
    return figure


@styled
def bias_curve(
    result: xr.Dataset, ax: Axes | None = None, prediction: xr.Dataset | None = None
) -> Figure:
    """The chance of choosing +1 at the weakest level, at the checkpoints.

    Args:
        result: A run.
        ax: Axes to draw in. By default a new figure is made.
        prediction: What `lg.predict` gave for the same experiment, to draw over the run.

    Returns:
        The figure.
    """
    figure, ax = panel(ax)
    result = _opened(result)
    need(result, "p_plus_curve", "checkpoint")
    parts = parts_of(result, prediction)
    if len(parts) > 1 and is_shared(leaning(result.p_plus_curve)):
        parts = [parts[0]._replace(label="every condition", colour=SHARED)]
    for part in parts:
        over_checkpoints(ax, leaning(part.result.p_plus_curve), color=part.colour, label=part.label)
        if part.prediction is not None and "p_plus_curve" in part.prediction:
            predicted = leaning(part.prediction.p_plus_curve)
            draw_prediction(ax, predicted.checkpoint_trial, predicted, color=part.theory, label="_")
    ax.axhline(0.5, color=GREY, linewidth=0.6)
    title = "Bias (± SD)" if result.sizes["replicate"] > 1 else "Bias"
    ax.set(title=title, ylabel="Choices of +1 at the weakest level", ylim=(-0.02, 1.02))
    if "condition" in result.dims:
        legend(ax, loc="best")
    over_trials(ax, result)
    return figure
