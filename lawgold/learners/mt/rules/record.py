"""What a rule is told."""

from typing import NamedTuple

MEMORY = 16  # numbers that a rule may keep from trial to trial, all zero at first


class RuleTrial(NamedTuple):
    """One trial, as a rule sees it. Sides are −1 or +1."""

    choice: int
    answer: int  # the true side, which an observer would not know
    feedback: bool  # whether the learner is told anything
    told: int  # the side that the feedback implies; 0 without feedback
    reward: float  # NaN without feedback
    expected_reward: float  # E
    decision: float  # y
    pooled: float  # w·x
    decision_noise: float  # its SD
    level: float
    condition: int
