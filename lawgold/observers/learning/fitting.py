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
from lawgold.observers.learning.comparison import compare, fit_rule
from lawgold.observers.learning.inference import Inference
from lawgold.observers.learning.judging import judged
from lawgold.observers.learning.model import DRIFTING, Model
from lawgold.observers.learning.options import Options
from lawgold.observers.learning.posterior import Posterior
from lawgold.observers.learning.priors import Gaussian
from lawgold.observers.learning.records import SENSITIVITY, TRIAL
from lawgold.observers.learning.reduction import Reduction, reduce
from lawgold.observers.learning.rules import Rule
from lawgold.observers.learning.smoother import smooth
from lawgold.observers.learning.subjects import Subject

LATEST = 1000  # trials whose levels are taken to go on
CRITERION_TRIALS = 3000  # the shortest forecast, if only a criterion asks for one
BLOCKS = (20, 50, 100, 200, 500)
FEWEST_BLOCKS, MOST_BLOCKS = 5, 100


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

    posterior = best.chosen
    mean, sd = smooth(posterior, past)
    if not np.isfinite(sd).all():
        message = f"The rule {best.name} runs away at every learning rate that was tried."
        return replace(blank, status=Status.NOT_CONVERGED, message=message)
    reach = NormalDist().inv_cdf((1 + options.confidence) / 2) * np.array([[0], [-1], [1]])
    # Without a change of session, nothing is known of the jumps.
    unseen = [] if past["new_session"].any() else [f"{name}_jump" for name in DRIFTING]
    observer = best.observer.with_mean_rate(mean[:, SENSITIVITY])
    intervals = observer.intervals(options.confidence)
    block = options.block or _block(fitted)
    found = replace(
        blank,
        rule=best.name,
        estimates={k: v for k, v in observer.estimates().items() if k not in unseen},
        intervals={k: v for k, v in intervals.items() if k not in unseen},
        undetermined=[name for name in best.observer.undetermined() if name not in unseen],
        standings=compare(fits, past),
        p_choice=posterior.model.p_choice(posterior.point, trials),
        states={name: mean[:, j] + reach * sd[:, j] for name, j in DRIFTING.items()},
        block=block,
        simulate=partial(simulation.replay, posterior, past, block, options.seed),
    )
    found = judged(found, best, drifting, observer, past)
    found = _with_forecast(found, posterior, trials)
    done()
    return found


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
    settings = found.block, options.criterion, options.seed
    paths = simulation.forecast(posterior, past, plan, *settings)
    steady = _going_on(past, plan.size)["level"]
    if options.criterion and not np.array_equal(steady, plan["level"]):
        plan["level"] = steady
        paths = paths._replace(
            reached=simulation.forecast(posterior, past, plan, *settings).reached
        )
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
