"""What the loop writes down."""

import math
from typing import Self

import numpy as np

from lawgold._numerics.compiled import struct
from lawgold.trial.players import LearnerKernel
from lawgold.trial.records import Outcome, Response, Trial


@struct
class Log:
    broken: np.ndarray  # whether a learner's decision variable was ever not finite
    # Running totals, as (condition, learner).
    shown: np.ndarray  # the same for all learners
    errors: np.ndarray
    level_sum: np.ndarray
    bounded: np.ndarray
    # If trials are kept, as (learner, trial).
    condition: np.ndarray
    level: np.ndarray
    answer: np.ndarray
    duration: np.ndarray
    choice: np.ndarray
    correct: np.ndarray
    reward: np.ndarray
    decision: np.ndarray
    notes: np.ndarray  # (learner, trial, variable): the learner's own

    @classmethod
    def empty(cls, size: int, conditions: int = 1, trials: int = 0, notes: int = 0) -> Self:
        totals, kept = (conditions, size), (size, trials)
        return cls(
            broken=np.zeros(size, bool),
            shown=np.zeros(conditions, int),
            errors=np.zeros(totals, int),
            level_sum=np.zeros(totals),
            bounded=np.zeros(totals, int),
            condition=np.zeros(kept, np.int16),
            level=np.zeros(kept),
            answer=np.zeros(kept, np.int16),
            duration=np.zeros(kept),
            choice=np.zeros(kept, np.int16),
            correct=np.zeros(kept, np.int8),
            reward=np.zeros(kept),
            decision=np.zeros(kept),
            notes=np.zeros((*kept, notes)),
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
        self.errors[trial.condition, i] += not outcome.correct
        self.level_sum[trial.condition, i] += trial.level
        self.broken[i] |= not math.isfinite(response.decision)
        if self.level.shape[1]:
            self.condition[i, number] = trial.condition
            self.level[i, number] = trial.level
            self.answer[i, number] = trial.answer
            self.duration[i, number] = trial.duration
            self.choice[i, number] = response.choice
            self.correct[i, number] = outcome.correct
            self.reward[i, number] = outcome.reward
            self.decision[i, number] = response.decision
            learner.note(i, self.notes[i, number])
