"""What the parts of the loop tell each other about a trial.

An answer or a choice is an index into the task's directions. With two, its side is −1 or +1.
"""

from typing import NamedTuple

from lawgold._numerics.compiled import inline

UNKNOWN = -1  # in place of an answer


class Offer(NamedTuple):
    """What chance proposes to every schedule of a batch. Most add only the level."""

    condition: int
    answer: int
    duration: float
    chance: float  # uniform, for a schedule that chooses at random


class Trial(NamedTuple):
    """What is shown."""

    condition: int
    answer: int
    level: float
    duration: float

    @property
    def side(self) -> int:
        return side_of(self.answer)


class Response(NamedTuple):
    """What the learner makes of it."""

    choice: int
    decision: float

    @property
    def side(self) -> int:
        return side_of(self.choice)


class Outcome(NamedTuple):
    """What comes of that. Schedules go by `correct`, and learners by what they are told."""

    correct: bool
    feedback: bool  # whether the learner is told anything
    reward: float  # NaN without feedback
    told: int  # the answer that the feedback implies, or UNKNOWN. It is the choice if rewarded
    stake: float  # what this choice earns when it is rewarded


@inline
def side_of(answer: int) -> int:
    return 2 * answer - 1


@inline
def trial_at(offer: Offer, level: float) -> Trial:
    return Trial(offer.condition, offer.answer, level, offer.duration)


@inline
def response_to(decision: float) -> Response:
    """The choice that a decision variable makes. Exactly 0 counts as side −1."""
    return Response(int(decision > 0), decision)
