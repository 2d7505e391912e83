"""What each effect claims, and whether a rule meets that. It was fixed before any was run.

Only the signs of the effects in people are taken from the studies. The margins are ours.
"""

from collections.abc import Callable, Mapping
from math import inf
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import stdtrit

from lawgold.results.bias import leaning
from lawgold.results.cells import CONFIDENCE

# The least that counts as something: a share of a gain, and a change in P(choice +1).
SOME, SHIFT = 0.2, 0.05
SHOWN, PARTLY, NOT_SHOWN, NO_RESULT = "shown", "partly shown", "not shown", "no result"

# A mean over all replicates, and then over all but each in turn. Arithmetic on these carries the
# jackknife along, with the replicates paired across groups.
Estimate = np.ndarray


def interval(estimate: Estimate) -> tuple[float, float]:
    freedom = estimate.size - 2
    margin = stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(freedom * estimate[1:].var())
    return estimate[0] - margin, estimate[0] + margin


def share(part: Estimate, whole: Estimate) -> Estimate:
    """It is NaN, and meets no claim, unless the whole is clearly above zero."""
    return part / whole if interval(whole)[0] > 0 else np.full_like(part, np.nan)


class LearnersFailedError(Exception):
    """Some have no value, and the mean of the rest would flatter the rule."""


class Outcomes:
    """What became of each group under one rule."""

    def __init__(self, groups: Mapping[str, xr.Dataset]) -> None:
        self.groups = groups

    def gain(self, group: str, condition: str = "trained") -> Estimate:
        """Frozen precision after training, less that before."""
        curve = self._variable(group, "precision_curve", condition)
        return _estimate(curve.isel(checkpoint=-1) - curve.isel(checkpoint=0))

    def learned(self, group: str) -> Estimate:
        return share(self.gain(group), self.gain("full-feedback"))

    def roved(self, group: str) -> Estimate:
        return share(self.gain(group), self.gain("fine"))

    def transfer(self, group: str, turn: int) -> Estimate:
        return share(self.gain(group, f"turned-{turn}"), self.gain(group))

    def plus(self, group: str) -> Estimate:
        """P(choice +1) at the weakest level, after training."""
        return _estimate(leaning(self._variable(group, "p_plus", "trained")))

    def _variable(self, group: str, name: str, condition: str) -> xr.DataArray:
        if name not in self.groups[group]:
            raise LearnersFailedError
        values = self.groups[group][name]
        return values.sel(condition=condition) if "condition" in values.dims else values


def _estimate(each: xr.DataArray) -> Estimate:
    values = each.values
    if not np.isfinite(values).all():
        raise LearnersFailedError
    return np.r_[values.mean(), (values.sum() - values) / (values.size - 1)]


class Claim(NamedTuple):
    """It is met if the whole of the measure's interval lies between the bounds."""

    text: str
    measure: Callable[[Outcomes], Estimate]
    above: float = -inf
    below: float = inf


class Effect(NamedTuple):
    """The first claim is the effect itself, and the others are its details."""

    name: str
    source: str
    unit: str
    claims: list[Claim]


