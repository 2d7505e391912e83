"""What is left to chance in a phase: each trial's condition, answer, viewing time and feedback.

A trial takes two random numbers, whatever the design, and any others are spun off from those. So
two designs that differ in one thing have the same luck in everything else.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lawgold._numerics.compiled import inline, struct
from lawgold._numerics.noise import spun_off
from lawgold.parameters.feedback import Feedback
from lawgold.parameters.task import Task
from lawgold.trial.feedback import Terms
from lawgold.trial.records import UNKNOWN, Offer, Response, Trial

# What a number is spun off for. With plain integers, Numba would compile once for each.
CONDITION, DURATION, GIVEN, FALSE, CORRECTION = np.arange(5)
GOLDEN = (5**0.5 - 1) / 2


class Luck(NamedTuple):
    """A trial's feedback, as far as it is known before the choice."""

    given: bool
    honesty: float  # uniform: the feedback is false if this is below the false share
    shift: int  # from a correct choice to the answer that false feedback names


@struct
class Design:
    """The first axis is the condition."""

    choices: int
    shares: np.ndarray  # added up
    cycle: int  # the trials in one round of blocks; 0 if each trial draws its condition
    since: int  # the trials that the blocks have run for, before this phase
    priors: np.ndarray  # added up, from the last answer to the first
    durations: np.ndarray
    duration_counts: np.ndarray
    feedback_share: np.ndarray
    false_shares: np.ndarray
    corrects: np.ndarray  # whether the feedback names an answer
    stakes: np.ndarray

    def condition(self, number: int, chance: float) -> int:
        if self.shares.size == 1:
            return 0
        if self.cycle:
            rounds, place = divmod(self.since + number, self.cycle)
            return _pick(self.shares, (place + rounding_in(rounds)) / self.cycle)
        return _pick(self.shares, spun_off(chance, CONDITION))

    def offer(self, condition: int, for_answer: float, chance: float) -> Offer:
        answer = self.choices - 1 - _pick(self.priors[condition], for_answer)
        count = self.duration_counts[condition]
        which = int(count * spun_off(chance, DURATION)) if count > 1 else 0
        return Offer(condition, answer, self.durations[condition, which], chance)

    def luck(self, offer: Offer) -> Luck:
        given = spun_off(offer.chance, GIVEN) < self.feedback_share[offer.condition]
        shift = 1 + int((self.choices - 1) * spun_off(offer.chance, CORRECTION))
        return Luck(given, spun_off(offer.chance, FALSE), shift)

    def terms(self, luck: Luck, trial: Trial, response: Response) -> Terms:
        condition, choice = trial.condition, response.choice
        false = luck.honesty < self.false_shares[condition, trial.answer]
        if self.choices == 2:
            correction = 1 - choice
        elif not self.corrects[condition]:
            correction = UNKNOWN
        elif choice != trial.answer:
            correction = trial.answer
        else:
            correction = (choice + luck.shift) % self.choices
        return Terms(luck.given, false, self.stakes[condition, choice], correction)


@struct
class UsualDesign(Design):
    """Two choices and true feedback. Knowing so when it compiles takes a fifth off a perceptron."""

    def luck(self, offer: Offer) -> Luck:
        return Luck(True, 1.0, 1)

    def terms(self, luck: Luck, trial: Trial, response: Response) -> Terms:
        stake = self.stakes[trial.condition, response.choice]
        return Terms(True, False, stake, 1 - response.choice)


@inline
def rounding_in(round_number: int) -> float:
    """Where a round of blocks rounds to whole trials: evenly spread, so that the shares hold."""
    return (0.5 + GOLDEN * round_number) % 1


@inline
def _pick(added_up: np.ndarray, chance: float) -> int:
    index = 0
    for k in range(added_up.size - 1):
        index += chance >= added_up[k]
    return index


@lru_cache(maxsize=64)  # every replicate asks, and none changes it
def design_of(
    choices: int,
    conditions: tuple[tuple[float, Task, Feedback], ...],
    block_trials: int = 0,
    since: int = 0,
) -> Design:
    """Each condition is its share of the trials, its task and its feedback."""
    shares, tasks, feedbacks = zip(*conditions, strict=True)
    counts = np.array([len(task.durations) for task in tasks])
    feedback_share = np.array([feedback.share for feedback in feedbacks])
    false_shares = np.array([feedback.false_shares(choices) for feedback in feedbacks])
    usual = choices == 2 and feedback_share.min() == 1 and not false_shares.any()
    return (UsualDesign if usual else Design)(
        choices=choices,
        shares=np.cumsum(shares, dtype=float),
        cycle=block_trials * sum(share > 0 for share in shares),
        since=since,
        priors=np.cumsum([task.priors(choices)[::-1] for task in tasks], 1),
        durations=np.array([np.resize(task.durations, counts.max()) for task in tasks]),
        duration_counts=counts,
        feedback_share=feedback_share,
        false_shares=false_shares,
        corrects=np.array([feedback.kind == "answer" for feedback in feedbacks]),
        stakes=np.array([task.stakes(choices) for task in tasks]),
    )
