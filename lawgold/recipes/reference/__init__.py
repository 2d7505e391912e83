"""Numbers from other programs, and ours beside them. Each file here names its source."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike


def expected(name: str) -> "pd.DataFrame":
    import pandas as pd

    return pd.read_csv(Path(__file__).with_name(f"{name}.csv"), comment="#")


class Check(NamedTuple):
    """One quantity in each condition. The tolerance is one number, or one for each condition.

    Where the tolerance or the reference is NaN, nothing is claimed.
    """

    name: str
    ours: "ArrayLike"  # as (condition, replicate)
    reference: Sequence[float]
    tolerance: float | Sequence[float]
    relative: bool = False


def compare(
    conditions: Mapping[str, Sequence[float | str]],
    checks: Sequence[Check],
    fewest_replicates: int,
    as_published: bool = True,
) -> tuple["pd.DataFrame", list[str]]:
    """A table with a row for each condition, and notes that give the verdict.

    `fewest_replicates` is how many the tolerances assume. `as_published` is the bench's.
    """
    import numpy as np
    import pandas as pd

    from lawgold.results.cells import mean_and_sem

    table, notes = pd.DataFrame(dict(conditions)), []
    for name, ours, reference, tolerance, relative in checks:
        values, expected = np.asarray(ours, float).reshape(len(table), -1), np.asarray(reference)
        mean, sem = mean_and_sem(values)
        allowed = np.asarray(tolerance) * (abs(expected) if relative else 1)
        judged = np.isfinite(allowed + expected)
        agrees = abs(mean - expected) <= allowed
        table[name], table[f"{name}_sem"], table[f"{name}_reference"] = mean, sem, expected
        table[f"{name}_agrees"] = np.where(judged, np.where(agrees, "yes", "no"), "-")
        limits = np.unique(np.broadcast_to(tolerance, judged.shape)[judged])
        within = " or ".join(f"{100 * t:g} %" if relative else f"{t:g}" for t in limits)
        notes.append(f"{name}: {agrees.sum()} of {judged.sum()} agree within {within}.")
        if missing := np.count_nonzero(~np.isfinite(values)):
            notes[-1] += f" {missing:,} of {values.size:,} learners have none and are left out."
    if not as_published:
        notes.append("The experiment was changed, so it need not agree with the reference.")
    elif values.shape[1] < fewest_replicates:
        notes.append(
            f"The tolerances assume at least {fewest_replicates:,} replicates, and this has "
            f"{values.shape[1]:,}."
        )
    return table, notes
