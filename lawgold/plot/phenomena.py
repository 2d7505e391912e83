"""The figure of the recipe `phenomena`: each rule's verdicts, and the claims behind them."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lawgold.plot.style import GREY, distinct, letter_panels, sheet, styled
from lawgold.results.cells import label

FILLS = {"shown": "#404040", "partly shown": "#BBBBBB"}  # any other verdict is left white
NAMES = {
    "law-gold": "Law and Gold",
    "mean-reward": "Mean reward",
    "reinforce": "REINFORCE",
    "perceptron": "Perceptron",
    "hebbian": "Hebbian",
}
HUMAN = "#E6E6E6"
SPREAD = 0.55  # of a claim's row, over which its rules are set out


@styled
def phenomena(measures: pd.DataFrame) -> Figure:
    """`measures` is the recipe's table of that name."""
    rules, effects = measures.rule.unique(), measures.groupby("effect", sort=False)
    claims = effects.claim.nunique().to_numpy()
    rows = [max(claims[k : k + 2]) for k in range(0, claims.size, 2)]
    heights = [0.5 + 0.25 * rules.size, *(count * (0.3 + 0.07 * rules.size) for count in rows)]
    figure = sheet(0.71 * sum(heights) + 0.58 * len(heights))
    grid = figure.add_gridspec(len(heights), 2, height_ratios=heights)
    axes = [figure.add_subplot(grid[0, :])]
    _verdicts(axes[0], measures)
    for number, (_, effect) in enumerate(effects):
        axes.append(figure.add_subplot(grid[1 + number // 2, number % 2]))
        _claims(axes[-1], effect)
    letter_panels(axes)
    title = "Means with 95 % intervals. A claim is met (filled) if its interval lies in the grey."
    lines = [Line2D([], [], marker="o", color=colour) for colour in distinct(rules.size)]
    names = [NAMES.get(rule, label(rule)) for rule in rules]
    figure.legend(lines, names, title=title, loc="outside lower center", ncols=min(rules.size, 6))
    return figure


def _verdicts(ax: Axes, measures: pd.DataFrame) -> None:
    rules, effects = list(measures.rule.unique()), list(measures.effect.unique())
    first = measures.drop_duplicates(["rule", "effect"])
    for rule, effect, verdict in zip(first.rule, first.effect, first.verdict, strict=True):
        x, y = effects.index(effect), rules.index(rule)
        ax.bar(x, 0.88, 0.96, y - 0.44, color=FILLS.get(verdict, "white"), ec=GREY, linewidth=0.4)
        ink = "white" if verdict == "shown" else "black"
        ax.text(x, y, verdict, ha="center", va="center", fontsize=6.5, color=ink)
    ax.set_xticks(range(len(effects)), [effect.capitalize() for effect in effects], fontsize=6.5)
    # Inside the panel, since tick labels would narrow those below it.
    ax.set_yticks([])
    for y, rule in enumerate(rules):
        ax.text(-0.55, y, NAMES.get(rule, label(rule)), ha="right", va="center")
    ax.set(xlim=(-1.6, len(effects) - 0.5), ylim=(len(rules) - 0.5, -0.5))
    ax.set_title("Which rules show the effects known in people")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def _claims(ax: Axes, effect: pd.DataFrame) -> None:
    claims = effect.groupby("claim", sort=False)
    count = effect.rule.nunique()
    offsets = 0.35 + SPREAD * (np.arange(count) + 0.5) / count
    for y, (_, claim) in enumerate(claims):
        for row, offset, colour in zip(
            claim.to_dict("records"), offsets, distinct(count), strict=True
        ):
            margin = row["high"] - row["size"]
            face = colour if row["met"] else "white"
            ax.errorbar(row["size"], y + offset, xerr=margin, fmt="o", color=colour, mfc=face, lw=1)
    bounds = [x for x in (*effect.must_be_above, *effect.must_be_below) if math.isfinite(x)]
    ax.update_datalim([(x, 0) for x in (0, *np.multiply(bounds, 1.5))])
    ax.autoscale_view()
    left, right = ax.get_xlim()
    for y, (text, claim) in enumerate(claims):
        ends = np.clip([claim.must_be_above.iloc[0], claim.must_be_below.iloc[0]], left, right)
        ax.fill_between(ends, y + 0.3, y + 0.95, color=HUMAN, linewidth=0, zorder=0)
        ax.plot([0, 0], [y + 0.3, y + 0.95], color=GREY, linewidth=0.6, zorder=1)
        ax.text(left, y + 0.27, str(text), fontsize=6.5, va="bottom")
    name, source, unit = effect[["effect", "source", "unit"]].iloc[0]
    ax.set(title=f"{name.capitalize()} ({source})", xlabel=unit, yticks=[])
    ax.set(xlim=(left, right), ylim=(len(claims), 0))
    ax.spines["left"].set_visible(False)
