"""Earlier subjects as the prior for a new one."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lawgold._support.errors import InputError
from lawgold.observers.learning.fitting import prepared
from lawgold.observers.learning.judging import FEWEST_TRIALS
from lawgold.observers.learning.model import Model
from lawgold.observers.learning.posterior import Posterior, fit
from lawgold.observers.learning.priors import Gaussian
from lawgold.observers.learning.rules import Rule
from lawgold.observers.learning.subjects import Subject

FEWEST_SUBJECTS = 2
MOST_LEVEL_RATIO = 20  # between a cohort's levels and the observer's, short of a slip of units
# A cohort's spread is drawn towards this share of the default's, as if by so many more subjects.
USUAL_SPREAD, USUAL_SUBJECTS = 0.6, 4
STEPS = 6  # more would trust each posterior's Gaussian shape too far from its peak


class Member(NamedTuple):
    trials: np.ndarray
    fits: dict[str, Posterior]  # by rule


def fit_member(
    subject: Subject, rules: Sequence[Rule], held: Mapping[str, object], done: Callable[[], None]
) -> Member:
    trials, reduction = prepared(subject, subject.trials.size, held)
    fits = {}
    for rule in rules:
        model = Model(rule, reduction)
        fits[rule.name] = fit(model, trials, model.default_prior)
        done()
    return Member(subject.trials, fits)


def others(cohort: Sequence[Member], subject: Subject) -> list[Member]:
    """The cohort without this subject, whose later trials would leak into its own forecast.

    It is known by its first trials, since labels such as S01 recur from study to study.
    """
    first = subject.trials[["side", "choice"]][:FEWEST_TRIALS]
    members = [
        one for one in cohort if (one.trials[["side", "choice"]][:FEWEST_TRIALS] != first).any()
    ]
    if len(members) < FEWEST_SUBJECTS:
        raise InputError(
            f"a cohort takes {FEWEST_SUBJECTS} other subjects that can be fitted, but this has "
            f"{len(members)}. Tell them apart by a column headed subject, or give a file for each."
        )
    return members


def prior_from(members: Sequence[Member], model: Model) -> Gaussian:
    fits = [member.fits[model.rule.name] for member in members]
    level = np.median([one.model.reduction.level for one in fits])
    if not 1 / MOST_LEVEL_RATIO < level / model.reduction.level < MOST_LEVEL_RATIO:
        raise InputError(
            f"the cohort's levels are about {level:.2g}, but the observer's about "
            f"{model.reduction.level:.2g}. They must be in the same units."
        )
    return population(model.default_prior, [(one.gaussian, one.prior) for one in fits])


def population(default: Gaussian, fits: Sequence[tuple[Gaussian, Gaussian]]) -> Gaussian:
    """The distribution of a new subject's parameters, from each earlier one's posterior and prior.

    The subjects' mean and covariance are found by expectation–maximisation, which leaves out the
    part of their scatter that is only the uncertainty of each.
    """
    count, usual, found = len(fits), USUAL_SPREAD**2 * default.covariance, default
    for _ in range(STEPS):
        subjects = [posterior.with_prior(prior, found) for posterior, prior in fits]
        means = np.array([subject.mean for subject in subjects])
        doubt = np.linalg.inv(default.precision + count * found.precision)  # of their mean
        mean = doubt @ (default.precision @ default.mean + found.precision @ means.sum(0))
        scatter = (means - mean).T @ (means - mean) + sum(one.covariance for one in subjects)
        covariance = (scatter + count * doubt + USUAL_SUBJECTS * usual) / (count + USUAL_SUBJECTS)
        found = Gaussian(mean, np.linalg.inv(covariance))
    return Gaussian(mean, np.linalg.inv(covariance + doubt))
