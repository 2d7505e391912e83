"""The learned weights beside the best linear readout of the same neurons."""

import numpy as np
import xarray as xr

from lawgold._numerics.compiled import rows
from lawgold._support.checks import checked
from lawgold._support.status import Status
from lawgold._support.variables import Variable, Variables
from lawgold.analysis.neurons import neuron_map
from lawgold.analysis.snapshots import (
    At,
    Readouts,
    Snapshots,
    TaskChanges,
    labelled,
)
from lawgold.learners.mt.correlation import direction_correlation, rank_correlation
from lawgold.learners.mt.parameters import MT
from lawgold.learners.mt.responses import Neurons
from lawgold.trial.records import Trial

COHERENCE = 0.128
READOUTS = ["learned", "optimal", "authors"]
LONG_NAMES = {
    "readout": "optimal: (Σ + SD²/Σw²·I)⁻¹·Δm. authors: Δm / variance, which ignores "
    "correlations and decision noise",
    "d_prime": "w·Δm over the SD of the decision variable, with additive decision noise",
    "decision_noise": "SD of that noise",
    "similarity": "cosine of the angle to the optimal readout",
    "status": "whether the optimal readout was found",
}


def optimal_readout(
    result: xr.Dataset,
    *,
    coherence: float = COHERENCE,
    decision_noise: float | None = None,
    at: At = None,
    task: TaskChanges = None,
) -> xr.Dataset:
    """Three readouts of the same length, along `readout`, each with its d′ at a coherence.

    "learned" is the result's. "optimal" is w ∝ (Σ + SD²/Σw²·I)⁻¹·Δm, which has the highest d′
    under additive decision noise of SD `decision_noise`; by default that is the learner's additive
    part. "authors" is Law and Gold's simpler Δm / variance, which ignores correlations and
    decision noise. Δm and Σ are of the neurons as they were in each checkpoint's phase, and are
    means over its viewing times.

    Δm is the difference of the two sides' mean responses, and Σ the mean of their covariances. Both
    allow for rectification and pooling; Σ does so to first order in the correlation. The optimum
    and d′ leave out multiplicative noise, and any bias towards one side.

    Args:
        result: A run, or one cell of a scan that kept its weights.
        coherence: That of the responses which are read out.
        decision_noise: The SD of the additive decision noise.
        at: Trials that have a checkpoint, or "all". By default the end of training.
        task: Changes to the task of each checkpoint's phase.

    Returns:
        `weights`, `d_prime` and `similarity` for each readout.
    """
    coherence = checked("coherence", coherence, float, ge=0.001, le=1)
    if decision_noise is not None:
        decision_noise = checked("decision_noise", decision_noise, float, ge=0, le=1e9)

    def compare(snapshots: Snapshots) -> Variables:
        spec = snapshots.spec
        responses = Responses(snapshots, coherence)
        sd = spec.decision_noise if decision_noise is None else decision_noise
        simple = responses.signal / (responses.variance + responses.floor)
        norms = np.sum(snapshots.weights.astype(float) ** 2, 1)
        if spec.normalisation == "divisive":  # one solve then serves every checkpoint
            norms[:] = spec.weight_norm
        solved = {norm: responses.solve(sd**2 / norm) for norm in set(norms)}
        trios = [(w, solved[n][0], simple) for w, n in zip(snapshots.weights, norms, strict=True)]
        unit = np.array(trios)
        unit /= np.maximum(np.linalg.norm(unit, axis=2, keepdims=True), 1e-300)
        weights = unit * np.sqrt(norms)[:, None, None]
        pooled = np.array([[w @ responses.covariance_with(w) for w in trio] for trio in weights])
        signal = weights @ responses.signal
        with np.errstate(divide="ignore", invalid="ignore"):  # there may be no noise at all
            d_prime = np.where(signal, signal / np.sqrt(pooled + sd**2), 0)
        return {
            "weights": Variable(("readout", "neuron"), weights.astype(np.float32)),
            "d_prime": Variable(("readout",), d_prime),
            "similarity": Variable(("readout",), np.vecdot(unit, unit[:, 1:2])),
            "decision_noise": Variable((), np.full(norms.size, float(sd))),
            "status": Variable((), np.array([solved[n][1] for n in norms], np.int8)),
        }

    readouts = Readouts(result, at, task)
    found = readouts.measure(compare, readout=READOUTS, coherence=float(coherence))
    return labelled(found, result, readouts.experiment, "weight_map", LONG_NAMES)


