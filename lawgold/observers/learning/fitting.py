"""All that is inferred of one subject."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import NormalDist

import numpy as np

from lawgold._support.status import Status
from lawgold.experiment import Experiment
from lawgold.observers.learning import simulation
from lawgold.observers.learning.comparison import STRONG, RuleFit, compare, fit_rule
from lawgold.observers.learning.inference import Inference
from lawgold.observers.learning.model import DRIFTING, Model
from lawgold.observers.learning.options import Options
from lawgold.observers.learning.posterior import Posterior
from lawgold.observers.learning.priors import OF_A_RULE, Gaussian
from lawgold.observers.learning.records import SENSITIVITY, TRIAL
from lawgold.observers.learning.reduction import Reduction, reduce
from lawgold.observers.learning.regression import logistic
from lawgold.observers.learning.rules import Rule
from lawgold.observers.learning.smoother import smooth
from lawgold.observers.learning.subjects import Subject
from lawgold.observers.learning.translation import experiment_for, translate, why_unlike

FEWEST_TRIALS = 100
RISES = NormalDist().inv_cdf(0.99)  # standard errors
VAGUE = 0.7  # an SD of log α beyond which its 95 % interval spans more than a factor of 15
LATEST = 1000  # trials whose levels are taken to go on
CRITERION_TRIALS = 3000  # the shortest forecast, if only a criterion asks for one
BLOCKS = (20, 50, 100, 200, 500)
FEWEST_BLOCKS, MOST_BLOCKS = 5, 100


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


def prepared(
    subject: Subject, fitted: int, held: Mapping[str, object]
) -> tuple[np.ndarray, Reduction]:
    """The trials as the filter takes them, and the MT model in the task of the fitted ones."""
    trials = subject.trials.copy()
    found: dict[str, object] = {}
    past = trials[:fitted]
    if subject.has_durations:
        found["task.duration"] = float(f"{past['duration'].mean():.3g}")
    if subject.has_amounts and (earned := past[past["reward"] > 0]).size:
        amounts = [earned["reward"][earned["choice"] == side] for side in (-1, 1)]
        means = [float(f"{np.mean(a if a.size else earned['reward']):.3g}") for a in amounts]
        found["task.rewards"] = means if means[0] != means[1] else means[0]
    experiment = Experiment().replace(found | dict(held))
    if subject.has_durations:
        trials["duration"] /= experiment.task.only_duration
    if not subject.has_amounts:
        trials["reward"] *= np.array(experiment.task.stakes(2))[(trials["choice"] + 1) // 2]
    return trials, reduce(experiment, past["level"])


def infer_one(
    blank: Inference,
    subject: Subject,
    rules: Sequence[Rule],
    options: Options,
    prior_for: Callable[[Model], Gaussian],
    done: Callable[[], None],
) -> Inference:
    """Fill in `blank`. Nothing but the scores on held-out trials depends on the later choices."""
    fitted = blank.fitted_trials
    trials, reduction = prepared(subject, fitted, options.held)
    past = trials[:fitted]
    alignment = options.held.get("learner.initial_alignment")
    held = {} if alignment is None else {"initial_alignment": reduction.spec.initial_alignment}
    models = [Model(rule, reduction) for rule in rules]
    fits = [fit_rule(model, prior_for(model), trials, fitted, held, done) for model in models]
    *learning, drifting = fits
    best = max(learning or fits, key=lambda one: one.evidence)

    observer, posterior = best.observer, best.chosen
    mean, sd = smooth(posterior, past)
    if not np.isfinite(sd).all():
        message = f"The rule {best.name} runs away at every learning rate that was tried."
        return replace(blank, status=Status.NOT_CONVERGED, message=message)
    reach = NormalDist().inv_cdf((1 + options.confidence) / 2) * np.array([[0], [-1], [1]])
    # Without a change of session, nothing is known of the jumps.
    unseen = [] if past["new_session"].any() else [f"{name}_jump" for name in DRIFTING]
    block = options.block or _block(fitted)
    found = replace(
        blank,
        rule=best.name,
        estimates={k: v for k, v in observer.estimates().items() if k not in unseen},
        intervals={
            k: v for k, v in observer.intervals(options.confidence).items() if k not in unseen
        },
        undetermined=[name for name in observer.undetermined() if name not in unseen],
        standings=compare(fits, past),
        p_choice=posterior.model.p_choice(posterior.point, trials),
        states={name: mean[:, j] + reach * sd[:, j] for name, j in DRIFTING.items()},
        block=block,
        simulate=partial(simulation.replay, posterior, past, block, options.seed),
    )
    found = _judged(found, best, drifting, past, mean[:, SENSITIVITY])
    found = _with_forecast(found, posterior, trials)
    done()
    return found


def _judged(
    found: Inference, best: RuleFit, drifting: RuleFit, past: np.ndarray, sensitivity: np.ndarray
) -> Inference:
    """With its status, and the MT learner like it if it learns."""
    overall, rise = _trend(past)
    model, confidence = best.observer.model, found.options.confidence
    if rise < RISES and not (best.like_mt and best.mt.evidence - drifting.mt.evidence > STRONG):
        return _without_learning(found, overall)
    if not model.rule.learns:
        return found
    translation = translate(best, past, sensitivity)
    status, notes = Status.OK, []
    if not best.like_mt:
        notes.append(why_unlike(best.observer))
    if (coherence := model.reduction.constants.coherence) < 1:
        notes.append(
            f"For the MT model, the largest level, {1 / coherence:.3g}, is full coherence."
        )
    undetermined = found.undetermined
    if translation.sd > VAGUE:
        status, undetermined = Status.UNDETERMINED, ["learning_rate", *undetermined]
        notes.insert(
            0, "The observer learns, but these trials leave the rate too uncertain to use."
        )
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
        status, cause = (
            Status.FALLING,
            "The choices go against the side shown, as if their codes were reversed",
        )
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


def _block(fitted: int) -> int:
    """A round number of trials, which cuts the fitted ones into neither few blocks nor many."""
    block = max(size for size in BLOCKS if size * FEWEST_BLOCKS <= fitted)
    return block * math.ceil(fitted / block / MOST_BLOCKS)


def _with_forecast(found: Inference, posterior: Posterior, trials: np.ndarray) -> Inference:
    options, (past, rest) = found.options, np.split(trials, [found.fitted_trials])
    further = options.forecast
    if options.criterion and not (further or rest.size):
        further = max(past.size, CRITERION_TRIALS)
    if not (further or rest.size):
        return found
    plan = np.concatenate([rest, _going_on(trials, further)], dtype=TRIAL)
    paths = simulation.forecast(posterior, past, plan, found.block, options.criterion, options.seed)
    return replace(found, paths=paths)


def _going_on(trials: np.ndarray, count: int) -> np.ndarray:
    """Further trials, with levels like the latest and sessions of the usual length."""
    plan, window = np.zeros(count, TRIAL), simulation.WINDOW
    levels = np.quantile(
        trials["level"][-LATEST:], (np.arange(window) + 0.5) / window, method="nearest"
    )
    # Every window then holds the same levels, so that none meets a criterion by being easy.
    plan["level"] = np.resize(np.random.default_rng(0).permutation(levels), count)
    if (starts := np.flatnonzero(trials["new_session"])).size:
        plan["new_session"][:: int(np.median(np.diff(starts, prepend=0)))] = True
    return plan
