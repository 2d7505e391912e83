"""Threshold and lapse over training, and their time constants."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import xarray as xr

from lawgold._support.checks import checked
from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold.analysis.decay import fit_decay
from lawgold.analysis.snapshots import labelled, opened, over_conditions
from lawgold.experiment import Experiment
from lawgold.experiment.stages import Track
from lawgold.observers.psychometrics.counts import fit_counts
from lawgold.observers.psychometrics.pooling import Counts
from lawgold.results.conditions import name_of, names_in, own_trials, track_in
from lawgold.results.description import experiment_of
from lawgold.results.order import need

MAX_LEVELS = 30  # more are pooled into this many bins
MAX_GROUPS = 10  # of learners, each left out in turn for the intervals of a pooled fit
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
    "time_constant_status": "whether the time constant can be trusted",
} | {
    f"{name}_{end}": f"the {end} end of the 95 % interval of {name}"
    for name in ("time_constant", "initial", "final")
    for end in ("low", "high")
}

Lapse = float | Literal["free"]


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
    lapse: Lapse = "free",
    pool: bool = True,
) -> xr.Dataset:
    """Weibull thresholds and lapses over training, with an exponential fit in each phase.

    P = 0.5 + (0.5 − lapse)·(1 − exp(−(c/a)^b)) is fitted to each block. `threshold` is where it
    reaches 81.6 %, and `scale` is a. The variable `lapse` is the error rate at the highest
    coherence.

    The exponentials are fitted by least squares; for the threshold, on relative errors. Blocks
    without a threshold of 1 or less are left out. A fall that is not significant has no time
    constant. An interval comes from the scatter of the blocks or, if that is wider, from a
    jackknife over the pooled replicates. One learner's interval is for that learner alone.

    `time_constant_status` is `not exponential` if a term in log(t + τ) improves the fit (p < 0.01).
    It is `undetermined` if, with that term or without it, the data allow a time constant of half or
    double. Such a time constant describes one length of training only.

    Args:
        result: A run, or one cell of a scan.
        source: The training trials, or the frozen tests at the checkpoints. By default it is the
            trials under constant stimuli or replay, and otherwise the tests, because a staircase
            does not sample the whole curve, and unequal priors let a bias pass for skill.
        block: Trials for each threshold, counting those of every condition.
        lapse_block: Trials for each lapse.
        lapse: That of the Weibull fits.
        pool: Whether to pool the replicates' trials, or to give each curves of its own.

    Returns:
        `threshold` and `lapse` in each block. For each `phase` and `curve`, the fit's
        `time_constant`, `initial` and `final`, each with a 95 % interval from `_low` to `_high`,
        and a `time_constant_status`. Where a phase lacks a condition, the statuses are NOT_TESTED.
    """
    result, experiment = opened(result)
    block = checked("block", block, int, ge=10, le=10**9)
    lapse_block = checked("lapse_block", lapse_block, int, ge=10, le=10**9)
    if lapse != "free":
        lapse = checked('lapse, unless "free",', lapse, float, ge=0, le=0.5)
    used = _source(result, experiment, source)
    easiest = 1 if experiment.learner.scale.steps == "logit" else np.inf

    def one_condition(part: xr.Dataset) -> xr.Dataset:
        phases, start = [], 0
        for number, stage in enumerate(experiment.stages):
            if used == "tests":
                curves, top = _tests(part, number, start)
            else:
                curves, top = _trials(part, slice(start, start + stage.trials), block, lapse_block)
            labels = {
                "phase_trials": ("phase", [stage.trials]),
                "lapse_level": ("phase", top.level),
                "block_trial": ("block", start + curves.trial),
                "block_phase": ("block", np.full(curves.trial.size, number)),
                "lapse_block_trial": ("lapse_block", start + top.trial),
                "lapse_block_phase": ("lapse_block", np.full(top.trial.size, number)),
            }
            phases.append(_phase(curves, top, lapse, easiest, pool).assign_coords(labels))
            start += stage.trials
        return xr.merge(_joined(phases, dim) for dim in ("block", "lapse_block", "phase"))

    found = over_conditions(result, one_condition, ["lapse_level"])
    found.attrs["source"] = used
    if pool:
        found = found.isel(replicate=0).assign_attrs(replicates=result.sizes["replicate"])
    else:
        found = found.assign_coords(replicate=result.replicate.values)
    return labelled(found, result, experiment, "learning_curves", LONG_NAMES)


def _joined(phases: list[xr.Dataset], dim: str) -> xr.Dataset:
    """The variables that lie along `dim`, over all phases."""
    names = [name for name, array in phases[0].data_vars.items() if dim in array.dims]
    return xr.concat([phase[names] for phase in phases], dim)


def _source(result: xr.Dataset, experiment: Experiment, source: str | None) -> str:
    if not experiment.learner.psychometric:
        raise InputError(f"the learner {experiment.learner.kind} has no psychometric function.")
    held = {
        "trials": "level" in result and "correct" in result,
        "tests": "test_correct_curve" in result,
    }
    found = (
        track_in(stage, name) for stage in experiment.stages for name in names_in(result) or [""]
    )
    tracks = list(filter(None, found))
    if source is None:
        sampled = all(map(_samples_its_curve, tracks))
        source = "trials" if (sampled and held["trials"]) or not held["tests"] else "tests"
    if source not in held:
        raise InputError(f'source is {source!r}, but it should be "trials" or "tests".')
    if not held[source]:
        setting = "record.trials" if source == "trials" else "record.state"
        raise InputError(f"this result does not hold its {source}. A run with {setting}=true does.")
    if source == "trials" and not all(map(_is_even, tracks)):
        raise InputError(
            "under an unequal task.prior, a bias raises the accuracy of training trials. Use "
            'source="tests", on a run with record.state=true.'
        )
    if source == "trials" and result.sizes.get("trial") != experiment.total_trials:
        raise InputError("pass the result with all of its trials, and select from the curves.")
    if source == "tests":
        need(result, "test_correct_curve", "checkpoint", "test_level")
        if np.unique(result.checkpoint_phase).size < len(experiment.stages):
            raise InputError("pass the result with every checkpoint, and select from the curves.")
    return source


def _is_even(track: Track) -> bool:
    return track.task.priors(2) == (0.5, 0.5)


def _samples_its_curve(track: Track) -> bool:
    return track.schedule.kind in CONSTANT_STIMULI and track.share > 0 and _is_even(track)


def _tests(result: xr.Dataset, phase: int, start: int) -> Iterator[Blocks]:
    correct = result.test_correct_curve[:, result.checkpoint_phase.values == phase]
    tested = track_in(experiment_of(result).stages[phase], name_of(result)) is not None
    total = np.broadcast_to(tested * result.test_trials.values, correct.shape)
    trial, level = correct.checkpoint_trial.values - start, result.test_level.values
    for used in (slice(None), slice(-1, None)):
        counts = np.where(tested, correct.values[..., used], 0)
        yield Blocks(trial, level[used], counts, total[..., used])


def _trials(result: xr.Dataset, phase: slice, block: int, lapse_block: int) -> Iterator[Blocks]:
    level, correct = (result[name].values[:, phase] for name in ("level", "correct"))
    own = own_trials(result)[:, phase]
    known = own if own.any() else ~own  # without any trials, any levels serve for empty counts
    counts = Counts.of(level[known], correct[known])
    bins = counts.bins("weibull", MAX_LEVELS)
    place = np.searchsorted(counts.level[bins], level, "right") - 1
    yield _count(counts.pooled(bins).level, place * own, correct, own, block)
    top = _count(counts.level[[0, -1]], level == counts.level[-1], correct, own, lapse_block)
    yield Blocks(top.trial, *(values[..., 1:] for values in top[1:]))


def _count(
    levels: np.ndarray, place: np.ndarray, correct: np.ndarray, own: np.ndarray, block: int
) -> Blocks:
    """Count the `own` trials by block and by `place` in `levels`. The last block may be short."""
    replicates, trials = correct.shape
    starts = np.arange(0, trials, block)
    cells = (
        np.arange(replicates)[:, None] * starts.size + np.arange(trials) // block
    ) * levels.size
    cells += place
    shape = replicates, starts.size, levels.size
    counts = (np.bincount(cells[own], w, np.prod(shape)) for w in (correct[own], None))
    middles = (starts + np.minimum(starts + block, trials)) / 2
    return Blocks(middles, levels, *(values.reshape(shape) for values in counts))


def _pooled(blocks: Blocks) -> Blocks:
    """The counts of all learners in the first row, and without one group of them in each other."""
    learners = len(blocks.total)
    groups = min(learners, MAX_GROUPS) if learners > 1 else 0

    def rows(counts: np.ndarray) -> np.ndarray:
        without = [np.delete(counts, slice(g, None, groups), 0).sum(0) for g in range(groups)]
        return np.array([counts.sum(0), *without])

    return blocks._replace(correct=rows(blocks.correct), total=rows(blocks.total))


def _phase(curves: Blocks, top: Blocks, lapse: Lapse, easiest: float, pool: bool) -> xr.Dataset:
    """The thresholds of `curves`, the lapses of `top`, and the exponential fit of each."""
    if pool:
        curves, top = _pooled(curves), _pooled(top)
    fits = fit_counts(
        curves.level, curves.correct, curves.total, "weibull", lapse, max_level=easiest
    )
    trusted = np.where(fits.status == Status.OK, curves.total.sum(2), 0)
    total = top.total[..., 0]
    errors = 1 - top.correct[..., 0] / np.where(total, total, np.nan)
    decays = [
        [
            fit_decay(curves.trial, *row, relative=True)
            for row in zip(fits.threshold, trusted, strict=True)
        ],
        [fit_decay(top.trial, *row) for row in zip(errors, total, strict=True)],
    ]
    if pool:
        decays = [[whole.over_learners(without)] for whole, *without in decays]
    estimates = [[decay.estimates() for decay in curve] for curve in decays]
    fitted = {
        name: np.array([[row[name] for row in curve] for curve in estimates])
        for name in estimates[0][0]
    }
    fitted["time_constant_status"] = np.array(
        [[decay.status for decay in curve] for curve in decays], np.int8
    )
    by_block = {
        "threshold": fits.threshold,
        "scale": fits.parameters["scale"],
        "shape": fits.parameters["shape"],
        "fitted_lapse": fits.parameters["lapse"],
        "status": fits.status,
    }
    by_lapse_block = {
        "lapse": errors,
        "lapse_trials": total,
        "lapse_status": np.where(total, Status.OK, Status.TOO_FEW).astype(np.int8),
    }
    if not curves.total.any():
        for statuses in (
            by_block["status"],
            by_lapse_block["lapse_status"],
            fitted["time_constant_status"],
        ):
            statuses[:] = Status.NOT_TESTED
    kept = slice(1 if pool else None)
    return xr.Dataset(
        {name: (("replicate", "block"), v[kept]) for name, v in by_block.items()}
        | {name: (("replicate", "lapse_block"), v[kept]) for name, v in by_lapse_block.items()}
        | {name: (("replicate", "phase", "curve"), v.T[:, None]) for name, v in fitted.items()},
        {"curve": ["threshold", "lapse"]},
    )
