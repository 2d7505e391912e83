"""What the loop writes down."""

import math
from typing import Self

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import Outcome, Response, Trial, side_of


@struct
class Log:
    """The first axis is the learner."""

    # Running totals.
    errors: np.ndarray
    level_sum: np.ndarray
    bounded: np.ndarray
    broken: np.ndarray  # whether a decision variable was ever not finite
    # Every trial, if trials are kept.
    level: np.ndarray
    side: np.ndarray
    duration: np.ndarray
    choice: np.ndarray
    correct: np.ndarray
    decision: np.ndarray
    notes: np.ndarray  # (learner, trial, variable): the learner's own

    @classmethod
    def empty(cls, size: int, trials: int = 0, notes: int = 0) -> Self:
        return cls(
            errors=np.zeros(size, int),
            level_sum=np.zeros(size),
            bounded=np.zeros(size, int),
            broken=np.zeros(size, bool),
            level=np.zeros((size, trials)),
            side=np.zeros((size, trials), np.int8),
            duration=np.zeros((size, trials)),
            choice=np.zeros((size, trials), np.int8),
            correct=np.zeros((size, trials), np.int8),
            decision=np.zeros((size, trials)),
            notes=np.zeros((size, trials, notes)),
        )

    def write(
        self,
        i: int,
        number: int,
        trial: Trial,
        response: Response,
        outcome: Outcome,
        learner: LearnerKernel,
    ) -> None:
        self.errors[i] += not outcome.correct
        self.level_sum[i] += trial.level
        self.broken[i] |= not math.isfinite(response.decision)
        if self.level.shape[1]:
            self.level[i, number] = trial.level
            self.side[i, number] = side_of(trial.answer)
            self.duration[i, number] = trial.duration
            self.choice[i, number] = side_of(response.choice)
            self.correct[i, number] = outcome.correct
            self.decision[i, number] = response.decision
            learner.note(i, self.notes[i, number])