OF_FULL = "Share of the gain with full feedback at 85 %"
PLUS = "Change in P(choice +1)"
EFFECTS = [
    Effect("feedback", "Herzog & Fahle 1997", OF_FULL, [
        Claim("Partial feedback teaches more than random",
              lambda o: o.learned("half-feedback") - o.learned("random-feedback"), above=SOME),
        Claim("Partial feedback teaches", lambda o: o.learned("half-feedback"), above=SOME),
        Claim("Random feedback does not", lambda o: o.learned("random-feedback"), below=SOME),
    ]),
    Effect("false feedback", "Herzog & Fahle 1999", PLUS, [
        Claim("Choices follow false feedback, against true",
              lambda o: o.plus("weak-false") - o.plus("weak-true"), above=SHIFT),
        Claim("That leaves a bias", lambda o: o.plus("weak-false") - 0.5, above=SHIFT),
    ]),
    Effect("no feedback", "Liu, Lu & Dosher 2010", OF_FULL, [
        Claim("Without feedback, 85 % teaches more than 65 %",
              lambda o: o.learned("silent") - o.learned("silent-hard"), above=SOME),
        Claim("Without feedback, 85 % teaches", lambda o: o.learned("silent"), above=SOME),
        Claim("Without feedback, 65 % does not", lambda o: o.learned("silent-hard"), below=SOME),
        Claim("With feedback, they differ little",
              lambda o: 1 - o.learned("hard"), above=-SOME, below=SOME),
    ]),
    Effect("easy trials", "Liu, Lu & Dosher 2012", OF_FULL, [
        Claim("Without feedback, easy trials add to 65 %",
              lambda o: o.learned("silent-mixed") - o.learned("silent-hard"), above=SOME),
        Claim("The mixture falls little short of 85 %",
              lambda o: o.learned("silent") - o.learned("silent-mixed"), below=SOME),
    ]),
    Effect("roving", "Herzog et al. 2012", "Share of the task's gain when alone", [
        Claim("A similar task takes from learning",
              lambda o: 1 - o.roved("roved-similar"), above=SOME),
        Claim("A dissimilar task takes less",
              lambda o: o.roved("roved-dissimilar") - o.roved("roved-similar"), above=SOME),
    ]),
    Effect("easy transfer", "Ahissar & Hochstein 1997", "Difference in the share that transfers", [
        Claim("A coarse task transfers more than a fine one",
              lambda o: o.transfer("coarse", 30) - o.transfer("fine", 30), above=SOME),
        Claim("Training at 85 % transfers more than at 65 %",
              lambda o: o.transfer("coarse", 30) - o.transfer("coarse-hard", 30), above=SOME),
    ]),
    Effect("specificity", "Ball & Sekuler 1982", "Share of the trained direction's gain", [
        Claim("Other directions gain less",
              lambda o: 1 - (o.transfer("fine", 90) + o.transfer("fine", 180)) / 2, above=SOME),
        Claim("Little changes 90° away",
              lambda o: o.transfer("fine", 90), above=-SOME, below=SOME),
        Claim("Little changes 180° away",
              lambda o: o.transfer("fine", 180), above=-SOME, below=SOME),
    ]),
    Effect("stimulation", "Salzman et al. 1990", PLUS, [
        Claim("Neurons that prefer +1 draw choices to it",
              lambda o: o.plus("stimulated-plus") - o.plus("coarse"), above=SHIFT),
        Claim("Those that prefer −1 draw them away",
              lambda o: o.plus("stimulated-minus") - o.plus("coarse"), below=-SHIFT),
    ]),
]  # fmt: skip


def judge(scans: Mapping[str, xr.Dataset]) -> pd.DataFrame:
    """A row for each claim under each rule. `scans` has each group's scan of the rules."""
    rows = []
    for rule in next(iter(scans.values())).rule.values.tolist():
        outcomes = Outcomes({name: scan.sel(rule=rule) for name, scan in scans.items()})
        for effect in EFFECTS:
            rows += [{"rule": rule, **row} for row in _judged(effect, outcomes)]
    return pd.DataFrame(rows)


def _judged(effect: Effect, outcomes: Outcomes) -> list[dict[str, object]]:
    try:
        estimates = [claim.measure(outcomes) for claim in effect.claims]
        failed = False
    except LearnersFailedError:
        estimates, failed = [np.full(3, np.nan)] * len(effect.claims), True
    rows: list[dict[str, object]] = []
    for claim, estimate in zip(effect.claims, estimates, strict=True):
        low, high = interval(estimate)
        row = {
            "claim": claim.text,
            "unit": effect.unit,
            "size": estimate[0],
            "low": low,
            "high": high,
        }
        met = bool(claim.above < low and high < claim.below)
        rows.append(row | {"must_be_above": claim.above, "must_be_below": claim.below, "met": met})
    if failed:
        verdict = NO_RESULT
    elif not rows[0]["met"]:
        verdict = NOT_SHOWN
    else:
        verdict = SHOWN if all(row["met"] for row in rows) else PARTLY
    return [
        {"effect": effect.name, "source": effect.source, "verdict": verdict} | row for row in rows
    ]


def verdicts(measures: pd.DataFrame) -> pd.DataFrame:
    """A row for each rule and a column for each effect: its verdict, and its first claim's size."""
    first = measures.drop_duplicates(["rule", "effect"])
    cells = [
        verdict if np.isnan(size) else f"{verdict}, {round(size, 2) + 0:.2f} ± {high - size:.2f}"
        for verdict, size, high in zip(first.verdict, first["size"], first.high, strict=True)
    ]
    table = first.assign(cell=cells).pivot(index="rule", columns="effect", values="cell")
    return table.loc[first.rule.unique(), first.effect.unique()].rename_axis(columns=None)
