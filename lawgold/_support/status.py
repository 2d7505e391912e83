"""What a threshold is, and why an estimate is, or is not, to be trusted."""

import math
from enum import IntEnum

THRESHOLD_ACCURACY = 1 - 0.5 / math.e  # 81.6 %, which a Weibull curve reaches at its scale


def threshold_accuracy(choices: int) -> float:
    """63.2 % of the way from chance to 1."""
    return 1 - (1 - 1 / choices) / math.e


class Status(IntEnum):
    """The outcome of a measurement. Result files store the numbers, so they never change."""

    OK = 0
    THRESHOLD_OUT_OF_RANGE = 1  # the curve stands, but meets 81.6 % at no possible level
    ALL_CORRECT = 2
    ALL_WRONG = 3
    AT_CHANCE = 4
    STEP = 5
    SINGLE_LEVEL = 6
    NOT_CONVERGED = 7
    NO_THRESHOLD = 8  # this learner has no psychometric function
    FAILED = 9  # the simulation itself failed
    FLAT = 10  # above chance, but no better at high levels than at low ones
    NOT_PREDICTED = 11  # the theory does not cover this condition
    ONE_CHOICE = 12  # every trial had the same choice
    NO_DECAY = 13  # no exponential fall whose time constant the data can show
    TOO_FEW = 14  # too few trials or points for an estimate
    NOT_EXPONENTIAL = 15  # a fall of another shape, whose time constant depends on the run's length
    UNDETERMINED = 16  # the data leave the estimate too uncertain to use
    FALLING = 17  # the responses fall as the level rises
    NOT_TESTED = 18  # the phase does not have this condition
    NO_LEARNING = 19  # sensitivity does not rise reliably over the trials

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")
