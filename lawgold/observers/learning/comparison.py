"""Which rule explains the choices, and whether the data can tell."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lawgold.observers.learning.model import Model
from lawgold.observers.learning.options import NO_RULE
from lawgold.observers.learning.posterior import Posterior, fit
from lawgold.observers.learning.priors import Gaussian

STRONG = 3.0  # nats of evidence: a Bayes factor of 20
RELIABLE = 2.0  # standard errors
FITS = 3  # of each rule


class RuleFit(NamedTuple):
    """One rule, fitted as any observer and as the MT learner."""

    observer: Posterior
    mt: Posterior
    held_out: np.ndarray  # the log chances of choices that the parameters never saw

    @property
    def name(self) -> str:
        return self.observer.model.rule.name

    @property
    def evidence(self) -> float:
        """With the two forms equally likely beforehand."""
        return float(np.logaddexp(self.observer.evidence, self.mt.evidence) - math.log(2))

    @property
    def like_mt(self) -> bool:
        return self.observer.evidence - self.mt.evidence < STRONG

    @property
    def chosen(self) -> Posterior:
        """The form to predict with. The MT learner's is far surer, and so needs strong evidence."""
        is_mt = self.mt.model.rule.learns and self.mt.evidence - self.observer.evidence > STRONG
        return self.mt if is_mt else self.observer


class Standing(NamedTuple):
    """A rule beside the one with the most evidence."""

    rule: str
    evidence: float  # less the best's, in nats
    evidence_error: float  # its standard error, from how the trials differ
    held_out: float  # the loss on held-out trials, in nats a trial
    held_out_error: float  # the standard error of its difference from the best's
    ruled_out: bool


def fit_rule(
    model: Model,
    prior: Gaussian,
    trials: np.ndarray,
    fitted: int,
    held: Mapping[str, float],
    done: Callable[[], None],
) -> RuleFit:
    """Fit the first trials. If that is all of them, a fit to half is what is tested on the rest."""
    observer = fit(model, trials[:fitted], prior)
    done()
    mt_model = Model(model.rule, model.reduction, is_mt=True, held=held)
    mt = fit(mt_model, trials[:fitted], mt_model.default_prior)
    done()
    tested = observer
    if fitted == trials.size:
        fitted //= 2
        tested = fit(model, trials[:fitted], prior)
    p_choice = model.p_choice(tested.point, trials)
    done()
    return RuleFit(observer, mt, np.log(p_choice[fitted:]))


def compare(fits: Sequence[RuleFit], trials: np.ndarray) -> list[Standing]:
    """From the most evidence to the least, on these fitted trials.

    Every rule is wrong for a real observer, and a few odd trials can then swing the evidence. So
    a gap must also be reliable by Vuong's (1989) test, and the held-out trials must not reverse it.
    """
    fits = sorted(fits, key=lambda one: -one.evidence)
    best, standings = fits[0], []
    forms = (max(one.observer, one.mt, key=lambda form: form.evidence) for one in fits)
    logs = [np.log(form.model.p_choice(form.point, trials)) for form in forms]
    for one, log in zip(fits, logs, strict=True):
        gap, noise = one.evidence - best.evidence, float(np.std(log - logs[0]) * log.size**0.5)
        gains = one.held_out - best.held_out
        loss, error = float(-one.held_out.mean()), float(gains.std() / gains.size**0.5)
        ruled_out = -gap > max(STRONG, RELIABLE * noise) and gains.mean() <= RELIABLE * error
        standings.append(Standing(one.name, gap, noise, loss, error, bool(ruled_out)))
    return standings


def verdict(standings: Sequence[Standing]) -> str:
    """
    >>> rows = [("hebbian", 0, False), ("none", -1, False), ("perceptron", -40, True)]
    >>> verdict([Standing(rule, gap, 2, 0.5, 0.001, out) for rule, gap, out in rows])
    'These data cannot tell hebbian and drift alone apart. They rule out perceptron.'
    """

    def listed(ruled_out: bool) -> str:
        names = [one.rule for one in standings if one.ruled_out == ruled_out]
        *others, last = ["drift alone" if name == NO_RULE else name for name in names]
        return f"{', '.join(others)} and {last}" if others else last

    left = sum(not one.ruled_out for one in standings)
    if len(standings) < 2:
        return ""
    if left == 1:
        return f"These data reliably favour {listed(False)} over {listed(True)}."
    rest = f" They rule out {listed(True)}." if left < len(standings) else ""
    return f"These data cannot tell {listed(False)} apart.{rest}"
