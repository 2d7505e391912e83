"""Which cell of a scan learns most like an observer who had the same trials."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from lawgold._support.errors import InputError
from lawgold._support.text import printable
from lawgold.observers.psychometrics.curves import deviance
from lawgold.observers.psychometrics.observations import trials_of
from lawgold.results import cells
from lawgold.results.conditions import names_in
from lawgold.results.description import experiment_of
from lawgold.results.order import block_starts, in_order, need
from lawgold.tables.sources import Source

MOST_CELLS = 1000  # every cell's replicates are compared with every cell
FEWEST_REPLICATES = 20  # so that a p-value can fall below ALPHA
ALPHA = 0.05
MOST_LISTED = 5  # cells named in the message

Bounds = tuple[float | None, float | None]


@dataclass(frozen=True, eq=False, repr=False)
class Match:
    """The best cell's value on each axis, and the evidence for it.

    `bounds` has, for each axis of numbers, the nearest values below and above the cells that are
    not ruled out; None where the grid ends first. Nothing between them is ruled out.
    `table` has a row for each cell. `curves` has the `observer`'s accuracy in each block, and
    the `model`'s in each row of the table. `fit_p_value` is small if even the best cell fits badly.
    """

    best: dict[str, float | str]
    bounds: dict[str, Bounds]
    fit_p_value: float
    message: str
    reading: str  # the table's columns that were used, and its rows that were skipped
    table: pd.DataFrame
    curves: xr.Dataset

    def __repr__(self) -> str:
        return f"{self.reading}\n{self.message}"


def match(scan: xr.Dataset, data: Source | xr.Dataset, **reading: object) -> Match:
    """Compare an observer's learning curve with those of a scan that replayed the same trials.

    The best cell has the least binomial deviance between its mean accuracy and the observer's, over
    the blocks between checkpoints. A cell's `p_value` is the share of its own replicates that,
    taken as the observer, favour another cell at least as strongly. So it allows for the ways in
    which one learner differs from the next. Values between the cells are not tried, so the answer
    is the range in `bounds`, not `best`.

    The model starts untrained and has no lapses of attention. An observer who differs in these ways
    fits poorly.

    Args:
        scan: A scan over any axes, of up to 1,000 cells. Ruling a cell out takes 20 replicates.
        data: The table of trials that the scan replayed.
        **reading: Any of `TableOptions`, as the replay was given them.

    Returns:
        A `Match`. `best` has the best cell's value on each axis. `bounds` has the nearest values
        below and above the cells that are not ruled out, or None where the grid ends first. `table`
        has each cell's `deviance` and `p_value`, and `curves` the `observer`'s and each `model`'s
        accuracy in each block. `fit_p_value` is the share of the best cell's replicates that fit it
        at least as badly as the observer does.
    """
    scan = in_order(scan)
    dims = cells.axes_of(scan)
    if (held := names_in(scan)) and len(held) < len(experiment_of(scan).condition_names):
        raise InputError("a match is of all the table's trials, so it needs every condition.")
    accuracy, levels, ends = _blocks(scan, dims)
    trials = trials_of(data, reading)
    if trials.counted:
        raise InputError("a learning curve needs a row for each trial, and whether it was correct.")
    if len(trials) < ends[-1]:
        raise InputError(
            f"the scan has {ends[-1]:,} trials, but the table has only {len(trials):,}."
        )
    starts = block_starts(scan)
    total = ends - starts
    hits, shown = (
        np.add.reduceat(values[: ends[-1]], starts, dtype=float)
        for values in (trials.correct().hits, trials.level(coherence=True))
    )
    if not np.allclose(levels, shown / total, rtol=1e-4, atol=0):
        raise InputError(
            "the scan did not train on this table's levels. Give it schedule=lg.Replay(file=...) "
            "with this table, and give both the same options for reading it."
        )

    counts = np.rint(accuracy * total)
    replicates = counts.shape[1]
    model = _expected(counts.sum(1), replicates * total)
    misfit = deviance(model, hits, total)
    best = int(misfit.argmin())
    own, excess = _as_observers(counts, total)
    p_values = _share(excess, (misfit - misfit[best])[:, None])
    fit_p_value = float(_share(own[best], misfit[best]))

    places = pd.MultiIndex.from_product([scan[dim].values for dim in dims], names=dims)
    table = places.to_frame(index=False).assign(deviance=misfit, p_value=p_values)
    names = np.array([cells.named(place) for place in table[dims].to_dict("records")])
    curves = xr.Dataset(
        {"observer": ("block", hits / total), "model": (("cell", "block"), model)},
        {"cell": names, "block_end": ("block", ends), "block_trials": ("block", total)},
    )
    plausible = p_values > ALPHA
    bounds = {
        dim: _bounds(table[dim].to_numpy(), plausible)
        for dim in dims
        if cells.is_numeric(scan[dim]) and scan.sizes[dim] > 1
    }
    sentences = [f"{names[best]} matches the observer's first {ends[-1]:,} trials best."]
    if replicates < FEWEST_REPLICATES:
        sentences.append(f"It takes {FEWEST_REPLICATES} replicates to rule out any other cell.")
    else:
        sentences += _resolution(names[plausible].tolist(), bounds)
    if fit_p_value <= ALPHA:
        sentences.append(
            f"Even the best cell fits poorly (p = {fit_p_value:.2g}): the observer lies off the "
            "grid, or does not learn as the model does."
        )
    values = {dim: table[dim].tolist()[best] for dim in dims}
    report = printable(trials.table.report())
    return Match(values, bounds, fit_p_value, " ".join(sentences), report, table, curves)


def _blocks(scan: xr.Dataset, dims: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Accuracy and level as (cell, replicate, block), and the trial at which each block ends."""
    if not dims:
        raise InputError("this result has no scanned axis. Use lg.scan, over the values to try.")
    if scan.sizes.get("replicate", 1) < 2:
        raise InputError(f"a match needs a scan with replicates: {FEWEST_REPLICATES} or more.")
    if scan.sizes.get("block", 0) < 2:
        raise InputError("a learning curve needs blocks. Set record.checkpoints to 2 or more.")
    for name in "block_accuracy", "block_level", "block_end":
        need(scan, name)
    if scan.block_end.dims != ("block",):
        raise InputError("these cells differ in their trials or checkpoints. Select one length.")
    accuracy, levels = (
        scan[name].transpose(*dims, "replicate", "block").values
        for name in ("block_accuracy", "block_level")
    )
    accuracy, levels = (a.reshape(-1, *a.shape[-2:]) for a in (accuracy, levels))
    if len(accuracy) > MOST_CELLS:
        raise InputError(f"the scan has {len(accuracy):,} cells, and the limit is {MOST_CELLS:,}.")
    if np.isnan(accuracy).any():
        raise InputError("some learners of this scan failed. Run it again, or select the others.")
    return accuracy, levels, scan.block_end.values.astype(int)


