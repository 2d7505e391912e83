"""Whether a subject can be fitted, whether it learns, and how far its rate can be trusted."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from lawgold._support.status import Status
from lawgold.observers.learning.comparison import STRONG, RuleFit
from lawgold.observers.learning.inference import Inference
from lawgold.observers.learning.posterior import Posterior
from lawgold.observers.learning.priors import OF_A_RULE
from lawgold.observers.learning.regression import logistic
from lawgold.observers.learning.translation import experiment_for, translate, why_unlike

FEWEST_TRIALS = 100
RISES = NormalDist().inv_cdf(0.99)  # standard errors
VAGUE = 0.7  # an SD of log α beyond which its 95 % interval spans more than a factor of 15


def why_no_fit(trials: np.ndarray) -> tuple[Status, str] | None:
    shown = trials["side"][trials["level"] > 0]
    if trials.size < FEWEST_TRIALS:
        return Status.TOO_FEW, f"A fit of learning takes {FEWEST_TRIALS} trials at the least."
    if np.ptp(trials["choice"]) == 0:
        return Status.ONE_CHOICE, "Every trial had the same choice. Is the coding right?"
    if not (shown.size and shown.min() < 0 < shown.max()):
        return Status.SINGLE_LEVEL, "Both sides must be shown, at levels above 0."
    if np.all(shown == trials["choice"][trials["level"] > 0]):
        return Status.ALL_CORRECT, "Every trial was correct, so nothing shows any learning."
    return None


def judged(
    found: Inference,
    best: RuleFit,
    drifting: RuleFit,
    observer: Posterior,
    past: np.ndarray,
) -> Inference:
    """With its status, and the MT learner like it if it learns."""
    overall, rise = _trend(past)
    model, confidence = best.observer.model, found.options.confidence
    if rise < RISES and not (best.like_mt and best.mt.evidence - drifting.mt.evidence > STRONG):
        return _without_learning(found, overall)
    if not model.rule.learns:
        return found
    translation = translate(best, observer, past, found.states["sensitivity"][0, -1])
    status, notes = Status.OK, []
    if not best.like_mt:
        notes.append(why_unlike(observer, best.observer.undetermined()))
    if (coherence := model.reduction.constants.coherence) < 1:
        notes.append(f"The largest level, {1 / coherence:.3g}, is taken as full coherence.")
    undetermined = found.undetermined
    if translation.sd > VAGUE:
        status, undetermined = Status.UNDETERMINED, ["learning_rate", *undetermined]
        notes.insert(0, "The observer learns, but the rate is too uncertain to use.")
    if not (best.mt if best.like_mt else best.observer).converged:
        status = Status.NOT_CONVERGED
        notes.insert(0, "The search did not find the most probable parameters.")
    if "ceiling" in undetermined:
        undetermined = [*undetermined, "decision_noise"]
    return replace(
        found,
        status=status,
        message=" ".join(notes),
        like_mt=best.like_mt,
        estimates=translation.estimates() | found.estimates,
        intervals=translation.intervals(confidence) | found.intervals,
        undetermined=undetermined,
        experiment=experiment_for(best, translation),
    )


def _trend(trials: np.ndarray) -> tuple[float, float]:
    """The sensitivity and its rise over the trials, in standard errors, by a plain regression."""
    signed = trials["side"] * trials["level"] * trials["duration"]
    signed /= np.sqrt(np.mean(signed**2))
    time = np.sqrt(np.linspace(0, 1, trials.size))  # learning is fastest at first
    time -= np.average(time, weights=signed**2)
    found = logistic(
        np.column_stack([np.ones(trials.size), signed, signed * time]), trials["choice"]
    )
    _, overall, rise = found.mean / found.sd
    return overall, rise


def _without_learning(found: Inference, overall: float) -> Inference:
    status, cause = Status.NO_LEARNING, "Sensitivity does not rise reliably over these trials"
    if overall < -RISES:
        status = Status.FALLING
        cause = "The choices go against the side shown, as if their codes were reversed"
    elif overall < RISES:
        cause = "The observer stays at chance over these trials"
    gone = [name for name in OF_A_RULE if name != "bias_rate"]
    return replace(
        found,
        status=status,
        message=f"{cause}, so there is no learning rate.",
        estimates={name: it for name, it in found.estimates.items() if name not in gone},
        intervals={name: it for name, it in found.intervals.items() if name not in gone},
        undetermined=["learning_rate", *(name for name in found.undetermined if name not in gone)],
    )
