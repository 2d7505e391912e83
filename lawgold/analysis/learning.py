"""Threshold and lapse over training, and their time constants."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
import xarray as xr

from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold.analysis.decay import Decay, fit_decay
from lawgold.analysis.snapshots import check_number, labelled, opened
from lawgold.experiment import Experiment
from lawgold.observers.psychometrics.counts import fit_counts
from lawgold.observers.psychometrics.pooling import Counts

MAX_LEVELS = 30  # more are pooled into this many bins
CONSTANT_STIMULI = ("constant-stimuli", "replay")
LONG_NAMES = {
    "threshold": "level at 81.6 % correct on the block's Weibull curve",
    "scale": "a of the Weibull curve",
    "shape": "b of the Weibull curve",
    "fitted_lapse": "1 less the ceiling of the Weibull curve",
    "status": "whether the block's threshold can be trusted",
    "lapse": "error rate at the phase's highest level",
    "lapse_trials": "trials at that level",
    "lapse_level": "the phase's highest level",
    "time_constant": "trials in which the exponential fit falls by 1 − 1/e of its way",
    "initial": "the exponential fit at the start of the phase",
    "final": "the asymptote of the exponential fit",
    "time_constant_status": "whether there is a time constant",
}


class Blocks(NamedTuple):
    """Counts over one phase, as (replicate, block, level). Trials count from its start."""

    trial: np.ndarray
    level: np.ndarray
    correct: np.ndarray
    total: np.ndarray


def learning_curves(
    result: xr.Dataset,
    *,
    source: Literal["trials", "tests"] | None = None,
    block: int = 1000,
    lapse_block: int = 250,
    lapse: float | Literal["free"] = "free",
    pool: bool = True,
) -> xr.Dataset:
    """Weibull thresholds and lapses over training, with an exponential fit in each phase.

    The `source` is the training trials, in blocks, or the frozen tests at the checkpoints. By
    default it is the trials under constant stimuli or replay, and otherwise the tests, because a
    staircase does not sample the whole curve. `lapse` is that of the Weibull fits. With
    `pool=False` each replicate has curves of its own.
    """
    result, experiment = opened(result)
    for name, size in (("block", block), ("lapse_block", lapse_block)):
        check_number(name, size, 10, 1e9, whole=True)
    if lapse != "free":
        check_number('lapse, unless "free",', lapse, 0, 0.5)
    used = _source(result, experiment, source)
    easiest = 1 if experiment.learner.scale.steps == "logit" else np.inf
    phases, start = [], 0
    for number, stage in enumerate(experiment.stages):
        if used == "tests":
            pair = _tests(result, number, start)
        else:
            pair = _trials(result, start, stage.trials, int(block), int(lapse_block))
        curves, top = (_pooled(blocks) if pool else blocks for blocks in pair)
        phases.append(_phase(curves, top, lapse, easiest, number, start))
        start += stage.trials
    variables = {
        name: (dims, np.concatenate([p[name][1] for p in phases], dims.index(along)))
        for name, (dims, _) in phases[0].items()
        for along in {"block", "lapse_block", "phase"}.intersection(dims)
    }
    labels = {
        "replicate": result.replicate.values,
        "curve": ["threshold", "lapse"],
        "phase_trials": result.phase_trials.variable,
    }
    labels |= {n: variables.pop(n) for n, (dims, _) in [*variables.items()] if len(dims) == 1}
    found = xr.Dataset(variables)
    found = found.isel(replicate=0) if pool else found
    found = found.assign_coords(
        {n: v for n, v in labels.items() if not (pool and n == "replicate")}
    )
    found.attrs.update(source=used, replicates=result.sizes["replicate"])
    return labelled(found, result, experiment, "learning_curves", LONG_NAMES)


def _source(result: xr.Dataset, experiment: Experiment, source: str | None) -> str:
    if not experiment.learner.psychometric:
        raise InputError(f"the learner {experiment.learner.kind} has no psychometric function.")
    held = {
        "trials": "level" in result and "correct" in result,
        "tests": "test_correct_curve" in result,
    }
    if source is None:
        constant = all(stage.schedule.kind in CONSTANT_STIMULI for stage in experiment.stages)
        source = "trials" if (constant and held["trials"]) or not held["tests"] else "tests"
    if source not in held:
        raise InputError(f'source is {source!r}, but it should be "trials" or "tests".')
    if not held[source]:
        setting = "record.trials" if source == "trials" else "record.state"
        raise InputError(f"this result does not hold its {source}. A run with {setting}=true does.")
    if source == "trials" and result.sizes.get("trial") != experiment.total_trials:
        raise InputError("pass the result with all of its trials, and select from the curves.")
    return source


def _tests(result: xr.Dataset, phase: int, start: int) -> Iterator[Blocks]:
    correct = result.test_correct_curve[:, result.checkpoint_phase.values == phase]
    total = np.broadcast_to(result.test_trials.values, correct.shape)
    trial, level = correct.checkpoint_trial.values - start, result.test_level.values
    for used in (slice(None), slice(-1, None)):
        yield Blocks(trial, level[used], correct.values[..., used], total[..., used])


def _trials(
    result: xr.Dataset, start: int, trials: int, block: int, lapse_block: int
) -> Iterator[Blocks]:
    level, correct = (
        result[name].values[:, start : start + trials] for name in ("level", "correct")
    )
    counts = Counts.of(level.ravel(), correct.ravel())
    bins = counts.bins("weibull", MAX_LEVELS)
    place = np.searchsorted(counts.level[bins], level, "right") - 1
    yield _count(counts.pooled(bins).level, place, correct, block)
    top = _count(counts.level[[0, -1]], level == counts.level[-1], correct, lapse_block)
    yield Blocks(top.trial, *(values[..., 1:] for values in top[1:]))


def _count(levels: np.ndarray, place: np.ndarray, correct: np.ndarray, block: int) -> Blocks:
    """Count trials by block and by `place` in `levels`. The last block may be short."""
    replicates, trials = correct.shape
    starts = np.arange(0, trials, block)
    cells = (
        np.arange(replicates)[:, None] * starts.size + np.arange(trials) // block
    ) * levels.size
    cells += place
    shape = replicates, starts.size, levels.size
    counts = (np.bincount(cells.ravel(), w, np.prod(shape)) for w in (correct.ravel(), None))
    middles = (starts + np.minimum(starts + block, trials)) / 2
    return Blocks(middles, levels, *(values.reshape(shape) for values in counts))


def _pooled(blocks: Blocks) -> Blocks:
    return blocks._replace(correct=blocks.correct.sum(0)[None], total=blocks.total.sum(0)[None])


def _phase(
    curves: Blocks, top: Blocks, lapse: Any, easiest: float, number: int, start: int
) -> dict[str, tuple[tuple[str, ...], Any]]:
    fits = fit_counts(*curves[1:], "weibull", lapse, max_level=easiest)  # type: ignore[call-arg]
    trusted = np.where(fits.status == Status.OK, curves.total.sum(2), 0)
    total = top.total[..., 0]
    errors = 1 - top.correct[..., 0] / np.where(total, total, np.nan)
    decays = np.array(
        [
            (
                fit_decay(curves.trial, fits.threshold[row], trusted[row], relative=True),
                fit_decay(top.trial, errors[row], total[row]),
            )
            for row in range(len(total))
        ]
    )
    fitted = dict(zip(Decay._fields, np.moveaxis(decays[:, None], 3, 0), strict=True))
    fitted["time_constant_status"] = fitted.pop("status").astype(np.int8)
    groups = {
        ("block",): {
            "block_trial": start + curves.trial,
            "block_phase": np.full(curves.trial.size, number),
        },
        ("replicate", "block"): {
            "threshold": fits.threshold,
            "scale": fits.parameters["scale"],
            "shape": fits.parameters["shape"],
            "fitted_lapse": fits.parameters["lapse"],
            "status": fits.status,
        },
        ("lapse_block",): {
            "lapse_block_trial": start + top.trial,
            "lapse_block_phase": np.full(top.trial.size, number),
        },
        ("replicate", "lapse_block"): {
            "lapse": errors,
            "lapse_trials": total,
            "lapse_status": np.where(total, Status.OK, Status.TOO_FEW).astype(np.int8),
        },
        ("phase",): {"lapse_level": top.level},
        ("replicate", "phase", "curve"): fitted,
    }
    return {name: (dims, v) for dims, group in groups.items() for name, v in group.items()}