def _expected(hits: np.ndarray, total: np.ndarray) -> np.ndarray:
    """A proportion that is never 0 or 1, so that one slip by the observer rules nothing out."""
    return (hits + 0.5) / (total + 1)


def _as_observers(counts: np.ndarray, total: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each learner's deviance from its own cell, and by how much that exceeds the best cell's."""
    # Cells share their noise, so a replicate is left out of every cell's mean.
    others = _expected(counts.sum(1, keepdims=True) - counts, (counts.shape[1] - 1) * total)
    own = deviance(others, counts, total)
    excess = np.empty_like(own)
    for r in range(counts.shape[1]):
        p, hits = others[:, r], counts[:, r]
        likelihood = hits @ np.log(p).T + (total - hits) @ np.log1p(-p).T  # learner × cell
        excess[:, r] = 2 * (likelihood.max(1) - likelihood.diagonal())
    return own, excess


def _share(simulated: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """A Monte Carlo p-value, which counts the observer among the replicates."""
    return (1 + (simulated >= observed - 1e-9).sum(-1)) / (1 + simulated.shape[-1])


def _bounds(values: np.ndarray, plausible: np.ndarray) -> Bounds:
    below = values[values < values[plausible].min()].tolist()
    above = values[values > values[plausible].max()].tolist()
    return max(below, default=None), min(above, default=None)


def _resolution(plausible: list[str], bounds: dict[str, Bounds]) -> list[str]:
    """What the grid can tell apart, and what it cannot."""
    listed = "; ".join(plausible) if len(plausible) <= MOST_LISTED else f"{len(plausible):,} cells"
    sentences = [f"Of the cells tried, not ruled out (p > {ALPHA}): {listed}."]
    for dim, (low, high) in bounds.items():
        if low is not None and high is not None:
            sentences.append(
                f"{dim} may lie anywhere between {low:g} and {high:g}; only a finer grid can "
                "narrow that."
            )
        elif low is not None:
            sentences.append(f"{dim} may lie anywhere above {low:g}: extend the grid upwards.")
        elif high is not None:
            sentences.append(f"{dim} may lie anywhere below {high:g}: extend the grid downwards.")
        else:
            sentences.append(f"The grid sets no limit on {dim}: extend it both ways.")
    if len(bounds) > 1:
        sentences.append("Each range supposes one of the values tried on the other axes.")
    return sentences
