"""How feedback moves a network's outputs.

Two classes have one output and a sigmoid. More have one each and a softmax, which for two would be
the same thing.
"""

import math

import numpy as np

from lawgold._numerics.compiled import inline
from lawgold._numerics.vectormath import sigmoid
from lawgold.trial.choosing import choice_of, lead_of


@inline
def fill_steps(outputs: np.ndarray, told: int, rate: float, squared: bool, out: np.ndarray) -> None:
    """Each output's step down the loss, which is −log P, or ½(1 − P)² if `squared`.

    P is the probability of what the feedback says: that the class is `told`, or if that is −1,
    that it is not the one that was chosen.
    """
    if outputs.size == 1:
        p = sigmoid(outputs[0])
        out[0] = rate * (told - p) * p * (1 - p) if squared else rate * (told - p)
        return
    choice = choice_of(outputs)
    top = outputs[choice]
    likeliest = outputs[told] if told >= 0 else top - lead_of(outputs, choice)
    # Each sum is relative to its largest term, so that neither can vanish.
    total, allowed = 0.0, 0.0
    for k in range(outputs.size):
        out[k] = math.exp(outputs[k] - top)
        total += out[k]
        if _is_allowed(k, told, choice):
            allowed += math.exp(outputs[k] - likeliest)
    if squared:
        p = math.exp(likeliest - top) * allowed / total
        rate = rate * p * (1 - p)
    for k in range(outputs.size):
        wanted = math.exp(outputs[k] - likeliest) / allowed if _is_allowed(k, told, choice) else 0.0
        out[k] = rate * (wanted - out[k] / total)


@inline
def _is_allowed(label: int, told: int, choice: int) -> bool:
    return label == told if told >= 0 else label != choice
