"""Choice probability: how well one neuron predicts the choice when the stimulus cannot."""

from itertools import pairwise
from typing import cast

import numpy as np
import xarray as xr
from numpy import uint64 as u64

from lawgold._numerics.angles import wrap
from lawgold._numerics.compiled import kernel, struct
from lawgold._numerics.noise import Noise, Seeds
from lawgold._support.checks import checked
from lawgold._support.errors import InputError
from lawgold._support.status import Status
from lawgold._support.variables import Variable, Variables
from lawgold.analysis.neurons import task_threshold
from lawgold.analysis.snapshots import (
    At,
    Readouts,
    Snapshots,
    TaskChanges,
    labelled,
)
from lawgold.experiment.memory import memory_limit
from lawgold.learners.frozen import EITHER, OneStimulus
from lawgold.learners.mt.learner import MTKernel
from lawgold.learners.mt.parameters import MT
from lawgold.trial.log import Log
from lawgold.trial.loop import advance
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import Outcome, Response, Trial

CHUNK = 32  # neurons ranked at a time, few enough to stay in the cache
TRIAL_BITS = u64(0xFFFFFFFF)  # the low half of a key; the high half is the response
GROUP_ENDS = (2, 5, 10, 20, 50, 100)  # per cent of the neurons, from the most sensitive
LONG_NAMES = {
    "group": "neurons by their sensitivity on the task, from the most sensitive",
    "group_choice_probability": "mean choice probability",
    "group_sensitivity": "mean of 1 / neurometric threshold on the task",
    "choice_probability": "ROC area: above 0.5, it fires more when its preferred side is chosen",
    "preferred_side": "the side that drives it more; 0 if neither, and the area is then for +1",
    "plus_choices": "proportion of the choices that were +1",
    "status": "whether both choices occurred",
}


def choice_probability(
    result: xr.Dataset,
    *,
    trials: int = 2000,
    at: At = None,
    task: TaskChanges = None,
    seed: int | None = None,
    workers: int | None = None,
) -> xr.Dataset:
    """The ROC area of each neuron's responses, split by choice, on frozen trials at coherence 0.

    A phase's checkpoints see the same responses, so they differ by their weights alone. Trials are
    compared only with those of the same viewing time, and the groups leave out silenced neurons.

    Above 0.5, a neuron fires more when the side that it prefers is chosen.
    `group_choice_probability` has the means of six groups by `task_threshold`. The spiking learner
    is not covered.

    Args:
        result: A run, or one cell of a scan that kept its weights.
        trials: How many frozen trials.
        at: Trials that have a checkpoint, or "all". By default the end of training.
        task: Changes to the task of each checkpoint's phase.
        seed: Another than the experiment's gives other trials.
        workers: Cores to use. By default all that are allowed.

    Returns:
        Each neuron's `choice_probability`, and its mean in groups by sensitivity.
    """
    trials = checked("trials", trials, int, ge=10, le=1_000_000)
    readouts = Readouts(result, at, task)
    spec = readouts.experiment.learner
    if not isinstance(spec, MT):
        raise InputError(f"choice probability needs the learner mt, but this is {spec.kind}.")
    if (needed := 4 * trials * spec.size) > memory_limit() / 2:
        raise InputError(f"{trials:,} trials need {needed / 1e9:,.1f} GB of memory. Use fewer.")
    tested = readouts.experiment if seed is None else readouts.experiment.replace({"seed": seed})

    def areas(snapshots: Snapshots) -> Variables:
        seeds = Seeds(tested.seed, snapshots.seeds.replicate)
        responses, choices, durations = zero_coherence_trials(snapshots, trials, seeds)
        side = np.broadcast_to(_preferred_side(snapshots), snapshots.weights.shape)
        area, share = _areas_within(durations, responses, choices), choices.mean(1)
        status = np.where(np.isnan(area[:, 0]), Status.ONE_CHOICE, Status.OK)
        area = np.where(side < 0, 1 - area, area)
        sensitivity = 1 / np.maximum(task_threshold(snapshots), 1e-9)
        order = np.argsort(-sensitivity, kind="stable")
        order = order[snapshots.cells["alive"][order]]
        means = [_group_means(v[:, order]) for v in np.broadcast_arrays(area, sensitivity)]
        return {
            "choice_probability": Variable(("neuron",), area),
            "group_choice_probability": Variable(("group",), means[0]),
            "group_sensitivity": Variable(("group",), means[1]),
            "preferred_side": Variable(("neuron",), side),
            "plus_choices": Variable((), share),
            "status": Variable((), status.astype(np.int8)),
        }

    groups = {
        "group": [f"{start}–{end} %" for start, end in pairwise((0, *GROUP_ENDS))],
        "group_end": ("group", list(GROUP_ENDS)),
    }
    workers = 1 if needed > memory_limit() / 50 else workers  # each holds its own responses
    found = readouts.measure(areas, workers, test_trials=trials, **groups)
    return labelled(found, result, readouts.experiment, "choice_probability", LONG_NAMES)


