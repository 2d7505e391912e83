"""All of Law and Gold's analyses in one figure."""

import math
from collections.abc import Mapping

from matplotlib.figure import Figure

from lawgold.plot.labelled import Given
from lawgold.plot.learning import lapse_curve, threshold_curve
from lawgold.plot.neurons import choice_probability, neurometric_thresholds, specificity
from lawgold.plot.readout import weight_profile
from lawgold.plot.style import letter_panels, panels, styled

PANELS = (
    ("learning_curves", threshold_curve),
    ("learning_curves", lapse_curve),
    ("weight_map", weight_profile),
    ("neurometric_thresholds", neurometric_thresholds),
    ("choice_probability", choice_probability),
    ("specificity", specificity),
)


def analyses(results: Given) -> Figure:
    """Law and Gold's analyses, in six panels.

    Args:
        results: A run, or a dict of runs by label, such as a transfer and its control.

    Returns:
        The figure.
    """
    return overview({name: results for name, _ in PANELS})


@styled
def overview(found: Mapping[str, Given]) -> Figure:
    """The panels of those analyses that `found` names."""
    draws = [(draw, found[name]) for name, draw in PANELS if name in found]
    figure, axes = panels(math.ceil(len(draws) / 2), 2)
    for ax, (draw, given) in zip(axes, draws, strict=False):
        draw(given, ax)  # type: ignore[operator]
    letter_panels(axes)
    for ax in axes[len(draws) :]:
        ax.remove()
    return figure
