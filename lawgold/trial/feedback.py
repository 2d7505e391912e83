"""What a learner is told of its answer."""

import math
from typing import NamedTuple

from lawgold._numerics.compiled import inline
from lawgold.trial.records import UNKNOWN, Outcome, Response, Trial


class Terms(NamedTuple):
    """The feedback that is in force for one choice."""

    given: bool
    false: bool
    stake: float
    correction: int  # the answer that it implies if the choice is not rewarded, or UNKNOWN


TRUE_FEEDBACK = Terms(given=True, false=False, stake=1.0, correction=UNKNOWN)


@inline
def give_feedback(trial: Trial, response: Response, terms: Terms) -> Outcome:
    correct = response.choice == trial.answer
    if not terms.given:
        return Outcome(correct, False, math.nan, UNKNOWN, terms.stake)
    rewarded = correct != terms.false
    told = response.choice if rewarded else terms.correction
    return Outcome(correct, True, terms.stake * rewarded, told, terms.stake)