def _areas_within(durations: np.ndarray, responses: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """`roc_areas` over the pairs of trials that share a viewing time.

    A longer time raises every count and any bias together, which would pass for a choice signal.
    """
    if (durations == durations[0]).all():  # without a copy of the responses
        return roc_areas(responses, choices)
    total, count = np.zeros((len(choices), responses.shape[1])), np.zeros((len(choices), 1))
    for duration in np.unique(durations):
        alike = durations == duration
        plus = choices[:, alike].sum(1, keepdims=True)
        pairs = plus * (alike.sum() - plus)
        total += pairs * np.nan_to_num(roc_areas(responses[alike], choices[:, alike]))
        count += pairs
    return total / np.where(count, count, np.nan)


def _group_means(ordered: np.ndarray) -> np.ndarray:
    """In a small population, groups may share a neuron, so that none is empty."""
    edges = np.array((0, *GROUP_ENDS)) * ordered.shape[1] // 100
    return np.stack([ordered[:, a : max(b, a + 1)].mean(1) for a, b in pairwise(edges)], 1)


def _preferred_side(snapshots: Snapshots) -> np.ndarray:
    cells, directions = snapshots.cells, snapshots.stage.task.directions
    minus, plus = (np.abs(wrap(cells["preferred_direction"] - d)) for d in directions)
    tuned = np.sign(cells["preferred_gain"] - cells["null_gain"])
    return (np.sign(np.round(minus - plus, 9)) * tuned).astype(np.int8)


@struct
class Electrode(LearnerKernel):
    """A batch of learners, with each trial's responses written down."""

    learner: MTKernel
    counts: np.ndarray  # (trial, neuron)
    seen: np.ndarray

    def draw(self, noise: Noise) -> None:
        self.learner.draw(noise)

    def respond(self, i: int, trial: Trial) -> Response:
        response = self.learner.respond(i, trial)
        if i == 0:  # at one level, all of the batch receives the same responses
            _copy(self.learner.responses[0], self.counts[self.seen[0]])
            self.seen[0] += 1
        return response

    def learn(self, i: int, trial: Trial, response: Response, outcome: Outcome) -> None:
        """It is frozen."""


@kernel
def _copy(source: np.ndarray, out: np.ndarray) -> None:
    for j in range(out.size):
        out[j] = source[j]


def zero_coherence_trials(
    snapshots: Snapshots, trials: int, seeds: Seeds
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Responses as (trial, neuron); choices of +1 as (checkpoint, trial); and viewing times."""
    size, neurons = snapshots.weights.shape
    responses, log = np.empty((trials, neurons), np.float32), Log.empty(size, trials=trials)
    with snapshots.learners() as learners:
        electrode = Electrode(cast(MTKernel, learners.kernel), responses, np.zeros(1, int))
        noise = Noise.of(seeds, test=True)
        design = learners.frozen_design(0, snapshots.stage.task.durations)
        advance(electrode, OneStimulus(0.0, EITHER), noise, log, range(trials), design, False)
    return responses, log.decision > 0, log.duration[0]


def roc_areas(responses: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Areas as (set of choices, neuron), by the rank-sum formula. Ties count a half.

    `responses` is float32, (trial, neuron) and not negative. It is ranked once for all the sets.
    With `scipy.stats.rankdata` in place of these kernels, the analysis takes 7 times as long.
    """
    trials, neurons = responses.shape
    keys, ranks = np.empty((CHUNK, trials), u64), np.empty((CHUNK, trials))
    chosen, sums = choices.astype(float), np.empty((neurons, len(choices)))
    for first in range(0, neurons, CHUNK):
        count = min(CHUNK, neurons - first)
        _pack(responses.view(np.uint32), first, keys[:count])
        keys[:count].sort()
        _midranks(keys[:count], ranks)
        np.matmul(ranks[:count], chosen.T, out=sums[first : first + count])
    plus = chosen.sum(1)
    pairs = plus * (trials - plus)
    return ((sums - plus * (plus - 1) / 2) / np.where(pairs, pairs, np.nan)).T


@kernel
def _pack(bits: np.ndarray, first: int, keys: np.ndarray) -> None:
    """Such floats sort as their bits do, and sorting keys that hold the trial beats `argsort`."""
    for trial in range(keys.shape[1]):
        for j in range(keys.shape[0]):
            keys[j, trial] = u64(bits[trial, first + j]) << u64(32) | u64(trial)


@kernel
def _midranks(keys: np.ndarray, ranks: np.ndarray) -> None:
    """Each trial's rank, from 0, given sorted keys."""
    for j in range(keys.shape[0]):
        row, out, start = keys[j], ranks[j], 0
        for k in range(row.size):
            out[row[k] & TRIAL_BITS] = k
            if k + 1 == row.size or (row[k] ^ row[k + 1]) >> u64(32):
                if k > start:
                    for tied in range(start, k + 1):
                        out[row[tied] & TRIAL_BITS] = (start + k) / 2
                start = k + 1
