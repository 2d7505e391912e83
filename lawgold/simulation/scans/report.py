"""What failed in a scan."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from lawgold.results.cells import axes_of, where

if TYPE_CHECKING:
    import xarray as xr

FIGURE_MODULES = "lawgold.plot.scans", "matplotlib.backends.backend_agg"
MOST_LINES = 12


def failures(result: "xr.Dataset") -> list[str]:
    """A line for each reason why learners failed, with one cell where it happened."""
    if "failure" not in result:
        return []
    reasons, lines = result.failure.values, []
    counts = Counter(reason for reason in reasons.flat if reason)
    for reason, number in counts.most_common(MOST_LINES):
        first = np.argwhere(reasons == reason)[0]
        cell = where(result, dict(zip(axes_of(result), first, strict=False)))
        lines.append(f"{number:,} of {reasons.size:,} learners failed, first at {cell}: {reason}")
    if len(counts) > MOST_LINES:
        lines.append(f"summary.csv has {len(counts) - MOST_LINES:,} more reasons.")
    return lines
