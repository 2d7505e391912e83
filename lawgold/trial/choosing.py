"""The choice that decision variables make: by the sign of one, or by the largest of several."""

import math

import numpy as np

from lawgold._numerics.compiled import inline
from lawgold.trial.records import Response


@inline
def choice_of(values: np.ndarray) -> int:
    if values.size == 1:
        return int(values[0] > 0)
    choice = 0
    for k in range(1, values.size):
        if values[k] > values[choice]:
            choice = k
    return choice


@inline
def lead_of(values: np.ndarray, answer: int) -> float:
    """By how much an answer is ahead of the best of the others."""
    if values.size == 1:
        return values[0] if answer else -values[0]
    rival = -math.inf
    for k in range(values.size):
        if k != answer:
            rival = max(rival, values[k])
    return values[answer] - rival


@inline
def response_among(values: np.ndarray) -> Response:
    """With several, the decision that is recorded is the choice's lead."""
    choice = choice_of(values)
    return Response(choice, values[0] if values.size == 1 else lead_of(values, choice))