def weight_map(
    result: xr.Dataset,
    *,
    coherence: float = COHERENCE,
    decision_noise: float | None = None,
    at: At = None,
    task: TaskChanges = None,
) -> xr.Dataset:
    """`optimal_readout`, with the weights laid out by `direction` and `sensitivity_rank`.

    Args:
        result: A run, or one cell of a scan that kept its weights.
        coherence: That of the responses which are read out.
        decision_noise: The SD of the additive decision noise.
        at: Trials that have a checkpoint, or "all". By default the end of training.
        task: Changes to the task of each checkpoint's phase.

    Returns:
        `weights`, `d_prime` and `similarity` for each readout. Neurons that are not copies are
        averaged in bins, as by `neuron_map`.
    """
    return mapped(
        optimal_readout(
            result, coherence=coherence, decision_noise=decision_noise, at=at, task=task
        )
    )


def mapped(readouts: xr.Dataset) -> xr.Dataset:
    if "neuron" not in readouts.dims:
        return readouts
    return readouts.drop_dims("neuron").assign(weights=neuron_map(readouts.weights))


class Responses:
    """Δm and Σ of what the readout receives. Σ is never formed.

    Both are means over the viewing times, and Σ over the two sides. Means and variances allow for
    rectification and pooling. Covariances do so to first order in the correlation.
    """

    def __init__(self, snapshots: Snapshots, coherence: float) -> None:
        spec = snapshots.spec
        cells, gains, durations = snapshots.cells, snapshots.gains, snapshots.stage.task.durations
        if isinstance(spec, MT):
            neurons = Neurons.of(spec, cells, gains)
            moments = rows(len(durations), 2, 3, spec.neurons)
            for k, answer in np.ndindex(moments.shape[:2]):
                trial = Trial(0, answer, float(coherence), durations[k])
                neurons.fill_moments(trial, moments[k, answer])
            means, variances, slopes = np.moveaxis(moments[..., : spec.neurons].astype(float), 2, 0)
            self.slopes = slopes.reshape(-1, spec.neurons)
        else:  # spike counts need no rectifying
            rates = np.maximum(cells["baseline"] + coherence * gains, 0)
            means = np.multiply.outer(durations, rates)
            variances = cells["fano_factor"] * means
        minus, plus = means.mean(0)
        self.signal, self.variance = plus - minus, variances.mean((0, 1))
        self.floor = 1e-12 * (self.variance.mean() or 1.0)  # for neurons without noise
        self.strength = spec.correlation
        if self.strength:
            with snapshots.learners():  # refuses neurons that have left their places in the grid
                pass
            reach = np.arange(1 - spec.correlation_ranks, spec.correlation_ranks)
            self.across, self.along = direction_correlation(spec), rank_correlation(spec, reach)

    def covariance_with(self, weights: np.ndarray) -> np.ndarray:
        """Σ·weights."""
        product = self.variance * weights
        for slopes in self.slopes if self.strength else ():
            grid = (slopes * weights).reshape(len(self.across), -1)
            # With zeros between the directions, one convolution serves them all.
            lead = self.along.size // 2
            spaced = np.zeros((len(grid), grid.shape[1] + lead))
            spaced[:, : grid.shape[1]] = self.across @ grid
            shared = np.convolve(spaced.ravel(), self.along)[lead : lead + spaced.size]
            shared = shared.reshape(spaced.shape)[:, : grid.shape[1]] - self.strength * grid
            product += slopes * shared.ravel() / len(self.slopes)
        return product

    def solve(self, ridge: float) -> tuple[np.ndarray, Status]:
        """(Σ + ridge·I)⁻¹·Δm."""
        ridge += self.floor
        diagonal = self.variance + ridge
        if not self.signal.any():
            return self.signal, Status.AT_CHANCE
        if not self.strength:
            return self.signal / diagonal, Status.OK
        from scipy.sparse.linalg import LinearOperator, cg

        shape = (diagonal.size,) * 2
        matrix = LinearOperator(shape, lambda w: self.covariance_with(w) + ridge * w, dtype=float)
        guess = LinearOperator(shape, lambda w: w / diagonal, dtype=float)
        weights, failed = cg(matrix, self.signal, rtol=1e-8, maxiter=5000, M=guess)
        return weights, Status.NOT_CONVERGED if failed else Status.OK
